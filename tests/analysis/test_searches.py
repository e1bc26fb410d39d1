"""Searches, metamers, preferred images and attribution, on toys with known answers."""

from itertools import count

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from helpers import stop_after
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import softmax

from cortex.analysis import attribution
from cortex.analysis.matched_images import lit_pixels, map_metamers, metamers
from cortex.analysis.search import gradient_search, keep_best
from cortex.analysis.synthesis import SOFTNESS, preferred_images, soft_c2
from cortex.model import Pool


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
        s2, c2_pool = property(lambda self: self), Pool()

    distances = np.array([[1.03, 1.0], [1.01, 2.0]])
    value, slope = jax.jit(jax.value_and_grad(lambda x: soft_c2(Toy(), x)[0]))(distances)
    assert value == -1
    assert_allclose(slope, -softmax(-distances / SOFTNESS), atol=1e-5)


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


def test_large_starts_end_where_they_would_in_one_batch(monkeypatch, rng):
    def search():
        return gradient_search(lambda x, _: ((x - 0.5) ** 4).sum(), starts, 5, rate=0.1)

    starts = rng.random((3, 64, 64))
    apart = search()
    monkeypatch.setattr("cortex.analysis.search.LARGE_START", 10**6)
    np.testing.assert_allclose(apart.best, search().best, atol=1e-6)
    assert (apart.loss < apart.history[0]).all()
