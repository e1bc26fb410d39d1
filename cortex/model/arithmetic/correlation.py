"""Exact correlation of an image strip with a bank of filters, by matrix products.

Down the strip we change to cosines and sines, where a filter acts on each frequency alone. Across
it we apply the filter's taps directly. Both are dense products, which run near the hardware's peak,
unlike XLA's FFT or convolution on a CPU. Two symmetries each halve one of them:

- Taps c and -c enter as their sum and their difference. Filters of even phase weight only half of
  those terms, and filters of odd phase the other half.
- Rows at equal distances from the strip's middle share their cosine part and have opposite sine
  parts. So results come *folded*: half 0 runs down from the middle and half 1 runs up from it.
"""

import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, Float, Int, Shaped

# A term whose weights are all below this share of the largest is lost in single precision.
NEGLIGIBLE = 1e-8


def fold(strip: Shaped[Array, "row ..."], margin: int) -> Shaped[Array, "2 half_row ..."]:
    """Both halves of a strip, each running outward from `margin` rows before the middle."""
    start = strip.shape[0] // 2 - margin
    return jnp.stack([strip[start:], strip[::-1][start:]])


def folded_rows(rows: int) -> Int[np.ndarray, "2 half_row"]:
    """Which of an even number of rows lies at each place of the two halves."""
    lower = np.arange(rows // 2, rows)
    return np.stack([lower, rows - 1 - lower])


def frequencies(period: int) -> Float[np.ndarray, " frequency"]:
    """In radians per row: those whose cosines and sines span an even number of rows."""
    # Half-integer frequencies give as many sines as cosines, with no special case at zero.
    return 2 * np.pi * (np.arange(period // 2) + 0.5) / period


def correlate(
    strip: Float[Array, "padded_row padded_col"], filters: Float[np.ndarray, "filter size size"]
) -> tuple[Float[Array, "half_row filter col"], Float[Array, "half_row filter col"]]:
    """The cosine and sine parts of every filter's response: half 0 is their sum, 1 the difference.

    The strip has an even number of rows and carries a margin of `size // 2` on all sides.
    """
    margin = filters.shape[-1] // 2
    rows, cols = strip.shape[0], strip.shape[1] - 2 * margin
    n_filters, frequency = len(filters), frequencies(rows)
    # Rows that lie a multiple of 4 KB apart all fall in one set of a CPU's cache, so add a blank.
    filters = np.pad(filters, ((0, int(n_filters * cols % 512 == 0)), (0, 0), (0, 0)))
    phase = np.outer(frequency, np.arange(rows) - (rows - 1) / 2)
    waves = np.stack([np.cos(phase), np.sin(phase)])
    turn = np.exp(1j * np.outer(frequency, np.arange(-margin, margin + 1)))
    response = np.einsum("kr,frc->kfc", turn, filters)
    right, left = response[..., margin:] / 2, response[..., margin::-1] / 2
    summed, differenced = (right + left) / np.r_[2, np.ones(margin)], right - left
    weights = np.concatenate([summed.real, differenced.imag, summed.imag, differenced.real], -1)
    used = np.flatnonzero(np.abs(weights).max(axis=(0, 1)) >= NEGLIGIBLE * np.abs(weights).max())

    kind, offset = np.divmod(used, margin + 1)
    crossed, sign = np.array([0, 1, 1, 0])[kind], np.array([1, -1, 1, -1], strip.dtype)[kind, None]

    spectrum = product("kr,rc->kc", waves.reshape(rows, rows), strip).reshape(2, rows // 2, -1)

    def part(own: int) -> Float[Array, "half_row filter col"]:
        ahead, behind = (
            _windows(spectrum, crossed ^ own, margin + side * offset, cols) for side in (1, -1)
        )
        # A quarter turn takes (cosine, sine) to (sine, -cosine).
        signed = weights[..., used] * (-1) ** (crossed * own)
        filtered = product("kft,ktc->kfc", signed, ahead + sign * behind)
        inverse = waves[own].T[rows // 2 : rows - margin] * 2 / rows
        # With plain matrices, the gradient needs no transposed copies.
        responses = product("rk,kn->rn", inverse, filtered.reshape(len(filtered), -1))
        return responses.reshape(-1, len(filters), cols)[:, :n_filters]

    return part(0), part(1)


def product(spec: str, weights: np.ndarray | Array, values: Array) -> Array:
    """`einsum` in the full precision of `values`, which accelerators do not give by default."""
    return jnp.einsum(spec, weights.astype(values.dtype), values, precision=lax.Precision.HIGHEST)


def _windows(
    planes: Float[Array, "plane row padded_col"],
    plane: Int[np.ndarray, " window"],
    start: Int[np.ndarray, " window"],
    cols: int,
) -> Float[Array, "row window col"]:
    """`cols` columns of a `plane` from each `start`. Separate slices would each be compiled."""
    numbers = lax.GatherDimensionNumbers((0, 2), (0,), (0, 2))
    corners = np.column_stack([plane, start]).astype(np.int32)
    return lax.gather(
        planes, corners, numbers, (1, planes.shape[1], cols), mode="promise_in_bounds"
    )
