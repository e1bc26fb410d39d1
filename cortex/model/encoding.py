"""Encode many images, on every core or device."""

from collections.abc import Iterable, Iterator

import jax
import numpy as np
from jaxtyping import Array, ArrayLike, Float, Int, Shaped

from cortex.batching import stream
from cortex.model.hmax import HMAX
from cortex.model.s2 import C1, Cells

Item = tuple[Float[Array, "row col"], Int[Array, "2"]]


def encode(
    model: HMAX, images: Iterable[Shaped[ArrayLike, "row col"]]
) -> Float[np.ndarray, "n unit"]:
    """The C2 vector of each image. Working memory does not grow with their number.

    `images` is one (n, height, width) array, or any iterable of images, which may differ in shape.
    To differentiate, use `jax.vmap(model)` instead.

    >>> from cortex.model import hmax1999
    >>> encode(hmax1999(), np.ones((3, 40, 50))).shape
    (3, 256)
    """
    if isinstance(images, jax.Array):
        images = np.asarray(images)
    if isinstance(images, np.ndarray) and (images.ndim != 3 or images.shape[-1] <= 4):
        raise ValueError(
            f"images must be grey, with shape (n, height, width), not {images.shape}. Remove a "
            "colour axis with skimage.color.rgb2gray; for one image, call model(image)."
        )
    vectors = stream_c2(model, images, pad=not isinstance(images, np.ndarray))
    return np.fromiter(vectors, np.dtype((np.float32, (model.s2.n_units,))))


def stream_c2(
    model: HMAX, images: Iterable[Shaped[ArrayLike, "row col"]], pad: bool = False
) -> Iterator[Float[np.ndarray, " unit"]]:
    """Yield each image's C2 vector. With `pad`, similar shapes share one compiled program."""
    return stream(_c2, model, _items(model, images, pad), lambda item: item[0].size)


def stream_c1(
    model: HMAX, images: Iterable[Shaped[ArrayLike, "row col"]], pad: bool = False
) -> Iterator[tuple[Float[np.ndarray, "4 cell_row cell_col"], ...]]:
    """Yield each image's C1 maps, one per band."""
    for maps, cells in stream(_c1, model, _items(model, images, pad), lambda item: item[0].size):
        yield tuple(c1[:, :rows, :cols] for c1, (rows, cols) in zip(maps, cells, strict=True))


def _c2(model: HMAX, item: Item) -> Float[Array, " unit"]:
    return model(*item)


def _c1(model: HMAX, item: Item) -> tuple[C1, Cells]:
    return model.c1(*item), [band.cells(item[1]) for band in model.bands]


def _items(
    model: HMAX, images: Iterable[Shaped[ArrayLike, "row col"]], pad: bool
) -> Iterator[tuple[Float[np.ndarray, "row col"], Int[np.ndarray, "2"]]]:
    for index, given in enumerate(images):
        image = np.asarray(given, np.float32)
        model.check_shape(image.shape)
        if not np.isfinite(image).all():
            raise ValueError(
                f"Image {index} holds NaN or infinite values. Replace them with the background."
            )
        extent = np.array(image.shape, np.int32)
        yield (
            np.pad(image, [(0, padded_side(n) - n) for n in image.shape]) if pad else image,
            extent,
        )


def padded_side(side: int) -> int:
    """The next of 32, 48, 64, 96, 128, 192, ...: two sizes to an octave."""
    step = 2 ** max((side - 1).bit_length() - 2, 4)
    return -(-side // step) * step
