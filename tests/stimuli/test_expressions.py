"""Expressions, and where the features of a face are."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage
from scipy.spatial.distance import pdist

from cortex.errors import UserError
from cortex.stimuli import Cars, Faces, Scene, render
from cortex.stimuli.faces.landmarks import feature_boxes, inner_face
from cortex.stimuli.faces.parts import AlteredFaces, alter
from cortex.stimuli.faces.skin import EYEBALL, TEETH
from cortex.stimuli.rendering.raster import rasterise

FACES = Faces(size=64)
PERSON = FACES.sample(np.random.default_rng(0), 2)[1]
ACROSS = 384


@jax.jit(static_argnums=0)
def _parts(faces, identity, scene):
    mesh = scene.express(faces.mesh(identity))
    x, y, z = scene.place(mesh.vertices).T
    points = jnp.stack([(1 + x) * ACROSS / 2 - 0.5, (1 - y) * ACROSS / 2 - 0.5, z], axis=-1)
    triangle = rasterise(points, mesh.triangles, ACROSS, True).triangle
    return jnp.where(triangle < 0, jnp.nan, mesh.surface[-1][mesh.triangles[triangle, 0]])


def parts(identity, name, strength=1.0, yaw=0.0):
    """Which part of the head shows at each pixel, and NaN for the background."""
    index = Faces.expressions.index(name)
    scene = Scene(expression=index, expression_strength=strength, yaw=yaw)
    return np.asarray(_parts(Faces(spread=2), identity, scene))


def test_expressions_broadcast_and_neutral_faces_among_them_are_untouched():
    scene = FACES.scene(expression=Faces.expressions, expression_strength=np.c_[[0, 0.02, 0.5, 1]])
    images, neutral = FACES.images(PERSON, scene), FACES.images(PERSON)
    assert images.shape == (4, 7, 64, 64)
    assert np.all(images[0] == neutral) and np.all(images[:, 0] == neutral)
    faint, half, full = np.linalg.norm(images[1:, 1:] - neutral, axis=(2, 3))
    assert np.all((faint < full / 4) & (faint < half) & (half < full))
    assert pdist(images[-1].reshape(7, -1)).min() > 1


@pytest.mark.slow
def test_a_setting_a_scene_and_render_give_the_same_expression():
    setting = FACES.replace(expression="sad", expression_strength=0.5)
    scene = FACES.scene(expression="sad", expression_strength=0.5)
    assert_array_equal(setting.shots(PERSON), FACES.shots(PERSON, scene))
    direct = jax.jit(lambda person: render(setting.mesh(person), setting.scene(), 64))(PERSON)
    assert abs(direct - FACES.images(PERSON, scene)).mean() < 1e-4
    mesh = FACES.mesh(PERSON)
    assert FACES.scene().express(mesh) is mesh


def test_mistaken_expressions_are_refused_with_the_reason():
    assert Cars.expressions == ()
    with pytest.raises(ValueError, match="Cars has no expressions"):
        Cars(expression="happy")
    with pytest.raises(UserError, match="Cars has no expressions"):
        Cars().shots(np.zeros(24), FACES.scene(expression="happy"))
    with pytest.raises(UserError, match=r"no expression glad\. Choose from neutral, happy"):
        FACES.scene(expression=["sad", "glad"])
    with pytest.raises(UserError, match=r"from 0 to 1\.5"):
        FACES.shots(PERSON, FACES.scene(expression="sad", expression_strength=-1))


@pytest.mark.parametrize("name", Faces.expressions)
def test_no_hole_opens_and_no_eyeball_pokes_through(name):
    for spread, strength in ((1, 1.5), (2, 1.0)):
        for person in Faces(spread=spread).sample(np.random.default_rng(3), 20):
            seen = parts(person, name, strength)
            head = ~np.isnan(seen[:, 140:-140])  # between the ears, which may enclose background
            assert_array_equal(ndimage.binary_fill_holes(head), head)
            patches = ndimage.label(seen == EYEBALL, np.ones((3, 3)))[0]
            *specks, left, right = np.sort(np.bincount(patches.ravel())[1:])
            assert sum(specks) < 8 < 20 < left <= right


def test_a_smile_shows_teeth_and_an_altered_face_smiles_alike():
    assert np.sum(parts(PERSON, "happy") == TEETH) > 100
    scene = Scene(expression=1)
    altered = np.asarray(_parts(AlteredFaces(), alter(PERSON), scene))
    assert np.mean((altered == TEETH) != (parts(PERSON, "happy") == TEETH)) < 1e-4


@pytest.mark.parametrize(("name", "yaw"), [("happy", 0.0), ("surprised", 25.0)])
def test_boxes_hold_the_eyes_and_the_mouth(name, yaw):
    faces = Faces(size=ACROSS)
    shot = faces.shots(PERSON, faces.scene(expression=name, yaw=yaw))
    seen = parts(PERSON, name, yaw=yaw)
    boxes, with_brows = (feature_boxes(faces, shot, brows) for brows in (False, True))
    left, right, mouth = (seen[t:b, l:r] for (t, l), (b, r) in boxes.round().astype(int))  # noqa: E741
    assert np.sum(left == EYEBALL) + np.sum(right == EYEBALL) == np.sum(seen == EYEBALL)
    assert np.sum(mouth == TEETH) == np.sum(seen == TEETH)
    assert boxes[0, 1, 1] < boxes[1, 0, 1] and np.ptp(boxes, axis=1).max() < ACROSS / 3
    assert np.all(with_brows[:2, 0, 0] < boxes[:2, 0, 0] - ACROSS / 40)


def test_the_inner_face_is_centred_and_holds_the_features():
    (top, left), (bottom, right) = box = inner_face(FACES)
    assert_allclose(left + right, FACES.size, rtol=1e-5)
    assert 1.2 < (bottom - top) / (right - left) < 1.5
    features = feature_boxes(FACES, FACES.shots(FACES.mean_identity()))
    assert np.all((box[0] <= features) & (features <= box[1]))
