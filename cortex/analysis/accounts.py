"""Do subjects differ, and why? The accounts of Rosen (2003), section 3.1.4, on held-out trials.

    noise    Subjects share sigma and the afferents, and each has its own noise.
    tuning   Subjects share the noise, and each has its own sigma and afferents.
    all      Subjects share nothing. This is a yardstick for the other two.
    nothing  Subjects are one and the same observer.
    lapse    Subjects differ only in their lapse rates.

Under the first two, subjects also share the most-active count, and each has its own lapse rate.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from jaxtyping import Float, Int, Shaped

from cortex.analysis.likelihood import NOISE, SIGMA, Likelihood
from cortex.analysis.psychometric import Surface, Task
from cortex.analysis.search import Progress

ACCOUNTS = ["noise", "tuning", "all", "nothing", "lapse"]
VERDICTS = ["nothing", "noise", "undecided", "tuning"]
FOLDS = 5
# Two accounts that predict almost alike have a tiny margin, which the search's own error can pass.
MIN_GAIN = 1.0
# The shared parameter is scanned again around its best value, three times finer each time.
ZOOMS, ZOOM = 3, np.linspace(-1, 1, 7)
# Lapse rates to try, as shares of the way between their bounds. Small rates need finer steps.
LAPSES = np.linspace(0, 1, 128) ** 2

GroupCounts = Int[np.ndarray, "group subject condition"]


class Comparison(NamedTuple):
    """Each account of how subjects differ, set against one rival account.

    Attributes:
        log_likelihood: Of the held-out trials.
        gain: The account's log likelihood minus the rival's.
        margin: Half of the gain's 95% interval, from its spread over trials.
    """

    log_likelihood: Float[np.ndarray, "group account"]
    gain: Float[np.ndarray, "group account"]
    margin: Float[np.ndarray, "group account"]


class Contrasts(NamedTuple):
    """Every account against every other, in the order of `ACCOUNTS`.

    Attributes:
        log_likelihood: Of the held-out trials.
        gain: The account's log likelihood minus the rival's.
        margin: Half of the gain's 95% interval, from its spread over trials.
    """

    log_likelihood: Float[np.ndarray, "group account"]
    gain: Float[np.ndarray, "group account rival"]
    margin: Float[np.ndarray, "group account rival"]

    def against(self, rival: str) -> Comparison:
        """Each account's gain over this one."""
        index = ACCOUNTS.index(rival)
        return Comparison(self.log_likelihood, self.gain[..., index], self.margin[..., index])

    def verdict(self) -> Shaped[np.ndarray, " group"]:
        """What differs within each group: one of `VERDICTS`.

        An account beats a rival if its gain exceeds both its margin and `MIN_GAIN`. Subjects differ
        only if some account beats `nothing`. Noise or tuning is the cause only if it beats
        `nothing`, `lapse` and the other of the two.
        """
        beats = self.gain > np.maximum(self.margin, MIN_GAIN)
        noise, tuning, _, nothing, lapse = range(len(ACCOUNTS))
        cases = {
            "nothing": ~beats[..., nothing].any(axis=1),
            "noise": beats[:, noise, [nothing, lapse, tuning]].all(axis=1),
            "tuning": beats[:, tuning, [nothing, lapse, noise]].all(axis=1),
        }
        return np.select(list(cases.values()), list(cases), "undecided")


def compare_accounts(
    task: Task,
    surface: Surface,
    n_correct: GroupCounts,
    n_trials: GroupCounts,
    rng: np.random.Generator,
    progress: Progress | None = None,
) -> Comparison:
    """The gains of noise, tuning, all, nothing and lapse, in that order, over the noise account."""
    return contrast_accounts(task, surface, n_correct, n_trials, rng, progress).against("noise")


def contrast_accounts(
    task: Task,
    surface: Surface,
    n_correct: GroupCounts,
    n_trials: GroupCounts,
    rng: np.random.Generator,
    progress: Progress | None = None,
) -> Contrasts:
    """Cross-validate within each group of subjects. Every trial is held out once."""
    folds = list(split_trials(n_correct, n_trials, rng))
    outcomes, scores = [], []
    for right, shown in progress(folds, FOLDS) if progress else folds:
        p = task.accuracy(fit_accounts(surface, n_correct - right, n_trials - shown))
        outcomes += [right, shown - right]
        scores += [np.log(p), np.log1p(-p)]

    def total(values: Float[np.ndarray, "outcome *accounts group subject condition"]) -> np.ndarray:
        return np.einsum("ogsc,o...gsc->g...", outcomes, values)

    score = np.array(scores)
    gains = score[:, :, None] - score[:, None]
    variance = total(gains**2) - total(gains) ** 2 / n_trials.sum(axis=(1, 2))[:, None, None]
    return Contrasts(total(score), total(gains), 1.96 * np.sqrt(np.maximum(variance, 0)))


