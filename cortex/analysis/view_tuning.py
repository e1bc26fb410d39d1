"""How a population codes view and identity, after Freiwald & Tsao (2010)."""

import numpy as np
from jaxtyping import ArrayLike, Bool, Float

INDICES = ["view_index", "mirror_index", "identity_index"]
# A unit whose SD is a smaller share of its peak than this shows only rounding.
FLAT = 1e-6
# Correlations that are closer than this differ by rounding alone.
TIE = 1e-9


def varying(responses: Float[np.ndarray, "object view unit"]) -> Bool[np.ndarray, " unit"]:
    """The units that respond differently to some of the images."""
    return responses.std(axis=(0, 1), dtype=float) > FLAT * np.abs(responses).max(axis=(0, 1))


def population_similarity(
    responses: Float[np.ndarray, "object view unit"],
) -> Float[np.ndarray, "object view object view"]:
    """Pearson's correlation over units between every two images.

    Each unit is first standardised over the images, so that neither its resting level nor its gain
    counts, and units that never vary are left out.
    """
    scores = responses[..., varying(responses)].astype(float)
    if scores.shape[-1] < 2:
        raise ValueError("A correlation needs two units whose responses vary.")
    scores = (scores - scores.mean(axis=(0, 1))) / scores.std(axis=(0, 1))
    return np.corrcoef(scores.reshape(-1, scores.shape[-1])).reshape(responses.shape[:2] * 2)


def tuning_indices(
    similarity: Float[np.ndarray, "object view object view"],
    angles: Float[ArrayLike, " view"],
    counts: Float[np.ndarray, "resample object"],
) -> Float[np.ndarray, "resample 3"]:
    """The view, mirror and identity indices, with each object counted as often as `counts` says.

    Each is (s - b) / (1 - b). The baseline b is the mean similarity of different objects at
    unrelated views, which are neither equal nor opposite. In turn, s is that of different objects
    at one view, of different objects at opposite views, and of one object at unrelated views.
    A resample of one object alone has no pairs, and gives NaN.
    """
    angles = np.asarray(angles)
    same = angles[:, None] == angles
    opposite = (angles[:, None] == -angles) & ~same
    relations = np.array([same, opposite, ~same & ~opposite])
    by_pair = np.einsum(
        "avbw,kvw->kab", similarity, relations / relations.sum((1, 2))[:, None, None]
    )

    others = 1 - np.eye(len(similarity))
    sums = np.einsum("ra,kab,rb->kr", counts, [*by_pair * others, others], counts, optimize=True)
    view, mirror, baseline = sums[:3] / np.where(sums[3] > 0, sums[3], np.nan)
    identity = counts @ by_pair[2].diagonal() / counts.sum(axis=1)
    return ((np.array([view, mirror, identity]) - baseline) / (1 - baseline)).T


def identification(
    similarity: Float[np.ndarray, "object view object view"], angles: Float[ArrayLike, " view"]
) -> Float[np.ndarray, "object view"]:
    """Whether each image is more like its own object's frontal view than like any other's.

    Objects that tie share the credit. The view nearest to 0 is the frontal one, and gives NaN.
    """
    front = np.abs(np.asarray(angles)).argmin()
    to_front = similarity[..., front]
    best = to_front >= to_front.max(axis=-1, keepdims=True) - TIE
    right = np.einsum("ava->av", best / best.sum(axis=-1, keepdims=True))
    return np.where(np.arange(right.shape[1]) == front, np.nan, right)


def noise_corrected_similarity(
    first: Float[np.ndarray, "object view unit"], second: Float[np.ndarray, "object view unit"]
) -> Float[np.ndarray, "object view object view"]:
    """`population_similarity` as it would be without noise, from two halves of the trials.

    It is the similarity across the halves, divided by that of an image with itself.
    """
    n = len(first)
    across = population_similarity(np.concatenate([first, second]))[:n, :, n:]
    return (across + across.transpose(2, 3, 0, 1)) / (2 * np.einsum("avav->av", across).mean())


def mirror_residue(
    c2: Float[np.ndarray, "object view unit"], reflected: Float[np.ndarray, "object view unit"]
) -> float:
    """The RMS distance from `c2` to `reflected`, over that between two objects at one view."""
    between = 2 * c2.var(axis=0, ddof=1, dtype=float).mean()
    return float(np.sqrt(np.mean((c2 - reflected) ** 2) / between))
