"""The model's psychometric function: exact, and as a smooth table that is quick to differentiate.

An observer is a row of `PARAMETERS`. On a lapse it guesses, so

    P(correct) = (1 - lapse) * expected accuracy + lapse / 2
"""

from collections.abc import Callable
from itertools import product
from typing import NamedTuple, TypeVar

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jax.scipy.ndimage import map_coordinates
from jaxtyping import Array, ArrayLike, Float, Int

from cortex.tasks import most_active, probability
from cortex.tasks.recognition import NoiseOn

PARAMETERS = ["sigma", "noise", "lapse", "n_afferents", "n_most_active"]
# The table's steps in log sigma and log noise. Accuracy turns faster with sigma.
SPACING = (0.04, 0.08)
SIGMAS_AT_ONCE = 8
# Beyond these log ratios of distance to noise, accuracy has stopped changing.
LOG_RATIOS = np.linspace(-10, 5, 2001)
CHANCE = {"both": probability.noise_on_both, "target": probability.noise_on_target}

Units = Callable[[ArrayLike, ArrayLike], Callable[[Array], Array]]
Observers = Float[np.ndarray, "*observers parameter"]
Distances = Float[Array, "sigma most_active condition pair"]
Accuracy = TypeVar("Accuracy", Array, np.ndarray)


class Task(NamedTuple):
    """Two-alternative trials. A condition's accuracy is over its pairs.

    Attributes:
        units: Any JAX model: `units(n_afferents, sigma)` returns a function from (..., feature) to
            (..., unit).
        studied: The features of the studied images.
        distractors: The features of the wrong alternatives. The leading axes are the conditions,
            which results list flat.
        noise_on: Whether noise goes on `both` alternatives, or on the `target` alone.
        targets: The features of the right alternatives. None means the studied images themselves.
    """

    units: Units
    studied: Float[np.ndarray, "*#conditions target 1 feature"]
    distractors: Float[np.ndarray, "*conditions target partner feature"]
    noise_on: NoiseOn = "both"
    targets: Float[np.ndarray, "*#conditions target 1 feature"] | None = None

    def accuracy(self, observers: Observers) -> Float[np.ndarray, "*observers condition"]:
        """Each observer's exact chance of a correct answer."""
        rows = np.reshape(observers, (-1, len(PARAMETERS)))
        sigma, noise, lapse, n_afferents, n_most_active = rows.T
        expected = np.empty((len(rows), np.prod(self.distractors.shape[:-3], dtype=int)))
        for afferents in np.unique(n_afferents):
            for batch in _batches(np.flatnonzero(n_afferents == afferents)):
                judges = n_most_active[batch, None]
                near, far = _squared_distances(self, np.int32(afferents), sigma[batch], judges)
                expected[batch] = _expected(near, far, judges, noise[batch], self.noise_on)
        return with_lapses(expected, lapse[:, None]).reshape(*np.shape(observers)[:-1], -1)


class SearchSpace(NamedTuple):
    """The bounds of the fitted parameters, and the counts that are enumerated.

    A candidate is one pair of counts. A point lies in the unit cube, whose sides span the bounds
    of log sigma, log noise and the lapse rate.

    Attributes:
        sigma: The least and the greatest tuning width.
        noise: The least and the greatest SD of the noise.
        lapse: The least and the greatest share of trials on which the observer guesses.
        n_afferents: The numbers of afferents to try.
        n_most_active: The numbers of judging units to try.
    """

    sigma: tuple[float, float]
    noise: tuple[float, float]
    lapse: tuple[float, float]
    n_afferents: tuple[int, ...]
    n_most_active: tuple[int, ...]

    @property
    def candidates(self) -> Int[np.ndarray, "candidate 2"]:
        """Every pair of an afferent count and a most-active count."""
        return np.array(list(product(self.n_afferents, self.n_most_active)))

    def observers(
        self, candidate: Int[np.ndarray, "*#observers"], point: Float[np.ndarray, "*#observers 3"]
    ) -> Observers:
        """The parameters of these candidates at these points."""
        x, y, z = np.moveaxis(point, -1, 0)
        lapse = (1 - z) * self.lapse[0] + z * self.lapse[1]
        counts = np.moveaxis(self.candidates[candidate], -1, 0)
        values = _geometric(self.sigma, x), _geometric(self.noise, y), lapse, *counts
        return np.stack(np.broadcast_arrays(*values), axis=-1)


