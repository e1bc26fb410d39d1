"""Natural photographs, for sampling S2 patches. `assets/CREDITS.md` says whose they are."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from cortex.stimuli.files.image_files import Grey, resize

ASSET = Path(__file__).parent / "assets" / "photographs.npz"
STORED_SIZE = 128


def natural_photographs(size: int = STORED_SIZE) -> Iterator[Grey]:
    """Eight photographs in grey, with a shorter side of `size`. Past 128 they gain no detail."""
    with np.load(ASSET) as stored:
        return iter([resize(photograph, size) for photograph in stored.values()])
