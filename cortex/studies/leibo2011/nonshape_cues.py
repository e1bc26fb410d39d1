"""`+experiment=nonshape_cues`: the first simulation of Leibo, Mutch & Poggio (2011)."""

from typing import Self

import pandas as pd
import xarray as xr
from pydantic import model_validator

from cortex.settings import Count
from cortex.stats.intervals import summarise
from cortex.stimuli import Faces, ObjectClass
from cortex.store.explanation import Explanation
from cortex.studies.leibo2011 import explanations
from cortex.studies.leibo2011.protocol import (
    SHAPE_ALONE,
    PosterStudy,
    Radii,
    over_splits,
    pictured,
    stack,
)
from cortex.studies.leibo2011.rules import cue_checks
from cortex.studies.parts.transformations import Angles
from cortex.studies.study import Defaults, Plates

CUES = {
    "shape": {"skin_tone": False, "hair": False},
    "skin": {"skin_tone": True, "hair": False},
    "skin_hair": {"skin_tone": True, "hair": True},
}


class NonshapeCues(PosterStudy):
    """Skin and hair as cues across views

    C2 alone, with few patches, on faces that differ in shape, then in skin tone and hair too.

    Attributes:
        n_patches: The default size of the features' dictionary.
        views: The turns from the front, in degrees, that are tested.
        radii: The ranges of those turns that are scored.
    """

    no_pooling = "this experiment reads the features, below the pooled units"

    n_patches: Count = 25
    views: Angles = tuple(range(-90, 95, 5))
    radii: Radii = (30, 60, 90)

    @classmethod
    def groups(cls, given: Defaults) -> Defaults:
        groups = super().groups(given)
        groups["features"]["n_patches"] = cls.setting("n_patches", given)
        # On black, skin tone is a gain, which the model ignores.
        return groups | {"stimulus": SHAPE_ALONE | {"background": 0.5}}

    @model_validator(mode="after")
    def _has_skin_and_hair(self) -> Self:
        if not isinstance(self.stimulus, Faces):
            name = type(self.stimulus).__name__.lower()
            raise ValueError(
                f"{name} have no skin or hair, so this experiment needs stimulus=faces"
            )
        if self.stimulus.model_dump(include=set(CUES["shape"])) != CUES["shape"]:
            raise ValueError("this experiment switches stimulus.skin_tone and stimulus.hair itself")
        return self

    def with_cues(self, name: str) -> ObjectClass:
        """The faces of one of `CUES`."""
        return self.stimulus.replace(**CUES[name])

    def run(self) -> xr.Dataset:
        series = {name: self.series("viewpoint", self.with_cues(name)) for name in CUES}
        scores = stack(
            "cues",
            {k: self.by_radius(self.output_distances(s), s) for k, s in series.items()},
        )
        auc = self.resampled(scores)
        gains = auc.mean("radius").diff("cues").rename(cues="added_cue")
        return (
            over_splits(scores)
            .merge(summarise(gains.assign_coords(added_cue=["skin tone", "hair"]), "cue_gain"))
            .merge(self.verdicts(cue_checks(auc)))
            .merge(pictured("cues", series))
            .assign_attrs(
                summary=f"AUC of {series['shape'].studied.shape[-1]:,} features within each "
                "radius, in degrees. "
                f"The background is grey level {self.stimulus.background:g}: on black, features "
                "that ignore a gain could see skin tone only against the eyes and hair."
            )
        )

    def explain(self, results: xr.Dataset) -> Explanation:
        return explanations.nonshape_cues(self, results)

    @staticmethod
    def draw(results: xr.Dataset) -> Plates:
        from cortex.studies.leibo2011.figures import nonshape_cues

        return nonshape_cues(results)

    def table(self, results: xr.Dataset) -> pd.DataFrame:
        return results[["auc", "sd"]].to_dataframe(["cues", "radius"])
