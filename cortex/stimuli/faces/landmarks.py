"""Where the eyes, the mouth and the inner face are in an image of a head.

A box is (top, left) and (bottom, right) in pixels, measured from the image's top left corner, so
pixel (0, 0) covers 0 to 1. It bounds the feature whether or not the head's turn hides it.
"""

import equinox as eqx
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float

from cortex.stimuli.faces.head import head_asset
from cortex.stimuli.faces.heads import Faces
from cortex.stimuli.faces.regions import (
    EYE,
    EYE_AND_BROW,
    INNER_FACE,
    MOUTH,
    bounding_boxes,
    feature_vertices,
    skin_within,
)
from cortex.stimuli.object_class import has_expression, mesh_and_scene

FEATURES = ("left_eye", "right_eye", "mouth")  # left and right are the viewer's


def feature_boxes(
    faces: Faces, shot: Float[np.ndarray, " column"], brows: bool = True
) -> Float[np.ndarray, "feature 2 2"]:
    """The box of each of `FEATURES` in a row of `faces.shots`. `brows` takes in each eye's brow."""
    regions = feature_vertices(EYE_AND_BROW if brows else EYE, MOUTH)
    return np.asarray(_boxes(faces, jnp.asarray(shot), has_expression(shot), regions))


def inner_face(faces: Faces) -> Float[np.ndarray, "2 2"]:
    """The average head's box from forehead to chin and cheek to cheek, in the standard scene."""
    placed = faces.scene().place(jnp.asarray(head_asset().average() - faces.origin))
    return np.asarray(bounding_boxes(placed, skin_within(INNER_FACE)[None], faces.size)[0])


@eqx.filter_jit
def _boxes(
    faces: Faces,
    shot: Float[Array, " column"],
    expressive: bool,
    regions: Bool[np.ndarray, "region vertex"],
) -> Float[Array, "region 2 2"]:
    head, scene = mesh_and_scene(faces.mesh, shot, expressive)
    return bounding_boxes(scene.place(scene.express(head).vertices), regions, faces.size)
