"""What each image format's header says, and which library decodes its pixels.

Pillow cuts deep colour to 8 bits and opens only some kinds of TIFF. So imagecodecs decodes PNG
files and, through tifffile, TIFF files. Pillow reads the rest.
"""

import math
import os
import re
import struct
from collections.abc import Callable
from functools import cache, partial
from itertools import islice
from typing import BinaryIO, NamedTuple

import imagecodecs
import numpy as np
import tifffile
from jaxtyping import Float, Int, Shaped
from PIL import ExifTags, Image, features
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC

PILLOW_FORMATS = ("PNG", "JPEG", "BMP", "PPM", "GIF", "TIFF", "WEBP", "AVIF")
SUFFIXES = "avif bmp gif jfif jpe jpeg jpg pbm pgm png pnm ppm tif tiff webp".split()  # noqa: SIM905
RAW_SUFFIXES = "3fr arw cr2 cr3 crw dng iiq nef nrw orf pef raf rw2 rwl sr2 srw x3f".split()  # noqa: SIM905
# Photographs that we cannot decode: the format's name for each suffix.
UNSUPPORTED = {
    **dict.fromkeys(("heic", "heif", "hif"), "HEIC"),
    **dict.fromkeys(("jp2", "j2k", "jpf", "jpx"), "JPEG 2000"),
    **dict.fromkeys(RAW_SUFFIXES, "camera RAW"),
    "jxl": "JPEG XL",
    "jxr": "JPEG XR",
}
LUMA = np.array([0.299, 0.587, 0.114], np.float32)  # ITU-R 601, as in Pillow

Shape = tuple[int, int]


class Pixels(NamedTuple):
    """A picture as it is stored, not yet turned or put on a background. White is 1."""

    values: Float[np.ndarray, "row col *rgb"]
    opacity: Float[np.ndarray, "row col"] | None = None


class Header(NamedTuple):
    """What a file says of its picture. `decode(colour)` gives RGB only if asked and stored."""

    shape: Shape
    orientation: int
    several_frames: bool
    decode: Callable[[bool], Pixels]


def read_header(stream: BinaryIO, suffix: str) -> Header:
    """The header of an open file. Its content decides the format, since suffixes are often wrong.

    A damaged file may raise any exception.
    """
    start = stream.read(12)
    stream.seek(0)
    unsupported = UNSUPPORTED.get("heic" if start[4:11] == b"ftyphei" else suffix)
    # Most RAW files would open as a TIFF, and give their thumbnail.
    if suffix not in RAW_SUFFIXES:
        try:
            is_tiff = start[:2] in (b"II", b"MM") and not unsupported
            return _tiff(stream) if is_tiff else _pillow(stream)
        except Image.UnidentifiedImageError:
            if not unsupported:
                raise ValueError("it is damaged or no image") from None
    raise ValueError(f"{unsupported} is not supported. Convert it to PNG or JPEG")


@cache
def decoder_versions() -> str:
    """The versions of the libraries that decode and resize images, for cache keys."""
    # Pillow can be built against other releases of its codecs than those in its wheels.
    codecs = ("jpg", "libjpeg_turbo", "libtiff", "webp", "avif")
    pillow = [f"{name}-{features.version(name)}" for name in ("pil", *codecs)]
    return ", ".join([*pillow, f"tifffile-{tifffile.__version__}", str(imagecodecs.version())])


def luma(values: Shaped[np.ndarray, "row col *rgb"]) -> Shaped[np.ndarray, "row col"]:
    """The grey of a picture that may be in colour."""
    if values.ndim == 2:
        return values
    # A channel at a time, since a matrix product would first copy all three as floats.
    grey = values[..., 0] * LUMA[0]
    for channel in (1, 2):
        grey += values[..., channel] * LUMA[channel]
    return grey


