"""The rules for the poster's claims. See docs/rules.md.

Each takes statistics with a `resample` dimension, and runs nothing.
"""

from collections.abc import Iterator
from itertools import product

import xarray as xr

from cortex.stats.intervals import summarise
from cortex.stats.verdicts import Check, Measure, observed, untestable

HEADLINE_RADIUS = 90
# The poster gives no digits, so these stand for its words. All but the first are AUCs.
UNCHANGED = 0.1  # "unaffected", in distances between two objects
GAIN = 0.02  # "improve", "useful"
BOOST = 0.05  # "substantially boosted"
WELL = 0.7  # "very well" above it, and "difficult to recognize" below
LITTLE_IDENTITY = 0.6  # "very little information"
# The least turn that stands for the back view at 180 degrees, and the least extreme lamp.
BACK_VIEW, EXTREME_LAMP = 170, 65


def c3_gain(auc: xr.DataArray, output: str) -> xr.Dataset:
    """C3's AUC minus that of the features below it, with its interval over identities."""
    return summarise(auc.sel(layer="c3", drop=True) - auc.sel(layer=output, drop=True), "c3_gain")


def translation_checks(change: xr.DataArray) -> Iterator[Check]:
    """P1, from how far each stage's pattern changes with each shift."""
    s2, c2 = (change.sel(stage=stage).mean("shift") for stage in ("s2", "c2"))
    what = "as an object moves, in distances between objects (mean over shifts)"
    yield Measure("P1", f"Change in C2 {what}", c2, "unaffected").test("c2", below=UNCHANGED)
    yield Measure("P1", f"Change in S2 {what}", s2, "changes").test("s2", above=UNCHANGED)


def cue_checks(auc: xr.DataArray) -> Iterator[Check]:
    """P2, from the AUC by cues and radius."""
    shape, skin, both = (auc.sel(cues=c).mean("radius") for c in ("shape", "skin", "skin_hair"))
    what = "AUC with skin tone and hair (mean over radii)"
    yield Measure("P2", what, both, "very well").test("recognised", above=WELL)
    best = max(map(observed, (shape, skin, both)))
    gains = {
        "hair": ("hair", skin, both, "substantial", BOOST),
        "skin": ("skin tone", shape, skin, "useful", GAIN),
    }
    for part, (cue, before, after, paper, bound) in gains.items():
        what = f"Gain in AUC from {cue} (mean over radii)"
        check = Measure("P2", what, after - before, paper).test(part, above=bound)
        yield check.unless_at_floor(best).unless_at_ceiling(observed(before), 1 - bound)


def gain_checks(claim: str, wording: str, auc: xr.DataArray) -> Iterator[Check]:
    """P3 or P4: C3 beats the layer below it on a panel's diagonal alone.

    `auc` runs over the templates and then the tests, beside layer, radius and resample.
    """
    rows, columns = (dim for dim in auc.dims if dim not in ("layer", "radius", "resample"))
    for row, column in product(auc[rows].values, auc[columns].values):
        tested = auc.sel({columns: column}).dropna("radius", how="all")
        tested = tested.sel(radius=HEADLINE_RADIUS, method="nearest")
        c2, c3 = tested.sel({rows: row}).isel(layer=0), tested.sel({rows: row, "layer": "c3"})
        what = f"C3 minus C2 within {float(tested['radius']):g} degrees: "
        what += wording.format(row, column)
        part = f"{row}_on_{column}"
        if row == column:
            check = Measure(claim, what, c3 - c2, "a gain").test(part, above=GAIN)
        else:
            check = Measure(claim, what, c3 - c2, "no gain").test(part, below=GAIN)
        # If any templates lift this test off chance, then the others' failure to do so is telling.
        best = float(tested.isel(resample=0).max())
        yield check.unless_at_floor(best).unless_at_ceiling(observed(c2), 1 - GAIN)


def extreme_checks(auc: xr.DataArray, over: str) -> Iterator[Check]:
    """One part of P5, from the AUC by layer at each single step of viewpoint or illumination."""
    part, least, layer, other, paper, bound = {
        "viewpoint": ("back", BACK_VIEW, "c3", "c2", "very little information", LITTLE_IDENTITY),
        "illumination": ("lamp", EXTREME_LAMP, "c2", "c3", "difficult", WELL),
    }[over]
    size = abs(auc["step"])
    if size.max() < least:
        yield untestable("P5", part, f"this run has no {over} of {least} degrees or more")
        return
    far, near = (auc.sel(step=size == end).mean("step") for end in (size.max(), size.min()))

    def measure(name: str, words: str) -> Measure:
        what = f"AUC of {name.upper()}, {over} {float(size.max()):g} degrees from the studied one"
        return Measure("P5", what, far.sel(layer=name), words)

    check = measure(layer, paper).test(part, below=bound)
    # A layer that fails at the nearest step too shows nothing about the extreme one.
    has_nearer = size.min() < least
    yield check.unless_at_floor(observed(near.sel(layer=layer)), WELL) if has_nearer else check
    yield measure(other, "").supporting()
