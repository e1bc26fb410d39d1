"""What the thesis claims about its parameter grid, put as statistics of the cells."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np
import pandas as pd
import xarray as xr
from jaxtyping import Float, Int

from cortex.stats.intervals import resample
from cortex.stats.verdicts import Check, Measure
from cortex.studies.parts.observers import MIN_UPRIGHT_ACCURACY, SMALL_EFFECT, Observer
from cortex.studies.parts.pairs import inversion_effect

PARAMETERS = list(Observer.model_fields)
# The direction in which the thesis says that accuracy moves as each parameter grows.
TRENDS = {"n_afferents": -1, "noise": -1, "n_units": 1, "n_most_active": 1}
# Its bands of matched upright accuracy (appendix A.1).
BANDS = (0.7, 0.75, 0.8, 0.85, 0.9045)
NEGLIGIBLE = 0.005
UNMOVED = 0.05
SAME_TREND = 0.8
SAMPLED_CELLS = 2500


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

    @cached_property
    def upright(self) -> Float[np.ndarray, " cell"]:
        return self.by_pair.sel(orientation="upright").mean(("target", "partner")).values

    @cached_property
    def inverted(self) -> Float[np.ndarray, " cell"]:
        return self.by_pair.sel(orientation="inverted").mean(("target", "partner")).values


def grid_checks(cells: Cells, expert: Observer, novice: Observer) -> Iterator[Check]:
    """Claims T5 to T8."""
    yield from _trends(cells, {"expert": expert, "novice": novice})
    yield from _single_changes(cells, expert)
    yield from _best_changes(cells, expert)
    yield from _at_matched_accuracy(cells)


def same_trends(cells: Cells, hardwired: Cells) -> Iterator[Check]:
    """Claim T10: the cells that are good with one kind of feature are good with the other."""
    shared = cells.settings.reset_index().merge(hardwired.settings.reset_index(), on=PARAMETERS)
    shared = shared.sample(min(len(shared), SAMPLED_CELLS), random_state=0)
    if len(shared) < 3:
        return
    both = (
        cells.accuracy(shared["index_x"].to_numpy()),
        hardwired.accuracy(shared["index_y"].to_numpy()),
    )
    measures = {
        "upright accuracy": [accuracy.sel(orientation="upright") for accuracy in both],
        "inverted accuracy": [accuracy.sel(orientation="inverted") for accuracy in both],
        "the inversion effect": [inversion_effect(accuracy) for accuracy in both],
    }
    for name, (ours, theirs) in measures.items():
        what = f"Correlation over cells with hardwired features, in {name}"
        correlation = xr.corr(ours, theirs, "cell")
        yield Measure("T10", what, correlation, "same trends").at_least(SAME_TREND)


def _trends(cells: Cells, observers: dict[str, Observer]) -> Iterator[Check]:
    for (base, observer), name in product(observers.items(), PARAMETERS):
        line = cells.accuracy(cells.around(observer, name)).sel(orientation="upright")
        if name == "sigma" and line.sizes["cell"] > 2:
            peak = line.isel(cell=slice(1, -1)).max("cell") - line.isel(cell=[0, -1]).max("cell")
            what = f"Upright accuracy peaks at a middle sigma for the {base} (gain over the ends)"
            yield Measure("T5", what, peak, "positive").above(0)
        elif name in TRENDS and line.sizes["cell"] > 1:
            # The whole change, less twice every step back: positive for a mostly one-way trend.
            steps = TRENDS[name] * line.diff("cell")
            net = steps.sum("cell") + 2 * steps.clip(max=0).sum("cell")
            what = (
                f"Upright accuracy {'rises' if TRENDS[name] > 0 else 'falls'} as the {base}'s "
                f"{name} grows (whole change, minus twice any reversals)"
            )
            yield Measure("T5", what, net, "positive").above(0)


def _single_changes(cells: Cells, expert: Observer) -> Iterator[Check]:
    """A novice is less accurate than the expert but above chance, with a small inversion effect."""
    (own,) = cells.around(expert)
    for name in PARAMETERS:
        line = cells.around(expert, name)
        upright = cells.upright[line]
        line = line[
            ((upright >= MIN_UPRIGHT_ACCURACY) & (upright <= cells.upright[own])) | (line == own)
        ]
        least = line[np.argmin(cells.upright[line] - cells.inverted[line])]
        what = (
            f"Least inversion effect by changing {name} alone, with upright accuracy from "
            f"{MIN_UPRIGHT_ACCURACY} to the expert's"
        )
        effect = inversion_effect(cells.accuracy(least))
        yield Measure("T6", what, effect, "large").at_least(SMALL_EFFECT)


def _best_changes(cells: Cells, expert: Observer) -> Iterator[Check]:
    (own,) = cells.around(expert)

    def gain(others: Int[np.ndarray, " cell"]) -> xr.DataArray:
        best = others[np.argmax(cells.upright[others])]
        return (cells.accuracy(best) - cells.accuracy(own)).sel(orientation="upright")

    others = np.setdiff1d(cells.around(expert, "noise", "n_units", "n_most_active"), own)
    if len(others):
        what = "Best gain in upright accuracy over the expert, with sigma and afferents fixed"
        yield Measure("T7", what, gain(others), "none").at_most(NEGLIGIBLE)
    line = cells.around(expert, "sigma")
    if len(wider := line[line > own]):
        what = "Best gain in upright accuracy over the expert from a wider sigma"
        yield Measure("T7", what, gain(wider), "about 0.1").above(0)


def _at_matched_accuracy(cells: Cells) -> Iterator[Check]:
    """Within bands of upright accuracy, regress the inversion effect on a parameter's rank."""
    band = pd.cut(cells.upright, BANDS).codes
    matched = np.flatnonzero(band >= 0)
    effect = inversion_effect(cells.by_pair.isel(cell=matched))
    for name in PARAMETERS:
        levels, rank = np.unique(cells.settings[name], return_inverse=True)
        x = pd.Series(rank[matched] / max(len(levels) - 1, 1))
        x = (x - x.groupby(band[matched]).transform("mean")).to_numpy()
        if not x @ x > 1e-9:
            continue
        slope = resample(effect.dot(xr.DataArray(x / (x @ x), dims="cell")), cells.counts)
        span = f"from {levels[0]:g} to {levels[-1]:g}"
        what = f"Fitted change in the inversion effect as {name} goes {span}"
        if name == "n_afferents":
            yield Measure("T8", what, slope, "positive").above(0)
        elif name == "sigma":
            yield Measure("T8", what, slope, "negative").below(0)
        else:
            yield Measure("T8", what, slope, "none").within(-UNMOVED, UNMOVED)