def _pillow(stream: BinaryIO) -> Header:
    """A file that Pillow can identify."""
    image = Image.open(stream, formats=PILLOW_FORMATS)
    # A camera's JPEG often carries previews as extra frames.
    several = image.format not in ("MPO", "TIFF") and getattr(image, "is_animated", False)
    decode = partial(_decode_with_pillow, image)
    if image.format == "PNG":
        if image.mode != "P":  # a palette has 8 bits, and Pillow is quicker with it
            decode = partial(_decode_png, stream)
        _find_late_exif(stream, image)
    elif image.format == "PPM" and image.mode != "F":
        decode = partial(_decode_netpbm, stream, image)
    # Pillow turns a TIFF by itself.
    orientation = 1 if image.format == "TIFF" else _orientation(image)
    return Header((image.height, image.width), orientation, several, decode)


def _orientation(image: Image.Image) -> int:
    if not {"exif", "xmp", "Raw profile type exif"} & image.info.keys():
        return 1
    try:
        # The method for PNG files would decode the pixels in search of more tags.
        return Image.Image.getexif(image).get(ExifTags.Base.Orientation, 1)
    except (SyntaxError, ValueError, struct.error):  # viewers show such a picture as it is stored
        return 1


def _decode_with_pillow(image: Image.Image, colour: bool) -> Pixels:
    if image.mode == "F":
        return Pixels(np.asarray(image))
    opacity = None
    if image.has_transparency_data:
        image = image.convert("RGBA")
        opacity = np.asarray(image.getchannel("A"), np.float32) / 255
    if image.mode not in ("L", "RGB"):
        image = image.convert("RGB")
    wanted = image if colour or image.mode == "L" else image.convert("F")
    return Pixels(np.asarray(wanted, np.float32) / 255, opacity)


def _find_late_exif(stream: BinaryIO, image: Image.Image) -> None:
    """A PNG file's EXIF data may follow its pixels, where Pillow looks only on decoding them."""
    stream.seek(image.tile[0][2] - 8)  # type: ignore[attr-defined]
    while len(chunk := stream.read(8)) == 8 and chunk[4:] != b"IEND":
        length = int.from_bytes(chunk[:4])
        if chunk[4:] == b"eXIf":
            image.info["exif"] = stream.read(length)
            return
        stream.seek(length + 4, os.SEEK_CUR)


def _decode_png(stream: BinaryIO, colour: bool) -> Pixels:
    stream.seek(0)
    try:
        samples = imagecodecs.png_decode(stream.read())
    except imagecodecs.PngError as error:
        raise ValueError("it is damaged or truncated") from error
    return _pixels(samples, 256**samples.itemsize - 1, colour)


def _decode_netpbm(stream: BinaryIO, image: Image.Image, colour: bool) -> Pixels:
    """PBM, PGM or PPM: bare samples after a header, which Pillow has parsed."""
    decoder, _, offset, arguments = image.tile[0]  # type: ignore[attr-defined]
    shape = (image.height, image.width, len(image.getbands()))
    white = arguments[-1] if isinstance(arguments, tuple) else 65535 if image.mode == "I" else 255
    stream.seek(offset - 1)
    separator, body = stream.read(1), stream.read()
    if decoder != "ppm_plain":
        dtype = np.dtype("u1" if white < 256 else ">u2")
        row = math.ceil(image.width / 8) if image.mode == "1" else math.prod(shape[1:])
        if len(body) < (size := image.height * row * dtype.itemsize):
            raise ValueError("it is truncated")
        # A final newline is harmless. Bytes added elsewhere shift the pixels after them.
        if body[size:].strip() or (body[size:] and separator + body[:1] == b"\r\n"):
            raise ValueError(
                "it is longer than its header says. It may hold several images, or have been "
                "copied as text, which changes line endings"
            )
    if image.mode not in ("L", "I", "RGB"):
        return _decode_with_pillow(image, colour)
    if decoder == "ppm_plain":
        samples = np.array(re.sub(rb"#.*", b"", body).split(), np.uint16)
    else:
        samples = np.frombuffer(body[:size], dtype)
    return _pixels(samples.reshape(shape), white, colour)


