"""HMAX as a step of a scikit-learn pipeline."""

import math
import tempfile
from collections.abc import Iterator, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from jaxtyping import Float, Shaped
from PIL import Image, ImageOps
from pydantic import Field
from scipy.sparse import issparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from cortex.encoders.hmax_features import ClassPatches
from cortex.encoders.representation import represent
from cortex.errors import UserError
from cortex.model import HMAX, serre2007
from cortex.model.hmax import MAX_PIXELS
from cortex.settings import Settings, expanded
from cortex.stimuli import StimulusSet
from cortex.stimuli.files.image_files import Picture, image_shape, read_image, resize, resized_shape
from cortex.stimuli.sources import Rows, Source, with_channels
from cortex.store import Cache

# Rows are not taken for square if another width brings neighbouring pixels this much closer.
SMOOTHER = 0.8
ROWS_INSPECTED = 200

Given = Shaped[np.ndarray, "row col ..."] | Path


class HMAXTransformer(TransformerMixin, BaseEstimator):
    """Turns images into the C2 features of Serre et al. (2007).

    `fit` cuts S2 patches from the images that it is given, and `transform` gives each patch's best
    match in each image. `X` is a stack or a list of grey or RGB images, which may differ in size,
    or of paths to image files, or a table with one flattened image in each row.

    Attributes:
        n_patches: The number of features, shared out evenly over `patch_sizes`.
        patch_sizes: The sides of the patches, in C1 cells, which lie 5 pixels apart.
        size: Every image is resized, up or down, until its shorter side has this many pixels.
        image_shape: What a flat row is folded into: (height, width), or (height, width, 3) for
            colour. One entry may be -1. With None, rows must be square grey images.
        n_images: The patches come from this many of the images at most, chosen at random.
        random_state: Decides which images and which places the patches are cut from.
        patches_: After `fit`, an array of (patch, orientation, side, side) for each size.

    Examples:
        >>> digits = np.random.default_rng(0).random((3, 28 * 28))
        >>> HMAXTransformer(n_patches=6, patch_sizes=[4], size=48).fit_transform(digits).shape
        (3, 6)
    """

    def __init__(
        self,
        n_patches: int = 1000,
        *,
        patch_sizes: Sequence[int] = (4, 8, 12, 16),
        size: int = 128,
        image_shape: Sequence[int] | None = None,
        n_images: int = 200,
        random_state: int | np.random.RandomState | None = 0,
    ) -> None:
        self.n_patches = n_patches
        self.patch_sizes = patch_sizes
        self.size = size
        self.image_shape = image_shape
        self.n_images = n_images
        self.random_state = random_state

    def fit(self, X: Any, y: object = None) -> Self:
        """Cut the patches from `X`. The labels `y` play no part."""
        features = ClassPatches(
            n_patches=self.n_patches, patch_sizes=self.patch_sizes, n_images=self.n_images
        )
        for stale in ("patches_", "n_features_in_", "feature_names_in_"):
            self.__dict__.pop(stale, None)
        seed = check_random_state(self.random_state).randint(2**31 - 1)
        with tempfile.TemporaryDirectory() as folder:  # so that fitting leaves nothing on disk
            model = features.model(self._stimuli(X, fitting=True), seed, Cache(Path(folder)))
        self.patches_ = [np.asarray(group) for group in model.s2.patches]  # type: ignore[attr-defined]
        return self

    def transform(self, X: Any) -> Float[np.ndarray, "image patch"]:
        """Each image's C2 vector, from 0 to 1. It does not depend on the other images."""
        model = self.model_
        return represent(model, self._stimuli(X, fitting=False), description=None)["c2"].values

    @property
    def model_(self) -> HMAX:
        """The fitted model, for a look at its other layers."""
        check_is_fitted(self)
        return serre2007(self.patches_)

    def get_feature_names_out(self, input_features: object = None) -> np.ndarray:
        """A name for each column, such as `c2_side8_250` for column 250."""
        check_is_fitted(self)
        sides = [group.shape[-1] for group in self.patches_ for _ in group]
        return np.array([f"c2_side{side}_{unit}" for unit, side in enumerate(sides)], object)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "patches_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags

    def _stimuli(self, X: Any, fitting: bool) -> StimulusSet:
        framing = Framing(size=self.size, image_shape=self.image_shape)
        if isinstance(X, str | PathLike | Image.Image | Iterator):
            raise UserError(f"X must be a list of images or of files, not a {type(X).__name__}.")
        if isinstance(X, pd.DataFrame) and X.shape[1] == 1 and X.select_dtypes("number").empty:
            X = X.iloc[:, 0]  # a column of images or paths, as ColumnTransformer hands it on
        if not _is_table(X):
            return StimulusSet.of(_Resized(list(map(_checked, X, range(len(X)))), framing.size))
        if not (fitting or framing.image_shape or hasattr(self, "n_features_in_")):
            raise UserError(
                "X looks like one image, or like flat rows, but fit was given whole images. Give "
                "[image] for one image, or set image_shape for flat rows."
            )
        rows = validate_data(self, X, reset=fitting)
        if fitting and not framing.image_shape:
            _require_square(rows)
        images = _folded(rows, framing.image_shape or (math.isqrt(rows.shape[1]), -1))
        return StimulusSet.of(_Resized(list(map(_checked, images, range(len(rows)))), framing.size))


