"""Figures of the calibration, and of the readings of the noise."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import xarray as xr
from matplotlib.colors import SymLogNorm

from cortex.report.style import GUIDE, Plate, chance, curve, legend, panels, sheet, tick
from cortex.studies.parts.figures import NAMES, paired_bars


def calibration(results: xr.Dataset) -> Iterator[Plate]:
    """The stimuli before and after, and the loss over the grid."""
    rows: dict[str, Any] = {
        name.capitalize(): (results["examples"].sel(stimuli=name).values, [])
        for name in results["stimuli"].values
    }
    yield Plate("stimuli", sheet(rows), "The same objects before and after the calibration.")
    loss = results["loss"]
    figure, (row,) = panels(1, loss.sizes["gamma"], 2.8, sharey=True)
    scale = SymLogNorm(float(loss.quantile(0.05)) or 1e-9, vmin=0, vmax=float(loss.max()) or 1)
    for axes, gamma in zip(row, loss["gamma"].values, strict=True):
        one = results.sel(gamma=gamma)
        image = axes.imshow(
            one["loss"], norm=scale, origin="lower", aspect="auto", cmap="viridis_r"
        )
        axes.plot(*np.nonzero(one["rank"].values == 1)[::-1], "k*", markersize=10)
        for axis, name in ((axes.xaxis, "lamp_elevation"), (axes.yaxis, "spread")):
            axis.set_ticks(range(loss.sizes[name]), map(tick, loss[name].values))
        axes.set(title=f"Gamma {gamma:g}", xlabel="Lamp elevation (degrees)")
    row[0].set_ylabel("Spread of shapes")
    figure.colorbar(image, ax=list(row), label="Loss")
    yield Plate(
        "loss",
        figure,
        "How far each stimulus is from the numbers of Rosen (2003). The star is the nearest.",
    )


def noise_readings(results: xr.Dataset) -> Iterator[Plate]:
    """Every score under every reading, and the novice's accuracy by its noise."""
    figure, grid = panels(2, 2, 4.6, sharey=True)
    for (i, j), axes in np.ndenumerate(grid):
        one = results.isel(stimulus=i, observer=j)
        x = paired_bars(axes, one, "reading")
        marks = {"marker": "D", "s": 18, "c": "white", "edgecolors": "black", "zorder": 3}
        axes.scatter(x + 0.09, one["thesis"].T, label="Rosen (2003)", **marks)
        axes.set_title(f"{one['stimulus'].item().capitalize()}, {one['observer'].item()}")
    figure.supxlabel("Reading of the noise", size="medium")
    figure.supylabel("Proportion correct", size="medium")
    legend(figure, grid[0, 0])
    yield Plate("readings", figure, "Each reading on the stimuli that were calibrated under it.")

    figure, ((axes,),) = panels(1, 1, 2.8)
    thesis = results["thesis"].isel(reading=0).sel(stimulus="faces", observer="novice")
    for side in results["orientation"].values:
        one = results.sel(orientation=side)
        curve(axes, one["novice"], one["novice_low"], one["novice_high"], label=side)
    axes.plot([0.4, 0.4], thesis, "D", color="black", fillstyle="none", label="Rosen (2003)")
    axes.axhline(float(thesis.mean()), **GUIDE)
    axes.set(xscale="log", xlabel=NAMES["noise"], ylabel="Proportion correct")
    axes.set_xticks(
        [0.025, 0.05, 0.1, 0.2, 0.4, 0.8], ["0.025", "0.05", "0.1", "0.2", "0.4", "0.8"]
    )
    axes.minorticks_off()
    chance(axes)
    legend(figure, axes)
    yield Plate("novice", figure, "The face novice at other levels of noise, with 95% intervals.")
