"""Figures of the preferred-images experiment."""

from collections.abc import Iterator

import numpy as np
import xarray as xr
from jaxtyping import UInt8
from matplotlib.figure import Figure
from scipy.ndimage import gaussian_filter

from cortex.report.style import Plate, layer_name, legend, panels, sheet
from cortex.studies.parts.figures import templates_plate

ZOOM = 4


def figures(results: xr.Dataset) -> Iterator[Plate]:
    """The templates, each unit's best images, and where those lie among all responses."""
    yield templates_plate(results)
    yield Plate(
        "preferred",
        _images(results),
        "The best image made from noise, the part of it that changed most, and the best real "
        "images, with the unit's responses. A search changes only the windows that the unit draws "
        "on, so the rest is still noise.",
    )
    yield Plate(
        "responses",
        _responses(results),
        "The unit's responses to all the real images, and to each start before and after the "
        "search.",
    )


def _images(results: xr.Dataset) -> Figure:
    rows = {}
    for name in results["layer"].values:
        one = results.sel(layer=name)
        made = one.isel(start=one["synthesised"].values.argmax())
        pictures = [made["images"].values, _detail(made), *one["best_images"].values]
        labels = [f"made: {float(made['synthesised']):.3g}", f"its detail, x {ZOOM}"]
        labels += [f"real: {r:.3g}" for r in one["real"].values[one["best_index"].values]]
        rows[layer_name(name)] = np.stack(pictures), labels
    return sheet(rows)


def _detail(made: xr.Dataset) -> UInt8[np.ndarray, "row col"]:
    """The part that the search changed most, enlarged to the size of the whole."""
    image, side = made["images"].values, made.sizes["row"]
    window = side // ZOOM
    change = gaussian_filter((image - made["starts"].values.astype(float)) ** 2, window / 6)
    centre = np.array(np.unravel_index(change.argmax(), change.shape))
    corner = np.clip(centre - window // 2, 0, side - window)
    return image[np.ix_(*(corner[:, None] + np.arange(side) * window // side))]


def _responses(results: xr.Dataset) -> Figure:
    figure, (row,) = panels(1, results.sizes["layer"], 2.4, sharey=True)
    for axes, name in zip(row, results["layer"].values, strict=True):
        one = results.sel(layer=name)
        shown = np.r_[0, 1, one["real"], one["synthesised"]]
        ends = float(shown.min()), float(shown.max())
        axes.hist(one["real"], 50, range=ends, color="C0", label="real images")
        for key, colour, style in (("noise", "0.4", ":"), ("synthesised", "C1", "-")):
            marks = {"colors": colour, "linestyles": style, "linewidth": 1, "label": key}
            axes.vlines(one[key], 0, 1, transform=axes.get_xaxis_transform(), **marks)
        axes.set(title=layer_name(name), xlabel="Response")
    row[0].set_ylabel("Number of real images")
    legend(figure, row[0])
    return figure
