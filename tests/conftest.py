import os
import shlex
import sys
from pathlib import Path

import numpy as np
import pytest

from cortex.run import load_study, main


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture(scope="session")
def published():
    """Opens the outputs of the original labs' programs, which are not part of this project."""
    if "CORTEX_REFERENCE_DATA" not in os.environ:
        pytest.skip("CORTEX_REFERENCE_DATA is not set")
    return lambda name: np.load(Path(os.environ["CORTEX_REFERENCE_DATA"]) / f"{name}.npz")


@pytest.fixture(scope="session")
def cache_dir(tmp_path_factory):
    return tmp_path_factory.mktemp("cache")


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
