"""`+experiment=rotation`: Rosen (2003), chapter 4."""

from collections.abc import Iterator
from typing import Self

import jax
import numpy as np
import pandas as pd
import xarray as xr
from pydantic import model_validator

from cortex.model.units import view_responses
from cortex.settings import Count
from cortex.studies.claims import Check, Measure
from cortex.studies.encoder import ORIENTATIONS
from cortex.studies.intervals import resample, summarise
from cortex.studies.observers import SMALL_EFFECT, Noise, Observer, Sigma
from cortex.studies.pooling import Population
from cortex.studies.rendered import Angles, transformed
from cortex.studies.thesis import Morphs, RecognitionStudy, inversion_effect
from cortex.tasks import Trial
from cortex.tasks.recognition import HEADLINE_MORPH

CONDITIONS = ["layer", "orientation", "angle", "morph"]


class Rotation(RecognitionStudy):
    """Transfer of learning to new views

    An observer studies the standard view, then tells the object from its morph with both turned.
    It reads either the view-tuned units (VTUs) or the view-invariant units (VIUs) that pool them.
    """

    angles: Angles
    morphs: Morphs
    n_afferents: Count
    noise: Noise
    n_most_active: Count
    sigma: Sigma

    @model_validator(mode="after")
    def _units_exist(self) -> Self:
        self.check_afferents("n_afferents", self.n_afferents)
        if self.n_most_active > self.n_templates:
            raise ValueError(
                f"n_most_active ({self.n_most_active}) exceeds n_templates ({self.n_templates})"
            )
        return self

    def run(self) -> xr.Dataset:
        population, pairs, angles = self.population(), self.pairs(), np.array(self.angles)
        scene = transformed(self.stimulus, "viewpoint", angles[:, None, None, None])
        line = self.encoder.upright_and_inverted(pairs.morphs(np.array([0, *self.morphs])), scene)
        studied = self.encoder.upright_and_inverted(pairs.targets[None, None])
        c2 = Trial(studied, line[:, :, :1, :, :1], line[:, :, 1:])
        labels = (["vtu", "viu"], ORIENTATIONS, angles, list(self.morphs))
        by_pair = xr.DataArray(
            np.array([self._accuracy(layer, c2) for layer in (population.unpooled(), population)]),
            dict(zip(CONDITIONS, labels, strict=True)),
            (*CONDITIONS, "target", "partner"),
        )
        accuracy = resample(by_pair, pairs.counts)

        widths = population.widths
        matrices = jax.jit(view_responses)(
            population.templates,
            self.n_afferents,
            widths(self.n_afferents, self.sigma),
            widths.baseline,
        )
        condition = np.linalg.cond(np.asarray(matrices, float))
        stored = self.views if self.pooling.over == "viewpoint" else [0]
        views = self.encoder.pictures(
            pairs.targets[0], transformed(self.stimulus, "viewpoint", angles)
        )
        return (
            summarise(accuracy, "accuracy", "ci")
            .merge(self.verdicts(_checks(accuracy)))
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

    def table(self, results: xr.Dataset) -> pd.DataFrame:
        return results[["accuracy"]].to_dataframe(CONDITIONS)

    def _accuracy(self, population: Population, c2: Trial) -> np.ndarray:
        """The thesis uses every unit of the layer here, so there is one subset."""
        n_units = len(population.templates)
        observer = Observer(n_units=n_units, **self.model_dump(include=set(Observer.model_fields)))
        return observer.accuracy(population, c2, np.arange(n_units)[None], self.noise_on)


def _checks(accuracy: xr.DataArray) -> Iterator[Check]:
    turned = accuracy.sel(morph=HEADLINE_MORPH, angle=accuracy["angle"] != 0)
    if not turned.sizes["angle"]:
        return
    mean = turned.mean("angle")
    gain = mean.sel(layer="viu") - mean.sel(layer="vtu")
    where = "over turned views at the 50% morph"
    upright, inverted = (gain.sel(orientation=side) for side in ORIENTATIONS)
    yield Measure("T11", f"VIU minus VTU, upright, {where}", upright, "positive").above(0)
    effect = inversion_effect(mean.sel(layer="viu"))
    what = f"VIU, upright minus inverted, {where}"
    yield Measure("T12", what, effect, "large").above(SMALL_EFFECT)
    # A gain of a thousandth can be reliable and still not be an advantage.
    yield Measure("T12", f"VIU minus VTU, inverted, {where}", inverted, "clear").above(0.01)
