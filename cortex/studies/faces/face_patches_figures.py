"""Figures of the face-patch experiment."""

from collections.abc import Iterator
from typing import Literal

import numpy as np
import xarray as xr
from matplotlib.figure import Figure

from cortex.report.style import GUIDE, WIDTH, Plate, layer_name, legend, panels, sheet, tick

LAYERS = {"s3": "S3 (ML/MF)", "al": "Projections (AL)", "am": "Their sum (AM)"}
CUES = {"shape": "shape alone", "skin_hair": "skin and hair"}
DICTIONARIES = {"mirror_closed": "mirror-closed", "random": "random", "own": "own features"}
VIEW = "View (degrees)"
EXAMPLES = 6


def figures(results: xr.Dataset) -> Iterator[Plate]:
    """The stimuli, every similarity matrix, example tuning curves and the three indices."""
    labels = [f"{angle:g}°" for angle in results["angle"].values]
    rows = {
        f"{CUES[cues].capitalize()}, object {i + 1}": (images, labels)
        for cues in results["cues"].values
        for i, images in enumerate(results["examples"].sel(cues=cues).values)
    }
    yield Plate("stimuli", sheet(rows), "Two of the novel objects, at every tested view.")
    yield Plate(
        "similarity",
        _matrices(results, "view"),
        "The correlation between each layer's responses to every two images, sorted by view and "
        "then by identity. Blocks on the diagonal mean tuning to view, blocks on the other "
        "diagonal mean mirror symmetry, and thin stripes mean identity across views.",
    )
    yield Plate(
        "similarity_by_identity",
        _matrices(results.isel(object=slice(EXAMPLES), other_object=slice(EXAMPLES)), "identity"),
        "The same for the first few objects, sorted by identity and then by view. Here blocks on "
        "the diagonal mean identity across views, and crosses mean mirror symmetry.",
    )
    yield Plate(
        "tuning",
        _tuning(results["tuning"].isel(cues=0, dictionary=0)),
        "Units drawn at random from each layer, in the first of those conditions. "
        "Each colour is one novel object.",
    )
    yield Plate(
        "indices",
        _indices(results),
        "The three indices in every condition, with 95% intervals over identities. Beside them is "
        "the share of turned faces that are identified from the frontal view; the dotted line is "
        "chance.",
    )


def _name(layer: str) -> str:
    return LAYERS.get(layer, layer_name(layer))


def _conditions(results: xr.Dataset) -> dict[str, xr.Dataset]:
    return {
        f"{CUES[cues]},\n{DICTIONARIES[dictionary]}": results.sel(cues=cues, dictionary=dictionary)
        for cues in results["cues"].values
        for dictionary in results["dictionary"].values
    }


def _matrices(results: xr.Dataset, by: Literal["view", "identity"]) -> Figure:
    conditions, layers = _conditions(results), results["layer"].values
    height = 0.6 + 0.8 * WIDTH * len(conditions) / len(layers)
    figure, grid = panels(len(conditions), len(layers), height, sharex=True, sharey=True)
    if by == "view":
        order, labels, label = (1, 0, 3, 2), results["angle"].values, VIEW
    else:
        order, labels, label = (0, 1, 2, 3), np.arange(results.sizes["object"]) + 1, "Object"
    n = len(labels)
    marked = np.arange(n) if by == "identity" else np.array([0, n // 2, n - 1])
    for row, (name, condition) in zip(grid, conditions.items(), strict=True):
        for axes, matrix in zip(row, condition["similarity"].values, strict=True):
            square = matrix.transpose(order).reshape(np.prod(matrix.shape[:2]), -1)
            image = axes.imshow(square, cmap="RdBu_r", vmin=-1, vmax=1, extent=(0, n, n, 0))
            for axis in (axes.xaxis, axes.yaxis):
                axis.set_ticks(marked + 0.5, map(tick, labels[marked]))
        row[0].set_ylabel(name.capitalize())
    for axes, layer in zip(grid[0], layers, strict=True):
        axes.set_title(_name(layer))
    figure.supxlabel(f"{label}, on both axes", fontsize="medium")
    figure.colorbar(image, ax=grid, label="Correlation", shrink=0.6, aspect=30, pad=0.02)
    return figure


def _tuning(tuning: xr.DataArray) -> Figure:
    figure, grid = panels(tuning.sizes["unit"], tuning.sizes["layer"], 4.2, sharex=True)
    for (unit, layer), axes in np.ndenumerate(grid):
        curves = tuning.isel(unit=unit, layer=layer, object=slice(EXAMPLES))
        axes.plot(tuning["angle"], curves.T, linewidth=1)
        axes.set_xticks(np.array([-1, 0, 1]) * float(tuning["angle"].max()))
        axes.locator_params("y", nbins=3)
        axes.yaxis.set_major_formatter("{x:.3g}")
        grid[0, layer].set_title(_name(curves["layer"].item()))
        grid[-1, layer].set_xlabel(VIEW)
        grid[unit, 0].set_ylabel("Response")
    return figure


def _indices(results: xr.Dataset) -> Figure:
    measures = {
        index: [results[name].sel(index=index) for name in ("value", "ci_low", "ci_high")]
        for index in results["index"].values
    }
    if "identification" in results:  # older results lack it
        ends = ("", "_ci_low", "_ci_high")
        measures["identification"] = [results[f"identification{end}"] for end in ends]
    figure, (row,) = panels(1, len(measures), 2.8, sharey=True)
    conditions, x = _conditions(results), np.arange(results.sizes["layer"])
    width = 0.8 / len(conditions)
    for axes, (measure, arrays) in zip(row, measures.items(), strict=True):
        for i, (name, one) in enumerate(conditions.items()):
            position = x - 0.4 + (i + 0.5) * width
            value, low, high = (a.sel(cues=one.cues, dictionary=one.dictionary) for a in arrays)
            axes.bar(position, value, width, label=name)
            axes.vlines(position, low, high, color="black", linewidth=0.8)
        axes.set_xticks(x, map(layer_name, results["layer"].values))
        axes.axhline(0, color="0.6", linewidth=0.7)
        axes.set(title=measure.replace("_", " ").capitalize(), xlabel="Layer")
        if measure == "identification":
            axes.axhline(1 / results.sizes["object"], **GUIDE)
    row[0].set_ylabel("Index, or share identified")
    legend(figure, row[0])
    return figure
