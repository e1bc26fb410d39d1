"""What the reports of the further experiments on faces ask, answer and give as their methods."""

from typing import TYPE_CHECKING

import xarray as xr

from cortex.encoders import Pixels
from cortex.stats.estimates import Estimate
from cortex.stimuli.faces.regions import MAX_SPACING
from cortex.store.explanation import Explanation, TrialPicture
from cortex.studies.parts.words.explaining import (
    bootstrap_methods,
    capital,
    counted,
    explained,
    levels,
    listing,
    sentences,
    sorted_by_side,
)
from cortex.studies.parts.words.model_words import feature_methods, model_name
from cortex.studies.parts.words.observer_words import (
    LEAST_EFFECT,
    MORPH_TRIAL,
    decision_methods,
    morph_trial,
    observer_methods,
    observer_terms,
    pair_methods,
    unit_methods,
)
from cortex.studies.parts.words.stimulus_words import class_methods, stimulus_methods
from cortex.studies.rosen2003.explanations import THESIS, thesis_stimuli

if TYPE_CHECKING:
    from cortex.studies.faces.holistic import Holistic
    from cortex.studies.faces.inversion_cues import InversionCues
    from cortex.studies.faces.training import Training

HOLISTIC_TERMS = {
    "Holistic processing": "Seeing a face as a whole, so that its parts cannot be judged alone. In "
    "people it is strong for upright faces and weak for inverted ones.",
    "Composite effect": "The top half of a face is harder to recognise when it is aligned with "
    "somebody else's bottom half than when the halves are offset.",
    "Congruency": "The gain from keeping the studied bottom half with the studied top. The effect "
    "is that gain with aligned halves, minus the gain with offset ones.",
    "Part-whole effect": "A part of a studied face is easier to recognise in that face than alone. "
    "The context effect compares it with a part that was also studied alone.",
    "Spacing effect": "Inversion hurts more when faces differ in the spacing of their parts than "
    "when they differ in the parts themselves.",
    "Thatcher effect": "Eyes and a mouth that are flipped in place are obvious in an upright face, "
    "and easily missed in an inverted one.",
}
DISPLAYS = {
    "whole": ("the whole head", "The head as it is rendered."),
    "outline": ("the outline alone", "The head with its inner features blanked out."),
    "inner": ("the inner face", "The face within an oval on grey, at equal mean luminance."),
}


