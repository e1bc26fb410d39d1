"""The oval and matching, on rendered faces and on photographs."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from skimage import data

from cortex.encoders import Pixels, represent
from cortex.errors import UserError
from cortex.stimuli import Cars, Faces, Folder
from cortex.stimuli.files.image_formats import LUMA
from cortex.stimuli.masks import oval
from cortex.store.pictures import eight_bit
from cortex.studies import ClassSpecificity, Fisher, Stimuli
from cortex.tallies import report, tallying

MASKED = Faces(size=48, mask="oval", match="contrast", match_sd=0.18)


def mean_and_sd(image, weights):
    levels = eight_bit(image) @ LUMA if image.ndim == 3 else eight_bit(image)
    mean = np.average(levels, weights=weights)
    return mean, np.average((levels - mean) ** 2, weights=weights) ** 0.5


@pytest.fixture
def photographs(tmp_path):
    Image.fromarray(data.astronaut()[:256:4, 130:322:4]).save(tmp_path / "a.png")
    Image.fromarray(data.camera()[::8, :384:8] // 3).save(tmp_path / "b.png")
    return tmp_path


def test_the_oval_is_soft_and_the_same_upside_down():
    for shape in (48, 48), (49, 49), (112, 92):
        opacity = oval(shape, 1.0)
        assert_array_equal(opacity, opacity[::-1, ::-1])
        assert opacity.max() == 1
        assert not (opacity[0].any() or opacity[:, 0].any())
        assert np.abs(np.diff(opacity)).max() < 0.9


def test_a_mask_chooses_background_and_scale_unless_they_are_given():
    assert (MASKED.background, MASKED.scale, MASKED.on_black) == (0.5, 1.6, False)
    own = MASKED.replace(background=0, scale=1)
    assert (own.background, own.scale, own.on_black) == (0, 1, True)
    assert MASKED.replace(mask="none").background == 0
    assert Fisher(stimulus=MASKED).stimulus.background == 0.5
    others = ClassSpecificity(stimulus={"mask": "oval"}).others
    assert {objects.background for objects in others.values()} == {0.5}


@pytest.mark.slow
def test_distinctive_faces_fill_the_oval_with_any_expression(rng):
    faces = Faces(size=48, mask="oval", spread=2, hair=True)
    people, expression = faces.sample(rng, 280), np.arange(280) % 7
    black, white = (
        faces.images(people, faces.scene(background=grey, expression=expression)) for grey in (0, 1)
    )
    assert_allclose(white - black - (1 - oval((48, 48), 1.0)), 0, atol=1e-5)


def test_masked_faces_match_after_clipping_whoever_else_is_drawn(rng):
    people = MASKED.sample(rng, 8)
    shown = list(MASKED.show(MASKED.shots(people)))
    opacity = oval((48, 48), 1.0)
    assert any(one.clipped for one in shown)
    assert not any(one.unfilled for one in shown)
    for one in shown:
        assert_allclose(mean_and_sd(one.image, opacity), [127.5, 0.18 * 255], atol=0.6)
        assert_array_equal(one.image[opacity == 0], 0.5)
    assert_array_equal(MASKED.images(people[3]), shown[3].image)


def test_the_oval_moves_with_the_head_and_a_profile_is_reported(rng):
    person = MASKED.sample(rng, 1)[0]
    here, moved = MASKED.images(person, MASKED.scene(x=np.array([0, 0.25])))
    assert np.abs(np.roll(here, 6, axis=1) - moved).mean() < 1e-3
    with tallying() as tallies:
        MASKED.images(person, MASKED.scene(yaw=np.array([0, 90])))
    assert "outline shows inside the oval in 1 of the 2 images" in report(tallies)[1]


def test_an_export_lists_each_images_clipping(tmp_path):
    study = Stimuli(stimulus=MASKED, n_identities=2, views=[0], cache_dir=tmp_path)
    result = study.result()
    assert (result.table["clipped"] > 0).all()
    assert "clipped in 2 of the 2 images" in result.data.attrs["summary"]


def test_luminance_shifts_an_objects_greys_and_leaves_the_background(rng):
    picture, coverage = rng.uniform(0.1, 0.3, (16, 16)), np.zeros((16, 16))
    coverage[4:12, 4:12], coverage[3, 4:12] = 1, 0.25
    image, clipped, _ = Cars(match="luminance").present(picture, coverage, 0, is_cut_out=True)
    assert_allclose(np.average(image, weights=coverage), 0.5, atol=1e-5)
    assert np.ptp((image - picture)[coverage == 1]) < 1e-6
    assert clipped == 0 == image[coverage == 0].max()


@pytest.mark.parametrize("colour", [False, True])
@pytest.mark.parametrize("mask", ["none", "oval"])
def test_photographs_match_without_their_padding(photographs, mask, colour):
    folder = Folder(path=photographs, size=64, fit="pad", mask=mask, match="contrast", match_sd=0.3)
    weights = np.pad(np.ones((64, 48)), ((0, 0), (8, 8)))
    weights *= oval((64, 64), 1.0) if mask == "oval" else 1
    for image in folder.as_set().read(colour):
        assert_allclose(mean_and_sd(image, weights), [127.5, 0.3 * 255], atol=0.6)
        assert_array_equal(image[weights == 0], 0.5 if mask == "oval" else 0)


def test_clipping_is_reported_from_the_cache_too(photographs, tmp_path_factory, monkeypatch):
    folder = Folder(path=photographs, size=None, match="contrast", match_sd=0.3)
    cache = tmp_path_factory.mktemp("cache")
    with tallying() as fresh:
        represent(Pixels(), folder.as_set(), cache=cache)
    monkeypatch.setattr(Folder, "read", None)
    with tallying() as cached:
        represent(Pixels(), folder.as_set(), cache=cache)
    assert "clipped in 2 of the 2 images" in report(fresh)[0]
    assert report(cached) == report(fresh)


def test_a_photograph_that_cannot_be_matched_is_named_or_skipped(photographs):
    pixels = np.full((64, 48), 90, np.uint8)
    pixels[0, 0] = 0  # outside the oval
    Image.fromarray(pixels).save(photographs / "flat.png")
    folder = Folder(path=photographs, size=None, mask="oval", match="contrast")
    with pytest.raises(UserError, match=r"flat\.png: it cannot reach"):
        list(folder.as_set())
    kept = represent(Pixels(), folder.replace(on_error="skip").as_set())
    assert pd.Index(kept["image"]).tolist() == ["a.png", "b.png"]


@pytest.mark.parametrize(
    ("words", "reason"),
    [
        ("stimulus=cars stimulus.mask=oval", "Cars has no face"),
        ("stimulus=cars stimulus.display=thatcher", "where the eyes"),
        ("stimulus.mask=oval stimulus.display=outline", "hides all"),
        ("stimulus.match=contrast stimulus.match_mean=0.9 stimulus.match_sd=0.4", "only 0.3"),
        ("stimulus.display=low_pass stimulus.display_cutoff=65", "at most 64 cycles"),
    ],
)
def test_what_cannot_be_shown_is_refused(study, words, reason):
    with pytest.raises(UserError, match=reason):
        study(f"+experiment=stimuli {words}")
