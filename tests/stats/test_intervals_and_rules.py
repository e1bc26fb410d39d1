import numpy as np
import xarray as xr
from numpy.testing import assert_allclose

from cortex.stats.intervals import identity_counts, resample, summarise
from cortex.stats.verdicts import Measure, provided, verdicts
from cortex.studies.rosen2003.claims import CLAIMS


def test_intervals_cover_the_truth_about_as_often_as_they_say(rng):
    values = xr.DataArray(rng.normal(size=(400, 40)), dims=("experiment", "identity"))
    counts = xr.DataArray(identity_counts(rng, 40), dims=("resample", "identity"))
    summary = summarise(resample(values, counts), "mean")
    assert_allclose(summary["mean"], values.mean("identity"))
    assert 0.9 < ((summary["mean_low"] < 0) & (summary["mean_high"] > 0)).mean() < 0.98


def test_every_rule_can_hold_and_fail():
    measure = Measure(
        "T1", "", xr.DataArray(np.r_[0.5, np.linspace(0.4, 0.6, 99)], dims="resample"), ""
    )
    good = [
        measure.above(0.3),
        measure.below(0.7),
        measure.within(0.45, 0.55),
        measure.at_least(0.5),
        measure.at_most(0.5),
    ]
    bad = [
        measure.above(0.45),
        measure.below(0.55),
        measure.within(0, 0.45),
        measure.at_least(0.55),
        measure.at_most(0.45),
    ]
    bad.append(provided(good[0], False, "it is"))
    found = [verdicts(checks, CLAIMS)["verdict"].item() for checks in (good, good + bad[:1], bad)]
    assert found == ["reproduced", "partly", "not_reproduced"]
