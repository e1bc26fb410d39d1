"""An object class of your own. conf/stimulus/vases.yaml makes it `stimulus=vases`."""

import jax
import jax.numpy as jnp
import numpy as np

from cortex.stimuli import Mesh, ObjectClass
from cortex.stimuli.solids import lathe, loft

HEIGHTS = np.linspace(-0.8, 0.8, 24)


class Vases(ObjectClass):
    """An identity is the strength of each of `n_waves` waves in the profile."""

    n_waves: int = 4

    def sample(self, rng: np.random.Generator, n: int) -> np.ndarray:
        return rng.uniform(-1, 1, (n, self.n_waves))

    def mesh(self, identity: jax.Array) -> Mesh:
        waves = np.cos(2 * np.outer(HEIGHTS + 0.8, 1 + np.arange(self.n_waves)))
        radius = 0.45 + 0.4 * jnp.mean(waves * identity, axis=1)
        radius = jnp.clip(radius, 0.05, 0.85)  # a spread above 1 could turn a waist inside out
        rings = lathe(radius, HEIGHTS, points=32)
        # A lathe turns about z, which points at the viewer, so stand the vase up along y.
        return loft(rings[..., [1, 2, 0]])
