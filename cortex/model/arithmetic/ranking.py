"""The n largest of some values, as a mask. Unlike `lax.top_k`, n may be traced."""

import jax
import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, ArrayLike, Bool, Float, Int


@jax.jit
def largest(
    values: Float[ArrayLike, "*axes item"],
    n: Int[ArrayLike, ""],
    available: Bool[ArrayLike, " #item"] = True,
) -> Bool[Array, "*axes item"]:
    """The `n` largest of the `available` values on the last axis. Among equals, the first win.

    It finds the n-th largest one bit at a time, which on a CPU is far quicker than sorting.
    """
    values = lax.stop_gradient(jnp.asarray(values, float))
    width = jnp.finfo(values.dtype).bits
    bits = lax.bitcast_convert_type(jnp.abs(values), jnp.dtype(f"uint{width}"))
    top = jnp.asarray(2 ** (width - 1), bits.dtype)
    # Whole numbers in the order of the values, with 0 for those that are not available.
    keys = jnp.where(available, jnp.where(values < 0, top - bits, top + bits), 0)

    def refine(place: Int[Array, ""], cut: Array) -> Array:
        higher = cut | top >> place.astype(top.dtype)
        return jnp.where(jnp.sum(keys >= higher, axis=-1, keepdims=True) >= n, higher, cut)

    cut = lax.fori_loop(0, width, refine, jnp.zeros_like(keys[..., :1]))
    above, level = keys > cut, (keys == cut) & available
    return above | (level & (jnp.cumsum(level, axis=-1) <= n - above.sum(axis=-1, keepdims=True)))
