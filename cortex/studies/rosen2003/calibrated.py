"""The stimuli that `+experiment=calibrate` chose: the defaults of the thesis's experiments."""

from typing import Any

import jax.numpy as jnp
import numpy as np

from cortex.model import TunedUnits
from cortex.settings import TARGET, overlay, unchecked
from cortex.stimuli import Cars, Faces, Stimulus
from cortex.studies.parts.templates import Templates
from cortex.studies.parts.widths import EXPERT_AFFERENTS
from cortex.studies.rosen2003.claims import CLAIMS
from cortex.studies.rosen2003.rules import FMRI_SETTINGS
from cortex.studies.study import Defaults, Study

# The slow tests check that these still beat their neighbours in the calibration's grid.
CALIBRATED: dict[type, dict[str, float]] = {
    Faces: {"gamma": 1, "spread": 2, "lamp_elevation": 8},
    Cars: {"gamma": 2, "spread": 0.5, "lamp_elevation": 50},
}
FITTED_PARTS = {Faces: {f"T2.{name}" for name in FMRI_SETTINGS}, Cars: {"T9.expert"}}
STRANGERS = 18


class OnCalibratedStimuli(Study):
    """Makes the calibrated faces and cars an experiment's defaults, and says when it has them."""

    claims = CLAIMS

    @classmethod
    def groups(cls, given: Defaults) -> Defaults:
        chosen = unchecked(overlay({TARGET: Faces}, given.get("stimulus", {})))
        return {"stimulus": CALIBRATED.get(type(chosen), {})}

    def fitted_parts(self) -> set[str]:
        return FITTED_PARTS[type(self.stimulus)] if is_calibrated(self.stimulus) else set()

    def describe_stimulus(self) -> str:
        if not is_calibrated(self.stimulus):
            return super().describe_stimulus()
        return f"The {calibrated_words(type(self.stimulus))}, calibrated to the thesis's numbers."


def is_calibrated(stimulus: Stimulus) -> bool:
    """Whether a stimulus has the three settings that the calibration chose."""
    settings = CALIBRATED.get(type(stimulus), {})
    return bool(settings) and all(getattr(stimulus, name) == settings[name] for name in settings)


def uncalibrated(stimulus: Any) -> Any:
    """The stimulus with its class's own values of the calibrated settings."""
    cls = type(stimulus)
    return stimulus.replace(**{name: cls.setting(name, {}) for name in CALIBRATED.get(cls, {})})


def calibrated_words(cls: type) -> str:
    """The calibrated stimuli of one class, in words."""
    gamma, spread, lamp = CALIBRATED[cls].values()
    name = cls.__name__.lower()
    return f"{name} have gamma {gamma:g}, spread {spread:g} and the lamp at {lamp:g} degrees"


def spread_in_c2(templates: Templates) -> float:
    """The median squared distance from a new upright object to the templates, for the expert."""
    study = templates.study
    # With the inverted ones, this is the cache entry that the fMRI experiment makes anyway.
    strangers, _ = study.renderings.upright_and_inverted(study.identities("test", STRANGERS))
    units = TunedUnits.tune(templates.population.templates[:, 0], EXPERT_AFFERENTS, 1.0)
    return float(np.median(units.squared_distance(jnp.asarray(strangers))))
