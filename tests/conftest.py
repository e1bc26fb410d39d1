import os
import shlex
import sys
from pathlib import Path

import jax
import numpy as np
import pytest
from filelock import FileLock
from pins import FIGURES, SMALL, write_people

from cortex.run import load_study, main

# The tests spend most of their time compiling, which these make three times as quick. Set XLA_FLAGS
# to nothing to test the code as it is compiled for users.
QUICK = ["--xla_backend_optimization_level=1"]
QUICK += ["--xla_cpu_use_fusion_emitters=false"] * jax.__version__.startswith("0.10.")
os.environ.setdefault("XLA_FLAGS", " ".join(QUICK))


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture(scope="session")
def published():
    """Opens the outputs of the original labs' programs, which are not part of this project."""
    if "CORTEX_REFERENCE_DATA" not in os.environ:
        pytest.skip("CORTEX_REFERENCE_DATA is not set")
    return lambda name: np.load(Path(os.environ["CORTEX_REFERENCE_DATA"]) / f"{name}.npz")


@pytest.fixture(scope="session", autouse=True)
def cache_dir(tmp_path_factory):
    """One cache for all the workers of a test run, so that each program compiles once."""
    own = tmp_path_factory.getbasetemp()
    folder = own.parent if "PYTEST_XDIST_WORKER" in os.environ else own
    # Without the command line's size limit, for which JAX reads the whole folder at every write.
    # Set JAX_COMPILATION_CACHE_DIR to keep the programs from one test run to the next.
    programs = os.environ.get("JAX_COMPILATION_CACHE_DIR", folder / "programs")
    jax.config.update("jax_compilation_cache_dir", str(programs))
    jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("cortex.runner.cache_compiled_programs", lambda _: None)
        yield folder / "cache"


@pytest.fixture
def study(cache_dir):
    """Makes the study that some command-line words describe."""
    return lambda words: load_study([*shlex.split(words), f"cache_dir={cache_dir}"])


@pytest.fixture
def command(cache_dir, tmp_path, monkeypatch):
    """Runs the command line in this process, from an empty folder. Returns the new run's folder."""

    def run(words):
        before = set(tmp_path.glob("outputs/*"))
        monkeypatch.setattr(
            sys, "argv", ["cortex-hmax", *shlex.split(words), f"cache_dir={cache_dir}"]
        )
        main()
        (folder,) = set(tmp_path.glob("outputs/*")) - before
        return folder

    monkeypatch.chdir(tmp_path)
    return run


@pytest.fixture
def small_run(command, cache_dir, tmp_path, capsys):
    """The folder of one of the small pinned commands, run once for all tests. Only read it."""

    def run(name):
        kept = cache_dir.parent / f"run_{name}"
        with FileLock(kept.with_suffix(".lock")):
            if not kept.exists():
                write_people(tmp_path)
                folder = command(SMALL[name] + " figures=null" * (name not in FIGURES))
                printed = capsys.readouterr()
                assert str(folder) in printed.out and not printed.err
                folder.rename(kept)
        return kept

    return run
