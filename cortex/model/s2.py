"""S2, the composite feature cells: Gaussian tuning to an arrangement of C1 responses."""

import abc
from collections.abc import Sequence

import equinox as eqx
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, Int

from cortex.model.pools import Pool

C1 = Sequence[Float[Array, "orientation cell_row cell_col"]]
Cells = Sequence[Int[Array, "2"]]


class S2(eqx.Module):
    """A set of features, each matched at every position of every band."""

    @property
    @abc.abstractmethod
    def n_units(self) -> int:
        """The number of features, and so of C2 units."""

    @property
    @abc.abstractmethod
    def n_orientations(self) -> int:
        """The number of C1 maps that a band must have."""

    @abc.abstractmethod
    def squared_distances(self, c1: C1) -> list[Float[Array, "unit row col"]]:
        """For each band, the squared distance from each feature at each position."""

    @abc.abstractmethod
    def nearest(self, c1: C1, cells: Cells) -> Float[Array, " unit"]:
        """Each feature's least squared distance, within the first `cells` cells of each band."""

    @abc.abstractmethod
    def summed(self, c1: C1, cells: Cells, pool: Pool) -> Float[Array, "2 unit"]:
        """`pool.terms` of each feature's responses at those cells, summed."""

    @abc.abstractmethod
    def response(self, squared_distance: Float[Array, "*axes unit"]) -> Float[Array, "*axes unit"]:
        """What a unit reports at that distance from its feature."""


def present(
    band: Float[Array, "orientation cell_row cell_col"], cells: Int[Array, "2"]
) -> Bool[Array, "cell_row cell_col"]:
    """Which cells of a band belong to the image rather than to its padding."""
    _, rows, cols = band.shape
    return (jnp.arange(rows)[:, None] < cells[0]) & (jnp.arange(cols) < cells[1])
