import jax
import numpy as np
import pytest
import reference
from numpy.testing import assert_allclose

from cortex.model import PooledUnits
from cortex.tasks import auc, correlation_distance, same_different
from cortex.tasks.same_different import same_different_photographs, wrapped


def test_auc_matches_scipy_with_ties_under_vmap(rng):
    positives, negatives = rng.integers(1, 6, (5, 30)), rng.integers(0, 5, (5, 44))
    expected = list(map(reference.auc, positives, negatives))
    assert_allclose(jax.jit(jax.vmap(auc))(positives, negatives), expected, atol=1e-6)


@pytest.mark.parametrize("n_features", [10, 2000])
def test_correlations_near_one_keep_their_precision(n_features, rng):
    common = rng.random(n_features)
    studied = (common + 1e-3 * rng.normal(size=(30, n_features))).astype(np.float32)
    tested = (common + 1e-3 * rng.normal(size=(30, 71, n_features))).astype(np.float32)
    expected = 1 - np.corrcoef(studied, tested.reshape(-1, n_features))[:30, 30:]
    assert_allclose(correlation_distance(studied, tested).reshape(30, -1), expected, rtol=5e-3)


def test_the_task_matches_its_definition(rng):
    studied = rng.normal(size=(6, 12))
    tested = studied[:, None] + 2 * rng.normal(size=(6, 7, 12))
    tested[:, 3] = studied
    views = np.arange(-3, 4)
    for shown in (abs(views) <= 1, abs(views) <= 3, views == 2):
        ours = same_different(correlation_distance(studied, tested), shown, views == 0)
        assert_allclose(ours, reference.same_different(studied, tested, shown, views == 0), 1e-6)


def test_narrow_tuning_does_not_underflow_to_chance(rng):
    templates = rng.random((5, 4, 30))
    tested = templates + 0.05 * rng.normal(size=templates.shape)
    units = PooledUnits.tune(templates, 30, 1e-3)
    assert not units(tested).any()
    distance = correlation_distance(units.up_to_gain(tested[:, 0]), units.up_to_gain(tested))
    assert_allclose(same_different(distance, np.ones(4, bool), np.arange(4) == 0), 1)


def test_a_blank_response_scores_chance():
    distance = correlation_distance(np.zeros((3, 8)), np.zeros((3, 4, 8)))
    assert_allclose(same_different(distance, np.ones(4, bool), np.arange(4) == 0), 0.5)


@pytest.mark.parametrize("spacing", [5, 30, 60])
def test_features_that_carry_the_view_alone_score_chance(spacing):
    views = np.arange(-60, 61, spacing)
    distance = np.broadcast_to(abs(views + 1.0), (4, 4, len(views)))
    assert_allclose(same_different(distance, abs(views) <= 60, views == 0), 0.5)


def test_so_do_photographs_of_people_with_unlike_sets_of_views():
    people = [[0, 30, 330, 60], [0, 0, 30, -30], [0, 60, 60, 17], [0, 30, 60, -30]]
    views, own = np.ravel(people).astype(float), np.arange(16).reshape(4, 4).repeat(4, axis=0)
    distance = abs(wrapped(views[:, None] - views))
    scores = same_different_photographs(distance, own, views, 60, views[:, None])
    assert_allclose(scores[views == 0], 0.5, atol=1e-6)
    alike = np.arange(16)[:, None] // 4 == np.arange(16) // 4
    scores = same_different_photographs(distance - 99 * alike, own, views, 60, views[:, None])
    assert_allclose(scores[views == 0], 1, atol=1e-6)


@pytest.mark.parametrize("seed", range(3))
def test_auc_counts_every_weighted_pair_and_its_ties(seed):
    rng = np.random.default_rng(seed)
    (positives, negatives), (rows, cols) = rng.integers(6, size=(2, 40)), rng.random((2, 40))
    wins = (positives[:, None] > negatives) + 0.5 * (positives[:, None] == negatives)
    expected = rows @ wins @ cols / (rows.sum() * cols.sum())
    assert auc(positives, negatives, rows, cols) == pytest.approx(expected, abs=1e-6)
    assert 1 - 1e-6 < auc(positives + 9, negatives, rows, cols) <= 1


def test_auc_is_undefined_only_for_a_nan_that_is_kept():
    positives, negatives = np.array([2.0, np.nan]), np.array([1.0, np.nan, 3.0])
    assert auc(positives, negatives, ~np.isnan(positives), ~np.isnan(negatives)) == 0.5
    assert np.isnan(auc(positives, negatives))
