"""The tool that writes the manual's tables and pictures, and the pages' use of them."""

import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from PIL import Image

from cortex.run import load_study
from tools.results import __main__ as tool
from tools.results.headlines import readme_with_headlines
from tools.results.markdown import crossed, estimates, markdown
from tools.results.runs import RUNS, command

ROOT = Path(__file__).parent.parent
MANUAL = "".join(page.read_text() for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")])


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    """A place for the tool to write in, where it may start no experiment."""
    root = tmp_path / "checkout"
    shutil.copytree(ROOT / "docs" / "results", root / "docs" / "results")
    shutil.copy(ROOT / "README.md", root)
    (root / "docs" / "images").mkdir()
    monkeypatch.setattr(tool, "make", lambda run, *_: pytest.fail(f"It runs {run}"))
    return root


def test_the_readme_repeats_the_generated_headlines():
    assert (ROOT / "README.md").read_text() == readme_with_headlines(ROOT)


def test_every_table_and_picture_that_a_page_shows_is_one_that_the_tool_writes():
    included = set(re.findall(r'--8<-- "docs/results/(\w+)\.md"', MANUAL))
    assert included
    assert included <= {p.stem for p in ROOT.glob("docs/results/*")} <= {*tool.TABLES, "terms"}
    shown = set(re.findall(r"images/(\w+)\.png", MANUAL))
    assert shown == {p.stem for p in ROOT.glob("docs/images/*")} == {*tool.FIGURES, *tool.SHEETS}


def test_every_run_is_needed_and_none_is_made_twice():
    needed = {run for _, *runs in tool.TABLES.values() for run in runs}
    assert needed | {run for run, _ in tool.FIGURES.values()} == {*RUNS}
    assert len({*RUNS.values()}) == len(RUNS)


def test_a_finished_run_is_reused_and_its_numbers_reach_the_page(small_run, checkout, tmp_path):
    shutil.copytree(small_run("inversion"), tmp_path / "runs" / "inversion")
    tool.main(["inversion", f"--runs={tmp_path / 'runs'}"], checkout)
    page = (checkout / "docs" / "results" / "inversion.md").read_text()
    saved = pd.read_csv(small_run("inversion") / "results.csv", index_col=[0, 1])
    for observer in ("expert", "pixels"):
        cells = (
            "{:.2f} [{:.2f}, {:.2f}]".format(*saved.loc[observer, side])
            for side in ("upright", "inverted")
        )
        assert f"| {observer} | {' | '.join(cells)} |" in page
    assert "`+experiment=inversion` (seed 0" in page
    assert np.std(Image.open(checkout / "docs" / "images" / "inversion.png").convert("L")) > 10


def test_a_run_without_its_data_is_skipped_and_its_table_is_kept(checkout, tmp_path, capsys):
    table = checkout / "docs" / "results" / "orl_inversion.md"
    before = table.read_text()
    tool.main(["orl_inversion_natural", f"--runs={tmp_path}", f"--data={tmp_path}"], checkout)
    assert "Skipped orl_inversion_natural: it needs --data" in capsys.readouterr().out
    assert table.read_text() == before


def test_a_table_keeps_the_order_of_its_rows_and_leaves_missing_values_empty():
    value = xr.DataArray([[0.123, np.nan], [-0.001, 1]], {"row": ["z", "a"], "side": [90.0, 7.5]})
    data = xr.Dataset({"x": value, "x_low": value - 0.1, "x_high": value + 0.1})
    assert markdown(crossed(estimates(data, "x"), ["row"], "side", "{:g}°")).splitlines() == [
        "| Row | 90° | 7.5° |",
        "| --- | --- | --- |",
        "| z | 0.12 [0.02, 0.22] |  |",
        "| a | 0.00 [-0.10, 0.10] | 1.00 [0.90, 1.10] |",
    ]


@pytest.mark.slow
def test_the_listed_commands_are_valid():
    for run in (run for run in RUNS.values() if not (run.data or run.deep)):
        wanted = run.words.split()[0].replace("_", "")
        assert type(load_study(command(run, None))).__name__.lower() == wanted
