"""S1, the simple cells: |<filter, window>| / ||window|| at every pixel, size and orientation."""

import math
from collections.abc import Callable, Sequence
from functools import cache, reduce
from typing import Literal, get_args

import equinox as eqx
import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, Float, Int

from cortex.model.correlation import correlate, fold

Borders = Literal["zero", "inside"]
Sums = tuple[Array, Array, Array]
Filters = Callable[[int], Float[np.ndarray, "4 size size"]]

# A window's norm counts as at least this share of the brightest pixel. That never changes an 8-bit
# image, and it keeps noise of 1e-9 on a black background from passing for texture.
NORM_FLOOR = 1 / 256
# Taller strips cost more operations per pixel; shorter ones spend more on their margins.
STRIP_ROWS = 64


class S1(eqx.Module):
    """A bank of oriented filters at several sizes, and the rule for units at the image's edge."""

    filters: Filters = eqx.field(static=True)
    sizes: tuple[int, ...] = eqx.field(static=True)
    borders: Borders = eqx.field(static=True)

    def __check_init__(self) -> None:
        if self.borders not in get_args(Borders):
            raise ValueError(f"borders must be 'zero' or 'inside', not {self.borders!r}.")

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
        count = math.ceil(height / STRIP_ROWS)
        rows = 2 * math.ceil(height / count / 2)
        peak = jnp.max(jnp.abs(image))
        image = image / jnp.where(peak > 0, peak, 1)
        padded = jnp.pad(image, ((margin, margin + count * rows - height), (margin, margin)))

        def respond(top: Int[Array, ""]) -> list[Float[Array, "2 half_row 4 col"]]:
            strip = lax.dynamic_slice_in_dim(padded, top, rows + 2 * margin)
            cosine, sine = correlate(strip, _bank(self.filters, self.sizes))
            row = fold(top + jnp.arange(rows), 0)[..., None]
            gain = self._gain(_window_energies(fold(strip**2, margin), margin), row, extent)
            sign = jnp.array([1, -1], image.dtype)[:, None, None, None]

            def units(size: int) -> Float[Array, "2 half_row 4 col"]:
                own = slice(4 * self.sizes.index(size), 4 * self.sizes.index(size) + 4)
                product = cosine[:, own] + sign * sine[:, own]
                return jnp.abs(product) * gain[size // 2 - 1, :, :, None]

            return [reduce(jnp.maximum, map(units, group)) for group in groups]

        folded = lax.map(respond, jnp.arange(count) * rows)
        within = np.r_[rows - 1 : rows // 2 - 1 : -1, : rows // 2]
        unfold = (np.arange(count)[:, None] * rows + within).ravel()[:height]
        return [maps.reshape(-1, 4, width)[unfold] for maps in folded]

    def _gain(
        self,
        energy: Float[Array, "size 2 half_row col"],
        row: Int[Array, "2 half_row 1"],
        extent: Int[Array, "2"],
    ) -> Float[Array, "size 2 half_row col"]:
        """One over each window's norm, or 0 for a unit that is left out."""
        col = jnp.arange(energy.shape[-1])
        # An empty window would otherwise show the transform's round-off.
        kept = (energy > 0) & (row < extent[0]) & (col < extent[1])
        if self.borders == "inside":
            # One more unit goes at the start than at the end, as in the published programs.
            half = np.arange(1, len(energy) + 1)[:, None, None, None]
            kept &= (row > half) & (row < extent[0] - half)
            kept &= (col > half) & (col < extent[1] - half)
        return jnp.where(kept, lax.rsqrt(jnp.maximum(energy, NORM_FLOOR**2)), 0)


@cache
def _bank(filters: Filters, sizes: tuple[int, ...]) -> Float[np.ndarray, "filter size size"]:
    """All filters, by size and then orientation, padded with zeros to the largest size."""
    pads = [(max(sizes) - size) // 2 for size in sizes]
    return np.concatenate(
        [np.pad(filters(n), ((0,), (p,), (p,))) for n, p in zip(sizes, pads, strict=True)]
    )


def _window_energies(
    squares: Float[Array, "2 padded_row padded_col"], margin: int
) -> Float[Array, "size 2 half_row col"]:
    """Sums over the windows of size 3, 5, ..., each grown from the last by a ring of pixels.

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
        return (window, across, down + ends(squares, 1, half)), window

    across, down = shifted(squares, 2, 0), shifted(squares, 1, 0)
    return lax.scan(grow, (shifted(across, 1, 0), across, down), jnp.arange(1, margin + 1))[1]
