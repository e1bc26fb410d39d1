"""`+experiment=class_specificity`: the 3 x 3 panel of Leibo, Mutch & Poggio (2011)."""

from pathlib import Path
from typing import Any, Self

import pandas as pd
import xarray as xr
from pydantic import model_validator

from cortex.settings import Named
from cortex.stimuli import Cars, Faces, ObjectClass, Paperclips, Pyramids, Spikes
from cortex.store.explanation import Explanation
from cortex.store.files import write_table
from cortex.studies.leibo2011 import explanations
from cortex.studies.leibo2011.claims import CLASSES
from cortex.studies.leibo2011.protocol import SHAPE_ALONE, PosterStudy, over_splits, pictured
from cortex.studies.leibo2011.rules import c3_gain, gain_checks
from cortex.studies.leibo2011.sharing import COLUMNS, PAIR, template_sharing
from cortex.studies.parts.object_study import matching
from cortex.studies.study import Defaults, Plates


class ClassSpecificity(PosterStudy):
    """Class specificity of invariance

    Templates of each class, tested on each class.

    Attributes:
        others: The classes besides the stimulus, by name.
        sharing: Whether to ask too if the templates alone foretell each pair's gain.
        more: The further classes that `sharing` adds.
    """

    others: Named[ObjectClass]
    sharing: bool = False
    more: Named[ObjectClass]

    @classmethod
    def defaults(cls, stimulus: Any, features: Any, given: Defaults) -> Defaults:
        more = matching(stimulus, Faces, Cars, Paperclips)
        more["faces"] |= {cue: False for cue in SHAPE_ALONE if cue in Faces.model_fields}
        return {"others": matching(stimulus, Spikes, Pyramids), "more": more}

    @model_validator(mode="after")
    def _can_compare(self) -> Self:
        self.check_sizes("others", self.others)
        self.check_sizes("more", self.more if self.sharing else {})
        if self.sharing and len(self.steps(self.pooling.over)) < 2:
            raise ValueError(
                "sharing compares how templates change, so it needs pooling=viewpoint or "
                "pooling=illumination, with two or more views or lamps"
            )
        return self

    def run(self) -> xr.Dataset:
        crossed = self.classes(self.others)
        panel = [name for name, objects in crossed.items() if isinstance(objects, CLASSES)]
        classes = self.classes(self.others, self.more if self.sharing else {})
        tests = {name: self.series(self.usual_test, objects) for name, objects in classes.items()}
        templates = {
            name: self.series(self.pooling.over, objects) for name, objects in classes.items()
        }
        scores = self.crossed("template_class", templates, "test_class", tests)
        # The poster's claim is about its own panel; nothing is expected to help with paperclips.
        claimed = scores.sel(template_class=panel, test_class=panel)
        checks = gain_checks("P3", "{} templates, {} tested", self.resampled(claimed))
        sharing = template_sharing(self, templates, scores) if self.sharing else xr.Dataset()
        summary = (
            "AUC within each radius, in degrees, with the SD over splits into templates and test "
            f"objects. {sharing.attrs.get('summary', '')}"
        )
        return (
            over_splits(scores)
            .merge(c3_gain(self.resampled(scores), self.features.output))
            .merge(sharing)
            .merge(self.verdicts(checks if len(panel) > 1 else []))
            .merge(pictured("test_class", tests))
            .assign_attrs(sharing.attrs, tested=self.usual_test, summary=summary.strip())
        )

    def write(self, folder: Path) -> xr.Dataset:
        results = self.run()
        if self.sharing:
            write_table(results[COLUMNS].to_dataframe(PAIR).reset_index(), folder / "sharing.csv")
        return results

    def explain(self, results: xr.Dataset) -> Explanation:
        return explanations.class_specificity(self, results)

    @staticmethod
    def draw(results: xr.Dataset) -> Plates:
        from cortex.studies.leibo2011.figures import class_specificity

        return class_specificity(results)

    def table(self, results: xr.Dataset) -> pd.DataFrame:
        return results[["auc", "sd"]].to_dataframe(
            ["template_class", "test_class", "layer", "radius"]
        )
