import json
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sizes import LEARNED, SIZES

from cortex.store import read_dataset

ROOT = Path(__file__).parent.parent
INVERSION = f"+experiment=inversion {SIZES['inversion']}"


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("", r"\+experiment=inversion"),
        ("experiment=inversion", "with a plus"),
        ("+experiment=inverse", "Choose from: .*inversion"),
        ("+experiment=inversion stimulus=dogs", "Choose from: cars, faces"),
        ("+experiment=inversion sede=1", "no setting sede"),
        ("+experiment=inversion features=null", "name of an option"),
        ("+experiment=inversion stimulus=null", "name of an option"),
        ("+experiment=inversion ~features", "name of an option"),
        ("+experiment=inversion ~stimulus", "name of an option"),
        ("+experiment=inversion +sede=1", "no setting sede.*Did you mean seed"),
        ("+experiment=inversion +observers.expert.sigmaa=1", "observers.expert.sigmaa"),
        ("+experiment=inversion stimulus=cars +stimulus.hair=true", "stimulus.hair"),
        ("+experiment=inversion seed=-1", "seed=-1"),
        ("+experiment=inversion seed=0,1", "multirun"),
        ("+experiment=inversion observers.expert.sigma=0", "observers.expert.sigma=0"),
        ("+experiment=inversion observers.expert.noise=nan", "observers.expert.noise"),
        (
            "+experiment=inversion observers.expert.n_afferents=300",
            "n_afferents .300. exceeds the 256",
        ),
        ("+experiment=inversion observers.novice.n_units=200", "novice.n_units"),
        (
            "+experiment=inversion observers.novice.n_most_active=40",
            "observers.novice: n_most_active",
        ),
        ("+experiment=inversion morphs=[0.2]", "morphs: must include 0.5"),
        ("+experiment=inversion features.borders=wrap", "features.borders=wrap"),
        (
            "+experiment=inversion features=learned features.dictionary=none.nc",
            "features.dictionary",
        ),
        ("+experiment=rotation stimulus=folder stimulus.path=.", "photographs cannot be morphed"),
        ("+experiment=inversion stimulus=folder stimulus.path=. morphs=[0.5]", "drop morphs"),
        ("+experiment=nonshape_cues stimulus=cars", "cars have no skin or hair"),
        ("+experiment=inversion pooling.ridge=1", "pooling: ridge acts only"),
        (
            "+experiment=inversion features=natural stimulus.size=32",
            "stimulus.size .*minimum size is 38",
        ),
        ("+experiment=invariance n_objects=11", "n_objects"),
        ("+experiment=inversion n_templates=null", "only with photographs"),
        ("+experiment=replicate thesis.inversion.seed=1", "seed and n_seeds decide"),
        ("+experiment=calibrate grid.spread=[1,3]", "spread"),
        ("+experiment=training pooling=expression", "others.cars=null"),
        ("+experiment=stimuli expressions=[happy]", "stimulus.expression=NAME"),
        ("+experiment=rsa stimulus=folder stimulus.path=. views=[0,9]", "drop views"),
        ("+experiment=face_patches angles=[-90,-45,45,90]", "must include 0"),
        ("+experiment=inversion_cues encoders=[hardwired]", "encoders"),
        ("+experiment=fit templates=~/été(1)", "templates=.*été.1. is refused"),
        ("+experiment=extract", "stimulus.path is needed"),
        (
            "+experiment=extract stimulus.path=nowhere",
            "stimulus.path: there is no folder at .*nowhere",
        ),
        ("+experiment=extract stimulus.path=.", "No images"),
        ("+experiment=extract stimulus.path=. pooling=viewpoint", "pooling: extract stops at"),
    ],
)
def test_a_mistake_is_named_in_one_line(words, message, command, tmp_path):
    with pytest.raises(SystemExit, match=message) as stopped:
        command(words)
    assert "\n" not in stopped.value.code
    assert not list(tmp_path.glob("outputs/*"))


def test_a_setting_can_refer_to_a_default_beside_it(study):
    usual = study("+experiment=inversion").observers
    copied = study("+experiment=inversion +observers.twin=${observers.novice}").observers
    assert copied == usual | {"twin": usual["novice"]}
    tied = study("+experiment=inversion observers.expert.sigma=${observers.novice.sigma}").observers
    assert tied == usual | {"expert": usual["expert"].replace(sigma=usual["novice"].sigma)}


def test_earlier_results_are_never_overwritten(command, tmp_path):
    (tmp_path / "old").mkdir()
    (tmp_path / "old" / "results.csv").write_text("precious")
    for words in (f"{INVERSION} hydra.run.dir=old", f"-m {INVERSION} hydra.sweep.dir=old"):
        with pytest.raises(SystemExit, match="already holds results"):
            command(words)
    assert (tmp_path / "old" / "results.csv").read_text() == "precious"


def test_a_saved_dictionary_gives_the_same_results(command, small_run):
    words = f"{INVERSION} features=learned {LEARNED}"
    first = small_run("inversion_learned")
    second = command(
        f"{words} features.n_images=9 features.dictionary={first}/dictionary.nc figures=null"
    )
    assert (first / "results.csv").read_text() == (second / "results.csv").read_text()
    assert (first / "figures" / "figure_2_2.png").exists()


def test_a_sweep_merges_its_jobs_and_names_the_one_that_failed(command, study, tmp_path):
    with pytest.raises(SystemExit, match=r"Job 1 .*sigma=-1.*failed"):
        command(f"-m {INVERSION} seed=0,1 observers.expert.sigma=0.1,-1,0.3")
    (folder,) = tmp_path.glob("outputs/*")
    table, results = pd.read_csv(folder / "results.csv"), read_dataset(folder / "results.nc")
    assert list(table)[:2] == ["seed", "observers.expert.sigma"] and len(table) == 4 * 8
    alone = (
        study(f"{INVERSION} seed=1 observers.expert.sigma=0.3")
        .run()["accuracy"]
        .sel(morph=0.5, drop=True)
    )
    assert (results["accuracy"].sel({"seed": 1, "observers.expert.sigma": 0.3}) - alone == 0).all()
    assert len(json.loads(results.attrs["failures"])) == 2
    assert "sigma=-1" in (folder / "report.html").read_text()


def run_in_a_new_process(*words):
    done = subprocess.run([sys.executable, *words], cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done


@pytest.mark.slow
def test_parallel_jobs_on_an_empty_cache_give_the_single_runs_numbers(study, tmp_path):
    words = (
        f"-m {INVERSION} seed=0,0 hydra/launcher=joblib cache_dir={tmp_path} "
        f"hydra.sweep.dir={tmp_path}/sweep"
    )
    run_in_a_new_process("-m", "cortex.run", *words.split())
    alone = study(INVERSION)
    expected = alone.table(alone.run())["accuracy"].tolist()
    assert_allclose(
        pd.read_csv(tmp_path / "sweep" / "results.csv")["accuracy"], 2 * expected, atol=1e-6
    )


def test_help_lists_the_experiments_without_importing_jax():
    done = run_in_a_new_process("-X", "importtime", "-m", "cortex.run", "--help")
    assert all(path.stem in done.stdout for path in ROOT.glob("conf/experiment/*.yaml"))
    assert " jax" not in done.stderr and "matplotlib" not in done.stderr
