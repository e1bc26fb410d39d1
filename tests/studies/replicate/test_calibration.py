import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sizes import SIZES

from cortex.stimuli import Cars, Faces
from cortex.studies import Calibrate, ExpertiseGrid, Fmri, Inversion, Rotation
from cortex.studies.parts.observers import Observer
from cortex.studies.replicate import readings
from cortex.studies.replicate.calibrate import FITTED, trials
from cortex.studies.rosen2003.calibrated import CALIBRATED, uncalibrated
from cortex.studies.rosen2003.rules import FMRI_SETTINGS
from cortex.studies.study import Study

CALIBRATE = f"+experiment=calibrate {SIZES['calibrate']}"


def test_the_least_loss_wins_and_then_the_stimulus_nearest_to_the_standard(study, monkeypatch):
    percents = {1: [10, 20, 20, 28], 1.5: [16, 20, 20, 24], 2: [20, 20, 20, 20]}
    monkeypatch.setattr(Calibrate, "_fmri", lambda _, one: percents[one.stimulus.spread])
    calibrate = study(f"{CALIBRATE} grid.spread=[1,1.5,2]")
    results = calibrate.run()
    table = calibrate.table(results).reset_index()
    assert table["spread"].tolist() == [1.5, 2, 1] and results.attrs["spread"] == 1.5
    assert table["loss"].tolist() == [0, 0, 5**2 + 3**2]


def test_it_fits_the_fractions_that_fmri_reports_but_on_identities_of_its_own(study, monkeypatch):
    fmri = study(f"+experiment=fmri {SIZES['fmri']}")
    percent = fmri.run()["percent"]
    expected = [percent.sel(noise=n, sigma=s, n_afferents=a) for n, s, a in FMRI_SETTINGS.values()]
    calibrate = study(CALIBRATE)
    design = calibrate.inversion(CALIBRATED[Faces])
    assert not np.allclose(calibrate._fmri(design), expected, atol=0.5)
    monkeypatch.setattr("cortex.studies.replicate.calibrate.DRAW", "")
    assert_allclose(calibrate._fmri(design), expected, rtol=1e-3, atol=0.01)


@pytest.mark.parametrize("reading", readings.READINGS)
def test_each_reading_of_the_noise_matches_simulated_trials(reading, study, rng):
    design = study(f"+experiment=inversion {SIZES['inversion']}")
    population, trial = trials(design, "")
    level = 0.5 if reading == "squared" else 0.2  # so that accuracy is off the ceiling
    observer = Observer(n_afferents=160, noise=level, n_units=32, n_most_active=8, sigma=0.2)
    found = readings.accuracy(reading, observer, population, trial, design.ranks())

    units = population.units(160, 0.2)
    studied, target, distractor = np.broadcast_arrays(*(np.asarray(units(c2)) for c2 in trial))
    judges = np.argsort(-studied, axis=-1)[..., :8]
    shape = (2, 20_000, *judges.shape)
    noise = {
        "both": rng.normal(0, 0.2, shape),
        "target": rng.normal(0, 0.2, shape) * np.reshape([1, 0], (2, 1, 1, 1, 1, 1)),
        "squared": rng.normal(0, 0.25, shape),
        "uniform": rng.uniform(0, 0.2, shape),
    }[reading]
    near, far = (
        np.sum((np.take_along_axis(shown - studied, judges, -1) + own) ** 2, axis=-1)
        for shown, own in zip((target, distractor), noise, strict=True)
    )
    assert_allclose(found, np.mean(near < far, axis=0), atol=0.03)
    assert np.ptp(found) > 0.1


@pytest.mark.parametrize("experiment", [Inversion, ExpertiseGrid, Fmri, Rotation])
@pytest.mark.parametrize("kind", [Faces, Cars])
def test_the_thesis_uses_calibrated_stimuli_and_says_so(experiment, kind):
    default = experiment(stimulus=kind())
    assert {name: getattr(default.stimulus, name) for name in FITTED} == CALIBRATED[kind]
    assert "calibrated" in default.describe_stimulus() and default.fitted_parts()
    standard = default.replace(stimulus=uncalibrated(default.stimulus))
    assert standard.stimulus.fields() == kind().fields()
    assert standard.describe_stimulus() == Study.describe_stimulus(standard)
    assert not standard.fitted_parts()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("kind", "grid"),
    [
        (Faces, {"gamma": [1], "spread": [1.75, 2], "lamp_elevation": [8]}),
        (Cars, {"gamma": [2], "spread": [0.5], "lamp_elevation": [5, 50]}),
    ],
)
def test_the_default_stimuli_beat_the_runner_up_at_full_size(kind, grid, cache_dir):
    best = Calibrate(stimulus=kind(), grid=grid, cache_dir=cache_dir).run().attrs
    assert {name: best[name] for name in FITTED} == CALIBRATED[kind]


@pytest.mark.slow
def test_robustness_gives_each_variants_own_verdicts_and_resumes(study, small_run, monkeypatch):
    table = pd.read_csv(small_run("robustness") / "results.csv")
    assert list(table) == ["variant", "claim", "verdict", "spread"]
    assert table["claim"].unique().tolist() == [f"T{n}" for n in range(1, 9)]
    last = table[table["variant"] == "plain_gamma1_spread100_lamp25"].set_index("claim")
    variant = "stimulus.gamma=1 stimulus.spread=1 stimulus.lamp_elevation=25"
    alone = study(f"+experiment=inversion {SIZES['inversion']} {variant}").run()["verdict"]
    assert last["verdict"][alone["claim"].values].tolist() == alone.values.tolist()

    for finished in (Inversion, Fmri, ExpertiseGrid):
        monkeypatch.setattr(finished, "run", None)
    further = study(f"+experiment=robustness {SIZES['robustness']} turned_faces=true").run()
    assert further["claim"].values.tolist()[-2:] == ["T11", "T12"]
