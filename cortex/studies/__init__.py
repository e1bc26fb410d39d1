"""Every experiment as a class: `Inversion(stimulus=Cars(), seed=1).result()`."""

from importlib import import_module
from typing import Any

from cortex.studies.result import Result
from cortex.studies.study import Study

# Imported on first use, so that a run loads only its own libraries.
_MODULES = {
    "Attribution": "probes.attribution",
    "Calibrate": "replicate.calibrate",
    "Caltech101": "scores.caltech",
    "ClassSpecificity": "leibo2011.class_specificity",
    "Compare": "scores.compare.compare",
    "Controversial": "probes.controversial",
    "ExpertiseGrid": "rosen2003.expertise_grid",
    "Extract": "tools.extract",
    "FaceMatching": "scores.face_matching",
    "FacePatchAM": "scores.face_patch_am",
    "FacePatches": "faces.face_patches",
    "Fisher": "probes.fisher",
    "Fit": "probes.fit.fit",
    "Fmri": "rosen2003.fmri",
    "Holistic": "faces.holistic",
    "Invariance": "leibo2011.invariance",
    "Inversion": "rosen2003.inversion",
    "InversionCues": "faces.inversion_cues",
    "London": "scores.london.london",
    "Metamers": "probes.metamers",
    "NoiseReadings": "replicate.noise_readings",
    "NonshapeCues": "leibo2011.nonshape_cues",
    "Objects92": "scores.objects92",
    "Observer": "parts.observers",
    "Pooling": "parts.pooling",
    "Preferred": "probes.preferred",
    "Rdm": "scores.rdm",
    "Replicate": "replicate.replicate",
    "Robustness": "replicate.robustness",
    "Rotation": "rosen2003.rotation",
    "Rsa": "tools.rsa",
    "Score": "scores.score",
    "Stimuli": "tools.stimuli",
    "Training": "faces.training",
    "TransformSpecificity": "leibo2011.transform_specificity",
}

__all__ = ["Result", "Study", *_MODULES]


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
