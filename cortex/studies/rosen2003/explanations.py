"""What the reports of the thesis's experiments ask, answer and give as their methods."""

from typing import TYPE_CHECKING

import numpy as np
import xarray as xr

from cortex.encoders import Pixels
from cortex.stats.estimates import Estimate, plain
from cortex.stimuli import morph
from cortex.stimuli.transforms import ORIENTATIONS
from cortex.store.explanation import Explanation, TrialPicture
from cortex.studies.parts.observers import MIN_UPRIGHT_ACCURACY
from cortex.studies.parts.pairs import Pairs
from cortex.studies.parts.transformations import transformed
from cortex.studies.parts.words.explaining import (
    bootstrap_methods,
    capital,
    claims_answer,
    counted,
    explained,
    levels,
    listing,
    sentences,
)
from cortex.studies.parts.words.model_words import feature_methods, model_name
from cortex.studies.parts.words.observer_words import (
    LEAST_EFFECT,
    MORPH_TRIAL,
    at_chance,
    choice_picture,
    decision_methods,
    effect_words,
    inversion_picture,
    morph_trial,
    observer_methods,
    observer_terms,
    pair_methods,
    unit_methods,
)
from cortex.studies.parts.words.stimulus_words import noun, stimulus_methods
from cortex.studies.rosen2003.calibrated import is_calibrated
from cortex.studies.rosen2003.rules import FMRI_RANGE
from cortex.studies.study import Study
from cortex.tasks.recognition import HEADLINE_MORPH

if TYPE_CHECKING:
    from cortex.studies.rosen2003.expertise_grid import ExpertiseGrid
    from cortex.studies.rosen2003.fmri import Fmri
    from cortex.studies.rosen2003.inversion import Inversion
    from cortex.studies.rosen2003.rotation import Rotation

THESIS = "Rosen (2003)"
PARAMETERS = {
    "n_afferents": "afferents",
    "noise": "noise SD",
    "n_units": "units",
    "n_most_active": "deciding units",
    "sigma": "sigma",
}


def inversion(study: "Inversion", results: xr.Dataset) -> Explanation:
    """Each observer's inversion effect, beside that of the pixel control."""
    morphed, one = "morph" in results.dims, noun(study.stimulus)
    headline = results.sel(morph=HEADLINE_MORPH) if morphed else results
    names = results["observer"].values.tolist()
    upright, inverted = (
        {
            name: Estimate.of(headline, "accuracy", "ci", observer=name, orientation=o)
            for name in names
        }
        for o in ORIENTATIONS
    )
    effects = {name: Estimate.of(headline, "effect", observer=name) for name in names}

    def outcome(name: str) -> str:
        return (
            f"gets {upright[name].percent} right upright and {inverted[name].percent} upside down. "
            f"Inversion {effect_words(effects[name])}."
        )

    terms, control, control_methods = observer_terms(study.observers), "", ""
    if baseline := next((name for name in names if name not in study.observers), None):
        control = f"The control, which sees only pixels, {outcome(baseline)}"
        if effects[baseline].side(LEAST_EFFECT) > 0:
            control += " So these images give an inversion effect without any model of cortex."
        terms[baseline] = (
            f"The control: the observer '{names[0]}', with a thumbnail of the image in place of "
            "the features. It shows what the images alone can explain."
        )
        control_methods = (
            f"As a control, the observer '{names[0]}' was also run on the pixels of thumbnails "
            f"with a shorter side of {Pixels().size} pixels."
        )
    return explained(
        study,
        results,
        question=f"Does {model_name(study.features)}, with experience of upright {one}s only, "
        "recognise them less well upside down, as people do faces?",
        answer=[
            _who_is_harmed({name: effects[name] for name in study.observers}),
            *(f"The observer '{name}' {outcome(name)}" for name in study.observers),
            control,
            sentences(at_chance(upright), claims_answer(results, THESIS)),
        ],
        methods=[
            f"We simulated the recognition task of {THESIS}.",
            thesis_stimuli(study),
            feature_methods(study.features, study.stimulus),
            _morph_design(study, results) if morphed else _photograph_design(study, results),
            decision_methods(study.noise_on),
            observer_methods(study),
            control_methods,
            bootstrap_methods("the targets and their partners"),
        ],
        terms=terms,
        trial=morph_trial(study, results["morph_line"])
        if morphed
        else _photograph_trial(study, results),
        figure="accuracy",
    )


