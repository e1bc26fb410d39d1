"""Read one image file as grey values."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from jaxtyping import Float
from PIL import ExifTags, Image, ImageOps

from cortex.errors import UserError

FORMATS = ("PNG", "JPEG", "TIFF", "BMP", "PPM", "WEBP", "GIF")
MAX_FILE_PIXELS = 150_000_000
MIN_FILE_SIDE = 8

# Below Pillow's own hard limit we apply ours, so its warning would only be noise.
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)


def image_shape(path: Path, size: int | None) -> tuple[int, int]:
    """The height and width that `read_image` will give, from the header alone."""
    with _opened(path) as image:
        # For a PNG, asking for EXIF data decodes the pixels, unless the header already had it.
        in_header = image.format != "PNG" or "exif" in image.info
        turned = in_header and image.getexif().get(ExifTags.Base.Orientation, 1) in (5, 6, 7, 8)
        # Pillow turns a TIFF's size by itself.
        width, height = image.size[::-1] if turned and image.format != "TIFF" else image.size
    return _resized(height, width, size)


def read_image(path: Path, size: int | None, background: float) -> Float[np.ndarray, "row col"]:
    """The picture upright and grey, its shorter side resized to `size` unless that is None."""
    with _opened(path) as image:
        ImageOps.exif_transpose(image, in_place=True)
        grey = _grey(image, background)
        if not np.isfinite(grey).all():
            raise ValueError("it holds NaN or infinite values")
    return resize(grey, size)


def resize(grey: Float[np.ndarray, "_ _"], size: int | None) -> Float[np.ndarray, "row col"]:
    """Resize the shorter side with an anti-aliasing triangle filter, which cannot ring."""
    height, width = _resized(grey.shape[0], grey.shape[1], size)
    image = Image.fromarray(grey.astype(np.float32, copy=False))
    return np.asarray(image.resize((width, height), Image.Resampling.BILINEAR))


def _resized(height: int, width: int, size: int | None) -> tuple[int, int]:
    scale = 1 if size is None else size / min(height, width)
    return round(height * scale), round(width * scale)


def _grey(image: Image.Image, background: float) -> Float[np.ndarray, "row col"]:
    if image.mode == "F":
        return np.asarray(image)
    if image.mode.startswith("I"):
        # Pillow's own conversions would clip these to 255.
        values = np.asarray(image, np.float32)
        return np.where(values == image.info.get("transparency"), background, values / 65535)
    if not image.has_transparency_data:
        colour = image if image.mode in ("L", "RGB") else image.convert("RGB")
        return np.asarray(colour.convert("F")) / 255
    rgba = image.convert("RGBA")
    opacity = np.asarray(rgba.getchannel("A"), np.float32) / 255
    return opacity * np.asarray(rgba.convert("F")) / 255 + (1 - opacity) * background


@contextmanager
def _opened(path: Path) -> Iterator[Image.Image]:
    try:
        # Given a path, Pillow maps a plain TIFF into memory, and scrambles it if it is turned.
        with path.open("rb") as file, Image.open(file, formats=FORMATS) as image:
            if image.width * image.height > MAX_FILE_PIXELS:
                raise ValueError(f"it has more than the limit of {MAX_FILE_PIXELS:,} pixels")
            if min(image.size) < MIN_FILE_SIDE:
                raise ValueError(f"it is too small, at {image.height} x {image.width} pixels")
            # A camera's JPEG often carries previews as extra frames.
            if image.format != "MPO" and getattr(image, "is_animated", False):
                raise ValueError("it has several frames, and each needs a file of its own")
            yield image
    except Image.UnidentifiedImageError as error:
        raise UserError(f"Cannot identify {path}: it is damaged or no image. Remove it.") from error
    except (OSError, ValueError, SyntaxError, EOFError, Image.DecompressionBombError) as error:
        raise UserError(f"Cannot use the image {path}: {error}. Repair or remove it.") from error
