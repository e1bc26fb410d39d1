"""Figures of a folder's features."""

import math
import warnings
from collections.abc import Iterator

import xarray as xr

from cortex.report.style import Plate, panels, sheet

MAX_ROWS = 1000

# A file name in another script shows as boxes in a figure, and rightly in the tables.
warnings.filterwarnings("ignore", "Glyph .* missing from font")


def figures(results: xr.Dataset) -> Iterator[Plate]:
    """Some of the images as the model saw them, and the C2 matrix."""
    names = [name if len(name) <= 14 else f"…{name[-13:]}" for name in results["example"].values]
    rows = {"Images": (results["examples"].values, names)}
    yield Plate("stimuli", sheet(rows), "Some of the images, as the model received them.")

    c2, step = results["c2"].values, math.ceil(results.sizes["image"] / MAX_ROWS)
    figure, ((axes,),) = panels(1, 1, 3.6)
    extent = (-0.5, c2.shape[1] - 0.5, len(c2) - 0.5, -0.5)
    image = axes.imshow(c2[::step], aspect="auto", interpolation="nearest", extent=extent)
    axes.set(xlabel="C2 unit", ylabel="Image, in the table's order")
    axes.yaxis.get_major_locator().set_params(integer=True)
    figure.colorbar(image, label="Response")
    yield Plate("c2", figure, "The C2 vectors" + (f" of one image in {step}." if step > 1 else "."))
