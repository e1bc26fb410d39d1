"""`+experiment=fit`: observers fitted to two-alternative data; Rosen (2003), section 3.1.4."""

import json
from collections.abc import Iterator
from functools import cached_property, partial
from pathlib import Path
from typing import Annotated, Self

import numpy as np
import pandas as pd
import xarray as xr
from jaxtyping import Float
from pydantic import Field, field_validator, model_validator

from cortex.analysis.accounts import ACCOUNTS, contrast_accounts
from cortex.analysis.fit import fit_observers, ridges
from cortex.analysis.likelihood import deviance
from cortex.analysis.psychometric import PARAMETERS, SearchSpace, Surface, Task
from cortex.encoders.encoder import Encoder, Examples, Features
from cortex.encoders.hmax_variant import HMAXFeatures
from cortex.errors import UserError
from cortex.progress import track
from cortex.settings import Count, ExistingFolder, Levels, Named, Settings, expanded
from cortex.stimuli import ObjectClass, Stimulus
from cortex.store.explanation import Explanation
from cortex.studies.parts.datasets import further_tables, until_interrupted
from cortex.studies.parts.object_study import ObjectStudy
from cortex.studies.parts.observers import Noise, Sigma
from cortex.studies.parts.pairs import THESIS_MORPHS, Pairs, PartnerCount, TargetCount
from cortex.studies.parts.pooling import Population
from cortex.studies.parts.templates import THESIS_TEMPLATES, TemplateCount, Templates
from cortex.studies.probes.fit import summary
from cortex.studies.probes.fit.columns import Columns
from cortex.studies.probes.fit.explanation import explanation
from cortex.studies.probes.fit.recovery import Ranges, Recovery, Trials
from cortex.studies.probes.fit.responses import (
    DIMS,
    MAX_MORPHS,
    MAX_SUBJECTS,
    Answers,
    count_answers,
    read_answers,
    response_counts,
)
from cortex.studies.probes.fit.shown import ShownTrials
from cortex.studies.study import Plates
from cortex.tasks.recognition import NoiseOn

# These bound the size of the table.
MAX_CANDIDATES = 36
MAX_SPANS = {"sigma": 100, "noise": 10_000}


class Subject(Settings):
    """A simulated subject's true parameters.

    Attributes:
        sigma: The width of a unit's tuning.
        noise: The SD of the noise on a unit's response, whose peak is 1.
        lapse: The share of trials on which the subject guesses.
        n_afferents: How many features each unit listens to.
        n_most_active: How many units judge a trial: those that the studied image drives most.
    """

    sigma: Sigma = 0.1
    noise: Noise = 0.1
    lapse: float = Field(0.02, ge=0, le=1)
    n_afferents: Count = 160
    n_most_active: Count = 32


