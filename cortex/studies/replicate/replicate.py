"""`+experiment=replicate`: every claim of both papers, on one page."""

from pathlib import Path
from typing import Any

import pandas as pd
import xarray as xr
from pydantic import Field, field_validator

from cortex.encoders import Hardwired
from cortex.progress import track
from cortex.settings import Named
from cortex.stats.verdicts import Check, checks_of, over_seeds, parts_table, verdicts
from cortex.stimuli import Faces
from cortex.store.files import write_table
from cortex.store.nesting import nest
from cortex.studies.parts.datasets import further_tables
from cortex.studies.replicate.experiments import CLAIMS, POSTER, THESIS
from cortex.studies.study import Defaults, Plates, Study

UNTESTED = "untested"
NOTE = (
    "T marks the thesis and P the poster. With several seeds, a thesis value is their mean, its "
    "interval is Student's, and floor and ceiling are judged on means too. Other intervals "
    "resample the test identities. Figures show the first seed. By default both alternatives of a "
    "trial get noise; in the thesis's wording only the target does. The last column gives the "
    "verdict under that other reading, where it differs."
)


class Replicate(Study):
    """Replication of Rosen (2003) and of Leibo, Mutch & Poggio (2011)

    The `thesis` experiments run at `n_seeds` seeds from `seed` on, under both readings of the
    noise. The `poster` experiments, which have splits of their own, run once.
    """

    no_pooling = "each experiment of the papers has its own pooling"

    claims = CLAIMS

    n_seeds: int = Field(5, ge=1, le=100)
    thesis: Named[Study]
    poster: Named[Study]

    @classmethod
    def defaults(cls, stimulus: Any, features: Any, given: Defaults) -> Defaults:
        shared = {
            name: cls.setting(name, given) for name in ("seed", "cache_dir", "cache_gigabytes")
        }
        size = {"size": getattr(stimulus, "size", None)}
        return {
            paper: {
                name: own | shared | {"stimulus": own.get("stimulus", {}) | size}
                for name, own in experiments.items()
            }
            for paper, experiments in (("thesis", THESIS), ("poster", POSTER))
        }

    @field_validator("stimulus", "features")
    @classmethod
    def _papers_settings(cls, chosen: Any) -> Any:
        if chosen != (Faces(size=chosen.size) if type(chosen) is Faces else Hardwired()):
            raise ValueError(
                "each experiment of the papers has its own stimulus and features. Only "
                "stimulus.size applies to all; change one as in +thesis.fmri.stimulus.hair=true"
            )
        return chosen

    def run(self) -> xr.Dataset:
        jobs = list(self.poster.items())
        for seed in range(self.seed, self.seed + self.n_seeds):
            jobs += [(name, study.replace(seed=seed)) for name, study in self.thesis.items()]
        shown: dict[str, xr.Dataset] = {}
        usual: dict[int, list[Check]] = {}
        other: dict[int, list[Check]] = {}
        for name, study in track(jobs, len(jobs), "experiments"):
            results = study.cached_results()
            shown.setdefault(name, results)
            _add(usual.setdefault(study.seed, []), results)
            if hasattr(study, "noise_on"):
                reading = "target" if study.noise_on == "both" else "both"
                results = study.replace(noise_on=reading).cached_results()
            _add(other.setdefault(study.seed, []), results)

        results = verdicts(over_seeds(list(usual.values())), CLAIMS)
        claims = [claim for claim in CLAIMS if claim in results["claim"]]
        results = results.sel(claim=claims)

        def verdict(checks: list[Check]) -> list[str]:
            found = verdicts(checks, CLAIMS)["verdict"].to_series() if checks else {}
            return [found.get(claim, UNTESTED) for claim in claims]

        results = results.assign(
            other_reading=("claim", verdict(over_seeds(list(other.values())))),
            verdict_by_seed=(("run", "claim"), [verdict(checks) for checks in usual.values()]),
            run=list(usual),
        )
        counts = results["verdict"].to_series().str.replace("_", " ").value_counts()
        return nest(results, shown).assign_attrs(
            summary=f"Of {len(claims)} claims: "
            + ", ".join(f"{n} {name}" for name, n in counts.items())
            + f". The thesis's are judged on their mean over {self.n_seeds} seeds.",
            claims_note=NOTE,
            tables=further_tables({"Verdicts at each seed alone": _by_seed(results)}),
        )

    def write(self, folder: Path) -> xr.Dataset:
        results = self.run()
        parts = parts_table(results).set_index("claim").loc[results["claim"].values]
        write_table(parts.rename_axis("claim").reset_index(), folder / "parts.csv")
        return results

    @staticmethod
    def draw(results: xr.Dataset) -> Plates:
        from cortex.studies.replicate.figures import figures

        return figures(results)

    def table(self, results: xr.Dataset) -> pd.DataFrame:
        """The numbers are those of each claim's first part; the verdict rests on all its parts."""
        first = parts_table(results).drop_duplicates("claim").set_index("claim")
        return first[["measure", "paper", "ours"]].join(results["verdict"].to_series(), how="right")


def _add(checks: list[Check], results: xr.Dataset) -> None:
    """Add an experiment's checks, except those that another has made."""
    made = {check.key for check in checks}
    checks += [check for check in checks_of(results) if check.key not in made]


def _by_seed(results: xr.Dataset) -> pd.DataFrame:
    table = results["verdict_by_seed"].to_pandas().T.add_prefix("seed ")
    return table[table.index.str.startswith("T")].replace("_", " ", regex=True)
