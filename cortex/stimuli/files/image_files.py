"""Read one image file, upright and on a background, and bring it to a size."""

import logging
import math
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Literal

import numpy as np
from jaxtyping import Float
from PIL import Image

from cortex.errors import UserError
from cortex.stimuli.files.image_formats import Header, Shape, luma, read_header

MAX_FILE_PIXELS = 150_000_000
MIN_FILE_SIDE = 8
BLACK = 0.02
INK = 0.15  # how far ink may be from black or white. A printer's black, as RGB, is about 0.13
MIN_CONTRAST = 1e-6  # of the brightest value: above rounding error, and below one step in 16 bits

DECODER_LOGS = [logging.getLogger(n) for n in ("tifffile", "imagecodecs", "PIL.TiffImagePlugin")]
IGNORE_PILLOW = ("ignore", None, Warning, re.compile(r"PIL\."), 0)

Fit = Literal["none", "pad", "crop"]
Grey = Float[np.ndarray, "row col"]
Picture = Float[np.ndarray, "_ _ *_"]  # grey, or with a last axis of red, green and blue


class BadImage(UserError):
    """A file that cannot be used, and why."""

    def __init__(self, path: Path | str, reason: str) -> None:
        super().__init__(f"Cannot use the image {path}: {reason}.")
        self.reason = reason


def image_shape(path: Path) -> Shape:
    """The height and width that `read_image` will give, from the header alone."""
    with _opened(path) as header:
        return header.shape[::-1] if header.orientation in (5, 6, 7, 8) else header.shape


def read_image(path: Path, background: float | None = None, colour: bool = False) -> Picture:
    """The picture upright, in grey or with a last axis of RGB. White is 1.

    The grey `background` shows through transparent pixels. By default it is black, unless that
    would hide a drawing. A picture without any contrast is refused.
    """
    with _opened(path) as header:
        image, opacity = header.decode(colour)
        shown_on = ""
        if opacity is not None and opacity.min() < 1:
            if background is None:
                background = _background_that_shows(luma(image), opacity)
            opacity = opacity[..., None] if image.ndim == 3 else opacity
            image = opacity * image + (1 - opacity) * background
            shown_on = f" on a background of {background:g}"
        if is_blank(image):
            raise ValueError(f"it has no contrast{shown_on}")
    if colour and image.ndim == 2:
        image = np.repeat(image[..., None], 3, axis=-1)
    # EXIF's orientations 5 to 8 swap rows and columns, and all but 1 and 5 reverse some.
    image = image.swapaxes(0, 1) if header.orientation in (5, 6, 7, 8) else image
    image = image[::-1] if header.orientation in (3, 4, 7, 8) else image
    return image[:, ::-1] if header.orientation in (2, 3, 6, 7) else image


def is_blank(image: Picture) -> bool:
    """Whether every pixel has the same grey or colour. NaN or infinity is a `ValueError`."""
    if image.ndim == 3:
        return all([is_blank(channel) for channel in np.moveaxis(image, -1, 0)])  # noqa: C419
    lowest, highest = float(image.min()), float(image.max())
    if not math.isfinite(highest - lowest):
        raise ValueError("it holds NaN or infinite values")
    return highest - lowest <= MIN_CONTRAST * abs(highest)


def resized_shape(shape: Shape, size: int | None, fit: Fit = "none") -> Shape:
    """The shape with its shorter side at `size`, or its longer side if it is to be padded."""
    scale = 1 if size is None else size / (max(shape) if fit == "pad" else min(shape))
    return max(round(shape[0] * scale), 1), max(round(shape[1] * scale), 1)


def resize(image: Picture, size: int | None, fit: Fit = "none") -> Picture:
    """Resize with an anti-aliasing triangle filter, which cannot ring."""
    height, width = resized_shape((image.shape[0], image.shape[1]), size, fit)
    image = image.astype(np.float32, copy=False)
    if image.shape[:2] == (height, width):
        return image
    if image.ndim == 3:  # Pillow holds floats in one channel only
        return np.dstack([resize(channel, size, fit) for channel in np.moveaxis(image, -1, 0)])
    return np.asarray(Image.fromarray(image).resize((width, height), Image.Resampling.BILINEAR))


def cropped(image: Picture, shape: Shape) -> Picture:
    """The middle of the image, no larger than `shape`."""
    top, left = (max(image.shape[axis] - shape[axis], 0) // 2 for axis in (0, 1))
    return image[top : top + shape[0], left : left + shape[1]]


def centred(image: Picture, shape: Shape, background: float) -> Picture:
    """The middle of the image, cropped or padded to `shape`."""
    kept = cropped(image, shape)
    pads = [(spare // 2, spare - spare // 2) for spare in np.subtract(shape, kept.shape[:2])]
    return np.pad(kept, pads + [(0, 0)] * (kept.ndim - 2), constant_values=background)


def _background_that_shows(grey: Grey, opacity: Grey) -> float:
    """White for dark ink, mid-grey for dark and light ink together, and otherwise black.

    The tests are strict, so that a set of cut-out photographs all stay on black.
    """
    total = opacity.sum() or 1
    black, dark, light = (
        np.vdot(opacity, part) / total for part in (grey < BLACK, grey < INK, grey > 1 - INK)
    )
    if dark + light > 0.95 and min(dark, light) > 0.05:
        return 0.5
    return 1.0 if dark > 0.9 or black > 0.5 else 0.0


@contextmanager
def _opened(path: Path) -> Iterator[Header]:
    try:
        with _quiet_decoders(), path.open("rb") as stream:
            header = read_header(stream, path.suffix[1:].lower())
            height, width = header.shape
            if height * width > MAX_FILE_PIXELS:
                raise Image.DecompressionBombError
            if min(height, width) < MIN_FILE_SIDE:
                raise ValueError(f"it is too small, at {height} x {width} pixels")
            if header.several_frames:
                raise ValueError("it has several frames, and each needs a file of its own")
            yield header
    except Image.DecompressionBombError as error:
        raise BadImage(path, f"it is past the limit of {MAX_FILE_PIXELS:,} pixels") from error
    except Exception as error:  # decoders raise errors of every kind for a damaged file
        reason = getattr(error, "strerror", None) or str(error)
        with suppress(OSError):
            if not path.exists():
                reason = f"it is a link to {path.readlink()}, which leads nowhere"
        raise BadImage(path, reason) from error


@contextmanager
def _quiet_decoders() -> Iterator[None]:
    """Drop the decoders' warnings: we apply our own pixel limit and name damaged files ourselves.

    Each thread adds its own filters and removes them again. `warnings.catch_warnings` would
    restore the whole list, and so undo the filters of threads that are still decoding.
    """
    added: list[tuple[Any, Any]] = [(log.filters, _drop_record) for log in DECODER_LOGS]
    added.append((warnings.filters, IGNORE_PILLOW))
    for filters, ours in added:
        filters.insert(0, ours)
    try:
        yield
    finally:
        for filters, ours in added:
            if ours in filters:
                filters.remove(ours)


def _drop_record(_record: logging.LogRecord) -> bool:
    return False
