import numpy as np
import pandas as pd
import pytest
import xarray as xr

from cortex.report.tables import rounded, with_intervals
from cortex.stats.estimates import Estimate, plain, plus_minus


@pytest.mark.parametrize(
    ("numbers", "text"),
    [
        ((0.90451, 0.8512, 0.9533), "0.90 [0.85, 0.95]"),
        ((0.90451, 0.8912, 0.9183), "0.905 [0.891, 0.918]"),
        ((1234.5, 900.2, 1633.0), "1,200 [900, 1,600]"),
        ((44.1, 27.0, 430.0), "40 [30, 400]"),
        ((256.0, 80.0, 256.0), "256 [80, 256]"),
        ((0.1234, 0.0004, 0.2533), "0.12 [0.0004, 0.25]"),
        ((-0.001, -0.08, 0.07), "0.00 [-0.08, 0.07]"),
        ((0.99999, 0.99998, 1.0), "1.000 [1.000, 1.000]"),
        ((0.5, 0.5, 0.5), "0.5 [0.5, 0.5]"),
        ((0.12345, np.nan, np.nan), "0.123"),
        ((3.0, 1.0, np.inf), "3 [1, inf]"),
        ((np.nan, np.nan, np.nan), ""),
    ],
)
def test_digits_follow_the_interval(numbers, text):
    assert Estimate(*numbers).brackets() == text


def test_rounding_moves_a_number_little_and_never_across_a_rule(rng):
    for _ in range(500):
        size, rule = 10 ** rng.uniform(-2, 3), rng.normal()
        low, value, high = size * np.sort(rng.normal(size=3))
        shown = [float(x.replace(",", "")) for x in Estimate(value, low, high).digits(size * rule)]
        assert (
            np.abs(np.subtract(shown, (value, low, high))).max() <= max(high - low, size / 50) / 8
        )
        for true, end in zip((low, high), shown[1:], strict=True):
            assert (true > size * rule) == (end > size * rule) or abs(true / size - rule) < 1e-2


def test_words_follow_the_whole_interval():
    found = [
        Estimate(0.1, *ends).choose("up", "down", "?") for ends in ((0.01, 1), (0, 1), (-2, -1))
    ]
    assert found == ["up", "?", "down"] and Estimate(np.nan).choose("up", "down", "?") == "?"
    assert Estimate(0.2, 0.1, 0.4).times(-1) == (-0.2, -0.4, -0.1)
    assert Estimate(0.998).percent == "over 99%" and Estimate(1.0).percent == "100%"
    assert [plain(x) for x in (12345.6, 0.000012345, 160.0)] == ["12,346", "1.23e-05", "160"]
    assert plus_minus(0.5123, 0.0) == "0.512"


def test_a_table_joins_each_interval_to_its_measure_and_keeps_its_conditions():
    row = {"angle": -22.125, "n": 12345, "gain": 0.31234, "other": 0.98765, "gain_low": 0.2611}
    row |= {"gain_high": 0.3644, "auc": 0.8123, "sd": 0.0312, "effect": 0.1111, "ci_low": 0.05}
    shown = rounded(pd.DataFrame([row | {"ci_high": 0.17, "note": "low"}]), ["angle"])
    assert shown.iloc[0].to_dict() == {
        "angle": "-22.125",
        "n": 12345,
        "gain [95% interval]": "0.31 [0.26, 0.36]",
        "other": "0.988",
        "auc ± SD": "0.81 ± 0.03",
        "effect [95% interval]": "0.11 [0.05, 0.17]",
        "note": "low",
    }


def test_a_table_without_intervals_gets_those_of_its_dataset():
    values = {"auc": [0.6123, 0.8123], "ci_low": [0.56, 0.801], "ci_high": [0.66, 0.824]}
    results = xr.Dataset(
        {name: ("angle", own) for name, own in values.items()}, {"angle": [0, 7.5]}
    )
    table = results[["auc"]].to_dataframe().reset_index()[::-1]
    shown = rounded(with_intervals(table, results, ["angle"]), ["angle"])
    assert shown["auc [95% interval]"].tolist() == ["0.812 [0.801, 0.824]", "0.61 [0.56, 0.66]"]
    assert with_intervals(table, results.drop_vars("ci_low"), ["angle"]) is table
