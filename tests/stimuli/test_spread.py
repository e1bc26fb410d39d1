"""Spread scales differences of shape, in our classes and in a user's own."""

import jax
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from cortex.stimuli import Cars, Faces, Mesh, ObjectClass, Paperclips, Pyramids, Spikes
from cortex.stimuli.faces.heads import Identity
from cortex.stimuli.faces.parts import AlteredFaces, alter
from cortex.stimuli.objects.car_paint import Car


class Flags(ObjectClass):
    """A height about 0.6, and a colour."""

    def sample(self, rng, n):
        return rng.uniform(0.4, 0.8, (n, 2))

    def mesh(self, identity):
        corners = identity[0] * np.array([[0, 1, 0], [-1, 0, 0], [1, 0, 0]])
        return Mesh(corners, np.array([[0, 1, 2]]), (identity[1],))


class DerivedFlags(Flags):
    def sample(self, rng, n):
        return super().sample(rng, n)


def drawn(kind, spread, n=300):
    return kind(spread=spread).sample(np.random.default_rng(1), n)


@pytest.mark.parametrize("kind", [Flags, DerivedFlags])
def test_a_users_class_spreads_its_shape_once_and_keeps_its_colour(kind):
    usual, wide = drawn(kind, 1), drawn(kind, 2)
    assert_allclose(wide[:, 0] - 0.6, 2 * (usual[:, 0] - 0.6), atol=0.01)
    assert_array_equal(wide[:, 1], usual[:, 1])


@pytest.mark.parametrize("kind", [Cars, Spikes, Pyramids, Paperclips, Faces])
def test_differences_grow_with_spread_and_without_a_jump(kind):
    half, usual, just_over, double = (drawn(kind, s) for s in (0.5, 1, 1 + 1e-6, 2))
    shape = kind().shape_parameters()
    assert_allclose(half.std(axis=0), usual.std(axis=0) * np.where(shape, 0.5, 1), rtol=1e-6)
    assert_allclose(just_over, usual, atol=1e-3)
    assert np.mean(double.std(axis=0)[shape] / usual.std(axis=0)[shape]) > 1.4


def test_faces_keep_their_skin_brows_and_hair():
    usual, wide = (Identity.unpack(drawn(Faces, spread)) for spread in (1, 2))
    for name in ("blotches", "tone", "texture", "brows", "hair"):
        assert_array_equal(getattr(wide, name), getattr(usual, name))
    assert_allclose(wide.prototypes.sum(axis=1), 1)
    assert_allclose(drawn(AlteredFaces, 2), alter(wide.pack()))


def test_exaggerated_cars_keep_their_paint_and_their_parts_in_order():
    car = Car(*drawn(Cars, 2).T)
    assert_array_equal(car.paint, Car(*drawn(Cars, 1).T).paint)
    places = [car.cabin_front, car.roof_front, car.roof_rear, car.cabin_rear, car.length]
    assert np.all(np.diff(places, axis=0) > 0)
    assert np.all(car.height > car.belt + 0.3)


def test_exaggerated_bumps_stay_in_the_frame():
    assert abs(jax.jit(jax.vmap(Pyramids().mesh))(drawn(Pyramids, 2)).vertices).max() < 1


def test_exaggerated_faces_are_drawn_from_their_own_mesh_with_the_eyeballs_covered():
    wide, people = Faces(spread=1.8), drawn(Faces, 1.8, 8)
    meshers = wide.mesher(), wide.mesh, Faces().mesh
    shown, own, uncovered = (jax.vmap(lambda x, f=f: f(x).vertices)(people) for f in meshers)
    np.testing.assert_array_equal(shown, own)
    assert np.abs(shown - uncovered).max() > 1e-3
