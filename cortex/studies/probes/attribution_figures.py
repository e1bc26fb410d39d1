"""Figures of the attribution experiment."""

from collections.abc import Iterator
from itertools import product

import numpy as np
import xarray as xr
from matplotlib.figure import Figure

from cortex.analysis.attribution import under_occluders
from cortex.report.style import Plate, legend, panels, sheet, tick

PREDICTORS = {
    "integrated": "Integrated gradients",
    "raw": "Raw gradient",
    "other_pair": "Another pair's map",
    "pixel_difference": "Pixel difference",
}
PAIRS_SHOWN = 10


def figures(results: xr.Dataset) -> Iterator[Plate]:
    """The pairs, the maps for one pair and for all, and how well they agree with occlusion."""
    studied, distractors = results["pictures"].values[:PAIRS_SHOWN].swapaxes(0, 1)
    yield Plate(
        "stimuli",
        sheet({"Studied": (studied, []), "Distractor: the 50% morph": (distractors, [])}),
        "The pairs that observers tell apart. Inversion turns both images by 180 degrees.",
    )
    key = (
        "Red pixels raise d' and blue ones lower it. Gradients are summed under each occluder, "
        "and every map is scaled to its own peak."
    )
    yield Plate("first_pair", _maps(results.isel(target=[0])), f"Maps for the first pair. {key}")
    yield Plate("maps", _maps(results), f"Mean maps over pairs, on the mean distractor. {key}")
    yield Plate(
        "agreement",
        _agreement(results),
        "Correlation of each pair's map with its occlusion map. Lines are 95% intervals over "
        "pairs. The two grey bars are controls.",
    )


def _maps(results: xr.Dataset) -> Figure:
    mean = results[["integrated", "raw", "occlusion", "d_prime", "pictures"]].mean("target")
    conditions = list(product(mean["observer"].values, mean["orientation"].values))
    figure, grid = panels(3, len(conditions), 3.5)
    count, frame = mean.sizes["place_row"], (0, 1, 0, 1)
    # The outermost occluders are centred on the image's edge.
    half = 0.5 / (count - 1)
    places = (-half, 1 + half, -half, 1 + half)
    for column, (observer, side) in zip(grid.T, conditions, strict=True):
        one = mean.sel(observer=observer, orientation=side)
        shown = np.rot90(one["pictures"].values[1], 2 * (side == "inverted"))
        maps = [under_occluders(one[name].values, count) for name in ("raw", "integrated")]
        for axes, values in zip(column, [*maps, one["occlusion"].values], strict=True):
            scaled = values / (np.abs(values).max() or 1)
            colours = axes.imshow(
                scaled, cmap="RdBu_r", vmin=-1, vmax=1, extent=places, interpolation="bilinear"
            )
            axes.imshow(shown, cmap="gray", extent=frame, alpha=0.3)
            axes.set(xticks=[], yticks=[], xlim=(0, 1), ylim=(0, 1), frame_on=False)
        column[0].set_title(f"{tick(observer)}, {side}\nd' = {float(one['d_prime']):.2g}", size=8)
    for axes, name in zip(grid[:, 0], ("Raw gradient", "Integrated", "Occlusion"), strict=True):
        axes.set_ylabel(name)
    figure.colorbar(colours, ax=grid, shrink=0.5, label="Contribution to d' (peak = 1)")
    return figure


def _agreement(results: xr.Dataset) -> Figure:
    figure, (row,) = panels(1, 2, 2.8, sharey=True)
    observers = results["observer"].values
    for axes, side in zip(row, results["orientation"].values, strict=True):
        for i, (predictor, colour) in enumerate(
            zip(PREDICTORS, ("C0", "C1", "0.5", "0.8"), strict=True)
        ):
            one = results.sel(orientation=side, predictor=predictor)
            x = np.arange(len(observers)) + 0.2 * (i - 1.5)
            axes.bar(x, one["correlation"], 0.19, color=colour, label=PREDICTORS[predictor])
            axes.vlines(x, one["ci_low"], one["ci_high"], color="black", linewidth=1)
        axes.axhline(0, color="black", linewidth=0.7)
        axes.set_xticks(range(len(observers)), map(tick, observers))
        axes.set(title=side.capitalize(), xlabel="Observer")
    row[0].set_ylabel("Correlation with occlusion")
    legend(figure, row[0])
    return figure
