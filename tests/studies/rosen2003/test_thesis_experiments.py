"""The thesis's experiments at a small size, against slow calculations in float64."""

import itertools
import json

import numpy as np
import reference
from helpers import c2_of
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from sizes import SMALL, THESIS

from cortex.stimuli import morph
from cortex.studies.parts.pairs import Pairs
from cortex.studies.rosen2003.expertise_grid import NEAREST


def slow_accuracy(study, observer, turns):
    templates = c2_of(study, study.identities("templates", study.n_templates))
    pairs, scores = study.pairs(), []
    targets, distractors = (
        c2_of(study, pairs.targets[:, 0], turns),
        c2_of(study, morph(pairs.targets, pairs.partners, 0.5), turns),
    )
    for ranks, target, partner in itertools.product(
        study.ranks(), *map(range, distractors.shape[:2])
    ):
        units = templates[ranks < observer.n_units]
        studied, other = (
            reference.tuned_units(units, observer.n_afferents, observer.sigma, c2)
            for c2 in (targets[target], distractors[target, partner])
        )
        judges, n = np.argsort(-studied)[: observer.n_most_active], observer.n_most_active
        scores.append(
            stats.ncf.sf(1, n, n, np.sum((studied - other)[judges] ** 2) / observer.noise**2)
        )
    return np.mean(scores)


def test_inversion_matches_a_slow_calculation(study):
    inversion = study(
        f"+experiment=inversion {THESIS} morphs=[0.2,0.5] observers.novice.n_units=20 "
        "observers.novice.noise=0.1"
    )
    results = inversion.run()
    table = inversion.table(results)
    for (name, observer), (side, turns) in itertools.product(
        inversion.observers.items(), [("upright", 0), ("inverted", 2)]
    ):
        row = table.loc[name, side]
        assert_allclose(row["accuracy"], slow_accuracy(inversion, observer, turns), atol=1e-4)
        assert row["ci_low"] <= row["accuracy"] <= row["ci_high"]
    assert_allclose(results["response"].sel(orientation="upright", share=0), 1, atol=1e-5)


def test_an_observer_at_chance_supports_no_claim(study):
    results = study(
        f"+experiment=inversion {THESIS} morphs=[0.2,0.5] observers.expert.noise=9"
    ).run()
    assert results["verdict"].sel(claim="T3") == "inconclusive"


def test_cars_take_the_thesis_design_and_test_objects_are_never_templates(study):
    cars = study("+experiment=inversion stimulus=cars")
    pairs = cars.pairs()
    assert (cars.n_templates, pairs.partners.shape[:2], cars.observers["novice"].sigma) == (
        13,
        (8, 7),
        0.13,
    )
    assert np.abs(pairs.targets - pairs.partners).max(axis=-1).min() > 0
    assert np.abs(pairs.targets - cars.identities("templates", 13)).max(axis=-1).min() > 0


def test_the_thesis_grid_has_2496_cells_and_each_is_an_observer(study):
    levels = study("+experiment=expertise_grid").levels
    valid = sum(
        active <= units for units in levels["n_units"] for active in levels["n_most_active"]
    )
    assert valid * len(levels["n_afferents"]) * len(levels["noise"]) * len(levels["sigma"]) == 2496

    grid = study(
        f"+experiment=expertise_grid {THESIS} grid.n_afferents=[80] grid.n_units=[8] "
        "grid.sigma=[0.4]"
    )
    results = grid.run()
    table = grid.table(results).reset_index()
    assert (table["n_most_active"] <= table["n_units"]).all()
    settings = {"n_afferents": 80, "noise": 0.2, "n_units": 8, "n_most_active": 4, "sigma": 0.4}
    expected = slow_accuracy(grid, grid.observers["expert"].model_copy(update=settings), 2)
    assert_allclose(
        results["accuracy"].sel(settings).sel(orientation="inverted"), expected, atol=1e-4
    )
    pick = json.loads(results.attrs["tables"])[NEAREST][0]
    assert pick["chosen on"] != pick["fresh set"]
    assert_allclose(
        pick["chosen on"],
        results["accuracy"].sel({key: pick[key] for key in [*settings, "orientation"]}),
        1e-5,
    )


def test_fmri_matches_a_slow_calculation(study, rng):
    fmri = study(f"+experiment=fmri {SMALL} n_templates=32 n_objects=4")
    templates = c2_of(fmri, fmri.identities("templates", 32))
    noise, means = 0.2 * stats.norm.ppf((np.arange(2000) + 0.5) / 2000), []
    for turns in (0, 2):
        responses = [
            reference.tuned_units(templates, 80, 0.14, c2)
            for c2 in c2_of(fmri, fmri.identities("test", 4), turns)
        ]
        means.append(np.maximum(np.add.outer(responses, noise), 0).mean())
    percent = fmri.table(fmri.run()).loc[80, 0.2, 0.14]
    assert_allclose(percent, 100 * (means[0] / means[1] - 1), rtol=1e-3)


def test_rotation_matches_sampled_trials(study, rng):
    rotation = study(
        f"+experiment=rotation {SMALL} n_templates=8 n_targets=3 n_most_active=4 sigma=0.3 "
        "angles=[0,-20] morphs=[0.5] views=[0,-15,-30]"
    )
    results, pairs = rotation.run(), Pairs.of(rotation, 3, rotation.n_partners)
    templates = c2_of(
        rotation, rotation.identities("templates", 8)[:, None], yaw=np.array(rotation.views)
    )

    def vtu(c2):
        return reference.tuned_units(templates.reshape(24, -1), 160, 0.3, c2)

    def viu(c2):
        matrices = [
            [reference.tuned_units(views, 160, 0.3, view) for view in views] for views in templates
        ]
        return np.sum(
            np.linalg.solve(matrices, np.ones((8, 3, 1)))[..., 0] * vtu(c2).reshape(8, 3), axis=1
        )

    front, turned = (c2_of(rotation, pairs.targets[:, 0], yaw=yaw) for yaw in (0, -20))
    others = c2_of(rotation, morph(pairs.targets, pairs.partners, 0.5), yaw=-20)
    for layer in (vtu, viu):
        correct = []
        for target, partner in np.ndindex(3, 2):
            studied = layer(front[target])
            shown = np.array([layer(turned[target]), layer(others[target, partner])]) - studied
            noisy = shown[:, np.argsort(-studied)[:4]] + 0.1 * rng.normal(size=(20_000, 2, 4))
            correct.append(np.mean(np.diff(np.sum(noisy**2, axis=-1)) > 0))
        ours = results["accuracy"].sel(
            layer=layer.__name__, orientation="upright", angle=-20, morph=0.5
        )
        assert_allclose(ours, np.mean(correct), atol=0.006)
    assert_array_equal(results["trained"].sel(angle=[0, -20]), [True, False])
