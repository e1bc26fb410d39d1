"""Encode many images, on every core or device."""

from collections.abc import Iterable, Iterator
from functools import cache

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, ArrayLike, Bool, Float, Int, Shaped

from cortex.batching import Function, batch_size, map_batches, stream
from cortex.model.hmax import HMAX, without_palette
from cortex.model.s2 import C1, Cells

Item = tuple[Float[Array, "row col"], Int[Array, "2"]]


def encode(
    model: HMAX, images: Iterable[Shaped[ArrayLike, "row col"]]
) -> Float[np.ndarray, "n unit"]:
    """The C2 vector of each image. Working memory does not grow with their number.

    `images` is one (n, height, width) array, or any iterable of images, which may differ in shape.
    To differentiate, use `jax.vmap(model)` instead.

    Examples:
        >>> from cortex.model import hmax1999
        >>> encode(hmax1999(), np.ones((3, 40, 50))).shape
        (3, 256)
    """
    if not isinstance(images, np.ndarray | jax.Array):
        row = np.dtype((np.float32, (model.s2.n_units,)))
        return np.fromiter(stream_layers(model, images, pad=True), row)
    if images.ndim != 3 or images.shape[-1] <= 4:
        raise ValueError(
            f"images must be grey, with shape (n, height, width), not {images.shape}. Remove a "
            "colour axis with images @ [0.299, 0.587, 0.114]; for one image, call model(image)."
        )
    model.check_shape(images.shape[1:])
    # Whole slices, because an accelerator outruns any Python loop over single images.
    size = batch_size(images.shape[1] * images.shape[2])
    starts, extents = range(0, len(images), size), np.full((size, 2), images.shape[1:], np.int32)
    slices = (np.asarray(images[start : start + size], np.float32) for start in starts)
    batches = (((part, extents[: len(part)]), size) for part in slices)
    results = map_batches(_joined(("c2",)), model, batches, autotune=True)
    c2 = np.empty((len(images), model.s2.n_units), np.float32)
    for start, (vectors, finite) in zip(starts, results, strict=True):
        _require_finite(finite.all(), start + finite.argmin())
        c2[start : start + size] = vectors
    return c2


def stream_layers(
    model: HMAX,
    images: Iterable[Shaped[ArrayLike, "row col"]],
    layers: tuple[str, ...] = ("c2",),
    pad: bool = False,
) -> Iterator[Float[np.ndarray, " cell"]]:
    """Yield each image's `layers` (of pixels, c1 and c2), flattened and joined, from one pass.

    With `pad`, similar shapes share one compiled program, and only C2 is as it would be without.
    """
    results = stream(_joined(layers), model, _items(model, images, pad), _pixels)
    for index, (vector, finite) in enumerate(results):
        _require_finite(finite, index)
        yield vector


def stream_c1(
    model: HMAX, images: Iterable[Shaped[ArrayLike, "row col"]], pad: bool = False
) -> Iterator[tuple[Float[np.ndarray, "orientation cell_row cell_col"], ...]]:
    """Yield each image's C1 maps, one per band."""
    for index, (maps, cells) in enumerate(stream(_c1, model, _items(model, images, pad), _pixels)):
        _require_finite(np.isfinite(maps[0]).all(), index)
        yield tuple(c1[:, :rows, :cols] for c1, (rows, cols) in zip(maps, cells, strict=True))


@cache  # the same function each time, so that it compiles once
def _joined(layers: tuple[str, ...]) -> Function:
    def respond(model: HMAX, item: Item) -> tuple[Float[Array, " cell"], Bool[Array, ""]]:
        image, extent = item
        c1 = model.c1(image, extent)
        maps = {"pixels": [image], "c1": c1, "c2": [model.c2(c1, extent)] if "c2" in layers else []}
        parts = [part.ravel() for name in layers for part in maps[name]]
        return jnp.concatenate(parts), jnp.isfinite(image).all()

    return respond


def _c1(model: HMAX, item: Item) -> tuple[C1, Cells]:
    return model.c1(*item), [band.cells(item[1]) for band in model.bands]


def _pixels(item: Item) -> int:
    return item[0].size


def _require_finite(finite: bool, index: int) -> None:
    if not finite:
        raise ValueError(f"Image {index} holds NaN or infinite values. Replace them with a grey.")


def _items(
    model: HMAX, images: Iterable[Shaped[ArrayLike, "row col"]], pad: bool
) -> Iterator[tuple[Float[np.ndarray, "row col"], Int[np.ndarray, "2"]]]:
    check_shape = cache(model.check_shape)  # even looking up a module's method is slow
    for given in images:
        # A copy, because a generator may hand over one buffer again and again.
        image = np.array(without_palette(given), np.float32)
        check_shape(image.shape)
        extent = np.array(image.shape, np.int32)
        yield (
            np.pad(image, [(0, padded_side(n) - n) for n in image.shape]) if pad else image,
            extent,
        )


def padded_side(side: int) -> int:
    """The next of 32, 48, 64, 96, 128, 192, ...: two sizes to an octave."""
    step = 2 ** max((side - 1).bit_length() - 2, 4)
    return -(-side // step) * step
