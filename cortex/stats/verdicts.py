"""Verdicts on a paper's claims, part by part. docs/rules.md gives the rules and their reasons."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from math import inf, isnan, nan
from types import UnionType
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
import scipy
import xarray as xr

from cortex.stats.intervals import summarise

REPRODUCED, NOT_REPRODUCED, INCONCLUSIVE = "reproduced", "not_reproduced", "inconclusive"
PARTLY, FITTED, SUPPORTING = "partly", "fitted", "supporting"
# For scores that run from 0.5 at chance to 1.
FLOOR, CEILING = 0.55, 0.98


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
    """The test of one part of a claim: our value, its 95% interval, and the rule for it.

    The whole interval must lie strictly between `least` and `most`. The test says nothing if its
    `floor_score` is below `floor`, or its `ceiling_score` above `ceiling`. A check with no `part`
    is a supporting number, and decides nothing.
    """

    claim: str
    part: str
    measure: str
    paper: str
    ours: float = nan
    low: float = nan
    high: float = nan
    least: float = -inf
    most: float = inf
    floor_score: float = nan
    floor: float = nan
    ceiling_score: float = nan
    ceiling: float = nan
    missing: str = "the statistic is undefined for these data"  # the reason, if there is no value
    fitted: bool = False

    @property
    def name(self) -> str:
        """The part's full name, such as `T9.expert`."""
        return f"{self.claim}.{self.part}"

    @property
    def key(self) -> tuple[str, str]:
        """What identifies the same check in another run."""
        return self.claim, self.part or self.measure

    @property
    def rule(self) -> str:
        if self.most == inf:
            return "" if self.least == -inf else f"above {self.least:g}"
        if self.least == -inf:
            return f"below {self.most:g}"
        return f"from {self.least:g} to {self.most:g}"

    @property
    def verdict(self) -> str:
        return self._judged()[0]

    @property
    def reason(self) -> str:
        return self._judged()[1]

    def unless_at_floor(self, score: float, floor: float = FLOOR) -> Self:
        """The same check, which is inconclusive if `score` is below `floor`."""
        return self._replace(floor_score=float(score), floor=floor)

    def unless_at_ceiling(self, score: float, ceiling: float = CEILING) -> Self:
        """The same check, which is inconclusive if `score` is above `ceiling`."""
        return self._replace(ceiling_score=float(score), ceiling=ceiling)

    def _judged(self) -> tuple[str, str]:
        if not self.part:
            return SUPPORTING, ""
        if self.fitted:
            otherwise = self._replace(fitted=False).reason
            return FITTED, f"it took part in a calibration, so it is no evidence; {otherwise}"
        if isnan(self.ours + self.low + self.high):
            return INCONCLUSIVE, self.missing
        if self.floor_score < self.floor:
            return INCONCLUSIVE, f"at floor: {self.floor_score:.3f} is below {self.floor:g}"
        if self.ceiling_score > self.ceiling:
            return INCONCLUSIVE, f"at ceiling: {self.ceiling_score:.3f} is above {self.ceiling:g}"
        if self.least < self.low and self.high < self.most:
            return REPRODUCED, "the whole interval meets the rule"
        if self.high <= self.least or self.low >= self.most:
            side = "low" if self.high <= self.least else "high"
            return NOT_REPRODUCED, f"the whole interval is too {side}"
        return INCONCLUSIVE, "the interval spans both answers"


@dataclass(frozen=True)
class Measure:
    """A statistic that bears on a claim. `samples` runs over `resample`; see `intervals`."""

    claim: str
    measure: str
    samples: xr.DataArray
    paper: str

    def test(self, part: str, above: float = -inf, below: float = inf) -> Check:
        """The check of a part, which holds if the whole interval lies between the bounds."""
        ours, low, high = map(float, summarise(self.samples, "ours").values())
        return Check(self.claim, part, self.measure, self.paper, ours, low, high, above, below)

    def supporting(self) -> Check:
        """A number to show beside the claim's parts."""
        return self.test("")


def untestable(claim: str, part: str, reason: str) -> Check:
    """A part that a run cannot test, which keeps its claim from being called reproduced."""
    return Check(claim, part, "Not measured", "", missing=reason)


def observed(samples: xr.DataArray) -> float:
    """A statistic's value in the data themselves."""
    return float(samples.isel(resample=0))


def over_seeds(runs: Sequence[Sequence[Check]]) -> list[Check]:
    """Each check's mean over the runs that made it, with Student's 95% interval.

    Every seed has its own templates and test identities, so this interval covers both. Floor and
    ceiling are judged on the means too. A check that one run alone made keeps its own interval,
    and one that has no value in some run has none here.
    """
    alike: dict[tuple[str, str], list[Check]] = {}
    for check in chain(*runs):
        alike.setdefault(check.key, []).append(check)

    def pooled(checks: list[Check]) -> Check:
        if lacking := [check for check in checks if isnan(check.ours)]:
            return lacking[0]
        if (n := len(checks)) == 1:
            return checks[0]
        values = np.array([(c.ours, c.floor_score, c.ceiling_score) for c in checks])
        mean, floor_score, ceiling_score = values.mean(axis=0)
        half = scipy.special.stdtrit(n - 1, 0.975) * values[:, 0].std(ddof=1) / n**0.5
        return checks[0]._replace(
            ours=mean,
            low=mean - half,
            high=mean + half,
            floor_score=floor_score,
            ceiling_score=ceiling_score,
        )

    return list(map(pooled, alike.values()))


def overall(parts: Iterable[str]) -> str:
    """A claim's verdict, from those of its parts. Fitted parts count neither for nor against."""
    found = set(parts) - {SUPPORTING}
    evidence = found - {FITTED}
    if FITTED in found and evidence <= {REPRODUCED}:
        return FITTED
    if len(evidence) == 1:
        return evidence.pop()
    return PARTLY if {REPRODUCED, NOT_REPRODUCED} <= evidence else INCONCLUSIVE


def verdicts(
    checks: Iterable[Check], claims: Mapping[str, Claim], fitted: Collection[str] = ()
) -> xr.Dataset:
    """Every check with its verdict and reason, and every claim's verdict.

    `fitted` has the full names of the parts that took part in a calibration.
    """
    marked = [check._replace(fitted=check.fitted or check.name in fitted) for check in checks]
    if not marked:
        return xr.Dataset()
    table = pd.DataFrame(
        [c._asdict() | {"rule": c.rule, "verdict": c.verdict, "reason": c.reason} for c in marked]
    )
    verdict = table.groupby("claim", sort=False)["verdict"].agg(overall)
    statements = [claims[name].statement for name in verdict.index]
    return xr.Dataset(
        {f"check_{name}": ("check", table[name].tolist()) for name in table}
        | {"statement": ("claim", statements), "verdict": ("claim", verdict.tolist())},
        {"claim": verdict.index.tolist()},
    )


def checks_of(results: xr.Dataset) -> list[Check]:
    """The checks that `verdicts` put into a dataset."""
    columns = (
        results.get(f"check_{name}", xr.DataArray([])).values.tolist() for name in Check._fields
    )
    return [Check(*row) for row in zip(*columns, strict=True)]


def parts_table(results: xr.Dataset) -> pd.DataFrame:
    """A row for each part of each claim in a dataset, without the supporting numbers."""
    columns = ["claim", "part", "measure", "paper", "ours", "low", "high"]
    columns += ["rule", "verdict", "reason"]
    checks = [check for check in checks_of(results) if check.part]
    return pd.DataFrame([[getattr(c, name) for name in columns] for c in checks], columns=columns)
