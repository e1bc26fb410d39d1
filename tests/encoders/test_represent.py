"""The one way from images to features."""

import numpy as np
import pytest
from PIL import Image

from cortex.encoders import Hardwired, HMAXEncoder, Pixels, represent
from cortex.errors import UserError
from cortex.model import encode, hmax1999
from cortex.stimuli import Folder, StimulusSet, invert, upright

IMAGES = np.random.default_rng(0).integers(256, size=(5, 48, 48), dtype=np.uint8)


def test_hmax_gives_the_models_own_c2_with_the_labels():
    stimuli = StimulusSet.from_arrays(IMAGES, identity="abcde").map(upright, invert)
    found = represent(hmax1999(), stimuli)
    inverted = found["c2"][found["transform"] == "invert"]
    np.testing.assert_allclose(inverted, encode(hmax1999(), IMAGES[:, ::-1, ::-1]), atol=1e-5)
    assert "".join(inverted["identity"].values) == "abcde"


@pytest.mark.parametrize("colour", [False, True])
def test_files_give_what_their_arrays_give(colour, tmp_path):
    Image.fromarray(rgb := np.dstack(IMAGES[:3])).save(tmp_path / "a.png")
    pixels = Pixels(size=None, colour=colour)
    found = represent(pixels, Folder(path=tmp_path, size=None))["pixels"]
    assert found.shape == (1, 48 * 48 * (3 if colour else 1))
    np.testing.assert_allclose(found, represent(pixels, [rgb])["pixels"], atol=1 / 255)


def test_an_interrupted_call_resumes_and_a_changed_image_is_encoded_anew(tmp_path, monkeypatch):
    seen, encode_pixels = [], Pixels.encode

    def counted(self, images, *rest):
        seen.append(len(images := list(images)))
        if seen == [2, 2]:
            raise KeyboardInterrupt
        return encode_pixels(self, images, *rest)

    monkeypatch.setattr("cortex.stimuli.sets.BLOCK_PIXELS", 128 * 128)
    monkeypatch.setattr(Pixels, "encode", counted)
    images = IMAGES.copy()
    with pytest.raises(KeyboardInterrupt):
        represent(Pixels(size=None), images, cache=tmp_path)
    represent(Pixels(size=None), images, cache=tmp_path)
    assert seen == [2, 2, 2, 1]
    images[4] = 0
    found = represent(Pixels(size=None), images, cache=tmp_path)
    assert seen == [2, 2, 2, 1, 1]
    np.testing.assert_allclose(found["pixels"], images.reshape(5, -1) / 255, atol=1e-6)


def test_a_users_transform_is_never_stale(tmp_path):
    gain = [1]
    stimuli = StimulusSet.from_arrays(IMAGES).map(lambda image: gain[0] * image)
    assert represent(Pixels(), stimuli, cache=tmp_path)["pixels"].max() > 0.5
    gain[0] = 0
    assert represent(Pixels(), stimuli, cache=tmp_path)["pixels"].max() == 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((Pixels(), IMAGES, "c2"), "no layer c2. Choose from pixels"),
        ((Pixels(), [IMAGES[0], IMAGES[1, :40]]), "one shape.*Crop or resize"),
        ((Hardwired(), IMAGES), r"no encoder. Give hmax1999\(\)"),
        ((Pixels(), StimulusSet.from_arrays(IMAGES).select([])), "no image"),
    ],
)
def test_a_mistake_is_named(arguments, message):
    with pytest.raises(UserError, match=message):
        represent(*arguments)


def test_a_label_may_have_a_layers_name():
    stimuli = StimulusSet.from_arrays(IMAGES, features="abcde")
    found = represent(lambda batch: batch[:, 0], stimuli)
    assert found["features"].shape == (5, 48) and "".join(found["features_label"].values) == "abcde"


def test_any_layer_can_be_the_output():
    encoder = HMAXEncoder(model=hmax1999()).replace(layer="pixels")
    np.testing.assert_allclose(represent(encoder, IMAGES)["pixels"], IMAGES.reshape(5, -1) / 255)
    assert encoder.n_units is None and not encoder.capabilities
    with pytest.raises(ValueError, match=r"no layer c4\. Choose from pixels, c1, c2"):
        encoder.replace(layer="c4")
