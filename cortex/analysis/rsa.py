"""Representational dissimilarity (Kriegeskorte, Mur & Bandettini 2008)."""

from functools import partial
from typing import Literal, get_args

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, ArrayLike, Float, Int

from cortex.model.arithmetic.correlation import product
from cortex.tasks import correlation_distance

Metric = Literal["correlation", "euclidean"]


@partial(jax.jit, static_argnames="metric")
def dissimilarity(
    responses: Float[Array, "image unit"], metric: Metric = "correlation"
) -> Float[Array, "image image"]:
    """One minus Pearson's correlation, or the squared distance over the number of units.

    Those are what rsatoolbox calls `correlation` and `euclidean`.
    """
    if metric not in get_args(Metric):
        raise ValueError(f"metric must be one of {get_args(Metric)}, not {metric!r}.")
    if metric == "correlation":
        distance = correlation_distance(responses, responses)
    else:
        centred = responses - responses.mean(axis=0)  # so that the three terms do not cancel
        energy = jnp.sum(centred**2, axis=1)
        cross = product("iu,ju->ij", centred, centred)
        distance = jnp.maximum(energy[:, None] + energy - 2 * cross, 0) / responses.shape[1]
    return jnp.where(jnp.eye(len(responses), dtype=bool), 0, (distance + distance.T) / 2)


def rank_codes(values: Float[ArrayLike, "matrix pair"]) -> Int[np.ndarray, "matrix pair"]:
    """Each value's place among the distinct ones of its row, found before any rounding."""
    return np.array([np.unique(row, return_inverse=True)[1] for row in np.asarray(values)], "i4")


@jax.jit
def spearman(
    first: Int[Array, "a pair"], second: Int[Array, "b pair"], counts: Float[Array, " pair"]
) -> Float[Array, "a b"]:
    """Spearman's correlation between rows of `rank_codes`, with each pair there `counts` times.

    Counting saves a bootstrap from sorting each resample. A constant row correlates with nothing.
    """
    return product("ap,bp->ab", *(_unit_ranks(codes, counts) for codes in (first, second)))


def noise_ceiling(subjects: Float[ArrayLike, "subject pair"]) -> tuple[float, float]:
    """The bounds of Nili et al. (2014) on a true model's mean Spearman correlation with subjects.

    Each subject is predicted by the mean ranks of the others, which gives the lower bound, or of
    all, which gives the upper. One subject alone has no ceiling.
    """
    codes = rank_codes(subjects)
    if len(codes) < 2:
        return np.nan, np.nan
    once = np.ones(codes.shape[1], np.float32)
    # Half-integers, which double precision adds exactly, so that ties stay ties.
    ranks = np.asarray(_ranks(codes, once), float)
    pooled = rank_codes(np.vstack([ranks.sum(axis=0) - ranks, ranks.sum(axis=0)]))
    correlations = np.asarray(spearman(pooled, codes, once))
    return float(correlations.diagonal().mean()), float(correlations[-1].mean())


@jax.jit
@partial(jax.vmap, in_axes=(0, None))
def _ranks(codes: Int[Array, " pair"], counts: Float[Array, " pair"]) -> Float[Array, " pair"]:
    """Ranks about their mean. Equal values share the middle of the ranks that they take up."""
    tied = jax.ops.segment_sum(counts, codes, len(codes))
    return (jnp.cumsum(tied) - (tied + counts.sum()) / 2)[codes]


def _unit_ranks(
    codes: Int[Array, "matrix pair"], counts: Float[Array, " pair"]
) -> Float[Array, "matrix pair"]:
    weighted = _ranks(codes, counts) * jnp.sqrt(counts)
    energy = jnp.sum(weighted**2, axis=-1, keepdims=True)
    return weighted * jax.lax.rsqrt(jnp.where(energy > 0, energy, 1))
