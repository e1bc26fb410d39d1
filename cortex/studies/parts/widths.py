"""Tuning widths that suit a set of templates, whatever their features are."""

from collections.abc import Mapping
from typing import Self

import equinox as eqx
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, ArrayLike, Float, Int

from cortex.errors import UserError

# The thesis's expert, and the range of afferents that the thesis explores.
EXPERT_AFFERENTS, EXPERT_SIGMA = 160, 0.1
FEWEST_AFFERENTS, MOST_AFFERENTS = 20, 256
# The most active units decide a trial, so widths follow the nearest tenth of the templates.
NEAR_SHARE = 0.1
MEASURED_TEMPLATES = 200
# Images that differ by less than this share of their features' size differ by rounding alone.
ROUNDING = 1e-5
SILENT_RESPONSE = 0.05
ALIKE_TO_MENTION = 0.1


class Widths(eqx.Module):
    """How units choose their afferents, and what a sigma means at each number of them.

    A unit listens to the features that its own image moves furthest from `baseline`. At each of
    the `counts` of afferents, sigma is multiplied by `factors`, and `nearest` is the typical
    distance from a template to the nearest one of another object. `alike` is the share of pairs
    of objects that have the same features.
    """

    baseline: Float[np.ndarray, " #feature"]
    counts: Float[np.ndarray, " count"]
    factors: Float[np.ndarray, " count"]
    nearest: Float[np.ndarray, " count"]
    alike: float = 0.0

    @classmethod
    def fixed(cls, factor: float) -> Self:
        """One factor for every number of afferents."""
        return cls(np.zeros(1), np.ones(1), np.array([factor]), np.zeros(1))

    @classmethod
    def of(
        cls,
        templates: Float[np.ndarray, "view feature"],
        identity: Int[np.ndarray, " view"],
        literal: bool = False,
    ) -> Self:
        """Widths from the templates alone, or with `literal` the thesis's own.

        A Gaussian is steepest at a distance d when its width is d / sqrt(2). The expert gets that
        width for the distance within which a tenth of other objects' templates lie. That distance
        is measured anew for each number of afferents, and then taken per afferent, so that more of
        them still tune a unit more sharply, as in the thesis.
        """
        baseline = np.zeros(1) if literal else templates.mean(axis=0, dtype=float)
        chosen = np.random.default_rng(0).permutation(len(templates))[:MEASURED_TEMPLATES]
        views, others = templates[chosen].astype(float), identity[chosen, None] != identity[chosen]
        rank = np.argsort(np.argsort(-np.abs(views - baseline), kind="stable"))
        counts = _counts(views.shape[-1])
        near, nearest = np.full((2, len(counts)), np.nan)
        for index, count in enumerate(counts):
            distance, size = _distances(views, rank < count)
            nearest[index] = np.median(np.where(others, distance, np.inf).min(axis=1))
            if len(apart := distance[others & (distance > ROUNDING * size)]):
                near[index] = np.quantile(apart, NEAR_SHARE)
        alike = float(1 - len(apart) / others.sum())
        if literal:
            return cls(baseline, counts, np.ones(len(counts)), nearest, alike)
        if np.isnan(near).all():
            raise UserError("The templates all have the same features, so no tuning suits them.")
        near = np.interp(counts, counts[near > 0], near[near > 0])
        breadth = np.sqrt(EXPERT_AFFERENTS / counts.clip(FEWEST_AFFERENTS, MOST_AFFERENTS))
        return cls(baseline, counts, near / np.sqrt(2) * breadth / EXPERT_SIGMA, nearest, alike)

    def __call__(self, n_afferents: Int[ArrayLike, ""], sigma: Float[ArrayLike, ""]) -> Array:
        """The width, in the features' own units, that `sigma` stands for."""
        return jnp.interp(jnp.asarray(n_afferents, float), self.counts, self.factors) * sigma

    def describe(self, summary: str, tunings: Mapping[str, tuple[int, float]]) -> dict[str, object]:
        """A result's attributes. `tunings` gives the afferents and sigma of each setting by name.

        The summary starts with any of those that silence the units.
        """
        reach = np.sqrt(-2 * np.log(SILENT_RESPONSE))  # in widths
        silent = [
            f"{name}={sigma:g}"
            for name, (n, sigma) in tunings.items()
            if np.interp(n, self.counts, self.nearest / self.factors) > reach * sigma
        ]
        if self.alike > ALIKE_TO_MENTION:
            summary += (
                f" These features give {self.alike:.0%} of the pairs of templates the same values, "
                "and no observer can tell such objects apart."
            )
        if silent:
            summary = (
                f"The units are silent with {', '.join(silent)}: a new object drives even the best "
                f"of them to under {SILENT_RESPONSE:.0%} of its peak, so those results say nothing "
                f"about recognition. Raise sigma, or use fewer afferents.\n{summary}"
            )
        scale = float(np.interp(EXPERT_AFFERENTS, self.counts, self.factors))
        return {"summary": summary, "width_scale": scale}


def _counts(n_features: int) -> Float[np.ndarray, " count"]:
    """Numbers of afferents from 1 to all of them, among which are the thesis's."""
    ladder = np.r_[1, 2, 5, 10, 14, 20, 28, 40, 56, 80, 112, 160, 256 * 2.0 ** np.arange(24)]
    return np.union1d(ladder[ladder <= max(n_features, MOST_AFFERENTS)], n_features)


def _distances(
    views: Float[np.ndarray, "view feature"], afferents: np.ndarray
) -> tuple[Float[np.ndarray, "view unit"], Float[np.ndarray, " unit"]]:
    """From each view to the unit tuned to each, and the length of each unit's own input.

    In double precision, which `TunedUnits` lacks, to tell small differences from none.
    """
    centred = views - views.mean(axis=0)
    own = afferents * centred
    squared = centred**2 @ afferents.T - 2 * centred @ own.T + np.sum(own**2, axis=1)
    return np.sqrt(squared.clip(0)), np.linalg.norm(afferents * views, axis=1)
