import re

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pins import assert_pinned
from sizes import SIZES

from cortex.stats.verdicts import checks_of, over_seeds, overall, verdicts
from cortex.store import read_dataset
from cortex.store.nesting import unnest
from cortex.studies.replicate.experiments import CLAIMS
from cortex.studies.rosen2003.inversion import Inversion

REPLICATE = f"+experiment=replicate {SIZES['replicate']}"


@pytest.mark.slow
def test_every_claim_gets_a_figure_and_a_verdict_that_its_data_decide(command, study, monkeypatch):
    folder = command(REPLICATE)
    table, results = pd.read_csv(folder / "results.csv"), read_dataset(folder / "results.nc")
    parts = pd.read_csv(folder / "parts.csv")
    assert list(table) == ["claim", "measure", "paper", "ours", "verdict", "uncalibrated"]
    assert table["claim"].tolist() == list(CLAIMS) == parts["claim"].unique().tolist()
    assert_pinned("replicate", table)
    assert not parts.duplicated(["claim", "part"]).any()
    sections = re.split("<h[23]", (folder / "report.html").read_text())
    for row in table.itertuples():
        (section,) = (text for text in sections if text.startswith(f' id="{row.claim}"'))
        assert "<img" in section or "the figure under" in section, row.claim
        own = parts[parts["claim"] == row.claim]
        assert row.verdict == overall(own["verdict"]) and row.measure == own["measure"].iloc[0]
        assert re.findall(r'class="part (\w+)"', section) == own["verdict"].tolist()
        assert all(reason in section for reason in own["reason"])

    alone = [study(f"+experiment=inversion {SIZES['inversion']} seed={s}").run() for s in (0, 1)]
    effect = np.mean([one["effect"].sel(observer="expert") for one in alone])
    expert = table.set_index("claim").loc["T3"]
    assert_allclose([expert["ours"], float(expert["paper"])], [effect, 0.9045 - 0.5733], atol=1e-6)
    assert unnest(results)["inversion"]["accuracy"].equals(alone[0]["accuracy"])

    assert table.set_index("claim")["verdict"]["T2"] == "fitted" not in set(table["uncalibrated"])
    sentences = results.attrs["summary"].splitlines()
    assert len(sentences) == 5
    failed = parts.query("verdict == 'not_reproduced'")["claim"].unique().tolist()
    assert re.findall(r"\((\w+),", sentences[2]) == failed
    assert (
        re.findall(r"\((\w+)\)", sentences[1])
        == table.query("verdict == 'reproduced'")["claim"].tolist()
    )

    monkeypatch.setattr(Inversion, "run", None)  # so only the cache can answer
    standard = "stimulus.gamma=2 stimulus.spread=1 stimulus.lamp_elevation=25"
    for column, words in {"other_reading": "noise_on=target", "uncalibrated": standard}.items():
        other = study(f"+experiment=inversion {SIZES['inversion']} {words}")
        runs = [checks_of(other.replace(seed=seed).cached_results()) for seed in (0, 1)]
        expected = verdicts(over_seeds(runs), CLAIMS)["verdict"]
        assert (results[column].sel(claim=expected["claim"]) == expected).all()


def test_the_papers_settings_change_only_by_name(study):
    with pytest.raises(ValueError, match="its own stimulus and features"):
        study("+experiment=replicate features=learned")
    with pytest.raises(ValueError, match=r"no setting thesis\.fmri\.n_object"):
        study("+experiment=replicate +thesis.fmri.n_object=3")
