"""What objects are put through, step by step: turns, lamp elevations and expressions."""

from collections.abc import Sequence
from typing import Annotated, Any

import numpy as np
from jaxtyping import Float
from pydantic import AfterValidator, Field

from cortex.settings import Levels
from cortex.stimuli import ObjectClass, Scene
from cortex.stimuli.object_class import MAX_EXPRESSION_STRENGTH
from cortex.studies.parts.pooling import Transformation
from cortex.tasks.same_different import wrapped

Degrees = Annotated[float, Field(ge=-360, le=360)]
# Distances from the standard view go by size, so 330 has to count as -30.
Angles = Levels[Annotated[Degrees, AfterValidator(wrapped)]]
Strengths = Levels[Annotated[float, Field(gt=0, le=MAX_EXPRESSION_STRENGTH)]]

# A step of expression is one number, like an angle: its strength in percent, plus this much for
# each place that the expression has in its class's list. So 0 is neutral.
PER_EXPRESSION = 1000


def expression_steps(
    objects: ObjectClass, names: Sequence[str], strengths: Sequence[float]
) -> tuple[float, ...]:
    """Neutral, and then each of the other expressions at each strength."""
    places = [objects.expressions.index(name) for name in dict.fromkeys(names)]
    others = (PER_EXPRESSION * i + round(100 * s, 2) for i in places if i for s in strengths)
    return 0.0, *others


def magnitudes(over: Transformation, steps: Any) -> Float[np.ndarray, " step"]:
    """How far each step is from the studied image: in degrees, or in percent of an expression."""
    return np.round(np.mod(steps, PER_EXPRESSION), 2) if over == "expression" else np.abs(steps)


def step_names(objects: ObjectClass, over: Transformation, steps: Any) -> list[str]:
    """Each step in words."""
    if over != "expression":
        return [f"{step:g}°" for step in steps]
    places, percents = np.divmod(steps, PER_EXPRESSION)
    return [
        f"{objects.expressions[int(place)]} {percent:g}%".removesuffix(" 0%")
        for place, percent in zip(places, percents, strict=True)
    ]


def transformed(
    objects: ObjectClass, over: Transformation, steps: Sequence[float] | np.ndarray
) -> Scene:
    """The standard scene at each step of a transformation."""
    amounts = np.asarray(steps, float)
    if over == "illumination":
        return objects.scene(lamp_elevation=amounts)
    if over == "expression":
        places, percents = np.divmod(amounts, PER_EXPRESSION)
        return objects.scene(expression=places.astype(int), expression_strength=percents / 100)
    return objects.scene(yaw=objects.yaw + amounts)
