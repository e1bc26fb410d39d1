"""The design of the thesis's section 3.1: an expert and a novice, in two-alternative trials."""

from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
from jaxtyping import Int
from pydantic import Field, model_validator

from cortex.settings import Named, Settings
from cortex.stimuli import Cars, Faces, ObjectClass
from cortex.studies.parts.object_study import ObjectStudy
from cortex.studies.parts.observers import Observer
from cortex.studies.parts.pairs import Pairs, PartnerCount, TargetCount
from cortex.studies.parts.templates import THESIS_TEMPLATES, TemplateCount, Templates
from cortex.studies.study import Defaults
from cortex.tasks.recognition import NoiseOn

ALL_UNITS = 15_000
# Afferents, noise, units, most active units and sigma. `broad` is ours; see docs/inversion.md.
OBSERVERS = {
    "expert": (160, 0.1, ALL_UNITS, 32, 0.1),
    "novice": (20, 0.4, 32, 16, 0.16),
    "broad": (20, 0.1, ALL_UNITS, 32, 0.1),
}
CAR_OBSERVERS = {
    "expert": (160, 0.2, 13, 13, 0.1),
    "novice": (20, 0.2, 13, 13, 0.13),
    "broad": (160, 0.2, 13, 13, 0.4),
}


class Published(Settings):
    """The accuracies that the thesis gives for an observer, and the claim that they belong to.

    Attributes:
        claim: The claim's name, such as T3.
        upright: The proportion correct on upright objects.
        inverted: The same on inverted ones.
    """

    claim: str
    upright: float
    inverted: float


PUBLISHED = {
    Faces: {"expert": ("T3", 0.9045, 0.5733), "novice": ("T4", 0.7880, 0.7665)},
    Cars: {"expert": ("T9", 0.9550, 0.6957), "novice": ("T9", 0.9039, 0.8914)},
}


class ObserverStudy(ObjectStudy):
    """Named observers, each scored on `n_subsets` random subsets of the units.

    `noise_on="target"` is the thesis's literal rule, and `thesis` holds the scores that it reports.
    """

    # Section 3.1.6: 13 templates, and 8 prototypes that give 56 morph lines.
    car_design: ClassVar[Defaults] = {"n_templates": 13, "n_targets": 8, "n_partners": None}

    n_templates: TemplateCount = THESIS_TEMPLATES
    n_targets: TargetCount = 10
    n_partners: PartnerCount = 8
    n_subsets: int = Field(5, ge=1, le=100)
    noise_on: NoiseOn = "both"
    observers: Named[Observer] = Field(min_length=1)
    thesis: Named[Published]

    @classmethod
    def defaults(cls, stimulus: Any, features: Any, given: Defaults) -> Defaults:
        design = dict(cls.car_design) if isinstance(stimulus, Cars) else {}
        n = (design | given).get("n_templates", THESIS_TEMPLATES)
        # The number of photographs is not known yet, and an observer uses all that there are.
        n = n if isinstance(stimulus, ObjectClass) and isinstance(n, int) else ALL_UNITS
        observers = {
            name: (afferents, noise, min(units, n), min(active, n), sigma)
            for name, (afferents, noise, units, active, sigma) in (
                CAR_OBSERVERS if isinstance(stimulus, Cars) else OBSERVERS
            ).items()
        }
        scores = next((s for kind, s in PUBLISHED.items() if isinstance(stimulus, kind)), {})
        return design | {
            "observers": _named(Observer, observers),
            "thesis": _named(Published, scores),
        }

    @model_validator(mode="after")
    def _units_exist(self) -> Self:
        rendered = isinstance(self.stimulus, ObjectClass)
        if rendered and self.n_templates is None:
            raise ValueError("n_templates may be null only with photographs")
        for name, observer in self.observers.items():
            self.check_afferents(f"observers.{name}.n_afferents", observer.n_afferents)
            if rendered and observer.n_units > self.n_templates:
                raise ValueError(
                    f"observers.{name}.n_units ({observer.n_units}) exceeds n_templates "
                    f"({self.n_templates})"
                )
        return self

    @cached_property
    def templates(self) -> Templates:
        return Templates(self, self.n_templates)

    def pairs(self, draw: str = "") -> Pairs:
        return Pairs.of(self, self.n_targets, self.n_partners, draw)

    @property
    def published(self) -> dict[str, Published]:
        """The thesis's scores, if it had this kind of stimulus and features."""
        return {name: paper for name, paper in self.thesis.items() if self.tests(paper.claim)}

    def ranks(self, n_units: int | None = None) -> Int[np.ndarray, "subset unit"]:
        """Each unit's place in each random subset."""
        rng, n = self.rng("subsets"), n_units or self.n_templates
        return np.array([rng.permutation(n) for _ in range(self.n_subsets)])


def _named(cls: type[Settings], rows: dict[str, Any]) -> Defaults:
    return {name: dict(zip(cls.model_fields, row, strict=True)) for name, row in rows.items()}
