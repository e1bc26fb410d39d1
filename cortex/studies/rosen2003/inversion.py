"""`+experiment=inversion`: Rosen (2003), sections 3.1.3 and 3.1.6."""

from functools import partial
from typing import Any, Self

import jax
import numpy as np
import pandas as pd
import xarray as xr
from jaxtyping import Array, Float
from pydantic import Field, model_validator

from cortex.compiling import quick_jit, rehearsing
from cortex.encoders import Pixels
from cortex.model import TunedUnits
from cortex.stats.intervals import identity_counts, pair_counts, resample, summarise
from cortex.stimuli import ObjectClass, Stimulus, invert, upright
from cortex.stimuli.stimulus import Photographs
from cortex.stimuli.transforms import ORIENTATIONS
from cortex.store.explanation import Explanation
from cortex.studies.parts.object_study import EXPRESSION_SETTINGS
from cortex.studies.parts.observer_study import ObserverStudy
from cortex.studies.parts.observers import tunings_of
from cortex.studies.parts.pairs import (
    MAX_TARGETS,
    THESIS_MORPHS,
    Morphs,
    each_other,
    inversion_effect,
)
from cortex.studies.parts.people import OnPeople
from cortex.studies.parts.templates import THESIS_TEMPLATES, TemplateCount
from cortex.studies.parts.widths import Widths
from cortex.studies.rosen2003 import explanations
from cortex.studies.rosen2003.calibrated import OnCalibratedStimuli
from cortex.studies.rosen2003.photograph_trials import draw_trials, in_parts
from cortex.studies.rosen2003.rules import accuracy_checks, tuning_checks
from cortex.studies.study import Defaults, Plates
from cortex.tasks import Trial
from cortex.tasks.recognition import HEADLINE_MORPH

BASELINE = "pixels"