class Framing(Settings):
    """The limits on the transformer's `size` and `image_shape`."""

    size: int = Field(ge=38, le=4096)  # the largest filter has 37 pixels
    image_shape: tuple[int, ...] | None = Field(min_length=2, max_length=3)


class _Resized(Source):
    """Images that are enlarged only as they are read, since small ones grow hundreds of times."""

    def __init__(self, images: list[Given], size: int) -> None:
        if not images:
            raise UserError("There are no images.")
        self.images, self.size = images, size
        stored = [image_shape(one) if isinstance(one, Path) else one.shape for one in images]
        shapes = [resized_shape((shape[0], shape[1]), size) for shape in stored]
        for index, (height, width) in enumerate(shapes):
            if height * width > MAX_PIXELS:
                raise UserError(
                    f"Image {index} would be {height:,} x {width:,} pixels at size={size}, and the "
                    f"limit is {MAX_PIXELS:,} in all. Crop it, or lower size."
                )
        super().__init__(pd.DataFrame(index=pd.RangeIndex(len(images)).astype(str)), shapes)

    def read(self, rows: Rows, colour: bool) -> Iterator[Picture]:
        for one in self.content(rows):
            image = read_image(one) if isinstance(one, Path) else one.astype(float)
            # S1 ignores a gain, so there is no need to guess which value stands for white.
            image = image / (np.abs(image).max() or 1)
            yield resize(with_channels(image, colour), self.size)

    def content(self, rows: Rows) -> list[Given]:
        return [self.images[row] for row in rows]


def _is_table(X: Any) -> bool:
    """Whether the entries of `X` are rows of numbers, or else too flat to be images at all."""
    if isinstance(X, pd.DataFrame) or issparse(X) or not hasattr(X, "__iter__"):
        return True
    first = next(iter(X), "")
    return not isinstance(first, str | PathLike | Image.Image) and np.ndim(first) < 2


def _checked(given: Any, index: int) -> Given:
    """A file's path, or an array that is grey or has a last axis of RGB."""
    if isinstance(given, str | PathLike):
        return expanded(given)
    if isinstance(given, Image.Image):
        given = ImageOps.exif_transpose(given)
        if given.mode not in ("L", "F", "I", "I;16", "I;16B", "RGB"):
            given = given.convert("RGBA")
    image = np.asarray(given)
    if image.ndim == 3 and image.shape[0] in (1, 3) and image.shape[2] > 4:
        image = np.moveaxis(image, 0, -1)  # as PyTorch orders the axes
    if image.shape[2:] not in ((), (1,), (3,), (4,)) or image.ndim < 2 or not image.size:
        raise UserError(
            f"Image {index} has shape {image.shape}. Give (height, width) for grey, or "
            "(height, width, 3) for colour."
        )
    if image.dtype.kind not in "buif" or not np.isfinite(image).all():
        raise UserError(f"Image {index} holds NaN, infinity or other things than real numbers.")
    if image.shape[2:] == (4,) and not 0 < image[..., 3].min() == image[..., 3].max():
        raise UserError(f"Image {index} has transparent pixels. Paste it on a background first.")
    return image[..., 0] if image.shape[2:] == (1,) else image[..., :3] if image.ndim > 2 else image


def _folded(rows: Shaped[np.ndarray, "image pixel"], shape: tuple[int, ...]) -> np.ndarray:
    try:
        return rows.reshape(len(rows), *shape)
    except ValueError as error:
        raise UserError(
            f"A row has {rows.shape[1]:,} values, which do not fill image_shape={shape}."
        ) from error


def _require_square(rows: Shaped[np.ndarray, "image pixel"]) -> None:
    """Refuse rows that cannot be square images, or that plainly have another width."""
    n_pixels, side = rows.shape[1], math.isqrt(rows.shape[1])
    advice = "Set image_shape=(height, width), or (height, width, 3) for colour."
    if side**2 != n_pixels:
        raise UserError(f"X has rows of {n_pixels:,} values, which make no square image. {advice}")
    sample = rows[:: math.ceil(len(rows) / ROWS_INSPECTED)].astype(float)
    # At the true width, a step of that many places leads to the pixel just below.
    widths = [w for w in range(max(side // 3, 8), 3 * side) if not n_pixels % w and w < n_pixels]
    change = {w: np.abs(sample[:, w:] - sample[:, :-w]).mean() for w in widths}
    if side in change and change[best := min(widths, key=change.__getitem__)] < (
        SMOOTHER * change[side]
    ):
        raise UserError(
            f"X has rows of {n_pixels:,} values, which look like images of {n_pixels // best} x "
            f"{best} pixels rather than square ones. {advice}"
        )