def _tiff(stream: BinaryIO) -> Header:
    file = tifffile.TiffFile(stream)
    if not file.pages:
        raise ValueError("it is damaged or truncated")
    page = file.pages.first
    is_grey = page.photometric in (PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.MINISWHITE)
    several = (
        # A page of reduced size is a thumbnail.
        any(not other.aspage().is_reduced for other in islice(file.pages, 1, 32))
        # These writers can put a whole stack behind one page.
        or ((file.is_imagej or file.is_stk or file.is_shaped) and file.series[0].size > page.size)
        or page.imagedepth > 1
        or (is_grey and page.samplesperpixel > 2)
    )
    # tifffile leaves other colour spaces, such as CMYK, as they are stored.
    is_rgb = page.photometric in (PHOTOMETRIC.RGB, PHOTOMETRIC.PALETTE) or (
        page.photometric == PHOTOMETRIC.YCBCR and page.compression == COMPRESSION.JPEG
    )
    if page.compression not in tifffile.TIFF.DECOMPRESSORS or not (is_grey or is_rgb):
        return _pillow(stream)._replace(several_frames=several)
    shape, orientation = (page.imagelength, page.imagewidth), page.tags.valueof("Orientation", 1)
    return Header(shape, orientation, several, partial(_decode_tiff, page))


def _decode_tiff(page: tifffile.TiffPage, colour: bool) -> Pixels:
    # A JPEG decoder would make up the missing part.
    end = max(map(sum, zip(page.dataoffsets, page.databytecounts, strict=False)))
    if page.compression != COMPRESSION.NONE and end > page.parent.filehandle.size:
        raise ValueError("it is truncated")
    samples = page.asarray()
    samples = np.atleast_3d(np.moveaxis(samples, 0, -1) if page.axes.startswith("S") else samples)
    # Samples of unequal depths, as in RGB 565, arrive scaled to 8 bits.
    bits = page.bitspersample if isinstance(page.bitspersample, int) else 8
    n_colours = 3 if page.photometric in (PHOTOMETRIC.RGB, PHOTOMETRIC.YCBCR) else 1
    samples, extras = samples[..., :n_colours], samples[..., n_colours:]
    if page.photometric == PHOTOMETRIC.PALETTE:
        palette = np.asarray(page.colormap, np.float32).T
        # Pillow, among others, stores 8-bit colours in the upper byte alone.
        palette /= 65535 if (palette % 256).any() else 255 * 256
        values = (palette if colour else palette @ LUMA)[samples[..., 0].astype(np.uint16)]
    else:
        values = _pixels(*_from_black(samples, bits), colour).values
    # An extra channel is opacity only if the file says so.
    extra = next(iter(page.extrasamples), EXTRASAMPLE.UNSPECIFIED)
    opacity = _pixels(*_from_black(extras[..., 0], bits), colour).values if extra else None
    if opacity is not None and extra == EXTRASAMPLE.ASSOCALPHA:  # the colours were multiplied by it
        values = (values.T / np.where(opacity > 0, opacity, 1).T).T
    return Pixels(1 - values if page.photometric == PHOTOMETRIC.MINISWHITE else values, opacity)


def _from_black(
    samples: Shaped[np.ndarray, "*shape"], bits: int
) -> tuple[Shaped[np.ndarray, "*shape"], float]:
    """Samples of any type with black at 0, and their value for white."""
    if samples.dtype.kind == "i":
        black = _signed_black(samples, bits)
        return np.maximum(samples.astype(float) - black, 0), 2 ** (bits - 1) - 1 - black
    return samples, 1 if samples.dtype.kind == "f" else 2**bits - 1


def _signed_black(samples: Int[np.ndarray, "*shape"], bits: int) -> float:
    """Some programs count up from the lowest integer. Others count from 0, give or take noise."""
    # A percentile, so that a few stray pixels decide nothing.
    darkest, lowest = float(np.percentile(samples, 1)), -(2 ** (bits - 1))
    return lowest if darkest < lowest / 8 else min(darkest, 0)


def _pixels(samples: Shaped[np.ndarray, "row col *channel"], white: float, colour: bool) -> Pixels:
    """Split the channels, which are grey or RGB and then perhaps opacity."""
    samples = np.atleast_3d(samples)
    scaled = partial(np.divide, dtype=np.float32)
    opacity = scaled(samples[..., -1], white) if samples.shape[-1] in (2, 4) else None
    values = samples[..., 0] if samples.shape[-1] < 3 else samples[..., :3]
    return Pixels(scaled(values if colour else luma(values), white), opacity)
