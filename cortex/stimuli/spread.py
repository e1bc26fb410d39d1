"""Spread: shrink or exaggerate the differences of shape within a class of objects."""

import functools
from collections.abc import Callable
from typing import Any

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float

from cortex.stimuli.rendering.mesh import Mesh

Identities = Float[np.ndarray, "n parameter"]
Sampler = Callable[[Any, np.random.Generator, int], Identities]

MEAN_DRAWS = 3072
PROBES = 8


def with_spread(sample: Sampler) -> Sampler:
    """An object class's `sample`, made to obey the class's `spread`."""
    if hasattr(sample, "obeys_spread"):
        return sample

    @functools.wraps(sample)
    def spread_sample(self: Any, rng: np.random.Generator, n: int) -> Identities:
        if self.spread == 1:
            return sample(self, rng, n)
        # Any `super().sample` sees a spread of 1 as well, so nothing is scaled twice.
        plain = self.replace(spread=1.0)
        return plain.spread_out(sample(plain, rng, n), self.spread)

    spread_sample.obeys_spread = True  # type: ignore[attr-defined]
    return spread_sample


@eqx.filter_jit
def moves_vertices(
    mesher: Callable[[Float[Array, " parameter"]], Mesh], identities: Identities
) -> Bool[Array, " parameter"]:
    """Whether swapping each parameter between some of these identities changes a shape."""
    probes = jnp.asarray(identities[:PROBES])

    def moves(swapped: Array) -> Bool[Array, ""]:
        changed = jnp.where(jnp.arange(probes.shape[-1]) == swapped, jnp.roll(probes, 1, 0), probes)
        before, after = jax.lax.map(
            jax.vmap(lambda identity: mesher(identity).vertices), jnp.stack([probes, changed])
        )
        return jnp.any(before != after)

    return jax.lax.map(moves, jnp.arange(probes.shape[-1]))
