"""What the reports of the poster's experiments ask, answer and give as their methods."""

from itertools import product
from typing import TYPE_CHECKING

import numpy as np
import xarray as xr

from cortex.stats.estimates import Estimate, plus_minus
from cortex.stimuli import ObjectClass
from cortex.store.explanation import Explanation, Labelled, TrialPicture
from cortex.studies.leibo2011.protocol import PosterStudy, Series
from cortex.studies.leibo2011.rules import HEADLINE_RADIUS
from cortex.studies.parts.pooling import Pooling
from cortex.studies.parts.transformations import magnitudes, step_names
from cortex.studies.parts.words.explaining import (
    bootstrap_methods,
    capital,
    claims_answer,
    counted,
    explained,
    levels,
    listing,
    sentences,
    sorted_by_side,
)
from cortex.studies.parts.words.model_words import (
    feature_methods,
    layer_words,
    model_name,
    pooling_methods,
    stored_at,
)
from cortex.studies.parts.words.stimulus_words import class_methods, noun, stimulus_methods

if TYPE_CHECKING:
    from cortex.studies.leibo2011.class_specificity import ClassSpecificity
    from cortex.studies.leibo2011.invariance import Invariance
    from cortex.studies.leibo2011.nonshape_cues import NonshapeCues
    from cortex.studies.leibo2011.transform_specificity import TransformSpecificity

POSTER = "Leibo et al. (2011)"
OPENING = f"We simulated the same-different task of {POSTER}."
STEP_SHOWN = 45  # degrees, or percent of an expression
TERMS = {
    "Same-different task": "The model stores one image of a target, and ranks other images by how "
    "well their responses correlate with that one's. Images of the target should come first.",
    "Radius": "How far the test images may differ from the studied one: in degrees of turn or of "
    "lamp elevation, or in percent of an expression's full strength.",
    "Split": "One random division of the objects into templates and test objects. A number after "
    "± is the SD over splits.",
}
CAPTION = (
    "The model stores the studied image, and ranks many test images like these two by their "
    "likeness to it. It does well if the target's images rank above everybody else's."
)


def invariance(study: "Invariance", results: xr.Dataset) -> Explanation:
    """Each layer's AUC at the headline radius, and what C3 adds to the features."""
    rendered, one = isinstance(study.stimulus, ObjectClass), noun(study.stimulus)
    over, at = results.attrs.get("tested", ""), _headline(results)
    scores = [f"{layer_words(k)} {_auc(at.sel(layer=k))}" for k in at["layer"].values.tolist()]
    best = at["layer"].values[at["auc"].fillna(0) == at["auc"].fillna(0).max()].tolist()
    within = _within(at, over) if np.isfinite(at["radius"]) else "over all images"
    answer = [
        f"{capital(within)}, the highest AUC is that of {listing(map(layer_words, best))}: "
        f"{_auc(at.sel(layer=best[0]))}, where 0.5 is guessing and 1 is perfect.",
        f"From the image upward, the AUCs are: {'; '.join(scores)}.",
    ]
    if rendered:
        gain, output = Estimate.of(at, "c3_gain"), layer_words(study.features.output)
        verdict = gain.choose("is better than", "is worse than", "does not clearly differ from")
        answer.append(f"C3 {verdict} {output}: the difference is {gain}.")
        test = study.series(over)
        design = [
            _task(study, [over]),
            _units(study, study.pooling),
            "In further tests, objects of half the usual size were shifted by "
            f"{levels(results['shift'].values, ' pixels')}, or changed in size by "
            f"{levels(results['octave'].values, ' octaves')}.",
            bootstrap_methods("the objects"),
        ]
        trial = TrialPicture(CAPTION, {"": _trial_row(study, test)})
    else:
        design, trial = _across_photographs(study, results)
    changed = f"a change of {over}" if rendered else "the change to another image"
    return explained(
        study,
        results,
        question=f"From one image of a new {one}, can {model_name(study.features)} recognise it "
        f"across {changed}? Which of its layers does so best?",
        answer=[*answer, claims_answer(results, POSTER)],
        methods=[
            OPENING,
            stimulus_methods(study.stimulus),
            feature_methods(study.features, study.stimulus),
            *design,
        ],
        terms=TERMS,
        trial=trial,
        figure="invariance",
    )


