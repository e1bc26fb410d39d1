"""The upright objects that the thesis's units are tuned to."""

from dataclasses import dataclass
from functools import cached_property
from typing import Annotated

import numpy as np
import xarray as xr
from jaxtyping import Float
from pydantic import Field

from cortex.encoders import Hardwired
from cortex.encoders.hmax_variant import is_published
from cortex.stimuli import Cars, Faces
from cortex.studies.parts.object_study import ObjectStudy
from cortex.studies.parts.pooling import Population
from cortex.studies.parts.transformations import transformed
from cortex.studies.parts.widths import Widths

THESIS_TEMPLATES = 182
TEMPLATES_SHOWN = 11

TemplateCount = Annotated[int, Field(ge=2, le=5000)]


@dataclass(frozen=True)
class Templates:
    """`n` objects, at every step of the study's pooling. Each `draw` has its own."""

    study: ObjectStudy
    n: int
    draw: str = ""

    @cached_property
    def identities(self) -> Float[np.ndarray, "object parameter"]:
        return self.study.identities(f"{self.draw}templates", self.n)

    @cached_property
    def population(self) -> Population:
        study, over = self.study, self.study.pooling.over
        scene = transformed(study.stimulus, over, study.steps(over))
        return self.stored(study.renderings.features(self.identities[:, None], scene))

    def stored(self, features: Float[np.ndarray, "object view feature"]) -> Population:
        """These features, with widths to suit. The thesis's sigmas are for its own conditions."""
        study = self.study
        literal = is_published(study.features, Hardwired) and isinstance(
            study.stimulus, Faces | Cars
        )
        identity = np.repeat(np.arange(self.n), features.shape[1])
        widths = Widths.of(features.reshape(len(identity), -1), identity, literal)
        return Population(features, widths, study.pooling)

    def pictures(self) -> xr.DataArray:
        """The first few, to show."""
        pictures = self.study.renderings.pictures(self.identities[:TEMPLATES_SHOWN])
        return xr.DataArray(pictures, dims=("template", "row", "col"))
