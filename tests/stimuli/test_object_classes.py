"""The synthetic object classes: framing, morphs, winding and where identity shows."""

from functools import cache

import jax
import numpy as np
import pytest
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import cdist, pdist

from cortex.stimuli import Faces, Scene, morph, render
from cortex.stimuli.objects.car_paint import Car, Part, Spot
from cortex.stimuli.objects.cars import KINDS, MEASURES, Cars
from cortex.stimuli.objects.paperclips import Paperclips
from cortex.stimuli.objects.pyramids import Pyramids
from cortex.stimuli.objects.spikes import Spikes

every_class = pytest.mark.parametrize("kind", [Cars, Spikes, Pyramids, Paperclips])
COUNT = 18


@cache
def population(kind):
    """Sampled identities, then morphs between random pairs of them, and all their meshes."""
    rng = np.random.default_rng(0)
    drawn = kind().sample(rng, COUNT)
    start, end = drawn[rng.integers(COUNT, size=(2, COUNT))]
    identities = np.concatenate([drawn, morph(start, end, rng.uniform(0.2, 0.8, COUNT))])
    meshes = jax.jit(jax.vmap(kind().mesh))(identities)
    return identities, jax.tree.map(np.asarray, meshes)


@every_class
def test_objects_and_morphs_nearly_fill_the_frame_and_stay_in_it(kind):
    vertices = population(kind)[1].vertices
    scene = Scene(yaw=np.arange(0, 360, 10.0)[:, None], pitch=kind().pitch)
    reach = jax.jit(jax.vmap(lambda points: abs(scene.place(points)[..., :2]).max()))(vertices)
    assert 0.8 < reach.min() <= reach.max() < 0.98


@every_class
def test_objects_and_morphs_are_watertight_solids_wound_outward(kind):
    meshes = population(kind)[1]
    assert meshes.closed
    assert meshes.triangles.shape[1] <= 8000
    # Weld the vertices that were doubled for sharp edges: those that coincide in every object.
    paths = meshes.vertices.swapaxes(0, 1).reshape(meshes.vertices.shape[1], -1)
    triangles = meshes.triangles[0]
    welded = np.unique(paths, axis=0, return_inverse=True)[1][triangles]
    edges = (welded.ravel(), np.roll(welded, 1, axis=1).ravel())
    links = coo_array((np.ones(welded.size), edges))
    # In a closed skin with one winding, every edge is run once in each direction.
    assert abs(links - links.T).sum() == 0
    count, solid = connected_components(links)
    a, b, c = np.moveaxis(meshes.vertices[:, triangles].astype(float), 2, 0)
    volumes = np.sum(a * np.cross(b, c), axis=-1) @ np.eye(count)[solid[welded[:, 0]]]
    assert volumes.min() > 0


@every_class
def test_identities_differ_and_a_small_morph_changes_little(kind):
    objects, identities = kind(size=32), population(kind)[0][:7]
    nearby = morph(identities[0], identities[1], 0.01)
    images = objects.images(np.vstack([identities, nearby])).reshape(8, -1)
    between = pdist(images[:7]).min()
    assert between > 0.3
    assert 0 < np.linalg.norm(images[7] - images[0]) < between / 2


@pytest.mark.parametrize("kind", [Spikes, Pyramids])
def test_back_views_carry_little_identity(kind):
    objects, identities = kind(size=32), population(kind)[0][:8]
    front, back = objects.images(identities, objects.scene(yaw=np.array([[0.0], [180.0]])))
    assert back.var(axis=0).sum() < 0.05 * front.var(axis=0).sum()


@pytest.mark.parametrize("kind", [Spikes, Pyramids, Paperclips])
def test_shape_classes_share_one_albedo(kind):
    (albedo,) = population(kind)[1].surface
    assert np.all(albedo == np.float32(0.7))


@every_class
def test_asking_for_more_identities_keeps_the_first(kind):
    few = kind().sample(np.random.default_rng(0), 3)
    np.testing.assert_array_equal(few, population(kind)[0][:3])


def test_any_six_cars_in_a_row_hold_every_kind():
    cars, kinds = population(Cars)[0][:COUNT], np.array(MEASURES).T[: len(KINDS)]
    nearest = cdist(cars / cars[:, :1], kinds / kinds[:, :1]).argmin(axis=1)
    for run in np.lib.stride_tricks.sliding_window_view(nearest, len(KINDS)):
        assert len(set(run)) == len(KINDS)


def test_cars_and_their_morphs_keep_their_parts_in_order():
    identities, meshes = population(Cars)
    car, spot = Car(*identities.T), Spot(*meshes.surface)
    places = [car.cabin_front, car.roof_front, car.b_pillar, car.roof_rear, car.cabin_rear]
    assert np.all(np.diff([*places, car.length], axis=0) > 0)
    lowest = meshes.vertices[..., 1].argmin(axis=1)
    assert np.all(spot.part[0, lowest] == Part.WHEEL)


@pytest.mark.parametrize("kind", [Faces, Cars, Spikes, Pyramids, Paperclips])
def test_asking_for_more_objects_leaves_the_first_ones_alone(kind):
    few, many = (kind().sample(np.random.default_rng(3), n) for n in (5, 150))
    np.testing.assert_array_equal(few, many[:5])
    assert len(np.unique(many, axis=0)) == 150


@pytest.mark.slow
def test_rendering_works_in_double_precision(rng):
    faces = Faces(size=48)
    face = faces.sample(rng, 1)
    with jax.enable_x64():
        double = render(faces.mesh(face[0]), faces.scene(), 48)
    assert np.abs(double - faces.images(face)[0]).mean() < 1e-3
