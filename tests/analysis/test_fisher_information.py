"""Fisher information and the ideal observer, against known answers."""

import jax.numpy as jnp
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from cortex.analysis import fisher


def test_information_counts_an_outline_that_autodiff_cannot_see():
    def bar(offset):
        return (np.arange(64_000) < 1000 * (30.5 + offset)).reshape(1, 64, 1000).mean(axis=-1)

    def layer(image):
        return {"squares": image**2, "sum": jnp.sum(3 * image)}

    # The edge covers half a pixel and crosses one per unit: the slopes are 2 * 0.5 and 3.
    assert_allclose(fisher.fisher_information(bar, layer, 0.25, 0.5), (1 + 9) / 0.25, rtol=1e-4)
    with pytest.raises(ValueError, match="step"):
        fisher.fisher_information(bar, layer, 0.0, 0.5)


def test_sampled_trials_follow_signal_detection_theory(rng, monkeypatch):
    monkeypatch.setattr(fisher, "NOISE_VALUES_AT_ONCE", 21_000)
    standard, direction = rng.normal(size=(2, 7))
    distances = np.array([0, 0.1, 0.2, 0.4])
    changed = standard + distances[:, None] * direction / np.linalg.norm(direction)
    accuracy = fisher.ideal_observer(rng, standard, changed, 0.15, 40_000)
    assert_allclose(accuracy, stats.norm.cdf(distances / 0.15 / np.sqrt(2)), atol=0.008)
    sensitivity = fisher.d_prime(accuracy, 40_000)
    assert_allclose(fisher.measured_threshold(distances, sensitivity), 0.15, rtol=0.04)
    assert np.isnan(fisher.measured_threshold(distances[2:], sensitivity[2:]))
    assert np.isfinite(fisher.d_prime(np.array([0.0, 1.0]), 100)).all()
