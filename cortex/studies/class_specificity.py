"""`+experiment=class_specificity`: the 3 x 3 panel of Leibo, Mutch & Poggio (2011)."""

import pandas as pd
import xarray as xr

from cortex.stimuli import ObjectClass
from cortex.studies.claims import verdicts
from cortex.studies.poster import PosterStudy, over_splits, pictured


class ClassSpecificity(PosterStudy):
    """Invariance is class-specific

    Templates of each class, tested on each class: the stimulus and the `others`.
    """

    others: dict[str, ObjectClass]

    def run(self) -> xr.Dataset:
        own = type(self.stimulus).__name__.lower()
        classes = {own: self.stimulus} | {k: v for k, v in self.others.items() if k != own}
        tests = {name: self.series(self.usual_test, objects) for name, objects in classes.items()}
        templates = {
            name: self.series(self.pooling.over, objects) for name, objects in classes.items()
        }
        scores = self.crossed("template_class", templates, "test_class", tests)
        checks = self.gain_checks("P3", "{} templates, {} tested", scores)
        return (
            over_splits(scores)
            .merge(verdicts(checks if self.pooling.over == "viewpoint" else []))
            .merge(pictured("test_class", tests))
            .assign_attrs(
                tested=self.usual_test,
                summary="AUC within each radius, in degrees, with the SD over splits into "
                "templates and test objects.",
            )
        )

    def table(self, results: xr.Dataset) -> pd.DataFrame:
        return results[["auc", "sd"]].to_dataframe(
            ["template_class", "test_class", "layer", "radius"]
        )