def class_specificity(study: "ClassSpecificity", results: xr.Dataset) -> Explanation:
    """Which classes gain from their own templates, and which from another's."""
    over, at = results.attrs["tested"], _headline(results)
    classes = study.classes(study.others, study.more if study.sharing else {})
    gains = {
        (stored, tested): Estimate.of(at, "c3_gain", template_class=stored, test_class=tested)
        for stored, tested in product(classes, repeat=2)
    }
    own = {name: gains[name, name] for name in classes}
    crossed = {f"templates of {a} on {b}": gain for (a, b), gain in gains.items() if a != b}
    answer = [
        _diagonal(own, crossed, "A class's own templates", "another class's templates"),
        f"{capital(_within(at, over))}, its own templates change the AUC of "
        f"{listing(f'{name} by {gain}' for name, gain in own.items())}.",
        _largest(crossed, "across classes"),
    ]
    terms, sharing = dict(TERMS), ""
    if study.sharing:
        r = Estimate.of(results, "correlation", pairs="all pairs")
        verdict = r.choose("gain more", "gain less", "do not clearly gain more or less")
        answer.append(
            f"Pairs of classes whose templates change more alike {verdict}: over all pairs, the "
            f"correlation of compatibility with gain is {r}."
        )
        terms["Compatibility"] = "How alike the features of two classes change from step to step."
        sharing = (
            "After Leibo et al. (2015), the compatibility of two classes was the correlation "
            "between their templates' changes in the features from each stored image to the next, "
            "averaged over steps and over pairs of different templates."
        )
    rows = {
        name.capitalize(): _trial_row(study, study.series(over, c)) for name, c in classes.items()
    }
    return explained(
        study,
        results,
        question=f"Does experience of one class of objects under changes of {over} help "
        f"{model_name(study.features)} to recognise new members of that class only, or of any "
        "class?",
        answer=[*answer, claims_answer(results, POSTER)],
        methods=[
            OPENING,
            class_methods(classes),
            feature_methods(study.features, study.stimulus),
            _task(study, [over], "objects of each class"),
            _units(study, study.pooling),
            "The templates of each class were tested on each class.",
            sharing,
            bootstrap_methods("the objects"),
        ],
        terms=terms,
        trial=TrialPicture(CAPTION, rows),
        figure="class_specificity",
    )


def transform_specificity(study: "TransformSpecificity", results: xr.Dataset) -> Explanation:
    """Which transformations gain from pooling over themselves, and which from another."""
    names = results["tested"].values.tolist()
    at = {name: _headline(results.sel(tested=name)) for name in names}
    own = {name: Estimate.of(at[name], "c3_gain", pooled=name) for name in names}
    crossed = {
        f"pooling over {a} in tests of {b}": Estimate.of(at[b], "c3_gain", pooled=a)
        for a, b in product(names, repeat=2)
        if a != b
    }
    rows = {name.capitalize(): _trial_row(study, study.series(name)) for name in names}
    return explained(
        study,
        results,
        question=f"Does experience of one kind of change in {noun(study.stimulus)}s help "
        f"{model_name(study.features)} with that kind of change only, or with others too?",
        answer=[
            _diagonal(
                own, crossed, "Units pooled over the tested change", "those pooled over another"
            ),
            *(
                f"In tests of {name} {_within(at[name], name)}, pooling over {name} changes the "
                f"AUC by {gain}."
                for name, gain in own.items()
            ),
            _largest(crossed, "from another kind of change"),
            claims_answer(results, POSTER),
        ],
        methods=[
            OPENING,
            stimulus_methods(study.stimulus),
            feature_methods(study.features, study.stimulus),
            _task(study, names),
            _units(study, Pooling()),
            f"The S3 units of a template were pooled over {listing(names, 'or')} into one C3 unit, "
            "by taking their maximum. Each kind of C3 was tested under each transformation.",
            bootstrap_methods("the objects"),
        ],
        terms=TERMS,
        trial=TrialPicture(CAPTION, rows),
        figure="transform_specificity",
    )


def nonshape_cues(study: "NonshapeCues", results: xr.Dataset) -> Explanation:
    """What skin tone adds to shape, and hair to both."""
    shape, _, both = results["auc"].mean("radius").values
    gains = {cue: Estimate.of(results, "cue_gain", added_cue=cue) for cue in ("skin tone", "hair")}
    faces = {"Shape": study.stimulus, "With skin tone and hair": study.with_cues("skin_hair")}
    rows = {name: _trial_row(study, study.series("viewpoint", f)) for name, f in faces.items()}
    return explained(
        study,
        results,
        question=f"Without any experience of turned faces, can {model_name(study.features)} "
        "recognise a face across views by its skin tone or its hair?",
        answer=[
            *(
                f"Adding {cue} {gain.choose('helps', 'hurts', 'makes no clear difference')}: it "
                f"changes the AUC by {gain}."
                for cue, gain in gains.items()
            ),
            f"The AUC is {shape:.2f} without these two cues and {both:.2f} with both, where 0.5 is "
            "guessing. All of these are means over the ranges of views.",
            claims_answer(results, POSTER),
        ],
        methods=[
            OPENING,
            stimulus_methods(study.stimulus),
            "In a second condition the heads also differed in skin tone, and in a third in skin "
            "tone and hair.",
            feature_methods(study.features, study.stimulus),
            _task(study, ["viewpoint"]),
            "The features were read directly, so the templates played no part.",
            bootstrap_methods("the faces"),
        ],
        terms=TERMS,
        trial=TrialPicture(CAPTION, rows),
        figure="nonshape_cues",
    )


