"""What the report of `score` answers, and the methods that all data sets share."""

from typing import TYPE_CHECKING

import numpy as np
import xarray as xr

from cortex.encoders import Pixels, Timm
from cortex.encoders.hmax_variant import HMAXFeatures
from cortex.encoders.network import PIXELS, POOLED
from cortex.settings import TARGET, unchecked
from cortex.stats.estimates import Estimate
from cortex.stimuli.stimulus import GivenSet
from cortex.store.explanation import Explanation
from cortex.studies.parts.words.explaining import counted, explained, listing, sentences
from cortex.studies.parts.words.model_words import (
    feature_methods,
    layer_words,
    pooling_methods,
    stage_methods,
    stored_at,
)
from cortex.studies.parts.words.stimulus_words import stimulus_methods
from cortex.studies.scores.dataset import POOLED_LAYERS

if TYPE_CHECKING:
    from cortex.studies.scores.score import Score

MEASURES_IN_WORDS = 8


def explanation(study: "Score", results: xr.Dataset) -> Explanation:
    """For each measure, the output layer and the best, beside the pixels and the ceiling."""
    own = study.dataset.wording(study, results)
    features = study.features
    if isinstance(features, HMAXFeatures):
        features = features.replace(borders=features.borders_for(study.training_images()))
    # Only photographs are said to reach a network in colour.
    seen = unchecked({TARGET: GivenSet}) if own.in_colour else study.stimulus
    # A data set may have had to leave some out.
    scored = [name for name in study.scored_layers if name in results["layer"].values.tolist()]
    stages = set(scored) - {PIXELS, POOLED, features.output, *study.pooled_layers}
    coloured = isinstance(features, Pixels) and features.colour and own.in_colour
    source = study.dataset.source
    return explained(
        study,
        results,
        question=own.question,
        answer=[*(own.answer or _answers(study, results)), own.caution],
        methods=[
            *own.methods,
            stimulus_methods(study.stimulus, "The rendered images")
            * study.dataset.uses_stimulus(study),
            feature_methods(features, seen, learned_from=study.dataset.learned_from),
            stage_methods(features) if isinstance(features, Timm) and stages else "",
            _templates(study) if study.pooled_layers else "",
            f"We scored {listing(map(layer_words, scored))}.",
            f"The pixels, which were the control, were in {'colour' if coloured else 'grey'}.",
        ],
        terms=own.terms,
        references=[f"{source.citation}."] if source else [],
        trial=own.trial,
        figure="scores",
    )


def _templates(study: "Score") -> str:
    rendered = study.dataset.uses_stimulus(study)
    stored = stored_at(study, study.pooling.over) if rendered else "at each of its views"
    return sentences(
        f"The templates were {counted(study.n_templates, 'rendered object')}." * rendered,
        pooling_methods(study.pooling, stored),
        f"Sigma was {study.relative_sigma:g} times the median distance between stored images.",
    )


def _answers(study: "Score", results: xr.Dataset) -> list[str]:
    measures = results["measure"].values
    answers = [_answer(study, results.sel(measure=name)) for name in measures[:MEASURES_IN_WORDS]]
    if len(measures) > len(answers):
        answers.append(f"The table gives {counted(len(measures) - len(answers), 'more measure')}.")
    return answers


def _answer(study: "Score", one: xr.Dataset) -> str:
    scores = one["score"].to_series().dropna()
    observed = [name for name in scores.index if name in study.dataset.observed]
    layers = scores.drop([*observed, "pixels"])
    pixels = Estimate.of(one, "score", "ci", layer="pixels")
    parts = [f"On {one['measure'].item()}, the pixels score {pixels}."]
    if len(layers):
        top = study.features.output if study.features.output in layers else layers.index[-1]
        relation = Estimate.of(one, "above_pixels", layer=top).choose(
            "clearly more", "clearly less", "not clearly different"
        )
        score = Estimate.of(one, "score", "ci", layer=top)
        parts.append(f"Layer {top} scores {score}, which is {relation}.")
        # An index describes tuning, so more of it is no better.
        if one["measure"].item().endswith("_index"):
            others = [f"{layers[name]:.2f} in {name}" for name in POOLED_LAYERS if name in layers]
            parts += [f"It is {listing(others)}."] * bool(others)
        elif (highest := layers.idxmax()) != top:
            best = Estimate.of(one, "score", "ci", layer=highest).rounded
            parts.append(f"The best layer, picked afterwards, is {highest} with {best}.")
    parts += [f"The row {x} has {Estimate.of(one, 'score', 'ci', layer=x)}." for x in observed]
    if not observed and np.isfinite(low := float(one["ceiling_low"])):
        parts.append(f"The noise ceiling is {low:.2f} to {float(one['ceiling_high']):.2f}.")
    return sentences(*parts)
