"""The rules for the thesis's claims about its parameter grid. See docs/rules.md."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np
import pandas as pd
import xarray as xr
from jaxtyping import Float, Int

from cortex.stats.intervals import resample
from cortex.stats.verdicts import Check, Measure, untestable
from cortex.studies.parts.observers import MIN_UPRIGHT_ACCURACY, Observer
from cortex.studies.parts.pairs import inversion_effect
from cortex.studies.rosen2003.rules import LARGE, ONE_TRIAL, SMALL, of_able_observer

PARAMETERS = list(Observer.model_fields)
# Each parameter's name in a part, and the words for its growth.
WORDS = {
    "n_afferents": ("afferents", "afferents are added"),
    "noise": ("noise", "noise grows"),
    "n_units": ("units", "more units are stored"),
    "n_most_active": ("most_active", "more units are read"),
    "sigma": ("sigma", "sigma widens"),
}
RISING = ("n_units", "n_most_active")
# The thesis's bands of matched upright accuracy (appendix A.1).
BANDS = (0.7, 0.75, 0.8, 0.85, 0.9045)
TOO_FEW = "the grid has too few values of {}"

Indices = Int[np.ndarray, " cell"]
Scores = Float[np.ndarray, " cell"]


@dataclass(frozen=True)
class Cells:
    """Observers' settings, their accuracy on each pair of identities, and the pairs' resamples."""

    settings: pd.DataFrame
    by_pair: xr.DataArray
    counts: xr.DataArray

    def accuracy(self, cells: int | pd.Index | Int[np.ndarray, " cell"]) -> xr.DataArray:
        """The chosen cells' accuracy, by orientation and resample."""
        return resample(self.by_pair.isel(cell=np.asarray(cells)), self.counts)

    def around(self, observer: Observer, *free: str) -> Int[np.ndarray, " cell"]:
        """The cells that differ from an observer in the `free` parameters at most, in order."""
        same = [self.settings[name] == value for name, value in observer if name not in free]
        return np.flatnonzero(np.all(same, axis=0))

    def best(
        self, cells: Indices, merit: Callable[[Scores, Scores], Scores] = lambda upright, _: upright
    ) -> xr.DataArray:
        """The accuracy of the best of some cells, by orientation and resample.

        `merit` ranks cells by their upright and inverted accuracy. The winner on one set of data
        owes part of its lead to luck. So targets and partners are each halved, and every pair is
        scored by the cell that wins in the halves that it does not belong to.
        """
        among = self.by_pair.isel(cell=cells).sel(orientation=["upright", "inverted"])
        among = among.transpose("cell", "orientation", "target", "partner")
        values = among.values
        scored = np.empty(values.shape[1:])
        halves = (slice(0, None, 2), slice(1, None, 2))
        for target, partner in product((0, 1), repeat=2):
            other_partners = halves[1 - partner] if values.shape[-1] > 1 else slice(None)
            others = values[..., halves[1 - target], other_partners].mean(axis=(-2, -1))
            own = (..., halves[target], halves[partner])
            scored[own] = values[np.argmax(merit(*others.T))][own]
        return resample(among.isel(cell=0, drop=True).copy(data=scored), self.counts)

    @cached_property
    def upright(self) -> Float[np.ndarray, " cell"]:
        return self.by_pair.sel(orientation="upright").mean(("target", "partner")).values

    @cached_property
    def inverted(self) -> Float[np.ndarray, " cell"]:
        return self.by_pair.sel(orientation="inverted").mean(("target", "partner")).values


def grid_checks(cells: Cells, expert: Observer, novice: Observer) -> Iterator[Check]:
    """T5 to T8."""
    yield from trend_checks("T5", cells, expert, novice)
    yield from single_change_checks(cells, expert, novice)
    yield from improvement_checks(cells, expert)
    yield from matched_accuracy_checks(cells)


def trend_checks(claim: str, cells: Cells, expert: Observer, novice: Observer) -> Iterator[Check]:
    """T5, or T10 with learned features. Needs the cells one parameter away from each observer."""
    for (base, observer), name in product({"expert": expert, "novice": novice}.items(), PARAMETERS):
        line, (short, growth) = cells.around(observer, name), WORDS[name]
        part, scores = f"{base}_{short}", cells.upright[line]
        if len(line) < (3 if name == "sigma" else 2):
            yield untestable(claim, part, TOO_FEW.format(name))
            continue
        if name == "sigma":
            peak = (cells.best(line[1:-1]) - cells.accuracy(line[[0, -1]])).min("cell")
            what = f"The {base}'s upright accuracy peaks at a middle sigma (gain over both ends)"
            measure = Measure(claim, what, peak.sel(orientation="upright"), "positive")
            check = measure.test(part, above=ONE_TRIAL).unless_at_ceiling(scores[[0, -1]].max())
        else:
            upright = cells.by_pair.isel(cell=line).sel(orientation="upright")
            slope = _slope(upright, np.linspace(-0.5, 0.5, len(line)), cells.counts)
            what = f"The {base}'s upright accuracy {{}} as {growth} (slope)"
            if name in RISING:
                measure = Measure(claim, what.format("rises"), slope, "positive")
                check = measure.test(part, above=ONE_TRIAL)
            else:
                measure = Measure(claim, what.format("falls"), slope, "negative")
                check = measure.test(part, below=-ONE_TRIAL)
            check = check.unless_at_ceiling(scores.min())
        yield check.unless_at_floor(scores.max())


