"""The regions of a head's skin that are its parts, and their boxes in a picture."""

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, ArrayLike, Bool, Float

from cortex.stimuli.faces.head import head_asset
from cortex.stimuli.faces.skin import HAIR, SKIN, Samples, ramp
from cortex.stimuli.rendering.mesh import Mesh

PARTS = ("eyes", "nose", "mouth")  # the eyes come with their brows
# In millimetres on the skin's map, where each part fades in, is whole, and fades out again: first
# outward from the midline, then upward.
REGIONS = (
    ((1, 14, 50, 66), (-25, -14, 23, 35)),
    ((-2, -1, 18, 28), (-55, -47, -14, 0)),
    ((-2, -1, 27, 42), (-96, -81, -56, -46)),
)
ALL_FEATURES = ((-2, -1, 58, 70), (-108, -90, 32, 60))
RIM = 0.1  # the weight at which a part's box ends
MAX_SPACING = 4.0  # millimetres; more creases the bridge of the nose

# Tighter limits, from and to. Each leaves a rim of plain skin, to blend across.
Limits = tuple[tuple[int, int], tuple[int, int]]
EYE = ((11, 52), (-11, 10))
EYE_AND_BROW = ((5, 60), (-11, 27))
NOSE = ((0, 24), (-52, -12))
MOUTH = ((0, 32), (-84, -55))
INNER_FACE = ((0, 62), (-104, 58))
FRONT = -20  # the depth on the map behind which the face ends


def part_weights(head: Mesh) -> Float[Array, "part vertex"]:
    """How far each vertex belongs to each of `PARTS`."""
    x, y, z, *_, kind = map(jnp.asarray, head.surface)
    eyes, nose, mouth = (_weight(x, y, z, region) * (kind < HAIR) for region in REGIONS)
    # The nose's region takes in the inner corners of the eyes, which must not go with it.
    return jnp.stack([eyes, nose * (1 - eyes), mouth])


def features_weight(x: Samples, y: Samples, z: Samples, kind: Samples) -> Samples:
    """1 on the brows, eyes, nose, mouth and the skin between, fading to 0 before the outline."""
    return _weight(x, y, z, ALL_FEATURES) * (jnp.abs(kind - HAIR) > 0.5)


def spacing_direction(head: Mesh) -> Float[Array, "vertex 3"]:
    """How the vertices move when each eye goes outward, and the mouth down, by 1."""
    eyes, _, mouth = part_weights(head)
    return jnp.stack([eyes * jnp.sign(head.surface[0]), -mouth, jnp.zeros_like(mouth)], axis=-1)


def part_vertices(head: Mesh) -> Bool[Array, "part vertex"]:
    """The vertices that each part's box holds."""
    # An expression draws the mouth's centre back into the throat, out of any box.
    return (part_weights(head) > RIM).at[:, head_asset().mouth_centre].set(False)


def skin_within(limits: Limits) -> Bool[np.ndarray, " vertex"]:
    """The skin's vertices within these limits, on both sides of the face."""
    asset, ((inner, outer), (low, high)) = head_asset(), limits
    x, y, z = asset.chart.T
    inside = (inner <= abs(x)) & (abs(x) <= outer) & (low <= y) & (y <= high) & (z > FRONT)
    inside[asset.mouth_centre] = False
    return inside & (asset.part == SKIN)


def feature_vertices(eye: Limits, *others: Limits) -> Bool[np.ndarray, "feature vertex"]:
    """The skin of the viewer's left eye, of the right eye, and of the other features."""
    x, eyes = head_asset().chart[:, 0], skin_within(eye)
    return np.stack([eyes & (x < 0), eyes & (x > 0), *map(skin_within, others)])


def bounding_boxes(
    placed: Float[Array, "vertex 3"], regions: Bool[ArrayLike, "region first_vertex"], size: int
) -> Float[Array, "region 2 2"]:
    """The box of each set of vertices, which are in the camera's coordinates."""
    inside = jnp.asarray(regions)[..., None]
    placed = placed[: inside.shape[1]]  # hair and teeth come after the skin
    pixels = jnp.stack([1 - placed[:, 1], 1 + placed[:, 0]], axis=-1) * size / 2
    first = jnp.where(inside, pixels, jnp.inf).min(axis=1)
    return jnp.stack([first, jnp.where(inside, pixels, -jnp.inf).max(axis=1)], axis=1)


def _weight(x: Samples, y: Samples, z: Samples, region: tuple[tuple[int, ...], ...]) -> Samples:
    def plateau(position: Array, ends: tuple[int, ...]) -> Array:
        return ramp(position, ends[0], ends[1]) * ramp(position, ends[3], ends[2])

    return ramp(z, -35.0, -12.0) * plateau(jnp.abs(x), region[0]) * plateau(y, region[1])
