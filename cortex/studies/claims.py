"""The papers' claims, and verdicts on them that are computed from the data."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import pandas as pd
import xarray as xr

from cortex.studies.intervals import summarise

CLAIMS = {
    "T1": "Along a morph line an expert unit falls faster than a novice unit; inverted, the "
    "expert's is nearly flat (Figure 3.2).",
    "T2": "Noise lowers the fMRI fraction, and four settings put it within 15 to 25% (Figure 3.3).",
    "T3": "The face expert has a large inversion effect (Figure 3.4).",
    "T4": "The face novice recognises faces with almost no inversion effect (Figure 3.5).",
    "T5": "Accuracy falls with afferents and noise, rises with units and most active units, and is "
    "an inverted U in sigma (Figures 3.4 and 3.5).",
    "T6": "No single parameter, noise included, turns an expert into a novice (section 3.1.4).",
    "T7": "With sigma and afferents fixed, other changes only lower upright accuracy; a wider "
    "sigma raises it (Figure 3.6).",
    "T8": "At matched upright accuracy, fewer afferents or a wider sigma shrink the inversion "
    "effect, and the other three parameters do not (Figures 3.7 to 3.10).",
    "T9": "With cars too, an expert has a large inversion effect and a novice almost none "
    "(section 3.1.6).",
    "T10": "Learned patches give the same trends as hardwired features (section 3.1.7).",
    "T11": "View-invariant units beat view-tuned units on rotated faces (Figure 4.3).",
    "T12": "Inverted faces generalise far worse, and view-invariant units still beat view-tuned "
    "units (Figure 4.4).",
    "P1": "Translation changes S2 but not C2.",
    "P2": "Given skin tone, C2 alone identifies faces across views, and much better with hair.",
    "P3": "Templates give view tolerance for their own class only.",
    "P4": "Pooling helps only with the transformation that was pooled over.",
    "P5": "Back views and extreme lighting carry little identity.",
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
