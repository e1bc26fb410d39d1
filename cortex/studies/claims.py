"""The papers' claims, and verdicts on them that are computed from the data."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import pandas as pd
import xarray as xr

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


class Check(NamedTuple):
    """One test of a claim: our value with its 95% interval, and whether it meets the rule."""

    claim: str
    measure: str
    paper: str
    ours: float
    low: float
    high: float
    rule: str
    holds: bool


@dataclass(frozen=True)
class Measure:
    """A statistic that bears on a claim. `samples` runs over `resample`; see `intervals`."""

    claim: str
    measure: str
    samples: xr.DataArray
    paper: str

    def above(self, bound: float) -> Check:
        """Holds if the whole interval lies above `bound`."""
        return self._check(f"interval above {bound:g}", self._estimate[1] > bound)

    def below(self, bound: float) -> Check:
        """Holds if the whole interval lies below `bound`."""
        return self._check(f"interval below {bound:g}", self._estimate[2] < bound)

    def at_least(self, bound: float) -> Check:
        """Holds if the observed value is `bound` or more."""
        return self._check(f"at least {bound:g}", self._estimate[0] >= bound)

    def at_most(self, bound: float) -> Check:
        """Holds if the observed value is `bound` or less."""
        return self._check(f"at most {bound:g}", self._estimate[0] <= bound)

    def within(self, least: float, most: float) -> Check:
        """Holds if the observed value lies in the range."""
        return self._check(f"from {least:.3g} to {most:.3g}", least <= self._estimate[0] <= most)

    @cached_property
    def _estimate(self) -> list[float]:
        return [float(value) for value in summarise(self.samples, "ours").values()]

    def _check(self, rule: str, holds: bool) -> Check:
        ours, low, high = self._estimate
        return Check(self.claim, self.measure, self.paper, ours, low, high, rule, holds)


def provided(check: Check, condition: bool, reason: str) -> Check:
    """The same check, failing too if a condition that gives it meaning is not met."""
    rule = f"{check.rule}, provided that {reason}" + ("" if condition else " (it is not)")
    return check._replace(rule=rule, holds=check.holds and condition)


def verdicts(checks: Iterable[Check]) -> xr.Dataset:
    """A claim is `reproduced` if all of its checks hold, `partly` if some do, else not."""
    table = pd.DataFrame(checks, columns=Check._fields)
    if table.empty:
        return xr.Dataset()
    share = table.groupby("claim", sort=False)["holds"].mean()
    verdict = ["reproduced" if s == 1 else "partly" if s else "not_reproduced" for s in share]
    return xr.Dataset(
        {f"check_{name}": ("check", table[name].tolist()) for name in table}
        | {"statement": ("claim", [CLAIMS[c] for c in share.index]), "verdict": ("claim", verdict)},
        {"claim": share.index.tolist()},
    )
