"""The max over S1 sizes, with a derivative that keeps little in memory."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float, Int8

Maps = Float[Array, "*axes"]


class Units(NamedTuple):
    """The S1 units of one size, which respond with |product| times gain."""

    product: Maps
    gain: Float[Array, "*#axes"]


@jax.custom_jvp
def strongest(sizes: list[Units]) -> Maps:
    """The largest response among the sizes."""
    return _race(sizes)[0]


@strongest.defjvp
def _strongest_jvp(primals: tuple[list[Units]], tangents: tuple[list[Units]]) -> tuple[Maps, Maps]:
    # Left to itself, JAX would store several maps for each size, and writing them takes longest.
    best, winner = _race(*primals)
    return best, _slope(best, winner, [units.gain for units in primals[0]], *tangents)


def _race(sizes: list[Units]) -> tuple[Maps, Int8[Array, "*axes"]]:
    """The largest response, and its size's number from 1, with the sign of its product."""
    best, winner = jnp.zeros_like(sizes[0].product), jnp.int8(0)
    for number, (product, gain) in enumerate(sizes, 1):
        response = jnp.abs(product) * gain
        signed = jnp.where(product > 0, jnp.int8(number), jnp.int8(-number))
        best, winner = jnp.maximum(best, response), jnp.where(response > best, signed, winner)
    return best, winner


@jax.checkpoint
def _slope(
    best: Maps, winner: Int8[Array, "*axes"], gains: list[Maps], slopes: list[Units]
) -> Maps:
    total = jnp.zeros_like(best)
    for number, (gain, slope) in enumerate(zip(gains, slopes, strict=True), 1):
        signed = jnp.where(winner == number, gain, jnp.where(winner == -number, -gain, 0))
        own = jnp.where(jnp.abs(winner) == number, best, 0)
        total += signed * slope.product + own * (slope.gain / jnp.where(gain > 0, gain, 1))
    return total
