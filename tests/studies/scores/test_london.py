import numpy as np
import pandas as pd
import pytest
from made_up_data import write_london
from scipy.linalg import sqrtm
from scipy.spatial.distance import cdist, pdist

from cortex.datasets.london import read_photographs
from cortex.errors import UserError
from cortex.studies import Pooling, Result
from cortex.studies.scores.london.london import identified, mixed
from cortex.studies.scores.london.readouts import READOUTS, Readout, Scaler

WORDS = "+experiment=score dataset=london dataset.size=32 n_templates=4 dataset.path="
KEPT = ("c3", "chosen_width")
QUICK = "features=pixels features.size=8 dataset.controls=mixed " + " ".join(
    f"~dataset.readouts.{name}" for name in READOUTS if name not in KEPT
)


@pytest.mark.parametrize("scaling", ["raw", "standardised", "whitened"])
@pytest.mark.parametrize(
    ("tuning", "rule"), [("gaussian", "max"), ("dot_product", "max"), ("dot_product", "mean")]
)
def test_readouts_match_a_reference(rng, scaling, tuning, rule):
    templates, shown = rng.random((3, 4, 20)), rng.random((5, 20))
    stored, x = templates.reshape(12, 20), shown
    if scaling != "raw":
        stored, x = ((v - stored.mean(0)) / stored.std(0) for v in (stored, x))
    if scaling == "whitened":
        covariance = stored.T @ stored / 12
        root = np.linalg.inv(sqrtm(covariance / (0.5 * np.trace(covariance) / 12) + np.eye(20)))
        stored, x = stored @ root, x @ root
    units = 1 - cdist(x, stored, "cosine")
    if tuning == "gaussian":
        units = np.exp(-(cdist(x, stored) ** 2) / (2 * 0.7**2 * np.median(pdist(stored) ** 2)))
        units /= units.max(axis=1, keepdims=True)
    readout = Readout(scaling=scaling, tuning=tuning, rule=rule, shrinkages=0.5)
    (candidate,) = readout.candidates(Scaler(templates), Scaler(templates), Pooling(), 0.7)
    expected = getattr(np, rule)(units.reshape(5, 3, 4), axis=-1)
    np.testing.assert_allclose(candidate(shown), expected, atol=1e-4)


def test_identification_matches_a_reference_and_blind_features_score_chance(rng):
    responses = rng.normal(size=(4, 1, 64)) / 3 + rng.normal(size=(4, 10, 64))
    nearest = cdist(responses.reshape(40, 64), responses[:, 2], "correlation").argmin(axis=1)
    expected = nearest.reshape(4, 10) == np.arange(4)[:, None]
    assert 0.3 < expected.mean() < 0.9
    tested = np.arange(10) != 2
    np.testing.assert_array_equal(identified(responses)[:, tested], expected[:, tested])
    np.testing.assert_array_equal(identified(np.ones((4, 10, 64)))[:, tested], 0.25)


def test_mixed_pools_hold_every_photograph_once_and_nobody_twice(rng):
    labels = np.stack(np.mgrid[:12, :10], axis=-1)
    person, pose = np.moveaxis(mixed(labels, rng), -1, 0)
    assert (pose == labels[..., 1]).all() and (np.sort(person, axis=0) == labels[..., 0]).all()
    assert all(len(set(pool)) == 10 for pool in person)


def test_the_mask_hides_the_hair_and_the_reported_people_decide_nothing(study, tmp_path):
    words = f"{WORDS}{write_london(tmp_path)} {QUICK}"
    first = study(words).run()
    view = first["score"].sel(layer="pixels")
    assert view.sel(measure="view") == view.sel(measure="view_inverted") == 1
    assert view.sel(measure="view_masked") < 0.5
    sets = [first[name].values for name in ("template_people", "choosing_people", "person")]
    assert sorted(map(int, np.concatenate(sets))) == list(range(1, 13))
    assert len(study(words).training_images()) == 2 * 4 * 10
    write_london(tmp_path, map(int, first["person"].values), seed=1)
    second = study(words).run()
    assert not second["identified"].equals(first["identified"])
    for choice in ("choosing_score", "chosen_sigma", "best_readout"):
        assert second[choice].equals(first[choice])


@pytest.mark.slow
def test_the_command_gives_every_readout_and_rendered_templates(command, tmp_path):
    small = "features=pixels features.size=8 dataset.controls=heads"
    folder = command(f"{WORDS}{write_london(tmp_path / 'london')} {small}")
    table = pd.read_csv(folder / "results.csv")
    assert list(table["layer"].unique()) == ["pixels", *READOUTS, "best_people", "best_heads"]
    assert table["measure"].nunique() == 8 and table["score"].between(0, 1).all()
    assert (folder / "figures" / "readouts.png").exists()
    answer = Result.load(folder).explanation.answer
    assert "Of the turned photographs," in answer and "_" not in answer


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ("n_templates=7", "Lower n_templates"),
        ("pooling=illumination", "pooling=viewpoint or pooling=none"),
        ("features=natural", "dataset.size"),
    ],
)
def test_a_mistake_is_named(study, tmp_path, more, message):
    with pytest.raises(UserError, match=message):
        study(f"{WORDS}{write_london(tmp_path)} {more}").run()


def test_a_missing_or_doubled_photograph_is_named(tmp_path):
    write_london(tmp_path, [1, 2])
    (tmp_path / "smiling_front" / "002_08.jpg").rename(tmp_path / "neutral_front" / "002_08.JPG")
    with pytest.raises(UserError, match=r"002_03\.jpg and neutral_front/002_08\.JPG"):
        read_photographs(tmp_path)
    (tmp_path / "neutral_front" / "002_08.JPG").unlink()
    with pytest.raises(UserError, match="lacks smiling_front of 002"):
        read_photographs(tmp_path)
