"""The design that the thesis's experiments share: templates, and targets morphed with partners."""

from typing import Annotated, NamedTuple, Self

import numpy as np
import xarray as xr
from jaxtyping import Float, Int
from pydantic import AfterValidator, Field, model_validator

from cortex.settings import Levels, Settings
from cortex.stimuli import Cars, Faces, morph
from cortex.studies.features import Hardwired
from cortex.studies.intervals import identity_counts, pair_counts
from cortex.studies.observers import Observer
from cortex.studies.pooling import Population
from cortex.studies.rendered import RenderedStudy, transformed
from cortex.studies.widths import Widths
from cortex.tasks import Trial
from cortex.tasks.recognition import HEADLINE_MORPH, NoiseOn

TEMPLATES_SHOWN = 11


def _with_headline(shares: tuple[float, ...]) -> tuple[float, ...]:
    if HEADLINE_MORPH not in shares:
        raise ValueError(f"must include {HEADLINE_MORPH}, where the thesis measures")
    return shares


Morphs = Annotated[Levels[Annotated[float, Field(gt=0, lt=1)]], AfterValidator(_with_headline)]


class Published(Settings):
    """The accuracies that the thesis gives for an observer, and the claim that they belong to."""

    claim: str
    upright: float
    inverted: float


class Pairs(NamedTuple):
    """Target identities, each one's morph partners, and how often each pair occurs in resamples."""

    targets: Float[np.ndarray, "target 1 parameter"]
    partners: Float[np.ndarray, "target partner parameter"]
    counts: xr.DataArray

    def morphs(self, shares: np.ndarray) -> Float[np.ndarray, "morph target partner parameter"]:
        """Each pair at each of the partner's shares."""
        return morph(self.targets, self.partners, shares[:, None, None])


class TemplateStudy(RenderedStudy):
    """An experiment on units tuned to `n_templates` upright objects."""

    n_templates: int = Field(ge=2, le=5000)

    def population(self, draw: str = "") -> Population:
        """The stored templates. Each `draw` has its own identities."""
        identities = self.identities(f"{draw}templates", self.n_templates)
        over = self.pooling.over
        scene = transformed(self.stimulus, over, self.steps(over))
        return self.store(self.encoder.c2(identities[:, None], scene))

    def store(self, templates: Float[np.ndarray, "object view feature"]) -> Population:
        """These templates, with widths to suit. The thesis's sigmas are for its own conditions."""
        literal = isinstance(self.features, Hardwired) and isinstance(self.stimulus, Faces | Cars)
        objects, views, n_features = templates.shape
        identity = np.repeat(np.arange(objects), views)
        widths = Widths.of(templates.reshape(-1, n_features), identity, literal)
        return Population(templates, widths, self.pooling)

    def template_pictures(self) -> xr.DataArray:
        """The first few templates, to show."""
        shown = self.identities("templates", self.n_templates)[:TEMPLATES_SHOWN]
        return xr.DataArray(self.encoder.pictures(shown), dims=("template", "row", "col"))


class RecognitionStudy(TemplateStudy):
    """Two-alternative trials. With `n_partners=None` the targets are morphed with each other."""

    n_targets: int = Field(ge=3, le=200)
    n_partners: Annotated[int, Field(ge=1, le=200)] | None
    noise_on: NoiseOn

    def pairs(self, draw: str = "") -> Pairs:
        """Test identities, which are never templates. Each `draw` has its own."""
        n, rng = self.n_targets, self.rng("bootstrap")
        people = self.identities(f"{draw}test", n + (self.n_partners or 0))
        counts = identity_counts(rng, n)
        if self.n_partners is None:
            partner = each_other(n, n - 1)
        else:
            partner = np.tile(n + np.arange(self.n_partners), (n, 1))
            counts = np.hstack([counts, identity_counts(rng, self.n_partners)])
        return Pairs(people[:n, None], people[partner], pair_counts(counts, partner))

    def headline_trial(self, pairs: Pairs) -> Trial:
        """C2 of each target against its headline morphs, by orientation, target and partner."""
        line = self.encoder.upright_and_inverted(pairs.morphs(np.array([0, HEADLINE_MORPH])))
        studied = line[:, 0, :, :1]
        return Trial(studied, studied, line[:, 1])

    def morph_pictures(self, pairs: Pairs, shares: Float[np.ndarray, " share"]) -> xr.DataArray:
        """The first pair's morph line, to show."""
        pictures = self.encoder.pictures(morph(pairs.targets[0, 0], pairs.partners[0, 0], shares))
        return xr.DataArray(pictures, {"share": shares}, ("share", "row", "col"))


class ObserverStudy(RecognitionStudy):
    """Named observers, each scored on `n_subsets` random subsets of the units."""

    n_subsets: int = Field(ge=1, le=100)
    observers: dict[str, Observer] = Field(min_length=1)
    thesis: dict[str, Published]

    @model_validator(mode="after")
    def _units_exist(self) -> Self:
        for name, observer in self.observers.items():
            self.check_afferents(f"observers.{name}.n_afferents", observer.n_afferents)
            if observer.n_units > self.n_templates:
                raise ValueError(
                    f"observers.{name}.n_units ({observer.n_units}) exceeds n_templates "
                    f"({self.n_templates})"
                )
        return self

    @property
    def published(self) -> dict[str, Published]:
        """The thesis's scores, if it had this kind of stimulus and features."""
        return {name: paper for name, paper in self.thesis.items() if self.tests(paper.claim)}

    @property
    def ranks(self) -> Int[np.ndarray, "subset unit"]:
        return subset_ranks(self.rng("subsets"), self.n_subsets, self.n_templates)


def each_other(n: int, n_partners: int) -> Int[np.ndarray, "target partner"]:
    """Partners from among `n` targets: those that follow each, round the circle."""
    return (np.arange(n)[:, None] + np.arange(1, min(n_partners + 1, n))) % n


def subset_ranks(
    rng: np.random.Generator, n_subsets: int, n_units: int
) -> Int[np.ndarray, "subset unit"]:
    """Each unit's place in each random subset."""
    return np.array([rng.permutation(n_units) for _ in range(n_subsets)])


def inversion_effect(accuracy: xr.DataArray) -> xr.DataArray:
    """Upright minus inverted."""
    return accuracy.sel(orientation="upright") - accuracy.sel(orientation="inverted")
