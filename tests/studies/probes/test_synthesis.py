"""The experiments `metamers`, `preferred` and `attribution`, against the real model."""

import jax
import numpy as np
import pandas as pd
import pytest
import reference
from helpers import c2_of, stop_after
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from scipy.spatial.distance import pdist
from sizes import SEARCH, SIZES

from cortex.analysis.search import keep_best
from cortex.encoders.gradients import C2Vector
from cortex.errors import UserError
from cortex.model import PooledUnits, encode, hmax1999
from cortex.stimuli import morph
from cortex.store import read_dataset
from cortex.studies.probes import metamers as metamers_study
from cortex.studies.probes import preferred, synthesis


@pytest.mark.parametrize("rule", ["max", "least_squares", "pca"])
def test_searches_use_the_logs_of_the_real_responses(rule, rng):
    templates, c2 = rng.uniform(size=(3, 2, 6)), rng.uniform(size=6)
    units = jax.jit(lambda views: PooledUnits.tune(views, 4, 0.5, rule))(templates)
    layer = synthesis.UnitLayer(C2Vector(hmax1999()), units)
    logs, real = jax.jit(lambda c2: (layer.searched(c2), units(c2)))(c2)
    assert_allclose(np.exp(logs), np.abs(real), rtol=1e-4)


@pytest.mark.slow
def test_an_interrupted_metamer_run_saves_what_the_real_model_measures(
    command, study, monkeypatch, tmp_path
):
    monkeypatch.setattr(synthesis, "track", stop_after(40))
    words = f"+experiment=metamers {SEARCH} layer=[c3,tuned] n_steps=45"
    with pytest.raises(SystemExit, match="130"):
        command(words)
    (folder,) = tmp_path.glob("outputs/*")
    results, ours = read_dataset(folder / "results.nc"), study(words)
    assert results.attrs["interrupted"] and "Interrupted" in (folder / "report.html").read_text()
    assert list(results["layer"]) == ["tuned"] and results.sizes["step"] == 40

    files = pd.read_csv(folder / "stimuli" / "manifest.csv")["path"]
    made = np.array([Image.open(folder / "stimuli" / name) for name in files])
    images = np.r_[ours.renderings.pictures(ours.identities("test", 5)), made]
    views = ours.templates.population.templates.reshape(8, -1).astype(float)
    responses = np.array(
        [reference.tuned_units(views, 160, 0.1, c2) for c2 in encode(ours.model, images)]
    )
    distance = np.linalg.norm(responses[5:] - responses[0], axis=1)
    expected = distance / np.median(pdist(responses[1:5]))
    assert_allclose(results["relative_distance"][0], expected, atol=2e-3)
    assert distance.max() < np.linalg.norm(responses[0]) / 2  # noise evokes next to nothing


def test_objects_that_a_layer_cannot_tell_apart_stop_the_search(study, monkeypatch):
    monkeypatch.setattr(metamers_study, "metamers", None)
    with pytest.raises(UserError, match="all look alike"):
        study(f"+experiment=metamers {SEARCH} layer=c3 sigma=0.001").run()


def test_a_made_image_beats_the_real_ones(command, study):
    words = f"+experiment=preferred {SEARCH} layer=c2 unit=27 n_steps=30"
    results, ours = read_dataset(command(words) / "results.nc").sel(layer="c2"), study(words)
    real = c2_of(ours, ours.identities("test", 4)[:, None], yaw=np.array([-20, 0]))[..., 27]
    assert_allclose(results["real"], real.ravel(), atol=1e-5)
    shown = encode(ours.model, np.r_[results["images"], results["best_images"]])[:, 27]
    assert_allclose(shown[:2], results["synthesised"], atol=1e-5)
    assert_allclose(shown[2:], np.sort(real, None)[::-1][:4], atol=5e-3)
    assert_allclose(np.log(shown[:2]), results["log_response"][-1], atol=1e-4)
    assert shown[:2].min() > max(real.max(), results["noise"].max())


def test_real_images_can_come_from_a_folder(study, tmp_path, monkeypatch):
    def no_search(unit, starts, *_):
        return keep_best([(starts, [0, 0])], 1)

    monkeypatch.setattr(preferred, "preferred_images", no_search)
    stripes = np.uint8(255 * (np.indices((48, 48))[0] % 6 < 2))
    Image.fromarray(stripes.T).save(tmp_path / "a_vertical.png")
    Image.fromarray(stripes).save(tmp_path / "b_horizontal.png")
    ours = study(f"+experiment=preferred {SEARCH} layer=c2 unit=0 images={tmp_path}")
    results = ours.run()
    assert ours.table(results).loc["c2", "best_image"] == "b_horizontal.png"
    assert_array_equal(results["best_images"][0, 0], stripes)


def test_attribution_explains_the_d_prime_of_a_slow_calculation(command, study):
    words = (
        f"+experiment=attribution {SIZES['attribution']} "
        "~observers.novice ~observers.broad observers.expert.n_most_active=5"
    )
    results, ours = read_dataset(command(words) / "results.nc"), study(words)
    templates = c2_of(ours, ours.identities("templates", 32))
    targets, partners = np.split(ours.identities("test", 6), 2)
    pair = np.array([targets[0], morph(targets, partners, 0.5)[0]])
    for turns, side in ((0, "upright"), (2, "inverted")):
        studied, other = (
            reference.tuned_units(templates, 160, 0.1, c2) for c2 in c2_of(ours, pair, turns)
        )
        d_prime = np.linalg.norm((studied - other)[np.argsort(-studied)[:5]]) / 0.1
        assert_allclose(results["d_prime"].sel(orientation=side)[0], d_prime, rtol=2e-3)
    explained = results["integrated"].sum(["row", "col"]) / results["d_prime"]
    assert_allclose(explained.median(), 1, atol=0.1)
    correlation = results["correlation"].mean(["observer", "orientation"])
    assert correlation.sel(predictor="integrated") > correlation.sel(predictor="other_pair")


@pytest.mark.parametrize(
    ("words", "reason"),
    [
        ("metamers layer=c3 pooling=none", "needs units to pool"),
        ("metamers n_afferents=257", "exceeds the 256"),
        ("metamers stimulus.size=1024", "exceed the limit"),
        ("preferred layer=c1", "'c2', 'tuned' or 'c3'"),
        ("preferred unit=95", "c3 they run from 0 to 94"),
        ("attribution n_partners=3", "n_partners"),
    ],
)
def test_settings_without_meaning_are_refused(study, words, reason):
    with pytest.raises(UserError, match=reason):
        study(f"+experiment={words}")
