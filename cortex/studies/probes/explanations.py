"""What the reports of the probes of a model ask, answer and give as their methods."""

from typing import TYPE_CHECKING

import numpy as np
import xarray as xr

from cortex.stats.estimates import Estimate, plain
from cortex.stimuli.transforms import ORIENTATIONS
from cortex.store.explanation import Explanation, TrialPicture
from cortex.studies.parts.words.explaining import (
    bootstrap_methods,
    capital,
    counted,
    explained,
    listing,
    sentences,
)
from cortex.studies.parts.words.model_words import (
    feature_methods,
    layer_words,
    model_name,
    stored_at,
)
from cortex.studies.parts.words.observer_words import (
    choice_picture,
    choice_row,
    decision_methods,
    observer_methods,
    observer_terms,
    parameters,
    unit_methods,
)
from cortex.studies.parts.words.stimulus_words import noun, stimulus_methods

if TYPE_CHECKING:
    from cortex.studies.probes.attribution import Attribution
    from cortex.studies.probes.controversial import Controversial
    from cortex.studies.probes.fisher import Fisher
    from cortex.studies.probes.metamers import Metamers
    from cortex.studies.probes.preferred import Preferred
    from cortex.studies.probes.synthesis import SynthesisStudy

# With less evidence than this for a decision, its map shows none.
LEAST_D_PRIME = 1
MAPS = {
    "occlusion": "The reference map: how much d' falls when one patch of the distractor is changed "
    "back to the studied image.",
    "integrated": "The gradient of d' times each pixel's change, summed along the morph line.",
    "raw": "The gradient of d' at the distractor alone, times each pixel's change.",
    "other_pair": "A control: the integrated map of a different pair.",
    "pixel_difference": "A control: the absolute difference between the two images.",
}
AXES = {
    "identity": "% of the way to another identity",
    "viewpoint": " degrees of turn",
    "lighting": " degrees of lamp elevation",
}


def attribution(study: "Attribution", results: xr.Dataset) -> Explanation:
    """Where each observer's evidence lies, and whether the maps agree with occlusion."""
    one, upright = noun(study.stimulus), results.sel(orientation="upright")

    def outcome(name: str) -> str:
        own = upright.sel(observer=name)
        weight = np.abs(own["integrated"].values).sum(axis=0)
        thirds = np.array([part.sum() for part in np.array_split(weight, 3)]) / (weight.sum() or 1)
        top, middle, bottom = (f"{share:.0%}" for share in thirds)
        agreement = Estimate.of(own, "correlation", "ci", predictor="integrated")
        controls = own["correlation"].sel(predictor=["other_pair", "pixel_difference"]).max()
        d_prime = float(own["d_prime"].mean())
        weak = f"Its d' is only {d_prime:.2g}, so the map shows hardly any decision."
        return sentences(
            f"For '{name}', {top} of the map's weight lies in the top third of the image, {middle} "
            f"in the middle and {bottom} in the bottom. The map's correlation with occlusion is "
            f"{agreement}, against {float(controls):.2f} for the better control.",
            weak * (d_prime < LEAST_D_PRIME),
        )

    studied, distractor = results["pictures"].values[0]
    return explained(
        study,
        results,
        question=f"Which parts of the image does {model_name(study.features)} use to tell a "
        f"studied {one} from a similar one?",
        answer=[
            *map(outcome, study.observers),
            f"These are the integrated maps for upright {one}s. The figure also shows inverted "
            "ones.",
        ],
        methods=[
            stimulus_methods(study.stimulus),
            feature_methods(study.features, study.stimulus),
            unit_methods(study, results.attrs["width_scale"]),
            observer_methods(study),
            f"Each of {counted(study.n_targets, f'new {one}')} was compared with its 50% morph "
            "toward another, upright and inverted, as in the task of Rosen (2003). The evidence "
            "for a difference, d', was the distance between the deciding units' responses to the "
            "two images in noise SDs. We attributed it to pixels by integrated gradients (after "
            f"Sundararajan et al., 2017) along {study.n_frames} renderings of the morph line, and "
            "by the gradient at the distractor. Each map was correlated with an occlusion map, for "
            "which one smooth patch of the distractor at a time was morphed back to the studied "
            f"image, at {study.n_occluders} by {study.n_occluders} places.",
            bootstrap_methods("the pairs"),
        ],
        terms=MAPS | observer_terms(study.observers),
        trial=choice_picture(
            studied,
            studied,
            distractor,
            f"The observer must tell the studied {one} from its 50% morph with another. The maps "
            "show which of the changed pixels it relies on.",
        ),
        figure="maps",
    )


