import struct
import warnings
import zlib

import imagecodecs
import numpy as np
import pytest
import tifffile
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image, ImageOps
from skimage import data

from cortex.errors import UserError
from cortex.stimuli import Folder
from cortex.stimuli.files.image_files import DECODER_LOGS, BadImage, image_shape, read_image
from cortex.stimuli.files.image_formats import decoder_versions
from cortex.stimuli.natural import natural_photographs
from tools import make_photographs_asset

PIXELS = data.camera()[100:180:2, 200:320:2]
GREY = Image.fromarray(PIXELS)
RGB = data.astronaut()[100:180:2, 200:320:2]
STROKE = np.broadcast_to(np.arange(60) % 20 < 5, (40, 60))


def chunk(kind, content):
    """One chunk of a PNG file."""
    return struct.pack(">I", len(content)) + kind + content + zlib.crc32(kind + content).to_bytes(4)


@pytest.mark.parametrize(
    ("name", "image"),
    [
        *((f"grey.{suffix}", GREY) for suffix in ("png", "TIF", "bmp", "pgm", "gif", "webp")),
        *((f"{mode}.png", GREY.convert(mode)) for mode in ("RGB", "RGBA", "LA", "P")),
        *((f"{mode}.tif", GREY.convert(mode)) for mode in ("RGB", "RGBA", "LA", "P")),
        ("cmyk.tif", GREY.convert("CMYK")),
        *(
            (f"deep.{s}", Image.fromarray(PIXELS.astype(np.uint16) * 257))
            for s in ("png", "tif", "pgm")
        ),
        ("float.tif", Image.fromarray(PIXELS.astype(np.float32) / 255)),
    ],
)
def test_one_picture_reads_the_same_however_it_is_stored(name, image, tmp_path):
    image.save(tmp_path / name, lossless=True)
    assert_allclose(read_image(tmp_path / name), PIXELS / 255, atol=1e-6)


@pytest.mark.parametrize("suffix", ["png", "jpg", "tif", "deep.tif", "webp", "avif"])
def test_exif_orientation_is_applied(suffix, tmp_path):
    exif, path = Image.Exif(), tmp_path / f"turned.{suffix}"
    stored = Image.fromarray(PIXELS.astype(np.uint16) * 257) if "deep" in suffix else GREY
    for exif[274] in range(1, 9):
        GREY.save(tmp_path / "plain.png", exif=exif)
        stored.save(path, exif=exif, **{} if "tif" in suffix else {"quality": 100})
        expected = np.asarray(ImageOps.exif_transpose(Image.open(tmp_path / "plain.png"))) / 255
        assert_allclose(read_image(path), expected, atol=0.04)
        assert image_shape(path) == expected.shape


def test_deep_colour_keeps_every_bit(tmp_path, rng):
    faint = rng.integers(1024, size=(20, 30, 4)).astype(np.uint16)  # a 10-bit camera
    grey, opacity = faint[..., :3] @ [0.299, 0.587, 0.114] / 65535, faint[..., 3] / 65535
    colour = {"photometric": "rgb", "compression": "lzw"}
    imagecodecs.imwrite(tmp_path / "rgb.png", faint[..., :3].copy())
    imagecodecs.imwrite(tmp_path / "rgba.png", faint)
    tifffile.imwrite(tmp_path / "rgb.tif", faint[..., :3], **colour)
    tifffile.imwrite(tmp_path / "rgba.tif", faint, extrasamples=["unassalpha"], **colour)
    tifffile.imwrite(tmp_path / "planes.tif", faint.transpose(2, 0, 1)[:3] / 65535, **colour)
    tifffile.imwrite(tmp_path / "unused.tif", faint, extrasamples=["unspecified"], **colour)
    tifffile.imwrite(tmp_path / "signed.tif", (faint[..., :3] - 32768).view(np.int16), **colour)
    with tifffile.TiffWriter(tmp_path / "thumbnail.tif") as file:
        file.write(faint[..., :3], **colour)
        file.write(faint[::2, ::2, :3], subfiletype=1, **colour)
    for path in tmp_path.iterdir():
        expected = opacity * grey + (1 - opacity) * 0.5 if "rgba" in path.name else grey
        assert_allclose(read_image(path, 0.5), expected, atol=1e-6, err_msg=path.name)


def test_one_bit_files_are_black_and_white(tmp_path):
    for suffix in ("png", "tif", "bmp", "pbm"):
        Image.fromarray(PIXELS > 99).save(tmp_path / f"bits.{suffix}")
        assert_allclose(read_image(tmp_path / f"bits.{suffix}"), PIXELS > 99)