def single_change_checks(cells: Cells, expert: Observer, novice: Observer) -> Iterator[Check]:
    """T6. Needs the cells one parameter away from each observer.

    A novice is able but less accurate upright than an expert, and has a small inversion effect.
    """

    def like_a_novice(upright: Scores, inverted: Scores) -> Scores:
        eligible = (upright >= MIN_UPRIGHT_ACCURACY) & (upright <= upright[0])
        return np.where(eligible, inverted - upright, -np.inf)

    def like_an_expert(upright: Scores, inverted: Scores) -> Scores:
        return np.where(upright >= upright[0], upright - inverted, -np.inf)

    least = "Least inversion effect that one change gives the expert, at a novice's accuracy"
    most = "Greatest inversion effect that one change gives the novice, at no loss upright"
    directions = (
        ("expert_to_novice", expert, like_a_novice, least, "not small", {"above": SMALL}),
        ("novice_to_expert", novice, like_an_expert, most, "not large", {"below": LARGE}),
    )
    for part, observer, merit, what, paper, bound in directions:
        # The observer's own cell comes first, and so wins if no change is eligible.
        (own,) = cells.around(observer)
        lines = [cells.around(observer, name) for name in PARAMETERS]
        if fixed := [name for name, line in zip(PARAMETERS, lines, strict=True) if len(line) < 2]:
            yield untestable("T6", part, TOO_FEW.format(fixed[0]))
            continue
        effect = inversion_effect(cells.best(np.concatenate([[own], *lines]), merit))
        check = Measure("T6", what, effect, paper).test(part, **bound)
        yield of_able_observer(check, cells.upright[own])


def improvement_checks(cells: Cells, expert: Observer) -> Iterator[Check]:
    """T7. Needs the expert at every sigma, and at every noise and pair of numbers of units."""
    (own,) = cells.around(expert)
    sigmas, line = cells.settings["sigma"].to_numpy(), cells.around(expert, "sigma")
    wider = line[sigmas[line] > expert.sigma]
    readouts = np.setdiff1d(cells.around(expert, "noise", "n_units", "n_most_active"), own)
    changes = (
        ("sigma", wider, "wider sigma", "about 0.1", {"above": ONE_TRIAL}),
        ("readout", readouts, "other noise and numbers of units", "none", {"below": ONE_TRIAL}),
    )
    for part, others, change, paper, bound in changes:
        if not len(others):
            yield untestable("T7", part, f"the grid has no {change}")
            continue
        gain = (cells.best(others) - cells.accuracy(own)).sel(orientation="upright")
        what = f"The expert's gain in upright accuracy from the best {change}"
        check = Measure("T7", what, gain, paper).test(part, **bound)
        best = cells.upright[[own, *others]].max()
        yield check.unless_at_floor(best).unless_at_ceiling(cells.upright[own])


def matched_accuracy_checks(cells: Cells) -> Iterator[Check]:
    """T8. Needs the whole grid, and compares cells within each band of upright accuracy."""
    band = pd.cut(cells.upright, BANDS).codes
    matched = np.flatnonzero(band >= 0)
    effect = inversion_effect(cells.by_pair.isel(cell=matched))
    expected = {
        "n_afferents": ("grows", "positive", SMALL, np.inf),
        "sigma": ("shrinks", "negative", -np.inf, -SMALL),
    }
    for name in PARAMETERS:
        part, growth = WORDS[name]
        levels, rank = np.unique(cells.settings[name], return_inverse=True)
        position = pd.Series(rank[matched] / max(len(levels) - 1, 1))
        centred = (position - position.groupby(band[matched]).transform("mean")).to_numpy()
        if np.allclose(centred, 0):
            yield untestable("T8", part, f"no band of upright accuracy has two values of {name}")
            continue
        verb, paper, *bounds = expected.get(name, ("stays the same", "none", -SMALL, SMALL))
        what = f"At equal upright accuracy, the inversion effect {verb} as {growth} (slope)"
        yield Measure("T8", what, _slope(effect, centred, cells.counts), paper).test(part, *bounds)


def _slope(by_pair: xr.DataArray, position: Scores, counts: xr.DataArray) -> xr.DataArray:
    """The least-squares slope over cells in each resample. `position` has a mean of zero."""
    weights = xr.DataArray(position / (position @ position), dims="cell")
    return resample(by_pair.dot(weights), counts)
