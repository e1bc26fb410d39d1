"""A picture of what each layer of HMAX makes of one image."""

import numpy as np
from jaxtyping import ArrayLike, Shaped
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from cortex.model import HMAX
from cortex.model.filters import bar_angles
from cortex.model.hmax import without_palette
from cortex.report.style import WIDTH, NotebookFigure, styled


def draw_layers(model: HMAX, image: Shaped[ArrayLike, "row col"], band: int = 0) -> Figure:
    """The image, then its S1, C1 and S2 maps in one scale band, and its C2 vector.

    S1 is shown at the band's smallest filter, and S2 for a few units spaced evenly among all.
    """
    if not 0 <= band < len(model.bands):
        raise ValueError(f"band must be from 0 to {len(model.bands) - 1}, not {band}.")
    layers = model.layers(image)
    s1, c1, s2 = (np.asarray(maps[band]) for maps in layers[:3])
    n = len(c1)
    units = np.linspace(0, len(s2) - 1, n).round().astype(int)
    bars = [f"{angle:g}° bars" for angle in bar_angles(n)]
    rows = {
        f"S1, size {model.bands[band].sizes[0]}": (s1[0], bars),
        f"C1, band {band}": (c1, bars),
        f"S2, band {band}": (s2[units], [f"unit {unit}" for unit in units]),
    }
    with styled():
        figure = NotebookFigure((WIDTH, 0.95 * WIDTH), layout="constrained")
        top, middle, bottom = np.ravel(figure.subfigures(3, height_ratios=[1, 3.2, 0.9]))  # type: ignore[arg-type]
        _show(top.subplots(), without_palette(image), "Image", cmap="gray")
        grid = middle.subplots(3, n, squeeze=False)
        for row, (name, (maps, titles)) in zip(grid, rows.items(), strict=True):
            scale = {"vmin": np.nanmin(maps, initial=np.inf), "vmax": maps.max(initial=-np.inf)}
            for axes, one, title in zip(row, maps, titles, strict=True):
                _show(axes, one, title, **scale)
            row[0].set_ylabel(name)
            middle.colorbar(row[0].images[0], ax=list(row), label="Response", aspect=10)
        axes = bottom.subplots()
        axes.plot(layers.c2, ".", markersize=2)
        axes.set(xlabel="Unit", ylabel="C2 response")
    return figure


def _show(axes: Axes, values: Shaped[ArrayLike, "row col"], title: str, **style: object) -> None:
    axes.imshow(np.asarray(values), interpolation="nearest", **style)  # type: ignore[arg-type]
    axes.set(title=title, xticks=[], yticks=[], frame_on=False)
