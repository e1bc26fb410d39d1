"""Verdicts on a paper's claims, computed from the data."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from math import inf
from types import UnionType
from typing import NamedTuple

import numpy as np
import pandas as pd
import scipy
import xarray as xr

from cortex.stats.intervals import summarise


class Claim(NamedTuple):
    """What a paper says, and the kinds of stimulus, features and pooling that it says it of."""

    statement: str
    stimuli: type | UnionType
    features: type
    poolings: tuple[str, ...]

    def covers(self, stimulus: object, features: object, pooling: str) -> bool:
        kinds = isinstance(stimulus, self.stimuli) and isinstance(features, self.features)
        return kinds and pooling in self.poolings


class Check(NamedTuple):
    """One test of a claim: our value with its 95% interval, and the rule that it has to meet.

    The value must lie from `least` to `most`, or its whole interval strictly between them. A check
    that is not `meaningful` fails too.
    """

    claim: str
    measure: str
    paper: str
    ours: float
    low: float
    high: float
    rule: str
    least: float
    most: float
    whole_interval: bool
    meaningful: bool = True

    @property
    def holds(self) -> bool:
        if self.whole_interval:
            return self.meaningful and self.least < self.low and self.high < self.most
        return self.meaningful and self.least <= self.ours <= self.most


@dataclass(frozen=True)
class Measure:
    """A statistic that bears on a claim. `samples` runs over `resample`; see `intervals`."""

    claim: str
    measure: str
    samples: xr.DataArray
    paper: str

    def above(self, bound: float) -> Check:
        """Holds if the whole interval lies above `bound`."""
        return self._check(f"interval above {bound:g}", least=bound, whole_interval=True)

    def below(self, bound: float) -> Check:
        """Holds if the whole interval lies below `bound`."""
        return self._check(f"interval below {bound:g}", most=bound, whole_interval=True)

    def at_least(self, bound: float) -> Check:
        """Holds if the observed value is `bound` or more."""
        return self._check(f"at least {bound:g}", least=bound)

    def at_most(self, bound: float) -> Check:
        """Holds if the observed value is `bound` or less."""
        return self._check(f"at most {bound:g}", most=bound)

    def within(self, least: float, most: float) -> Check:
        """Holds if the observed value lies in the range."""
        return self._check(f"from {least:.3g} to {most:.3g}", least, most)

    def _check(
        self, rule: str, least: float = -inf, most: float = inf, whole_interval: bool = False
    ) -> Check:
        ours, low, high = map(float, summarise(self.samples, "ours").values())
        named = (self.claim, self.measure, self.paper)
        return Check(*named, ours, low, high, rule, least, most, whole_interval)


def provided(check: Check, condition: bool, reason: str) -> Check:
    """The same check, failing too if a condition that gives it meaning is not met."""
    return check._replace(rule=f"{check.rule}, provided that {reason}", meaningful=condition)


def over_seeds(runs: Sequence[Sequence[Check]]) -> list[Check]:
    """Each check's mean over the runs that made it, with Student's 95% interval, under one rule.

    Every seed has its own templates and test identities, so this interval covers both. A check
    that one run alone made keeps its own interval.
    """
    alike: dict[tuple[str, str], list[Check]] = {}
    for check in chain(*runs):
        alike.setdefault((check.claim, check.measure), []).append(check)

    def pooled(checks: list[Check]) -> Check:
        values, n = np.array([check.ours for check in checks]), len(checks)
        if n == 1:
            return checks[0]
        mean = values.mean()
        half = scipy.special.stdtrit(n - 1, 0.975) * values.std(ddof=1) / n**0.5
        mostly = 2 * sum(check.meaningful for check in checks) > n
        return checks[0]._replace(ours=mean, low=mean - half, high=mean + half, meaningful=mostly)

    return list(map(pooled, alike.values()))


def checks_of(results: xr.Dataset) -> list[Check]:
    """The checks that `verdicts` put into a dataset."""
    columns = (
        results.get(f"check_{name}", xr.DataArray([])).values.tolist() for name in Check._fields
    )
    return [Check(*row) for row in zip(*columns, strict=True)]


def verdicts(checks: Iterable[Check], claims: Mapping[str, Claim]) -> xr.Dataset:
    """A claim is `reproduced` if all of its checks hold, `partly` if some do, else not."""
    table = pd.DataFrame([check._asdict() | {"holds": check.holds} for check in checks])
    if table.empty:
        return xr.Dataset()
    share = table.groupby("claim", sort=False)["holds"].mean()
    verdict = ["reproduced" if s == 1 else "partly" if s else "not_reproduced" for s in share]
    statements = [claims[name].statement for name in share.index]
    return xr.Dataset(
        {f"check_{name}": ("check", table[name].tolist()) for name in table}
        | {"statement": ("claim", statements), "verdict": ("claim", verdict)},
        {"claim": share.index.tolist()},
    )
