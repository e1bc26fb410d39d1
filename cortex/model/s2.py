"""S2, the composite feature cells: Gaussian tuning to an arrangement of C1 responses."""

import abc

import equinox as eqx
import jax.numpy as jnp
from jaxtyping import Array, Float, Int


class S2(eqx.Module):
    """A set of features, each matched at every position of a band."""

    @abc.abstractmethod
    def squared_distances(
        self, c1: Float[Array, "4 cell_row cell_col"], cells: Int[Array, "2"]
    ) -> Float[Array, "unit row col"]:
        """Distance from each feature; infinite at positions past the first `cells` cells."""

    @abc.abstractmethod
    def response(self, squared_distance: Float[Array, "*axes unit"]) -> Float[Array, "*axes unit"]:
        """What a unit reports at that distance from its feature."""

    def nearest(
        self, c1: Float[Array, "4 cell_row cell_col"], cells: Int[Array, "2"]
    ) -> Float[Array, " unit"]:
        """Each feature's least squared distance in the band."""
        distances = self.squared_distances(c1, cells)
        return distances.reshape(len(distances), -1).min(axis=-1)


class HardwiredS2(S2):
    """All 256 ways to put four orientations on a square of adjacent, non-overlapping C1 cells.

    Unit 64 f1 + 16 f2 + 4 f3 + f4 prefers a response of 1 from orientation f1 at the lower right,
    f2 at the lower left, f3 at the upper right and f4 at the upper left.
    """

    def squared_distances(
        self, c1: Float[Array, "4 cell_row cell_col"], cells: Int[Array, "2"]
    ) -> Float[Array, "unit row col"]:
        _, rows, cols = c1.shape
        present = (jnp.arange(rows)[:, None] < cells[0]) & (jnp.arange(cols) < cells[1])
        shortfall = jnp.where(present, (c1 - 1) ** 2, jnp.inf)
        pairs = (shortfall[:, None, :, 2:] + shortfall[None, :, :, :-2]).reshape(16, rows, -1)
        return (pairs[:, None, 2:] + pairs[None, :, :-2]).reshape(256, rows - 2, cols - 2)

    def response(self, squared_distance: Float[Array, "*axes unit"]) -> Float[Array, "*axes unit"]:
        return jnp.exp(-squared_distance / 2)
