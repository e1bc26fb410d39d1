"""Labelled sets of images, and their transforms."""

import numpy as np
import pytest

from cortex.errors import UserError
from cortex.stimuli import Faces, StimulusSet, invert, mirror, upright

IMAGES = np.random.default_rng(0).random((3, 4, 5), np.float32)
SET = StimulusSet.from_arrays(IMAGES, identity=[7, 7, 8], view=[0, 30, 0])


@pytest.mark.parametrize("kind", [np.uint8, np.uint16])
def test_the_largest_unsigned_integer_is_white(kind):
    (image,) = StimulusSet.from_arrays(np.array([[[0, np.iinfo(kind).max]]], kind))
    np.testing.assert_array_equal(image, [[0, 1]])


@pytest.mark.parametrize(
    ("which", "rows"),
    [([2, 0, 0], [2, 0, 0]), (slice(1, 3), [1, 2]), (SET.labels.view == 0, [0, 2]), (1, [1])],
)
def test_a_selection_keeps_images_and_labels_together(which, rows):
    chosen = SET.select(which)
    np.testing.assert_array_equal(list(chosen), IMAGES[rows])
    assert chosen.labels["identity"].tolist() == ["778"[row] for row in rows]


def test_transforms_compose_in_order_and_are_labelled():
    mapped = SET.select([1]).map(upright, invert).map(upright, mirror)
    image = IMAGES[1]
    expected = [image, image[:, ::-1], image[::-1, ::-1], image[::-1]]
    np.testing.assert_array_equal(list(mapped), expected)
    assert mapped.labels["transform"].iloc[-1] == "invert mirror"
    assert mapped.labels.index.is_unique and set(mapped.labels["view"]) == {30}


def test_a_transform_may_write_into_its_image_but_not_reshape_it():
    _, untouched = SET.select([0]).map(lambda image: np.negative(image, out=image), upright)
    np.testing.assert_array_equal(untouched, IMAGES[0])
    with pytest.raises(UserError, match="must keep the shape"):
        list(SET.map(np.transpose))


def test_a_rendered_set_has_the_classs_images(rng):
    faces = Faces(size=48)
    identities, scene = faces.sample(rng, 2)[:, None], faces.scene(yaw=np.array([0.0, 30.0]))
    stimuli = faces.as_set(identities, scene)
    np.testing.assert_allclose(
        list(stimuli), faces.images(identities, scene).reshape(4, 48, 48), atol=1e-6
    )
    assert stimuli.labels["view"].tolist() == [0, 30, 0, 30]
    assert stimuli.labels["identity"].astype(str).tolist() == list("1122")


@pytest.mark.parametrize(
    ("images", "labels", "message"),
    [
        (IMAGES, {"identity": "ab"}, "identity must have a value for each of the 3"),
        (IMAGES[0], {}, r"has shape \(5,\)"),
        (np.zeros((1, 3, 8, 8)), {}, r"\(height, width, 3\) for colour"),
        (255 * IMAGES, {}, "Scale it to run from 0 to 1"),
        (np.nan * IMAGES, {}, "NaN"),
        ([], {}, "no images"),
    ],
)
def test_bad_arrays_are_named(images, labels, message):
    with pytest.raises(UserError, match=message):
        StimulusSet.from_arrays(images, **labels)
