"""What the reports of the thesis's experiments ask, answer and give as their methods."""

from typing import TYPE_CHECKING

import xarray as xr

from cortex.encoders import Pixels
from cortex.stats.estimates import Estimate
from cortex.stimuli.transforms import ORIENTATIONS
from cortex.store.explanation import Explanation, TrialPicture
from cortex.studies.parts.explaining import (
    bootstrap_methods,
    claims_answer,
    counted,
    explained,
    levels,
    listing,
    sentences,
)
from cortex.studies.parts.model_words import feature_methods, model_name
from cortex.studies.parts.observer_words import (
    at_chance,
    choice_picture,
    decision_methods,
    effect_words,
    morph_trial,
    observer_methods,
    observer_terms,
    pair_methods,
    unit_methods,
)
from cortex.studies.parts.people import EXAMPLES
from cortex.studies.parts.stimulus_words import noun, stimulus_methods
from cortex.studies.rosen2003.calibrated import is_calibrated
from cortex.studies.study import Study
from cortex.tasks.recognition import HEADLINE_MORPH

if TYPE_CHECKING:
    from cortex.studies.rosen2003.inversion import Inversion

THESIS = "Rosen (2003)"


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
        if effects[baseline].side() > 0:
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
        "recognise them less well upside down? It is tested as observers of differing expertise.",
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


def thesis_stimuli(study: Study) -> str:
    """The stimuli, and whether their settings were fitted to the thesis."""
    fitted = f"Gamma, the spread of shapes and the lamp had been calibrated to results of {THESIS}."
    return sentences(stimulus_methods(study.stimulus), fitted * is_calibrated(study.stimulus))


def _who_is_harmed(effects: dict[str, Estimate]) -> str:
    harmed = [f"'{name}'" for name, effect in effects.items() if effect.side() > 0]
    others = [f"'{name}'" for name, effect in effects.items() if effect.side() < 1]
    if not harmed:
        return "Not clearly: no observer in this run is clearly worse upside down."
    if not others:
        return "Yes, every observer in this run is worse upside down."
    return f"Yes for the observer {listing(harmed)}, but not clearly for {listing(others, 'or')}."


def _morph_design(study: "Inversion", results: xr.Dataset) -> str:
    return sentences(
        unit_methods(study, results),
        pair_methods(study),
        "On each trial an observer studied a target, and then chose between the same image and a "
        "distractor, with all three upright or all turned by 180 degrees. The partner's share in "
        f"the distractor took the values {levels(study.morphs)}, and we report 0.5.",
    )


def _photograph_design(study: "Inversion", results: xr.Dataset) -> str:
    n_tested = min(results.sizes["test_person"], study.n_targets)
    n_partners = min(study.n_partners or n_tested, n_tested - 1)
    templates = f"the upright images of {counted(results.sizes['template_person'], 'individual')}"
    return sentences(
        f"Up to {study.n_photographs:,} images of each individual were used.",
        unit_methods(study, results, templates),
        f"Each of {n_tested:,} other individuals was the target in "
        f"{counted(study.n_trials, 'trial')} against each of {counted(n_partners, 'partner')} from "
        "among them. On each trial an observer studied one image of the target, and then chose "
        "between another image of the target and one of the partner, matched in view and light "
        "where the labels allowed. All three were upright, or all were turned by 180 degrees.",
    )


def _photograph_trial(study: "Inversion", results: xr.Dataset) -> TrialPicture:
    """From the results' examples, which are the first few images of two tested people."""
    n_first = min(len(study.people.split().tests[0]), EXAMPLES)
    studied, target, distractor = results["examples"].values[[0, 1, n_first + 1]]
    caption = (
        "The observer studies one image, and must then pick another image of the same individual "
        "rather than one of a different individual. Guessing gets half right."
    )
    return choice_picture(studied, target, distractor, caption)
