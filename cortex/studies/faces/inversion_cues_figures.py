"""Figures of what carries the inversion effect."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import xarray as xr

from cortex.report.style import GUIDE, Plate, legend, nth_marker, panels, sheet, tick

DISPLAYS = {"whole": "Whole head", "outline": "Outline alone", "inner": "Inner face"}


def figures(results: xr.Dataset) -> Iterator[Plate]:
    """The displays, the effect at equal upright accuracy, and the whole curves over sigma."""
    displays = results["display"].values
    names = [tick(name).replace("_", " ") for name in results["features"].values]
    rows: dict[str, Any] = {
        DISPLAYS[d]: (results["examples"].sel(display=d).values, []) for d in displays
    }
    yield Plate("stimuli", sheet(rows), "The same faces in each display.")

    figure, ((axes,),) = panels(1, 1, 2.8)
    x, width = np.arange(len(displays)), 0.8 / len(names)
    for i, name in enumerate(names):
        one, position = results.isel(features=i), x - 0.4 + (i + 0.5) * width
        axes.bar(position, one["effect"], width, label=name)
        axes.vlines(position, one["ci_low"], one["ci_high"], color="black", linewidth=1)
        for place in position[one["effect"].isnull().values]:
            axes.text(place, 0.01, "not reached", rotation=90, ha="center", color="0.4", size=7)
    axes.axhline(0, color="black", linewidth=0.7)
    axes.set_xticks(x, [DISPLAYS[display] for display in displays])
    axes.set(ylabel="Upright minus inverted", xlim=(-0.5, len(x) - 0.5))
    legend(figure, axes)
    criterion = results.attrs["criterion"]
    yield Plate(
        "effects",
        figure,
        f"The inversion effect where upright accuracy is {criterion:g}, with 95% intervals over "
        f"identities. With inverted faces at chance it would be about {criterion - 0.5:g}.",
    )

    figure, (row,) = panels(1, len(displays), 3.0, sharex=True, sharey=True)
    for axes, display in zip(row, displays, strict=True):
        axes.axline((0.5, 0.5), slope=1, **GUIDE)
        axes.axvline(criterion, **GUIDE)
        for i, name in enumerate(names):
            one = results.sel(display=display).isel(features=i)
            axes.plot(*one["by_sigma"].transpose("orientation", ...), f"C{i}", lw=1, label=name)
            axes.plot(*one["accuracy"].values, nth_marker(i), color=f"C{i}", markersize=5)
        axes.set(title=DISPLAYS[display], xlabel="Upright proportion correct", aspect="equal")
    row[0].set_ylabel("Inverted proportion correct")
    legend(figure, row[0])
    yield Plate(
        "curves",
        figure,
        "Each curve starts at chance with narrow tuning, and returns there as sigma widens. The "
        "further it falls below the diagonal, the more inversion costs. Points mark the chosen "
        "sigma.",
    )
