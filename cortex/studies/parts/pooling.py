"""The `pooling` config group, and the units that it builds from templates."""

from typing import Literal, Self

import equinox as eqx
import numpy as np
from jaxtyping import Array, ArrayLike, Float, Int
from pydantic import Field, model_validator

from cortex.compiling import quick_jit
from cortex.errors import UserError
from cortex.model import PooledUnits, TunedUnits
from cortex.model.units import Rule
from cortex.settings import Settings
from cortex.studies.parts.widths import Widths

Transformation = Literal["none", "viewpoint", "illumination", "expression"]


class Pooling(Settings):
    """The transformation that each template object is stored under, and how its units combine.

    Attributes:
        over: `none`, `viewpoint`, `illumination` or `expression`.
        rule: How one template's units combine: `max`, `least_squares` or `pca`.
        ridge: Damps the weights of `least_squares` and `pca`.
        n_components: How many components `pca` keeps. None keeps them all.
    """

    over: Transformation = "none"
    rule: Rule = "max"
    ridge: float = Field(0.0, ge=0)
    n_components: int | None = Field(None, ge=1, le=1000)

    @model_validator(mode="after")
    def _options_have_meaning(self) -> Self:
        if self.ridge and self.rule == "max":
            raise ValueError("ridge acts only with rule=least_squares or rule=pca")
        if self.n_components and self.rule != "pca":
            raise ValueError("n_components acts only with rule=pca")
        return self

    def check_steps(self, n_steps: int) -> None:
        """Refuse a rule that has no meaning for objects stored at this many views or lamps."""
        if self.rule == "pca" and n_steps < 2:
            raise UserError(
                "pooling.rule=pca finds no components in one image of each template. Choose "
                "pooling=viewpoint or pooling=illumination, with two or more views or lamps."
            )
        if (self.n_components or 0) > n_steps:
            raise UserError(
                f"pooling.n_components ({self.n_components}) exceeds the {n_steps} images stored "
                "of each template. Lower it, or set it to null for all."
            )


class Population(eqx.Module):
    """Stored templates, from which units of any tuning are made."""

    templates: Float[np.ndarray, "object view feature"]
    widths: Widths
    pooling: Pooling = eqx.field(static=True)

    def __check_init__(self) -> None:
        self.pooling.check_steps(self.templates.shape[-2])

    def units(self, n_afferents: Int[ArrayLike, ""], sigma: Float[ArrayLike, ""]) -> PooledUnits:
        """One unit per object. `sigma` is on the scale of the thesis's hardwired features."""
        return PooledUnits.tune(
            self.templates,
            n_afferents,
            self.widths(n_afferents, sigma),
            baseline=self.widths.baseline,
            **self.pooling.model_dump(exclude={"over"}),
        )

    def unpooled(self) -> "Population":
        """The same templates, with a unit for every view of every object."""
        views = self.templates.reshape(-1, 1, self.templates.shape[-1])
        return Population(views, self.widths, Pooling())


def median_width(templates: Float[np.ndarray, "*axes feature"]) -> Widths:
    """The poster's widths, which are multiples of the median distance between stored views."""
    views = templates.reshape(-1, templates.shape[-1])
    squared = np.asarray(_squared_distances(views))
    median = np.median(squared[~np.eye(len(views), dtype=bool)])
    if not median > 0:
        raise UserError("The templates all look alike to the model, so no tuning width suits them.")
    return Widths.fixed(float(np.sqrt(median)))


@quick_jit
def _squared_distances(views: Float[Array, "view feature"]) -> Float[Array, "view view"]:
    return TunedUnits.tune(views, views.shape[-1], 1.0).squared_distance(views)
