"""`+experiment=transform_specificity`: the 2 x 2 panel of Leibo, Mutch & Poggio (2011)."""

from typing import Final, Literal

import pandas as pd
import xarray as xr

from cortex.settings import OneOrMore
from cortex.store.explanation import Explanation
from cortex.studies.leibo2011 import explanations
from cortex.studies.leibo2011.protocol import PosterStudy, Series, over_splits, pictured
from cortex.studies.leibo2011.rules import c3_gain, gain_checks
from cortex.studies.study import Plates

POSTERS: Final = ("viewpoint", "illumination")


class TransformSpecificity(PosterStudy):
    """Transformation specificity of invariance

    Units pooled over each transformation, tested under each.

    Attributes:
        transformations: Any of `viewpoint`, `illumination` and `expression`. The poster has the
            first two.
    """

    no_pooling = "this experiment pools over each of its transformations in turn"

    transformations: OneOrMore[Literal["viewpoint", "illumination", "expression"]] = POSTERS

    def run(self) -> xr.Dataset:
        series: dict[str, Series] = {over: self.series(over) for over in self.transformations}
        scores = self.crossed("pooled", series, "tested", series)
        claimed = (
            scores.sel(pooled=[*POSTERS], tested=[*POSTERS]) if {*POSTERS} <= {*series} else None
        )
        wording = "pooled over {}, tested on {}"
        checks = [] if claimed is None else gain_checks("P4", wording, self.resampled(claimed))
        percent = " or percent of an expression" if "expression" in series else ""
        return (
            over_splits(scores)
            .merge(c3_gain(self.resampled(scores), self.features.output))
            .merge(self.verdicts(checks))
            .merge(pictured("tested", series))
            .assign_attrs(
                summary=f"AUC within each radius, in degrees{percent}, with the SD over splits "
                "into templates and test objects."
            )
        )

    def explain(self, results: xr.Dataset) -> Explanation:
        return explanations.transform_specificity(self, results)

    @staticmethod
    def draw(results: xr.Dataset) -> Plates:
        from cortex.studies.leibo2011.figures import transform_specificity

        return transform_specificity(results)

    def table(self, results: xr.Dataset) -> pd.DataFrame:
        return results[["auc", "sd"]].to_dataframe(["pooled", "tested", "layer", "radius"]).dropna()
