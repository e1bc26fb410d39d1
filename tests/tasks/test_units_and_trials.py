import jax
import jax.numpy as jnp
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from reference import tuned_units as tuned
from scipy import integrate, stats

from cortex.model import PooledUnits, TunedUnits
from cortex.tasks import (
    Trial,
    expected_accuracy,
    mean_activity,
    most_active,
    probability,
    random_subset,
    sample_trial,
)

DEGREES = np.array([1, 2, 3, 4, 8, 13, 32, 182, 760], float)[:, None]
DISTANCES = np.geomspace(1e-3, 1e5, 60)
both = jax.jit(jnp.vectorize(probability.noise_on_both))
target_only = jax.jit(jnp.vectorize(probability.noise_on_target))


def test_tuned_units_match_their_equation(rng):
    centres, c2 = rng.random(256) + 0.01 * rng.normal(size=(2, 9, 256))
    units = TunedUnits.tune(centres, 160, 0.1)
    assert_allclose(units(c2), [tuned(centres, 160, 0.1, x) for x in c2], rtol=1e-4)
    assert_allclose(np.diag(units(centres)), 1, atol=1e-5)


def test_pooling_rules(rng):
    templates, c2 = 0.1 * rng.random((3, 5, 20)), 0.1 * rng.random(20)
    by_view = np.array([tuned(views, 12, 0.1, c2) for views in templates])
    assert_allclose(PooledUnits.tune(templates, 12, 0.1)(c2), by_view.max(axis=1), rtol=1e-5)
    matrices = np.array([[tuned(views, 12, 0.1, view) for view in views] for views in templates])
    for ridge in (0, 0.3):
        weights = [np.linalg.solve(a + ridge * np.eye(5), np.ones(5)) for a in matrices]
        units = PooledUnits.tune(templates, 12, 0.1, "least_squares", ridge)
        assert_allclose(units(c2), np.sum(by_view * weights, axis=1), rtol=1e-4)
    assert_allclose(
        PooledUnits.tune(templates, 12, 0.1, "least_squares")(templates[1])[:, 1], 1, 1e-4
    )


def test_exact_accuracy_matches_scipy():
    assert_allclose(
        both(DEGREES, 0.0, DISTANCES), stats.ncf.sf(1, DEGREES, DEGREES, DISTANCES), atol=1e-5
    )
    assert_allclose(
        target_only(DEGREES, 0.0, DISTANCES), stats.chi2.cdf(DISTANCES, DEGREES), atol=3e-5
    )
    assert_allclose(both(DEGREES, 0.0, 0.0), 0.5)


@pytest.mark.parametrize("near", [0.5, 30.0, 2000.0])
def test_exact_accuracy_when_the_target_is_not_the_studied_image(near):
    assert_allclose(
        target_only(DEGREES, near, DISTANCES), stats.ncx2.cdf(DISTANCES, DEGREES, near), atol=3e-5
    )
    for n, far in [(1, 1.1 * near), (4, 0.9 * near), (32, near + 20)]:
        expected = integrate.quad(
            lambda q, n, far: stats.ncx2.sf(stats.ncx2.ppf(q, n, near), n, far),
            0,
            1,
            (n, far),
            epsabs=1e-6,
        )
        assert_allclose(both(float(n), near, far), expected[0], atol=2e-5)


@settings(derandomize=True, deadline=None, max_examples=60, database=None)
@given(st.integers(1, 500), st.floats(0, 1e6), st.floats(0, 1e6))
def test_swapping_the_alternatives_swaps_the_odds(n, a, b):
    assert_allclose(both(float(n), a, b) + both(float(n), b, a), 1, atol=1e-6)
    assert (both(float(n), a, b) - 0.5) * (b - a) >= 0


def test_most_active_units_come_from_the_subset():
    studied = jnp.array([0.1, 0.9, 0.5, 0.7, 0.3])
    available = jnp.array([True, False, True, True, True])
    assert_array_equal(most_active(studied, 2, available), [0, 0, 1, 1, 0])
    assert_array_equal(most_active(studied, 9, available), available)
    small, large = (random_subset(jax.random.key(0), 50, n) for n in (5, 20))
    assert (small.sum(), large.sum(), (small & large).sum()) == (5, 20, 5)


