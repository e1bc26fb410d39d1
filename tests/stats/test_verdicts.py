import numpy as np
import pandas as pd
import pytest
import xarray as xr
from numpy.testing import assert_allclose
from scipy import stats

from cortex.report import write_report
from cortex.stats.verdicts import Check, checks_of, over_seeds, overall, untestable
from cortex.stimuli import Cars
from cortex.studies.rosen2003.inversion import Inversion


def check(low, high, part="expert"):
    return Check("T9", part, "", "", (low + high) / 2, low, high, least=0, most=1)


@pytest.mark.parametrize(
    ("low", "high", "verdict"),
    [
        (0.1, 0.9, "reproduced"),
        (-0.1, 0.9, "inconclusive"),
        (0.1, 1.1, "inconclusive"),
        (-1, 2, "inconclusive"),
        (np.nan, np.nan, "inconclusive"),
        (-1, 0, "not_reproduced"),
        (1.1, 2, "not_reproduced"),
    ],
)
def test_a_part_is_judged_on_its_whole_interval(low, high, verdict):
    assert check(low, high).verdict == verdict


@pytest.mark.parametrize(
    ("parts", "verdict"),
    [
        ("reproduced reproduced supporting", "reproduced"),
        ("not_reproduced not_reproduced", "not_reproduced"),
        ("reproduced not_reproduced inconclusive", "partly"),
        ("reproduced inconclusive", "inconclusive"),
        ("not_reproduced inconclusive", "inconclusive"),
        ("fitted supporting", "fitted"),
        ("fitted reproduced", "fitted"),
        ("fitted inconclusive", "inconclusive"),
        ("fitted not_reproduced", "not_reproduced"),
    ],
)
def test_a_claims_verdict_follows_from_its_parts(parts, verdict):
    assert overall(parts.split()) == verdict


def test_a_study_marks_its_fitted_parts_and_the_mark_survives_pooling():
    checks = [check(2, 3), check(0.2, 0.4, "novice")]
    assert Inversion(stimulus=Cars(spread=1)).verdicts(checks)["verdict"].item() == "partly"
    results = Inversion(stimulus=Cars()).verdicts(checks)
    assert results["verdict"].item() == "fitted"
    expert, novice = over_seeds([checks_of(results)] * 2)
    assert (expert.verdict, expert.ours, novice.verdict) == ("fitted", 2.5, "reproduced")
    assert "too high" in expert.reason


def test_seeds_are_pooled_on_their_mean_with_students_interval():
    values = [0.02, 0.3, 0.1]
    runs = [[check(x, x)] for x in values]
    (pooled,) = over_seeds(runs)
    assert_allclose([pooled.low, pooled.high], stats.ttest_1samp(values, 0).confidence_interval())
    assert all(one.verdict == "reproduced" for (one,) in runs) and pooled.verdict == "inconclusive"
    assert over_seeds([*runs, [untestable("T9", "expert", "no cars")]])[0].reason == "no cars"


def test_floor_and_ceiling_are_judged_on_the_mean_and_not_by_vote():
    def reason(*scores):
        one = check(0.4, 0.6)
        return over_seeds([[one.unless_at_floor(x).unless_at_ceiling(x)] for x in scores])[0].reason

    assert "floor" in reason(0.56, 0.56, 0.5) and "ceiling" in reason(0.975, 0.975, 1)
    assert "meets" in reason(0.54, 0.54, 0.7) and "meets" in reason(0.99, 0.99, 0.9)


def test_stored_checks_without_parts_still_make_a_page(tmp_path):
    row = {"claim": "T3", "measure": "Effect", "paper": "0.33", "ours": 0.4, "low": 0.3}
    row |= {"high": 0.5, "rule": "interval above 0.08", "meaningful": True, "holds": True}
    stored = xr.Dataset(
        {f"check_{name}": ("check", [value]) for name, value in row.items()}
        | {"statement": ("claim", ["It is large."]), "verdict": ("claim", ["reproduced"])},
        {"claim": ["T3"]},
        {"versions": "{}"},
    )
    write_report(tmp_path, stored, pd.DataFrame(), [])
    page = (tmp_path / "report.html").read_text()
    assert "0.40 [0.30, 0.50]" in page and '"Holds">yes' in page and "inconclusive<" not in page
