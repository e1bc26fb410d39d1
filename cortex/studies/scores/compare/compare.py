"""`+experiment=compare`: one scorecard for several encoders, on the same stimuli."""

from collections.abc import Callable, Iterator, Mapping
from functools import cached_property, partial
from itertools import product
from typing import Any, Self

import numpy as np
import pandas as pd
import xarray as xr
from pydantic import Field, ValidationError, model_validator

from cortex.encoders import Features, Hardwired, Pixels, as_features
from cortex.progress import track
from cortex.settings import TARGET, Named, OneOrMore
from cortex.stimuli import Faces, ObjectClass, Spikes
from cortex.store.explanation import Explanation
from cortex.store.recent_images import remembering_images
from cortex.studies.faces.face_patches import FacePatches
from cortex.studies.faces.holistic import Holistic
from cortex.studies.faces.inversion_cues import USUAL_CRITERION, Criterion, InversionCues
from cortex.studies.leibo2011.class_specificity import ClassSpecificity
from cortex.studies.parts.object_study import matching
from cortex.studies.parts.pairs import PartnerCount, TargetCount
from cortex.studies.parts.templates import THESIS_TEMPLATES, TemplateCount
from cortex.studies.parts.transformations import Angles
from cortex.studies.scores.compare import measures
from cortex.studies.scores.compare.entries import (
    HMAX_TYPES,
    AtLayer,
    named_datasets,
    named_encoders,
    own_name,
)
from cortex.studies.scores.compare.explanation import explanation
from cortex.studies.scores.compare.measures import COLUMNS, MEASURES
from cortex.studies.scores.dataset import Dataset
from cortex.studies.scores.score import Score
from cortex.studies.study import SHARED, Defaults, Plates, Study

Measure = Callable[[Features], xr.Dataset]


