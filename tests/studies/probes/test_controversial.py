"""The experiment `controversial`, against the images that it exports."""

import numpy as np
import pandas as pd
import pytest
import reference
import xarray as xr
from helpers import c2_of, stop_after
from numpy.testing import assert_allclose
from PIL import Image
from scipy import stats
from sizes import SIZES

from cortex.errors import UserError
from cortex.model import encode
from cortex.studies.probes import controversial


def test_an_interrupted_run_exports_the_images_behind_its_numbers(
    command, study, monkeypatch, tmp_path
):
    words = f"+experiment=controversial {SIZES['controversial']}"
    monkeypatch.setattr(controversial, "track", stop_after(3))
    with pytest.raises(SystemExit, match="130"):
        command(words)
    (folder,), one = tmp_path.glob("outputs/*"), study(words)
    results = xr.load_dataset(folder / "results.nc")
    assert results.attrs["interrupted"] == 1
    assert "Interrupted after 3 of 4" in results.attrs["summary"]
    shown = results["separation"].sel(templates="searched", orientation="upright")
    assert_allclose(shown, results["history"].sel(evaluated=24), atol=1e-4)

    def slow(name, pair, draw=""):
        observer = one.observers[name]
        templates = c2_of(one, one.identities(f"{draw}templates", 32))
        a, b = (reference.tuned_units(templates, observer.n_afferents, 0.1, c2) for c2 in pair)
        # All 32 units judge, whichever member is studied.
        return stats.ncf.sf(1, 32, 32, np.sum((a - b) ** 2) / observer.noise**2)

    manifest = pd.read_csv(folder / "stimuli" / "manifest.csv")
    assert len(manifest) == manifest["path"].nunique() == 8
    for (_, favoured), rows in manifest.groupby(["source", "favours"]):
        images = [np.asarray(Image.open(folder / "stimuli" / path)) for path in rows["path"]]
        pair, (other,) = encode(one.model, np.array(images)), {"expert", "broad"} - {favoured}
        ours, theirs = slow(favoured, pair), slow(other, pair)
        fresh = slow(favoured, pair, "fresh ") - slow(other, pair, "fresh ")
        columns = ["separation", "accuracy_favoured", "accuracy_other", "separation_fresh"]
        assert_allclose(rows[columns], [[ours - theirs, ours, theirs, fresh]] * 2, atol=2e-4)


@pytest.mark.parametrize(
    "words",
    ["compared=[expert,expert]", "compared=[expert,judge]", "observers.broad.n_afferents=160"],
)
def test_observers_that_cannot_differ_are_refused(words, study):
    with pytest.raises(UserError, match="compared"):
        study(f"+experiment=controversial {words}")