def holistic(study: "Holistic", results: xr.Dataset) -> Explanation:
    """Who shows each of the four signs of holistic processing."""
    names = results["observer"].values.tolist()

    def by_side(measure: str, name: str, sign: int = 1, **where: str) -> list[list[str]]:
        prefix = "ci" if name == "effect" else None
        found = {
            one: Estimate.of(results, name, prefix, measure=measure, observer=one, **where).times(
                sign
            )
            for one in names
        }
        above = [one for one, effect in found.items() if effect.side(LEAST_EFFECT) > 0]
        return [above, [one for one, effect in found.items() if effect.side(-LEAST_EFFECT) < 0]]

    def outcome(title: str, shown: list[str], opposite: list[str]) -> str:
        return sentences(
            f"The {title} effect is clear for {listing(shown)}."
            if shown
            else f"No observer clearly shows the {title} effect.",
            f"It is reversed for {listing(opposite)}." * bool(opposite),
        )

    answer, like_people = [], set(names)
    for measure in ("composite", "part-whole"):
        shown, opposite = by_side(measure, "effect", orientation="upright")
        shrunk = [name for name in by_side(measure, "change")[0] if name in shown]
        inverted = f"Inversion clearly shrinks the effect for {listing(shrunk) or 'nobody'}."
        answer.append(sentences(outcome(measure, shown, opposite), inverted * bool(shown)))
        like_people &= set(shrunk)
    for title, sign in (("spacing", -1), ("Thatcher", 1)):
        shown, opposite = by_side(title.lower(), "change", sign)
        answer.append(outcome(title, shown, opposite))
        like_people &= set(shown)
    who = listing(name for name in names if name in like_people)
    studied, target, distractor = results["composites"].values[[0, 1, 2]]
    labels = ["Studied", "Same top (correct)", "Other top (wrong)"]
    rows = {
        "Aligned": list(zip(labels, (studied, target, distractor), strict=True)),
        "Misaligned": list(zip(labels, results["composites"].values[[4, 5, 6]], strict=True)),
    }
    return explained(
        study,
        results,
        question=f"Does {model_name(study.features)} process upright faces holistically, as people "
        "do?",
        answer=[
            f"All four signs of it are clear for {who}."
            if who
            else f"Not in full: none of the {len(names)} observers clearly shows all four signs of "
            "it.",
            *answer,
            "An effect counts here if its whole 95% interval is beyond one percentage point.",
        ],
        methods=[
            "We simulated the composite, part-whole, spacing and Thatcher tasks, upright and "
            f"inverted, as two-alternative trials after {THESIS}.",
            stimulus_methods(study.stimulus),
            f"Each of {study.n_targets} new faces had four partners of its own. Composites joined "
            "halves of 50% morphs toward the partners. Parts were reshaped toward a partner's, and "
            f"the eyes and mouth were moved by up to {MAX_SPACING:g} mm.",
            feature_methods(study.features, study.stimulus),
            "To model attention, responses outside the cued region were multiplied by "
            f"{study.unattended:g}.",
            unit_methods(study, results.attrs["width_scale"]),
            decision_methods(study.noise_on),
            observer_methods(study),
            f"Further observers read the pixels, or the C2 responses to {study.patches_per_size:,} "
            f"patches of other faces, {listing(study.patch_sizes, 'or')} C1 cells wide. Their "
            "noise, and every observer's amounts of change in the spacing task, were calibrated on "
            f"{study.n_targets} other faces toward an upright accuracy of {study.criterion:g}.",
            bootstrap_methods("the faces with their partners"),
        ],
        terms=HOLISTIC_TERMS
        | observer_terms(study.observers)
        | {
            listing(
                f"patch {k}" for k in study.patch_sizes
            ): "Observers without tuned units, which "
            "read the matches to stored patches of faces. The number is a patch's width in C1 "
            "cells.",
            "pixels": "The control, which compares the images themselves.",
        },
        trial=TrialPicture(
            "A composite trial. The observer studies a face, and must pick the one with the same "
            "top half, although the studied bottom half now belongs to the other. The figure of "
            "the stimuli, below, shows the other three tasks.",
            rows,
        ),
        figure="effects",
    )


def inversion_cues(study: "InversionCues", results: xr.Dataset) -> Explanation:
    """For each display, the features that give an inversion effect."""
    displays = results["display"].values.tolist()

    def outcome(display: str) -> str:
        effects = {
            name: Estimate.of(results, "effect", "ci", display=display, features=name)
            for name in study.encoders
        }
        missed = [name for name, effect in effects.items() if effect.rounded == "undefined"]
        clear, opposite, unclear = sorted_by_side(
            {k: e for k, e in effects.items() if k not in missed}
        )

        def sized(names: list[str]) -> str:
            return listing(f"{name} ({effects[name].times(100).rounded})" for name in names)

        groups = {
            "the effect is clear with": sized(clear),
            "it is reversed with": sized(opposite),
            "there is no clear effect with": sized(unclear),
            "no sigma gives the required accuracy with": listing(missed),
        }
        found = "; ".join(f"{words} {names}" for words, names in groups.items() if names)
        return f"For {DISPLAYS[display][0]}, {found}."

    design = study.design(displays[0], Pixels())
    expert, sigmas = design.observers["expert"], results["sigma"].values
    stimuli = [study.design(d, Pixels()).stimulus for d in displays]
    shown = {d: morph_trial(study.design(d, Pixels())) for d in displays}
    return explained(
        study,
        results,
        question="What carries the model's inversion effect: the face itself or the outline of the "
        "head? And does it need any particular features?",
        answer=[
            *map(outcome, displays),
            "In brackets is upright minus inverted accuracy in percentage points, with tuning "
            f"chosen to give {study.criterion:.0%} right on other upright faces.",
        ],
        methods=[
            f"We simulated the recognition task of {THESIS} with "
            f"{listing(DISPLAYS[d][0] for d in displays)}.",
            thesis_stimuli(study),
            *(f"'{d}': {DISPLAYS[d][1]}" for d in displays if d != "whole"),
            f"We compared {counted(len(study.encoders), 'kind')} of features.",
            *(
                f"'{name}': {feature_methods(features, *stimuli)}"
                for name, features in study.encoders.items()
            ),
            unit_methods(design, None),
            pair_methods(design),
            MORPH_TRIAL,
            "The distractor was the 50% morph.",
            decision_methods(design.noise_on),
            f"The observer had {expert.n_afferents} afferents and a noise SD of {expert.noise:g}, "
            f"and its {expert.n_most_active} most active units decided. For each display and kind "
            f"of features, we interpolated the narrowest sigma within {levels(sigmas)} that gave "
            f"an upright accuracy of {study.criterion:g} on other targets and partners.",
            bootstrap_methods("the targets and their partners"),
        ],
        terms=observer_terms({}) | {d: DISPLAYS[d][1] for d in displays},
        trial=TrialPicture(
            f"{shown[displays[0]].caption} In inverted trials, all three images are upside down.",
            {capital(DISPLAYS[d][0]): one.rows["Upright"] for d, one in shown.items()},
        ),
        figure="effects",
    )


