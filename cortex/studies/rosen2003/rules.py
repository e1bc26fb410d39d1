"""The rules for the thesis's claims, apart from those about its grid. See docs/rules.md.

Each takes statistics with a `resample` dimension, and runs nothing.
"""

from collections.abc import Iterator, Mapping

import xarray as xr

from cortex.stats.verdicts import Check, Measure, observed, untestable
from cortex.stimuli.transforms import ORIENTATIONS
from cortex.studies.parts.observer_study import Published
from cortex.studies.parts.observers import MIN_UPRIGHT_ACCURACY
from cortex.studies.parts.pairs import inversion_effect
from cortex.tasks.recognition import HEADLINE_MORPH

# One of the thesis's 80 trials: the least change that counts as a rise or a fall.
ONE_TRIAL = 1 / 80
# A difference is "small" or "the same" within this, and "clear" or "much bigger" beyond it.
SMALL = 0.05
# Half of the least inversion effect that the thesis calls large, the car expert's 0.26.
LARGE = 0.13
# The thesis accepts this range around the 23% that Kanwisher et al. measured in the fusiform area.
FMRI_RANGE = (15, 25)
# Its settings in that range, by the name of their part of T2: noise, sigma and afferents.
FMRI_SETTINGS = {
    "few_afferents": (0.1, 0.2, 20),
    "expert": (0.1, 0.1, 160),
    "wide": (0.1, 0.4, 160),
    "wide_noisy": (0.2, 0.4, 160),
}


def tuning_checks(response: xr.DataArray) -> Iterator[Check]:
    """T1, from one unit's response by observer, orientation and the partner's share."""
    if not {"expert", "novice"} <= set(response["observer"].values):
        return
    fall = response.sel(share=0, drop=True) - response.sel(share=HEADLINE_MORPH, drop=True)
    expert, novice = fall.sel(observer="expert"), fall.sel(observer="novice")
    what = "Fall in a unit's response by the 50% morph"
    sharper = (expert - novice).sel(orientation="upright")
    measure = Measure("T1", f"{what}: expert minus novice, upright", sharper, "much bigger")
    yield measure.test("sharper", above=SMALL)
    alike = {
        "expert_inverted": ("expert, inverted", expert.sel(orientation="inverted"), expert),
        "novice_alike": ("novice, upright minus inverted", inversion_effect(novice), novice),
    }
    for part, (whose, samples, own) in alike.items():
        check = Measure("T1", f"{what}: {whose}", samples, "small").test(part, -SMALL, SMALL)
        # A unit that never tells the morph from its own face would meet this rule too.
        yield check.unless_at_floor(observed(own.max("orientation")), SMALL)


def fmri_checks(percent: xr.DataArray) -> Iterator[Check]:
    """T2, from the fMRI fraction by noise, sigma and afferents."""
    for part, (noise, sigma, n_afferents) in FMRI_SETTINGS.items():
        setting = {"noise": noise, "sigma": sigma, "n_afferents": n_afferents}
        named = f"noise {noise}, sigma {sigma} and {n_afferents} afferents"
        if all(value in percent[name].values for name, value in setting.items()):
            measure = Measure("T2", f"Percent at {named}", percent.sel(setting), "15 to 25")
            yield measure.test(part, *FMRI_RANGE)
        else:
            yield untestable("T2", part, f"this run lacks {named}")
    if percent.sizes["noise"] > 1:
        # Rectified noise draws any two activities together, so this is no test of the model.
        fall = (percent.isel(noise=0) - percent.isel(noise=-1)).median(["n_afferents", "sigma"])
        what = "Fall in the percentage from the least noise to the most (median over tunings)"
        yield Measure("T2", what, fall, "considerable").supporting()


def accuracy_checks(accuracy: xr.DataArray, published: Mapping[str, Published]) -> Iterator[Check]:
    """T3, T4 and T9, from accuracy at the 50% morph by observer and orientation."""
    for name, paper in published.items():
        if name not in accuracy["observer"].values:
            yield untestable(paper.claim, name, f"this run has no observer named {name}")
            continue
        ours, size = accuracy.sel(observer=name), paper.upright - paper.inverted
        what = f"The {name}'s inversion effect (upright minus inverted accuracy)"
        effect = Measure(paper.claim, what, inversion_effect(ours), f"{size:.4f}")
        check = effect.test(name, above=LARGE) if size > LARGE else effect.test(name, -SMALL, SMALL)
        yield of_able_observer(check, observed(ours.sel(orientation="upright")))
        for side in ORIENTATIONS:
            what, theirs = f"The {name}'s accuracy, {side}", f"{getattr(paper, side):.4f}"
            yield Measure(paper.claim, what, ours.sel(orientation=side), theirs).supporting()


def of_able_observer(check: Check, upright: float) -> Check:
    """An inversion effect means little if the observer is near chance, or never errs upright."""
    return check.unless_at_floor(upright, MIN_UPRIGHT_ACCURACY).unless_at_ceiling(upright)


def rotation_checks(accuracy: xr.DataArray) -> Iterator[Check]:
    """T11 and T12, from accuracy by layer, orientation, angle and morph."""
    turned = accuracy.sel(morph=HEADLINE_MORPH, angle=accuracy["angle"] != 0)
    if not turned.sizes["angle"]:
        return
    mean, where = turned.mean("angle"), "over turned views at the 50% morph"
    viu, vtu = mean.sel(layer="viu"), mean.sel(layer="vtu")

    def advantage(claim: str, side: str) -> Check:
        pooled, single = viu.sel(orientation=side), vtu.sel(orientation=side)
        what = f"VIU minus VTU accuracy, {side}, {where}"
        check = Measure(claim, what, pooled - single, "a clear advantage").test("advantage", SMALL)
        worse, better = sorted([observed(pooled), observed(single)])
        return check.unless_at_floor(better).unless_at_ceiling(worse, 1 - SMALL)

    upright, inverted = (viu.sel(orientation=side) for side in ORIENTATIONS)
    yield advantage("T11", "upright")
    yield Measure("T11", f"VIU accuracy, upright, {where}", upright, "high").supporting()
    what = f"VIU accuracy, upright minus inverted, {where}"
    poorer = Measure("T12", what, upright - inverted, "far lower").test("poorer", above=LARGE)
    yield poorer.unless_at_floor(observed(upright), 0.5 + LARGE).unless_at_ceiling(
        observed(upright)
    )
    yield advantage("T12", "inverted")
    yield Measure("T12", f"VIU accuracy, inverted, {where}", inverted, "very low").supporting()