class Surface(eqx.Module):
    """Expected accuracy on a grid of sigma and noise, with one node beyond each bound.

    Attributes:
        table: The accuracy in each condition, for each candidate and node. `tabulate` fills it.
        space: The bounds and counts that the table covers.
    """

    table: Float[Array, "candidate sigma noise condition"]
    space: SearchSpace = eqx.field(static=True)

    @classmethod
    def tabulate(cls, task: Task, space: SearchSpace) -> "Surface":
        """The costly step, which any number of subjects then share."""
        sigmas, noises = map(_nodes, (space.sigma, space.noise), SPACING)
        curves = _curves(np.array(space.n_most_active, float), task.noise_on)
        judges = np.tile(np.array(space.n_most_active, float), (SIGMAS_AT_ONCE, 1))

        def part(n_afferents: int, batch: Float[Array, " sigma"]) -> Array:
            near, far = _squared_distances(task, np.int32(n_afferents), batch, judges)
            if near is None:
                return _look_up(far, curves, noises)
            return _integrate(near, far, judges, noises, task.noise_on)

        def rows(n_afferents: int) -> Float[np.ndarray, "sigma most_active noise condition"]:
            parts = [part(n_afferents, batch) for batch in _batches(sigmas)]
            return np.concatenate(parts)[: len(sigmas)]

        table = np.concatenate([rows(n).swapaxes(0, 1) for n in space.n_afferents])
        return cls(jax.device_put(table), space)

    def accuracy(
        self, candidate: Int[Array, ""], point: Float[Array, "3"]
    ) -> Float[Array, " condition"]:
        """`Task.accuracy` by bicubic interpolation."""
        _, n_sigmas, n_noises, n_conditions = self.table.shape
        (row, down), (col, across) = _cubic(point[0], n_sigmas), _cubic(point[1], n_noises)
        corner = candidate, row, col, 0
        patch = jax.lax.dynamic_slice(self.table, corner, (1, 4, 4, n_conditions))[0]
        expected = sum(down[i] * sum(across[j] * patch[i, j] for j in range(4)) for i in range(4))
        low, high = self.space.lapse
        return with_lapses(jnp.clip(expected, 0, 1), low + point[2] * (high - low))


def with_lapses(expected: Accuracy, lapse: Accuracy | float) -> Accuracy:
    """The accuracy of an observer who guesses on a share `lapse` of the trials."""
    return expected + lapse * (0.5 - expected)


def _geometric(bounds: tuple[float, float], share: np.ndarray) -> np.ndarray:
    return bounds[0] ** (1 - share) * bounds[1] ** share


def _nodes(bounds: tuple[float, float], spacing: float) -> Float[np.ndarray, " node"]:
    steps = int(np.ceil(np.log(bounds[1] / bounds[0]) / spacing))
    return _geometric(bounds, np.arange(-1, steps + 2) / steps)


def _cubic(share: Float[Array, ""], n_nodes: int) -> tuple[Int[Array, ""], list[Array]]:
    """The first of the four nodes around a point, and their Catmull-Rom weights."""
    place = share * (n_nodes - 3)
    first = jnp.clip(place.astype(jnp.int32), 0, n_nodes - 4)
    t = place - first
    s = 1 - t
    return first, [
        -t * s**2 / 2,
        1 + t**2 * (1.5 * t - 2.5),
        1 + s**2 * (1.5 * s - 2.5),
        -s * t**2 / 2,
    ]


