"""Experiments on 3-D objects, which can be morphed, turned and relit."""

from collections.abc import Sequence
from functools import cached_property
from typing import Annotated, Self

import numpy as np
from jaxtyping import Float
from pydantic import AfterValidator, Field, field_validator, model_validator

from cortex.settings import Levels
from cortex.stimuli import ObjectClass, Scene
from cortex.studies.encoder import Encoder
from cortex.studies.pooling import Transformation
from cortex.studies.study import Study
from cortex.tasks.same_different import wrapped

Degrees = Annotated[float, Field(ge=-360, le=360)]
# Distances from the standard view go by size, so 330 has to count as -30.
Angles = Levels[Annotated[Degrees, AfterValidator(wrapped)]]


class RenderedStudy(Study):
    """`views` are turns from the standard yaw and `lamps` are lamp elevations, in degrees."""

    stimulus: ObjectClass
    views: Angles
    lamps: Angles

    @field_validator("stimulus", mode="before")
    @classmethod
    def _must_be_rendered(cls, stimulus: object) -> object:
        if not isinstance(stimulus, ObjectClass):
            raise ValueError(
                "photographs cannot be morphed, turned or relit, so this experiment needs a 3-D "
                "class such as stimulus=faces; inversion, invariance, extract and rsa take a folder"
            )
        return stimulus

    @model_validator(mode="after")
    def _can_be_rendered_and_pooled(self) -> Self:
        self.check_size("stimulus", self.stimulus)
        if not self.no_pooling:
            self.pooling.check_steps(len(self.steps(self.pooling.over)))
        return self

    @cached_property
    def encoder(self) -> Encoder:
        return Encoder(self.stimulus, self.model, self.cache)

    def identities(self, purpose: str, n: int) -> Float[np.ndarray, "n parameter"]:
        """`n` objects, disjoint from those drawn for any other purpose."""
        return self.stimulus.sample(self.rng(purpose), n)

    def classes(self, *others: dict[str, ObjectClass]) -> dict[str, ObjectClass]:
        """The stimulus, then the other classes. Of those that share a name, the first counts."""
        found = {type(self.stimulus).__name__.lower(): self.stimulus}
        for group in others:
            found |= {name: objects for name, objects in group.items() if name not in found}
        return found

    def check_sizes(self, setting: str, classes: dict[str, ObjectClass]) -> None:
        """As `check_size`, for the other classes in a setting."""
        for name, objects in classes.items():
            self.check_size(f"{setting}.{name}", objects)

    def steps(self, over: Transformation) -> tuple[float, ...]:
        """The amounts of a transformation that templates are stored at."""
        return {"none": (0.0,), "viewpoint": self.views, "illumination": self.lamps}[over]


def transformed(
    objects: ObjectClass, over: Transformation, steps: Sequence[float] | np.ndarray
) -> Scene:
    """The standard scene at each step of a transformation."""
    amounts = np.asarray(steps, float)
    if over == "illumination":
        return objects.scene(lamp_elevation=amounts)
    return objects.scene(yaw=objects.yaw + amounts)
