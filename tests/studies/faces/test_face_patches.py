"""The PCA rule, mirror-closed dictionaries and the indices of view tuning."""

import itertools
import json
from functools import partial

import jax
import numpy as np
import pandas as pd
import pytest
import reference
from helpers import c2_of
from numpy.testing import assert_allclose
from sizes import SIZES

from cortex.analysis.view_tuning import (
    identification,
    mirror_residue,
    noise_corrected_similarity,
    population_similarity,
    tuning_indices,
)
from cortex.errors import UserError
from cortex.model import HMAX, PooledUnits, hmax1999
from cortex.model.c1 import Band
from cortex.model.filters import Gabors
from cortex.model.mirror import mirror_closure
from cortex.model.patches import PatchS2
from cortex.model.s1 import S1
from cortex.store import read_dataset

ANGLES = np.array([-90, -45, 0, 45, 90])


@partial(jax.jit, static_argnames="n_components")
def pca(templates, c2, n_afferents, sigma, ridge=0.0, n_components=None):
    units = PooledUnits.tune(templates, n_afferents, sigma, "pca", ridge, n_components)
    return units.squared_projections(units.units(c2)), units(c2)


def slow_projections(views, c2, n_afferents, sigma, ridge=0.0):
    matrix = np.array([reference.tuned_units(views, n_afferents, sigma, view) for view in views])
    variance, directions = np.linalg.eigh(matrix.T @ matrix)
    responses = reference.tuned_units(views, n_afferents, sigma, c2)
    return ((responses @ directions) ** 2 / (np.sqrt(variance) + ridge))[::-1]


@pytest.fixture
def views(rng):
    """Templates of two objects, and five other C2 vectors."""
    return rng.random((2, 5, 12)), rng.random((5, 12))


def test_pca_matches_a_slow_calculation(views):
    templates, c2 = views
    for n_afferents, ridge in ((12, 0.0), (8, 0.2)):
        slow = np.array([slow_projections(one, c2[0], n_afferents, 1, ridge) for one in templates])
        projections, total = pca(templates, c2, n_afferents, 1.0, ridge)
        assert_allclose(projections[0], slow, atol=1e-5)
        assert_allclose(total[0], slow.sum(axis=1), atol=1e-5)
    first_two = pca(templates, c2, 8, 1.0, 0.2, n_components=2)[1]
    assert_allclose(first_two[0], slow[:, :2].sum(axis=1), atol=1e-5)


def test_pca_gives_one_for_stored_views_alone_even_if_some_are_identical(views):
    templates, c2 = views
    templates[:, 1] = templates[:, 0]
    assert_allclose(pca(templates, templates[0], 12, 1.0)[1][:, 0], 1, atol=1e-4)
    assert pca(templates, c2, 12, 1.0)[1].max() < 0.8


def test_a_cut_among_equal_components_keeps_them_all(views):
    templates, _ = views
    # So narrow that each tuned unit answers to its own view alone.
    total = pca(templates, templates[0], 12, 0.1, 0.0, n_components=2)[1]
    assert_allclose(total[:, 0], 1, atol=1e-3)


def test_wide_tuning_gives_the_linear_components_of_c2(views):
    templates, c2 = views
    mean = templates[0].mean(axis=0)
    linear = ((c2 - mean) @ np.linalg.svd(templates[0] - mean)[2][:4].T) ** 2
    assert_allclose(15**2 * pca(templates, c2, 12, 15.0)[0][:, 0, 1:], linear, atol=0.01)


def test_projections_are_mirror_symmetric_only_if_the_views_are(views):
    templates, c2 = views
    symmetric = templates + templates[:, ::-1, ::-1]

    def asymmetry(stored):
        left, right = (pca(stored, 2 * x, 12, 2.0)[0] for x in (c2, c2[:, ::-1]))
        return np.abs(left - right).max()

    assert asymmetry(symmetric) < 1e-4 < 0.01 < asymmetry(2 * templates)


@pytest.mark.parametrize("hardwired", [False, True])
def test_reflection_permutes_a_closed_dictionary_on_a_symmetric_grid(hardwired, rng):
    patches = [0.3 * rng.random((5, 4, 3, 3)), rng.random((1, 4, 2, 2))]
    s2 = hmax1999().s2 if hardwired else PatchS2(patches, "gaussian")
    model, closed, twins, control = mirror_closure(
        HMAX(S1(Gabors(), (7,), "zero"), (Band((7,), pool=4),), s2)
    )
    image = np.pad(rng.random((12, 12)), 10)
    c2, flipped = (np.asarray(model(x)) for x in (image, image[:, ::-1]))
    assert_allclose(flipped[twins], c2[closed], atol=1e-5)
    assert np.abs(flipped[closed] - c2[closed]).max() > 1e-3
    if not hardwired:
        assert len(closed) == 4
        assert_allclose(model.s2.patches[0][control], patches[0][:4], atol=1e-6)


def indices(responses):
    return tuning_indices(population_similarity(responses), ANGLES, np.ones((1, len(responses))))[0]


def test_indices_of_populations_with_known_answers(rng):
    by_view, by_object = rng.normal(size=(1, 5, 4000)), rng.normal(size=(8, 1, 4000))
    noise = rng.normal(size=(8, 5, 4000))
    populations = [
        (by_view, [1, 0, 0]),
        (by_view[:, [0, 1, 2, 1, 0]], [1, 1, 0]),
        (by_object, [0, 0, 1]),
        (noise, [0, 0, 0]),
        (by_view + by_object + noise, [1 / 3, 0, 1 / 3]),
    ]
    for responses, expected in populations:
        assert_allclose(indices(np.broadcast_to(responses, noise.shape)), expected, atol=0.035)
    # Neither a unit's gain, nor its resting level, nor silent units count.
    rescaled = np.dstack([noise * rng.uniform(1, 9, 4000) + by_view[0, 0], np.ones((8, 5, 3))])
    assert_allclose(indices(rescaled), indices(noise), atol=1e-9)