@pytest.mark.parametrize(
    ("fit", "size", "shapes"),
    [
        ("none", 80, [(80, 120), (120, 80)]),
        ("pad", 90, [(90, 90)] * 2),
        ("crop", 80, [(80, 80)] * 2),
        ("pad", None, [(60, 60)] * 2),
        ("crop", None, [(40, 40)] * 2),
    ],
)
def test_images_are_fitted_as_their_headers_promise(fit, size, shapes, tmp_path):
    GREY.save(tmp_path / "1.png")
    Image.fromarray(PIXELS.T).save(tmp_path / "2.png")
    folder = Folder(path=tmp_path, size=size, fit=fit, background=0.5)
    wide, tall = folder.read([0, 1])
    assert [wide.shape, tall.shape] == folder.shapes == shapes
    if size is None:
        padded = np.pad(PIXELS / 255, ((10, 10), (0, 0)), constant_values=0.5)
        assert_allclose(wide, padded if fit == "pad" else PIXELS[:, 10:50] / 255, atol=1e-6)


def test_hidden_colour_does_not_show(tmp_path):
    image = GREY.convert("RGBA")
    image.putalpha(
        Image.fromarray(np.where(np.arange(60) < 30, 255, 0).astype(np.uint8)[None].repeat(40, 0))
    )
    image.save(tmp_path / "half.png")
    expected = np.where(np.arange(60) < 30, PIXELS / 255, 0.3)
    assert_allclose(read_image(tmp_path / "half.png", 0.3), expected, atol=1e-6)


@pytest.mark.parametrize(("ink", "paper"), [(0, 255), (32, 255), (255, 0), (128, 0)])
def test_ink_on_transparency_gets_a_background_that_shows_it(ink, paper, tmp_path):
    rgba = np.dstack([np.full((40, 60, 3), ink), 255 * STROKE]).astype(np.uint8)
    for name in ("rgba.png", "rgba.tif", "rgba.webp"):
        Image.fromarray(rgba).save(tmp_path / name, lossless=True)
    Image.fromarray(rgba).convert("LA").save(tmp_path / "la.png")
    palette = Image.fromarray(STROKE.astype(np.uint8))
    palette.putpalette([ink] * 6)
    for name in ("palette.png", "palette.gif"):
        palette.save(tmp_path / name, transparency=0, optimize=False)
    imagecodecs.imwrite(tmp_path / "deep.png", rgba * np.uint16(257))
    keyed = np.where(STROKE, ink * 257, 77).astype(np.uint16)
    Image.fromarray(keyed).save(tmp_path / "keyed.png", transparency=77)
    premultiplied = rgba * STROKE[..., None] * np.uint16(257)
    tifffile.imwrite(tmp_path / "deep.tif", premultiplied, extrasamples=["assocalpha"])
    for path in tmp_path.iterdir():
        expected = np.where(STROKE, ink, paper) / 255
        assert_allclose(read_image(path), expected, atol=1e-6, err_msg=path.name)
        assert_allclose(read_image(path, colour=True), np.dstack([expected] * 3), atol=1e-6)
        with pytest.raises(BadImage, match="no contrast on a background of"):
            read_image(path, ink / 255)
    (padded,) = Folder(path=tmp_path, size=60, fit="pad").read([0])
    assert_allclose(padded, np.pad(expected, ((10, 10), (0, 0))), atol=1e-6)


def test_two_inks_both_show_and_a_cut_out_photograph_stays_on_black(tmp_path):
    inks = np.broadcast_to(255 * (np.arange(60) > 19), (40, 60))
    for drawn, paper in [(inks, 0.5), (PIXELS, 0)]:
        Image.fromarray(np.dstack([drawn, 255 * STROKE]).astype(np.uint8)).save(tmp_path / "a.png")
        expected = np.where(STROKE, drawn / 255, paper)
        assert_allclose(read_image(tmp_path / "a.png"), expected, atol=1e-6)


def test_tiff_files_that_pillow_cannot_open(tmp_path):
    twelve_bits = np.round((255 - PIXELS) / 255 * 4095).astype(np.uint16)
    # tifffile does not pack 12 bits in every release: two samples fill three bytes.
    a, b = twelve_bits.reshape(-1, 2).T
    packed = np.c_[a >> 4, (a & 15) << 4 | b >> 8, b & 255].astype(np.uint8).reshape(40, 90)
    tifffile.imwrite(tmp_path / "12.tif", packed, photometric="miniswhite", metadata=None)
    with tifffile.TiffFile(tmp_path / "12.tif", mode="r+b") as file:
        file.pages.first.tags["ImageWidth"].overwrite(60)
        file.pages.first.tags["BitsPerSample"].overwrite(12)
    tifffile.imwrite(tmp_path / "big.tif", PIXELS, bigtiff=True, byteorder=">")
    tifffile.imwrite(tmp_path / "2000.tif", np.dstack([PIXELS] * 3), compression="jpeg2000")
    for path in tmp_path.iterdir():
        assert_allclose(read_image(path), PIXELS / 255, atol=2e-4, err_msg=path.name)


