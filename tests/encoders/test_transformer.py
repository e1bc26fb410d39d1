import pickle

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from skimage import data
from sklearn.base import clone
from sklearn.datasets import load_digits
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from cortex.encoders.transformer import HMAXTransformer
from cortex.errors import UserError
from cortex.model import encode
from cortex.stimuli import StimulusSet

SMALL = {"n_patches": 32, "patch_sizes": (4,), "size": 48}
IMAGES = np.array([data.camera()[43 * i :: 3, 200::3][:48, :48] for i in range(6)])


def with_reversed_palette(image):
    picture = Image.fromarray(255 - image)
    picture.putpalette(np.arange(256, dtype=np.uint8)[::-1].repeat(3).tobytes())
    return picture


@pytest.fixture(scope="module")
def fitted():
    return HMAXTransformer(**SMALL).fit(IMAGES[:3])


def test_it_gives_the_c2_of_patches_from_the_training_images_alone(fitted):
    c2 = fitted.transform(IMAGES)
    np.testing.assert_allclose(c2, encode(fitted.model_, IMAGES / 255), atol=1e-4)
    # A patch matches the image that it was cut from perfectly, and seldom any other.
    assert (c2[:3].max(axis=0) > 0.9999).all() and np.median(c2[3:].max(axis=0)) < 0.99


@pytest.mark.parametrize(
    "form",
    [
        lambda x: x.astype(np.int64),
        lambda x: x * 1e-9,
        lambda x: x.tolist(),
        lambda x: x[..., None],
        lambda x: x[:, None],
        lambda x: np.stack([x, x, x], axis=1),
        lambda x: np.stack([x, x, x, np.full_like(x, 255)], axis=-1),
        lambda x: [with_reversed_palette(one) for one in x],
        lambda x: [Image.fromarray(one).convert("CMYK") for one in x],
        lambda x: pd.DataFrame({"image": list(x)}, index=range(10, 16)),
    ],
)
def test_the_form_and_range_of_the_images_do_not_matter(fitted, form):
    np.testing.assert_allclose(fitted.transform(form(IMAGES)), fitted.transform(IMAGES), atol=1e-4)


def test_files_and_flat_rows_give_the_same(fitted, tmp_path):
    paths = [tmp_path / f"{i}.png" for i in range(6)]
    for image, path in zip(IMAGES, paths, strict=True):
        Image.fromarray(image).save(path)
    flat, colour = IMAGES.reshape(6, -1), IMAGES[..., None].repeat(3, -1).reshape(6, -1)
    cases = [(paths, None), (flat, None), (pd.DataFrame(flat), None), (colour, (48, -1, 3))]
    for X, shape in cases:
        found = HMAXTransformer(**SMALL, image_shape=shape).fit(X[:3]).transform(X)
        np.testing.assert_allclose(found, fitted.transform(IMAGES), atol=1e-4)


def test_mixed_sizes_are_resized_by_their_shorter_side_without_stretching(fitted):
    mixed = [data.camera()[100:128, 200:228], data.astronaut()[:96, 150:278]]
    grey = [mixed[0], mixed[1] @ [0.299, 0.587, 0.114]]
    resized = [
        np.asarray(Image.fromarray(np.float32(image)).resize(size, Image.Resampling.BILINEAR))
        for image, size in zip(grey, [(48, 48), (64, 48)], strict=True)
    ]
    np.testing.assert_allclose(fitted.transform(mixed), encode(fitted.model_, resized), atol=1e-4)


def test_it_clones_pickles_and_follows_its_seed(fitted):
    copy, expected = clone(fitted), fitted.transform(IMAGES)
    with pytest.raises(NotFittedError):
        copy.transform(IMAGES)
    np.testing.assert_array_equal(copy.fit(IMAGES[:3]).transform(IMAGES), expected)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(fitted)).transform(IMAGES), expected)
    other = copy.set_params(random_state=1).set_output(transform="pandas").fit(IMAGES[:3])
    assert list(other.transform(IMAGES))[-1] == "c2_side4_31"
    assert not np.allclose(other.transform(IMAGES), expected)


def test_a_grid_search_learns_digits():
    X, y = load_digits(n_class=3, return_X_y=True)
    pipeline = make_pipeline(HMAXTransformer(**SMALL), StandardScaler(), RidgeClassifier())
    search = GridSearchCV(pipeline, {"hmaxtransformer__n_images": [4, 30]}, cv=2)
    assert search.fit(X[:60], y[:60]).score(X[60:120], y[60:120]) > 0.8


@pytest.mark.parametrize(
    ("X", "settings", "message"),
    [
        (np.ones((2, 92 * 112)), {}, "no square image. Set image_shape"),
        (data.camera()[:72, 200:264].reshape(2, -1), {}, "images of 36 x 64 pixels"),
        (np.ones((2, 64)), {"image_shape": (5, 5)}, "do not fill"),
        ([], {}, "no images"),
        ("faces", {}, "must be a list"),
        (["missing.png"], {}, "missing.png"),
        ([IMAGES[0], IMAGES[0] * np.nan], {}, "Image 1 holds NaN"),
        (np.ones((2, 9, 9, 5)), {}, "Image 0 has shape"),
        ([np.dstack([IMAGES[0]] * 4)], {}, "transparent"),
        ([np.ones((2, 20_000))], {}, "Crop it"),
        (np.zeros((3, 48, 48)), {}, "No image has any contrast"),
    ],
)
def test_a_mistake_is_named(X, settings, message):
    with pytest.raises(UserError, match=message):
        HMAXTransformer(**SMALL | settings).fit(X)


def test_one_image_is_not_taken_for_flat_rows(fitted):
    with pytest.raises(UserError, match=r"Give \[image\]"):
        fitted.transform(data.camera()[:64, :64])


class OnShortRows(HMAXTransformer):
    """scikit-learn's checks have rows of 1 to 10 values, which this repeats to fill one shape."""

    def _stimuli(self, X, fitting):
        stimuli = super()._stimuli(X, fitting)
        rows = stimuli.source.images
        return StimulusSet.from_arrays(
            [np.resize(np.sin(np.float32(r)) ** 2, (48, 48)) for r in rows]
        )


@pytest.mark.slow
def test_scikit_learns_own_checks():
    check_estimator(OnShortRows(**SMALL, image_shape=(1, -1)), on_skip=None)
