"""The sentences and the picture of a report that describe the thesis's observers and its trial."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import xarray as xr
from jaxtyping import UInt8

from cortex.stats.estimates import Estimate
from cortex.stimuli import ObjectClass
from cortex.store.explanation import Labelled, TrialPicture
from cortex.studies.parts.observer_study import ALL_UNITS
from cortex.studies.parts.observers import Observer
from cortex.studies.parts.pairs import Pairs
from cortex.studies.parts.words.explaining import counted, listing, sentences
from cortex.studies.parts.words.model_words import pooling_methods, stored_at
from cortex.studies.parts.words.stimulus_words import noun
from cortex.tasks.recognition import HEADLINE_MORPH

Grey = UInt8[np.ndarray, "row col"]

# An observer at chance or at ceiling has tiny effects with tinier intervals.
LEAST_EFFECT = 0.01
OBSERVER = (
    "A simulated participant: a population of tuned units with noisy responses, and a rule that "
    "turns those into a choice."
)
MORPH_TRIAL = (
    "On each trial an observer studied a target, and then chose between the same image and a "
    "distractor, with all three upright or all turned by 180 degrees."
)
# What the default observers' names stand for. A run's own parameters follow these in its report.
ROLES = {
    "expert": "The observer that stands for a person with long experience of these objects. Rosen "
    "(2003) models that by sharp tuning.",
    "novice": "The observer that stands for a person with little experience of these objects. "
    "Rosen (2003) models that by broad tuning.",
    "broad": "A control for the expert, meant to differ from it only in having broader tuning.",
}


def observer_terms(observers: Mapping[str, Observer]) -> dict[str, str]:
    """What an observer is, and who each one is."""
    return {"Observer": OBSERVER} | {
        name: sentences(ROLES.get(name, ""), f"Here it has {parameters(observer)}.")
        for name, observer in observers.items()
    }


def parameters(observer: Observer) -> str:
    """The five parameters in words."""
    units = "all" if observer.n_units >= ALL_UNITS else f"{observer.n_units:,}"
    return (
        f"{counted(observer.n_afferents, 'afferent')}, sigma {observer.sigma:g}, a noise SD of "
        f"{observer.noise:g} and {units} of the units, of which the "
        f"{observer.n_most_active:,} most active decide"
    )


def unit_methods(study: Any, width_scale: float | None, templates: str = "") -> str:
    """The tuned units, their widths and their pooling. By default the templates are rendered.

    `width_scale` is the results' attribute, or None if they have several or none.
    """
    rendered = isinstance(study.stimulus, ObjectClass)
    templates = templates or counted(study.n_templates, f"upright {noun(study.stimulus)}")
    stored = stored_at(study, study.pooling.over) if rendered else "in each of its images"
    literal = "that its own image drove most"
    rescaled = (
        "that its own image moved furthest from the templates' mean. Sigma is then given on the "
        "scale of Rosen (2003), and was rescaled to the distances between the templates"
    )
    either = (
        f"{literal} (for the published hardwired HMAX on faces or cars), or else those {rescaled}"
    )
    chosen = either if width_scale is None else literal if width_scale == 1 else rescaled
    return sentences(
        f"Units were tuned to {templates} (the templates). A unit's response was a Gaussian "
        "function, of width sigma and peak 1, of the distance between an image and its template "
        f"over its afferents: the features {chosen}.",
        pooling_methods(study.pooling, stored),
    )


def observer_methods(study: Any) -> str:
    """The parameters of an `ObserverStudy`'s observers, and its subsets of units."""
    each = (f"The observer '{name}' had {parameters(o)}." for name, o in study.observers.items())
    subsets = counted(study.n_subsets, "random choice")
    return sentences(*each, f"Accuracy was averaged over {subsets} of an observer's units.")


def decision_methods(noise_on: str) -> str:
    """How an observer chooses between the two alternatives."""
    noisy = "both alternatives" if noise_on == "both" else "the target alone"
    return (
        "The observer chose the alternative whose responses were nearer to those of the studied "
        "image, over the units that the studied image drove most. Gaussian noise was added to the "
        f"responses to {noisy}, and accuracy was computed as the exact expectation over it."
    )


def pair_methods(study: Any, one: str = "") -> str:
    """The targets and the partners that they are morphed with. `one` is what each is called."""
    one, n = one or noun(study.stimulus), study.n_partners
    partners = f"each of {counted(n, f'further {one}')}" if n else "each of the others"
    return (
        f"The targets were {counted(study.n_targets, f'new {one}')}, and distractors were made by "
        f"morphing each with {partners} (its partners)."
    )


def effect_words(effect: Estimate) -> str:
    """What turning the images upside down does to accuracy, to follow "Inversion"."""
    return effect.choose(
        f"costs it {effect.points}",
        f"gains it {effect.times(-1).points}",
        f"makes no clear difference: {effect.points}",
    )


def at_chance(accuracies: Mapping[str, Estimate]) -> str:
    """A caution about the observers whose upright accuracy is not clearly above guessing."""
    if not (names := [name for name, one in accuracies.items() if one.side(0.5) < 1]):
        return ""
    return (
        f"Even upright, {listing(names)} {'is' if len(names) == 1 else 'are'} not clearly better "
        "than guessing, which leaves little for inversion to take away."
    )


def choice_row(studied: Grey, target: Grey, distractor: Grey) -> list[Labelled]:
    """The three images of a two-alternative trial, with their labels."""
    return [("Studied", studied), ("Target (correct)", target), ("Distractor (wrong)", distractor)]


def choice_picture(studied: Grey, target: Grey, distractor: Grey, caption: str) -> TrialPicture:
    """A two-alternative trial, upright and inverted."""
    row = choice_row(studied, target, distractor)
    inverted = [(label, image[::-1, ::-1]) for label, image in row]
    return TrialPicture(caption, {"Upright": row, "Inverted": inverted})


def inversion_picture(image: Grey, caption: str) -> TrialPicture:
    """One image upright and inverted, for a measurement that asks for no choice."""
    row = [("Upright", image), ("Inverted", image[::-1, ::-1])]
    return TrialPicture(caption, {"": row}, "One measurement")


def morph_trial(study: Any, line: xr.DataArray | None = None) -> TrialPicture:
    """The first pair's trial at the headline morph, from its morph `line` if that is at hand."""
    if line is None:
        pairs = Pairs.of(study, study.n_targets, study.n_partners)
        line = pairs.pictures(np.array([0, HEADLINE_MORPH]))
    target, distractor = (line.sel(share=share).values for share in (0, HEADLINE_MORPH))
    one = noun(study.stimulus)
    caption = (
        f"The observer studies one {one}, and must then pick it from two alternatives. The "
        f"distractor is the 50% morph between it and another {one}. Guessing gets half right."
    )
    return choice_picture(target, target, distractor, caption)
