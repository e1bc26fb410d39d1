"""Figures of the metamers experiment."""

from collections.abc import Iterator

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from cortex.report.style import WIDTH, Plate, layer_name, legend, panels, sheet

STARTS_SHOWN = 4


def figures(results: xr.Dataset) -> Iterator[Plate]:
    """The stimuli, the images that were made, and how near they came."""
    objects = np.concatenate([results["target"].values[None], results["others"].values])
    yield Plate(
        "stimuli",
        sheet({"The target, and some of the other objects": (objects, ["target"])}),
        "Distances are measured against the median distance between the other objects.",
    )
    yield Plate(
        "metamers",
        _images(results),
        "Images made from noise to match the target at each layer, one row for each start. Under "
        "each is its distance from the target at that layer, as a share of the median distance "
        "between objects.",
    )
    yield Plate(
        "distances",
        _distances(results),
        "Left: each start's 8-bit image, as the real model sees it; the dotted line is the "
        "criterion for a metamer. Right: the course of each search, on the scale that it works "
        "on, which for tuned and pooled units is that of log responses.",
    )


def _picture(axes: Axes, image: xr.DataArray, label: str = "") -> None:
    """One 8-bit image, with a label under it."""
    axes.imshow(image, cmap="gray", vmin=0, vmax=255, interpolation="none")
    axes.set(xticks=[], yticks=[], frame_on=False, xlabel=label)


def _images(results: xr.Dataset) -> Figure:
    shown = results.isel(start=slice(STARTS_SHOWN))
    rows, cols = shown.sizes["start"], 1 + shown.sizes["layer"]
    figure, grid = panels(rows, cols, rows * (WIDTH / 5 + 0.15) + 0.2)
    _picture(grid[0, 0], results["target"])
    grid[0, 0].set_title("Target")
    for axes in grid[1:, 0]:
        axes.set_axis_off()
    for column, name in zip(grid.T[1:], shown["layer"].values, strict=True):
        column[0].set_title(layer_name(name))
        for start, axes in enumerate(column):
            one = shown.sel(layer=name, start=start)
            _picture(axes, one["images"], f"{float(one['relative_distance']):.1%}")
    return figure


def _distances(results: xr.Dataset) -> Figure:
    figure, ((final, course),) = panels(1, 2, 2.8)
    names = results["layer"].values
    for i, name in enumerate(names):
        one = results.sel(layer=name)
        x = i + np.linspace(-0.25, 0.25, one.sizes["start"] + 2)[1:-1]
        final.plot(x, 100 * one["relative_distance"], "o", color=f"C{i}", label=layer_name(name))
        course.plot(one["step"], 100 * one["remaining"], color=f"C{i}", linewidth=0.8)
    final.axhline(100 * results.attrs["criterion"], color="0.4", linewidth=0.7, linestyle=":")
    final.set_xticks(range(len(names)), map(layer_name, names))
    final.set(xlabel="Layer", ylabel="Distance (% of median)")
    final.set_ylim(0, 1.1 * final.get_ylim()[1])
    course.set(xlabel="Step", ylabel="Least distance so far (% of first)", yscale="log")
    legend(figure, final)
    return figure
