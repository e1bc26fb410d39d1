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
from jaxtyping import Array, Float, Shaped

# A term whose weights are all below this share of the largest is lost in single precision.
NEGLIGIBLE = 1e-8


def fold(strip: Shaped[Array, "row ..."], margin: int) -> Shaped[Array, "2 half_row ..."]:
    """Both halves of a strip, each running outward from `margin` rows before the middle."""
    start = strip.shape[0] // 2 - margin
    return jnp.stack([strip[start:], strip[::-1][start:]])


def fourier_basis(
    rows: int,
) -> tuple[Float[np.ndarray, " frequency"], Float[np.ndarray, "2 frequency row"]]:
    """Frequencies in radians, and their cosines and sines about the middle of an even row count."""
    # Half-integer frequencies give as many sines as cosines, with no special case at zero.
    frequency = 2 * np.pi * (np.arange(rows // 2) + 0.5) / rows
    phase = np.outer(frequency, np.arange(rows) - (rows - 1) / 2)
    return frequency, np.stack([np.cos(phase), np.sin(phase)])


def correlate(
    strip: Float[Array, "padded_row padded_col"], filters: Float[np.ndarray, "filter size size"]
) -> tuple[Float[Array, "half_row filter col"], Float[Array, "half_row filter col"]]:
    """The cosine and sine parts of every filter's response: half 0 is their sum, 1 the difference.

    The strip has an even number of rows and carries a margin of `size // 2` on all sides.
    """
    margin = filters.shape[-1] // 2
    rows, cols = strip.shape[0], strip.shape[1] - 2 * margin
    frequency, waves = fourier_basis(rows)
    turn = np.exp(1j * np.outer(frequency, np.arange(-margin, margin + 1)))
    response = np.einsum("kr,frc->kfc", turn, filters)
    right, left = response[..., margin:] / 2, response[..., margin::-1] / 2
    summed, differenced = right + left, right - left
    weights = np.concatenate([summed.real, differenced.imag, summed.imag, differenced.real], -1)
    used = np.flatnonzero(np.abs(weights).max(axis=(0, 1)) >= NEGLIGIBLE * np.abs(weights).max())

    cosine, sine = jnp.split(product("kr,rc->kc", waves.reshape(rows, rows), strip), 2)

    def part(
        own: Float[Array, "frequency padded_col"],
        other: Float[Array, "frequency padded_col"],
        wave: Float[np.ndarray, "frequency padded_row"],
    ) -> Float[Array, "half_row filter col"]:
        def term(index: int) -> Float[Array, "frequency col"]:
            kind, c = divmod(index, margin + 1)
            spectrum = (own, other, other, own)[kind]
            ahead, behind = (spectrum[:, margin + side : margin + side + cols] for side in (c, -c))
            return ahead - behind if kind % 2 else ahead + behind if c else ahead

        terms = jnp.stack([term(index) for index in used], axis=1)
        filtered = product("kft,ktc->kfc", weights[..., used], terms)
        inverse = wave.T[rows // 2 : rows - margin] * 2 / rows
        # With plain matrices, the gradient needs no transposed copies.
        responses = product("rk,kn->rn", inverse, filtered.reshape(len(filtered), -1))
        return responses.reshape(-1, len(filters), cols)

    return part(cosine, sine, waves[0]), part(sine, -cosine, waves[1])


def product(spec: str, weights: np.ndarray | Array, values: Array) -> Array:
    """`einsum` in the full precision of `values`, which accelerators do not give by default."""
    return jnp.einsum(spec, weights.astype(values.dtype), values, precision=lax.Precision.HIGHEST)
