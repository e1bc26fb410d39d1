"""Natural photographs, for sampling S2 patches."""

from collections.abc import Iterator

import numpy as np
from jaxtyping import Float
from PIL import Image
from skimage import data

from cortex.stimuli.image_files import resize

# The CC0 and public-domain photographs inside the scikit-image wheel, so nothing is downloaded.
NAMES = ("camera", "astronaut", "brick", "grass", "gravel", "chelsea", "coffee", "rocket")


def natural_photographs(size: int) -> Iterator[Float[np.ndarray, "row col"]]:
    """Each photograph in grey, its shorter side resized to `size`."""
    for name in NAMES:
        grey = Image.fromarray(getattr(data, name)()).convert("F")
        yield resize(np.asarray(grey) / 255, size)
