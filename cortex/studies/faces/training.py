"""`+experiment=training`: the prediction of Rosen (2003), section 5.3."""

from functools import cached_property
from typing import Any, Self

import jax
import numpy as np
import pandas as pd
import xarray as xr
from jaxtyping import Int
from pydantic import Field, field_validator, model_validator

from cortex.analysis.learning import Judge, PlasticUnits, practise
from cortex.progress import track
from cortex.settings import Count, Named
from cortex.stats.intervals import resample, summarise
from cortex.stimuli import Cars, ObjectClass, Paperclips, Spikes, morph
from cortex.stimuli.transforms import ORIENTATIONS
from cortex.store.explanation import Explanation
from cortex.studies.faces import explanations
from cortex.studies.parts.object_study import ObjectStudy, matching
from cortex.studies.parts.observers import Noise, Sigma
from cortex.studies.parts.pairs import (
    Pairs,
    PartnerCount,
    TargetCount,
    inversion_effect,
)
from cortex.studies.parts.pooling import Pooling
from cortex.studies.parts.templates import Templates
from cortex.studies.study import Defaults, Plates
from cortex.tasks import Trial
from cortex.tasks.recognition import HEADLINE_MORPH, NoiseOn

PREDICTION = (
    "Prediction: in every class, upright accuracy and the inversion effect both grow with "
    "experience, as learning narrows the units and adds afferents. Storing units without learning "
    "raises accuracy but gives no inversion effect."
)
FIRST_MET = 4
OBSERVERS = ["trained", "untrained"]

_score = jax.jit(Judge.accuracy, static_argnums=0)


