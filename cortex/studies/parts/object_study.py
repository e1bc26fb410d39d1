"""Experiments on 3-D objects, which can be morphed, turned and relit."""

from collections.abc import Sequence
from typing import Annotated, Any, Self

import numpy as np
from jaxtyping import Float
from pydantic import AfterValidator, Field, field_validator, model_validator

from cortex.settings import TARGET, Levels, unchecked
from cortex.stimuli import ObjectClass, Scene
from cortex.stimuli.stimulus import Photographs
from cortex.studies.parts.pooling import Transformation
from cortex.studies.parts.renderings import Renderings
from cortex.studies.study import Study
from cortex.tasks.same_different import wrapped

Degrees = Annotated[float, Field(ge=-360, le=360)]
# Distances from the standard view go by size, so 330 has to count as -30.
Angles = Levels[Annotated[Degrees, AfterValidator(wrapped)]]


class ObjectStudy(Study):
    """`views` are turns from the standard yaw and `lamps` are lamp elevations, in degrees.

    Templates are stored at all of one or the other, if they are pooled. These are the thesis's.
    """

    stimulus: ObjectClass
    views: Angles = (0, -5, -10, -15, -25, -35, -40, -45)
    lamps: Angles = (-70, -50, -30, -10, 10, 30, 50, 70)

    @field_validator("stimulus", mode="before")
    @classmethod
    def _must_be_rendered(cls, stimulus: object) -> object:
        if isinstance(unchecked(stimulus), Photographs) and not cls.rendered_only:
            raise ValueError(
                "photographs cannot be morphed, turned or relit, so this experiment needs a 3-D "
                "class such as stimulus=faces; inversion, invariance, extract and rsa take a folder"
            )
        return stimulus

    @model_validator(mode="after")
    def _can_be_pooled(self) -> Self:
        if isinstance(self.stimulus, ObjectClass) and not self.no_pooling:
            self.pooling.check_steps(len(self.steps(self.pooling.over)))
        return self

    @property
    def renderings(self) -> Renderings:
        """The stimulus class as the encoder sees it."""
        return Renderings(self.stimulus, self.encoder, self.cache)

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


def matching(stimulus: Any, *classes: type[ObjectClass]) -> dict[str, dict[str, Any]]:
    """Defaults for further classes, by name, with the stimulus's size and background."""
    like = {name: getattr(stimulus, name, None) for name in ("size", "background")}
    return {cls.__name__.lower(): {TARGET: cls, **like} for cls in classes}


def transformed(
    objects: ObjectClass, over: Transformation, steps: Sequence[float] | np.ndarray
) -> Scene:
    """The standard scene at each step of a transformation."""
    amounts = np.asarray(steps, float)
    if over == "illumination":
        return objects.scene(lamp_elevation=amounts)
    return objects.scene(yaw=objects.yaw + amounts)