def expertise_grid(study: "ExpertiseGrid", results: xr.Dataset) -> Explanation:
    """The range of the inversion effect over the grid, and how it goes with each parameter."""
    cells = results["accuracy"].to_series().dropna().unstack("orientation")
    able = cells[cells["upright"] >= MIN_UPRIGHT_ACCURACY]
    effect = 100 * (able["upright"] - able["inverted"])
    overview = f"Of {counted(len(cells), 'observer')}, {len(able):,} get at least "
    overview += f"{MIN_UPRIGHT_ACCURACY:.0%} right upright."
    if len(able):
        overview += (
            f" Their inversion effects run from {round(effect.min())} to {round(effect.max())} "
            "percentage points."
        )
    trends = []
    for name, words in PARAMETERS.items():
        if len(means := effect.groupby(name).mean().round().astype(int)) > 1:
            (least, first), *_, (most, last) = means.items()
            trends.append(f"{words} {least:g} to {most:g}: {first} to {last} points")

    def named(name: str) -> str:
        upright, inverted = (
            Estimate.of(results, "accuracy", "ci", orientation=side, **dict(study.observers[name]))
            for side in ORIENTATIONS
        )
        return f"The {name} gets {upright.percent} right upright and {inverted.percent} inverted."

    grid = "; ".join(
        f"{words} {levels(results[name].values)}" for name, words in PARAMETERS.items()
    )
    bases = {name: study.observers[name] for name in ("expert", "novice")}
    return explained(
        study,
        results,
        question="Which of an observer's five parameters decide how well "
        f"{model_name(study.features)} recognises {noun(study.stimulus)}s, and how large its "
        "inversion effect is?",
        answer=[
            overview,
            "Among those, the mean effect changes with each parameter as follows. "
            f"{capital('; '.join(trends))}. These means describe the grid, and have no intervals."
            if trends
            else "",
            sentences(*map(named, bases)),
            claims_answer(results, THESIS),
        ],
        methods=[
            f"We simulated the recognition task of {THESIS} over a grid of observers.",
            thesis_stimuli(study),
            feature_methods(study.features, study.stimulus),
            unit_methods(study, results.attrs["width_scale"]),
            pair_methods(study),
            MORPH_TRIAL,
            "The distractor was the 50% morph.",
            decision_methods(study.noise_on),
            f"The grid crossed these values: {grid}. Combinations with more deciding units than "
            "units were left out. Accuracy was averaged over "
            f"{counted(study.n_subsets, 'random choice')} of an observer's units.",
            bootstrap_methods("the targets and their partners"),
        ],
        terms=observer_terms(bases) | {"Cell": "One observer of the grid."},
        trial=morph_trial(study),
        figure="figure_3_4",
    )


def fmri(study: "Fmri", results: xr.Dataset) -> Explanation:
    """How many settings give more activity for upright objects, and how many the thesis's range."""
    one, percent = noun(study.stimulus), results["percent"]
    n, least, most = int(percent.count()), *FMRI_RANGE
    more, less = int((results["ci_low"] > 0).sum()), int((results["ci_high"] < 0).sum())
    found = [
        f"The units are clearly more active for upright {one}s in {more:,} of "
        f"{counted(n, 'setting')} of their tuning and noise, and clearly less active in {less:,}.",
        f"The median difference is {plain(round(float(percent.median()))) if n else ''}% of the "
        f"activity for inverted {one}s. In {counted(int(results['in_range'].sum()), 'setting')} it "
        f"lies within the {least} to {most}% that {THESIS} accepts as a match to human fMRI.",
    ]
    silent = f"In {counted(percent.size - n, 'setting')}, inverted {one}s leave the units silent, "
    silent += "so there is no percentage."
    (image,) = study.renderings.pictures(study.identities("test", study.n_objects)[:1])
    return explained(
        study,
        results,
        question=f"Are units tuned to upright {one}s more active for upright than for inverted "
        f"{one}s, as the human fusiform face area is for faces?",
        answer=[*(found if n else []), silent * (n < percent.size), claims_answer(results, THESIS)],
        methods=[
            f"We simulated the fMRI measurement of {THESIS}.",
            thesis_stimuli(study),
            feature_methods(study.features, study.stimulus),
            unit_methods(study, results.attrs["width_scale"]),
            f"We showed {counted(study.n_objects, f'new {one}')} upright and turned by 180 "
            "degrees. Gaussian noise was added to each unit's response, which was then clipped at "
            "zero. Activity was the exact expectation of that, averaged over all units and images. "
            f"We crossed {levels(study.n_afferents)} afferents, sigma {levels(study.sigma)}, and "
            f"noise SD {levels(study.noise)}.",
            bootstrap_methods(f"the new {one}s"),
        ],
        terms={
            "fMRI fraction": "Upright minus inverted activity, as a percentage of the inverted. "
            "The mean response of all units stands for the fMRI signal."
        },
        trial=inversion_picture(
            image,
            f"A new {one} is shown both ways up. There is no task: only activity is measured.",
        ),
        figure="figure_3_3",
    )


