import re

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from sizes import SIZES

from cortex.stats.verdicts import Check, checks_of, over_seeds, verdicts
from cortex.store import read_dataset
from cortex.store.nesting import unnest
from cortex.studies.replicate.experiments import CLAIMS
from cortex.studies.rosen2003.inversion import Inversion

REPLICATE = f"+experiment=replicate {SIZES['replicate']}"


def test_every_claim_gets_a_figure_and_a_verdict_that_its_data_decide(command, study, monkeypatch):
    folder = command(REPLICATE)
    table, results = pd.read_csv(folder / "results.csv"), read_dataset(folder / "results.nc")
    assert list(table) == ["claim", "paper", "ours", "verdict"]
    assert table["claim"].tolist() == list(CLAIMS)
    sections = re.split("<h[23]", (folder / "report.html").read_text())
    for claim in CLAIMS:
        (section,) = (text for text in sections if text.startswith(f' id="{claim}"'))
        assert "<img" in section or "the figure under" in section, claim

    checks = checks_of(results)
    for check in checks:
        # An observer may be at chance here, and the proviso for that has a test of its own.
        check = check._replace(meaningful=True)
        inside = np.clip(0, check.least + 1e-3, check.most - 1e-3)
        outside = check.least - 1e-3 if np.isfinite(check.least) else check.most + 1e-3
        found = [verdicts([check._replace(ours=x, low=x, high=x)]) for x in (inside, outside)]
        assert [one["verdict"].item() for one in found] == ["reproduced", "not_reproduced"]

    alone = [study(f"+experiment=inversion {SIZES['inversion']} seed={s}").run() for s in (0, 1)]
    effect = np.mean([one["effect"].sel(observer="expert") for one in alone])
    assert_allclose(table.set_index("claim").loc["T3", "ours"], effect, atol=1e-6)
    assert unnest(results)["inversion"]["accuracy"].equals(alone[0]["accuracy"])

    monkeypatch.setattr(Inversion, "run", None)  # so only the cache can answer
    literal = study(f"+experiment=inversion {SIZES['inversion']} noise_on=target")
    runs = [checks_of(literal.replace(seed=seed).cached_results()) for seed in (0, 1)]
    expected = verdicts(over_seeds(runs))["verdict"]
    assert (results["other_reading"].sel(claim=expected["claim"]) == expected).all()


def test_a_claim_is_judged_on_its_mean_over_seeds():
    values = [0.02, 0.3, 0.1]
    runs = [[Check("T1", "", "", x, x, x, "", 0, np.inf, whole_interval=True)] for x in values]
    (pooled,) = over_seeds(runs)
    assert_allclose([pooled.low, pooled.high], stats.ttest_1samp(values, 0).confidence_interval())
    assert all(check.holds for (check,) in runs) and not pooled.holds


def test_the_papers_settings_change_only_by_name(study):
    with pytest.raises(ValueError, match="its own stimulus and features"):
        study("+experiment=replicate features=learned")
    with pytest.raises(ValueError, match=r"no setting thesis\.fmri\.n_object"):
        study("+experiment=replicate +thesis.fmri.n_object=3")
