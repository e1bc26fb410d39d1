"""An experiment that is made of other experiments, each with its own stimulus and features."""

from typing import Any, ClassVar

from pydantic import field_validator

from cortex.encoders import Hardwired
from cortex.stimuli import Faces
from cortex.studies.study import SHARED, Defaults, Study


class PaperStudy(Study):
    """`parts` gives the default experiments by setting. They take its seed, cache and size."""

    no_pooling = "each experiment of the papers has its own pooling"
    parts: ClassVar[dict[str, dict[str, Defaults]]]

    @classmethod
    def defaults(cls, stimulus: Any, features: Any, given: Defaults) -> Defaults:
        shared = {name: cls.setting(name, given) for name in SHARED}
        size = {"size": getattr(stimulus, "size", None)}
        return {
            setting: {
                name: own | shared | {"stimulus": own.get("stimulus", {}) | size}
                for name, own in experiments.items()
            }
            for setting, experiments in cls.parts.items()
        }

    @field_validator("stimulus", "features")
    @classmethod
    def _papers_settings(cls, chosen: Any) -> Any:
        if chosen != (Faces(size=chosen.size) if type(chosen) is Faces else Hardwired()):
            setting, experiments = next(iter(cls.parts.items()))
            raise ValueError(
                "each experiment of the papers has its own stimulus and features. Only stimulus."
                f"size applies to all; change one as in {setting}.{next(iter(experiments))}."
                "stimulus.gamma=2"
            )
        return chosen
