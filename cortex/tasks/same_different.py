"""The same-different task of Leibo, Mutch & Poggio (2011).

A classifier stores one view of the target and ranks test images by their correlation with it. The
score is the area under its ROC curve. Everything here works under `jit` and `vmap`.
"""

from typing import TypeVar

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, ArrayLike, Bool, Float, Int, Shaped

from cortex.model import TunedUnits

Angle = TypeVar("Angle", float, np.ndarray, Array)
SIDES = ("left", "right")


@jax.jit
def correlation_distance(
    studied: Float[Array, "target feature"], tested: Float[Array, "*axes feature"]
) -> Float[Array, "target *axes"]:
    """One minus Pearson's correlation, as half the squared distance between standardised vectors.

    That form keeps its precision when correlations are all near 1, as those of C2 are.
    """
    first, second = _standardise(studied), _standardise(tested)
    squared = TunedUnits.tune(first, studied.shape[-1], sigma=1.0).squared_distance(second)
    # A constant vector correlates with nothing.
    flat = ~first.any(axis=-1) | ~second.any(axis=-1, keepdims=True)
    return jnp.moveaxis(jnp.where(flat, 1, squared / 2), -1, 0)


@jax.jit
def auc(
    positives: Float[Array, " positive"],
    negatives: Float[Array, " negative"],
    keep_positives: Shaped[ArrayLike, " #positive"] = True,
    keep_negatives: Shaped[ArrayLike, " #negative"] = True,
) -> Float[Array, ""]:
    """The chance that a kept positive scores above a kept negative, a tie counting half.

    What is kept is a mask, or a weight for each. A kept score of NaN gives NaN.

    Examples:
        >>> float(auc(jnp.array([3.0, 2.0]), jnp.array([2.0, 1.0])))
        0.875
    """
    positives, negatives = jnp.asarray(positives), jnp.asarray(negatives)
    rows = jnp.broadcast_to(jnp.asarray(keep_positives, float), len(positives))
    cols = jnp.broadcast_to(jnp.asarray(keep_negatives, float), len(negatives))
    order = jnp.argsort(negatives)
    below = jnp.cumulative_sum(cols[order], include_initial=True)
    # The weight of the negatives that each positive beats, without and with its ties.
    beaten = sum(below[jnp.searchsorted(negatives[order], positives, side)] for side in SIDES)
    area = jnp.minimum(jnp.sum(rows * (beaten / (2 * below[-1]))) / rows.sum(), 1)
    undefined = jnp.isnan(positives).any(where=rows > 0) | jnp.isnan(negatives).any(where=cols > 0)
    return jnp.where(undefined, jnp.nan, area)


@jax.jit
def same_different(
    distance: Float[Array, "object object view"],
    shown: Bool[Array, " view"],
    studied: Bool[Array, " view"],
) -> Float[Array, " object"]:
    """Each object's AUC as the target, with all the others as distractors.

    `distance[t, o, v]` is from the studied image of object t to view v of object o. Only the
    `shown` views are ranked. The `studied` view is left out for target and distractors alike, or
    features that follow the view and not the identity would score below chance.
    """
    objects, ranked = jnp.arange(len(distance)), shown & ~studied

    def score(target: Array, own: Float[Array, "object view"]) -> Float[Array, ""]:
        distractors = (objects != target)[:, None] & ranked
        return auc(-own[target], -own.ravel(), ranked, distractors.ravel())

    return jax.vmap(score)(objects, distance)


@jax.jit
def same_different_photographs(
    distance: Float[Array, "image image"],
    own: Int[Array, "image most"],
    step: Float[Array, " image"],
    radius: Float[ArrayLike, ""],
    conditions: Float[Array, "image label"],
) -> Float[Array, " image"]:
    """The AUC with each image as the studied one, when objects have unlike sets of images.

    `own` lists the images of each image's object, filled up with -1. Only images whose `step` is
    within `radius` of the studied one's are ranked. With nothing to rank, the AUC is NaN.

    Each of the target's images brings in the distractors whose `conditions` are nearest to its
    own, so that both sides have the same mix of views and lights.
    """

    def score(image: Int[Array, ""]) -> Float[Array, ""]:
        shown, mates = jnp.abs(wrapped(step - step[image])) <= radius, own[image]
        positives = shown[mates] & (mates >= 0) & (mates != image)
        negatives = shown & (own[:, 0] != mates[0])
        gaps = jnp.where(negatives, mismatch(conditions[mates, None], conditions), jnp.inf)
        least = gaps.min(axis=1)
        # An image that nobody else has a match for counts only if there are no others.
        positives &= (least == 0) | ~jnp.any(positives & (least == 0))
        matches = negatives & (gaps == least[:, None])
        weights = jnp.sum(matches * (positives / matches.sum(axis=1).clip(1))[:, None], axis=0)
        return auc(-distance[image, mates], -distance[image], positives, weights)

    return jax.lax.map(score, jnp.arange(len(distance)), batch_size=8)


def wrapped(degrees: Angle) -> Angle:
    """The same angle, above -180 and at most 180 degrees."""
    return degrees + 360 * ((180 - degrees) // 360)


def mismatch(first: Angle, second: Angle) -> Angle:
    """How unlike two sets of conditions are: the sum of the angles between them (the last axis)."""
    return abs(wrapped(first - second)).sum(axis=-1)  # type: ignore[attr-defined]


def _standardise(vectors: Float[Array, "*axes feature"]) -> Float[Array, "*axes feature"]:
    centred = vectors - vectors.mean(axis=-1, keepdims=True)
    energy = jnp.sum(centred**2, axis=-1, keepdims=True)
    return centred * jax.lax.rsqrt(jnp.where(energy > 0, energy, 1))
