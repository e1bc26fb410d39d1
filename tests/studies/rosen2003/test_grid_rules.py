"""The statistics of the parameter grid, on simulated identities."""

from functools import partial
from itertools import product

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from simulated import PRECISE, assert_three_verdicts, by_part

from cortex.stats.intervals import identity_counts, pair_counts
from cortex.studies.parts.observers import Observer
from cortex.studies.rosen2003 import grid_claims
from cortex.studies.rosen2003.grid_claims import PARAMETERS, Cells

LEVELS = [(20, 80, 160), (0.1, 0.2, 0.4), (32, 64, 182), (8, 16, 32), (0.1, 0.2, 0.4)]
SETTINGS = pd.DataFrame(product(*LEVELS), columns=PARAMETERS)
# Each cell's place along each parameter: 0, 0.5 or 1.
AFFERENTS, NOISE, UNITS, ACTIVE, SIGMA = np.array(list(product([0, 0.5, 1], repeat=5))).T
EXPERT = Observer(n_afferents=160, noise=0.1, n_units=182, n_most_active=32, sigma=0.1)
NOVICE = Observer(n_afferents=20, noise=0.4, n_units=32, n_most_active=16, sigma=0.2)
NAMES = ["afferents", "noise", "units", "most_active", "sigma"]
FLAT = np.full(len(SETTINGS), 0.78)
TRENDS = FLAT + 0.04 * (UNITS + ACTIVE - AFFERENTS - NOISE) + 0.06 * (SIGMA == 0.5)


def cells_of(upright, effect, spread, seed=0, centred=True):
    rng = np.random.default_rng(seed)
    scatter = rng.normal(0, spread, (len(SETTINGS), 2, 12, 8))
    scatter -= centred * scatter.mean(axis=(-2, -1), keepdims=True)
    by_pair = xr.DataArray(
        np.transpose([upright, upright - effect])[..., None, None] + scatter,
        {"orientation": ["upright", "inverted"]},
        ("cell", "orientation", "target", "partner"),
    )
    counts = np.hstack([identity_counts(rng, 12), identity_counts(rng, 8)])
    return Cells(SETTINGS, by_pair, pair_counts(counts, np.tile(12 + np.arange(8), (12, 1))))


def trends(claim, upright, spread):
    return grid_claims.trend_checks(claim, cells_of(upright, 0, spread), EXPERT, NOVICE)


@pytest.mark.parametrize("claim", ["T5", "T10"])
def test_trends(claim):
    parts = [f"{claim}.{base}_{name}" for base in ("expert", "novice") for name in NAMES]
    assert_three_verdicts(partial(trends, claim), TRENDS, FLAT, parts)


def test_a_slope_is_the_change_over_the_whole_range_and_a_steady_rise_is_no_peak():
    found = by_part(trends("T5", FLAT - 0.1 * NOISE + 0.1 * SIGMA, PRECISE))
    assert found["T5.expert_noise"].ours == pytest.approx(-0.1)
    assert found["T5.expert_sigma"].ours == pytest.approx(-0.05)


def test_single_changes():
    def judge(effect, spread):
        cells = cells_of(
            0.75 + 0.1 * AFFERENTS + 0.02 * (UNITS + ACTIVE - NOISE - SIGMA), effect, spread
        )
        return grid_claims.single_change_checks(cells, EXPERT, NOVICE)

    needs_two = 0.1 * (AFFERENTS + (SIGMA == 0))
    parts = ["T6.expert_to_novice", "T6.novice_to_expert"]
    assert_three_verdicts(judge, needs_two, 0.3 * AFFERENTS, parts)


def test_a_change_that_leaves_the_expert_at_chance_makes_no_novice():
    cells = cells_of(np.where(NOISE == 1, 0.5, 0.9), np.where(NOISE == 1, 0, 0.3), PRECISE)
    check, _ = grid_claims.single_change_checks(cells, EXPERT, NOVICE)
    assert check.verdict == "reproduced" and check.ours == pytest.approx(0.3, abs=0.01)


def improvements(upright, spread, **draw):
    return grid_claims.improvement_checks(cells_of(upright, 0, spread, **draw), EXPERT)


def test_improvements():
    assert_three_verdicts(improvements, TRENDS, FLAT + 0.1 * NOISE, ["T7.sigma", "T7.readout"])


def test_the_luckiest_of_equal_cells_shows_no_gain():
    runs = [by_part(improvements(FLAT, 0.2, seed=seed, centred=False)) for seed in range(20)]
    # Choosing and scoring on the same pairs would give about 0.04.
    assert abs(np.mean([run["T7.readout"].ours for run in runs])) < 0.015


def test_effects_at_matched_accuracy():
    def judge(effect, spread):
        return grid_claims.matched_accuracy_checks(cells_of(FLAT, effect, spread))

    without = 0.1 * (NOISE + UNITS - ACTIVE)
    assert_three_verdicts(judge, 0.07 * (AFFERENTS - SIGMA), without, [f"T8.{n}" for n in NAMES])


def test_an_effect_that_only_follows_upright_accuracy_is_not_credited_to_a_parameter():
    better = (AFFERENTS + NOISE) > 1
    cells = cells_of(np.where(better, 0.88, 0.72), 0.3 * better, PRECISE)
    found = by_part(grid_claims.matched_accuracy_checks(cells))
    assert found["T8.afferents"].ours == pytest.approx(0, abs=1e-9)


@pytest.mark.parametrize(("score", "limit"), [(0.5, "floor"), (0.99, "ceiling")])
def test_a_grid_at_floor_or_ceiling_decides_nothing(score, limit):
    cells = cells_of(np.full_like(FLAT, score), 0, PRECISE)
    checks = list(grid_claims.grid_checks(cells, EXPERT, NOVICE))
    assert len(checks) == 19 and {check.verdict for check in checks} == {"inconclusive"}
    assert all(limit in check.reason for check in checks if check.claim != "T8")