def _batches(values: np.ndarray) -> np.ndarray:
    """Rows of one length, so that one compiled program serves. The last value fills up."""
    return np.pad(values, (0, -len(values) % SIGMAS_AT_ONCE), "edge").reshape(-1, SIGMAS_AT_ONCE)


@eqx.filter_jit
def _squared_distances(
    task: Task,
    n_afferents: Int[ArrayLike, ""],
    sigmas: Float[Array, " sigma"],
    n_most_active: Float[np.ndarray, "sigma most_active"],
) -> tuple[Distances | None, Distances]:
    """From the studied pattern to the target's and the distractor's, over the most active units."""

    def tuned(sigma: Array, counts: Array) -> tuple[Array | None, Array]:
        units = task.units(n_afferents, sigma)
        studied = units(jnp.asarray(task.studied))
        distractors = units(jnp.asarray(task.distractors))
        judges = jax.vmap(most_active, (None, 0))(studied, counts)

        def to(shown: Array) -> Float[Array, "most_active condition pair"]:
            change = jnp.broadcast_to((shown - studied) ** 2, distractors.shape)
            squared = jnp.einsum("...u,m...u->m...", change, judges, precision="highest")
            return squared.reshape(len(counts), -1, squared.shape[-2] * squared.shape[-1])

        near = None if task.targets is None else to(units(jnp.asarray(task.targets)))
        return near, to(distractors)

    return jax.vmap(tuned)(sigmas, jnp.asarray(n_most_active))


@eqx.filter_jit
def _expected(
    near: Float[Array, "observer 1 condition pair"] | None,
    far: Float[Array, "observer 1 condition pair"],
    n_most_active: Float[Array, "observer 1"],
    noise: Float[Array, " observer"],
    noise_on: NoiseOn,
) -> Float[Array, "observer condition"]:
    variance = noise[:, None, None] ** 2
    ratios = 0.0 if near is None else near[:, 0] / variance, far[:, 0] / variance
    return jnp.vectorize(CHANCE[noise_on])(n_most_active[..., None], *ratios).mean(axis=-1)


@eqx.filter_jit
def _integrate(
    near: Distances,
    far: Distances,
    n_most_active: Float[np.ndarray, "sigma most_active"],
    noises: Float[np.ndarray, " noise"],
    noise_on: NoiseOn,
) -> Float[Array, "sigma most_active noise condition"]:
    """What `_look_up` gives, for targets that differ from the studied image. No curve does then."""

    def mean(noise: Array) -> Float[Array, "sigma most_active condition"]:
        chance = jnp.vectorize(CHANCE[noise_on])
        return chance(n_most_active[..., None, None], near / noise**2, far / noise**2).mean(axis=-1)

    return jnp.moveaxis(jax.lax.map(mean, jnp.asarray(noises)), 0, 2)


@eqx.filter_jit
def _curves(
    n_most_active: Float[np.ndarray, " most_active"], noise_on: NoiseOn
) -> Float[Array, "most_active ratio"]:
    return jnp.vectorize(CHANCE[noise_on])(n_most_active[:, None], 0.0, np.exp(2 * LOG_RATIOS))


@jax.jit
def _look_up(
    squared: Float[Array, "sigma most_active condition pair"],
    curves: Float[Array, "most_active ratio"],
    noises: Float[Array, " noise"],
) -> Float[Array, "sigma most_active noise condition"]:
    """Noise acts only through its ratio to a distance, so one curve serves every level of it."""

    def mean(curve: Array, squared: Array) -> Float[Array, "sigma noise condition"]:
        ratios = jnp.log(squared[:, None] + 1e-30) / 2 - jnp.log(noises)[:, None, None]
        place = (ratios - LOG_RATIOS[0]) / (LOG_RATIOS[1] - LOG_RATIOS[0])
        return map_coordinates(curve, [place], order=1, mode="nearest").mean(axis=-1)

    return jax.vmap(mean, (0, 1), 1)(curves, squared)
