"""Figures of the holistic experiment."""

from collections.abc import Iterator

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from cortex.report.style import Plate, Row, chance, legend, panels, sheet, tick

TITLES = {
    "composite": "Composite: misaligned minus aligned",
    "congruency": "Congruency: aligned minus misaligned",
    "part-whole": "Part-whole: in the face minus alone",
    "context": "Context: in the face minus the part only",
    "spacing": "Spacing: features minus spacing",
    "thatcher": "Thatcher: accuracy above chance",
}
CONDITIONS = {
    "composite": [
        "aligned congruent",
        "aligned incongruent",
        "misaligned congruent",
        "misaligned incongruent",
    ],
    "part_whole": ["in face", "alone", "only"],
    "spacing": ["features", "spacing"],
}
CAPTIONS = {
    "composite": "Picking the studied top half. The studied bottom half comes with it in congruent "
    "trials, and with the other top in incongruent ones.",
    "part_whole": "Picking the part of a studied face, in that face or alone: means over eyes, "
    'nose and mouth. In "only", the part was studied alone too.',
    "spacing": "Telling a face from itself with other eyes and mouth, or with its own moved, in "
    "amounts matched upright for each observer on other faces.",
}


def figures(results: xr.Dataset) -> Iterator[Plate]:
    """Stimuli, the effects, and the accuracies behind each."""
    yield Plate(
        "stimuli",
        _stimuli(results),
        "The displays made from one face and its partners. Composites join tops A and B with "
        "bottoms X and Y. Inversion turns a display, and its cue, by 180 degrees.",
    )
    figure, grid = panels(3, 2, 6.4, sharey=True)
    # Stored results may have fewer measures than there are panels.
    measures = results["measure"].values
    for axes in grid.flat[len(measures) :]:
        axes.remove()
    for axes, measure in zip(grid.flat, measures, strict=False):
        one = results.sel(measure=measure)
        _bars(axes, one["effect"], one["ci_low"], one["ci_high"], "orientation")
        axes.axhline(0, color="black", linewidth=0.7)
        axes.set_title(TITLES[measure])
    figure.supylabel("Difference in proportion correct", fontsize="medium")
    legend(figure, grid[0, 0])
    yield Plate("effects", figure, "Each observer's effects, with 95% intervals over identities.")

    for name, conditions in CONDITIONS.items():
        figure, (row,) = panels(1, 2, 2.6, sharey=True)
        for axes, orientation in zip(row, results["orientation"].values, strict=True):
            one = results.sel(condition=conditions, orientation=orientation)
            _bars(axes, one["accuracy"], one["accuracy_low"], one["accuracy_high"], "condition", 2)
            axes.set(title=orientation.capitalize(), ylim=(0, 1.02))
            chance(axes)
        row[0].set_ylabel("Proportion correct")
        legend(figure, row[0])
        yield Plate(name, figure, f"{CAPTIONS[name]} The dotted line is chance.")


def _stimuli(results: xr.Dataset) -> Figure:
    halves = ["AX", "AY", "BX", "BY"]
    parts = results["parts"].values.reshape(3, 4, *results["parts"].shape[1:])
    names = [f"{whose} {part}" for part in ("eyes", "nose", "mouth") for whose in ("own", "other")]
    changes = ["studied", "half other features", "other features", "drawn in", "drawn apart"]
    rows: dict[str, Row] = {
        "Composites, aligned and misaligned": (results["composites"].values, halves * 2),
        "Parts in the face": (np.concatenate(parts[:, :2]), names),
        "Parts alone": (np.concatenate(parts[:, 2:]), names),
        "Features, and the largest changes of spacing": (
            results["changes"].values[[0, 1, 3, 2, 4]],
            changes,
        ),
    }
    if "thatcherised" in results:
        rows["The Thatcher design"] = results["thatcherised"].values, ["whole", "Thatcherised"]
    return sheet(rows)


def _bars(
    axes: Axes, values: xr.DataArray, low: xr.DataArray, high: xr.DataArray, dim: str, hue: int = 0
) -> None:
    """For each observer, a bar for every entry of `dim`, coloured from `hue` onward."""
    x, width = np.arange(values.sizes["observer"]), 0.8 / values.sizes[dim]
    for i, label in enumerate(values[dim].values):
        position = x - 0.4 + (i + 0.5) * width
        axes.bar(position, values.isel({dim: i}), width, label=label, color=f"C{hue + i}")
        axes.vlines(position, low.isel({dim: i}), high.isel({dim: i}), color="black", linewidth=1)
    axes.set_xticks(x, [tick(name).replace(" ", "\n") for name in values["observer"].values])
