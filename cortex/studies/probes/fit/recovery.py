"""Checks of the fit on simulated subjects, whose true parameters are known."""

from functools import partial
from typing import Annotated

import numpy as np
import xarray as xr
from jaxtyping import Float, Int
from pydantic import AfterValidator, Field
from scipy.stats import beta

from cortex.analysis.accounts import ACCOUNTS, Contrasts, contrast_accounts
from cortex.analysis.fit import fit_observers
from cortex.analysis.likelihood import NOISE
from cortex.analysis.psychometric import PARAMETERS, Observers, SearchSpace, Surface, Task
from cortex.progress import track
from cortex.settings import Levels, Settings
from cortex.studies.parts.observers import Noise, Sigma
from cortex.studies.probes.fit.responses import MAX_TRIALS

KINDS = ["noise", "tuning"]
NULL_PAIRS_PER_PAIR = 4  # false findings are rare, so their rate takes more pairs to measure
NOISIER = 3  # times the first subject's noise, in a pair that differs in noise

Trials = Annotated[int, Field(ge=1, le=MAX_TRIALS)]
# With no lapses at all, a single slip on an easy trial would be impossible.
Lapse = Annotated[float, Field(ge=1e-4, le=0.9)]


def _rising(bounds: tuple[float, float]) -> tuple[float, float]:
    if bounds[0] >= bounds[1]:
        raise ValueError("must be a lower and then a higher value")
    return bounds


class Ranges(Settings):
    """The least and greatest value of each continuous parameter.

    Attributes:
        sigma: Of the tuning width.
        noise: Of the noise's SD.
        lapse: Of the share of trials that are guesses.
    """

    sigma: Annotated[tuple[Sigma, Sigma], AfterValidator(_rising)]
    noise: Annotated[tuple[Noise, Noise], AfterValidator(_rising)]
    lapse: Annotated[tuple[Lapse, Lapse], AfterValidator(_rising)]


