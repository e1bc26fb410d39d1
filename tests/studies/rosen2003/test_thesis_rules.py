"""The thesis's rules, on simulated identities."""

import numpy as np
import pytest
from simulated import PRECISE, assert_three_verdicts, by_part, simulate

from cortex.stats.verdicts import overall
from cortex.stimuli import Cars, Faces
from cortex.studies.rosen2003 import rules
from cortex.studies.rosen2003.inversion import Inversion

SIDES, OBSERVERS = ["upright", "inverted"], ["expert", "novice"]


def tuning(falls, spread):
    means = np.stack([np.ones((2, 2)), 1 - np.array(falls)], axis=-1)
    response = simulate(means, spread, observer=OBSERVERS, orientation=SIDES, share=[0, 0.5])
    return rules.tuning_checks(response)


def test_tuning_curves():
    parts = ["T1.sharper", "T1.expert_inverted", "T1.novice_alike"]
    assert_three_verdicts(tuning, [[0.4, 0], [0.2, 0.2]], [[0.4, 0.4], [0.4, 0.1]], parts)
    flat = by_part(tuning(np.zeros((2, 2)), PRECISE))
    assert all("floor" in flat[part].reason for part in parts[1:])


def fmri(percent, spread, noise=(0.1, 0.2)):
    levels = {"noise": list(noise), "sigma": [0.1, 0.2, 0.4], "n_afferents": [20, 160]}
    return list(
        rules.fmri_checks(simulate(np.full((len(noise), 3, 2), percent), 30 * spread, **levels))
    )


@pytest.mark.parametrize("outside", [5.0, 40.0])
def test_fmri_settings_decide_and_the_effect_of_noise_does_not(outside):
    assert_three_verdicts(fmri, 20.0, outside, [f"T2.{part}" for part in rules.FMRI_SETTINGS])
    assert [c.verdict for c in fmri(20.0, PRECISE) if "least noise" in c.measure] == ["supporting"]
    assert overall(c.verdict for c in fmri(20.0, PRECISE, noise=[0.1])) == "inconclusive"


@pytest.mark.parametrize(
    ("stimulus", "parts"), [(Faces, ["T3.expert", "T4.novice"]), (Cars, ["T9.expert", "T9.novice"])]
)
def test_inversion_effects(stimulus, parts):
    published = Inversion(stimulus=stimulus()).published

    def judge(means, spread):
        accuracy = simulate(means, spread, observer=OBSERVERS, orientation=SIDES)
        return rules.accuracy_checks(accuracy, published)

    papers = [[paper.upright, paper.inverted] for paper in published.values()]
    assert_three_verdicts(judge, papers, papers[::-1], parts)
    expert, novice = by_part(judge([[1, 0.5], [0.53, 0.53]], PRECISE)).values()
    assert expert.verdict == novice.verdict == "inconclusive"
    assert "ceiling" in expert.reason and "floor" in novice.reason


def rotation(means, spread):
    # The frontal view goes against the turned ones, and must not count.
    means = np.stack([np.array(means)[::-1], means], axis=-1)[..., None]
    levels = {"layer": ["vtu", "viu"], "orientation": SIDES, "angle": [0, -15], "morph": [0.5]}
    return rules.rotation_checks(simulate(means, spread, **levels))


def test_rotation():
    parts = ["T11.advantage", "T12.poorer", "T12.advantage"]
    assert_three_verdicts(rotation, [[0.7, 0.52], [0.9, 0.62]], np.full((2, 2), 0.8), parts)
    for score, limit in ((0.5, "floor"), (0.99, "ceiling")):
        found = by_part(rotation(np.full((2, 2), score), PRECISE))
        assert all(limit in found[part].reason for part in parts)
    assert found["T11.advantage"].rule == found["T12.advantage"].rule
