import xarray as xr
from numpy.testing import assert_allclose

from cortex.stats.intervals import identity_counts, resample, summarise


def test_intervals_cover_the_truth_about_as_often_as_they_say(rng):
    values = xr.DataArray(rng.normal(size=(400, 40)), dims=("experiment", "identity"))
    counts = xr.DataArray(identity_counts(rng, 40), dims=("resample", "identity"))
    summary = summarise(resample(values, counts), "mean")
    assert_allclose(summary["mean"], values.mean("identity"))
    assert 0.9 < ((summary["mean_low"] < 0) & (summary["mean_high"] > 0)).mean() < 0.98
