"""The explanation of an experiment that gives none of its own."""

import inspect
from typing import TYPE_CHECKING

import xarray as xr

from cortex.store.explanation import Explanation
from cortex.studies.parts.words.explaining import explained
from cortex.studies.parts.words.model_words import feature_methods
from cortex.studies.parts.words.stimulus_words import own_settings, stimulus_methods

if TYPE_CHECKING:
    from cortex.studies.study import Study


def general_explanation(study: "Study", results: xr.Dataset, base: type) -> Explanation:
    """The docstring says what is asked, and the settings that `base` lacks are listed by name."""
    _, *paragraphs = inspect.cleandoc(type(study).__doc__ or "").split("Attributes:")[0].split("\n")
    used_features = "encoder" in vars(study)  # which is there once a run has asked for it
    return explained(
        study,
        results,
        question=" ".join(" ".join(paragraphs).replace("`", "").split()),
        answer=[],
        methods=[
            f"We ran the experiment {type(study).__name__}{own_settings(study, base)}.",
            stimulus_methods(study.stimulus),
            feature_methods(study.features, study.stimulus) if used_features else "",
        ],
    )
