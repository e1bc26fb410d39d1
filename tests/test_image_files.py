import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from PIL import Image
from skimage import data

from cortex.errors import UserError
from cortex.model import encode, hmax1999
from cortex.stimuli import Folder
from cortex.stimuli.image_files import image_shape, read_image
from cortex.store import read_dataset

PIXELS = data.camera()[100:180:2, 200:320:2]
GREY = Image.fromarray(PIXELS)


@pytest.mark.parametrize(
    ("name", "image"),
    [
        *((f"grey.{suffix}", GREY) for suffix in ("png", "TIF", "bmp", "pgm", "gif", "webp")),
        *((f"{mode}.png", GREY.convert(mode)) for mode in ("RGB", "RGBA", "LA", "P")),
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
    assert_allclose(read_image(tmp_path / name, None, 0.0), PIXELS / 255, atol=1e-6)


@pytest.mark.parametrize("suffix", ["png", "jpg", "tif", "webp"])
def test_exif_orientation_is_applied(suffix, tmp_path):
    exif, path = Image.Exif(), tmp_path / f"turned.{suffix}"
    exif[274] = 6
    Image.fromarray(np.rot90(PIXELS)).save(
        path, exif=exif, **{"quality": 100} if suffix != "tif" else {}
    )
    assert_allclose(read_image(path, None, 0.0), PIXELS / 255, atol=0.04)
    assert image_shape(path, 64) == read_image(path, 64, 0.0).shape == (64, 96)


def test_hidden_colour_does_not_show(tmp_path):
    image = GREY.convert("RGBA")
    image.putalpha(
        Image.fromarray(np.where(np.arange(60) < 30, 255, 0).astype(np.uint8)[None].repeat(40, 0))
    )
    image.save(tmp_path / "half.png")
    expected = np.where(np.arange(60) < 30, PIXELS / 255, 0.3)
    assert_allclose(read_image(tmp_path / "half.png", None, 0.3), expected, atol=1e-6)


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
def test_bad_files_are_named(tmp_path):
    GREY.save(tmp_path / "whole.png")
    (tmp_path / "cut.png").write_bytes((tmp_path / "whole.png").read_bytes()[:600])
    (tmp_path / "text.jpg").write_text("not an image")
    (tmp_path / "huge.pgm").write_bytes(b"P5 13000 13000 255 ")
    GREY.save(tmp_path / "film.gif", save_all=True, append_images=[GREY.rotate(9)])
    GREY.resize((3, 3)).save(tmp_path / "dot.png")
    Image.fromarray(np.full((40, 40), np.nan, np.float32)).save(tmp_path / "nan.tif")
    causes = {
        "cut.png": "truncated",
        "text.jpg": "damaged",
        "huge.pgm": "limit",
        "film.gif": "frames",
        "dot.png": "small",
        "nan.tif": "NaN",
    }
    for name, cause in causes.items():
        with pytest.raises(UserError, match=f"{name}: .*{cause}"):
            read_image(tmp_path / name, 128, 0.0)


def test_listing_is_natural_and_passes_over_other_files(tmp_path):
    images = ["=1+1.png", "a b, é/2.PNG", "a b, é/10.png", "s2/x.jpeg", "s10/x.png"]
    others = [".hidden.png", "Thumbs.db", "__MACOSX/x.png", "notes.txt"]
    for name in images + others:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "s2" / "loop").symlink_to(tmp_path)
    listing = Folder(path=tmp_path).listing
    assert [name.as_posix() for name in listing.images] == images
    assert {name.as_posix() for name in listing.passed_over} == set(others)


def test_extract_gives_each_image_its_own_features(command, tmp_path):
    (tmp_path / "in" / "sub").mkdir(parents=True)
    images = {
        "=cmd.png": PIXELS,
        "<b>$x^$.png": PIXELS.T,
        "sub/2.png": PIXELS[:, :50],
        "sub/10.png": PIXELS[::-1],
    }
    for name, pixels in images.items():
        Image.fromarray(pixels).save(tmp_path / "in" / name)
    folder = command("+experiment=extract stimulus=folder stimulus.path=in stimulus.size=null")
    c2 = read_dataset(folder / "results.nc")["c2"]
    assert c2.dims == ("image", "unit")
    assert_allclose(
        c2.sel(image=list(images)), encode(hmax1999("inside"), images.values()), atol=1e-5
    )
    assert "'=cmd.png" in set(pd.read_csv(folder / "results.csv")["image"])
    page = (folder / "report.html").read_text()
    assert "&lt;b&gt;" in page and "<b>" not in page

    resized = read_dataset(
        command("+experiment=extract stimulus.path=in stimulus.size=32") / "results.nc"
    )
    assert resized[["height", "width"]].sel(image="=cmd.png").to_dataarray().values.tolist() == [
        32,
        48,
    ]


def test_extract_names_an_image_that_is_too_small(command, tmp_path):
    GREY.resize((20, 50)).save(tmp_path / "thin.png")
    with pytest.raises(SystemExit, match=r"thin\.png.*minimum size"):
        command("+experiment=extract stimulus.path=. stimulus.size=null")
