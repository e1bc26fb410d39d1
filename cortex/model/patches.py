"""S2 units tuned to stored patches of C1 activity (Serre et al. 2007)."""

from collections.abc import Sequence
from functools import partial
from typing import Literal, get_args

import equinox as eqx
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, ArrayLike, Float

from cortex.model.arithmetic import matching
from cortex.model.pools import Pool
from cortex.model.s2 import C1, S2, Cells

Response = Literal["gaussian", "distance", "squared_distance"]


class PatchS2(S2):
    """One unit per patch, ordered by size and then patch.

    A patch of side k at squared distance D gives exp(-D / (2 (k/4)^2)) under `gaussian`. Other
    published programs report sqrt(D) or D, for which C2 is the minimum rather than the maximum.

    Attributes:
        patches: One (patch, orientation, k, k) array for each side k.
        kind: `gaussian`, `distance` or `squared_distance`.
    """

    patches: tuple[Float[Array, "patch orientation k k"], ...]
    kind: Response = eqx.field(static=True)

    def __init__(
        self, patches: Sequence[Float[ArrayLike, "patch orientation k k"]], kind: Response
    ) -> None:
        if kind not in get_args(Response):
            raise ValueError(f"response must be one of {get_args(Response)}, not {kind!r}.")
        self.patches, self.kind = tuple(jnp.asarray(group, float) for group in patches), kind
        shapes = [group.shape for group in self.patches]
        alike = len({shape[1:2] for shape in shapes}) == 1
        if not alike or any(len(s) != 4 or s[2] != s[3] or 0 in s for s in shapes):
            raise ValueError(
                "patches must be a list with one (n, orientations, k, k) array per size, not "
                f"{shapes[:4]}."
            )

    def __hash__(self) -> int:
        # `jax.jit(model)` hashes the model, and arrays have no hash of their own.
        return hash((self.kind, *map(id, self.patches)))

    @property
    def n_units(self) -> int:
        return sum(map(len, self.patches))

    @property
    def n_orientations(self) -> int:
        return self.patches[0].shape[1]

    def squared_distances(self, c1: C1) -> list[Float[Array, "unit row col"]]:
        by_size = [matching.squared_distances(c1, group) for group in self.patches]
        return [jnp.concatenate(band) for band in zip(*by_size, strict=True)]

    def nearest(self, c1: C1, cells: Cells) -> Float[Array, " unit"]:
        return jnp.concatenate([matching.nearest(c1, cells, group) for group in self.patches])

    def summed(self, c1: C1, cells: Cells, pool: Pool) -> Float[Array, "2 unit"]:
        def terms(side: int, distance: Float[Array, "*axes"]) -> Float[Array, "2 *axes"]:
            return pool.terms(_gaussian(distance, side), jnp.isfinite(distance))

        sums = [
            matching.summed(c1, cells, group, partial(terms, group.shape[-1]))
            for group in self.patches
        ]
        return jnp.concatenate(sums, axis=-1)

    def response(self, squared_distance: Float[Array, "*axes unit"]) -> Float[Array, "*axes unit"]:
        if self.kind == "squared_distance":
            return squared_distance
        if self.kind == "distance":
            # The root's slope is infinite at a perfect match.
            apart = squared_distance > 0
            return jnp.where(apart, jnp.sqrt(jnp.where(apart, squared_distance, 1)), 0)
        side = np.concatenate([np.full(len(group), group.shape[-1]) for group in self.patches])
        return _gaussian(squared_distance, side)


def _gaussian(squared_distance: Float[Array, "*axes"], side: np.ndarray | int) -> Array:
    return jnp.exp(-squared_distance * 8 / side**2)