class Training(ObjectStudy):
    """How expertise grows

    An observer meets more and more upright members of a class, stores a unit for each and practises
    telling them apart. It is tested on strangers, beside an observer who only stores the units.

    Attributes:
        others: The classes besides the stimulus, by name. Each has an observer of its own.
        n_templates: How many members have been met in the end. The number doubles from 4.
        n_lessons: How many morphs with other members each member is told from.
        n_steps: How many steps of gradient descent follow each doubling.
        learning_rate: The size of those steps, for Adam.
        n_targets: How many new objects are studied and tested.
        n_partners: How many further objects each target is morphed with to make distractors. With
            None, the targets are morphed with each other.
        n_afferents: How many features a new unit takes as its input.
        sigma: A new unit's tuning width.
        noise: The SD of the noise on each unit, whose peak response is 1.
        n_most_active: How many of the most active units decide a trial.
        noise_on: Whether `both` alternatives get noise, or the `target` alone.
    """

    others: Named[ObjectClass]
    n_templates: int = Field(128, ge=FIRST_MET, le=1024)
    n_lessons: int = Field(3, ge=1, le=20)
    n_steps: int = Field(50, ge=1, le=10_000)
    learning_rate: float = Field(0.02, gt=0, le=1)
    n_targets: TargetCount = 16
    n_partners: PartnerCount = 8
    # A new unit has the tuning of the thesis's novice, and is read out as its expert's are.
    n_afferents: Count = 20
    sigma: Sigma = 0.16
    noise: Noise = 0.1
    n_most_active: Count = 32
    noise_on: NoiseOn = "both"

    @classmethod
    def defaults(cls, stimulus: Any, features: Any, given: Defaults) -> Defaults:
        return {"others": matching(stimulus, Cars, Spikes, Paperclips)}

    @field_validator("pooling")
    @classmethod
    def _pools_by_max(cls, pooling: Pooling) -> Pooling:
        if pooling.rule != "max":
            raise ValueError(
                f"rule={pooling.rule} is solved for one tuning, which learning changes; use max"
            )
        return pooling

    @model_validator(mode="after")
    def _every_class_can_run(self) -> Self:
        self.check_afferents("n_afferents", self.n_afferents)
        self.check_sizes("others", self.others)
        lacking = [name for name, one in self.others.items() if not one.expressions]
        if self.pooling.over == "expression" and lacking:
            raise ValueError(f"{lacking[0]} have no expressions, so give others.{lacking[0]}=null")
        return self

    @cached_property
    def templates(self) -> Templates:
        return Templates(self, self.n_templates)

    @property
    def experience(self) -> list[int]:
        """How many members have been met at each test. It doubles until all have been."""
        doublings = range(self.n_templates.bit_length())
        return sorted({min(FIRST_MET * 2**i, self.n_templates) for i in doublings})

    def run(self) -> xr.Dataset:
        classes = self.classes(self.others)
        # A study of its own for each class, so that any learned features are that class's.
        each = [self.replace(stimulus=objects) for objects in classes.values()]
        grown = [study.grow() for study in each]
        results = xr.concat(grown, "object_class", join="outer", fill_value={"templates": 0})
        return results.assign_coords(object_class=list(classes)).assign_attrs(
            each[0].templates.population.widths.describe(
                f"{PREDICTION} Below: upright minus inverted accuracy on strangers at the 50% "
                "morph, with 95% intervals over identities.",
                {"sigma": (self.n_afferents, self.sigma)},
            )
        )

    def explain(self, results: xr.Dataset) -> Explanation:
        return explanations.training(self, results)

    @staticmethod
    def draw(results: xr.Dataset) -> Plates:
        from cortex.studies.faces.training_figures import figures

        return figures(results)

    def table(self, results: xr.Dataset) -> pd.DataFrame:
        sides = results["accuracy"].to_dataset("orientation")
        headline = results[["effect", "ci_low", "ci_high"]].merge(sides)
        return headline.to_dataframe(["object_class", "observer", "experience"])

    def grow(self) -> xr.Dataset:
        """The course of learning for `stimulus` alone."""
        population, lessons = self.templates.population, self.lessons()
        pairs = Pairs.of(self, self.n_targets, self.n_partners)
        test = pairs.headline_trial()
        judge = Judge(self.noise, self.n_most_active, self.noise_on)
        width_scale = float(population.widths(self.n_afferents, 1.0))
        units = stored = PlasticUnits.tune(
            population.templates,
            self.n_afferents,
            width_scale * self.sigma,
            population.widths.baseline,
        )

        scores, afferents, sigma = [], [], []
        for n in track(self.experience, len(self.experience), "learning"):
            units = practise(units, lessons, n, judge, self.n_steps, self.learning_rate)
            met = np.arange(self.n_templates) < n
            scores.append([_score(judge, observer, test, met) for observer in (units, stored)])
            afferents.append(np.median(np.asarray(units.weights)[met].sum(axis=-1)))
            sigma.append(np.exp(np.median(np.asarray(units.log_sigma)[met])))

        coords = {"experience": self.experience, "observer": OBSERVERS, "orientation": ORIENTATIONS}
        by_pair = xr.DataArray(np.array(scores), coords, (*coords, "target", "partner"))
        accuracy = resample(by_pair, pairs.counts)
        # Labelled, so that classes of different sizes can be joined.
        pixels = np.arange(self.stimulus.size)
        return xr.merge(
            [
                summarise(inversion_effect(accuracy), "effect", "ci"),
                summarise(accuracy, "accuracy"),
            ]
        ).assign(
            afferents=("experience", afferents),
            sigma=("experience", np.divide(sigma, width_scale)),
            templates=self.templates.pictures().assign_coords(row=pixels, col=pixels),
        )

    def partners(self) -> Int[np.ndarray, "member lesson"]:
        """Whom each member is morphed with: another who is known by the time it is practised."""
        members = np.arange(self.n_templates)[:, None]
        known = np.array(self.experience)[np.searchsorted(self.experience, members, "right")]
        ahead = self.rng("lessons").integers(1, known, (self.n_templates, self.n_lessons))
        return (members + ahead) % known

    def lessons(self) -> Trial:
        """The features of the upright trials that the observer learns from."""
        members = self.templates.identities
        studied = self.renderings.features(members[:, None])
        morphs = morph(members[:, None], members[self.partners()], HEADLINE_MORPH)
        return Trial(studied, studied, self.renderings.features(morphs))
