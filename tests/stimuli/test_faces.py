import functools

import jax
import numpy as np
import pytest
from scipy.spatial import KDTree

from cortex.stimuli import morph
from cortex.stimuli.faces.head import MILLIMETRE, head_asset
from cortex.stimuli.faces.heads import Faces, Identity

PLAIN = {"skin_tone": False, "skin_texture": False, "brows": False, "hair": False}
CUES = {
    "skin_tone": ["tone"],
    "skin_texture": ["texture", "blotches"],
    "brows": ["brows"],
    "hair": ["hair"],
}


def people(n, seed=0):
    return Faces().sample(np.random.default_rng(seed), n).astype(np.float32)


@functools.cache
def compiled(faces):
    return jax.jit(faces.mesh)


def vertices(faces, identities):
    return np.stack([compiled(faces)(one).vertices for one in identities])


def borrow(person, donor, names):
    given = Identity.unpack(donor)
    return Identity.unpack(person)._replace(**{name: getattr(given, name) for name in names}).pack()


def test_the_seed_alone_decides_who_is_drawn():
    switched = Faces(**PLAIN | {"hair": True}).sample(np.random.default_rng(0), 5)
    np.testing.assert_array_equal(switched.astype(np.float32), people(5))
    assert not np.allclose(people(5, seed=1), people(5))


def test_identities_unpack_by_name():
    identities = people(50)
    parts = Identity.unpack(identities)
    np.testing.assert_array_equal(parts.pack(), identities)
    np.testing.assert_allclose(parts.prototypes.sum(axis=-1), 1, rtol=1e-6)
    assert parts.prototypes.min() >= 0
    with pytest.raises(ValueError, match="parameters, not 3"):
        Faces().mesh(identities[0, :3])


def test_shape_is_exactly_symmetric():
    for points in vertices(Faces(), people(3)):
        assert KDTree(points).query(points * [-1, 1, 1])[0].max() == 0


def test_asymmetry_is_slight_personal_and_morphs_linearly():
    a, b = people(2)
    line = np.stack([a, morph(a, b, 0.25), b]).astype(np.float32)
    symmetric = vertices(Faces(), line)
    shift = (vertices(Faces(asymmetry=1), line) - symmetric) / MILLIMETRE
    np.testing.assert_allclose(shift[1], 0.75 * shift[0] + 0.25 * shift[2], atol=1e-3)
    assert 1 < abs(shift[0]).max() < 5
    assert abs(shift[0] - shift[2]).max() > 1
    twin = KDTree(head_asset().chart).query(head_asset().chart * [-1, 1, 1])[1]
    np.testing.assert_allclose(shift[0, twin] * [1, -1, -1], shift[0], atol=1e-3)


def test_the_head_has_no_holes():
    faces, identities = Faces(), people(1)
    points = vertices(faces, identities)[0]
    mesh = compiled(faces)(identities[0])
    welded = np.unique(points, axis=0, return_inverse=True)[1].ravel()
    skin = np.asarray(mesh.triangles)[np.asarray(mesh.surface[-1])[mesh.triangles[:, 0]] == 0]
    corners = welded[skin]
    edges = set(zip(corners.ravel(), np.roll(corners, 1, axis=1).ravel(), strict=True))
    assert edges == {(b, a) for a, b in edges}


@pytest.mark.parametrize("hair", [False, True])
def test_heads_fill_the_frame_and_stay_in_it_at_any_yaw(hair):
    x, y, z = vertices(Faces(**PLAIN | {"hair": hair}), people(300)).T
    assert np.hypot(x, z).max() < 1
    assert np.abs(y).max() < 1
    assert np.ptp(y, axis=0).min() > 1.6


def test_morphs_join_their_ends_in_a_straight_line():
    start, end = people(2)
    shares = np.array([0, 0.25, 1], np.float32)
    first, between, last, *ends = vertices(
        Faces(), np.stack([*morph(start, end, shares), start, end])
    )
    np.testing.assert_allclose([first, last], ends, atol=1e-6)
    np.testing.assert_allclose(between, 0.75 * first + 0.25 * last, atol=1e-5)
    assert np.abs(first - last).max() > 0.02


def test_hair_morphs_without_jumps():
    identities = people(30)
    order = Identity.unpack(identities).hair.length.argsort()
    line = morph(identities[order[0]], identities[order[-1]], np.linspace(0, 1, 300))
    points = vertices(Faces(**PLAIN | {"hair": True}), line.astype(np.float32))
    assert np.abs(points[-1] - points[0]).max() > 0.5
    assert np.abs(np.diff(points, axis=0)).max() < 0.02


def test_every_cue_shows_when_on():
    person, donor = people(2)
    changed = [borrow(person, donor, names) for names in CUES.values()]
    original, *images = Faces(size=64, hair=True, shadows=False).images([person, *changed])
    for cue, image in zip(CUES, images, strict=True):
        assert np.abs(image - original).max() > 0.03, cue


@pytest.mark.parametrize("cue", CUES)
def test_each_switch_adds_its_own_cue_and_no_other(cue):
    person, donor = people(2)
    faces = Faces(**PLAIN | {cue: True})
    original = compiled(faces)(person)
    for other, names in CUES.items():
        changed = compiled(faces)(borrow(person, donor, names))
        same = jax.tree.all(jax.tree.map(np.array_equal, original, changed))
        assert same == (other != cue), other


def test_with_all_cues_off_only_shape_differs():
    person, donor = people(2)
    lookalike = borrow(donor, person, ["prototypes", "features"])
    images = Faces(size=64, shadows=False, **PLAIN).images([person, lookalike, donor])
    np.testing.assert_array_equal(images[0], images[1])
    assert np.abs(images[0] - images[2]).max() > 0.1
