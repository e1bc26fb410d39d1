"""The search on toy observers, and the experiment against the images that it exports."""

import numpy as np
import pandas as pd
import pytest
import reference
import xarray as xr
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from scipy import stats
from sizes import SIZES
from test_studies import c2_of
from test_synthesis import stop_after

from cortex.analysis.controversial import controversial_pairs
from cortex.errors import UserError
from cortex.model import encode
from cortex.studies import controversial


def sample(rng, n):
    return rng.dirichlet(np.ones(12), n)


def accuracy(pairs):
    """Each observer sees half of the parameters."""
    seen = (pairs[:, 0] - pairs[:, 1]).reshape(-1, 2, 6)
    return stats.norm.cdf(10 * np.linalg.norm(seen, axis=-1))


def test_the_search_beats_as_many_random_pairs_and_stays_in_range(rng):
    scored = []

    def counted(pairs):
        scored.append(pairs)
        return accuracy(pairs)

    found = controversial_pairs(counted, sample, rng, n_pairs=2, n_candidates=5, n_steps=200)
    tried = np.concatenate(scored)
    assert len(tried) == 2 * len(found.random_accuracy) == 8000
    assert tried.min() >= 0
    assert_allclose(tried.sum(axis=-1), 1)

    first, second = accuracy(found.pairs.reshape(-1, 2, 12)).T.reshape(2, 2, 2, 2)
    assert_allclose(found.history[-1], (first - second) * [[1], [-1]])
    search, control = found.history[-1]
    gaps = np.sort(found.random_accuracy @ [1, -1])
    assert_allclose(control, [gaps[:-3:-1], -gaps[:2]])
    assert (search[:, 0] > control[:, 0]).all()
    assert not found.interrupted


@pytest.mark.parametrize("done", [2, 7])
def test_an_interrupt_keeps_the_best_so_far_and_a_matched_control(done):
    whole, cut = (
        controversial_pairs(accuracy, sample, np.random.default_rng(0), 2, 5, 10, progress)
        for progress in (None, stop_after(done))
    )
    assert cut.interrupted
    assert_array_equal(cut.history, whole.history[:done])
    assert_array_equal(cut.random_accuracy, whole.random_accuracy[: 20 * done])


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
