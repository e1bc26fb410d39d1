"""Targets, and the partners that they are morphed with to make distractors."""

from dataclasses import dataclass
from typing import Annotated, Self

import numpy as np
import xarray as xr
from jaxtyping import Float, Int
from pydantic import AfterValidator, Field

from cortex.settings import Levels
from cortex.stats.intervals import identity_counts, pair_counts
from cortex.stimuli import Scene, morph
from cortex.studies.parts.object_study import ObjectStudy
from cortex.tasks import Trial
from cortex.tasks.recognition import HEADLINE_MORPH

THESIS_MORPHS = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9)
MAX_TARGETS = 200


def _with_headline(shares: tuple[float, ...]) -> tuple[float, ...]:
    if HEADLINE_MORPH not in shares:
        raise ValueError(f"must include {HEADLINE_MORPH}, where the thesis measures")
    return shares


# The partner's shares in the distractors.
Morphs = Annotated[Levels[Annotated[float, Field(gt=0, lt=1)]], AfterValidator(_with_headline)]
TargetCount = Annotated[int, Field(ge=3, le=MAX_TARGETS)]
# With None, the targets are morphed with each other.
PartnerCount = Annotated[int, Field(ge=1, le=200)] | None


@dataclass(frozen=True)
class Pairs:
    """Target identities, each one's morph partners, and how often each pair occurs in resamples."""

    study: ObjectStudy
    targets: Float[np.ndarray, "target 1 parameter"]
    partners: Float[np.ndarray, "target partner parameter"]
    counts: xr.DataArray

    @classmethod
    def of(cls, study: ObjectStudy, n: int, n_partners: int | None, draw: str = "") -> Self:
        """`n` test identities, which are never templates. Each `draw` has its own."""
        people, rng = study.identities(f"{draw}test", n + (n_partners or 0)), study.rng("bootstrap")
        counts = identity_counts(rng, n)
        if n_partners is None:
            partner = each_other(n, n - 1)
        else:
            partner = np.tile(n + np.arange(n_partners), (n, 1))
            counts = np.hstack([counts, identity_counts(rng, n_partners)])
        return cls(study, people[:n, None], people[partner], pair_counts(counts, partner))

    def features(
        self, shares: Float[np.ndarray, " morph"], scene: Scene | None = None
    ) -> Float[np.ndarray, "orientation *scene morph target partner feature"]:
        """Each pair at each of the partner's shares, upright and inverted."""
        morphs = morph(self.targets, self.partners, shares[:, None, None])
        return self.study.renderings.upright_and_inverted(morphs, scene)

    def headline_trial(self) -> Trial:
        """Each target against its headline morphs, by orientation, target and partner."""
        line = self.features(np.array([0, HEADLINE_MORPH]))
        studied = line[:, 0, :, :1]
        return Trial(studied, studied, line[:, 1])

    def pictures(self, shares: Float[np.ndarray, " share"]) -> xr.DataArray:
        """The first pair's morph line, to show."""
        line = morph(self.targets[0, 0], self.partners[0, 0], shares)
        pictures = self.study.renderings.pictures(line)
        return xr.DataArray(pictures, {"share": shares}, ("share", "row", "col"))


def each_other(n: int, n_partners: int) -> Int[np.ndarray, "target partner"]:
    """Partners from among `n` targets: those that follow each, round the circle."""
    return (np.arange(n)[:, None] + np.arange(1, min(n_partners + 1, n))) % n


def inversion_effect(accuracy: xr.DataArray) -> xr.DataArray:
    """Upright minus inverted."""
    return accuracy.sel(orientation="upright") - accuracy.sel(orientation="inverted")
