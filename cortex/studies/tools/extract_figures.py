"""Figures of a folder's features."""

from collections.abc import Iterator

import xarray as xr

from cortex.report.style import Plate, panels
from cortex.studies.parts.figures import examples_plate


def figures(results: xr.Dataset) -> Iterator[Plate]:
    """Some of the images as the model saw them, and the highest layer's responses."""
    yield examples_plate(results)
    layer, n = results.attrs["top"], results.sizes["image"]
    figure, ((axes,),) = panels(1, 1, 3.6)
    extent = (-0.5, float(results["preview_unit"][-1]) + 0.5, n - 0.5, -0.5)
    image = axes.imshow(results["preview"], aspect="auto", interpolation="nearest", extent=extent)
    axes.set(xlabel=f"{layer.capitalize()} unit", ylabel="Image, in the table's order")
    axes.yaxis.get_major_locator().set_params(integer=True)
    figure.colorbar(image, label="Response")
    yield Plate(layer, figure, "The responses, evenly sampled where there are too many to draw.")
