"""Labels and plates that the figures of several experiments share."""

import numpy as np
import xarray as xr
from matplotlib.axes import Axes

from cortex.report.style import Plate, Row, chance, sheet, short, tick

NAMES = {
    "n_afferents": "Afferents",
    "noise": "Noise SD",
    "n_units": "Units",
    "n_most_active": "Most active units",
    "sigma": "Tuning width sigma",
}
SHARE = "Partner's share in the morph"


def paired_bars(axes: Axes, results: xr.Dataset, dim: str) -> np.ndarray:
    """Upright beside inverted accuracy for each entry of `dim`. Returns the bars' positions."""
    x = np.arange(results.sizes[dim]) + np.array([[-0.2], [0.2]])
    for position, orientation in zip(x, ("upright", "inverted"), strict=True):
        side = results.sel(orientation=orientation)
        axes.bar(position, side["accuracy"], 0.38, label=orientation)
        axes.vlines(position, side["ci_low"], side["ci_high"], color="black", linewidth=1)
    axes.set_xticks(x.mean(axis=0), [tick(value) for value in results[dim].values])
    axes.set_ylim(0, 1.02)
    chance(axes)
    return x


def morph_row(results: xr.Dataset) -> dict[str, Row]:
    """An experiment's `morph_line`, for a `sheet`."""
    shares = [f"{share:.0%}" for share in results["share"].values]
    return {
        "One object morphed into another. Labels give the share of the second": (
            results["morph_line"].values,
            shares,
        )
    }


def templates_plate(results: xr.Dataset) -> Plate:
    """The sheet of an experiment's `templates`."""
    figure = sheet({"Templates": (results["templates"].values, [])})
    return Plate("stimuli", figure, "Some of the objects that units are tuned to.")


def examples_plate(results: xr.Dataset) -> Plate:
    """The sheet of a study's named `examples`."""
    rows = {"Images": (results["examples"].values, list(map(short, results["example"].values)))}
    return Plate(
        "stimuli",
        sheet(rows),
        "Some of the images that the model received, each brightened until its peak is white.",
    )
