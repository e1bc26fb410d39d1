"""S1, the simple cells: |<filter, window>| / ||window|| at every pixel, size and orientation."""

from collections.abc import Callable
from functools import cache, partial
from typing import Literal, get_args

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, Float, Int

from cortex.model.arithmetic.correlation import correlate, fold, folded_rows
from cortex.model.arithmetic.strongest import Units

Borders = Literal["zero", "inside"]
Sums = tuple[Array, Array, Array]
Filters = Callable[[int], Float[np.ndarray, "orientation size size"]]

# A window's norm counts as at least this share of the brightest pixel. That never changes an 8-bit
# image, and it keeps noise of 1e-9 on a black background from passing for texture.
NORM_FLOOR = 1 / 256
MAX_FILTER_SIZE, MAX_ORIENTATIONS = 129, 32


class S1(eqx.Module):
    """A bank of oriented filters at several sizes, and the rule for units at the image's edge.

    Attributes:
        filters: Gives the (orientation, size, size) filters of one size, of any shape and phase,
            as `Gabors()` does. With unit norm, responses run from 0 to 1.
        sizes: The odd sides of the filters, in pixels.
        borders: `zero` continues the image with black; `inside` silences units that see its edge.
        silent: Orientations that never respond, counted from 0.
    """

    filters: Filters = eqx.field(static=True)
    sizes: tuple[int, ...] = eqx.field(static=True, converter=tuple)
    borders: Borders = eqx.field(static=True)
    silent: tuple[int, ...] = eqx.field(static=True, converter=tuple, default=())

    def __check_init__(self) -> None:
        if self.borders not in get_args(Borders):
            raise ValueError(f"borders must be 'zero' or 'inside', not {self.borders!r}.")
        if unknown := set(self.silent) - set(range(n := self.n_orientations)):
            raise ValueError(f"There is no orientation {min(unknown)}: they run from 0 to {n - 1}.")
        if len(set(self.silent)) == n:
            raise ValueError("At least one orientation must be left working.")

    @property
    def n_orientations(self) -> int:
        return _bank(self.filters, self.sizes).shape[1]

    @property
    def bank(self) -> Float[np.ndarray, "size orientation side side"]:
        """All filters, padded with zeros to the largest size."""
        working = ~np.isin(np.arange(self.n_orientations), self.silent)
        return _bank(self.filters, self.sizes) * working[:, None, None]

    def fingerprint(self) -> object:
        """For cache keys: the filters' values, of which a function's name says nothing."""
        return self.bank, self.sizes, self.borders

    def __call__(
        self,
        strip: Float[Array, "padded_row padded_col"],
        corner: Int[Array, "2"],
        extent: Int[Array, "2"],
    ) -> dict[int, Units]:
        """Each size's units, over (2, half_row, orientation, col), in a strip of an image.

        The strip starts at `corner`, and has a margin of half the largest size. Its rows come
        back folded, as `correlate` gives them. Units beyond the image's `extent` are silent.
        """
        margin = max(self.sizes) // 2
        rows, cols = (side - 2 * margin for side in strip.shape)
        cosine, sine = correlate(strip, np.concatenate(self.bank))
        row, col = corner[0] + folded_rows(rows)[..., None], corner[1] + jnp.arange(cols)
        # For a gradient, these sums are quicker to redo than to store.
        over_windows = jax.checkpoint(_over_windows, prevent_cse=False, static_argnums=(0, 2))
        gain = over_windows(partial(self._gain, row, col, extent), fold(strip**2, margin), margin)
        sign = jnp.array([1, -1], strip.dtype)[:, None, None, None]

        # A split differentiates into one join, where slices would each be padded and added.
        n, gains = len(self.sizes), jnp.unstack(gain[:, :, :, None])
        parts = zip(self.sizes, jnp.split(cosine, n, 1), jnp.split(sine, n, 1), strict=True)
        return {size: Units(c + sign * s, gains[size // 2 - 1]) for size, c, s in parts}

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
def _bank(
    filters: Filters, sizes: tuple[int, ...]
) -> Float[np.ndarray, "size orientation side side"]:
    if not sizes or len(set(sizes)) < len(sizes):
        raise ValueError(f"S1 needs one or more sizes, each given once, not {sizes}.")
    if wrong := [n for n in sizes if n % 2 == 0 or not 3 <= n <= MAX_FILTER_SIZE]:
        raise ValueError(f"Filter sizes must be odd, from 3 to {MAX_FILTER_SIZE}, not {wrong[0]}.")
    banks = [np.asarray(filters(n), float) for n in sizes]
    for n, bank in zip(sizes, banks, strict=True):
        if bank.shape != (*banks[0].shape[:1], n, n) or not 0 < len(bank) <= MAX_ORIENTATIONS:
            raise ValueError(
                f"filters({n}) must have shape (orientations, {n}, {n}), with the same 1 to "
                f"{MAX_ORIENTATIONS} orientations at every size, not {bank.shape}."
            )
        if not np.isfinite(bank).all():
            raise ValueError(f"The filters of size {n} hold NaN or infinity. Make them wider.")
    return np.array([np.pad(b, [(0,), *[((max(sizes) - b.shape[1]) // 2,)] * 2]) for b in banks])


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
