"""Images of small changes in identity, viewpoint and lighting, smooth enough to differentiate."""

from typing import Literal

import numpy as np
from jaxtyping import Float
from pydantic import Field
from scipy.stats import qmc

from cortex.settings import Settings
from cortex.stimuli import ObjectClass, morph
from cortex.store import Cache

Renders = Literal[1, 2, 4, 8, 16, 32, 64]

# The standard object lies this far from its identity to a partner, so that a step back is a morph.
STANDARD_SHARE = 0.1
# The offsets that trials use, in steps. Central differences take 1 and 1/2, and their negatives.
RUNGS = 2.0 ** np.arange(-4, 5)
MULTIPLES = np.array([-1, -0.5, 0, *RUNGS])
LAMP_WIDTH = 4.0  # degrees


class Steps(Settings):
    """How far a central difference reaches to each side, along each axis.

    Attributes:
        identity: In percent of the morph line. The limit keeps the simulated changes on that line.
        viewpoint: In degrees of yaw.
        lighting: In degrees of the lamp's elevation.
    """

    identity: float = Field(4, ge=0.01, le=5)
    viewpoint: float = Field(0.25, ge=0.001, le=10)
    lighting: float = Field(1, ge=0.001, le=10)


def changed_images(
    objects: ObjectClass,
    ends: Float[np.ndarray, "2 parameter"],
    steps: Steps,
    n_renders: Renders,
    cache: Cache,
) -> Float[np.ndarray, "axis multiple row col"]:
    """One object at each of the `MULTIPLES` of each step. `ends` is its morph line.

    An image is the mean of `n_renders`, shifted within a sample's width and lit from different
    points of a small square lamp. The shifts antialias outlines, and the lamp does the same for
    the shadow map, whose jumps would otherwise pass for information.
    """
    sizes = np.diag([steps.identity, steps.viewpoint, steps.lighting])
    percent, turn, rise = sizes[:, :, None, None] * MULTIPLES[:, None]
    x, y, across, up = (qmc.Sobol(4, scramble=False).random(n_renders) + 0.5 / n_renders - 0.5).T
    scene = objects.scene(
        x=x / objects.size,
        y=y / objects.size,
        yaw=objects.yaw + turn,
        lamp_azimuth=objects.lamp_azimuth + LAMP_WIDTH * across,
        lamp_elevation=objects.lamp_elevation + LAMP_WIDTH * up + rise,
    )
    shots = objects.shots(morph(ends[0], ends[1], STANDARD_SHARE + percent / 100), scene)

    def draw() -> Float[np.ndarray, "axis multiple row col"]:
        renders = objects.draw(shots.reshape(-1, shots.shape[-1]))
        means = [np.mean(group, axis=0) for group in zip(*[renders] * n_renders, strict=True)]
        return np.reshape(means, (*shots.shape[:2], objects.size, objects.size))

    return cache.fetch(("changed images", objects, shots), draw)
