"""Rerun the manual's experiments, and rewrite docs/results, docs/images and the README's results.

A run whose folder already holds results is not made again, so delete the folder to repeat it. A
table or picture whose runs are missing is left as it is.
"""

import argparse
from functools import cache
from pathlib import Path

import pandas as pd

from cortex.studies import Result
from cortex.studies.parts.words.glossary import TERMS
from tools.results import face_tables, headlines, paper_tables, probe_tables, score_tables
from tools.results.markdown import markdown
from tools.results.pictures import FIGURES, picture
from tools.results.runs import RUNS, lacking, make
from tools.results.sheets import SHEETS

ROOT = Path(__file__).parents[2]
BASICS = "basics"  # the name of all that needs no run
# Each file of docs/results: the function that makes it, and then the runs that it takes.
TABLES = {
    name: entry
    for module in (paper_tables, face_tables, probe_tables, score_tables, headlines)
    for name, entry in module.TABLES.items()
}


def parser() -> argparse.ArgumentParser:
    """The command line."""
    line = argparse.ArgumentParser("python -m tools.results", description=__doc__)
    line.add_argument(
        "names",
        nargs="*",
        metavar="NAME",
        help=f"by default all: {', '.join(RUNS)}; "
        f"and `{BASICS}`, for the glossary and sheets of stimuli",
    )
    line.add_argument("--runs", type=Path, default=ROOT / "outputs" / "manual", help="run folders")
    line.add_argument("--data", type=Path, help="a folder with local copies of the outside data")
    line.add_argument("--cache-dir", type=Path, help="the cache that all runs share")
    line.add_argument("--no-run", action="store_true", help="only use the runs that are finished")
    return line


def source(names: list[str], results: list[Result]) -> str:
    """The line under a table that says where its numbers come from."""
    commands = "; ".join(f"`+experiment={RUNS[name].words}`" for name in names)
    made = results[0].provenance
    where = f"seed {made['seed']}, JAX {made['versions']['jax']}, {made['device'].upper()}"
    return f"\n<small>From {commands} ({where}).</small>\n"


def glossary() -> str:
    """The terms as the reports explain them."""
    rows = [(f"**{term}**", meaning) for term, (_, meaning) in TERMS.items()]
    return markdown(pd.DataFrame(rows, columns=["term", "meaning"]))


def write(names: list[str], runs: Path, root: Path) -> list[Path]:
    """Rewrite whatever depends on the named runs and has all that it needs."""
    finished = {name for name in RUNS if (runs / name / "results.nc").exists()}
    load, written = cache(lambda name: Result.load(runs / name)), []
    for name, (tabulate, *needed) in TABLES.items():
        if set(needed) & set(names) and set(needed) <= finished:
            results = [load(run) for run in needed]
            made = tabulate(*results)
            written.append(path := root / "docs" / "results" / f"{name}.md")
            text = made if isinstance(made, str) else markdown(made) + source(needed, results)
            path.write_text(text, "utf-8")
    for name, (run, figure) in FIGURES.items():
        if run in names and run in finished:
            written.append(path := root / "docs" / "images" / f"{name}.png")
            picture(load(run), figure).save(path, optimize=True)
    if BASICS in names:
        for name, draw in SHEETS.items():
            written.append(path := root / "docs" / "images" / f"{name}.png")
            draw().save(path, optimize=True)
        written.append(path := root / "docs" / "results" / "terms.md")
        path.write_text(glossary(), "utf-8")
    return written


def main(words: list[str] | None = None, root: Path = ROOT) -> None:
    """Make each run and write its outputs at once, so that an interruption loses little."""
    given = (line := parser()).parse_args(words)
    known = [*RUNS, BASICS]
    if unknown := [name for name in given.names if name not in known]:
        line.error(f"there is no run called {unknown[0]}. --help lists the names.")
    for name in (name for name in known if name in (given.names or known)):
        if name in RUNS and not (given.runs / name / "results.nc").exists():
            if why := "it has not been run" if given.no_run else lacking(RUNS[name], given.data):
                print(f"Skipped {name}: {why}.")
                continue
            make(RUNS[name], given.runs / name, given.data, given.cache_dir)
        for path in write([name], given.runs, root):
            print(f"Wrote {path.relative_to(root)}")
        headlines.copy_to_readme(root)


if __name__ == "__main__":
    main()
