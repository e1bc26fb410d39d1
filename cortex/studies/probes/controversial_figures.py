"""Figures of the search for controversial pairs."""

from collections.abc import Iterator

import numpy as np
import xarray as xr
from matplotlib.axes import Axes

from cortex.report.style import GUIDE, Plate, legend, panels, sheet, tick

PAIRS_SHOWN = 4


def figures(results: xr.Dataset) -> Iterator[Plate]:
    """The pairs, and how they compare with random ones."""
    shown = results.sel(templates="searched", orientation="upright")
    names = shown["favours"].values
    rows = {}
    for name in names:
        one = shown.sel(source="search", favours=name).isel(pair=slice(PAIRS_SHOWN))
        scores = one["accuracy"].sel(observer=names).values
        labels = [f"{names[0]} {a:.2f}\n{names[1]} {b:.2f}" for a, b in scores]
        pairs = np.concatenate(one["images"].transpose("member", ...).values, axis=-1)
        spaced = np.pad(pairs, [(0, 0), (0, 0), (4, 4)], constant_values=255)
        rows[f"Pairs in favour of {tick(name)}"] = spaced, labels
    figure = sheet(rows)
    yield Plate(
        "stimuli", figure, "The best pairs. Under each is both observers' accuracy on that pair."
    )

    figure, ((left, right),) = panels(1, 2, 3.4)
    _accuracies(left, shown)
    _history(right, shown)
    legend(figure, left)
    yield Plate(
        "separation",
        figure,
        "Left: both observers' accuracy on the searched pairs and on every random pair. Right: "
        "the best separation so far, with the range of the search's pairs shaded.",
    )


def _accuracies(axes: Axes, results: xr.Dataset) -> None:
    first, second = names = results["favours"].values
    axes.axline((0.5, 0.5), slope=1, **GUIDE)
    axes.plot(
        *results["random_accuracy"].values.T,
        ".",
        color="0.6",
        markersize=2,
        label="random pairs",
        rasterized=True,
    )
    for i, name in enumerate(names):
        found = results["accuracy"].sel(source="search", favours=name)
        x, y = found.sel(observer=first), found.sel(observer=second)
        axes.plot(x, y, "os"[i], color=f"C{i}", markersize=5, label=f"in favour of {tick(name)}")
    axes.set(
        xlabel=f"Proportion correct, {tick(first)}", ylabel=f"Proportion correct, {tick(second)}"
    )


def _history(axes: Axes, results: xr.Dataset) -> None:
    x = results["evaluated"]
    for i, name in enumerate(results["favours"].values):
        search, random = results["history"].sel(favours=name).transpose("source", ...)
        axes.plot(x, search.max("pair"), color=f"C{i}")
        axes.fill_between(
            x, search.min("pair"), search.max("pair"), color=f"C{i}", alpha=0.2, linewidth=0
        )
        axes.plot(x, random.max("pair"), "--", color=f"C{i}")
    axes.set_title("Solid: search. Dashed: best random pair")
    axes.set(xlabel="Pairs evaluated", ylabel="Separation (difference in proportion correct)")