class Compare(Study):
    """One scorecard for several models

    Every encoder takes the same trials, through the experiments that the measures come from.

    Attributes:
        stimulus: Changes to the faces. What is left unset is as each experiment has it.
        features: One more encoder. If it is chosen, `encoders` is empty by default.
        encoders: Names, or a mapping from your own names to encoders. A name is `hardwired`,
            `learned`, `natural`, `face_patches` or a network's in timm, which ends in `:random`
            for its untrained twin. The default is the first four. Pixels are always added.
        layers: Each encoder is read at those of these layers that it has, or else at its output.
        datasets: Options of `score`, whose scores are added: names, or their settings by name.
        other_class: The objects whose templates are the control for those of faces.
        views: The turns, in degrees, over which view tolerance is tested and templates are stored.
        n_objects: How many faces, and other objects, test view tolerance. A third are templates.
        criterion: The upright accuracy at which the inversion effects of the models are compared.
        n_templates: How many faces the expert stores for the inversion effect.
        n_targets: How many faces the expert studies.
        n_partners: How many other faces each of those is morphed with.
        n_sets: How many sets of faces the composite and Thatcher effects are measured on.
    """

    no_pooling = "each measure has its own pooling"

    stimulus: Faces
    encoders: Named[Features]
    layers: OneOrMore[str] | None = None
    datasets: Named[Dataset] = Field({})
    other_class: ObjectClass
    views: Angles = tuple(range(-90, 91, 10))
    n_objects: int = Field(30, ge=9, le=100)  # a correlation needs three templates
    criterion: Criterion = USUAL_CRITERION
    n_templates: TemplateCount = THESIS_TEMPLATES
    n_targets: TargetCount = 10
    n_partners: PartnerCount = 8
    n_sets: TargetCount = 32

    @classmethod
    def completed(cls, given: Defaults) -> Defaults:
        given = given | {"datasets": named_datasets(given.get("datasets"))}
        if isinstance(own := given.get("encoders"), Mapping):
            # As encoders, models and functions replace the defaults, as any finished objects do.
            given["encoders"] = {name: as_features(one) for name, one in own.items()}
        completed = super().completed(given)
        return completed | {"encoders": named_encoders(completed["encoders"])}

    @classmethod
    def defaults(cls, stimulus: Any, features: Any, given: Defaults) -> Defaults:
        encoders = {} if _was_chosen(features) else HMAX_TYPES
        return {"encoders": encoders, "other_class": matching(stimulus, Spikes)["spikes"]}

    @model_validator(mode="after")
    def _has_meaning(self) -> Self:
        if not isinstance(self.encoders.get("pixels", Pixels()), Pixels):
            raise ValueError("encoders.pixels has the name of the baseline; choose another")
        known = dict.fromkeys(layer for one in self.contestants.values() for layer in one.layers)
        if unknown := [name for name in self.layers or () if name not in known]:
            raise ValueError(f"no encoder has a layer {unknown[0]}. Choose from {', '.join(known)}")
        if not any(self.views):
            raise ValueError("views needs an angle other than 0")
        try:
            for features in self.contestants.values():
                self.recording.replace(features=features)
                self.poster.replace(features=features)
            _ = self.cues, self.holistic, list(self._scores())
        except ValidationError as error:
            raise ValueError(error.errors()[0]["msg"].removeprefix("Value error, ")) from error
        return self

    def as_config(self) -> dict[str, Any]:
        config, given = super().as_config(), {TARGET, *self.stimulus.given()}
        # The others have no one value here, since each experiment has its own defaults for them.
        return config | {"stimulus": {k: v for k, v in config["stimulus"].items() if k in given}}

    @property
    def contestants(self) -> dict[str, Features]:
        """Pixels, the `encoders`, and any that was chosen with `features`."""
        found = {"pixels": Pixels()} | self.encoders
        if _was_chosen(self.features):
            name = own_name(self.features)
            found[f"{name} (features)" if name in found else name] = self.features
        return found

    def layers_of(self, features: Features) -> list[str]:
        """The layers at which one encoder is read. The baseline stands for everybody's pixels."""
        above = [name for name in features.layers if name != "pixels"]
        return [name for name in above if name in (self.layers or ())] or [features.output]

    @cached_property
    def cues(self) -> InversionCues:
        return InversionCues(
            **self._passed_on("criterion", "n_templates", "n_targets", "n_partners")
        )

    @cached_property
    def poster(self) -> ClassSpecificity:
        return ClassSpecificity(
            **self._passed_on("views", "n_objects"),
            others={"other": self.other_class},
            n_templates=self.n_objects // 3,
            radii=[180],
        )

    @cached_property
    def recording(self) -> FacePatches:
        return FacePatches(**self._passed_on())

    @cached_property
    def holistic(self) -> Holistic:
        # Its readers of patches go unused, so they must set no limit on the size.
        return Holistic(**self._passed_on(), n_targets=self.n_sets, patch_sizes=[1])

    @cached_property
    def holistic_trials(self) -> measures.HolisticTrials:
        return measures.HolisticTrials(self.holistic)

    def run(self) -> xr.Dataset:
        # The data sets come first, since a missing one should stop the run at once.
        rows = [row for score in self._scores() for row in _scored(*score)]
        entries = {
            (name, layer): one if layer == one.output else AtLayer(features=one, layer=layer)
            for name, one in self.contestants.items()
            for layer in self.layers_of(one)
        }
        tests: list[Measure] = [
            partial(measures.inversion, self.cues),
            partial(measures.view_tolerance, self.poster),
            partial(measures.mirror_symmetry, self.recording),
            self.holistic_trials,
        ]
        with remembering_images():
            for test, entry in track(
                product(tests, entries), len(tests) * len(entries), "measures"
            ):
                rows.append((entry, test(entries[entry]).reset_coords(drop=True)))
        names = [*MEASURES, *(str(n) for _, row in rows for n in row["measure"].values)]
        by_entry = [
            xr.concat([row for own, row in rows if own == entry], "measure").reindex(
                measure=list(dict.fromkeys(names))
            )
            for entry in entries
        ]
        encoders, layers = zip(*entries, strict=True)
        results = xr.concat(by_entry, "entry").assign_coords(
            encoder=("entry", list(encoders)), layer=("entry", list(layers))
        )
        return results.assign_attrs(summary=_summary(results))

    def table(self, results: xr.Dataset) -> pd.DataFrame:
        frame = results[COLUMNS].to_dataframe(["entry", "measure"]).reset_index()
        return frame.set_index(["encoder", "layer", "measure"])[COLUMNS]

    def explain(self, results: xr.Dataset) -> Explanation:
        return explanation(self, results)

    @staticmethod
    def draw(results: xr.Dataset) -> Plates:
        from cortex.studies.scores.compare.figures import figures

        return figures(results)

    def _passed_on(self, *names: str) -> Defaults:
        return {name: getattr(self, name) for name in (*SHARED, "stimulus", *names)}

    def _scores(self) -> Iterator[tuple[str, str, Score]]:
        shared = {name: getattr(self, name) for name in SHARED}
        for (title, dataset), (name, one) in product(
            self.datasets.items(), self.contestants.items()
        ):
            # The baseline is the one that `score` itself gives beside any features.
            features = {} if name == "pixels" else {"features": one}
            score = Score(dataset=dataset, layers=self.layers_of(one), **features, **shared)
            yield title, name, score


def _was_chosen(features: Features) -> bool:
    return type(features) is not Hardwired or features.as_config() != Hardwired().as_config()


def _scored(title: str, name: str, score: Score) -> Iterator[tuple[tuple[str, str], xr.Dataset]]:
    """One encoder's scores on one data set, as rows of the card."""
    found = score.cached_results().rename(score="value")[COLUMNS]
    found["measure"] = [f"{title}.{measure}" for measure in found["measure"].values]
    for layer in set(score.layers or ()) & set(found["layer"].values):
        yield (name, layer), found.sel(layer=layer, drop=True).dropna("measure", subset=["value"])


def _summary(results: xr.Dataset) -> str:
    summary = "Each measure with its 95% interval over identities."
    inversion = results["value"].sel(measure=["inversion_whole", "inversion_masked"])
    if np.isnan(inversion).any():
        summary += (
            " An inversion effect is empty where no tuning width lets the expert reach the upright "
            "accuracy at which models are compared."
        )
    return summary
