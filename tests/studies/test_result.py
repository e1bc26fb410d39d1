"""A result in a notebook, in a folder and from an earlier release."""

import pickle
import sys
from pathlib import Path

import matplotlib
import numpy as np
import pandas as pd
import pytest
import xarray as xr

from cortex.encoders import Pixels
from cortex.errors import UserError
from cortex.model import hmax1999
from cortex.report import draw_layers
from cortex.stimuli import StimulusSet
from cortex.store.files import write_dataset
from cortex.studies import Result, Rsa

# Written by the first release, and never to be written again.
RELEASED = Path(__file__).parent.parent / "released"


@pytest.fixture(scope="module")
def result(cache_dir):
    images = np.random.default_rng(0).random((4, 8, 8))
    stimuli = StimulusSet.from_arrays(images, identity=["<b>", "<b>", "=1", "=1"])
    return Rsa(stimulus=stimuli, features=Pixels(size=4), seed=3, cache_dir=cache_dir).result()


def test_a_saved_result_loads_as_it_was_and_is_never_replaced(result, tmp_path):
    loaded = Result.load(result.save(tmp_path))
    pd.testing.assert_frame_equal(loaded.table, result.table)
    xr.testing.assert_identical(loaded.data, result.data)
    assert {path.stem for path in tmp_path.glob("figures/*.pdf")} == set(loaded.figures)
    assert set(loaded.figures) == {"stimuli", "rdms"}
    assert loaded.files["rdms.hdf5"].read_bytes() == result.files["rdms.hdf5"]
    assert loaded.provenance["seed"] == 3 and loaded.provenance["config"]["features"]["size"] == 4
    assert "Representational dissimilarity" in (tmp_path / "report.html").read_text()
    with pytest.raises(UserError, match="already holds results"):
        result.save(tmp_path)


def test_it_shows_in_a_notebook_and_leaves_matplotlib_alone(result):
    before = matplotlib.rcParams.copy()
    page = result._repr_html_()
    pictures = sum(map(len, result.explanation.trial.rows.values()))
    assert page.count("data:image/png") == 2 + pictures and "same_identity" in page
    assert result.figures["rdms"]._repr_png_().startswith(b"\x89PNG")
    assert dict.items(matplotlib.rcParams) == dict.items(before)


def test_it_pickles_also_with_its_figures_drawn(result):
    names = list(result.figures)
    copy = pickle.loads(pickle.dumps(result))
    assert copy.table.equals(result.table) and list(copy.figures) == names


def test_loading_imports_nothing_that_a_file_names(result, tmp_path, monkeypatch):
    (tmp_path / "strangers_study.py").write_text("class Rsa: ...")
    monkeypatch.syspath_prepend(tmp_path)
    result.write_data(tmp_path)
    data = result.data.assign_attrs(config="_target_: strangers_study.Rsa")
    (tmp_path / "results.nc").unlink()
    write_dataset(data, tmp_path / "results.nc")
    (tmp_path / "figures").mkdir()
    (tmp_path / "figures" / "own.png").write_bytes(result.figures["rdms"]._repr_png_())
    assert list(Result.load(tmp_path).figures) == ["own"]
    assert "strangers_study" not in sys.modules


@pytest.mark.parametrize(
    ("name", "conditions", "figures", "claims"),
    [
        ("inversion", "observer orientation", "stimuli accuracy accuracy_by_morph figure_3_2", 3),
        ("photographs", "layer radius", "stimuli invariance figure_2_2", 0),
        ("sweep", "seed observer orientation", "jobs", 0),
    ],
)
def test_a_released_folder_loads(name, conditions, figures, claims):
    loaded = Result.load(RELEASED / name)
    assert loaded.table.index.names == conditions.split()
    written = pd.read_csv(RELEASED / name / "results.csv")
    pd.testing.assert_frame_equal(loaded.flat_table, written)
    assert list(loaded.figures) == figures.split() and len(loaded.verdicts) == claims
    assert "+experiment=" in loaded.provenance["command"]
    assert "data:image/png" in loaded._repr_html_()


def test_the_picture_of_the_layers_shows_the_models_own_responses(rng):
    model, image = hmax1999(), rng.random((48, 48), np.float32)
    layers, figure = model.layers(image), draw_layers(model, image, band=1)
    rows = {axes.get_ylabel(): axes for axes in figure.axes}
    for label, maps in (("S1, size 11", layers.s1[1][0]), ("C1, band 1", layers.c1[1])):
        np.testing.assert_allclose(rows[label].images[0].get_array(), maps[0])
    np.testing.assert_allclose(rows["S2, band 1"].images[0].get_array(), layers.s2[1][0])
    np.testing.assert_allclose(rows["C2 response"].lines[0].get_ydata(), layers.c2)
