"""Maximum-likelihood observers for two-alternative data, with profile-likelihood intervals.

A value lies in a parameter's 95% interval if some setting of all the others, the enumerated counts
included, brings the deviance within `CUTOFF` of the best. Such intervals follow ridges, span
separate peaks and stop at bounds, none of which a standard error does.
"""

from typing import NamedTuple

import numpy as np
from jaxtyping import Float, Int

from cortex.analysis.likelihood import SIGMA, Likelihood, deviance
from cortex.analysis.psychometric import Surface, Task
from cortex.analysis.search import Progress

CUTOFF = 3.841  # the 95th percentile of chi-squared with one degree of freedom
SUBJECTS_AT_ONCE = 50
# Strides towards an interval's end, as shares of the way between the bounds.
FIRST_STRIDE, LONGEST_STRIDE, SHORTEST_STRIDE = 0.02, 0.1, 2e-6
PRECISION = 1e-3  # a walk ends when its stride is this share of the way it has come
RIDGE_POINTS = 60

Counts = Int[np.ndarray, "subject condition"]


class Fit(NamedTuple):
    """Each subject's fitted observer. Parameters are in the order of `PARAMETERS`.

    Attributes:
        estimate: The most likely sigma, noise, lapse rate, afferents and most-active count.
        low: The lower ends of their 95% intervals.
        high: The upper ends.
        correlation: Between log sigma, log noise and lapse, at the best counts.
        predicted: The exact model's accuracy in each condition.
        deviance: How far the answers are from those predictions.
        table_error: How far the table that was searched lies from the exact model.
    """

    estimate: Float[np.ndarray, "subject parameter"]
    low: Float[np.ndarray, "subject parameter"]
    high: Float[np.ndarray, "subject parameter"]
    correlation: Float[np.ndarray, "subject 3 3"]
    predicted: Float[np.ndarray, "subject condition"]
    deviance: Float[np.ndarray, " subject"]
    table_error: Float[np.ndarray, " subject"]


def fit_observers(
    task: Task,
    surface: Surface,
    n_correct: Counts,
    n_trials: Counts,
    progress: Progress | None = None,
) -> Fit:
    """Fit each subject separately. `progress` wraps the blocks in which they are taken."""
    starts = range(0, len(n_trials), SUBJECTS_AT_ONCE)
    tracked = progress(starts, len(starts)) if progress else starts
    blocks = (slice(start, start + SUBJECTS_AT_ONCE) for start in tracked)
    fits = [_fit(task, Likelihood(surface, n_correct[rows], n_trials[rows])) for rows in blocks]
    return Fit(*map(np.concatenate, zip(*fits, strict=True)))


def ridges(
    surface: Surface, n_correct: Counts, n_trials: Counts, fit: Fit
) -> Float[np.ndarray, "subject candidate step parameter"]:
    """The best observer at each sigma across its interval; NaN where the data rule it out."""
    likelihood, space = Likelihood(surface, n_correct, n_trials), surface.space
    sigmas = np.geomspace(fit.low[:, SIGMA], fit.high[:, SIGMA], RIDGE_POINTS, axis=-1)
    values = np.interp(np.log(sigmas), np.log(space.sigma), [0, 1])
    found = likelihood.profile(SIGMA, values[:, None])
    inside = found.deviance <= likelihood.maximum()[1].deviance[:, None, None] + CUTOFF
    observers = space.observers(np.arange(len(space.candidates))[:, None], found.point)
    return np.where(inside[..., None], observers, np.nan)


def _fit(task: Task, likelihood: Likelihood) -> Fit:
    space = likelihood.surface.space
    candidate, best = likelihood.maximum()
    limit = best.deviance + CUTOFF
    low, high = space.observers(candidate, _interval_ends(likelihood, limit))
    plausible = (likelihood.peaks.best().deviance <= limit[:, None])[..., None]
    counts = np.where(plausible, space.candidates, np.nan)
    low[:, 3:], high[:, 3:] = np.nanmin(counts, axis=1), np.nanmax(counts, axis=1)

    estimate = space.observers(candidate, best.point)
    predicted = task.accuracy(estimate)
    *_, information, tabled = likelihood.slopes(np.arange(len(candidate)), candidate, best.point)
    # The bounds add a little information, which keeps a flat likelihood invertible.
    covariance = np.linalg.inv(information + np.eye(3))
    sd = np.sqrt(np.diagonal(covariance, axis1=1, axis2=2))
    return Fit(
        estimate,
        low,
        high,
        covariance / sd[:, None] / sd[..., None],
        predicted,
        np.asarray(deviance(likelihood.n_correct, likelihood.n_trials, predicted), float),
        np.abs(tabled - predicted).max(axis=-1),
    )


def _interval_ends(
    likelihood: Likelihood, limit: Float[np.ndarray, " subject"]
) -> Float[np.ndarray, "2 subject 3"]:
    """Walk each parameter down and up, refitting the others, until the deviance passes `limit`."""
    seeds = _seeds(likelihood, limit)
    seed, side, axis = np.indices((len(seeds[0]), 2, 3)).reshape(3, -1)
    subject, candidate, point = (values[seed] for values in seeds)
    sign, stride = 2 * side - 1, np.full(len(seed), FIRST_STRIDE)
    reach = np.full((2, len(limit), 3), -np.inf)  # signed, so that further is always larger
    going, origin = np.arange(len(seed)), point.copy()
    while going.size:
        rows, held = np.arange(len(going)), axis[going]
        end = side[going], subject[going], held
        start = point[going]
        start[rows, held] = np.clip(start[rows, held] + sign[going] * stride[going], 0, 1)
        found = likelihood.optimise(subject[going], candidate[going], start, held)
        inside = found.deviance <= limit[subject[going]]
        point[going[inside]] = found.point[inside]
        stride[going] = np.minimum(stride[going] * np.where(inside, 1.5, 0.3), LONGEST_STRIDE)
        np.maximum.at(reach, end, sign[going] * point[going, held])
        # A walk that is stopped short of where another has been is of no more use.
        useful = inside | (sign[going] * start[rows, held] >= reach[end])
        enough = SHORTEST_STRIDE + PRECISION * np.abs(point[going, held] - origin[going, held])
        going = going[useful & (stride[going] > enough) & (reach[end] < side[going])]
    return np.abs(reach)


def _seeds(
    likelihood: Likelihood, limit: Float[np.ndarray, " subject"]
) -> tuple[Int[np.ndarray, " seed"], Int[np.ndarray, " seed"], Float[np.ndarray, "seed 3"]]:
    """Subject, candidate and point of each plausible peak, and of the scan's outermost points."""
    peaks, scan = likelihood.peaks, likelihood.scan
    inside = scan.deviance <= limit[:, None, None]
    outward = np.where(inside[..., None], np.concatenate([-scan.point, scan.point], -1), -np.inf)
    furthest = outward.reshape(len(limit), -1, 6).argmax(axis=1)
    outermost = np.zeros_like(inside)
    np.put_along_axis(outermost.reshape(len(limit), -1), furthest, True, axis=1)
    chosen = np.concatenate([peaks.deviance <= limit[:, None, None], outermost & inside], axis=-1)
    subject, candidate, _ = np.nonzero(chosen)
    return subject, candidate, np.concatenate([peaks.point, scan.point], axis=2)[chosen]
