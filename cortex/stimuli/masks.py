"""The soft-edged oval that hides a face's outline."""

from functools import lru_cache

import numpy as np

from cortex.stimuli.files.image_files import Grey
from cortex.stimuli.files.image_formats import Shape

# The standard oval, in a frame that spans -1 to 1. Nothing shows outside it.
HALF_WIDTH, HALF_HEIGHT = 0.62, 0.84
SOFT_EDGE = 0.12  # of the radius


@lru_cache(maxsize=4)
def oval(shape: Shape, scale: float, x: float = 0, y: float = 0, roll: float = 0) -> Grey:
    """How much of the picture shows: 1 inside, falling along a raised cosine to 0 at the rim.

    `scale`, `x`, `y` and `roll` are as in a `Scene`. In a tall frame the oval grows with the
    height for as long as the width leaves it as much room.
    """
    height, width = shape
    unit = min(height, width * HALF_HEIGHT / HALF_WIDTH) / 2
    right = (np.arange(width) - (width - 1) / 2) / unit - x
    up = ((height - 1) / 2 - np.arange(height)[:, None]) / unit - y
    cos, sin = np.cos(np.radians(roll)), np.sin(np.radians(roll))
    radius = np.hypot((right * cos + up * sin) / HALF_WIDTH, (up * cos - right * sin) / HALF_HEIGHT)
    depth = np.clip((1 - radius / scale) / SOFT_EDGE, 0, 1)
    opacity = (0.5 - 0.5 * np.cos(np.pi * depth)).astype(np.float32)
    opacity.flags.writeable = False  # every caller gets this same array
    return opacity
