import jax
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from cortex.stimuli import Mesh, Scene, Spikes, morph, render
from cortex.stimuli.rendering.raster import rasterise

SIZE = 40


def squares(*specs):
    """Squares that face the viewer, each given as its centre and half its side."""
    corners = np.array([[-1, -1, 0], [1, -1, 0], [1, 1, 0], [-1, 1, 0]])
    vertices = np.concatenate([np.array(spec[:3]) + spec[3] * corners for spec in specs])
    triangles = np.concatenate(
        [4 * i + np.array([[0, 1, 2], [0, 2, 3]]) for i in range(len(specs))]
    )
    return Mesh(vertices.astype(np.float32), triangles)


def draw(mesh, **settings):
    plain = {"lamp_elevation": 0.0, "ambient": 0.0}
    return np.asarray(render(mesh, Scene(**plain | settings), SIZE))


def centre(image):
    row, col = (np.average(axis, weights=image > 0) for axis in np.indices(image.shape))
    return (2 * col + 1) / SIZE - 1, 1 - (2 * row + 1) / SIZE


def test_visibility_matches_a_slow_depth_buffer(rng):
    size, n = 61, 400  # enough work for several chunks, and partly outside the grid
    points = rng.uniform(-10, 70, (n, 1, 3)) + rng.normal(0, 12, (n, 3, 3))
    samples = np.stack([*np.indices((size, size))[::-1], np.ones((size, size))]).reshape(3, -1)
    depths = []
    for corners in points:
        weights = np.linalg.solve(np.vstack([corners.T[:2], np.ones(3)]), samples)
        depths.append(np.where(weights.min(axis=0) >= 0, corners[:, 2] @ weights, -np.inf))
    triangles = np.arange(3 * n).reshape(n, 3)
    visible = jax.jit(rasterise, static_argnums=(2, 3))(
        points.reshape(-1, 3), triangles, size, False
    )
    agree = visible.triangle.ravel() == np.argmax(depths, axis=0)
    assert agree.mean() > 0.998  # the rest lie on an edge
    assert_allclose(visible.depth.ravel()[agree], np.max(depths, axis=0)[agree], atol=0.01)


def test_shading_follows_lambert_with_no_cracks_or_acne():
    wall = squares((0, 0, 0, 3))
    for yaw, azimuth in [(0, 0), (0, 60), (30, -20), (40, 40), (180, 10)]:
        facing = abs(np.cos(np.radians(yaw - azimuth)))
        image = draw(wall, yaw=float(yaw), lamp_azimuth=float(azimuth))
        assert_allclose(image, np.sqrt(0.7 * facing), atol=1e-4)


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({}, (0.4, 0)),
        ({"yaw": 30.0}, (0.4 * 0.866 + 0.5 * 0.5, 0)),
        ({"pitch": 30.0}, (0.4, -0.25)),
        ({"roll": 90.0}, (0, 0.4)),
        ({"x": -0.5, "y": 0.3}, (-0.1, 0.3)),
        ({"scale": 0.5}, (0.2, 0)),
    ],
)
def test_pose(settings, expected):
    assert_allclose(centre(draw(squares((0.4, 0, 0.5, 0.2)), **settings)), expected, atol=0.02)


def test_a_shadow_falls_away_from_the_lamp():
    mesh = squares((0, 0, 0, 1.1), (0, 0, 0.5, 0.15))
    assert_allclose(centre(draw(mesh, lamp_azimuth=45.0) < 0.3), (-0.5, 0), atol=0.06)
    assert_allclose(centre(draw(mesh, lamp_elevation=45.0) < 0.3), (0, -0.5), atol=0.06)
    assert render(mesh, Scene(lamp_azimuth=45.0), SIZE, shadows=False).min() > 0.5


def test_edges_are_anti_aliased_against_the_background():
    image = draw(squares((0, 0, 0, 0.5 + 1 / SIZE)), background=0.25)
    assert_allclose(image[20, 8:11], [0.25, (0.25 + 0.7**0.5) / 2, 0.7**0.5], atol=1e-4)


def test_degenerate_and_unseen_triangles_leave_the_background():
    assert_array_equal(draw(squares((0, 0, 0, 0)), background=0.5), 0.5)
    assert_array_equal(draw(squares((50, 0, 0, 1)), background=0.5), 0.5)


def test_identities_broadcast_against_scenes(rng):
    objects = Spikes(size=SIZE)
    a, b = objects.sample(rng, 2)
    line = morph(a, b, np.array([0, 0.5, 1]))
    images = objects.images(line[:, None], objects.scene(yaw=np.array([0, 40])))
    assert images.shape == (3, 2, SIZE, SIZE)
    assert_array_equal(images[2, 1], objects.images(b, objects.scene(yaw=40)))
    assert np.abs(images[1] - (images[0] + images[2]) / 2).max() > 0.1  # not a cross-fade


def test_gamma_encodes_the_object_and_leaves_the_background(rng):
    usual, linear = (Spikes(size=32, background=0.25, gamma=gamma) for gamma in (2, 1))
    identity = usual.sample(rng, 1)[0]
    middle = slice(10, 22)
    assert linear.images(identity)[0, 0] == 0.25
    assert np.all(linear.images(identity)[middle, middle] < usual.images(identity)[middle, middle])
    scene = Scene(lamp_elevation=60.0, ambient=0.0)
    assert_allclose(render(squares((0, 0, 0, 3)), scene, 8, gamma=3.0), 0.35 ** (1 / 3), rtol=1e-5)


def test_limits():
    with pytest.raises(ValueError, match="4096"):
        render(squares((0, 0, 0, 1)), Scene(), 3000)
    with pytest.raises(ValueError, match="triangles"):
        render(Mesh(np.zeros((3, 3)), np.zeros((2**20, 3), int)), Scene())


def test_shading_differentiates():
    def brightness(yaw):
        return render(
            squares((0, 0, 0, 3)), Scene(yaw=yaw, lamp_elevation=0.0, ambient=0.0), SIZE
        ).mean()

    assert_allclose(
        jax.grad(brightness)(30.0), (brightness(31.0) - brightness(29.0)) / 2, rtol=0.01
    )
