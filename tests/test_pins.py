"""Every experiment's run folder, and its table against the one that was recorded."""

import pandas as pd
import pytest
from pins import FIGURES, FULL_SIZE, SMALL, assert_pinned, small_cases

from cortex.store import read_dataset

WITHOUT_CLAIMS = ("holistic", "training", "inversion_learned", "inversion_cues", "calibrate")
WITHOUT_CLAIMS += ("compare", "score", "noise_readings", "robustness")


@pytest.mark.parametrize("name", small_cases(name for name in SMALL if name != "replicate"))
def test_a_run_writes_its_folder_and_its_pinned_table(name, small_run):
    folder, n_figures = small_run(name), FIGURES.get(name, 0)
    assert_pinned(name, pd.read_csv(folder / "results.csv"))
    results, page = read_dataset(folder / "results.nc"), (folder / "report.html").read_text()
    assert results.attrs["seed"] == 0 and SMALL[name].split()[0] in page
    assert ("size: 48" if "size=48" in SMALL[name] else "size: null") in results.attrs["config"]
    assert "failures" not in results.attrs
    if name in FIGURES:
        drawn = [len(list(folder.glob(f"figures/*.{suffix}"))) for suffix in ("png", "pdf")]
        assert [*drawn, page.count('<div class="plate">')] == [n_figures] * 3
        n_claims = results["verdict"].size if "verdict" in results else 0
        assert page.count('<span class="verdict') == n_claims
        assert n_claims or name in WITHOUT_CLAIMS


@pytest.mark.slow
@pytest.mark.parametrize("name", FULL_SIZE)
def test_a_headline_result_at_full_size(name, command):
    assert_pinned(name, pd.read_csv(command(f"{FULL_SIZE[name]} figures=null") / "results.csv"))
