"""`+experiment=invariance`: the same-different task of Leibo, Mutch & Poggio (2011)."""

from itertools import chain
from typing import Annotated, Any, Literal, Self

import numpy as np
import pandas as pd
import xarray as xr
from pydantic import Field, model_validator

from cortex.settings import Levels
from cortex.stimuli import Faces, Scene, Stimulus
from cortex.stimuli.stimulus import Photographs
from cortex.store.explanation import Explanation
from cortex.studies.leibo2011 import explanations
from cortex.studies.leibo2011.early_layers import layer_distances
from cortex.studies.leibo2011.photograph_scores import score_photographs
from cortex.studies.leibo2011.protocol import (
    RADIUS_UNITS,
    PosterStudy,
    Series,
    over_splits,
    pictured,
    stack,
)
from cortex.studies.leibo2011.rules import c3_gain, extreme_checks, translation_checks
from cortex.studies.parts.object_study import EXPRESSION_SETTINGS
from cortex.studies.parts.people import OnPeople
from cortex.studies.parts.transformations import step_names
from cortex.studies.study import Defaults, Plates

# Objects are drawn this much smaller when they move or grow, so that they stay in the frame.
ROOM = 0.5


class Invariance(PosterStudy, OnPeople):
    """Invariance, layer by layer

    Pixels, C1, C2, S3 and C3 in the same-different task, over a growing range of views, lamps or
    strengths of expression.

    Attributes:
        stimulus: A 3-D class, or photographs with the label `identity`.
        n_templates: How many objects or people are templates in each split. With photographs, None
            is half of the people.
        tested: The transformation under test. None is the one that is pooled over, or else
            viewpoint.
        shifts: The shifts in the test of translation, as shares of the image's width.
        octaves: The changes of size in the test of scale. One octave doubles it.
        n_photographs: The most photographs that are taken of one person.
    """

    rendered_only = ("views", "lamps", "shifts", "octaves", "n_objects", *EXPRESSION_SETTINGS)
    photographs_only = ("n_photographs",)

    stimulus: Stimulus  # type: ignore[assignment]
    n_templates: Annotated[int, Field(ge=2)] | None = PosterStudy.model_fields[
        "n_templates"
    ].default  # type: ignore[assignment]
    tested: Literal["viewpoint", "illumination", "expression"] | None = None
    shifts: Levels[Annotated[float, Field(gt=0, le=0.25)]] = tuple(
        n / 128 for n in (1, 2, 4, 8, 12, 16)
    )
    octaves: Levels[Annotated[float, Field(ge=-1, le=1)]] = (-0.5, -0.25, -0.125, 0.125, 0.25, 0.5)
    n_photographs: int = Field(100, ge=2, le=1000)

    @classmethod
    def defaults(cls, stimulus: Any, features: Any, given: Defaults) -> Defaults:
        return {"n_templates": None} if isinstance(stimulus, Photographs) else {}

    @model_validator(mode="after")
    def _layer_names_differ(self) -> Self:
        if shared := {"s3", "c3"} & {*self.features.below_output, self.features.output}:
            raise ValueError(
                f"both the features and the units above them have a layer {min(shared)}. "
                "Choose a lower features.layer, or another network"
            )
        return self

    def run(self) -> xr.Dataset:
        if isinstance(self.stimulus, Photographs):
            return score_photographs(self, self.people, self.tested)
        test = self.series(self.tested or self.usual_test)
        templates, objects = self.series(self.pooling.over), test.renderings.objects
        early = self.features.below_output
        distances = self._early(test, early, test.scene([0]), test.scene(test.steps)) | {
            self.features.output: self.output_distances(test),
            "s3": self.unit_distances(templates, test, pooled=False),
            "c3": self.unit_distances(templates, test),
        }
        by_radius = stack("layer", {k: self.by_radius(d, test) for k, d in distances.items()})
        by_step = stack(
            "layer", {k: self.by_step(d, test.steps, "step") for k, d in distances.items()}
        )

        shifts, octaves = np.array(self.shifts), np.setdiff1d(self.octaves, 0)
        small = ROOM * objects.scale
        moved, change = self._affine(
            test, "shift", shifts * objects.size, scale=small, x=np.r_[0, 2 * shifts]
        )
        scaled, _ = self._affine(test, "octave", octaves, scale=small * 2 ** np.r_[0, octaves])
        # The poster moved the lamp for faces alone.
        relit_faces = test.over == "illumination" and isinstance(self.stimulus, Faces)
        extremes = self.tests("P5") and (test.over == "viewpoint" or relit_faces)
        checks = chain(
            translation_checks(self.resampled(change)) if self.tests("P1") else [],
            extreme_checks(self.resampled(by_step), test.over) if extremes else [],
        )
        return (
            xr.merge(
                [
                    over_splits(by_radius),
                    over_splits(by_step, "step_auc", "step_sd"),
                    c3_gain(self.resampled(by_radius), self.features.output),
                    moved,
                    scaled,
                    self.verdicts(checks),
                ],
                join="exact",
            )
            .merge(pictured("series", {test.over: test}))
            .assign(step_name=("step", step_names(objects, test.over, by_step["step"].values)))
            .assign_attrs(
                tested=test.over,
                summary=f"AUC under changes of {test.over} within each radius, in "
                f"{RADIUS_UNITS[test.over]}, with the SD over splits into templates and test "
                "objects.",
            )
        )

    def explain(self, results: xr.Dataset) -> Explanation:
        return explanations.invariance(self, results)

    @staticmethod
    def draw(results: xr.Dataset) -> Plates:
        from cortex.studies.leibo2011.figures import invariance

        return invariance(results)

    def table(self, results: xr.Dataset) -> pd.DataFrame:
        return results[["auc", "sd"]].to_dataframe(["layer", "radius"])

    def _early(
        self, test: Series, layers: tuple[str, ...], studied: Scene, tested: Scene
    ) -> dict[str, np.ndarray]:
        if not layers:
            return {}
        distances = layer_distances(test.renderings, layers, test.identities, studied, tested)
        return dict(zip(layers, map(self.among_tests, distances), strict=True))

    def _affine(
        self, test: Series, dim: str, amounts: np.ndarray, **settings: float | np.ndarray
    ) -> tuple[xr.Dataset, xr.DataArray]:
        """S2 and C2, or their like, as objects move or grow: the AUC, and how far each changes.

        Entry 0 of the `settings` is the studied image. The unit of change is the median distance
        between two different objects there.
        """
        objects = test.renderings.objects
        layers = tuple(dict.fromkeys((self.encoder.retinotopic, self.features.output)))
        studied = objects.scene(scale=ROOM * objects.scale)
        distances = self._early(test, layers, studied, objects.scene(**settings))
        steps, scores, changes = np.r_[0, amounts], {}, {}
        for layer, d in distances.items():
            scores[layer] = self.by_step(d, steps, dim)
            between = np.median(d[..., 0][:, ~np.eye(d.shape[1], dtype=bool)])
            own = np.sqrt(np.einsum("sttv->stv", d)[..., 1:] / between)
            changes[layer] = xr.DataArray(own, {dim: amounts}, ("split", "test", dim))
        change = stack("stage", changes)
        results = over_splits(stack("stage", scores), f"{dim}_auc", f"{dim}_sd")
        return results.merge(over_splits(change, f"{dim}_change", f"{dim}_change_sd")), change