class Fit(ObjectStudy):
    """Observers fitted to two-alternative data

    Each subject's sigma, noise, lapse rate, afferents and most-active count, whether subjects
    differ, and if so whether in noise or in tuning. If the file names each trial's images, the
    model sees those.

    Attributes:
        stimulus: The 3-D class that stands in for the subjects' stimuli, or the folder of their
            images.
        data: The file of answers. With None, the subjects are simulated.
        columns: The names of that file's columns, where they are not recognised unasked.
        templates: With the subjects' own images, a folder of other people to tune the units to.
        turn_inverted: Whether the files of inverted trials are stored upright. None works it out.
        n_templates: How many objects the units are tuned to.
        n_targets: How many objects stand in for those that the subjects studied.
        n_partners: How many further objects each target is morphed with to make distractors. With
            None, the targets are morphed with each other.
        noise_on: Whether `both` alternatives get noise, or the `target` alone.
        bounds: The ranges of `sigma`, `noise` and `lapse` that are searched.
        n_afferents: The numbers of afferents that are searched.
        n_most_active: The numbers of deciding units that are searched.
        simulated: Without `data`, the subjects' true parameters, by name.
        morphs: Without `data`, the partner's shares in the distractors.
        n_trials: Without `data`, the number of trials for each orientation and morph.
        recovery: Without `data`, the checks of the fit on further simulated subjects.
    """

    rendered_only = ("n_targets", "n_partners", "simulated", "morphs", "n_trials", "recovery")

    stimulus: Stimulus  # type: ignore[assignment]
    data: Path | None = None
    columns: Columns = Columns()
    templates: ExistingFolder | None = None
    turn_inverted: bool | None = None
    n_templates: TemplateCount = THESIS_TEMPLATES
    n_targets: TargetCount = 10
    n_partners: PartnerCount = 8
    noise_on: NoiseOn = "both"
    bounds: Ranges = Ranges(sigma=(0.04, 1.0), noise=(0.01, 2.0), lapse=(0.001, 0.3))
    n_afferents: Levels[Count] = (20, 80, 160, 256)
    n_most_active: Levels[Count] = (4, 8, 16, 32)
    simulated: Named[Subject] = Field(
        {"expert": Subject(), "broad": Subject(n_afferents=20)},
        min_length=1,
        max_length=MAX_SUBJECTS,
    )
    morphs: Annotated[Levels[Annotated[float, Field(gt=0, le=1)]], Field(max_length=MAX_MORPHS)] = (
        THESIS_MORPHS
    )
    n_trials: Trials = 200
    recovery: Recovery = Recovery()

    @field_validator("data", mode="before")
    @classmethod
    def _must_exist(cls, data: object) -> Path | None:
        if data is None:
            return None
        path = expanded(data)
        if not path.is_file():
            raise ValueError(f"there is no file at {path}")
        return path

    @model_validator(mode="after")
    def _check_search(self) -> Self:
        if (n := len(self.space.candidates)) > MAX_CANDIDATES:
            raise ValueError(
                f"n_afferents and n_most_active make {n} pairs, and the limit is {MAX_CANDIDATES}"
            )
        for name, span in MAX_SPANS.items():
            low, high = getattr(self.bounds, name)
            if high > span * low:
                raise ValueError(f"bounds.{name} may span a factor of {span:,} at most")
        checks = self.recovery.n_datasets, self.recovery.n_pairs, self.recovery.null_pair_count
        if self.data is None and any(checks):
            for name, (low, high) in self.bounds:
                least, most = getattr(self.recovery.truths, name)
                if least < low or most > high:
                    raise ValueError(f"recovery.truths.{name} must lie within bounds.{name}")
        return self

    @property
    def space(self) -> SearchSpace:
        """What is searched. Counts are capped at the units that exist."""
        return self._space(self.features.n_units, self.n_templates)

    def _space(self, n_features: int | None, n_units: int) -> SearchSpace:
        afferents = {min(n, n_features or n) for n in self.n_afferents}
        most_active = {min(n, n_units) for n in self.n_most_active}
        return SearchSpace(
            **dict(self.bounds),
            n_afferents=tuple(sorted(afferents)),
            n_most_active=tuple(sorted(most_active)),
        )

    @cached_property
    def answers(self) -> Answers | None:
        return read_answers(self.data, self.columns) if self.data else None

    @cached_property
    def shown(self) -> ShownTrials | None:
        """The subjects' own images, if the file names them."""
        if self.answers and "studied" in self.answers.rows:
            return ShownTrials(self, self.answers)
        if (
            self.templates
            or self.turn_inverted is not None
            or not isinstance(self.stimulus, ObjectClass)
        ):
            raise UserError(
                "stimulus=folder, templates and turn_inverted need a data file that names each "
                "trial's images. Name its columns with columns.studied_image=NAME and so on."
            )
        return None

    @cached_property
    def searched(self) -> SearchSpace:
        """`space`, with no more units than the subjects' own folder gives."""
        if not self.shown:
            return self.space
        n_units, _, n_features = self.shown.population.templates.shape
        return self._space(n_features, n_units)

    @property
    def seen_through(self) -> Features:
        """The features. For an export they take the border rule that suits its class."""
        objects = self.shown and self.shown.objects
        if objects and isinstance(self.features, HMAXFeatures):
            return self.features.replace(borders=self.features.borders_for(objects))
        return self.features

    @cached_property
    def encoder(self) -> Encoder:
        return self.seen_through.encoder(self.training_images(), self.seed, self.cache)

    def training_images(self) -> Examples:
        return self.shown.templates.images if self.shown else super().training_images()

    @cached_property
    def pairs(self) -> Pairs:
        return Pairs.of(self, self.n_targets, self.n_partners)

    @cached_property
    def population(self) -> Population:
        """The templates, which suit the subjects' own images if the file names those."""
        if self.shown:
            return self.shown.population
        return Templates(self, self.n_templates).population

    def task(self, shares: Float[np.ndarray, " morph"]) -> Task:
        """The trials at these morph levels: first upright, then inverted."""
        line = self.pairs.features(np.array([0, *shares]))
        return Task(self.population.units, line[:, :1, :, :1], line[:, 1:], self.noise_on)

    def run(self) -> xr.Dataset:
        parts, interrupted = until_interrupted(self._parts())
        results = xr.merge(parts, compat="no_conflicts", join="exact").assign_attrs(
            {"interrupted": 1} if interrupted else {},
            data=self.data.name if self.data else "",
            bounds=json.dumps(dict(self.bounds)),
        )
        results["note"] = summary.notes(results, self.searched)
        return results.assign_attrs(
            summary=summary.summary(results), tables=further_tables(summary.tables(results))
        )

    def explain(self, results: xr.Dataset) -> Explanation:
        return explanation(self, results)

    @staticmethod
    def draw(results: xr.Dataset) -> Plates:
        from cortex.studies.probes.fit.figures import figures

        return figures(results)

    def table(self, results: xr.Dataset) -> pd.DataFrame:
        names = [name for name in ("estimate", "ci_low", "ci_high", "truth") if name in results]
        return results[[*names, "note"]].to_dataframe(["subject", "parameter"])

    def _parts(self) -> Iterator[xr.Dataset]:
        """The fits, and then each slower addition, so that an interruption keeps what is done."""
        responses, shown = count_answers(self.answers) if self.answers else None, self.shown
        shares = np.array(self.morphs if responses is None else responses["morph"])
        task = shown.task() if shown else self.task(shares)
        responses = self._simulate(task) if responses is None else responses
        surface = Surface.tabulate(task, self.searched)
        totals = [
            responses[name].to_numpy().reshape(responses.sizes["subject"], -1)
            for name in ("n_correct", "n_trials")
        ]
        n_correct, n_trials = shown.counts() if shown else totals
        fit = fit_observers(
            task, surface, n_correct, n_trials, partial(track, description="fitting")
        )
        if shown:
            responses = responses.merge(shown.described(fit.predicted))
            responses.attrs["reading"] = f"{responses.attrs['reading']}\n{shown.describe()}".strip()
            # With a few answers to each trial, only their sums have a chi-squared deviance.
            pooled = shown.pooled(fit.predicted, responses)
            misfit = deviance(totals[0], totals[1], np.nan_to_num(pooled, nan=0.5))
            fit = fit._replace(predicted=pooled, deviance=np.asarray(misfit, float))
        else:
            responses = responses.assign(morph_line=self.pairs.pictures(np.linspace(0, 1, 11)))
        each = ("subject", "parameter")
        yield responses.assign_coords(parameter=PARAMETERS).assign(
            estimate=(each, fit.estimate),
            ci_low=(each, fit.low),
            ci_high=(each, fit.high),
            predicted=(DIMS, fit.predicted.reshape(responses["n_trials"].shape)),
            deviance=("subject", fit.deviance),
            table_error=("subject", fit.table_error),
            correlation=xr.DataArray(
                fit.correlation[:, [0, 0, 1], [1, 2, 2]],
                {"between": ["sigma, noise", "sigma, lapse", "noise, lapse"]},
                ("subject", "between"),
            ),
            ridge=(
                ("subject", "candidate", "step", "parameter"),
                ridges(surface, n_correct, n_trials, fit),
            ),
        )
        if len(n_trials) > 1:
            progress = partial(track, description="comparing accounts")
            contrasts = contrast_accounts(
                task, surface, n_correct[None], n_trials[None], self.rng("folds"), progress
            )
            over_noise = contrasts.against("noise")
            yield xr.Dataset(
                {
                    "held_out": ("account", contrasts.log_likelihood[0]),
                    "gain": ("account", over_noise.gain[0]),
                    "gain_margin": ("account", over_noise.margin[0]),
                    "contrast": (("account", "rival"), contrasts.gain[0]),
                    "contrast_margin": (("account", "rival"), contrasts.margin[0]),
                    "better_account": contrasts.verdict()[0],
                },
                {"account": ACCOUNTS, "rival": ACCOUNTS},
            )
        if self.data is None and self.recovery.n_datasets:
            yield self.recovery.parameters(task, surface, self.rng("recovery"))
        if self.data is None and self.recovery.n_pairs:
            yield self.recovery.accounts(task, surface, self.rng("pairs"))
        if self.data is None and self.recovery.null_pair_count:
            yield self.recovery.false_findings(task, surface, self.rng("null pairs"))

    def _simulate(self, task: Task) -> xr.Dataset:
        rows = [
            [getattr(subject, name) for name in PARAMETERS] for subject in self.simulated.values()
        ]
        truth = np.minimum(rows, [np.inf] * 3 + [self.features.n_units or np.inf, self.n_templates])
        p = task.accuracy(truth)
        counts = self.rng("responses").binomial(self.n_trials, p), np.full(p.shape, self.n_trials)
        responses = response_counts(list(self.simulated), np.array(self.morphs), *counts)
        return responses.assign(truth=(("subject", "parameter"), truth))
