"""Whatever ends a run or a sweep, and however its paths are spelt, finished work is kept."""

import errno
import io
import os
import shlex
import subprocess
import sys
from pathlib import Path

import jax
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from toy_study import CONFIG

from cortex.run import main
from cortex.store import read_dataset
from cortex.store.files import write_dataset
from cortex.store.programs import cache_compiled_programs
from cortex.store.run_folder import staged

ROOT = Path(__file__).parent.parent
SEED = 2**127 + 12345


@pytest.fixture
def toy(tmp_path, cache_dir, monkeypatch):
    """Runs the toy study into the folder `run`, or else `folder`. Returns its results."""
    for name, text in {
        "experiment/toy": CONFIG,
        "kind/of/a": "# @package _global_\nseed: 1",
        "kind/of/b": "# @package _global_\nseed: 2",
    }.items():
        (file := tmp_path / "conf" / f"{name}.yaml").parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)
    monkeypatch.chdir(tmp_path)

    def run(*words, folder="run", start=("--config-dir", "conf", "+experiment=toy")):
        flags = [word for word in words if word == "-m"]
        key = "sweep" if "-m" in (*start, *words) else "run"
        rest = [*words[len(flags) :], f"hydra.{key}.dir={folder}", f"cache_dir={cache_dir}"]
        monkeypatch.setattr(sys, "argv", ["cortex-hmax", *flags, *start, *rest])
        main()
        return read_dataset(Path(folder, "results.nc"))

    return run


def test_results_are_in_place_before_the_first_figure(toy):
    toy("figures=toy_study.figures_that_look")
    assert Path("seen").read_text() == "results.csv results.nc"
    assert sorted(path.name for path in Path("run").iterdir()) == [
        "figures",
        "report.html",
        "results.csv",
        "results.nc",
    ]


@pytest.mark.parametrize("words", [[], ["-m", "seed=0,1"]], ids=["run", "sweep"])
@pytest.mark.parametrize(
    "fault", [KeyboardInterrupt(), ValueError("no axes"), OSError(errno.ENOSPC, "No space")]
)
def test_a_fault_in_the_figures_keeps_the_results(words, fault, toy, monkeypatch, capsys):
    def fail(*_):
        raise fault
        yield

    fail.__module__ = "cortex.report.sweep"  # a fault in a user's own figures shows its traceback
    monkeypatch.setattr("cortex.report.sweep.figures", fail)
    with pytest.raises(SystemExit) as stopped:
        toy(*words, "figures=cortex.report.sweep.figures")
    interrupted, printed = isinstance(fault, KeyboardInterrupt), capsys.readouterr().err
    assert (stopped.value.code == 130) == interrupted and "Traceback" not in printed
    (line,) = (printed if interrupted else stopped.value.code).splitlines()
    assert "figures" in line and "The results are in" in line
    assert read_dataset("run/results.nc")["draw"].size == len(pd.read_csv("run/results.csv")) > 0
    assert interrupted or "could not be drawn" in Path("run/report.html").read_text()


def test_ctrl_c_merges_the_jobs_that_finished(toy, capsys):
    with pytest.raises(SystemExit, match="130"):
        toy("-m", "fate=finish,interrupt,later")
    assert set(pd.read_csv("run/results.csv")["fate"]) == {"finish"}
    printed = capsys.readouterr().err
    assert "Job 1 (fate=interrupt) failed: it did not finish" in printed
    assert "Job 2 (fate=later) failed: it never started" in printed


