"""All bands of C1 cut into strips of one height and laid side by side, for matching patches."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float, Int

from cortex.model.arithmetic.correlation import folded_rows, frequencies
from cortex.model.s2 import C1, Cells

STRIP_HEIGHTS = (12, 16, 20, 24)
# Beyond this, the way back from frequencies to rows costs more than any strip saves.
MAX_WHOLE_BAND = 48


@dataclass(frozen=True)
class Strips:
    """Strips of `rows` cells for patches of side `k`, whose transform repeats after `period` rows.

    `shapes` gives each band's rows and columns.
    """

    shapes: tuple[tuple[int, int], ...]
    k: int
    rows: int
    period: int

    @classmethod
    def cheapest(cls, c1: C1, k: int) -> Self:
        """The layout with the least work for these bands."""
        shapes = tuple((band.shape[1], band.shape[2]) for band in c1)
        options = [cls(shapes, k, rows, _even(rows + k - 1)) for rows in STRIP_HEIGHTS]
        if (tallest := _even(max(rows for rows, _ in shapes))) <= MAX_WHOLE_BAND:
            # A whole band has zeros both above and below, and those can overlap in the period.
            options.append(cls(shapes, k, tallest, _even(tallest + k // 2)))

        def work(strips: Self) -> float:
            """In multiply-adds for each patch. The last three weights were fitted to timings."""
            rows, period = strips.rows, strips.period
            per_column = 1.5 * period * len(c1[0]) * k + 0.75 * rows * period + 8 * (rows + period)
            return len(strips.starts) * per_column

        return min(options, key=work)

    @cached_property
    def _columns(self) -> Int[np.ndarray, "3 padded_col"]:
        """For each column of the strips, margins included: its band, top row and column there."""
        before = math.ceil(self.k / 2) - 1
        strips = [
            np.broadcast_arrays(band, top, np.arange(cols + self.k - 1) - before)
            for band, (rows, cols) in enumerate(self.shapes)
            for top in range(0, rows, self.rows)
        ]
        return np.hstack(strips).astype(np.int32)

    @cached_property
    def starts(self) -> Int[np.ndarray, " col"]:
        """The padded column at which each window starts."""
        band, _, col = self._columns
        centres = np.flatnonzero((col >= 0) & (col < np.array(self.shapes)[band, 1]))
        return centres - centres[0]

    def cut(self, c1: C1) -> Float[Array, "padded_row padded_col orientation"]:
        """The strips with their margins, which are zero off the grid."""
        # One gather for all the bands compiles far sooner than a pad and a slice for each.
        cells = jnp.concatenate([band.reshape(len(band), -1) for band in c1], axis=1).T
        band, top, col = self._columns
        rows, cols = np.array(self.shapes, np.int32).T
        first = (np.cumsum(rows * cols, dtype=np.int32) - rows * cols)[band]
        row = jnp.arange(self.rows + self.k - 1)[:, None] + (top + col[0])
        on_grid = (row >= 0) & (row < rows[band]) & ((col >= 0) & (col < cols[band]))
        index = jnp.where(on_grid, first + col + row * cols[band], 0).astype(np.uint32)
        return jnp.where(on_grid[..., None], cells.at[index].get(mode="promise_in_bounds"), 0)

    def has_cell(self, cells: Cells) -> Bool[Array, "strip_row col"]:
        """Which windows are centred on one of the first `cells` cells of their band.

        The rows are the `folded_rows`.
        """
        band, top, col = self._columns[:, self.starts - self._columns[2, 0]]
        rows, cols = jnp.asarray(cells)[band].T
        return (jnp.asarray(self.folded_rows)[:, None] + top < rows) & (col < cols)

    def as_bands(
        self, values: Float[Array, "unit strip_row col"]
    ) -> list[Float[Array, "unit cell_row cell_col"]]:
        """A value for each window, back on the bands' own grids."""
        maps, start = [], 0
        for rows, cols in self.shapes:
            count = math.ceil(rows / self.rows)
            strips = jnp.split(values[..., start : start + count * cols], count, axis=-1)
            maps.append(jnp.concatenate(strips, axis=1)[:, :rows])
            start += count * cols
        return maps

    def transforms(
        self,
    ) -> tuple[
        Float[np.ndarray, "term padded_row"],
        Float[np.ndarray, "term k"],
        Float[np.ndarray, "2 half_row frequency"],
    ]:
        """The matrices into frequencies, for a column of a strip and of a patch, and those back.

        Each frequency is one complex product, which Gauss's trick does in three real ones: the
        first plus the second is its cosine part, and the first plus the third its sine part. Rows
        at equal distances from the strip's middle share the one, and have opposites of the other.
        """
        frequency = frequencies(self.period)
        phase = np.outer(frequency, np.arange(self.rows + self.k - 1) - (self.rows - 1) / 2)
        cosine, sine = np.cos(phase), np.sin(phase)
        real, imaginary = (f(np.outer(frequency, np.arange(self.k))) for f in (np.cos, np.sin))
        back = np.stack([cosine.T, sine.T])[:, self.rows // 2 : self.rows] * 2 / self.period
        return (
            np.vstack([cosine + sine, sine, cosine]),
            np.vstack([real, imaginary - real, -real - imaginary]),
            back,
        )

    @property
    def folded_rows(self) -> Int[np.ndarray, " strip_row"]:
        """The rows in the order in which they come back: down from the middle, and then up."""
        return folded_rows(self.rows).ravel()


def _even(n: int) -> int:
    return n + n % 2