def training(study: "Training", results: xr.Dataset) -> Explanation:
    """Each class's accuracy and inversion effect, at the start and at the end of learning."""
    classes, (first, last) = study.classes(study.others), results["experience"].values[[0, -1]]

    def effect(name: str, observer: str, n: int) -> Estimate:
        where = {"object_class": name, "observer": observer, "experience": n}
        return Estimate.of(results, "effect", "ci", **where)

    def outcome(name: str) -> str:
        upright = results["accuracy"].sel(
            object_class=name, observer="trained", orientation="upright"
        )
        return (
            f"With {name}, upright accuracy goes from {Estimate(float(upright[0])).percent} to "
            f"{Estimate(float(upright[-1])).percent}, and the inversion effect from "
            f"{effect(name, 'trained', first).times(100).rounded} to "
            f"{effect(name, 'trained', last).points}."
        )

    trained, untrained = (
        listing(sorted_by_side({name: effect(name, who, last) for name in classes})[0])
        or "no class"
        for who in ("trained", "untrained")
    )
    return explained(
        study,
        results,
        question=f"Does {model_name(study.features)} acquire an inversion effect as it learns to "
        "tell the members of a class apart, whatever that class is?",
        answer=[
            f"After meeting {last:,} members, the trained observer has a clear inversion effect "
            f"with {trained}. The untrained one, which only stores them, has one with {untrained}.",
            f"From {first:,} members to {last:,}, the trained observer changes as follows.",
            *map(outcome, classes),
        ],
        methods=[
            f"We tested the suggestion of {THESIS} that training sets the size of the inversion "
            "effect.",
            class_methods(classes),
            feature_methods(study.features, *classes.values()),
            unit_methods(study, None, "the upright members of a class that had been met"),
            f"A new unit had {counted(study.n_afferents, 'afferent')} and sigma {study.sigma:g}. "
            f"The observer met {levels(study.experience)} members. At each of these stages, every "
            "unit's sigma and its weights on the features (from 0 to 1) took "
            f"{counted(study.n_steps, 'step')} of Adam at a rate of {study.learning_rate:g}, to "
            "lower the error in telling each member from "
            f"{counted(study.n_lessons, 'upright 50% morph')} with other members. The untrained "
            "observer stored the same units and learned nothing.",
            pair_methods(study, "member"),
            MORPH_TRIAL,
            "The distractor was the 50% morph.",
            decision_methods(study.noise_on),
            f"The noise SD was {study.noise:g}, and up to {study.n_most_active:,} units decided.",
            bootstrap_methods("the targets and their partners"),
        ],
        terms=observer_terms({})
        | {"Experience": "How many members of the class the observer has met, each with a unit."},
        trial=morph_trial(study),
        figure="experience",
    )
