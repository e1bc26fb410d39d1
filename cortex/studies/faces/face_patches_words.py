"""What reports say about view tuning, for `face_patches` and for the monkeys' own cells."""

from typing import TYPE_CHECKING

import xarray as xr

from cortex.stats.estimates import Estimate
from cortex.store.explanation import Explanation, TrialPicture
from cortex.studies.parts.words.explaining import bootstrap_methods, counted, explained, levels
from cortex.studies.parts.words.model_words import (
    feature_methods,
    model_name,
    pooling_methods,
    stored_at,
)
from cortex.studies.parts.words.stimulus_words import noun, stimulus_methods

if TYPE_CHECKING:
    from cortex.studies.faces.face_patches import FacePatches

TERMS = {
    "View index": "How alike the responses to different faces at one view are. It is 0 for no "
    "more than at unrelated views, and 1 for identical patterns.",
    "Mirror index": "The same, for different faces turned equally far in opposite directions.",
    "Identity index": "The same, for one face at different views. It can be high even if many "
    "other faces look alike too.",
    "Identification": "The share of turned faces whose response is more like that to their own "
    "frontal view than to anyone else's.",
    "ML/MF, AL, AM": "Patches of face cells in the macaque's temporal lobe. Their cells are tuned "
    "to one view, to a view and its mirror image, and to identity at any view.",
}
MEASURES = (
    "Each unit was standardised over the images, and the similarity of two images was Pearson's "
    "correlation over units. Each index was (s - b) / (1 - b), where b was the mean similarity of "
    "different identities at views that were neither equal nor opposite, and s that of different "
    "identities at one view, of different identities at opposite views, or of one identity at such "
    "unrelated views. An image was identified if its own frontal view was the most similar one."
)
FREIWALD = "Freiwald, W. A., & Tsao, D. Y. (2010). Science, 330, 845."


def explanation(study: "FacePatches", results: xr.Dataset) -> Explanation:
    """Each layer's strongest kind of tuning, and how well it identifies."""
    shown, one = results.isel(cues=0, dictionary=0), noun(study.stimulus)

    def outcome(layer: str) -> str:
        view, mirror, identity = (
            Estimate.of(shown, "value", "ci", layer=layer, index=index).rounded
            for index in shown["index"].values
        )
        right = Estimate.of(shown, "identification", "identification_ci", layer=layer)
        return (
            f"Layer {layer} has a view index of {view}, a mirror index of {mirror} and an identity "
            f"index of {identity}. It identifies {right.times(100).words('%')} of turned {one}s."
        )

    with_cues = "It was repeated with skin, eyebrows and hair." * (results.sizes["cues"] > 1)
    closed = (
        "Half of the patches were replaced by the mirror images of the others, and the original "
        "patches served as a control."
    )
    labels = [f"{angle:g}\N{DEGREE SIGN}" for angle in study.angles]
    return explained(
        study,
        results,
        question=f"Do the layers of {model_name(study.features)} pass from tuning to one view, "
        "through mirror symmetry, to identity at any view, as the macaque's face patches do?",
        answer=[
            *map(outcome, shown["layer"].values),
            f"Guessing would identify {1 / study.n_objects:.0%}. A high identity index does not "
            "imply good identification, so read the two together.",
        ],
        methods=[
            "We simulated the recording of Freiwald & Tsao (2010).",
            stimulus_methods(study.stimulus),
            feature_methods(study.features, study.stimulus),
            closed * (results.sizes["dictionary"] > 1),
            f"There were {counted(study.n_templates, 'template')}, with a sigma of "
            f"{study.relative_sigma:g} times the median distance between stored images.",
            pooling_methods(study.pooling, stored_at(study, "viewpoint")),
            f"The test showed {counted(study.n_objects, f'novel {one}')} at turns of "
            f"{levels(study.angles, ' degrees')}.",
            with_cues,
            MEASURES,
            bootstrap_methods(f"the novel {one}s"),
        ],
        terms=TERMS,
        references=[FREIWALD],
        trial=TrialPicture(
            f"Every layer's response to each novel {one} is recorded at each view.",
            {"": list(zip(labels, shown["examples"].values[0], strict=True))},
            "The images",
        ),
        figure="indices",
    )
