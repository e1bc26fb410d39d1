"""`+experiment=transform_specificity`: the 2 x 2 panel of Leibo, Mutch & Poggio (2011)."""

import pandas as pd
import xarray as xr

from cortex.studies.leibo2011.protocol import PosterStudy, over_splits, pictured
from cortex.studies.study import Plates


class TransformSpecificity(PosterStudy):
    """Invariance is transformation-specific

    Units pooled over viewpoint or over illumination, tested under each.
    """

    no_pooling = "this experiment pools over both transformations in turn"

    def run(self) -> xr.Dataset:
        series = {
            "viewpoint": self.series("viewpoint"),
            "illumination": self.series("illumination"),
        }
        scores = self.crossed("pooled", series, "tested", series)
        return (
            over_splits(scores)
            .merge(self.verdicts(self.gain_checks("P4", "pooled over {}, tested on {}", scores)))
            .merge(pictured("tested", series))
            .assign_attrs(
                summary="AUC within each radius, in degrees, with the SD over splits into "
                "templates and test objects."
            )
        )

    @staticmethod
    def draw(results: xr.Dataset) -> Plates:
        from cortex.studies.leibo2011.figures import transform_specificity

        return transform_specificity(results)

    def table(self, results: xr.Dataset) -> pd.DataFrame:
        return results[["auc", "sd"]].to_dataframe(["pooled", "tested", "layer", "radius"]).dropna()
