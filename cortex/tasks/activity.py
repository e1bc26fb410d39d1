"""Mean activity, the model's stand-in for an fMRI signal (Rosen 2003, section 3.1.2)."""

import jax.numpy as jnp
from jax.scipy.stats import norm
from jaxtyping import Array, ArrayLike, Float


def mean_activity(
    responses: Float[Array, "*images unit"], noise: Float[ArrayLike, ""]
) -> Float[Array, "*images"]:
    """The expected mean over units of max(response + Gaussian noise, 0).

    Zero-mean noise could not move a plain mean; it counts because rates cannot be negative.
    """
    noisy = jnp.asarray(noise) > 0
    z = responses / jnp.where(noisy, noise, 1)
    rectified = responses * norm.cdf(z) + noise * norm.pdf(z)
    return jnp.where(noisy, rectified, jnp.maximum(responses, 0)).mean(axis=-1)