def controversial(study: "Controversial", results: xr.Dataset) -> Explanation:
    """The best pair in each direction, against the best random one and under fresh templates."""
    one, table = noun(study.stimulus), study.table(results)
    first, second = study.compared

    def outcome(name: str, other: str) -> str:
        found, random = (
            table.loc[name].loc[source].sort_values("separation").iloc[-1]
            for source in ("search", "random")
        )
        lead, fresh, control = (
            round(100 * x)
            for x in (found["separation"], found["separation_fresh"], random["separation"])
        )
        return (
            f"On the best pair that the search found for '{name}', it gets "
            f"{Estimate(found['accuracy_favoured']).percent} right and '{other}' gets "
            f"{Estimate(found['accuracy_other']).percent}: a separation of {lead} percentage "
            f"points, or {fresh} with fresh templates. The best random pair gives {control}."
        )

    best = results["separation"].sel(source="search", templates="searched", orientation="upright")
    rows = {}
    for name in study.compared:
        pair = best.sel(favours=name).idxmax("pair")
        a, b = results["images"].sel(source="search", favours=name, pair=pair).values
        rows[f"In favour of {name}"] = choice_row(a, a, b)
    observers = {name: study.observers[name] for name in study.compared}
    return explained(
        study,
        results,
        question=f"Are there pairs of {one}s that the observer '{first}' tells apart and "
        f"'{second}' does not, and the reverse? Shown to people, such pairs could decide between "
        "the two.",
        answer=[
            outcome(first, second),
            outcome(second, first),
            "Accuracies are exact for these images, so they have no intervals. The images are in "
            "the folder stimuli.",
        ],
        methods=[
            "We searched for controversial stimuli (after Golan et al., 2020) for two observers in "
            "the task of Rosen (2003).",
            stimulus_methods(study.stimulus),
            feature_methods(study.features, study.stimulus),
            unit_methods(study, results.attrs["width_scale"]),
            "Each member of a pair was studied in turn, upright, with the other as the distractor.",
            decision_methods(study.noise_on),
            *(f"The observer '{name}' had {parameters(o)}." for name, o in observers.items()),
            f"An evolution strategy took {counted(results.sizes['evaluated'], 'step')}. It drew "
            f"random pairs at first, and then refined the best {counted(study.n_targets, 'pair')} "
            f"in each direction, by trying {counted(study.n_partners, 'morph')} of each in a step. "
            f"The control was the best of {results.sizes['random_pair']:,} random pairs, as many "
            "as the search evaluated. The chosen pairs were scored again by observers tuned to a "
            "fresh set of templates.",
        ],
        terms={"Separation": "The favoured observer's accuracy on a pair, minus the other's."}
        | observer_terms(observers),
        trial=TrialPicture(
            "The best pair in each direction. The observer studies one member, and must then pick "
            "it from the two. Guessing gets half right.",
            rows,
        ),
        figure="separation",
    )


def fisher(study: "Fisher", results: xr.Dataset) -> Explanation:
    """The top layer's thresholds upright and inverted, beside those of the pixels."""
    one, top = noun(study.stimulus), results["layer"].values[-1]

    def outcome(axis: str) -> str:
        upright, inverted = (
            Estimate.of(results, "threshold", "ci", axis=axis, layer=top, orientation=side)
            for side in ORIENTATIONS
        )
        pixels = Estimate.of(
            results, "threshold", "ci", axis=axis, layer="pixels", orientation="upright"
        )
        return (
            f"For {axis}, {layer_words(top)} can just detect {upright.words(AXES[axis])} in an "
            f"upright {one}, and {inverted} in an inverted one. The pixels can detect "
            f"{pixels.rounded}."
        )

    steps = study.step
    rows = {
        capital(axis): [
            (f"{float(offset):.3g}{'%' if axis == 'identity' else '°'}", image)
            for offset, image in zip(
                results["offset"].sel(axis=axis).values[::4],
                results["examples"].sel(axis=axis).values[::4],
                strict=True,
            )
        ]
        for axis in AXES
    }
    return explained(
        study,
        results,
        question=f"How small a change in a {one}'s identity, viewpoint or lighting can each layer "
        f"of {model_name(study.features)} signal?",
        answer=[
            *map(outcome, AXES),
            "Smaller is better. Every layer gets the same noise per unit and inherits none, so a "
            "layer can beat the one that feeds it.",
        ],
        methods=[
            stimulus_methods(study.stimulus),
            feature_methods(study.features, study.stimulus),
            unit_methods(study, results.attrs["width_scale"]),
            f"They had {counted(study.n_afferents, 'afferent')} and sigma {study.sigma:g}. Every "
            "unit of every layer had independent Gaussian noise, with a noise SD of "
            f"{study.noise:g}. For {counted(study.n_objects, f'new {one}')}, the image's slope was "
            f"a central difference of {steps.identity:g}% of a morph line, {steps.viewpoint:g}° of "
            f"turn or {steps.lighting:g}° of lamp elevation. Each image was the mean of "
            f"{counted(study.n_renders, 'jittered rendering')}. Automatic differentiation carried "
            "the slope through the model. Fisher information was the summed squared slope over the "
            "noise variance, averaged over objects, and the threshold (d' = 1) was its inverse "
            f"square root. As a check, an ideal observer did {study.n_trials:,} trials on each "
            "rendered change.",
            bootstrap_methods(f"the {one}s"),
        ],
        terms={
            "Fisher information": "How much a noisy population's responses say about a small "
            "change.",
            "Threshold": "The change at which an ideal observer reaches d' = 1.",
            "Ideal observer": "One that knows both patterns of responses, and so errs only by "
            "noise.",
        },
        trial=TrialPicture(
            f"In a trial, the ideal observer must tell the unchanged {one} from a changed one. "
            "These are the smallest, a middle and the largest change that were tried.",
            rows,
        ),
        figure="thresholds",
    )


