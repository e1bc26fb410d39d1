"""The search for controversial pairs, on toy observers."""

import numpy as np
import pytest
from helpers import stop_after
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

from cortex.analysis.controversial import controversial_pairs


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
