import os
from pathlib import Path

import numpy as np
import pytest


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture(scope="session")
def published():
    """Opens the outputs of the original labs' programs, which are not part of this project."""
    if "CORTEX_REFERENCE_DATA" not in os.environ:
        pytest.skip("CORTEX_REFERENCE_DATA is not set")
    return lambda name: np.load(Path(os.environ["CORTEX_REFERENCE_DATA"]) / f"{name}.npz")
