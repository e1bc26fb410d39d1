import jax
import jax.numpy as jnp
import numpy as np
import pytest
import reference
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from skimage import data

from cortex.model import encode, hmax1999

SHAPE = (71, 45)  # odd, not square, and taller than one strip


def hard_images():
    rng = np.random.default_rng(1)
    row, col = np.indices(SHAPE)
    noise = rng.random(SHAPE)
    blob = np.exp(-((row - 20) ** 2 + (col - 15) ** 2) / 40)
    return {
        "photograph": data.camera()[100:242:2, 200:290:2],
        "faint beside bright": np.where(row < 30, 255, noise < 0.05).astype(np.uint8),
        "sixteen bits": np.where(col < 20, 65535, noise * 40).astype(np.uint16),
        "fades to black": (blob * (1 + noise)).astype(np.float32),
        "noise on black": np.where(blob > 0.3, 1, 1e-9 * noise).astype(np.float32),
        "signed": (noise - 0.5).astype(np.float32),
        "black": np.zeros(SHAPE, np.float32),
    }


@pytest.mark.parametrize("borders", ["zero", "inside"])
@pytest.mark.parametrize("name", hard_images())
def test_matches_the_float64_reference(name, borders):
    image = hard_images()[name]
    layers, expected = hmax1999(borders).layers(image), reference.c1(image, borders)
    for ours, theirs in zip(layers.c1, expected, strict=True):
        assert_allclose(ours, theirs, atol=3e-4)
    assert_allclose(layers.c2, reference.hardwired_c2(expected), atol=3e-4)
    assert_allclose(layers.s2[2], reference.hardwired_s2(expected[2]), atol=3e-4)
    s1 = reference.s1(image, reference.filters_1999(13), borders)
    assert_allclose(layers.s1[1][1], s1, atol=3e-4)


@pytest.mark.parametrize("shape", [(30, 30), (67, 271), (131, 64)])
def test_other_shapes_match_the_reference(shape, rng):
    image = rng.random(shape) ** 4
    expected = reference.hardwired_c2(reference.c1(image, "inside"))
    assert_allclose(hmax1999("inside")(image), expected, atol=1e-5)


def test_matches_the_original_program(published):
    original = published("hmax1999")
    model = hmax1999()
    assert_allclose(encode(model, original["images"]), original["c2"], atol=1e-4)
    for band, c1 in enumerate(jax.vmap(model.c1)(original["images"])):
        assert_allclose(c1, original[f"c1_band{band}"], atol=1e-4)


def test_the_reference_matches_the_original_program(published):
    original = published("hmax1999")
    c2 = reference.hardwired_c2(reference.c1(original["images"][0], "zero"))
    assert_allclose(c2, original["c2"][0], atol=1e-6)


@pytest.mark.parametrize("gain", [1e-25, 1 / 255, 1e25])
def test_ignores_a_gain(gain):
    image, model = hard_images()["photograph"], hmax1999()
    assert_allclose(model(image * gain), model(image), atol=1e-5)


def test_a_shift_by_every_bands_step_changes_nothing(rng):
    image = np.zeros((70, 130), np.float32)
    image[28:42, 28:42] = rng.random((14, 14))
    c2 = encode(hmax1999(), np.stack([image, np.roll(image, 30, axis=1)]))
    assert_allclose(c2[0], c2[1], atol=1e-5)


def test_gradient_is_finite_on_black_and_matches_finite_differences(rng):
    image, direction = np.zeros((2, 40, 36))
    image[8:30, 10:28], direction[8:30, 10:28] = rng.random((2, 22, 18))
    weights = rng.normal(size=256)
    gradient = jax.jit(jax.grad(lambda x: hmax1999()(x) @ weights))

    def exact(x):
        return reference.hardwired_c2(reference.c1(x, "zero")) @ weights

    slope = (exact(image + 1e-6 * direction) - exact(image - 1e-6 * direction)) / 2e-6
    assert np.isfinite(gradient(image)).all()
    assert_allclose(jnp.vdot(gradient(image), direction), slope, rtol=2e-3)
    assert np.isfinite(gradient(0 * image)).all()


def test_jit_and_vmap_agree_with_encode(rng):
    images, model = rng.random((3, *SHAPE)), hmax1999()
    assert_allclose(jax.jit(jax.vmap(model))(images), encode(model, images), atol=1e-6)
    assert_allclose(jax.jit(model)(images[0]), model(images[0]), atol=1e-6)


def test_a_result_does_not_depend_on_its_batch(rng):
    images = rng.random((90, *SHAPE)) * 10.0 ** rng.integers(-6, 6, (90, 1, 1))
    together = encode(hmax1999(), images)
    assert_array_equal(encode(hmax1999(), images[::-1])[::-1], together)
    assert_array_equal(encode(hmax1999(), images[77:78])[0], together[77])
    assert encode(hmax1999(), images[:0]).shape == (0, 256)


@pytest.mark.parametrize("borders", ["zero", "inside"])
def test_padded_shapes_give_what_each_gives_alone(borders, rng):
    images = [rng.random(shape) for shape in [(65, 33), (96, 48), SHAPE, (80, 37)]]
    expected = [reference.hardwired_c2(reference.c1(image, borders)) for image in images]
    assert_allclose(encode(hmax1999(borders), images), expected, atol=1e-5)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda model: model(np.ones((29, 100))), "minimum size is 30 x 30"),
        (lambda model: model.layers(np.ones((64, 64, 3))), "colour axis"),
        (lambda model: encode(model, np.ones((2, 64, 64, 3))), "colour axis"),
        (lambda model: encode(model, np.ones((64, 64, 3))), "colour axis"),
        (lambda model: encode(model, np.ones((64, 64))), r"model\(image\)"),
        (lambda model: encode(model, np.ones((2, 8, 64))), "too small"),
        (lambda model: encode(model, [np.ones(SHAPE), np.full(SHAPE, np.nan)]), "Image 1 .* NaN"),
        (lambda model: encode(model, np.full((2, *SHAPE), [[[1]], [[np.inf]]])), "Image 1 .* NaN"),
        (lambda model: model.check_shape((5000, 5000)), "too large"),
        (lambda model: hmax1999("wrap"), "'zero' or 'inside'"),
    ],
)
def test_bad_input_is_explained(call, message):
    with pytest.raises(ValueError, match=message):
        call(hmax1999())


@pytest.mark.parametrize("fault", [np.nan, np.inf])
def test_one_bad_pixel_gives_no_finite_answer(fault, rng):
    image = rng.random((48, 48), np.float32)
    image[3, 40] = fault
    assert np.isnan(hmax1999()(image)).all()
    assert all(np.isnan(band).all() for band in hmax1999().c1(image))


def test_a_palette_image_is_read_as_its_greys(rng):
    indices, greys = rng.integers(256, size=(48, 48), dtype=np.uint8), rng.permutation(256)
    image = Image.fromarray(indices)
    image.putpalette(greys.repeat(3).tolist())
    expected = encode(hmax1999(), [greys[indices]])
    np.testing.assert_allclose(encode(hmax1999(), [image]), expected, atol=1e-6)
    np.testing.assert_allclose(hmax1999()(image), expected[0], atol=1e-6)
