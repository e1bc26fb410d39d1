"""`+experiment=inversion stimulus=folder`: the thesis's trial, across photographs of people."""

from typing import Annotated, Self

import numpy as np
import pandas as pd
import xarray as xr
from jaxtyping import Int
from pydantic import Field, model_validator

from cortex.studies.encoder import ORIENTATIONS
from cortex.studies.file_encoder import Rows
from cortex.studies.intervals import identity_counts, pair_counts, resample, summarise
from cortex.studies.observers import Observer, tunings_of
from cortex.studies.photographs import PhotographStudy
from cortex.studies.thesis import Published, each_other, inversion_effect, subset_ranks
from cortex.studies.widths import Widths
from cortex.tasks import Trial
from cortex.tasks.recognition import NoiseOn
from cortex.tasks.same_different import mismatch

# Trials are scored in parts of about this many features or unit responses.
RESPONSES_AT_ONCE = 2**24


class PhotographInversion(PhotographStudy):
    """The inversion effect on photographs

    An observer studies one photograph, then tells another of the same person from one of someone
    else. Each of up to `n_targets` people meets up to `n_partners` others in `n_trials` trials.
    """

    n_targets: int = Field(ge=3, le=1000)
    n_partners: Annotated[int, Field(ge=1, le=200)]
    n_trials: int = Field(ge=1, le=200)
    n_subsets: int = Field(ge=1, le=100)
    noise_on: NoiseOn
    observers: dict[str, Observer] = Field(min_length=1)
    thesis: dict[str, Published] = Field(max_length=0)

    @model_validator(mode="after")
    def _afferents_exist(self) -> Self:
        for name, observer in self.observers.items():
            self.check_afferents(f"observers.{name}.n_afferents", observer.n_afferents)
        return self

    def run(self) -> xr.Dataset:
        split = self.split(0)
        c2 = np.stack([self.c2(self.model), self.c2(self.model, inverted=True)])
        stored = self.at(np.concatenate(split.templates))
        identity = np.repeat(range(len(split.templates)), list(map(len, split.templates)))
        widths = Widths.of(c2[0, stored], identity)
        population = self.population(c2[0], split, widths, pooled=True)
        n_units = len(population.templates)
        ranks = subset_ranks(self.rng("subsets"), self.n_subsets, n_units)

        people = split.tests[: self.n_targets]
        n = len(people)
        partners = each_other(n, self.n_partners)
        trials = self.trials(people, partners)
        per_target = trials[2][0].size * max(population.templates[..., 0].size, c2.shape[-1])
        parts = np.array_split(np.arange(n), min(n, n * per_target // RESPONSES_AT_ONCE + 1))

        def score(observer: Observer, part: np.ndarray) -> np.ndarray:
            shown = Trial(*(c2[:, self.at(rows[part])] for rows in trials))
            return observer.accuracy(population, shown, ranks, self.noise_on).mean(axis=-1)

        by_pair = xr.DataArray(
            [np.hstack([score(one, part) for part in parts]) for one in self.observers.values()],
            {"observer": list(self.observers), "orientation": ORIENTATIONS},
            ("observer", "orientation", "target", "partner"),
        )
        counts = identity_counts(self.rng("bootstrap"), n)
        accuracy = resample(by_pair, pair_counts(counts, partners))
        results = summarise(accuracy, "accuracy", "ci").merge(
            summarise(inversion_effect(accuracy), "effect")
        )
        summary = f"Proportion correct with {n_units:,} units, and 95% intervals over people."
        results = self.described(results, summary)
        return results.assign_attrs(
            widths.describe(results.attrs["summary"], tunings_of(self.observers))
        )

    def table(self, results: xr.Dataset) -> pd.DataFrame:
        return results[["accuracy", "ci_low", "ci_high"]].to_dataframe(["observer", "orientation"])

    def trials(
        self, people: list[Rows], partners: Int[np.ndarray, "target partner"]
    ) -> list[Int[np.ndarray, "target #partner trial"]]:
        """The rows of the studied photograph, the target (never the same) and the distractor.

        The distractor is as like the target in view and light as the partner's photographs allow.
        """
        rng, n = self.rng("trials"), self.n_trials
        pairs = np.array(
            [[rng.choice(rows, 2, replace=False) for _ in range(n)] for rows in people]
        )

        def like(targets: Rows, rows: Rows) -> Rows:
            gaps = mismatch(self.conditions[targets, None], self.conditions[rows])
            nearest = gaps == gaps.min(axis=1, keepdims=True)
            return rows[np.argmax(nearest * rng.random(nearest.shape), axis=1)]

        distractors = np.array(
            [
                [like(targets, people[other]) for other in own]
                for targets, own in zip(pairs[..., 1], partners, strict=True)
            ]
        )
        return [pairs[:, None, :, 0], pairs[:, None, :, 1], distractors]
