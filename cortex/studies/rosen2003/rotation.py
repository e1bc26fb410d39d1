"""`+experiment=rotation`: Rosen (2003), chapter 4."""

from typing import Self

import numpy as np
import pandas as pd
import xarray as xr
from pydantic import model_validator

from cortex.compiling import quick_jit
from cortex.model.units import view_responses
from cortex.settings import Count
from cortex.stats.intervals import resample, summarise
from cortex.stimuli.transforms import ORIENTATIONS
from cortex.store.explanation import Explanation
from cortex.studies.parts.object_study import ObjectStudy
from cortex.studies.parts.observers import Noise, Observer, Sigma
from cortex.studies.parts.pairs import (
    THESIS_MORPHS,
    Morphs,
    Pairs,
    PartnerCount,
    TargetCount,
)
from cortex.studies.parts.pooling import Population
from cortex.studies.parts.templates import TemplateCount, Templates
from cortex.studies.parts.transformations import Angles, transformed
from cortex.studies.rosen2003 import explanations
from cortex.studies.rosen2003.calibrated import OnCalibratedStimuli
from cortex.studies.rosen2003.rules import rotation_checks
from cortex.studies.study import Defaults, Plates
from cortex.tasks import Trial
from cortex.tasks.recognition import HEADLINE_MORPH, NoiseOn

CONDITIONS = ["layer", "orientation", "angle", "morph"]


class Rotation(ObjectStudy, OnCalibratedStimuli):
    """Transfer of learning to new views

    An observer studies the standard view, then tells the object from its morph with both turned.
    It reads either the view-tuned units (VTUs) or the view-invariant units (VIUs) that pool them.

    Attributes:
        n_templates: How many objects the units are tuned to.
        n_targets: How many new objects are studied and tested.
        n_partners: How many further objects each target is morphed with to make distractors. With
            None, the targets are morphed with each other.
        angles: The turns of the two alternatives, in degrees.
        morphs: The partner's shares in the distractors. They must include 0.5.
        noise_on: Whether `both` alternatives get noise, or the `target` alone.
        n_afferents: How many features each unit takes as its input.
        noise: The SD of the noise on each unit, whose peak response is 1.
        n_most_active: How many of the most active units decide a trial.
        sigma: The units' tuning width.
    """

    n_templates: TemplateCount = 95
    n_targets: TargetCount = 6
    n_partners: PartnerCount = None
    angles: Angles = (0, -7.5, -15, -22.5, -30, -37.5, -45)
    morphs: Morphs = THESIS_MORPHS
    noise_on: NoiseOn = "both"
    n_afferents: Count = 160
    noise: Noise = 0.1
    n_most_active: Count = 32
    sigma: Sigma = 0.1

    @classmethod
    def groups(cls, given: Defaults) -> Defaults:
        return super().groups(given) | {"pooling": {"over": "viewpoint", "rule": "least_squares"}}

    @model_validator(mode="after")
    def _units_exist(self) -> Self:
        self.check_afferents("n_afferents", self.n_afferents)
        if self.n_most_active > self.n_templates:
            raise ValueError(
                f"n_most_active ({self.n_most_active}) exceeds n_templates ({self.n_templates})"
            )
        return self

    def run(self) -> xr.Dataset:
        population = Templates(self, self.n_templates).population
        pairs, angles = Pairs.of(self, self.n_targets, self.n_partners), np.array(self.angles)
        scene = transformed(self.stimulus, "viewpoint", angles[:, None, None, None])
        line = pairs.features(np.array([0, *self.morphs]), scene)
        studied = self.renderings.upright_and_inverted(pairs.targets[None, None])
        c2 = Trial(studied, line[:, :, :1, :, :1], line[:, :, 1:])
        labels = (["vtu", "viu"], ORIENTATIONS, angles, list(self.morphs))
        by_pair = xr.DataArray(
            np.array([self._accuracy(layer, c2) for layer in (population.unpooled(), population)]),
            dict(zip(CONDITIONS, labels, strict=True)),
            (*CONDITIONS, "target", "partner"),
        )
        accuracy = resample(by_pair, pairs.counts)

        turns = [angle for angle in self.angles if angle] or [0]
        turned = accuracy.sel(morph=HEADLINE_MORPH, drop=True).sel(angle=turns).mean("angle")

        widths = population.widths
        matrices = quick_jit(view_responses)(
            population.templates,
            self.n_afferents,
            widths(self.n_afferents, self.sigma),
            widths.baseline,
        )
        condition = np.linalg.cond(np.asarray(matrices, float))
        stored = self.views if self.pooling.over == "viewpoint" else [0]
        views = self.renderings.pictures(
            pairs.targets[0], transformed(self.stimulus, "viewpoint", angles)
        )
        return (
            summarise(accuracy, "accuracy", "ci")
            .merge(summarise(turned.sel(layer="viu") - turned.sel(layer="vtu"), "advantage"))
            .merge(self.verdicts(rotation_checks(accuracy)))
            .assign(
                trained=("angle", np.isin(angles, stored)),
                condition_number=("template", condition),
                views=(("angle", "row", "col"), views),
            )
            .assign_attrs(
                widths.describe(
                    f"Proportion correct with {len(population.unpooled().templates)} VTUs and "
                    f"{self.n_templates} VIUs. Matrices A have a median condition number of "
                    f"{np.median(condition):.3g} and a maximum of {condition.max():.3g}.",
                    {"sigma": (self.n_afferents, self.sigma)},
                )
            )
        )

    def explain(self, results: xr.Dataset) -> Explanation:
        return explanations.rotation(self, results)

    @staticmethod
    def draw(results: xr.Dataset) -> Plates:
        from cortex.studies.rosen2003.rotation_figures import figures

        return figures(results)

    def table(self, results: xr.Dataset) -> pd.DataFrame:
        return results[["accuracy"]].to_dataframe(CONDITIONS)

    def _accuracy(self, population: Population, c2: Trial) -> np.ndarray:
        """The thesis uses every unit of the layer here, so there is one subset."""
        n_units = len(population.templates)
        observer = Observer(n_units=n_units, **self.model_dump(include=set(Observer.model_fields)))
        return observer.accuracy(population, c2, np.arange(n_units)[None], self.noise_on)
