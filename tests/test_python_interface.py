"""Experiments as plain classes, which must be the command line's."""

import os
import pickle
import subprocess
import sys
from pathlib import Path

import hydra
import numpy as np
import pandas as pd
import pytest
import yaml
from hydra.core.override_parser.overrides_parser import OverridesParser
from pins import SMALL, assert_pinned
from sizes import SIZES

from cortex import studies
from cortex.encoders import Pixels
from cortex.overrides import quoted
from cortex.run import load_study, main
from cortex.stimuli import Cars, Faces, Folder
from cortex.studies import Inversion, Result

ROOT = Path(__file__).parent.parent
EXPERIMENTS = sorted(path.stem for path in ROOT.glob("conf/experiment/*.yaml"))


@pytest.mark.parametrize("name", EXPERIMENTS)
def test_a_class_has_the_command_lines_settings(name):
    cls = getattr(studies, name.title().replace("_", ""))
    word, stimulus = "stimulus.size=96", Faces(size=96)
    if name == "extract":
        word, stimulus = f"stimulus.path={ROOT / 'docs'}", Folder(path=ROOT / "docs")
    given = {"stimulus": stimulus}
    if name == "score":
        word, given = "dataset=objects92", {"dataset": "objects92"}
    study = cls(**given, seed=1)
    assert study.as_config() == load_study([f"+experiment={name}", word, "seed=1"]).as_config()
    assert pickle.loads(pickle.dumps(study)).replace(seed=2) == cls(**given, seed=2)
    assert cls(**study.as_config()) == study


def test_a_result_is_the_command_lines(command, cache_dir):
    written = Result.load(
        command(f"+experiment=inversion {SIZES['inversion']} features=pixels figures=null")
    )
    design = {"n_templates": 32, "n_targets": 3, "n_partners": 2, "morphs": [0.2, 0.5]}
    study = Inversion(stimulus=Faces(size=48), features=Pixels(), cache_dir=cache_dir, **design)
    result = study.result()
    pd.testing.assert_frame_equal(result.table, written.table, check_dtype=False)
    assert result.data.equals(written.data)


@pytest.mark.slow
@pytest.mark.parametrize(
    "name", ["fisher", "metamers", "preferred", "attribution", "holistic", "stimuli"]
)
def test_an_experiment_that_takes_no_other_features_gives_its_pinned_result(name, study, tmp_path):
    study(SMALL[name]).result().write_data(tmp_path)
    assert_pinned(name, pd.read_csv(tmp_path / "results.csv"))


def test_defaults_follow_a_replaced_setting():
    cars = load_study(["+experiment=inversion", "stimulus=cars"])
    assert Inversion().replace(stimulus=Cars()) == cars and cars.n_templates == 13
    assert cars.replace(stimulus=Faces()) == Inversion()
    for n in (500, np.int64(40)):
        assert Inversion().replace(n_templates=n).observers["expert"].n_units == n


def test_a_mapping_changes_only_its_own_entries():
    study = Inversion(stimulus=Cars(size=48), observers={"expert": {"sigma": 0.3}})
    study = study.replace(stimulus={"pitch": 5}, observers={"broad": None, "novice": {"noise": 1}})
    words = "stimulus=cars stimulus.size=48 +stimulus.pitch=5 observers.expert.sigma=0.3 "
    words += "~observers.broad ++observers.novice.noise=1"
    assert study == load_study(["+experiment=inversion", *words.split()])
    assert study.stimulus == Inversion(stimulus=Cars(size=48, pitch=5)).stimulus
    sigmas = {name: observer.sigma for name, observer in study.observers.items()}
    assert sigmas == {"expert": 0.3, "novice": 0.13}


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"stimulus": "cars"}, r"such as Cars\(\)"),
        ({"stimulus": np.ones((3, 40, 40))}, "from_arrays"),
        ({"features": "pixels"}, r"such as Pixels\(\)"),
        ({"features": Pixels}, "is a class"),
        ({"sede": 1}, "Did you mean seed"),
    ],
)
def test_a_mistake_is_the_only_one_named(settings, message):
    with pytest.raises(ValueError, match=f"(?s)^1 validation error.*{message}"):
        Inversion(**settings)


def test_cfg_job_shows_the_defaults_that_python_holds(monkeypatch, capsys):
    words = "cortex-hmax +experiment=inversion stimulus=cars features=pixels --cfg job"
    monkeypatch.setattr(sys, "argv", words.split())
    main()
    shown = yaml.safe_load(capsys.readouterr().out)
    assert shown == Inversion(stimulus=Cars(), features=Pixels()).as_config()


@pytest.mark.parametrize("path", ["2024_01", "é (1)", "it's", "C:\\data\\", "a\\'b", 'a\\\\b\\"'])
def test_hydra_reads_a_quoted_path_as_it_was(path):
    assert OverridesParser.create().parse_override(f"path={quoted(path)}").value() == path


def test_it_works_inside_a_users_hydra_program(tmp_path, monkeypatch):
    (tmp_path / "own.yaml").write_text(
        "n: 20\nstudy: {_target_: cortex.studies.Inversion, n_templates: '${n}', morphs: [0.5], "
        "stimulus: {_target_: cortex.stimuli.Cars}, observers: {expert: {sigma: 0.3}}}"
    )
    words = "stimulus=cars n_templates=30 morphs=[0.5] observers.expert.sigma=0.3".split()  # noqa: SIM905
    found = []

    @hydra.main(config_path=str(tmp_path), config_name="own", version_base="1.3")
    def program(config):
        found.append(load_study(["+experiment=inversion", *words]))
        found.append(hydra.utils.instantiate(config.study))
        found.append(Inversion(**config.study))
        assert hydra.compose("own").n == 20
        assert hydra.utils.HydraConfig.get().overrides.task == ["n=30"]

    monkeypatch.chdir(tmp_path)
    quiet = ["hydra/job_logging=none", "hydra/hydra_logging=none"]
    monkeypatch.setattr(sys, "argv", ["own", "n=30", *quiet])
    program()
    assert found[0] == found[1] == found[2]


IMPORTS = """
import gc, logging, os, sys, warnings
import equinox, hydra, jax, optax, pandas, scipy.optimize, scipy.stats, xarray
from PIL import Image

def state():
    settings = os.environ.copy(), jax.config.values.copy(), warnings.filters[:], sys.path[:]
    return settings, gc.get_threshold(), logging.root.handlers[:], Image.MAX_IMAGE_PIXELS

before = state()
import cortex.run
from cortex.studies import *
assert state() == before
assert "matplotlib" not in sys.modules and not jax._src.xla_bridge.backends_are_initialized()
"""


def test_importing_changes_nothing_and_leaves_out_matplotlib():
    environment = {"PATH": os.environ["PATH"]}
    subprocess.run([sys.executable, "-c", IMPORTS], cwd=ROOT, env=environment, check=True)