class Inversion(ObserverStudy, OnCalibratedStimuli, OnPeople):
    """The inversion effect as expertise

    Observers with units tuned to upright objects tell a studied object from its morphs, with all
    images upright or all inverted. With photographs, they study one and then tell another of that
    person from one of somebody else.

    Attributes:
        stimulus: A 3-D class, or photographs with the label `identity`.
        n_templates: How many objects or people the units are tuned to. With photographs, None is
            half of the people.
        n_targets: How many new objects are tested, or the most people who are.
        morphs: The partner's shares in the distractors. They must include 0.5.
        baseline: Whether to add the control `pixels`: the first observer, with a thumbnail in place
            of the features.
        n_photographs: The most photographs that are taken of one person.
        n_trials: With photographs, how many trials a person has against each partner.
    """

    rendered_only = ("morphs", "views", "lamps", *EXPRESSION_SETTINGS)
    photographs_only = ("n_photographs", "n_trials")

    stimulus: Stimulus  # type: ignore[assignment]
    n_templates: TemplateCount | None = THESIS_TEMPLATES  # type: ignore[assignment]
    n_targets: int = Field(ObserverStudy.model_fields["n_targets"].default, ge=3, le=1000)
    morphs: Morphs = THESIS_MORPHS
    baseline: bool = True
    n_photographs: int = Field(50, ge=2, le=1000)
    n_trials: int = Field(30, ge=1, le=200)

    @classmethod
    def defaults(cls, stimulus: Any, features: Any, given: Defaults) -> Defaults:
        people = {"n_templates": None, "n_targets": 200, "n_partners": 20}
        design = super().defaults(stimulus, features, given)
        return design | people if isinstance(stimulus, Photographs) else design

    @model_validator(mode="after")
    def _can_be_run(self) -> Self:
        if isinstance(self.stimulus, ObjectClass) and self.n_targets > MAX_TARGETS:
            raise ValueError(f"n_targets is at most {MAX_TARGETS} for a 3-D class")
        if self.baseline and BASELINE in self.observers:
            raise ValueError(f"observers.{BASELINE} has the baseline's name; set baseline=false")
        return self

    def run(self) -> xr.Dataset:
        photographs = isinstance(self.stimulus, Photographs)
        results = self._across_photographs() if photographs else self._along_morphs()
        if not self.baseline:
            return results
        if photographs and self.photographs.mixed_shapes:
            note = "The pixel baseline needs one shape, which stimulus.fit=crop or pad gives."
            return results.assign_attrs(summary=f"{results.attrs['summary']} {note}")
        observers = {BASELINE: next(iter(self.observers.values()))}
        control = self.replace(features=Pixels(), observers=observers, baseline=False).run()
        scores = [name for name in results if "observer" in results[name].dims]
        both = xr.concat([results[scores], control[scores]], "observer")
        return results.drop_dims("observer").merge(both).assign_attrs(results.attrs)

    def _across_photographs(self) -> xr.Dataset:
        people, split = self.people, self.people.split()
        features = people.features(self.encoder, upright, invert)
        identity = np.repeat(range(len(split.templates)), list(map(len, split.templates)))
        widths = Widths.of(features[0, np.concatenate(split.templates)], identity)
        population = people.population(features[0], split, widths, self.pooling)
        n_units, n_views, _ = population.templates.shape

        tested, ranks = split.tests[: self.n_targets], self.ranks(n_units)
        partners = each_other(len(tested), self.n_partners or len(tested))
        shown = draw_trials(self.rng("trials"), tested, partners, people.conditions, self.n_trials)
        parts = [
            [o.accuracy(population, part, ranks, self.noise_on) for o in self.observers.values()]
            for part in in_parts(features, shown, n_units * n_views)
        ]
        by_pair = xr.DataArray(
            np.concatenate(parts, axis=2).mean(axis=-1),
            {"observer": list(self.observers), "orientation": ORIENTATIONS},
            ("observer", "orientation", "target", "partner"),
        )
        counts = identity_counts(self.rng("bootstrap"), len(tested))
        accuracy = resample(by_pair, pair_counts(counts, partners))
        results = people.described(
            summarise(accuracy, "accuracy", "ci").merge(
                summarise(inversion_effect(accuracy), "effect")
            ),
            f"Proportion correct with {n_units:,} units, and 95% intervals over people.",
        )
        return results.assign_attrs(
            widths.describe(results.attrs["summary"], tunings_of(self.observers))
        )

    def _along_morphs(self) -> xr.Dataset:
        population, pairs = self.templates.population, self.pairs()
        shares = np.array([0, *self.morphs, 1])
        line = pairs.features(shares)
        studied = line[:, :1, :, :1]
        c2 = Trial(studied, studied, line[:, 1:-1])
        coords = {"observer": list(self.observers), "orientation": ORIENTATIONS}

        def pooled(values: list[np.ndarray], dim: str, labels: np.ndarray) -> xr.DataArray:
            dims = (*coords, dim, "target", "partner")
            by_pair = xr.DataArray(np.array(values), coords | {dim: labels}, dims)
            return resample(by_pair, pairs.counts)

        observers, widths = self.observers.values(), population.widths
        tunings = [partial(_own_unit, line, widths, o.n_afferents, o.sigma) for o in observers]
        with rehearsing(tunings[:1]):
            scores = [o.accuracy(population, c2, self.ranks(), self.noise_on) for o in observers]
        accuracy = pooled(scores, "morph", shares[1:-1])
        curves = [tuning() for tuning in tunings]
        response = pooled(curves, "share", shares)
        headline = accuracy.sel(morph=HEADLINE_MORPH, drop=True)

        published = [
            [getattr(self.published.get(name), side, np.nan) for side in ORIENTATIONS]
            for name in self.observers
        ]
        results = xr.merge(
            [
                summarise(accuracy, "accuracy", "ci"),
                summarise(inversion_effect(headline), "effect"),
                summarise(response, "response"),
                self.verdicts(
                    [*tuning_checks(response), *accuracy_checks(headline, self.published)]
                ),
            ]
        )
        return results.assign(
            thesis=(tuple(coords), published),
            templates=self.templates.pictures(),
            morph_line=pairs.pictures(shares),
        ).assign_attrs(
            widths.describe(
                "Proportion correct at the 50% morph, with 95% intervals over identities.",
                tunings_of(self.observers),
            )
        )

    def explain(self, results: xr.Dataset) -> Explanation:
        return explanations.inversion(self, results)

    @staticmethod
    def draw(results: xr.Dataset) -> Plates:
        from cortex.studies.rosen2003.inversion_figures import figures

        return figures(results)

    def table(self, results: xr.Dataset) -> pd.DataFrame:
        headline = results[["accuracy", "ci_low", "ci_high"]]
        if "morph" in headline.dims:
            headline = headline.sel(morph=HEADLINE_MORPH, drop=True)
        return headline.to_dataframe(["observer", "orientation"])


@quick_jit
def _own_unit(
    line: Float[Array, "orientation share target partner feature"],
    widths: Widths,
    n_afferents: int,
    sigma: float,
) -> Float[Array, "orientation share target partner"]:
    """Figure 3.2: the response, along each morph line, of a unit tuned to its upright target."""

    def respond(c2: Float[Array, "orientation share partner feature"]) -> Array:
        width = widths(n_afferents, sigma)
        return TunedUnits.tune(c2[0, 0, :1], n_afferents, width, widths.baseline)(c2)[..., 0]

    return jax.vmap(respond, in_axes=2, out_axes=2)(line)
