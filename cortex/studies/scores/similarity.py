"""Representational similarity analysis: a model's dissimilarities against measured ones."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

import jax.numpy as jnp
import numpy as np
import xarray as xr
from jaxtyping import Float

from cortex.analysis.rsa import dissimilarity, noise_ceiling, rank_codes, spearman
from cortex.progress import track
from cortex.stats.intervals import identity_counts
from cortex.stimuli import StimulusSet
from cortex.store.explanation import TrialPicture
from cortex.studies.parts.datasets import evenly, thumbnails
from cortex.studies.parts.words.explaining import bootstrap_methods, listing
from cortex.studies.parts.words.model_words import model_name
from cortex.studies.scores.dataset import Wording, scored

if TYPE_CHECKING:
    from cortex.studies.scores.score import Score

EXAMPLES = 6
METHOD = (
    "Spearman's correlation between each layer's correlation distances and the measured "
    "dissimilarities, as a mean over subjects. The 95% intervals resample images, and subjects "
    "where there are several."
)


def similarity_scores(
    study: "Score", images: StimulusSet, measured: Mapping[str, Float[np.ndarray, "subject pair"]]
) -> xr.Dataset:
    """Every layer against every measure. Pairs lie above the diagonal, row by row.

    A pair that was not measured is NaN for all of a measure's subjects.
    """
    matrices = {name: np.asarray(dissimilarity(x)) for name, x in study.responses(images)}
    first, second = np.triu_indices(len(images), 1)
    model = np.array([matrix[first, second] for matrix in matrices.values()])
    image_counts = identity_counts(study.rng("images"), len(images)).astype(np.float32)
    samples, ceilings, means = [], {}, np.zeros((len(measured), len(images), len(images)), "f4")
    for mean, (name, subjects) in zip(means, measured.items(), strict=True):
        known = ~np.isnan(subjects[0])
        codes = [jnp.asarray(rank_codes(side[:, known])) for side in (model, subjects)]
        rows, cols = first[known], second[known]
        # An image that is drawn twice makes no pair with itself.
        by_subject = [
            np.asarray(spearman(*codes, counts[rows] * counts[cols]))
            for counts in track(image_counts, len(image_counts), "resampling")
        ]
        shares = identity_counts(study.rng("subjects"), len(subjects)) / len(subjects)
        samples.append(np.einsum("rls,rs->rl", by_subject, shares))
        ceilings[name] = noise_ceiling(subjects[:, known])
        mean[first, second] = mean[second, first] = subjects.mean(axis=0)
    coords = {"measure": list(measured), "layer": list(matrices)}
    results = scored(xr.DataArray(samples, coords, ("measure", "resample", "layer")), ceilings)
    names, shown = images.labels.index.to_numpy(object), evenly(len(images), EXAMPLES)
    return results.assign(
        dissimilarity=(("layer", "image", "other_image"), np.array(list(matrices.values()))),
        measured=(("measure", "image", "other_image"), means),
        examples=(("example", "row", "col"), thumbnails(images.select(shown))),
        n_subjects=("measure", [len(subjects) for subjects in measured.values()]),
    ).assign_coords(image=names, other_image=names, example=names[shown])


def similarity_wording(
    study: "Score", results: xr.Dataset, as_who: str, data: str, terms: Mapping[str, str]
) -> Wording:
    """`as_who` ends the question, and `data` is the methods' sentence on images and measures."""
    counts = [f"{n} for {name}" for name, n in results["n_subjects"].to_series().items()]
    examples = list(zip(results["example"].values, results["examples"].values, strict=True))
    return Wording(
        f"Does {model_name(study.features)} find the same images alike as {as_who}?",
        [
            data,
            "In each layer, the dissimilarity of two images was one minus Pearson's correlation "
            "between their responses. The score was Spearman's correlation of those with each "
            f"measured matrix, averaged over the matrices ({listing(counts)}).",
            bootstrap_methods("the images and, where there were several, the subjects"),
        ],
        {
            **terms,
            "Noise ceiling": "The score that a true model could expect, given how much subjects "
            "disagree. Its lower end predicts each subject from the others, and its upper end "
            "from all of them.",
        },
        TrialPicture("Every two images are compared.", {"": examples}, "Some of the images"),
        in_colour=True,
    )