@pytest.mark.parametrize(
    ("mode", "compression"),
    [("1", "group4"), ("L", "jpeg"), ("RGB", "jpeg"), ("YCbCr", "jpeg"), ("P", "tiff_lzw")],
)
def test_compressed_tiff_files_read_as_in_pillow(mode, compression, tmp_path):
    Image.fromarray(RGB).convert(mode).save(tmp_path / "a.tif", compression=compression)
    with Image.open(tmp_path / "a.tif") as image:
        expected = np.asarray(image.convert("RGB")) / 255
    assert_allclose(read_image(tmp_path / "a.tif", colour=True), expected, atol=0.01)


@pytest.mark.parametrize("dtype", [np.int16, np.int32])
@pytest.mark.parametrize("stray", [-1, -32768])
def test_a_stray_negative_pixel_does_not_move_black(dtype, stray, tmp_path):
    samples = 16 * PIXELS.astype(dtype)
    samples[0, 0] = stray
    tifffile.imwrite(tmp_path / "a.tif", samples)
    assert_allclose(read_image(tmp_path / "a.tif") * np.iinfo(dtype).max, samples.clip(0), 1e-6)


def test_netpbm_files_keep_every_bit(tmp_path):
    faint = RGB.astype(">u2") * 3
    text = " ".join(map(str, faint.ravel())).encode()
    for start, body in [(b"P6", faint.astype(">u2").tobytes() + b"\n"), (b"P3", text)]:
        for white in (1023, 65535):
            (tmp_path / "a.ppm").write_bytes(start + b"\n# note\n60 40 %d\n" % white + body)
            assert_allclose(read_image(tmp_path / "a.ppm", colour=True), faint / white, 1e-6)


def test_exif_data_may_follow_the_pixels_or_be_damaged(tmp_path):
    exif, plain = Image.Exif(), imagecodecs.png_encode(PIXELS.copy())
    exif[274] = 6
    for tags, expected in [(exif.tobytes()[6:], np.rot90(PIXELS, -1)), (b"\0\10\0\2", PIXELS)]:
        for at in (33, -12):  # after the first chunk, and before the last
            (tmp_path / "a.png").write_bytes(plain[:at] + chunk(b"eXIf", tags) + plain[at:])
            assert image_shape(tmp_path / "a.png") == expected.shape
            assert_allclose(read_image(tmp_path / "a.png"), expected / 255, atol=1e-6)


def test_a_transparent_grey_of_two_bits_is_transparent(tmp_path):
    header = struct.pack(">2I5B", 8, 8, 2, 0, 0, 0, 0)
    rows = zlib.compress(bytes([0, 0b00011011, 0b00011011]) * 8)
    chunks = {b"IHDR": header, b"tRNS": b"\0\1", b"IDAT": rows, b"IEND": b""}
    (tmp_path / "a.png").write_bytes(
        b"\x89PNG\r\n\x1a\n" + b"".join(map(chunk, chunks, chunks.values()))
    )
    assert_allclose(read_image(tmp_path / "a.png", 0.9)[0, :4], [0, 0.9, 2 / 3, 1], 1e-6)


@pytest.mark.parametrize("fit", ["none", "pad", "crop"])
def test_each_channel_of_a_colour_image_is_treated_as_a_grey_one(fit, tmp_path):
    exif = Image.Exif()
    exif[274] = 6
    for index, pixels in enumerate([RGB, *np.moveaxis(RGB, -1, 0)]):
        Image.fromarray(pixels).save(tmp_path / f"{index}.png", exif=exif)
    folder = Folder(path=tmp_path, size=50, fit=fit, background=0.3)
    (colour, red), channels = folder.read([0, 1], colour=True), list(folder.read([1, 2, 3]))
    assert_array_equal(colour, np.dstack(channels))
    assert_array_equal(red, np.dstack(channels[:1] * 3))


def test_an_image_that_cropping_leaves_blank_is_named(tmp_path):
    Image.fromarray(np.pad(PIXELS, ((0, 0), (0, 200)))).save(tmp_path / "a.png")
    (fault,) = Folder(path=tmp_path, fit="crop").read([0])
    assert "no contrast in the part" in fault.reason


