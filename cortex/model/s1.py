"""S1, the simple cells: |<filter, window>| / ||window|| at every pixel, size and orientation."""

import math
from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Literal, get_args

import equinox as eqx
import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, Float, Int

from cortex.batching import on_cpu
from cortex.model.correlation import correlate, fold
from cortex.model.strongest import Units, strongest

Borders = Literal["zero", "inside"]
Sums = tuple[Array, Array, Array]
Filters = Callable[[int], Float[np.ndarray, "4 size size"]]

# A window's norm counts as at least this share of the brightest pixel. That never changes an 8-bit
# image, and it keeps noise of 1e-9 on a black background from passing for texture.
NORM_FLOOR = 1 / 256
# Taller strips cost more operations per pixel; shorter ones spend more on their margins.
STRIP_ROWS = 64
# On a CPU, wider strips than this fall out of the cache.
STRIP_COLS = 256


class S1(eqx.Module):
    """A bank of oriented filters at several sizes, and the rule for units at the image's edge."""

    filters: Filters = eqx.field(static=True)
    sizes: tuple[int, ...] = eqx.field(static=True)
    borders: Borders = eqx.field(static=True)

    def __check_init__(self) -> None:
        if self.borders not in get_args(Borders):
            raise ValueError(f"borders must be 'zero' or 'inside', not {self.borders!r}.")
        _bank(self.filters, self.sizes)

    def fingerprint(self) -> object:
        """For cache keys: the filters' values, of which a function's name says nothing."""
        return _bank(self.filters, self.sizes), self.sizes, self.borders

    def __call__(
        self,
        image: Float[Array, "row col"],
        extent: Int[Array, "2"],
        groups: Sequence[Sequence[int]],
    ) -> list[Float[Array, "row 4 col"]]:
        """For each group of sizes, the strongest response among them. Zero beyond `extent`.

        C1's max over sizes is taken here, a strip at a time, so that the full stack of maps never
        has to be in memory. Groups of one size give the plain S1 maps.
        """
        height, width = image.shape
        margin = max(self.sizes) // 2
        down, across = (
            math.ceil(height / STRIP_ROWS),
            math.ceil(width / STRIP_COLS) if on_cpu() else 1,
        )
        rows, cols = 2 * math.ceil(height / down / 2), math.ceil(width / across)
        peak = jnp.max(jnp.abs(image))
        image = image / jnp.where(peak > 0, peak, 1)
        padded = jnp.pad(
            image,
            ((margin, margin + down * rows - height), (margin, margin + across * cols - width)),
        )

        def respond(corner: Int[Array, "2"]) -> list[Float[Array, "2 half_row 4 col"]]:
            strip = lax.dynamic_slice(padded, corner, (rows + 2 * margin, cols + 2 * margin))
            cosine, sine = correlate(strip, _bank(self.filters, self.sizes))
            row, col = (
                fold(corner[0] + jnp.arange(rows), 0)[..., None],
                corner[1] + jnp.arange(cols),
            )
            gain = _over_windows(
                partial(self._gain, row, col, extent), fold(strip**2, margin), margin
            )
            sign = jnp.array([1, -1], image.dtype)[:, None, None, None]

            # A split differentiates into one join, where slices would each be padded and added.
            n, gains = len(self.sizes), jnp.unstack(gain[:, :, :, None])
            parts = zip(self.sizes, jnp.split(cosine, n, 1), jnp.split(sine, n, 1), strict=True)
            units = {size: Units(c + sign * s, gains[size // 2 - 1]) for size, c, s in parts}
            return [strongest([units[size] for size in group]) for group in groups]

        corners = np.indices((down, across)).reshape(2, -1).T * (rows, cols)
        folded = lax.map(respond, jnp.asarray(corners, jnp.int32))
        # For each row, orientation and strip across, the line of the folded strips that holds it.
        lines = np.arange(down * across * rows * 4).reshape(down, across, rows, 4)
        lines = lines[:, :, np.r_[rows - 1 : rows // 2 - 1 : -1, : rows // 2]]
        lines = lines.transpose(0, 2, 3, 1).reshape(-1, 4, across)[:height]
        return [
            maps.reshape(-1, cols)[lines].reshape(height, 4, -1)[..., :width] for maps in folded
        ]

    def _gain(
        self,
        row: Int[Array, "2 half_row 1"],
        col: Int[Array, " col"],
        extent: Int[Array, "2"],
        half: Int[Array, ""],
        energy: Float[Array, "2 half_row col"],
    ) -> Float[Array, "2 half_row col"]:
        """One over the norm of each window of size 2 `half` + 1, or 0 for a unit left out."""
        # One more unit goes at the start than at the end, as in the published programs.
        first, last = (half + 1, half) if self.borders == "inside" else (0, 0)
        kept = (row >= first) & (row < extent[0] - last) & (col >= first) & (col < extent[1] - last)
        # An empty window would otherwise show the transform's round-off.
        kept &= energy > 0
        return jnp.where(kept, lax.rsqrt(jnp.maximum(energy, NORM_FLOOR**2)), 0)


@cache
def _bank(filters: Filters, sizes: tuple[int, ...]) -> Float[np.ndarray, "filter size size"]:
    """All filters, by size and then orientation, padded with zeros to the largest size."""
    banks = []
    for n in sizes:
        if n < 3 or n % 2 == 0:
            raise ValueError(f"Filter sizes must be odd and at least 3, not {n}.")
        if (bank := np.asarray(filters(n), float)).shape != (4, n, n):
            raise ValueError(
                f"S1 takes four orientations: filters({n}) must have shape (4, {n}, {n}), not "
                f"{bank.shape}."
            )
        if not np.allclose(bank, bank[:, ::-1, ::-1], rtol=0, atol=1e-6 * np.abs(bank).max()):
            raise ValueError(
                f"S1 takes filters of even phase, which a half turn leaves as they are. Those of "
                f"size {n} are not."
            )
        banks.append(np.pad(bank, [(0,), *[((max(sizes) - n) // 2,)] * 2]))
    return np.concatenate(banks)


def _over_windows(
    function: Callable[[Int[Array, ""], Float[Array, "2 row col"]], Float[Array, "2 row col"]],
    squares: Float[Array, "2 padded_row padded_col"],
    margin: int,
) -> Float[Array, "size 2 row col"]:
    """`function(half, sums)` for windows of size 3, 5, ..., each grown from the last by a ring.

    It only adds: a summed-area table would cancel in faint detail beside a bright area.
    """

    def shifted(values: Array, axis: int, offset: Int[Array, ""] | int) -> Array:
        length = squares.shape[axis] - 2 * margin
        return lax.dynamic_slice_in_dim(
            values, margin + offset, length, axis, allow_negative_indices=False
        )

    def ends(values: Array, axis: int, half: Int[Array, ""]) -> Array:
        return shifted(values, axis, half) + shifted(values, axis, -half)

    def grow(sums: Sums, half: Int[Array, ""]) -> tuple[Sums, Array]:
        window, across, down = sums
        across += ends(squares, 2, half)
        window += ends(across, 1, half) + ends(down, 2, half)
        return (window, across, down + ends(squares, 1, half)), function(half, window)

    across, down = shifted(squares, 2, 0), shifted(squares, 1, 0)
    return lax.scan(grow, (shifted(across, 1, 0), across, down), jnp.arange(1, margin + 1))[1]