def split_trials(
    n_correct: GroupCounts, n_trials: GroupCounts, rng: np.random.Generator
) -> Iterator[tuple[GroupCounts, GroupCounts]]:
    """Deal each condition's trials at random into `FOLDS` nearly equal parts."""
    for parts_left in range(FOLDS, 0, -1):
        shown = (n_trials + rng.integers(parts_left, size=n_trials.shape)) // parts_left
        right = rng.hypergeometric(n_correct, n_trials - n_correct, shown)
        n_correct, n_trials = n_correct - right, n_trials - shown
        yield right, shown


def fit_accounts(
    surface: Surface, n_correct: GroupCounts, n_trials: GroupCounts
) -> Float[np.ndarray, "account group subject parameter"]:
    """The most likely observers under each of the `ACCOUNTS`."""
    n_groups, n_subjects, n_conditions = n_trials.shape
    likelihood = Likelihood(surface, *(n.reshape(-1, n_conditions) for n in (n_correct, n_trials)))
    candidate, best = likelihood.maximum()
    separate = surface.space.observers(candidate, best.point).reshape(n_groups, n_subjects, -1)
    noise, tuning = (_sharing(likelihood, n_groups, axis) for axis in (SIGMA, NOISE))
    return np.stack([noise, tuning, separate, *_pooled(likelihood, n_groups)])


def _pooled(
    likelihood: Likelihood, n_groups: int
) -> Float[np.ndarray, "2 group subject parameter"]:
    """One observer for a group's summed trials; and the same with each subject's best lapse rate.

    Accuracy is linear in the lapse rate, so subjects who differ in it alone sum to an observer with
    their sigma, noise and counts.
    """
    surface, n_subjects = likelihood.surface, len(likelihood.n_trials) // n_groups
    counts = likelihood.n_correct, likelihood.n_trials
    sums = (n.reshape(n_groups, n_subjects, -1).sum(axis=1) for n in counts)
    candidate, best = Likelihood(surface, *sums).maximum()
    candidate, shared = (np.repeat(values, n_subjects, 0) for values in (candidate, best.point))

    subject, step = np.indices((len(shared), len(LAPSES))).reshape(2, -1)
    tried = np.column_stack([shared[subject, :2], LAPSES[step]])
    deviance = likelihood.slopes(subject, candidate[subject], tried)[0].reshape(len(shared), -1)
    own = np.column_stack([shared[:, :2], LAPSES[deviance.argmin(axis=1)]])
    observers = surface.space.observers(candidate, np.stack([shared, own]))
    return observers.reshape(2, n_groups, n_subjects, -1)


def _sharing(
    likelihood: Likelihood, n_groups: int, axis: int
) -> Float[np.ndarray, "group subject parameter"]:
    """Given what they share, subjects are independent, so their profiles add up."""
    space, nodes = likelihood.surface.space, likelihood.nodes(axis)
    n_subjects = len(likelihood.n_trials) // n_groups
    shape = n_groups, n_subjects, len(space.n_afferents), len(space.n_most_active), -1

    def totals(deviance: np.ndarray) -> Float[np.ndarray, "group 1 #afferents most_active value"]:
        by_subject = deviance.reshape(shape)
        if axis == NOISE:  # then each subject takes the afferents that suit it
            by_subject = by_subject.min(axis=2, keepdims=True)
        return by_subject.sum(axis=1, keepdims=True)

    found = likelihood.scan if axis == SIGMA else likelihood.profile(axis, nodes)
    for spacing in nodes[1] / 3.0 ** np.arange(ZOOMS):
        index = totals(found.deviance).argmin(axis=-1, keepdims=True)
        centre = np.take_along_axis(found.point[..., axis].reshape(shape), index, axis=-1)
        values = np.clip(centre + spacing * ZOOM, 0, 1).reshape(*found.deviance.shape[:2], -1)
        found = likelihood.profile(axis, values)

    total = totals(found.deviance)
    best = total.reshape(n_groups, -1).argmin(axis=-1, keepdims=True)
    afferents, active, value = np.unravel_index(best, total.shape[2:])
    group, subject = np.indices(shape[:2], sparse=True)
    if axis == NOISE:
        afferents = found.deviance.reshape(shape)[group, subject, :, active, value].argmin(axis=-1)
    point = found.point.reshape(*shape, 3)[group, subject, afferents, active, value]
    return space.observers(afferents * len(space.n_most_active) + active, point)
