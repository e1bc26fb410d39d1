"""Searches, metamers, preferred images and attribution: toys with known answers, then the runs."""

from itertools import count

import jax
import jax.numpy as jnp
import numpy as np
import pandas as pd
import pytest
import reference
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from scipy.spatial.distance import pdist
from scipy.special import softmax
from sizes import SEARCH, SIZES
from test_studies import c2_of

from cortex.analysis import attribution
from cortex.analysis.matched_images import lit_pixels, map_metamers, metamers
from cortex.analysis.search import gradient_search, keep_best
from cortex.analysis.synthesis import SOFTNESS, preferred_images, soft_c2
from cortex.errors import UserError
from cortex.model import PooledUnits, encode, hmax1999
from cortex.stimuli import morph
from cortex.store import read_dataset
from cortex.studies import metamers as metamers_study
from cortex.studies import preferred, synthesis


def stop_after(n_steps):
    """A progress callable that plays Ctrl-C."""

    def progress(steps, *_, **__):
        for done, step in enumerate(steps):
            if done == n_steps:
                raise KeyboardInterrupt
            yield step

    return progress


def test_each_start_keeps_its_own_best_and_never_a_nan():
    steps = [([0, 0, 0], [3, 1, np.nan]), ([1, 1, 1], [2, np.nan, 5]), ([2, 2, 2], [4, 2, 6])]
    found = keep_best(steps, 3)
    assert_array_equal(found.best, [1, 0, 1])
    assert_array_equal(found.history, [[3, 1, np.nan], [2, 1, 5], [2, 1, 5]])
    assert not found.interrupted


def test_an_interrupted_search_returns_its_best_so_far():
    found = keep_best((([i], [abs(i - 2)]) for i in count()), 100, stop_after(5))
    assert found.interrupted and found.best == [2] and len(found.history) == 5
    with pytest.raises(KeyboardInterrupt):
        keep_best([([0], [0])], 100, stop_after(0))


def test_gradient_search_finds_each_start_its_own_minimum_within_bounds():
    def wells(x, _):
        return 1e-9 * (x**2 - 4) ** 2

    found = gradient_search(wells, np.array([-0.5, 0.5]), 100, 0.1, bounds=(-3, 1.5))
    assert_allclose(found.best, [-2, 1.5], atol=0.01)


def test_metamers_match_the_layer_in_8_bits_and_differ_from_each_other(rng):
    def block_means(image):
        return image.reshape(2, 4, 2, 4).mean(axis=(1, 3))

    target = np.array([[0.2, 0.4], [0.6, 0.8]])
    found = metamers(block_means, target, rng, (2, 8, 8), 150)
    assert_allclose(255 * found.best, np.round(255 * found.best), atol=1e-4)
    errors = np.array([block_means(image) - target for image in found.best])
    assert np.abs(errors).max() < 0.003
    assert_allclose(found.loss, np.sum(errors**2, axis=(1, 2)), atol=1e-8)
    assert np.abs(found.best[0] - found.best[1]).max() > 0.2


def test_map_metamers_are_black_where_silent_units_look(rng):
    def maxima(image):
        return [image.reshape(16 // n, n, 16 // n, n).max(axis=(1, 3)) for n in (2, 4)]

    image = np.zeros((16, 16), np.float32)
    image[4:14, 2:10] = rng.uniform(0.3, 0.7, (10, 8))
    assert_array_equal(lit_pixels(maxima, maxima(image), rng, image.shape), image > 0)
    (made,) = map_metamers(maxima, maxima(image), rng, (1, 16, 16), 150).best
    assert_allclose(maxima(made)[0], maxima(image)[0], atol=0.02)


def test_a_linear_unit_prefers_the_sign_of_its_weights(rng):
    weights = rng.choice([-1.0, 1.0], (6, 6))
    found = preferred_images(lambda x: jnp.sum(weights * x), np.full((1, 6, 6), 0.5), 300)
    assert_allclose(found.best[0], weights > 0, atol=0.1)


def test_soft_c2_has_the_hard_value_and_the_soft_gradient():
    class Toy:
        """One unit, with two windows in each of two bands, whose distances are the pixels."""

        c1 = squared_distances = staticmethod(lambda bands: [b.reshape(1, 1, 2) for b in bands])
        response = staticmethod(lambda distance: -distance)
        s2 = property(lambda self: self)

    distances = np.array([[1.03, 1.0], [1.01, 2.0]])
    value, slope = jax.jit(jax.value_and_grad(lambda x: soft_c2(Toy(), x)[0]))(distances)
    assert value == -1
    assert_allclose(slope, -softmax(-distances / SOFTNESS), atol=1e-5)


@pytest.mark.parametrize("rule", ["max", "least_squares", "pca"])
def test_searches_use_the_logs_of_the_real_responses(rule, rng):
    templates, c2 = rng.uniform(size=(3, 2, 6)), rng.uniform(size=6)
    units = jax.jit(lambda views: PooledUnits.tune(views, 4, 0.5, rule))(templates)
    layer = synthesis.UnitLayer(hmax1999(), units)
    logs, real = jax.jit(lambda c2: (layer.log_responses(c2), units(c2)))(c2)
    assert_allclose(np.exp(logs), np.abs(real), rtol=1e-4)


def test_integrated_gradients_credit_a_window_that_the_raw_gradient_misses():
    baseline, image = np.array([[0.0, -1.0]]), np.array([[1.0, 3.0]])
    maps = attribution.gradient_maps(jnp.max, np.linspace(baseline, image, 301))
    # The first pixel wins for a third of the way.
    assert_allclose(maps.integrated, [[1 / 3, 8 / 3]], atol=0.02)
    assert_allclose(maps.raw, [[0, 4]])


def test_gradients_predict_occlusion_exactly_for_linear_decisions(rng):
    weights, (image, baseline) = rng.normal(size=(3, 9, 12)), rng.uniform(size=(2, 9, 12))

    def decision(x):
        return jnp.sum(weights * x, axis=(1, 2))

    occlusion = attribution.occlusion_map(decision, np.linspace(baseline, image, 5000), 4)
    predicted = attribution.under_occluders(weights * (image - baseline), 4)
    assert_allclose(occlusion, predicted, atol=2e-3)
    assert_allclose(occlusion.sum(axis=(1, 2)), decision(image - baseline), atol=1e-2)
    pearson = np.corrcoef(occlusion[0].ravel(), occlusion[1].ravel())[0, 1]
    assert_allclose(attribution.map_correlation(occlusion[0], occlusion[:2]), [1, pearson], 1e-5)
    assert attribution.map_correlation(occlusion[0], np.ones((4, 4))) == 0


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
    images = np.r_[ours.encoder.pictures(ours.identities("test", 5)), made]
    views = ours.population().templates.reshape(8, -1).astype(float)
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
