import equinox as eqx
import jax
import numpy as np
import pytest
import reference
from numpy.testing import assert_allclose, assert_array_equal
from skimage import data

from cortex.model import cluster_patches, encode, hmax1999, sample_patches, serre2007
from cortex.model.arithmetic import matching

IMAGE = data.camera()[100:250:2, 200:294:2]


def gabor_c1(image, borders):
    return reference.c1(image, borders, reference.BANDS_2007, reference.filters_2007)


@pytest.fixture
def patches(rng):
    return [0.2 * rng.random((3, 4, k, k)) for k in (4, 7, 16)]


@pytest.mark.parametrize("borders", ["zero", "inside"])
def test_serre2007_matches_the_float64_reference(borders, patches):
    model, c1 = serre2007(patches, borders, "squared_distance"), gabor_c1(IMAGE, borders)
    layers, expected = model.layers(IMAGE), reference.least_patch_distances(c1, patches)
    for ours, s2, theirs in zip(layers.c1, layers.s2, c1, strict=True):
        assert_allclose(ours, theirs, atol=1e-4)
        assert_allclose(s2[4], reference.patch_distances(theirs, patches[1][1]), atol=1e-3)
    assert_allclose(layers.c2, expected, atol=1e-4)
    assert_allclose(encode(model, [IMAGE])[0], expected, atol=1e-4)  # padded to 96 x 48


@pytest.mark.parametrize(("borders", "suffix"), [("inside", ""), ("zero", "_borders")])
def test_serre2007_matches_the_original_program(borders, suffix, published):
    original = published("serre2007")
    patches = [original[f"patches_{k}"] for k in (4, 8, 12, 16)]
    model = serre2007(patches, borders, "squared_distance")
    assert_allclose(encode(model, original["images"]), original[f"c2{suffix}"], atol=1e-3)
    for band, c1 in enumerate(jax.vmap(model.c1)(original["images"])):
        assert_allclose(c1, original[f"c1{suffix}_band{band}"], atol=1e-4)


def test_the_three_responses(patches):
    squared = np.linspace(0, 8, 9)
    side = np.repeat([4, 7, 16], 3)
    expected = {"distance": squared**0.5, "gaussian": np.exp(-squared / (2 * (side / 4) ** 2))}
    for response, values in expected.items():
        assert_allclose(serre2007(patches, response=response).s2.response(squared), values, 1e-6)


def test_matching_in_many_blocks(rng):
    c1 = [rng.random((4, 40, 70)), rng.random((4, 9, 5))]
    patches = rng.random((301, 4, 5, 5))
    cells = [np.array(band.shape[1:]) for band in c1]
    found = jax.jit(matching.nearest)(c1, cells, patches)
    assert_allclose(found[::20], reference.least_patch_distances(c1, [patches[::20]]), atol=1e-4)
    maps = jax.jit(matching.squared_distances)(c1, patches)
    assert_allclose(maps[0][300], reference.patch_distances(c1[0], patches[300]), atol=1e-4)


def test_learned_model_differentiates_in_image_and_patches(rng):
    image, towards = rng.random((2, 34, 40))
    patches, change = 0.3 * rng.random((2, 3, 4, 5, 5))

    def exact(step):
        c1 = reference.c1(image + step * towards, "zero")
        squared = reference.least_patch_distances(c1, [patches + step * change])
        return np.exp(-squared / (2 * 1.25**2)).sum()

    model = hmax1999(patches=[patches])
    by_model, by_image = eqx.filter_jit(jax.grad(lambda m, x: m(x).sum(), (0, 1)))(model, image)
    slope = np.vdot(by_image, towards) + np.vdot(by_model.s2.patches[0], change)
    assert_allclose(slope, (exact(1e-6) - exact(-1e-6)) / 2e-6, rtol=2e-3)
    assert_allclose(jax.jit(model)(image).sum(), exact(0), rtol=1e-5)


def test_sampled_patches_are_windows_with_contrast(rng):
    c1 = np.zeros((4, 20, 30), np.float32)
    c1[:, 2:8, 3:9] = rng.random((4, 6, 6))
    for patch in sample_patches(rng, [c1, 0 * c1], 20, 4):
        assert patch.any()
        assert reference.patch_distances(c1, patch).min() == 0


def test_clusters_find_the_patterns_present(rng):
    patterns = rng.random((2, 4, 3, 3))
    maps = [
        pattern + 0.01 * rng.normal(size=pattern.shape) for pattern in patterns for _ in range(40)
    ]
    centres = cluster_patches(rng, maps, 2, 3)
    error = np.abs(centres[:, None] - patterns).max(axis=(2, 3, 4))
    assert_array_equal(np.sum(error < 0.01, axis=0), [1, 1])


@pytest.mark.parametrize("shape", [(3, 4, 4), (3, 5, 5, 4), (0, 4, 4, 4)])
def test_misshapen_patches_are_refused(shape):
    with pytest.raises(ValueError, match=r"\(n, orientations, k, k\)"):
        serre2007([np.ones(shape)])