@pytest.mark.slow
def test_a_killed_job_leaves_the_finished_ones_merged(toy, tmp_path):
    words = (
        "-m cortex.run -m --config-dir conf +experiment=toy fate=finish,kill hydra.sweep.dir=run "
        "cache_dir=cache hydra/launcher=joblib hydra.launcher.n_jobs=2 "
        "hydra.launcher.pre_dispatch=1"
    )
    paths = os.pathsep.join(map(str, (ROOT, ROOT / "tests")))
    done = subprocess.run(
        [sys.executable, *words.split()],
        env=os.environ | {"PYTHONPATH": paths},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 1 and "Traceback" not in done.stderr, done.stderr
    assert "Job 1 (fate=kill) failed" in done.stderr and "was killed" in done.stderr
    assert set(pd.read_csv("run/results.csv")["fate"]) == {"finish"}


@pytest.mark.parametrize(
    "words",
    [
        "n_shards=3 shard=1",
        "n_shards=3 shard=range(1)",
        "n_shards=2 shard=0,0",
        "n_shards=2 shard=0,1,1",
        "n_shards=2 shard=null,0",
        "n_shards=2 ++shard=1,2",
        "n_shards=2,3 shard=0",
        "n_shards=2 shard=0 seed=0,1",
        "shard=0,1",
    ],
)
def test_shards_that_make_no_whole_are_refused_before_any_work(words, toy):
    with pytest.raises(SystemExit, match=r"shards once|nothing else is swept"):
        toy("-m", *words.split(), start=["+experiment=extract", "stimulus.path=."])
    assert not Path("run").exists()


def test_a_seed_of_128_bits_alone_and_swept(toy):
    alone = toy(f"seed={SEED}", folder="alone")
    swept = toy("-m", f"seed={SEED},{SEED + 1},3")
    assert int(alone.attrs["seed"]) == SEED
    assert list(map(int, swept.attrs["seed"])) == [SEED, SEED + 1, 3]
    assert (swept["draw"].sel(seed=str(SEED)) == alone["draw"]).all()
    assert (swept["draw"].sel(seed=str(SEED + 1)) != alone["draw"]).all()


@pytest.mark.slow
def test_a_swept_key_with_a_slash(toy):
    swept = toy("-m", "+kind/of=a,b")
    assert (swept["draw"].sel(kind_of="b") == toy("seed=2", folder="alone")["draw"]).all()


def test_what_netcdf_has_no_type_for_is_saved_as_text(tmp_path):
    mixed = np.array([1, "a", None], object)
    values = {"cm/s": ("x", mixed), "count": ("x", np.array([1, 2.5, 3], object))}
    attrs = {"none": None, "flag": True, "name": "caf\udce9"}
    write_dataset(xr.Dataset(values, {"x": ["a", "b", "\udce9"]}, attrs), tmp_path / "a.nc")
    saved = read_dataset(tmp_path / "a.nc")
    assert saved["cm_s"].values.tolist() == ["1", "a", ""] and saved["count"].sum() == 6.5
    assert saved["x"].values.tolist() == ["a", "b", r"\udce9"]
    assert saved.attrs == {
        "none": "None",
        "flag": "True",
        "name": r"caf\udce9",
        "format_version": 1,
    }


@pytest.mark.parametrize("words", [[], ["-m", "seed=0,1"]], ids=["run", "sweep"])
def test_a_tilde_is_the_home_folder(words, toy, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    toy(*words, folder="~/x,y")
    assert (tmp_path / "home/x,y/results.csv").exists() and not Path("~").exists()


@pytest.mark.slow
def test_swept_paths_of_any_spelling_and_the_command_that_repeats_them(toy):
    names = ["2024_01", "1.10", "1.1", "été", "Zoë's (new), Ж", "~old", "x" * 250]
    Path(names[4]).mkdir()
    swept = toy("-m", f"path={','.join(names)}")
    assert sorted(swept["path"].values) == sorted(names)
    assert [read_dataset(f"run/{n}/results.nc").attrs["path"] for n in range(7)] == names
    assert f"path={','.join(names)}" in shlex.split(swept.attrs["command"])
    job = read_dataset("run/0/results.nc")
    assert " path=2024_01 " in job.attrs["command"] and ".dir=" not in job.attrs["command"]
    xr.testing.assert_equal(toy(start=shlex.split(job.attrs["command"])[3:], folder="again"), job)


def test_any_name_can_be_printed_to_a_cp1252_pipe(toy, monkeypatch):
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(pipe := io.BytesIO(), "cp1252"))
    toy(folder="é李")
    sys.stdout.flush()
    assert "é\\u674e".encode("cp1252") in pipe.getvalue()


@pytest.mark.parametrize("word", ["pooling=null", "~pooling"])
def test_no_pooling_means_none(word, study):
    assert study(f"+experiment=inversion {word}") == study("+experiment=inversion pooling=none")


@pytest.fixture(params=[errno.ENOLCK, errno.ENOSYS], ids=errno.errorcode.get)
def no_locks(request, monkeypatch):
    def refuse(*_):
        raise OSError(request.param, os.strerror(request.param))

    monkeypatch.setattr("fcntl.flock", refuse)


def test_without_locks_two_runs_in_one_folder_lose_nothing(no_locks, tmp_path):
    with pytest.raises(ValueError, match="already holds"), staged(tmp_path) as first:
        (first / "results.csv").write_text("first")
        with staged(tmp_path) as second:
            (second / "results.csv").write_text("second")
    assert sorted(path.read_text() for path in tmp_path.rglob("*.csv")) == ["first", "second"]


def test_without_locks_compiled_programs_are_kept_within_the_limit(no_locks, tmp_path, monkeypatch):
    chosen = {}
    monkeypatch.setattr(jax.config, "update", chosen.__setitem__)
    monkeypatch.setattr("cortex.store.programs.MAX_BYTES", 25)
    (tmp_path / "compiled").mkdir()
    for age in range(4):
        (program := tmp_path / "compiled" / f"{age}-cache").write_bytes(bytes(10))
        os.utime(program, (0, 100 - age))
    cache_compiled_programs(tmp_path)
    assert chosen["jax_compilation_cache_max_size"] == -1  # with which JAX asks for no lock
    assert sorted(path.name for path in tmp_path.glob("compiled/*")) == ["0-cache", "1-cache"]
