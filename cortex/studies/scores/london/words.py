"""What the report of `dataset=london` says."""

from typing import TYPE_CHECKING

import numpy as np
import xarray as xr
from jaxtyping import UInt8

from cortex.datasets.london import POSES
from cortex.stats.estimates import Estimate
from cortex.store.explanation import TrialPicture
from cortex.studies.parts.words.explaining import bootstrap_methods, levels, sentences
from cortex.studies.parts.words.model_words import layer_words, model_name
from cortex.studies.scores.dataset import Wording
from cortex.studies.scores.london.images import FRAMINGS
from cortex.studies.scores.london.readouts import Readout

if TYPE_CHECKING:
    from cortex.studies.scores.london.london import London
    from cortex.studies.scores.score import Score

TERMS = {
    "view": "Identifying three-quarter and profile views, neutral or smiling.",
    "expression": "Identifying the smiling front view.",
    "masked": "Only the face shows, in an oval on grey. Hair and clothes give identity away.",
    "inverted": "The studied and the tested photographs are both upside down.",
}
BEST = {
    "people": "photographs of other people",
    "mixed": "the same photographs, dealt out so that each pool mixes people",
    "heads": "rendered heads",
    "cars": "rendered cars",
}

POOLINGS = {
    "c3": "Pooling over templates of other people",
    "best_people": "The way of scaling and pooling that did best on further people",
}


def wording(
    dataset: "London",
    study: "Score",
    results: xr.Dataset,
    pictures: UInt8[np.ndarray, "framing person pose row col"],
) -> Wording:
    """`pictures` are of two of the reported people."""
    layers, place = results["layer"].values, list(POSES).index
    terms = TERMS | {
        name: _meaning(one) for name, one in dataset.readouts.items() if name in layers
    }
    for kind in (kind for kind in BEST if f"best_{kind}" in layers):
        terms[f"best_{kind}"] = f"The pooled readout chosen for templates that are {BEST[kind]}."
    shown = {
        "Tested": (0, place("smiling_left_3quarter")),
        "Same person": (0, place("neutral_front")),
        "Another": (1, place("neutral_front")),
    }
    rows = {
        framing.capitalize(): [(label, own[at]) for label, at in shown.items()]
        for framing, own in zip(FRAMINGS, pictures, strict=True)
    }
    n = results.sizes["person"]
    return Wording(
        f"Can {model_name(study.features)} identify real people across view and expression, and "
        "does pooling over templates of other people help?",
        [
            "The stimuli were photographs of the London set (DeBruine & Jones, 2017), in grey and "
            f"{dataset.size} pixels wide, whole or with only the face showing in an oval.",
            f"Each photograph of {n} people was assigned to the person whose neutral front view "
            "gave the best correlated response.",
            f"Templates came from {results.sizes['template_person']} other people. Whatever a "
            "readout left open, and the best readout, were chosen by identification across view "
            f"of a further {results.sizes['choosing_person']}, upright and for each framing."
            * ("readout" in results.dims),
            bootstrap_methods("the tested people"),
        ],
        terms,
        TrialPicture(
            f"The tested photograph is compared with {n} front views, of which two are shown.", rows
        ),
        answer=[
            _identified(results, "view", "Of the turned photographs"),
            _identified(results, "expression", "Of the smiling front views"),
            sentences(*(_gain(results, layer) for layer in POOLINGS if layer in layers)),
            f"Guessing among the {n} people gets {1 / n:.0%} right. The table also gives every "
            "other layer and readout, and the photographs upside down.",
        ],
    )


def _identified(results: xr.Dataset, measure: str, opening: str) -> str:
    output = results.attrs["output"]

    def share(layer: str, measure: str) -> Estimate:
        return Estimate.of(results, "score", "ci", layer=layer, measure=measure)

    whole, masked = (share(output, name) for name in (measure, f"{measure}_masked"))
    found = f"{opening}, {whole.times(100).words('%')} are identified from {layer_words(output)}"
    face_alone = f"With only the face showing it is {masked.percent}"
    if output == "pixels":
        return f"{found}. {face_alone}."
    relation = Estimate.of(results, "above_pixels", layer=output, measure=measure).choose(
        "clearly more than", "clearly fewer than", "not clearly different from"
    )
    return (
        f"{found}, which is {relation} the pixels' {share('pixels', measure).percent}. "
        f"{face_alone}, against {share('pixels', f'{measure}_masked').percent}."
    )


def _gain(results: xr.Dataset, layer: str) -> str:
    whole, masked = (
        Estimate.of(results, "gain", layer=layer, measure=name) for name in ("view", "view_masked")
    )
    return (
        f"{POOLINGS[layer]} changes the score across view by {whole.points} for whole "
        f"photographs, and by {masked.points} for masked ones."
    )


def _meaning(readout: Readout) -> str:
    features = f"the {readout.scaling} features"
    if readout.tuning == "none":
        return f"No units, but {features} themselves."
    units = "Normalised dot products" if readout.tuning == "dot_product" else "Gaussian units"
    rule = f"the rule {readout.rule}" if readout.rule else "the experiment's rule"
    sigmas = readout.relative_sigmas if readout.tuning == "gaussian" else None
    return sentences(
        f"{units} on {features}, {f'pooled by {rule}' if readout.pools else 'not pooled'}.",
        f"Sigma is chosen from {levels(sigmas)} median distances." if sigmas else "",
        f"Only {readout.template_share:.0%} of the templates have units."
        * (readout.template_share < 1),
    )
