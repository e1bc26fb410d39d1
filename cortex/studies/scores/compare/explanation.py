"""What the report of `compare` asks, answers and gives as its methods."""

from typing import TYPE_CHECKING

import numpy as np
import xarray as xr

from cortex.encoders import Pixels
from cortex.store.explanation import Explanation, TrialPicture
from cortex.studies.parts.words.explaining import (
    bootstrap_methods,
    counted,
    explained,
    levels,
    listing,
)
from cortex.studies.parts.words.model_words import feature_methods
from cortex.studies.parts.words.stimulus_words import noun, stimulus_methods
from cortex.studies.scores.compare.measures import MEASURES, NEGLIGIBLE, entry_names

if TYPE_CHECKING:
    from cortex.studies.scores.compare.compare import Compare

TERMS = {
    "Mirror symmetry": "How much more alike different faces look to a model at opposite views, "
    "such as the two profiles, than at unrelated views. 0 is no more alike.",
    "Composite effect": "People tell the top halves of faces apart better when a misleading bottom "
    "half is shifted aside, and mainly when the faces are upright.",
    "Thatcher effect": "People notice at once that a face's eyes and mouth have been flipped, "
    "unless the face is upside down.",
}


def explanation(study: "Compare", results: xr.Dataset) -> Explanation:
    """For each measure, who is above no effect, and who is best."""
    poster, holistic = study.poster, study.holistic
    encoders = [
        f"For '{name}': {feature_methods(features, study.stimulus)}"
        + f" In place of that output we read {listing(study.layers_of(features))}."
        * (study.layers_of(features) != [features.output])
        for name, features in study.contestants.items()
    ]
    return explained(
        study,
        results,
        question="Which of these models show the marks of face recognition in people and monkeys, "
        "when all take the same trials? Plain pixels take part as the control.",
        answer=[_outcome(results, measure) for measure in MEASURES],
        methods=[
            *encoders,
            stimulus_methods(study.cues.stimulus, "The faces for the inversion effect"),
            "That effect was upright minus inverted accuracy of the expert of Rosen (2003), with "
            f"{counted(study.n_templates, 'template')} and {counted(study.n_targets, 'target')}, "
            f"at the tuning width that gave {study.cues.criterion:.0%} upright on other faces. It "
            "was measured on whole heads, and within an oval mask at equal mean luminance.",
            stimulus_methods(poster.stimulus, "The faces for view tolerance"),
            "It was the AUC in the same-different task of Leibo et al. (2011), over turns "
            f"of {levels(study.views, ' degrees')}: for the features themselves, and for C3 units "
            f"that pooled over those views of {poster.n_templates} other faces, or of as many "
            f"{noun(study.other_class)}s.",
            f"Mirror symmetry was measured on {study.recording.n_objects} faces at "
            f"{levels(study.recording.angles, ' degrees')}, in slightly smaller images.",
            f"The composite and Thatcher effects were measured on {study.n_sets} sets of faces, by "
            "choosing the alternative that lay nearer in the features, without attention, and with "
            f"noise that gave {holistic.criterion:.0%} upright on other faces.",
            f"Scores on {listing(study.datasets)} are those of the experiment score."
            * bool(study.datasets),
            bootstrap_methods("identities"),
        ],
        terms=TERMS,
        trial=_examples(study),
        figure="scorecard",
    )


def _outcome(results: xr.Dataset, measure: str) -> str:
    (title, null), own = MEASURES[measure], results.sel(measure=measure)
    names = np.array(entry_names(results), object)
    sides = {
        "above": names[own["ci_low"].values > null + NEGLIGIBLE],
        "below": names[own["ci_high"].values < null - NEGLIGIBLE],
    }
    level = "chance" if null else "zero"
    found = [f"{side} {level} for {listing(some)}" for side, some in sides.items() if len(some)]
    if len(sides["above"]) == len(names):
        found = [f"above {level} for every model, pixels included"]
    missing = names[own["value"].isnull().values]
    undefined = f" It could not be measured for {listing(missing)}." if len(missing) else ""
    return f"{title}: {'; '.join(found) or f'no model clearly differs from {level}'}.{undefined}"


def _examples(study: "Compare") -> TrialPicture:
    designs = [study.cues.design(display, Pixels()) for display in ("whole", "inner")]
    whole, masked = (one.renderings.pictures(one.identities("test", 1))[0] for one in designs)
    turned, angles = study.poster.replace(features=Pixels()).series("viewpoint").examples()
    halves, flipped = (
        list(images.select(slice(8)))
        for (_, purpose), (_, images) in study.holistic_trials.displays.items()
        if purpose == "test"
    )
    return TrialPicture(
        "Examples of what every model was shown. Each was also shown the first two and the last "
        "three upside down.",
        {
            "Inversion and views": [
                ("whole", whole),
                ("masked", masked),
                (f"turned by {angles[-1]:g}°", turned[-1]),
            ],
            "Composite and Thatcher effects": [
                ("aligned", halves[1]),
                ("misaligned", halves[5]),
                ("Thatcherised", flipped[1]),
            ],
        },
        heading="The displays",
    )
