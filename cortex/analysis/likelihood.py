"""The binomial likelihood of two-alternative data, and gradient searches for its peaks.

Fit is measured as deviance: twice the log likelihood that is lost against a model that predicts
every observed proportion. Thousands of searches, over subjects, candidates and starts, run as one.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, ArrayLike, Bool, Float, Int

from cortex.analysis.psychometric import Surface, with_lapses

SIGMA, NOISE = 0, 1  # a point's first two axes; the third is the lapse rate
SEARCHES_AT_ONCE = 512
MAX_STEPS = 60
LONGEST_STEP = 0.2  # of the way between the bounds
# A search ends when its next step promises less deviance than this.
TOLERANCE = 1e-3
# Sharp and broad tuning can give the same accuracy, so searches start from several
# local minima.
PROFILE_STARTS, PEAK_STARTS = 2, 3
STARTING_LAPSE = 0.1  # of the way between its bounds


class Optima(NamedTuple):
    """Where searches ended. One that never started has infinite deviance."""

    point: Float[np.ndarray, "*searches 3"]
    deviance: Float[np.ndarray, "*searches"]

    def take(self, index: Int[np.ndarray, "*axes n"]) -> "Optima":
        """Some of the searches along the last axis."""
        point = np.take_along_axis(self.point, index[..., None], axis=-2)
        return Optima(point, np.take_along_axis(self.deviance, index, axis=-1))

    def best(self) -> "Optima":
        """The best search along the last axis."""
        point, deviance = self.take(self.deviance.argmin(axis=-1, keepdims=True))
        return Optima(point[..., 0, :], deviance[..., 0])


@dataclass(frozen=True)
class Likelihood:
    """Counts of trials and a model of them. A condition that a subject never saw has 0 trials."""

    surface: Surface
    n_correct: Int[np.ndarray, "subject condition"]
    n_trials: Int[np.ndarray, "subject condition"]

    def slopes(
        self,
        subject: Int[np.ndarray, " search"],
        candidate: Int[np.ndarray, " search"],
        point: Float[np.ndarray, "search 3"],
    ) -> list[np.ndarray]:
        """The deviance, the log likelihood's gradient, the Fisher information and the accuracy."""
        parts, n = [], len(point)
        for start in range(0, n, SEARCHES_AT_ONCE):
            rows = np.minimum(np.arange(start, start + SEARCHES_AT_ONCE), n - 1)
            counts = (a[subject[rows]].astype(np.float32) for a in (self.n_correct, self.n_trials))
            parts.append(_slopes(self.surface, candidate[rows], point[rows], *counts))
        return [np.concatenate(part, dtype=float)[:n] for part in zip(*parts, strict=True)]

    def optimise(
        self,
        subject: Int[ArrayLike, "*#searches"],
        candidate: Int[ArrayLike, "*#searches"],
        start: Float[np.ndarray, "*searches 3"],
        held: Int[ArrayLike, "*#searches"] = -1,
    ) -> Optima:
        """Damped Fisher scoring within the bounds, on every axis but `held`. NaNs are skipped."""
        shape, point = start.shape[:-1], start.reshape(-1, 3).copy()
        who, which, fixed = (np.broadcast_to(a, shape).ravel() for a in (subject, candidate, held))
        deviance, damping = np.full(len(point), np.inf), np.full(len(point), 1e-3)
        gradient, information = np.zeros_like(point), np.zeros((len(point), 3, 3))
        going = np.flatnonzero(np.isfinite(point).all(axis=-1))
        tried = point[going]
        for _ in range(MAX_STEPS):
            if not going.size:
                break
            *new, _ = self.slopes(who[going], which[going], tried)
            better = new[0] < deviance[going]
            for kept, values in zip(
                (point, deviance, gradient, information), (tried, *new), strict=True
            ):
                kept[going[better]] = values[better]
            damping[going] = np.maximum(damping[going] * np.where(better, 0.2, 20), 1e-6)
            free = np.arange(3) != fixed[going, None]
            step = _step(point[going], gradient[going], information[going], damping[going], free)
            promising = np.sum(step * gradient[going], axis=-1) > TOLERANCE
            going = going[promising]
            tried = np.clip(point[going] + step[promising], 0, 1)
        return Optima(point.reshape(*shape, 3), deviance.reshape(shape))

    def nodes(self, axis: int) -> Float[np.ndarray, " value"]:
        """Values of sigma or noise for a first scan: about every other node of the table."""
        return np.linspace(0, 1, self.surface.table.shape[1 + axis] // 2)

    def profile(self, axis: int, values: Float[np.ndarray, "*#subject_candidate value"]) -> Optima:
        """The best fit by subject, candidate and value, with sigma or noise held at `values`."""
        starts = self._starts[axis]
        n_subjects, n_candidates, n_nodes, _ = starts.shape
        values = np.broadcast_to(values, (n_subjects, n_candidates, values.shape[-1]))[..., None]
        other = np.take_along_axis(starts, np.rint(values * (n_nodes - 1)).astype(int), axis=2)
        sides = (values, other) if axis == SIGMA else (other, values)
        start = np.stack(np.broadcast_arrays(*sides, STARTING_LAPSE), axis=-1)
        subject, candidate = np.indices(other.shape)[:2]
        return self.optimise(subject, candidate, start, held=axis).best()

    @cached_property
    def scan(self) -> Optima:
        """The profile over the whole range of sigma."""
        return self.profile(SIGMA, self.nodes(SIGMA))

    @cached_property
    def peaks(self) -> Optima:
        """Local maxima by subject, candidate and start, from the scan's best local minima."""
        index, exists = _local_minima(self.scan.deviance, PEAK_STARTS)
        start = np.where(exists[..., None], self.scan.take(index).point, np.nan)
        subject, candidate = np.indices(index.shape)[:2]
        return self.optimise(subject, candidate, start)

    def maximum(self) -> tuple[Int[np.ndarray, " subject"], Optima]:
        """Each subject's best candidate, and its highest peak."""
        by_candidate = self.peaks.best()
        return by_candidate.deviance.argmin(axis=-1), by_candidate.best()

    @cached_property
    def _starts(self) -> list[Float[np.ndarray, "subject candidate node start"]]:
        """For each node of sigma, the table's most likely noises; and the other way round."""
        low, high = self.surface.space.lapse
        outcomes = np.hstack([self.n_correct, self.n_trials - self.n_correct], dtype=np.float32)

        def costs(table: Float[np.ndarray, "sigma noise condition"]) -> np.ndarray:
            p = with_lapses(table[1:-1, 1:-1], low + STARTING_LAPSE * (high - low))
            logs = np.log(np.concatenate([p, 1 - p], axis=-1)).reshape(-1, outcomes.shape[-1])
            return np.stack([-(logs @ row).reshape(p.shape[:-1]) for row in outcomes])

        def along(cost: Float[np.ndarray, "subject node other"]) -> np.ndarray:
            index, exists = _local_minima(cost, PROFILE_STARTS)
            return np.where(exists, index / (cost.shape[-1] - 1), np.nan)

        # One candidate at a time, since the table is large when each trial is a condition.
        grids = map(costs, np.asarray(self.surface.table))
        pairs = [(along(grid), along(grid.swapaxes(1, 2))) for grid in grids]
        return [np.stack(side, axis=1) for side in zip(*pairs, strict=True)]


def _local_minima(
    values: Float[np.ndarray, "*axes node"], n: int
) -> tuple[Int[np.ndarray, "*axes n"], Bool[np.ndarray, "*axes n"]]:
    """The `n` lowest local minima, and whether there are so many. A level stretch counts once."""
    falls = np.diff(values, axis=-1, prepend=np.inf, append=np.inf) < 0
    minima = np.where(falls[..., :-1] & ~falls[..., 1:], values, np.inf)
    index = np.argsort(minima, axis=-1)[..., :n]
    return index, np.isfinite(np.take_along_axis(minima, index, axis=-1))


def _step(
    point: Float[np.ndarray, "search 3"],
    gradient: Float[np.ndarray, "search 3"],
    information: Float[np.ndarray, "search 3 3"],
    damping: Float[np.ndarray, " search"],
    free: Bool[np.ndarray, "search 3"],
) -> Float[np.ndarray, "search 3"]:
    """Levenberg and Marquardt's step. A parameter that presses on a bound stays there."""
    free = free & ~((point <= 0) & (gradient < 0)) & ~((point >= 1) & (gradient > 0))
    curvature = information * free[:, None] * free[..., None]
    # Adding 1 keeps the system solvable where the likelihood is flat.
    curvature += damping[:, None, None] * np.eye(3) * (curvature + 1)
    step = np.linalg.solve(curvature, (gradient * free)[..., None])[..., 0]
    return step / np.maximum(np.abs(step).max(axis=-1, keepdims=True) / LONGEST_STEP, 1)


@jax.jit
def _slopes(
    surface: Surface,
    candidates: Int[Array, " search"],
    points: Float[Array, "search 3"],
    n_correct: Float[Array, "search condition"],
    n_trials: Float[Array, "search condition"],
) -> tuple[Array, ...]:
    p = jax.vmap(surface.accuracy)(candidates, points)
    jacobian = jax.vmap(jax.jacfwd(surface.accuracy, argnums=1))(candidates, points)
    weighted = jacobian / (p * (1 - p))[..., None]
    gradient = jnp.einsum("sc,sci->si", n_correct - n_trials * p, weighted, precision="highest")
    information = jnp.einsum("sc,sci,scj->sij", n_trials, weighted, jacobian, precision="highest")
    return deviance(n_correct, n_trials, p), gradient, information, p


@jax.jit
def deviance(
    n_correct: Float[ArrayLike, "*axes condition"],
    n_trials: Float[ArrayLike, "*axes condition"],
    p: Float[ArrayLike, "*axes condition"],
) -> Float[Array, "*axes"]:
    """2 sum(observed log(observed / expected)), over right and wrong answers in each condition."""
    counts = jnp.stack([n_correct, jnp.subtract(n_trials, n_correct)])
    expected = n_trials * jnp.stack([p, 1 - p])
    return 2 * jnp.sum(counts * jnp.log(jnp.where(counts > 0, counts / expected, 1)), axis=(0, -1))
