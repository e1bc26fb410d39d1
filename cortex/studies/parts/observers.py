"""Observers with the thesis's five parameters, and their accuracy on a set of trials."""

from collections.abc import Iterable, Mapping
from functools import partial
from typing import Annotated, NamedTuple, Self

import jax
import numpy as np
from jaxtyping import Array, Bool, Float, Int
from pydantic import Field, model_validator

from cortex.compiling import quick_jit
from cortex.settings import Count, Settings
from cortex.studies.parts.pooling import Population
from cortex.tasks import Trial, expected_accuracy, most_active
from cortex.tasks.recognition import NoiseOn

# The least at which the thesis counts an observer as a novice (appendix A.1).
MIN_UPRIGHT_ACCURACY = 0.7
READOUTS_AT_ONCE = 39  # half of the thesis's 78, so no remainder needs compiling

Noise = Annotated[float, Field(ge=1e-6, le=1e3)]
Sigma = Annotated[float, Field(ge=1e-3, le=1e3)]


class Observer(Settings):
    """The thesis's numAffs, noise, SSCU, nMostAct and sigma.

    Attributes:
        n_afferents: How many features each unit listens to.
        noise: The SD of the noise on a unit's response, whose peak is 1.
        n_units: How many templates are stored, with a unit for each.
        n_most_active: How many units judge a trial: those that the studied image drives most.
        sigma: The width of a unit's tuning.
    """

    n_afferents: Count
    noise: Noise
    n_units: Count
    n_most_active: Count
    sigma: Sigma

    @model_validator(mode="after")
    def _most_active_exist(self) -> Self:
        if self.n_most_active > self.n_units:
            raise ValueError(
                f"n_most_active ({self.n_most_active}) exceeds n_units ({self.n_units})"
            )
        return self

    def accuracy(
        self,
        population: Population,
        c2: Trial,
        ranks: Int[np.ndarray, "subset unit"],
        noise_on: NoiseOn,
    ) -> Float[np.ndarray, "*trials"]:
        """Expected accuracy on each trial, averaged over the subsets of units."""
        return np.asarray(accuracy_grid(population, c2, ranks, *self.as_grid(), noise_on))[0, 0]

    def as_grid(self) -> tuple["Tuning", "Readout"]:
        """This observer as a grid of one cell."""
        tuning = Tuning(*np.array([[self.n_afferents], [self.sigma]]))
        return tuning, Readout(*np.array([[self.noise], [self.n_units], [self.n_most_active]]))


def tunings_of(observers: Mapping[str, Observer]) -> dict[str, tuple[int, float]]:
    """Each observer's afferents and sigma, by the name of its setting."""
    return {f"observers.{name}.sigma": (o.n_afferents, o.sigma) for name, o in observers.items()}


def tunings_in(n_afferents: Iterable[int], sigmas: Iterable[float]) -> dict[str, tuple[int, float]]:
    """Of a grid, the narrowest tuning at each number of afferents."""
    return {f"n_afferents={n} and sigma": (n, min(sigmas)) for n in n_afferents}


class Tuning(NamedTuple):
    """The parameters that decide how units respond."""

    n_afferents: Float[np.ndarray, " tuning"]
    sigma: Float[np.ndarray, " tuning"]


class Readout(NamedTuple):
    """The parameters that decide how responses are judged."""

    noise: Float[np.ndarray, " readout"]
    n_units: Float[np.ndarray, " readout"]
    n_most_active: Float[np.ndarray, " readout"]


@partial(quick_jit, static_argnames="noise_on")
def accuracy_grid(
    population: Population,
    c2: Trial,
    ranks: Int[Array, "subset unit"],
    tunings: Tuning,
    readouts: Readout,
    noise_on: NoiseOn,
) -> Float[Array, "tuning readout *trials"]:
    """Expected accuracy of every tuning under every readout, in memory that grows with neither.

    `c2` holds the trials' C2 vectors. A subset of n units is those whose rank in it is below n.
    """

    def tuned(tuning: Tuning) -> Float[Array, "readout *trials"]:
        units = population.units(*tuning)
        trial = Trial(*(units(jax.numpy.asarray(vectors)) for vectors in c2))

        def read(readout: Readout) -> Float[Array, "*trials"]:
            def subset(available: Bool[Array, " unit"]) -> Float[Array, "*trials"]:
                judges = most_active(trial.studied, readout.n_most_active, available)
                return expected_accuracy(trial, judges, readout.noise, noise_on)

            return jax.vmap(subset)(ranks < readout.n_units).mean(axis=0)

        return jax.lax.map(read, readouts, batch_size=READOUTS_AT_ONCE)

    return jax.lax.map(tuned, tunings)