@pytest.mark.filterwarnings("error")
def test_bad_files_are_named_and_the_decoders_say_nothing(tmp_path, caplog):
    GREY.save(tmp_path / "whole.png")
    (tmp_path / "cut.png").write_bytes((tmp_path / "whole.png").read_bytes()[:600])
    (tmp_path / "text.jpg").write_text("not an image")
    (tmp_path / "huge.pgm").write_bytes(b"P5 13000 13000 255 ")
    GREY.save(tmp_path / "film.gif", save_all=True, append_images=[GREY.rotate(9)])
    GREY.resize((3, 3)).save(tmp_path / "dot.png")
    Image.fromarray(np.full((40, 40), np.nan, np.float32)).save(tmp_path / "nan.tif")
    Image.new("RGB", (40, 40), "red").save(tmp_path / "blank.png")
    stack = np.stack([PIXELS] * 3)
    tifffile.imwrite(tmp_path / "stack.tif", stack, imagej=True, truncate=True)
    (tmp_path / "cut.tif").write_bytes(b"II*\0\xff\xff\0\0")
    (tmp_path / "windows.pgm").write_bytes(b"P5\r\n60 40\r\n255\r\n" + PIXELS.tobytes())
    (tmp_path / "short.pgm").write_bytes(b"P5 60 41 255 " + PIXELS.tobytes())
    (tmp_path / "phone.jpg").write_bytes(b"\0\0\0\x18ftypheic" + bytes(99))
    GREY.save(tmp_path / "camera.NEF", "TIFF")
    tifffile.imwrite(tmp_path / "jpeg.tif", PIXELS, compression="jpeg")
    (tmp_path / "jpeg.tif").write_bytes((tmp_path / "jpeg.tif").read_bytes()[:-99])
    filters = list(warnings.filters)
    causes = {
        "blank.png": "no contrast",
        "stack.tif": "frames",
        "cut.tif": "damaged",
        "windows.pgm": "longer than its header",
        "jpeg.tif": "truncated",
        "short.pgm": "truncated",
        "phone.jpg": "HEIC is not supported",
        "camera.NEF": "RAW is not supported",
        "cut.png": "truncated",
        "text.jpg": "damaged",
        "huge.pgm": "limit",
        "film.gif": "frames",
        "dot.png": "small",
        "nan.tif": "NaN",
    }
    for name, cause in causes.items():
        with pytest.raises(UserError, match=f"{name}: .*{cause}"):
            read_image(tmp_path / name)
    assert not caplog.records
    assert warnings.filters == filters
    assert not any(log.filters or log.level for log in DECODER_LOGS)


def test_listing_is_natural_and_passes_over_other_files(tmp_path):
    images = ["=1+1.png", "a b, é/2.PNG", "a b, é/10.png", "s2/x.jpeg", "s10/x.png"]
    others = [".hidden.png", "Thumbs.db", "__MACOSX/x.png", "notes.txt"]
    others += ["s2/@eaDir/x.jpeg/SYNOPHOTO_THUMB_M.jpg", "#recycle/a.png", "$RECYCLE.BIN/a.png"]
    others += ["s2/X.CR2", "s10/x.heic"]
    others += ["outputs/1/results.nc", "outputs/1/figures/c2.png", "outputs/1/stimuli/a.png"]
    for name in images + others:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "s2" / "loop").symlink_to(tmp_path)
    (tmp_path / "s2" / "above").symlink_to(tmp_path.parent)
    listing = Folder(path=tmp_path).listing
    assert listing.images == images
    assert set(listing.passed_over) == set(others)


def test_broken_links_and_unsupported_photographs_are_named(tmp_path):
    GREY.save(tmp_path / "a.png")
    (tmp_path / "b.HEIC").write_bytes(bytes(99))
    for name in ("c.png", "Dr. Who"):
        (tmp_path / name).symlink_to(name)
    for name in ("e.png", "frank", "notes.txt"):
        (tmp_path / name).symlink_to("absent")
    folder = Folder(path=tmp_path)
    assert folder.listing.images == ["a.png", "b.HEIC", "c.png", "Dr. Who", "e.png", "frank"]
    _, heic, *links = folder.shapes
    assert "HEIC is not supported" in heic.reason
    assert all("leads nowhere" in link.reason for link in links)
    assert len(folder.fingerprint()[1]) == 2


def test_the_decoders_versions_name_each_library():
    for library in (Image, tifffile, imagecodecs):
        assert library.__version__ in decoder_versions()


def test_the_shipped_photographs_are_those_of_scikit_image():
    built = make_photographs_asset.build().values()
    for shipped, expected in zip(natural_photographs(128), built, strict=True):
        assert_allclose(shipped, expected, atol=1e-6)