def metamers(study: "Metamers", results: xr.Dataset) -> Explanation:
    """For each layer, whether the search met the criterion, and how like the target it came."""
    one, criterion = noun(study.stimulus), results.attrs["criterion"]

    def outcome(layer: str) -> str:
        own = results.sel(layer=layer)
        met, distance = own["relative_distance"] < criterion, own["relative_distance"]
        if not met.any():
            return (
                f"At {layer_words(layer)} the search found no metamer: its best relative distance "
                f"is {float(distance.min()):.0%}, and a metamer's is under {criterion:.0%}. That "
                "says nothing about what the layer discards."
            )
        return (
            f"At {layer_words(layer)}, the search found a metamer from {int(met.sum())} of "
            f"{counted(met.size, 'start')}. The least like the target has a pixel correlation of "
            f"{float(own['pixel_correlation'].where(met).min()):.2f} with it."
        )

    layers = results["layer"].values.tolist()
    made = [
        (f"Made for {layer_words(k)}", results["images"].sel(layer=k).values[0]) for k in layers
    ]
    return explained(
        study,
        results,
        question=f"What does each layer of {model_name(study.features)} keep of a {one}, and what "
        "does it discard?",
        answer=[
            *map(outcome, layers),
            "A layer whose metamers all look like the target keeps the image. A correlation near 0 "
            "shows that a very different image can pass for it.",
        ],
        methods=[
            *_search_methods(study, results),
            "It lowered the distance between a layer's responses to the image and to one new "
            f"{one}. We called an image a metamer if, for the unaltered model, that distance was "
            f"under {criterion:g} times the median distance between {study.n_objects} other "
            f"{one}s.",
        ],
        terms={
            "Metamer": "An image that differs from the target, but gives nearly the same responses "
            "in a layer.",
            "Relative distance": "The distance from the target's responses, over the median "
            "distance between different objects.",
        },
        trial=TrialPicture(
            "The search starts from noise, and changes it until a layer responds as it does to the "
            "target. These are the results of the first start, whether or not they are metamers.",
            {"": [("Target", results["target"].values), *made]},
            "One search",
        ),
        figure="metamers",
    )


def preferred(study: "Preferred", results: xr.Dataset) -> Explanation:
    """For each layer, the unit's response to the best made image and to the real ones."""
    table, n_real = study.table(results), results.sizes["image"]

    def outcome(layer: str) -> str:
        row = table.loc[layer]
        more = "more" if row["synthesised"] > row["best_real"] else "no more"
        return (
            f"At {layer_words(layer)}, an image made from noise drives unit {study.unit} {more} "
            f"than the best real image does: {plain(row['synthesised'])} against "
            f"{plain(row['best_real'])}. That image is '{row['best_image']}', and the median real "
            f"one gives {plain(row['median_real'])}."
        )

    first, over = results.isel(layer=0), study.pooling.over
    start = int(first["synthesised"].argmax("start"))
    real = (
        f"the {n_real:,} images of '{study.images.name}'"
        if study.images
        else f"{counted(study.n_objects, f'new {noun(study.stimulus)}')} {stored_at(study, over)}"
    )
    row = [
        ("Start", results["starts"].values[start]),
        ("After the search", first["images"].values[start]),
        ("Best real image", first["best_images"].values[0]),
    ]
    return explained(
        study,
        results,
        question=f"Which images drive a single unit of {model_name(study.features)} most?",
        answer=[
            *map(outcome, table.index),
            "A search finds a local maximum, so a still better image may exist.",
        ],
        methods=[
            *_search_methods(study, results),
            f"It raised the response of unit {study.unit} of a layer. For comparison we ranked "
            f"{real} by that unit's response. All reported responses are those of the unaltered "
            "model.",
        ],
        terms={"Preferred image": "An image to which a unit responds as strongly as it can."},
        trial=TrialPicture(
            f"The best search for unit {study.unit} of {layer_words(first['layer'].item())}.",
            {"": row},
            "One search",
        ),
        figure="preferred",
    )


def _search_methods(study: "SynthesisStudy", results: xr.Dataset) -> list[str]:
    layers = results["layer"].values.tolist()
    units = (
        sentences(
            unit_methods(study, results.attrs.get("width_scale")),
            f"The tuned units had {counted(study.n_afferents, 'afferent')} and sigma "
            f"{study.sigma:g}.",
            "The pooled units formed C3." * ("c3" in layers),
        )
        if {"tuned", "c3"} & set(layers)
        else ""
    )
    return [
        stimulus_methods(study.stimulus),
        feature_methods(study.features, study.stimulus),
        units,
        f"For {listing(map(layer_words, layers))}, a gradient search changed "
        f"{counted(study.n_starts, 'noise image')} for up to {counted(study.n_steps, 'step')}, "
        "with every candidate rounded to 8 bits.",
    ]
