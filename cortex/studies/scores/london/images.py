"""The London photographs as models see them, and rendered objects framed in the same way."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from jaxtyping import Float, UInt8

from cortex.progress import track
from cortex.stimuli import Cars, Faces, StimulusSet
from cortex.stimuli.files.image_files import Grey, resize
from cortex.stimuli.masks import oval
from cortex.stimuli.presentation import MID_GREY
from cortex.store import Cache
from cortex.store.pictures import eight_bit

FRAMINGS = ["whole", "masked"]
# The photographs are not aligned, so each view has one window, placed on the average face. These
# are the window's side and centre, as shares of the photograph's side.
WINDOW, CENTRE_DOWN = 0.44, 0.52
CENTRE_ACROSS = {-90: 0.34, -45: 0.42, 0: 0.505, 45: 0.585, 90: 0.665}
BACKDROP = 0.85

Framed = UInt8[np.ndarray, "framing image row col"]


def source_size(size: int) -> int:
    """The side at which a photograph's window is `size` pixels wide."""
    return round(size / WINDOW)


def framed(images: StimulusSet, yaws: Sequence[int], size: int, cache: Cache) -> Framed:
    """Each square image whole, and its face alone in an oval on grey, both `size` pixels wide."""

    def frame() -> Framed:
        pairs = zip(track(images, len(images), "framing"), yaws, strict=True)
        return np.stack([eight_bit(_both(image, yaw, size)) for image, yaw in pairs], axis=1)

    return cache.fetch(("framed", images, list(yaws), size), frame)


def rendered(name: str, n: int, size: int, rng: np.random.Generator, cache: Cache) -> Framed:
    """`n` of our `heads` or `cars` at the five views in turn, placed as the people are."""
    studio: dict[str, Any] = {"size": source_size(size), "background": BACKDROP, "yaw": 0}
    objects = (
        Faces(hair=True, scale=0.64, **studio) if name == "heads" else Cars(scale=0.8, **studio)
    )
    yaws = list(CENTRE_ACROSS)
    scene = objects.scene(yaw=np.array(yaws), y=0.07 if name == "heads" else 0.0)
    images = objects.as_set(objects.sample(rng, n)[:, None], scene)
    return framed(images, yaws * n, size, cache)


def _both(image: Grey, yaw: int, size: int) -> Float[np.ndarray, "framing row col"]:
    top, left = (round(len(image) * at - size / 2) for at in (CENTRE_DOWN, CENTRE_ACROSS[yaw]))
    face = image[top : top + size, left : left + size]
    return np.stack([resize(image, size), MID_GREY + oval((size, size), 1.0) * (face - MID_GREY)])
