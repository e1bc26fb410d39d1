from functools import partial

import jax
import numpy as np
import pytest
import reference
from numpy.testing import assert_allclose

from cortex.errors import UserError
from cortex.model import (
    HMAX,
    S1,
    Band,
    Gabors,
    GaussianDerivatives,
    HardwiredS2,
    Pool,
    encode,
    hmax1999,
    serre2007,
)
from cortex.model.mirror import mirror_closure

PAIRS = [((3, 7), 3), ((7, 9, 11), 8)]
BANDS = [Band(*pair) for pair in PAIRS]
IMAGE = np.random.default_rng(0).random((67, 41)) ** 3  # taller than one strip
POOLS = {"mean": (Pool("mean"), 0), "softmax": (Pool("softmax", 50), 50)}


@pytest.mark.parametrize("shape", [(1,), (3, 90), (8,), (7, -40, 0.4, 0.5)])
@pytest.mark.parametrize(
    ("ours", "theirs"),
    [(GaussianDerivatives, reference.filters_1999), (Gabors, reference.filters_2007)],
)
def test_filters_match_the_reference(ours, theirs, shape):
    assert_allclose(ours(*shape)(9), theirs(9, *shape), atol=1e-12)


@pytest.mark.parametrize("family", [GaussianDerivatives, Gabors])
def test_each_filter_prefers_its_own_angle_and_the_published_ones_stay(family):
    row, col = np.mgrid[-10:11, -10:11]
    angles = np.radians(np.arange(12) * 15)[:, None, None]
    bars = np.exp(-((row * np.cos(angles) + col * np.sin(angles)) ** 2) / 8)
    responses = np.abs(np.einsum("frc,arc->fa", family(12)(21), bars * (np.hypot(row, col) < 10)))
    assert responses.argmax(axis=1).tolist() == list(range(12))
    assert_allclose(family(12)(21)[::3], family()(21), atol=1e-12)


def test_filters_without_any_symmetry():
    def filters(size):
        return np.array([*map(reference.unit, np.random.default_rng(size).random((3, size, size)))])

    model = HMAX(S1(filters, (3, 7, 9, 11), "inside"), BANDS, HardwiredS2(3))
    layers, c1 = model.layers(IMAGE), reference.c1(IMAGE, "inside", PAIRS, filters)
    assert_allclose(layers.s1[1][1], reference.s1(IMAGE, filters(9), "inside"), atol=1e-5)
    assert_allclose(layers.s2[0], reference.hardwired_s2(c1[0]), atol=1e-5)
    assert_allclose(layers.c2, reference.hardwired_c2(c1), atol=1e-5)


def test_eight_orientations_hold_the_published_features():
    eight = hmax1999(n_orientations=8)(IMAGE[:48, :40]).reshape(8, 8, 8, 8)
    expected = reference.hardwired_c2(reference.c1(IMAGE[:48, :40], "zero"))
    assert_allclose(eight[::2, ::2, ::2, ::2].ravel(), expected, atol=1e-5)


@pytest.mark.parametrize(("c1_pool", "c2_pool"), [("mean", "softmax"), ("softmax", "mean")])
def test_hardwired_pools_match_the_reference_even_when_padded(c1_pool, c2_pool):
    (first, b1), (second, b2) = POOLS[c1_pool], POOLS[c2_pool]
    model = hmax1999(filters=GaussianDerivatives(3, 90), bands=BANDS, c1_pool=first, c2_pool=second)
    filters = partial(reference.filters_1999, orientations=3, phase=90)
    c1 = reference.c1(IMAGE, "zero", PAIRS, filters, reference.softmax(b1))
    expected = reference.hardwired_c2(c1, reference.softmax(b2))
    assert_allclose(encode(model, [IMAGE])[0], expected, atol=2e-5)


@pytest.mark.slow
@pytest.mark.parametrize("pool", ["max", "mean", "softmax"])
def test_patch_variants_match_the_reference_in_value_and_slope(pool, rng):
    patches, towards = [0.3 * rng.random((3, 5, 5, 5))], rng.normal(size=IMAGE.shape)
    ours, rule = Pool(pool, 20), {"max": reference.largest, "mean": reference.softmax(0)}
    rule = rule.get(pool, reference.softmax(20))
    model = serre2007(patches, filters=Gabors(5, 30), bands=BANDS, c1_pool=ours, c2_pool=ours)
    filters = partial(reference.filters_2007, orientations=5, phase=30)

    def exact(step):
        c1 = reference.c1(IMAGE + step * towards, "inside", PAIRS, filters, rule)
        return reference.patch_c2(c1, patches, rule).sum()

    value, slope = jax.jit(jax.value_and_grad(lambda image: model(image).sum()))(IMAGE)
    assert_allclose(value, exact(0), atol=2e-5)
    assert_allclose(np.vdot(slope, towards), (exact(1e-7) - exact(-1e-7)) / 2e-7, rtol=3e-3)


def test_lesions_match_the_reference():
    model = hmax1999(bands=BANDS).lesioned(bands=[0], orientations=[1])
    (band,) = reference.c1(IMAGE, "zero", PAIRS[1:])
    band[1] = 0
    assert_allclose(model(IMAGE), reference.hardwired_c2([band]), atol=1e-5)


def test_the_patches_decide_the_number_of_orientations():
    patches = [np.ones((2, 6, 4, 4))]
    assert serre2007(patches).s1.n_orientations == hmax1999("zero", patches).s1.n_orientations == 6


def test_mirror_closure_follows_the_orientations(rng):
    image = np.pad(rng.random((20, 20)), 14)
    closure = mirror_closure(hmax1999(filters=Gabors(3, 90), bands=[Band((7,), 4)]))
    c2 = encode(closure.model, np.array([image, image[:, ::-1]]))
    assert_allclose(c2[0, closure.closed], c2[1, closure.twins], atol=1e-5)
    assert np.abs(c2[0] - c2[1]).max() > 1e-3
    for lopsided in (hmax1999(filters=Gabors(phase=45)), hmax1999().lesioned(orientations=[1])):
        with pytest.raises(UserError, match="mirror images"):
            mirror_closure(lopsided)


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: hmax1999(n_orientations=0), "at least 1"),
        (lambda: hmax1999(n_orientations=17), "1 to 16"),
        (lambda: hmax1999(n_orientations=8, filters=Gabors()), "drop n_orientations"),
        (lambda: hmax1999(patches=[np.ones((1, 4, 2, 2))], n_orientations=8), "are for 4"),
        (lambda: hmax1999(bands=[Band((8,), 4)]), "odd"),
        (lambda: hmax1999(filters=lambda size: np.ones((size, size))), "must have shape"),
        (lambda: hmax1999(c1_pool="mean"), "Pool"),
        (lambda: hmax1999().lesioned(bands=[4]), "no band 4"),
        (lambda: hmax1999().lesioned(bands=range(4)), "one band"),
        (lambda: hmax1999().lesioned(orientations=[45]), "no orientation 45"),
        (lambda: hmax1999(bands=[Band((7,), 64)])(np.ones((64, 64))), "too small"),
        (lambda: HMAX(S1(Gabors(), (7,), "zero"), BANDS, HardwiredS2()), "size 3"),
        (
            lambda: serre2007([np.ones((1, 4, 2, 2))], "zero", "distance", c2_pool=Pool("mean")),
            "gaussian",
        ),
        (lambda: Pool("median"), "softmax"),
    ],
)
def test_a_variant_that_has_no_meaning_is_explained(build, message):
    with pytest.raises(ValueError, match=message):
        build()
