"""The few results that the README and the manual's first page give."""

import re
from pathlib import Path

from cortex.stats.verdicts import NOT_REPRODUCED, REPRODUCED, checks_of, parts_table
from cortex.studies import Result
from cortex.studies.replicate.summary import OUTCOMES

START, END = "<!-- Copied from docs/results/headlines.md -->\n", "<!-- End of the copy -->\n"


def headlines(replicate: Result) -> str:
    """Links are relative to docs/."""
    data, parts = replicate.data, parts_table(replicate.data)
    verdict = data["verdict"].to_series()
    *counts, last = (
        f"{n} {words}" for key, words in OUTCOMES.items() if (n := sum(verdict == key))
    )
    failing = parts["claim"][parts["verdict"] == NOT_REPRODUCED].nunique()
    thesis = data.sel(claim=data["claim"].str.startswith("T"))
    now, before = (int(sum(thesis[name] == REPRODUCED)) for name in ("verdict", "uncalibrated"))
    novice = next(check for check in checks_of(data) if check.name == "T4.novice")
    return (
        f"- The two papers' {len(verdict)} claims come out as [{', '.join(counts)} and {last}]"
        f"(replication.md).\n  In {failing} of them, at least one part fails.\n"
        f"- The thesis's results depend on the faces. Of its claims, {now} reproduce on faces "
        "[calibrated](calibration.md) to its fMRI\n  values, many of which are caricatures, and "
        f"{before} on our standard faces. Its novice scores {novice.floor_score:.2f} here, "
        "and 0.79 in the thesis.\n"
    )


def readme_with_headlines(root: Path) -> str:
    """The README cannot include a file, so it holds a copy whose links start from the root."""
    text = (root / "docs" / "results" / "headlines.md").read_text("utf-8")
    before, rest = (root / "README.md").read_text("utf-8").split(START)
    return before + START + re.sub(r"\]\(", "](docs/", text) + END + rest.split(END)[1]


def copy_to_readme(root: Path) -> None:
    """Bring the README's copy up to date."""
    (root / "README.md").write_text(readme_with_headlines(root), "utf-8")


TABLES = {"headlines": (headlines, "replicate")}
