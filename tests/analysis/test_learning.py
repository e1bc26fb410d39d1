"""The learning rule on toy vectors."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

from cortex.analysis.learning import Judge, PlasticUnits, practise
from cortex.tasks import Trial

JUDGE = Judge(noise=0.1, n_most_active=3, noise_on="both")
MET = 4


@pytest.fixture
def toy(rng):
    """Six members at two views. Their lessons differ in the last feature, which units ignore."""
    members = rng.uniform(0, 0.3, (6, 2, 4)).astype(np.float32) + np.float32([1, 1, 1, 0])
    studied = members[:, :1]
    changes = rng.normal(size=(6, 2, 4)) * [0.01, 0.01, 0.01, 0.3]
    return PlasticUnits.tune(members, 3, 0.3), Trial(studied, studied, studied + changes)


def slow_accuracy(centres, weights, log_sigma, lessons):
    def respond(c2):
        distance = np.sum(weights * (c2 - centres.astype(float)) ** 2, axis=-1)
        return np.exp(-distance / (2 * np.exp(log_sigma[:, None]) ** 2)).max(axis=-1)[:MET]

    scores = []
    for member, lesson in np.ndindex(MET, 2):
        studied = respond(lessons.studied[member, 0])
        judges = np.argsort(-studied)[:3]
        gap = (studied - respond(lessons.distractor[member, lesson]))[judges]
        scores.append(stats.ncf.sf(1, 3, 3, gap @ gap / JUDGE.noise**2))
    return np.mean(scores)


def test_the_first_step_follows_the_slope_of_a_slow_calculation(toy, rng):
    units, lessons = toy
    units = units._replace(weights=rng.uniform(0.2, 0.8, units.weights.shape).astype(np.float32))
    start = [np.array(leaf, float) for leaf in units]
    stepped, before = practise(units, lessons, MET, JUDGE, 1, 0.01), slow_accuracy(*start, lessons)
    for leaf in (1, 2):
        slope = np.zeros(start[leaf].shape)
        for index in np.ndindex(slope.shape):
            moved = [array.copy() for array in start]
            moved[leaf][index] += 1e-6
            slope[index] = (slow_accuracy(*moved, lessons) - before) / 1e-6
        steep = np.abs(slope) > 1e-4
        assert steep.sum() >= MET
        # Adam's first step is the learning rate, in the direction of the slope.
        step = np.asarray(stepped[leaf]) - start[leaf]
        assert_allclose(step[steep], 0.01 * np.sign(slope[steep]), atol=1e-4)


def test_practice_finds_the_useful_feature_from_the_members_met_alone(toy):
    units, lessons = toy
    learned = practise(units, lessons, MET, JUDGE, 100, 0.02)
    before, after = (slow_accuracy(*map(np.asarray, u), lessons) for u in (units, learned))
    assert before < 0.55 < 0.7 < after
    assert learned.weights[:MET, :, 3].max() > 0.5
    assert 0 <= learned.weights.min() <= learned.weights.max() <= 1
    for old, new in zip(units, learned, strict=True):
        assert_array_equal(new[MET:], old[MET:])
    lessons.distractor[MET:] += 0.1
    assert_array_equal(practise(units, lessons, MET, JUDGE, 100, 0.02).weights, learned.weights)
