"""Figures of representational dissimilarity."""

from collections.abc import Iterator

import numpy as np
import xarray as xr

from cortex.report.style import WIDTH, Plate, layer_name, panels, short
from cortex.studies.parts.figures import examples_plate

MAX_SIDE = 1000
MAX_TICKS = 16
MAX_LABEL, INCHES_PER_LETTER = 32, 0.05
MEASURES = {"correlation": "1 - correlation", "euclidean": "Squared distance per unit"}


def figures(results: xr.Dataset) -> Iterator[Plate]:
    """Some of the images, and a heat map for each layer."""
    yield examples_plate(results)
    n, layers = results.sizes["image"], results["layer"].values
    names, side = results["image"].values, "Image"
    if "identity" in results and len(set(results["identity"].values)) > 1:
        names, side = results["identity"].values, "Images, by identity"
    starts = np.flatnonzero(np.r_[True, names[1:] != names[:-1]])
    middles = (starts + np.r_[starts[1:], n] - 1) / 2
    every, step = -(-len(starts) // MAX_TICKS), -(-n // MAX_SIDE)
    labels = [short(str(name), MAX_LABEL, 1) for name in names[starts[::every]]]

    room = INCHES_PER_LETTER * max(map(len, labels))
    # Matplotlib cuts labels off to keep a panel square, so the figure's height does that instead.
    height = min((WIDTH - 0.5 - room) / len(layers), 5) + 1 + room
    figure, (row,) = panels(1, len(layers), height, sharey=True)
    for axes, layer in zip(row, layers, strict=True):
        matrix = results["dissimilarity"].sel(layer=layer).values[::step, ::step]
        extent = (-0.5, n - 0.5, n - 0.5, -0.5)
        top = np.quantile(matrix, 0.99) or None  # so that one odd image does not use up the scale
        image = axes.imshow(
            matrix, interpolation="nearest", aspect="auto", extent=extent, vmin=0, vmax=top
        )
        axes.set_xticks(middles[::every], labels, rotation=90, fontsize=6, parse_math=False)
        axes.set_yticks(middles[::every], labels, fontsize=6, parse_math=False)
        axes.set_title(layer_name(layer))
        label = MEASURES[results.attrs["metric"]]
        bar = figure.colorbar(image, location="bottom", label=label, extend="max", shrink=0.9)
        bar.ax.locator_params(nbins=3)
    row[0].set_ylabel(side)
    some = f", for one image in {step}" if step > 1 else ""
    caption = f"How unlike every two images are at these layers{some}. Dark cells are alike."
    yield Plate("rdms", figure, caption)
