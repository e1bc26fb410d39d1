"""`+experiment=robustness`: do the thesis's claims about faces survive a change of stimuli?"""

import json
from itertools import product
from typing import Any, Self

import numpy as np
import pandas as pd
import xarray as xr
from pydantic import Field, model_validator

from cortex.progress import track
from cortex.settings import TARGET, Named
from cortex.stats.verdicts import REPRODUCED, Check, checks_of, verdicts
from cortex.store.explanation import Explanation
from cortex.studies.parts.datasets import further_tables
from cortex.studies.replicate import explanations
from cortex.studies.replicate.paper_study import PaperStudy
from cortex.studies.rosen2003.calibrated import spread_in_c2
from cortex.studies.rosen2003.claims import CLAIMS
from cortex.studies.rosen2003.expertise_grid import ExpertiseGrid
from cortex.studies.rosen2003.fmri import Fmri
from cortex.studies.rosen2003.inversion import Inversion
from cortex.studies.rosen2003.rotation import Rotation
from cortex.studies.study import Plates, Study

LOOKS: dict[str, dict[str, Any]] = {
    "plain": {},
    "no_shadows": {"shadows": False},
    "hair": {"hair": True},
    "grey": {"background": 0.5},
    "hair_grey": {"hair": True, "background": 0.5},
    "oval": {"mask": "oval"},
}
VARIANTS = {
    f"{name}_gamma{gamma}_spread{spread:.0%}_lamp{lamp}".replace("%", ""): (
        look | {"gamma": gamma, "spread": spread, "lamp_elevation": lamp}
    )
    for (name, look), gamma, spread, lamp in product(LOOKS.items(), (1, 2), (1, 1.5), (10, 25))
}


class Robustness(PaperStudy):
    """Robustness of the thesis's claims

    The claims about faces are judged on each variant of the faces. Each finished experiment is
    cached, so an interrupted run resumes.

    Attributes:
        experiments: The experiments that test the claims, by name.
        variants: The settings of the faces in each variant, by name.
        turned_faces: Whether the rotation experiment runs too. It needs twice the images of all the
            others together.
    """

    parts = {  # noqa: RUF012
        "experiments": {
            "inversion": {TARGET: Inversion, "morphs": [0.5], "baseline": False},
            "fmri": {TARGET: Fmri},
            "grid": {TARGET: ExpertiseGrid, "thesis": {}},
            "rotation": {TARGET: Rotation, "morphs": [0.5]},
        }
    }

    experiments: Named[Study] = Field(min_length=1)
    variants: Named[dict[str, Any]] = Field(VARIANTS, min_length=1, max_length=1000)
    turned_faces: bool = False

    @model_validator(mode="after")
    def _variants_exist(self) -> Self:
        if not isinstance(self.experiments.get("inversion"), Inversion):
            raise ValueError("the spread in C2 is measured in experiments.inversion, so keep it")
        for settings in self.variants.values():
            self.stimulus.replace(**settings)
        return self

    def run(self) -> xr.Dataset:
        variants = track(self.variants.values(), len(self.variants), "variants")
        results = xr.concat([self._judge(settings) for settings in variants], "variant")
        results["variant"] = list(self.variants)
        shares = {
            "Share of variants with each verdict, by claim": _shares(results["claim_verdict"]),
            "The same by part, and the share whose value meets the rule, ignoring its interval": (
                _shares(results["part_verdict"]).assign(
                    value_alone=results["part_agrees"].mean("variant").to_series()
                )
            ),
        }
        holds = (results["claim_verdict"] == REPRODUCED).mean("variant").to_series()
        listed = ", ".join(f"{claim} {share:.0%}" for claim, share in holds.items())
        return results.assign_attrs(
            summary=f"Share of {len(self.variants)} variants of the faces in which each claim is "
            f"reproduced, at one seed: {listed}. spread is the median squared distance in C2 from "
            "a new face to the templates, through the expert's afferents.",
            tables=further_tables(shares),
        )

    def explain(self, results: xr.Dataset) -> Explanation:
        return explanations.robustness(self, results)

    @staticmethod
    def draw(results: xr.Dataset) -> Plates:
        from cortex.studies.replicate.robustness_figures import figures

        return figures(results)

    def table(self, results: xr.Dataset) -> pd.DataFrame:
        columns = results[["claim_verdict", "spread"]].rename(claim_verdict="verdict")
        return columns.to_dataframe(["variant", "claim"])

    def _judge(self, settings: dict[str, Any]) -> xr.Dataset:
        def on_variant(study: Any) -> Any:
            return study.replace(stimulus=study.stimulus.replace(**settings))

        checks = [
            check._replace(fitted=False)
            for study in self.experiments.values()
            if self.turned_faces or not isinstance(study, Rotation)
            for check in _cached_checks(on_variant(study))
        ]
        checks.sort(key=lambda check: list(CLAIMS).index(check.claim))
        parts = [check for check in checks if check.part]
        design = on_variant(self.experiments["inversion"])
        return xr.Dataset(
            {
                "claim_verdict": verdicts(checks, CLAIMS)["verdict"],
                "part_verdict": ("part", [part.verdict for part in parts]),
                "part_agrees": ("part", [part.least < part.ours < part.most for part in parts]),
                "spread": spread_in_c2(design.templates),
                "example": (
                    ("row", "col"),
                    design.renderings.pictures(design.identities("test", 1))[0],
                ),
            },
            {"part": [part.name for part in parts]},
        )


def _cached_checks(study: Study) -> list[Check]:
    """Only these are kept, since saving and loading whole results is slow."""
    stored = study.cache.fetch(
        (study, "checks"), lambda: np.array(json.dumps(checks_of(study.replace().run())))
    )
    return [Check(*values) for values in json.loads(stored.item())]


def _shares(verdict: xr.DataArray) -> pd.DataFrame:
    names = np.unique(verdict)
    return pd.DataFrame({name: (verdict == name).mean("variant").to_series() for name in names})