def rotation(study: "Rotation", results: xr.Dataset) -> Explanation:
    """What the pooled units add on turned objects, upright and inverted."""
    one, turns = noun(study.stimulus), [angle for angle in study.angles if angle]
    mean = results["accuracy"].sel(morph=HEADLINE_MORPH, angle=turns or [0]).mean("angle")

    def outcome(side: str) -> str:
        single, pooled = (
            Estimate(float(mean.sel(layer=k, orientation=side))) for k in ("vtu", "viu")
        )
        gain = Estimate.of(results, "advantage", orientation=side)
        verdict = gain.choose("helps", "hurts", "makes no clear difference")
        return (
            f"With {side} {one}s, pooling {verdict}. The observer gets {pooled.percent} right with "
            f"the pooled units and {single.percent} with the view-tuned ones, a difference of "
            f"{gain.points}."
        )

    where = "the turned views" if turns else "the standard view, since this run turns nothing"
    unpooled = "This run pools nothing, so the two kinds of unit are the same."
    pairs = Pairs.of(study, study.n_targets, study.n_partners)
    turn = sorted(turns or [0], key=abs)[len(turns) // 2]
    shown = morph(pairs.targets[0, 0], pairs.partners[0, 0], np.array([0, 0, HEADLINE_MORPH]))
    scene = transformed(study.stimulus, "viewpoint", [0, turn, turn])
    studied, target, distractor = study.renderings.pictures(shown, scene)
    return explained(
        study,
        results,
        question=f"After studying a new {one} in one view, can {model_name(study.features)} "
        f"recognise it in another? Do units that pool the images of other {one}s help?",
        answer=[
            unpooled * (study.pooling.over == "none"),
            *map(outcome, ORIENTATIONS),
            sentences(f"These are means over {where}.", claims_answer(results, THESIS)),
        ],
        methods=[
            f"We simulated the rotation task of {THESIS}.",
            thesis_stimuli(study),
            feature_methods(study.features, study.stimulus),
            unit_methods(study, results.attrs["width_scale"]),
            pair_methods(study),
            "On each trial the observer studied a target in the standard view, and then chose "
            "between it and a distractor, both turned in depth by "
            f"{levels(study.angles, ' degrees')}. All three images were upright, or all were "
            "inverted.",
            _shares(study.morphs),
            decision_methods(study.noise_on),
            "It read either the view-tuned or the pooled units, with "
            f"{counted(study.n_afferents, 'afferent')}, sigma {study.sigma:g} and a noise SD of "
            f"{study.noise:g}. The {study.n_most_active:,} most active units decided.",
            bootstrap_methods("the targets and their partners"),
        ],
        terms=observer_terms({})
        | {
            "VTU": "A view-tuned unit, which is tuned to one stored image of one template.",
            "VIU": "A view-invariant unit, which pools the VTUs of one template.",
            "Matrix A": "How one template's VTUs respond to its own stored images. If its "
            "condition number is large, the least-squares weights of its VIU are unstable.",
        },
        trial=choice_picture(
            studied,
            target,
            distractor,
            f"The observer studies one {one}, and must then pick it from two alternatives that are "
            f"turned by {turn:g} degrees. The distractor is its 50% morph with another {one}.",
        ),
        figure="figure_4_3",
    )


def thesis_stimuli(study: Study) -> str:
    """The stimuli, and whether their settings were fitted to the thesis."""
    fitted = f"Gamma, the spread of shapes and the lamp had been calibrated to results of {THESIS}."
    return sentences(stimulus_methods(study.stimulus), fitted * is_calibrated(study.stimulus))


def _who_is_harmed(effects: dict[str, Estimate]) -> str:
    harmed = [f"'{name}'" for name, effect in effects.items() if effect.side(LEAST_EFFECT) > 0]
    others = [f"'{name}'" for name in effects if f"'{name}'" not in harmed]
    if not harmed:
        return "Not clearly: no observer is sure to lose more than a percentage point upside down."
    if not others:
        return "Yes, every observer in this run is worse upside down."
    return f"Yes for the observer {listing(harmed)}, but not clearly for {listing(others, 'or')}."


def _shares(morphs: tuple[float, ...]) -> str:
    others = f" We also tested partner's shares of {levels(set(morphs) - {HEADLINE_MORPH})}."
    return "The reported distractor was the 50% morph." + others * (len(morphs) > 1)


def _morph_design(study: "Inversion", results: xr.Dataset) -> str:
    return sentences(
        unit_methods(study, results.attrs["width_scale"]),
        pair_methods(study),
        MORPH_TRIAL,
        _shares(study.morphs),
    )


def _photograph_design(study: "Inversion", results: xr.Dataset) -> str:
    n_tested = min(results.sizes["test_person"], study.n_targets)
    n_partners = min(study.n_partners or n_tested, n_tested - 1)
    templates = f"the upright images of {counted(results.sizes['template_person'], 'individual')}"
    return sentences(
        f"Up to {study.n_photographs:,} images of each individual were used.",
        unit_methods(study, results.attrs["width_scale"], templates),
        f"Each of {n_tested:,} other individuals was the target in "
        f"{counted(study.n_trials, 'trial')} against each of {counted(n_partners, 'partner')} from "
        "among them. On each trial an observer studied one image of the target, and then chose "
        "between another image of the target and one of the partner, matched in view and light "
        "where the labels allowed. All three were upright, or all were turned by 180 degrees.",
    )


def _photograph_trial(study: "Inversion", results: xr.Dataset) -> TrialPicture:
    """From the results' examples, which are the first few images of two tested people."""
    studied, target, distractor = study.people.example_trial(results)
    caption = (
        "The observer studies one image, and must then pick another image of the same individual "
        "rather than one of a different individual. Guessing gets half right."
    )
    return choice_picture(studied, target, distractor, caption)
