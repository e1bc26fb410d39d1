"""Changes to a finished picture, for `StimulusSet.map`.

Any function of an image will do. These are classes, so that their results can be cached.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from cortex.stimuli.files.image_files import Picture

Transform = Callable[[Picture], Picture]

ORIENTATIONS = ["upright", "inverted"]


@dataclass(frozen=True)
class Upright:
    """Leave the picture as it is."""

    def __call__(self, image: Picture) -> Picture:
        return image


@dataclass(frozen=True)
class Invert:
    """Turn the picture by 180 degrees, lighting included."""

    def __call__(self, image: Picture) -> Picture:
        return image[::-1, ::-1]


@dataclass(frozen=True)
class Mirror:
    """Reflect the picture from left to right."""

    def __call__(self, image: Picture) -> Picture:
        return image[:, ::-1]


@dataclass(frozen=True)
class Quantise:
    """Round to the 256 levels of an 8-bit file."""

    def __call__(self, image: Picture) -> Picture:
        return np.round(255 * image.clip(0, 1)) / 255


upright, invert, mirror, quantise = Upright(), Invert(), Mirror(), Quantise()
