"""Four ways to read what the thesis calls noise, and the fMRI signal and accuracy under each."""

from typing import Literal

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float, Int

from cortex.compiling import quick_jit
from cortex.model.arithmetic.correlation import product
from cortex.studies.parts.observers import Observer
from cortex.studies.parts.pooling import Population
from cortex.tasks import Trial, mean_activity, most_active

Reading = Literal["both", "target", "squared", "uniform"]

# What a noise of s means. The thesis says "additive Gaussian noise", on "the original response".
READINGS: dict[Reading, str] = {
    "both": "Gaussian with an SD of s, on both alternatives",
    "target": "Gaussian with an SD of s, on the target alone",
    "squared": "Gaussian with an SD of s squared, on both alternatives",
    "uniform": "uniform from 0 to s, on both alternatives",
}
UNIFORM_DRAWS = 4000


def activity(reading: Reading, responses: Float[Array, "*axes unit"], noise: float) -> np.ndarray:
    """The mean over units, which stands for the fMRI signal."""
    if reading == "uniform":
        return np.asarray(responses).mean(axis=-1) + noise / 2
    return np.asarray(_mean_activity(responses, noise**2 if reading == "squared" else noise))


def accuracy(
    reading: Reading,
    observer: Observer,
    population: Population,
    features: Trial,
    ranks: Int[np.ndarray, "subset unit"],
) -> Float[np.ndarray, "*trials"]:
    """As `Observer.accuracy`. Uniform noise has no exact form, and is sampled."""
    if reading == "uniform":
        settings = observer.n_afferents, observer.sigma, observer.n_most_active, observer.noise
        return np.asarray(_under_uniform(population, features, ranks < observer.n_units, *settings))
    if reading == "squared":
        observer = observer.replace(noise=observer.noise**2)
    return observer.accuracy(
        population, features, ranks, "target" if reading == "target" else "both"
    )


_mean_activity = quick_jit(mean_activity)


@quick_jit
def _under_uniform(
    population: Population,
    features: Trial,
    subsets: Bool[Array, "subset unit"],
    n_afferents: int,
    sigma: float,
    n_most_active: int,
    noise: float,
) -> Float[Array, "*trials"]:
    units = population.units(n_afferents, sigma)
    studied, *shown = (units(jnp.asarray(vectors)) for vectors in features)
    draws = noise * jax.random.uniform(jax.random.key(0), (2, UNIFORM_DRAWS, subsets.shape[-1]))

    def subset(available: Bool[Array, " unit"]) -> Float[Array, "*trials"]:
        judges = most_active(studied, n_most_active, available).astype(studied.dtype)
        near, far = (
            jnp.sum(judges * change**2, axis=-1, keepdims=True)
            + product("du,...u->...d", 2 * own, judges * change)
            + product("du,...u->...d", own**2, judges)
            for change, own in zip((one - studied for one in shown), draws, strict=True)
        )
        return jnp.mean(near < far, axis=-1)

    return jax.lax.map(subset, subsets).mean(axis=0)
