"""The papers' claims, and verdicts on them that are computed from the data."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain
from math import inf
from types import UnionType
from typing import NamedTuple

import numpy as np
import pandas as pd
import scipy
import xarray as xr

from cortex.stimuli import Cars, Faces, Pyramids, Spikes
from cortex.studies.features import Hardwired, Learned, Natural
from cortex.studies.intervals import summarise

CLAIMS = {
    "T1": "Morphing away from a unit's own object silences it sooner in an expert than in a "
    "novice, and barely moves the expert's unit when upside down (Figure 3.2).",
    "T2": "Adding noise shrinks the fMRI fraction, which four named settings bring to between 15 "
    "and 25% (Figure 3.3).",
    "T3": "The face expert has a large inversion effect (Figure 3.4).",
    "T4": "The face novice recognises faces with almost no inversion effect (Figure 3.5).",
    "T5": "More afferents or more noise hurt, storing or reading more units helps, and the best "
    "sigma is an intermediate one (Figures 3.4 and 3.5).",
    "T6": "It takes more than one change, of noise or anything else, to make a novice of the "
    "expert (section 3.1.4).",
    "T7": "On upright objects the expert can be bettered by widening its sigma, but not through "
    "its noise or its numbers of units (Figure 3.6).",
    "T8": "Among observers that are equally good upright, the inversion effect grows with "
    "afferents, shrinks with sigma, and ignores the rest (Figures 3.7 to 3.10).",
    "T9": "With cars too, an expert has a large inversion effect and a novice almost none "
    "(section 3.1.6).",
    "T10": "The grid keeps its pattern when S2 is learned instead of hardwired (section 3.1.7).",
    "T11": "Pooling over views improves the recognition of turned objects (Figure 4.3).",
    "T12": "Upside down, recognition across views is much poorer, though pooling still helps "
    "(Figure 4.4).",
    "P1": "Moving an object rearranges the S2 pattern and leaves the C2 pattern alone.",
    "P2": "Without any pooling over views, skin colour lets C2 recognise turned faces, and hair "
    "adds a good deal more.",
    "P3": "Units pooled over the views of one class help to recognise that class and no other.",
    "P4": "Pooling over views does nothing for lighting, nor pooling over lamps for viewpoint.",
    "P5": "Objects are hard to tell apart from behind, or under a very high or low lamp.",
}


class Scope(NamedTuple):
    """The stimulus classes and the features that a paper made a claim about, and the poolings."""

    stimuli: type | UnionType
    features: type
    poolings: tuple[str, ...]


POSTER_CLASSES = Faces | Spikes | Pyramids
ANY_POOLING = ("none", "viewpoint", "illumination")
SCOPES = {
    **{f"T{number}": Scope(Faces, Hardwired, ("none",)) for number in range(1, 9)},
    "T9": Scope(Cars, Hardwired, ("none",)),
    "T10": Scope(Faces, Learned, ("none",)),
    "T11": Scope(Faces, Hardwired, ("viewpoint",)),
    "T12": Scope(Faces, Hardwired, ("viewpoint",)),
    "P1": Scope(POSTER_CLASSES, Natural, ANY_POOLING),
    "P2": Scope(Faces, Natural, ANY_POOLING),
    "P3": Scope(POSTER_CLASSES, Natural, ("viewpoint",)),
    "P4": Scope(Faces, Natural, ANY_POOLING),
    "P5": Scope(POSTER_CLASSES, Natural, ANY_POOLING),
}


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


def verdicts(checks: Iterable[Check]) -> xr.Dataset:
    """A claim is `reproduced` if all of its checks hold, `partly` if some do, else not."""
    table = pd.DataFrame([check._asdict() | {"holds": check.holds} for check in checks])
    if table.empty:
        return xr.Dataset()
    share = table.groupby("claim", sort=False)["holds"].mean()
    verdict = ["reproduced" if s == 1 else "partly" if s else "not_reproduced" for s in share]
    return xr.Dataset(
        {f"check_{name}": ("check", table[name].tolist()) for name in table}
        | {"statement": ("claim", [CLAIMS[c] for c in share.index]), "verdict": ("claim", verdict)},
        {"claim": share.index.tolist()},
    )
