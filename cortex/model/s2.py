"""S2, the composite feature cells: Gaussian tuning to an arrangement of C1 responses."""

import abc
from collections.abc import Sequence

import equinox as eqx
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, Int

C1 = Sequence[Float[Array, "4 cell_row cell_col"]]
Cells = Sequence[Int[Array, "2"]]


class S2(eqx.Module):
    """A set of features, each matched at every position of every band."""

    @property
    @abc.abstractmethod
    def n_units(self) -> int:
        """The number of features, and so of C2 units."""

    @abc.abstractmethod
    def squared_distances(self, c1: C1) -> list[Float[Array, "unit row col"]]:
        """For each band, the squared distance from each feature at each position."""

    @abc.abstractmethod
    def nearest(self, c1: C1, cells: Cells) -> Float[Array, " unit"]:
        """Each feature's least squared distance, within the first `cells` cells of each band."""

    @abc.abstractmethod
    def response(self, squared_distance: Float[Array, "*axes unit"]) -> Float[Array, "*axes unit"]:
        """What a unit reports at that distance from its feature."""


def present(
    band: Float[Array, "4 cell_row cell_col"], cells: Int[Array, "2"]
) -> Bool[Array, "cell_row cell_col"]:
    """Which cells of a band belong to the image rather than to its padding."""
    _, rows, cols = band.shape
    return (jnp.arange(rows)[:, None] < cells[0]) & (jnp.arange(cols) < cells[1])


class HardwiredS2(S2):
    """All 256 ways to put four orientations on a square of adjacent, non-overlapping C1 cells.

    Unit 64 f1 + 16 f2 + 4 f3 + f4 prefers a response of 1 from orientation f1 at the lower right,
    f2 at the lower left, f3 at the upper right and f4 at the upper left.
    """

    @property
    def n_units(self) -> int:
        return 4**4

    def squared_distances(self, c1: C1) -> list[Float[Array, "unit row col"]]:
        distances = []
        for band in c1:
            _, rows, cols = band.shape
            shortfall = (band - 1) ** 2
            pairs = (shortfall[:, None, :, 2:] + shortfall[None, :, :, :-2]).reshape(16, rows, -1)
            distances.append(
                (pairs[:, None, 2:] + pairs[None, :, :-2]).reshape(-1, rows - 2, cols - 2)
            )
        return distances

    def nearest(self, c1: C1, cells: Cells) -> Float[Array, " unit"]:
        # Responses lie in [0, 1], so a square that holds a -2 is further than any real one.
        c1 = [jnp.where(present(band, n), band, -2) for band, n in zip(c1, cells, strict=True)]
        least = [band.reshape(len(band), -1).min(axis=-1) for band in self.squared_distances(c1)]
        return jnp.stack(least).min(axis=0)

    def response(self, squared_distance: Float[Array, "*axes unit"]) -> Float[Array, "*axes unit"]:
        return jnp.exp(-squared_distance / 2)