def _headline(results: xr.Dataset) -> xr.Dataset:
    """The results at the radius nearest to the poster's, of those that were tested."""
    radii = results["auc"].dropna("radius", how="all")["radius"].values
    return results.sel(radius=radii[np.abs(radii - HEADLINE_RADIUS).argmin()])


def _within(at: xr.Dataset, over: str) -> str:
    unit = "% of an expression's full strength" if over == "expression" else " degrees"
    return f"within {float(at['radius']):g}{unit}"


def _auc(at: xr.Dataset) -> str:
    return plus_minus(float(at["auc"]), float(at["sd"])) or "undefined"


def _diagonal(own: dict[str, Estimate], crossed: dict[str, Estimate], same: str, other: str) -> str:
    helped, across = (len(sorted_by_side(gains)[0]) for gains in (own, crossed))
    text = f"{same} clearly help in {helped} of {counted(len(own), 'case')}"
    return f"{text}, and {other} in {across} of {len(crossed)}." if crossed else f"{text}."


def _largest(crossed: dict[str, Estimate], which: str) -> str:
    if not crossed:
        return ""
    name, gain = max(crossed.items(), key=lambda item: item[1].value)
    return f"The best result {which} is a change of {gain}, for {name}."


def _task(study: PosterStudy, tested: list[str], objects: str = "") -> str:
    shown = listing((stored_at(study, over) for over in tested), "or")
    lit = " (for lighting, with the lamp at an elevation of 0)" * ("illumination" in tested)
    return (
        f"In each of {study.n_splits} random splits of {study.n_objects} "
        f"{objects or noun(study.stimulus) + 's'}, {study.n_templates} were set aside as templates "
        "and the others were tested. Each test object was in turn the target. Its standard "
        f"image{lit} was studied, and the images of all test objects {shown} were ranked by the "
        "correlation of their responses with that image's. The studied condition was left out. We "
        f"took the AUC over all images within each radius, out of {levels(study.radii)}, and "
        "averaged it over targets and splits."
    )


def _units(study: PosterStudy, pooling: Pooling, stored: str = "") -> str:
    factor = f", times {study.relative_sigma:g}" * (study.relative_sigma != 1)
    return sentences(
        "An S3 unit was tuned to each stored image of a template, as a Gaussian function of the "
        "distance over all features. Its width was the median distance between the stored "
        f"images{factor}.",
        pooling_methods(pooling, stored or stored_at(study, pooling.over)),
        "These pooled units formed C3." * (pooling.over != "none"),
        "Nothing was pooled, so C3 was the same as S3."
        * (pooling.over == "none" and not study.no_pooling),
    )


def _trial_row(study: PosterStudy, series: Series) -> list[Labelled]:
    """The first split's first two test objects, at one of the tested steps."""
    steps = series.steps[series.steps != 0]
    step = steps[np.abs(magnitudes(series.over, steps) - STEP_SHOWN).argmin()]
    shown = series.identities[study.splits[1][0, [0, 0, 1]]]
    images = series.renderings.pictures(shown, series.scene([0, step, step]))
    (name,) = step_names(series.renderings.objects, series.over, [step])
    return list(zip(["Studied", f"Target, {name}", f"Another, {name}"], images, strict=True))


def _across_photographs(study: "Invariance", results: xr.Dataset) -> tuple[list[str], TrialPicture]:
    radii = results["radius"].values
    limited = (
        f" The labelled angles limited the ranked images to radii of {levels(radii, ' degrees')}."
    )
    design = (
        f"Up to {study.n_photographs:,} images of each individual were used. In each of "
        f"{study.n_splits} random splits, {results.sizes['template_person']:,} individuals were "
        f"the templates and {results.sizes['test_person']:,} others were tested. One image of a "
        "target was studied, and its other images were ranked against those of the other tested "
        "individuals by the correlation of their responses with that image's. Distractors were "
        "matched in view and light where the labels allowed. The AUC was averaged over studied "
        f"images, targets and splits.{limited * bool(np.isfinite(radii[0]))}"
    )
    images = study.people.example_trial(results)
    row = list(zip(["Studied", "Target", "Another"], images, strict=True))
    units = _units(study, study.pooling, "in each of its images")
    return [design, units], TrialPicture(CAPTION, {"": row})
