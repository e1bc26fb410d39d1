"""The poster's experiments at a small size, against slow calculations in float64."""

import itertools

import numpy as np
import reference
from helpers import c2_of
from numpy.testing import assert_allclose
from sizes import POSTER


def slow_c3(study, stored, studied, tested, shown, is_studied):
    scores = []
    for templates, tests in zip(*study.splits, strict=True):
        views = stored[templates].reshape(-1, stored.shape[-1])
        sigma = np.sqrt(
            np.median([np.sum((a - b) ** 2) for a, b in itertools.combinations(views, 2)])
        )

        def c3(c2, views=views, sigma=sigma):
            return reference.tuned_units(views, len(c2), sigma, c2).reshape(3, -1).max(axis=1)

        responses = (np.apply_along_axis(c3, -1, c2[tests]) for c2 in (studied, tested))
        scores.append(reference.same_different(*responses, shown, is_studied).mean())
    return np.mean(scores), np.std(scores, ddof=1)


def test_invariance_matches_a_slow_calculation(study):
    invariance = study(f"+experiment=invariance {POSTER} shifts=[0.125] octaves=[0.5]")
    table, views = invariance.table(invariance.run()), np.array(invariance.views)
    objects = invariance.series("viewpoint").identities[:, None]
    c2 = c2_of(invariance, objects, yaw=views)
    pixels = invariance.stimulus.images(objects, invariance.stimulus.scene(yaw=views)).reshape(
        6, 6, -1
    )
    masks = abs(views) <= 60, views == 0
    for layer, x in (("pixels", pixels), ("c2", c2)):
        expected = [
            reference.same_different(x[tests, 3], x[tests], *masks)
            for tests in invariance.splits[1]
        ]
        assert_allclose(table.loc[layer, 60]["auc"], np.mean(expected), atol=1e-5)
    assert_allclose(table.loc["c3", 60], slow_c3(invariance, c2, c2[:, 3], c2, *masks), atol=1e-5)


def test_the_transformation_panel_crosses_templates_with_tests(study):
    panel = study(f"+experiment=transform_specificity {POSTER}")
    objects, lamps = panel.series("viewpoint").identities, np.array(panel.lamps)
    stored = c2_of(panel, objects[:, None], yaw=np.array(panel.views))
    studied, lit = (
        c2_of(panel, objects, lamp_elevation=0),
        c2_of(panel, objects[:, None], lamp_elevation=lamps),
    )
    expected = slow_c3(panel, stored, studied, lit, abs(lamps) <= 75, lamps == 0)
    assert_allclose(
        panel.table(panel.run()).loc["viewpoint", "illumination", "c3", 75], expected, atol=1e-5
    )