def test_a_resample_never_takes_two_copies_of_one_object_for_different_objects(rng):
    similarity, drawn = population_similarity(rng.normal(size=(4, 5, 6))), [0, 0, 1, 3]
    groups = {}
    for a, b, v, w in itertools.product(range(4), range(4), range(5), range(5)):
        if a == b or drawn[a] != drawn[b]:
            relation = "same" if v == w else "opposite" if v + w == 4 else "unrelated"
            groups.setdefault((a == b, relation), []).append(similarity[drawn[a], v, drawn[b], w])
    base = np.mean(groups[False, "unrelated"])
    kinds = (False, "same"), (False, "opposite"), (True, "unrelated")
    ours = tuning_indices(similarity, ANGLES, np.array([[2, 1, 0, 1], [4, 0, 0, 0]]))
    assert_allclose(ours[0], [(np.mean(groups[kind]) - base) / (1 - base) for kind in kinds])
    assert np.isnan(ours[1]).all()


def test_identification_takes_the_nearest_frontal_view_and_shares_ties(rng):
    responses = rng.normal(size=(4, 1, 50)) + 0.1 * rng.normal(size=(4, 5, 50))
    responses[0, 4] = responses[1, 2]  # one profile looks like somebody else
    responses[3] = responses[2]  # and two people are twins
    right = identification(population_similarity(responses), ANGLES)
    assert np.isnan(right[:, 2]).all()
    assert_allclose(right[:, [0, 4]], [[1, 0], [1, 1], [0.5, 0.5], [0.5, 0.5]])


def test_the_correction_for_noise_recovers_the_indices_without_it(rng):
    signal = rng.normal(size=(8, 1, 4000)) + rng.normal(size=(8, 5, 4000))
    odd, even = signal + 2 * rng.normal(size=(2, *signal.shape))
    corrected = tuning_indices(noise_corrected_similarity(odd, even), ANGLES, np.ones((1, 8)))
    assert_allclose(corrected[0], indices(signal), atol=0.03)
    assert indices(odd + even)[2] < 0.6 * indices(signal)[2]


def test_the_residue_is_one_for_another_object(rng):
    c2 = rng.normal(size=(30, 2, 500)) + 9 * rng.normal(size=(2, 500))
    assert_allclose(mirror_residue(c2, np.roll(c2, 1, axis=0)), 1, atol=0.02)


@pytest.mark.slow
def test_face_patches_matches_a_slow_calculation(command, study, monkeypatch):
    # Hardwired features are compiled already, but have no control, so we lend them one.
    monkeypatch.setattr(
        "cortex.studies.faces.face_patches.mirror_closure",
        lambda model: mirror_closure(model)._replace(control=np.arange(100)),
    )
    words = f"+experiment=face_patches {SIZES['face_patches']} features=hardwired"
    folder, one = command(words), study(words)
    table, results = pd.read_csv(folder / "results.csv"), read_dataset(folder / "results.nc")
    assert list(table)[:4] == ["layer", "view_index", "mirror_index", "identity_index"]
    assert list(table["layer"]) == ["c1", "c2", "s3", "al", "am"]

    _, closed, _, control = one.closure
    templates = c2_of(one, one.identities("templates", 3)[:, None], yaw=np.array(one.views))
    tests = c2_of(one, one.identities("test", 4)[:, None], yaw=ANGLES)
    for name, units in (("random", control), ("mirror_closed", closed)):
        stored = templates[..., units]
        pairs = itertools.combinations(stored.reshape(9, -1), 2)
        sigma = np.sqrt(np.median([np.sum((a - b) ** 2) for a, b in pairs]))
        al = np.array(
            [
                slow_projections(t, x[units], 256, sigma)
                for x in tests.reshape(20, -1)
                for t in stored
            ]
        ).reshape(4, 5, 3, 3)
        expected = [indices(al.reshape(4, 5, 9)), indices(al.sum(axis=-1))]
        ours = results["value"].sel(cues="shape", dictionary=name, layer=["al", "am"])
        assert_allclose(ours, expected, atol=2e-3)
    assert_allclose(table.iloc[3:, 1:4], expected, atol=2e-3)
    am = al.sum(axis=-1)
    nearest = population_similarity(am)[..., 2].argmax(axis=-1)[:, ANGLES != 0]
    assert_allclose(table["identification"].iloc[-1], np.mean(range(4) == nearest.T))
    # A bald head at the opposite view is its own flipped image; hair is not.
    flipped, opposite = results["residue"].T.values
    assert_allclose(flipped[0], opposite[0], rtol=0.05)
    assert opposite[1] > 1.05 * flipped[1]
    assert len(next(iter(json.loads(results.attrs["tables"]).values()))["met"]) == 6


@pytest.mark.parametrize(
    ("words", "reason"),
    [
        ("face_patches pooling=illumination", "pooling=viewpoint"),
        ("face_patches angles=[0,30,60]", "opposite of each"),
        ("face_patches stimulus.yaw=20", "yaw is 0"),
        ("face_patches stimulus.hair=true", "switches"),
        ("face_patches pooling.n_components=14", "exceeds the 13"),
        ("face_patches pooling.rule=max pooling.n_components=2", "only with rule=pca"),
    ],
)
def test_what_has_no_meaning_is_refused(words, reason, study):
    with pytest.raises(UserError, match=reason):
        study(f"+experiment={words}")
