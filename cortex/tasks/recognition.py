"""The two-alternative recognition trial of Rosen (2003), section 3.1.3.

The observer studies one image, then picks whichever of two alternatives evokes the nearer pattern
of unit responses. Everything here works under `jit`, and under `vmap` over any argument.
"""

from typing import Literal, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, ArrayLike, Bool, Float, Int, PRNGKeyArray

from cortex.model.arithmetic.ranking import largest
from cortex.tasks import probability

HEADLINE_MORPH = 0.5  # the distractor's share at which the thesis measures

NoiseOn = Literal["both", "target"]
Responses = Float[Array, "*#trials unit"] | Float[np.ndarray, "*#trials unit"]


class Trial(NamedTuple):
    """The units' noise-free responses to the three images of a trial.

    Attributes:
        studied: To the image that the observer is asked to remember.
        target: To the right alternative.
        distractor: To the wrong alternative.
    """

    studied: Responses
    target: Responses
    distractor: Responses


def random_subset(
    key: PRNGKeyArray, total: int, n_units: Int[ArrayLike, ""]
) -> Bool[Array, " total"]:
    """Choose `n_units` of the units at random. For one key, smaller subsets lie in larger ones."""
    return jax.random.permutation(key, total) < n_units


def most_active(
    studied: Responses,
    n_most_active: Int[ArrayLike, ""],
    available: Bool[ArrayLike, " unit"] = True,
) -> Bool[Array, "*trials unit"]:
    """The available units that respond most to the studied image; they judge both alternatives."""
    return largest(studied, n_most_active, available)


def sample_trial(
    key: PRNGKeyArray,
    trial: Trial,
    judges: Bool[Array, "*#trials unit"],
    noise: Float[ArrayLike, ""],
    noise_on: NoiseOn = "both",
) -> Bool[Array, "*trials"]:
    """Whether the observer is right, with fresh Gaussian noise of SD `noise` on each unit.

    The thesis's text adds noise to the target alone (`noise_on="target"`), which puts its own
    novice near 0% correct. So by default both alternatives get independent noise.
    """
    shape = jnp.broadcast_shapes(judges.shape, *(responses.shape for responses in trial))
    first, second = noise * jax.random.normal(key, (2, *shape))
    distractor = trial.distractor + (second if _on_both(noise_on) else 0)
    near, far = _distances(Trial(trial.studied, trial.target + first, distractor), judges)
    return near < far


def expected_accuracy(
    trial: Trial,
    judges: Bool[Array, "*#trials unit"],
    noise: Float[ArrayLike, ""],
    noise_on: NoiseOn = "both",
) -> Float[Array, "*trials"]:
    """The mean of `sample_trial` over all keys: exact and differentiable. `noise` is above 0.

    Examples:
        >>> studied = jnp.array([0.9, 0.5])
        >>> trial = Trial(studied, target=studied, distractor=jnp.array([0.7, 0.5]))
        >>> round(float(expected_accuracy(trial, most_active(studied, 2), noise=0.1)), 4)
        0.8161
    """
    near, far = _distances(trial, judges)
    chance = probability.noise_on_both if _on_both(noise_on) else probability.noise_on_target
    variance = jnp.maximum(jnp.square(noise), 1e-18)
    return jnp.vectorize(chance)(judges.sum(-1, dtype=far.dtype), near / variance, far / variance)


def _distances(
    trial: Trial, judges: Bool[Array, "*#trials unit"]
) -> tuple[Float[Array, "*trials"], Float[Array, "*trials"]]:
    near, far = (
        jnp.einsum("...u,...u->...", (shown - trial.studied) ** 2, judges, precision="highest")
        for shown in (trial.target, trial.distractor)
    )
    return near, far


def _on_both(noise_on: NoiseOn) -> bool:
    if noise_on not in ("both", "target"):
        raise ValueError(f"noise_on must be 'both' or 'target', not {noise_on!r}.")
    return noise_on == "both"
