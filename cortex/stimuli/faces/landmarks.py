"""Where the eyes, the mouth and the inner face are in an image of a head.

A box is (top, left) and (bottom, right) in pixels, measured from the image's top left corner, so
pixel (0, 0) covers 0 to 1. It bounds the feature whether or not the head's turn hides it.
"""

import equinox as eqx
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, ArrayLike, Bool, Float

from cortex.stimuli.faces.head import head_asset
from cortex.stimuli.faces.heads import Faces
from cortex.stimuli.faces.skin import SKIN
from cortex.stimuli.object_class import has_expression, mesh_and_scene

FEATURES = ("left_eye", "right_eye", "mouth")  # left and right are the viewer's
# In millimetres on the skin's map: from and to, first outward from the midline and then upward.
# Each leaves a rim of plain skin, to blend across.
EYE = ((11, 52), (-11, 10))
EYE_AND_BROW = ((5, 60), (-11, 27))
MOUTH = ((0, 32), (-84, -55))
INNER_FACE = ((0, 62), (-104, 58))
FRONT = -20  # the depth on the map behind which the face ends


def feature_boxes(
    faces: Faces, shot: Float[np.ndarray, " column"], brows: bool = True
) -> Float[np.ndarray, "feature 2 2"]:
    """The box of each of `FEATURES` in a row of `faces.shots`. `brows` takes in each eye's brow."""
    eye = EYE_AND_BROW if brows else EYE
    x = head_asset().chart[:, 0]
    regions = np.stack([_region(eye) & (x < 0), _region(eye) & (x > 0), _region(MOUTH)])
    return np.asarray(_boxes(faces, jnp.asarray(shot), has_expression(shot), regions))


def inner_face(faces: Faces) -> Float[np.ndarray, "2 2"]:
    """The average head's box from forehead to chin and cheek to cheek, in the standard scene."""
    placed = faces.scene().place(jnp.asarray(head_asset().average()))
    return np.asarray(bounding_boxes(placed, _region(INNER_FACE)[None], faces.size)[0])


def bounding_boxes(
    placed: Float[Array, "vertex 3"], regions: Bool[ArrayLike, "region vertex"], size: int
) -> Float[Array, "region 2 2"]:
    """The box of each set of vertices, which are in the camera's coordinates."""
    pixels = jnp.stack([1 - placed[:, 1], 1 + placed[:, 0]], axis=-1) * size / 2
    inside = jnp.asarray(regions)[..., None]
    first = jnp.where(inside, pixels, jnp.inf).min(axis=1)
    return jnp.stack([first, jnp.where(inside, pixels, -jnp.inf).max(axis=1)], axis=1)


def _region(limits: tuple[tuple[int, int], tuple[int, int]]) -> Bool[np.ndarray, " vertex"]:
    asset, ((inner, outer), (low, high)) = head_asset(), limits
    x, y, z = asset.chart.T
    inside = (inner <= abs(x)) & (abs(x) <= outer) & (low <= y) & (y <= high) & (z > FRONT)
    inside[asset.mouth_centre] = False  # an expression draws it back into the throat
    return inside & (asset.part == SKIN)


@eqx.filter_jit
def _boxes(
    faces: Faces,
    shot: Float[Array, " column"],
    expressive: bool,
    regions: Bool[np.ndarray, "region vertex"],
) -> Float[Array, "region 2 2"]:
    head, scene = mesh_and_scene(faces.mesh, shot, expressive)
    skin = scene.express(head).vertices[: regions.shape[-1]]
    return bounding_boxes(scene.place(skin), regions, faces.size)