def observe(n_afferents, noise, n_units, n_most_active, sigma):
    rng = np.random.default_rng(2)
    templates, studied = 0.1 * rng.random((30, 40)), 0.1 * rng.random(40)
    images = studied, studied + 0.005 * rng.normal(size=40), studied + 0.03 * rng.normal(size=40)
    trial = Trial(*map(TunedUnits.tune(templates, n_afferents, sigma), images))
    subset = random_subset(jax.random.key(1), 30, n_units)
    return trial, most_active(trial.studied, n_most_active, subset), noise


@pytest.mark.parametrize("noise_on", ["both", "target"])
def test_sampled_trials_average_to_the_expected_accuracy_under_vmap(noise_on):
    observers = [(20, 0.1, 30, 8, 0.15), (40, 0.12, 10, 1, 0.2), (10, 0.05, 20, 16, 0.3)]
    keys = jax.random.split(jax.random.key(0), 40_000)

    def compare(*observer):
        arguments = (*observe(*observer), noise_on)
        sampled = jax.vmap(lambda key: sample_trial(key, *arguments))(keys)
        return sampled.mean(), expected_accuracy(*arguments)

    sampled, expected = jax.jit(jax.vmap(compare))(*map(jnp.array, zip(*observers, strict=True)))
    assert np.ptp(expected) > 0.1
    assert_allclose(sampled, expected, atol=0.01)  # four standard errors


@pytest.mark.parametrize("noise_on", ["both", "target"])
def test_accuracy_gradient_matches_finite_differences(noise_on):
    @jax.jit
    def accuracy(x):
        return expected_accuracy(*observe(20, x[0], 30, 8, x[1]), noise_on)

    x = np.array([0.1, 0.15])
    slopes = [(accuracy(x + step) - accuracy(x - step)) / 1e-3 for step in 5e-4 * np.eye(2)]
    assert_allclose(jax.grad(accuracy)(x), slopes, rtol=0.01)


@pytest.mark.parametrize("chance", [probability.noise_on_both, probability.noise_on_target])
def test_gradients_are_finite_at_the_extremes(chance):
    gradient = jax.jit(jnp.vectorize(jax.grad(chance, (1, 2))))
    assert np.isfinite(gradient(DEGREES, 0.0, np.array([0, 1e-9, 1, 1e12]))).all()


def test_mean_activity_matches_sampling(rng):
    responses = np.array([0.0, 0.05, 0.6, -0.1])
    sampled = np.maximum(responses + 0.2 * rng.normal(size=(400_000, 4)), 0).mean()
    assert_allclose(mean_activity(responses, 0.2), sampled, atol=5e-4)
    assert_allclose(mean_activity(responses, 0.0), 0.65 / 4, rtol=1e-6)


def test_least_squares_survives_identical_views(rng):
    templates = np.repeat(rng.random((2, 3, 20)), 2, axis=1)
    units = PooledUnits.tune(templates, 20, 0.5, "least_squares")
    assert_allclose(units(templates[0])[:, 0], 1, atol=1e-4)


def test_the_largest_values_are_those_that_a_stable_sort_puts_first(rng):
    values = rng.choice([-2.5, -1e-30, -0.0, 0, 1e-30, 0.3, 0.3000001, 7, np.inf], (50, 12))
    available = rng.random(12) < 0.7
    order = np.argsort(np.where(available, -values, np.nan), axis=-1, kind="stable")
    for n in (0, 1, 5, 12, 20):
        assert_array_equal(most_active(values, n, available), (order.argsort() < n) & available)


def test_an_unknown_pooling_rule_is_refused():
    with pytest.raises(ValueError, match="rule must be one of"):
        PooledUnits.tune(np.ones((2, 2, 3)), 3, 0.1, rule="mean")
