"""The poster's rules, on simulated identities."""

import numpy as np
import pytest
from simulated import PRECISE, assert_three_verdicts, by_part, simulate

from cortex.studies.leibo2011 import rules


def test_translation():
    def judge(means, spread):
        return rules.translation_checks(simulate(means, spread, stage=["s2", "c2"], shift=[1, 8]))

    moved = [[0.3, 0.6], [0.02, 0.04]]
    assert_three_verdicts(judge, moved, moved[::-1], ["P1.c2", "P1.s2"])


def test_cues():
    def judge(means, spread):
        auc = simulate([means], spread, radius=[30], cues=["shape", "skin", "skin_hair"])
        return rules.cue_checks(auc)

    parts = ["P2.recognised", "P2.hair", "P2.skin"]
    assert_three_verdicts(judge, [0.6, 0.7, 0.85], [0.6] * 3, parts)
    assert "ceiling" in by_part(judge([0.9, 0.97, 0.99], PRECISE))["P2.hair"].reason


@pytest.mark.parametrize(
    ("claim", "names"),
    [("P3", ["faces", "spikes", "pyramids"]), ("P4", ["viewpoint", "illumination"])],
)
def test_panels(claim, names):
    def judge(gain, spread):
        auc = 0.52 + np.stack([0 * gain, gain], axis=-1)[..., None]
        levels = {"stored": names, "tested": names, "layer": ["c2", "c3"], "radius": [90]}
        return rules.gain_checks(claim, "{} on {}", simulate(auc, spread, **levels))

    own = 0.2 * np.eye(len(names))
    parts = [f"{claim}.{row}_on_{column}" for row in names for column in names]
    assert_three_verdicts(judge, own, 0.2 - own, parts)
    assert all("floor" in check.reason for check in judge(0 * own, PRECISE))


@pytest.mark.parametrize(
    ("over", "part", "steps"),
    [("viewpoint", "P5.back", [5, 135, 175]), ("illumination", "P5.lamp", [2.5, 65, -77.5])],
)
def test_extremes_are_judged_at_the_farthest_step_alone(over, part, steps):
    def judge(means, spread, steps=steps):
        auc = simulate([means, means], spread, layer=["c2", "c3"], step=steps)
        return rules.extreme_checks(auc, over)

    assert_three_verdicts(judge, [0.95, 0.9, 0.52], [0.95, 0.5, 0.8], [part])
    assert "floor" in by_part(judge([0.5] * 3, PRECISE))[part].reason
    assert by_part(judge([0.9, 0.5, 0.5], PRECISE, [5, 10, 30]))[part].verdict == "inconclusive"
