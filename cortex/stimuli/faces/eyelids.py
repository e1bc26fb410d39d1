"""Keep eyes open and eyeballs covered in heads that are exaggerated or that squint."""

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float

from cortex.stimuli.faces.head import MILLIMETRE, head_asset
from cortex.stimuli.faces.skin import EYE_X, EYEBALL, SKIN
from cortex.stimuli.spread import Identities

# Millimetres on the skin's map.
LID_EDGES = ((31, 4.7, 15), (31, -4.3, 15))  # the middle of the upper and the lower
NARROW_EYE = 6.5  # between those two
LID_THICKNESS = 0.6


def reopen_eyes(exaggerated: Identities, originals: Identities) -> Identities:
    """Make no eye narrower than `NARROW_EYE`, unless its original was."""
    head = head_asset()
    upper, lower = (np.linalg.norm(head.chart - edge, axis=-1).argmin() for edge in LID_EDGES)
    heights = np.concatenate([head.prototypes, head.features])[:, 1::3]
    opening = (heights[:, upper] - heights[:, lower]) / MILLIMETRE
    before, after = (people[:, : len(opening)] @ opening for people in (originals, exaggerated))
    shortfall = np.maximum(np.minimum(before, NARROW_EYE) - after, 0)
    eye_height = len(head.prototypes) + head.feature_names.index("eye-height2-incr")
    reopened = exaggerated.copy()
    reopened[:, eye_height] += shortfall / opening[eye_height]
    return reopened


def cover_eyeballs(vertices: Float[Array, "vertex 3"]) -> Float[Array, "vertex 3"]:
    """Bring forward any skin that has sunk into an eyeball."""
    head = head_asset()
    for side in (-1, 1):
        from_centre = head.chart - np.array([side * EYE_X, 0, 0], np.float32)
        distance = np.linalg.norm(from_centre, axis=-1)
        ball = np.flatnonzero((head.part == EYEBALL) & (side * head.chart[:, 0] > 0))
        radius = distance[ball].mean()
        # The eyeball is the map's ball, moved and scaled.
        about_mean = from_centre[ball] - from_centre[ball].mean(axis=0)
        scale = jnp.sum(about_mean * vertices[ball]) / np.sum(about_mean**2)
        centre = (vertices[ball] - scale * from_centre[ball]).mean(axis=0)
        # The edges of the lids, and the socket behind them, belong inside the ball.
        outside = (distance > radius + LID_THICKNESS) & (distance < 2.5 * radius)
        lids = np.flatnonzero((head.part == SKIN) & outside & (from_centre[:, 2] > 0))
        x, y, z = (vertices[lids] - centre).T
        # Triangles are larger away from the lids, and need more room to clear the ball's curve.
        clear = radius + LID_THICKNESS + 0.25 * (distance[lids] - radius - LID_THICKNESS)
        squared = (scale * clear) ** 2 - x**2 - y**2
        sunk = jnp.where(squared > 0, jnp.sqrt(jnp.maximum(squared, 1e-12)) - z, 0)
        vertices = vertices.at[lids, 2].add(jnp.maximum(sunk, 0))
    return vertices
