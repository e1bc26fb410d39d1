"""`+experiment=fmri`: Rosen (2003), section 3.1.2."""

from itertools import product
from typing import Annotated, Self

import jax
import numpy as np
import pandas as pd
import xarray as xr
from jaxtyping import Array, Float
from pydantic import Field, model_validator

from cortex.compiling import quick_jit
from cortex.settings import Count, Levels
from cortex.stats.intervals import summarise
from cortex.stimuli.transforms import ORIENTATIONS
from cortex.store.explanation import Explanation
from cortex.studies.parts.datasets import further_tables
from cortex.studies.parts.object_study import ObjectStudy
from cortex.studies.parts.observers import Sigma, Tuning, tunings_in
from cortex.studies.parts.pairs import (
    inversion_effect,
)
from cortex.studies.parts.pooling import Population
from cortex.studies.parts.templates import THESIS_TEMPLATES, TemplateCount, Templates
from cortex.studies.rosen2003 import explanations
from cortex.studies.rosen2003.calibrated import OnCalibratedStimuli
from cortex.studies.rosen2003.expertise_grid import Grid
from cortex.studies.rosen2003.rules import FMRI_RANGE, fmri_checks
from cortex.studies.study import Plates
from cortex.tasks import mean_activity

# A share of the units' peak. A percentage of less activity than this is a division by nothing.
MIN_ACTIVITY = 1e-3
SETTINGS = ["n_afferents", "noise", "sigma"]


class Fmri(ObjectStudy, OnCalibratedStimuli):
    """The fMRI fraction

    How much more active all the units are, on average, for upright than for inverted objects.

    Attributes:
        n_templates: How many objects the units are tuned to.
        n_objects: How many new objects are shown.
        n_afferents: The numbers of features that a unit takes as its input. Each is crossed with
            every noise and sigma.
        noise: The SDs of the noise on each unit, whose peak response is 1.
        sigma: The tuning widths.
    """

    n_templates: TemplateCount = THESIS_TEMPLATES
    n_objects: int = Field(18, ge=2, le=2000)
    n_afferents: Levels[Count] = Grid().n_afferents
    noise: Levels[Annotated[float, Field(ge=0, le=1e3)]] = (0, *Grid().noise)
    sigma: Levels[Sigma] = Grid().sigma

    @model_validator(mode="after")
    def _afferents_exist(self) -> Self:
        self.check_afferents("n_afferents", max(self.n_afferents))
        return self

    def run(self) -> xr.Dataset:
        templates = Templates(self, self.n_templates)
        population, objects = templates.population, self.identities("test", self.n_objects)
        c2 = self.renderings.upright_and_inverted(objects)
        tunings = Tuning(*np.array(list(product(self.n_afferents, self.sigma))).T)
        values = np.asarray(_activity(population, c2, tunings, np.array(self.noise)), float)
        coords = {name: list(getattr(self, name)) for name in ("n_afferents", "sigma", "noise")}
        by_object = xr.DataArray(
            values.reshape(len(self.n_afferents), len(self.sigma), *values.shape[1:]),
            coords | {"orientation": ORIENTATIONS},
            (*coords, "orientation", "object"),
        )
        activity = self.bootstrap(by_object, "object")
        inverted = activity.sel(orientation="inverted", drop=True)
        active = inverted.isel(resample=0) >= MIN_ACTIVITY
        percent = 100 * inversion_effect(activity) / inverted.where(active)

        results = summarise(percent, "percent", "ci").merge(self.verdicts(fmri_checks(percent)))
        table = results[["percent", "ci_low", "ci_high"]].to_dataframe(SETTINGS)
        matching = table[table["percent"].between(*FMRI_RANGE)]
        summary = (
            "Percent more activity for upright than for inverted objects. "
            f"{len(matching)} of {len(table)} settings lie within 15 to 25%."
        )
        if not active.all():
            summary += (
                f" In {int((~active).sum())} of them inverted objects leave the units silent, so "
                "there is no percentage and no row; results.nc has the activity."
            )
        return results.assign(
            activity=activity.isel(resample=0),
            in_range=(results["percent"] >= FMRI_RANGE[0]) & (results["percent"] <= FMRI_RANGE[1]),
            templates=templates.pictures(),
        ).assign_attrs(
            population.widths.describe(summary, tunings_in(self.n_afferents, self.sigma)),
            tables=further_tables({"Settings within 15 to 25%": matching}),
        )

    def explain(self, results: xr.Dataset) -> Explanation:
        return explanations.fmri(self, results)

    @staticmethod
    def draw(results: xr.Dataset) -> Plates:
        from cortex.studies.rosen2003.fmri_figures import figures

        return figures(results)

    def table(self, results: xr.Dataset) -> pd.DataFrame:
        return results[["percent"]].to_dataframe(SETTINGS).dropna()


@quick_jit
def _activity(
    population: Population,
    c2: Float[Array, "orientation object feature"],
    tunings: Tuning,
    noise: Float[Array, " noise"],
) -> Float[Array, "tuning noise orientation object"]:
    def tuned(tuning: Tuning) -> Float[Array, "noise orientation object"]:
        return jax.vmap(mean_activity, (None, 0))(population.units(*tuning)(c2), noise)

    return jax.lax.map(tuned, tunings)
