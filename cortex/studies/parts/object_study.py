"""Experiments on 3-D objects, which can be morphed, turned and relit."""

from typing import Any, Self

import numpy as np
from jaxtyping import Float
from pydantic import field_validator, model_validator

from cortex.errors import UserError
from cortex.settings import TARGET, OneOrMore, unchecked
from cortex.stimuli import ObjectClass
from cortex.stimuli.stimulus import Photographs
from cortex.studies.parts.pooling import Transformation
from cortex.studies.parts.renderings import Renderings
from cortex.studies.parts.transformations import Angles, Strengths, expression_steps
from cortex.studies.study import Study

EXPRESSION_SETTINGS = ("expressions", "expression_strengths")


class ObjectStudy(Study):
    """`views` are turns from the standard yaw and `lamps` are lamp elevations, in degrees.

    Templates are stored at all of one or the other, if they are pooled. These are the thesis's.
    Under `pooling=expression` they are stored neutral, and with each of `expressions` (None is all
    of the class's) at each of `expression_strengths`.
    """

    stimulus: ObjectClass
    views: Angles = (0, -5, -10, -15, -25, -35, -40, -45)
    lamps: Angles = (-70, -50, -30, -10, 10, 30, 50, 70)
    expressions: OneOrMore[str] | None = None
    expression_strengths: Strengths = (1.0,)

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
        if over == "expression":
            known = self.stimulus.expressions
            if not known:
                raise UserError("This stimulus has no expressions. Choose stimulus=faces.")
            if unknown := [name for name in self.expressions or () if name not in known]:
                raise UserError(
                    f"There is no expression {unknown[0]}. Choose from {', '.join(known)}."
                )
            names = self.expressions or known
            return expression_steps(self.stimulus, names, self.expression_strengths)
        return {"none": (0.0,), "viewpoint": self.views, "illumination": self.lamps}[over]


def matching(stimulus: Any, *classes: type[ObjectClass]) -> dict[str, dict[str, Any]]:
    """Defaults for further classes, by name, with the stimulus's size and background."""
    like = {name: getattr(stimulus, name, None) for name in ("size", "background")}
    return {cls.__name__.lower(): {TARGET: cls, **like} for cls in classes}
