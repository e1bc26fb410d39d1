"""Units that learn their width and their afferents by gradient descent on recognition trials."""

from functools import partial
from typing import NamedTuple, Self

import jax
import jax.numpy as jnp
import optax
from jaxtyping import Array, ArrayLike, Bool, Float, Int

from cortex.model import TunedUnits
from cortex.tasks import Trial, expected_accuracy, most_active
from cortex.tasks.recognition import NoiseOn


class PlasticUnits(NamedTuple):
    """One unit per member of a class: the max, over its stored views c, of

        exp(-sum_f weight_f (x_f - c_f)^2 / (2 sigma^2))

    With weights of 0 and 1 these are the thesis's units.

    Attributes:
        centres: The features c of each stored view. These are not learned.
        weights: How much each feature counts, from 0 to 1.
        log_sigma: The natural logarithm of each member's tuning width.
    """

    centres: Float[Array, "member view feature"]
    weights: Float[Array, "member view feature"]
    log_sigma: Float[Array, " member"]

    @classmethod
    def tune(
        cls,
        templates: Float[ArrayLike, "member view feature"],
        n_afferents: int,
        sigma: float,
        baseline: Float[ArrayLike, " #feature"] | None = None,
    ) -> Self:
        """Units as they are stored, with a weight of 1 on their most active afferents."""
        centres = jnp.asarray(templates)
        afferents = TunedUnits.tune(centres, n_afferents, sigma, baseline).afferents
        weights = afferents.astype(centres.dtype)
        return cls(centres, weights, jnp.full(len(centres), jnp.log(sigma), centres.dtype))

    def __call__(self, c2: Float[Array, "*axes feature"]) -> Float[Array, "*axes member"]:
        centres, weights = (array.reshape(-1, c2.shape[-1]) for array in self[:2])
        distance = TunedUnits(centres, weights, jnp.ones(())).squared_distance(c2)
        nearest = distance.reshape(*c2.shape[:-1], *self.centres.shape[:2]).min(axis=-1)
        return jnp.exp(-nearest * jnp.exp(-2 * self.log_sigma) / 2)


class Judge(NamedTuple):
    """How the units' responses decide a trial. This is not learned.

    Attributes:
        noise: The SD of the Gaussian noise on each unit's response.
        n_most_active: How many units judge: those that the studied image drives most.
        noise_on: Whether noise goes on `both` alternatives, or on the `target` alone.
    """

    noise: float
    n_most_active: int
    noise_on: NoiseOn

    def accuracy(
        self, units: PlasticUnits, c2: Trial, available: Bool[Array, " member"]
    ) -> Float[Array, "*trials"]:
        """Expected accuracy when only the `available` units may judge."""
        trial = Trial(*(units(jnp.asarray(vectors)) for vectors in c2))
        judges = most_active(trial.studied, self.n_most_active, available)
        return expected_accuracy(trial, judges, self.noise, self.noise_on)


@partial(jax.jit, static_argnames="judge")
def practise(
    units: PlasticUnits,
    lessons: Trial,
    n_met: Int[ArrayLike, ""],
    judge: Judge,
    n_steps: Int[ArrayLike, ""],
    learning_rate: Float[ArrayLike, ""],
) -> PlasticUnits:
    """Lower the error on the lessons of the first `n_met` members, by Adam's gradient descent.

    `lessons` holds C2 vectors that broadcast to (member, lesson, feature). Weights stay within 0
    and 1, and the other members' units stay as they are.
    """
    met = jnp.arange(len(units.centres)) < n_met
    adam = optax.adam(learning_rate)

    def error(learned: tuple[Array, Array]) -> Float[Array, ""]:
        accuracy = judge.accuracy(PlasticUnits(units.centres, *learned), lessons, met)
        return 1 - jnp.mean(accuracy.mean(axis=-1), where=met)

    def step(_: Array, carry: tuple) -> tuple:
        learned, state = carry
        updates, state = adam.update(jax.grad(error)(learned), state)
        weights, log_sigma = optax.apply_updates(learned, updates)
        return (weights.clip(0, 1), log_sigma), state

    start = units.weights, units.log_sigma
    learned, _ = jax.lax.fori_loop(0, n_steps, step, (start, adam.init(start)))
    return PlasticUnits(units.centres, *learned)
