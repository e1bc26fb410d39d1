"""`+experiment=replicate`: every claim of both papers, on one page."""

import json
from collections import defaultdict
from pathlib import Path
from typing import Any, Self

import pandas as pd
import xarray as xr
from pydantic import Field, model_validator

from cortex.progress import track
from cortex.settings import Named
from cortex.stats.verdicts import Check, checks_of, over_seeds, parts_table, verdicts
from cortex.store.explanation import Explanation
from cortex.store.files import write_table
from cortex.store.nesting import nest
from cortex.studies.parts.datasets import further_tables
from cortex.studies.replicate import explanations
from cortex.studies.replicate.experiments import CLAIMS, POSTER, THESIS
from cortex.studies.replicate.paper_study import PaperStudy
from cortex.studies.replicate.summary import calibration_note, five_sentences
from cortex.studies.rosen2003.calibrated import spread_in_c2, uncalibrated
from cortex.studies.rosen2003.inversion import Inversion
from cortex.studies.study import Plates, Study

UNTESTED = "untested"
ALTERNATIVES = {"uncalibrated": "Standard stimuli", "other_reading": "Other reading of the noise"}
NOTE = (
    "T marks the thesis and P the poster. With several seeds, a thesis value is their mean, its "
    "interval is Student's, and floor and ceiling are judged on means too. Other intervals "
    "resample the test identities. Figures show the first seed. The last columns give the verdict "
    "on our standard, uncalibrated stimuli, and with noise on the target alone, as in the thesis's "
    "wording, instead of on both alternatives."
)


class Replicate(PaperStudy):
    """Replication of Rosen (2003) and of Leibo, Mutch & Poggio (2011)

    The thesis's experiments run as they are, on the standard stimuli, and under the other reading
    of the noise. The poster's, which have splits of their own, run once.

    Attributes:
        n_seeds: At how many seeds, from `seed` on, the thesis's experiments run.
        thesis: The experiments of Rosen (2003), by name. None drops one.
        poster: The same for those of Leibo, Mutch & Poggio (2011).
    """

    claims = CLAIMS
    parts = {"thesis": THESIS, "poster": POSTER}  # noqa: RUF012

    n_seeds: int = Field(5, ge=1, le=100)
    thesis: Named[Study]
    poster: Named[Study]

    @model_validator(mode="after")
    def _seeds_are_shared(self) -> Self:
        if own := [name for name, study in self.thesis.items() if study.seed != self.seed]:
            raise ValueError(f"seed and n_seeds decide thesis.{own[0]}.seed, so set those")
        return self

    def run(self) -> xr.Dataset:
        jobs: list[tuple[str, Study, dict[str, Study]]]
        jobs = [(name, study, {}) for name, study in self.poster.items()]
        for seed in range(self.seed, self.seed + self.n_seeds):
            seeded = {name: study.replace(seed=seed) for name, study in self.thesis.items()}
            jobs += [(name, study, _alternatives(study)) for name, study in seeded.items()]
        shown: dict[str, xr.Dataset] = {}
        # For each condition and seed, the checks that no earlier experiment has made.
        found: dict[str, dict[int, dict[Any, Check]]] = defaultdict(lambda: defaultdict(dict))
        for name, study, others in track(jobs, len(jobs), "experiments"):
            results = study.cached_results()
            shown.setdefault(name, results)
            for condition in ("verdict", *ALTERNATIVES):
                own = others[condition].cached_results() if condition in others else results
                for check in checks_of(own):
                    found[condition][study.seed].setdefault(check.key, check)

        by_seed = {name: [[*run.values()] for run in runs.values()] for name, runs in found.items()}
        pooled = {name: verdicts(over_seeds(runs), CLAIMS) for name, runs in by_seed.items()}
        claims = [claim for claim in CLAIMS if claim in pooled["verdict"]["claim"]]

        def by_claim(judged: xr.Dataset) -> list[str]:
            return judged["verdict"].to_series().reindex(claims, fill_value=UNTESTED).tolist()

        results = (
            pooled["verdict"]
            .sel(claim=claims)
            .assign({name: ("claim", by_claim(pooled[name])) for name in ALTERNATIVES})
            .assign(
                verdict_by_seed=(
                    ("run", "claim"),
                    [by_claim(verdicts(checks, CLAIMS)) for checks in by_seed["verdict"]],
                ),
                run=list(found["verdict"]),
            )
        )
        if isinstance(design := self.thesis.get("inversion"), Inversion):
            both = design, _alternatives(design)["uncalibrated"]
            results["spread_in_c2"] = "stimuli", [spread_in_c2(one.templates) for one in both]
        standard = parts_table(pooled["uncalibrated"]).drop(columns=["measure", "paper", "rule"])
        tables = {
            "Test objects at each seed": self._counts(),
            "Verdicts at each seed alone": _by_seed(results),
            "The thesis's parts on the standard stimuli": standard[standard["claim"] > "T"],
        }
        return nest(results, shown).assign_attrs(
            summary=five_sentences(results),
            claims_note=f"{calibration_note()} {NOTE}",
            alternatives=json.dumps(ALTERNATIVES),
            tables=further_tables(tables),
        )

    def write(self, folder: Path) -> xr.Dataset:
        results = self.run()
        parts = parts_table(results).set_index("claim").loc[results["claim"].values]
        write_table(parts.rename_axis("claim").reset_index(), folder / "parts.csv")
        return results

    def explain(self, results: xr.Dataset) -> Explanation:
        return explanations.replicate(self, results)

    @staticmethod
    def draw(results: xr.Dataset) -> Plates:
        from cortex.studies.replicate.figures import figures

        return figures(results)

    def table(self, results: xr.Dataset) -> pd.DataFrame:
        """The numbers are those of each claim's first part; the verdict rests on all its parts."""
        first = parts_table(results).drop_duplicates("claim").set_index("claim")
        both = results[["verdict", "uncalibrated"]].to_dataframe()
        return first[["measure", "paper", "ours"]].join(both, how="right")

    def _counts(self) -> pd.DataFrame:
        """Ours beside the thesis's, which are the single experiments' defaults."""
        rows = {}
        for name, study in self.thesis.items():
            count = "n_targets" if hasattr(study, "n_targets") else "n_objects"
            own = study.model_validate({"stimulus": study.stimulus})
            rows[name] = {"here": getattr(study, count, None), "thesis": getattr(own, count, None)}
        return pd.DataFrame(rows).T.rename_axis("experiment")


def _alternatives(study: Any) -> dict[str, Any]:
    others = {"uncalibrated": study.replace(stimulus=uncalibrated(study.stimulus))}
    if hasattr(study, "noise_on"):
        others["other_reading"] = study.replace(
            noise_on="target" if study.noise_on == "both" else "both"
        )
    return others


def _by_seed(results: xr.Dataset) -> pd.DataFrame:
    table = results["verdict_by_seed"].to_pandas().T.add_prefix("seed ")
    return table[table.index.str.startswith("T")].replace("_", " ", regex=True)