class Recovery(Settings):
    """Checks of the method, on simulated observers.

    Attributes:
        truths: The ranges that observers are drawn from evenly, with sigma and noise in the log.
            Their counts are drawn from those that are searched.
        n_datasets: How many observers are fitted at each of `n_trials`.
        n_trials: The numbers of trials in each condition.
        n_pairs: How many pairs of observers differ in noise. As many again differ in tuning.
        n_null_pairs: How many pairs do not differ. None is `NULL_PAIRS_PER_PAIR` times `n_pairs`.
        pair_trials: How many trials those pairs have in each condition.
    """

    truths: Ranges = Ranges(sigma=(0.1, 0.4), noise=(0.02, 0.2), lapse=(0.01, 0.1))
    n_datasets: int = Field(200, ge=0, le=10_000)
    n_trials: Annotated[Levels[Trials], Field(max_length=6)] = (100, 1000, 10_000)
    n_pairs: int = Field(10, ge=0, le=200)
    n_null_pairs: int | None = Field(default=None, ge=0, le=1000)
    pair_trials: Trials = 1000

    @property
    def null_pair_count(self) -> int:
        if self.n_null_pairs is None:
            return NULL_PAIRS_PER_PAIR * self.n_pairs
        return self.n_null_pairs

    def draw(self, space: SearchSpace, rng: np.random.Generator, *shape: int) -> Observers:
        candidate = rng.integers(len(space.candidates), size=shape)
        return space._replace(**dict(self.truths)).observers(candidate, rng.random((*shape, 3)))

    def parameters(self, task: Task, surface: Surface, rng: np.random.Generator) -> xr.Dataset:
        """Estimates against truths, and how often the intervals cover them."""
        truth = self.draw(surface.space, rng, self.n_datasets)
        p, n_trials = np.broadcast_arrays(
            task.accuracy(truth), np.array(self.n_trials)[:, None, None]
        )
        right, shown = (n.reshape(-1, p.shape[-1]) for n in (rng.binomial(n_trials, p), n_trials))
        progress = partial(track, description="recovering parameters")
        fit = fit_observers(task, surface, right, shown, progress)
        estimate, low, high = (
            values.reshape(-1, *truth.shape) for values in (fit.estimate, fit.low, fit.high)
        )
        covered = (low <= truth) & (truth <= high)
        least, most = share_interval(covered.sum(axis=1), self.n_datasets)
        each, overall = ("design", "dataset", "parameter"), ("design", "parameter")
        return xr.Dataset(
            {
                "recovery_truth": (each[1:], truth),
                "recovery_estimate": (each, estimate),
                "recovery_covered": (each, covered),
                "recovery_table_error": fit.table_error.max(),
                "coverage": (overall, covered.mean(axis=1)),
                "coverage_low": (overall, least),
                "coverage_high": (overall, most),
                "interval_ratio": (overall, np.median(high / low, axis=1)),
            },
            {"design": list(self.n_trials), "parameter": PARAMETERS},
        )

    def accounts(self, task: Task, surface: Surface, rng: np.random.Generator) -> xr.Dataset:
        """The comparison, for pairs that truly differ in noise alone or in tuning alone."""
        first, other = self.draw(surface.space, rng, 2, self.n_pairs)
        noisier = first * np.where(np.arange(len(PARAMETERS)) == NOISE, NOISIER, 1)
        retuned = np.where(np.isin(PARAMETERS, ["sigma", "n_afferents"]), other, first)
        pairs = np.concatenate([np.stack([first, second], 1) for second in (noisier, retuned)])
        contrasts = self._contrast(task, surface, pairs, rng, "comparing pairs that differ")
        _, gain, margin = contrasts.against("noise")
        tuning = ACCOUNTS.index("tuning")
        columns = {
            "pair_gain": gain[:, tuning],
            "pair_margin": margin[:, tuning],
            "pair_verdict": contrasts.verdict(),
        }
        return xr.Dataset(
            {
                name: (("kind", "pair"), values.reshape(len(KINDS), -1))
                for name, values in columns.items()
            },
            {"kind": KINDS},
        )

    def false_findings(self, task: Task, surface: Surface, rng: np.random.Generator) -> xr.Dataset:
        """The comparison, for pairs in which both subjects are the same observer."""
        pairs = self.draw(surface.space, rng, self.null_pair_count, 1).repeat(2, axis=1)
        contrasts = self._contrast(task, surface, pairs, rng, "comparing pairs that do not differ")
        _, gain, margin = contrasts.against("nothing")
        # The account that comes nearest to a finding.
        lower_ends = np.where(np.array(ACCOUNTS) == "nothing", -np.inf, gain - margin)
        nearest = np.arange(len(pairs)), lower_ends.argmax(axis=1)
        verdict = contrasts.verdict()
        found = verdict != "nothing"
        least, most = share_interval(found.sum(), len(pairs))
        return xr.Dataset(
            {
                "null_gain": ("null_pair", gain[nearest]),
                "null_margin": ("null_pair", margin[nearest]),
                "null_verdict": ("null_pair", verdict),
                "false_finding_rate": found.mean(),
                "false_finding_low": least,
                "false_finding_high": most,
            }
        )

    def _contrast(
        self, task: Task, surface: Surface, pairs: Observers, rng: np.random.Generator, label: str
    ) -> Contrasts:
        p = task.accuracy(pairs)
        counts = rng.binomial(self.pair_trials, p), np.full(p.shape, self.pair_trials)
        return contrast_accounts(task, surface, *counts, rng, partial(track, description=label))


def share_interval(
    hits: Int[np.ndarray, "*shares"], n: int
) -> tuple[Float[np.ndarray, "*shares"], Float[np.ndarray, "*shares"]]:
    """Jeffreys' 95% interval of the share `hits / n`, widened to hold a share of 0 or 1."""
    low, high = (beta.ppf(end, hits + 0.5, n - hits + 0.5) for end in (0.025, 0.975))
    return np.where(hits > 0, low, 0), np.where(hits < n, high, 1)
