"""Figures of the parameter grid, numbered as in the thesis."""

import json
from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from cortex.report.style import Plate, legend, panels
from cortex.studies.parts.figures import NAMES, paired_bars, templates_plate
from cortex.studies.rosen2003.thesis_figure import numbered

# The bits of the thesis's S value, least significant first. A set bit keeps the expert's value.
S_BITS = ("sigma", "n_units", "n_most_active", "n_afferents", "noise")
SHORT = {
    "n_afferents": "afferents",
    "noise": "noise",
    "n_units": "units",
    "n_most_active": "most active",
    "sigma": "sigma",
}
MAX_PANELS = 8


def figures(results: xr.Dataset) -> Iterator[Plate]:
    """Figures 3.4 to 3.10, A.1 to A.8, and B.1 to B.6 (B.7 to B.12 with patch features)."""
    bands = list(pairwise(results.attrs["upright_bands"]))
    observers = json.loads(results.attrs["observers"])
    cells = results["accuracy"].to_series().dropna().unstack("orientation").reset_index()
    yield templates_plate(results)
    for number, (name, observer) in zip(("3.4", "3.5"), observers.items(), strict=True):
        caption = f"One parameter changed at a time from the {name} (boxed), with 95% intervals."
        yield numbered(number, _one_at_a_time(results, observer), caption)
    caption = "Cells that keep the expert's values (cross) for the parameters named"
    yield numbered("3.6", _from_expert(cells, observers["expert"], [9, 30], 2), f"{caption}.")

    matched = "Cells at matched upright accuracy, by {}. The line marks no inversion effect."
    spread = (
        "The inversion effect of cells at matched upright accuracy, by {}. The line is the mean."
    )
    for number, name in (("3.7", "n_afferents"), ("3.8", "sigma")):
        yield numbered(number, _matched(cells, name, bands[1:2]), matched.format(SHORT[name]))
    for number, name in (("3.9", "n_afferents"), ("3.10", "sigma")):
        yield numbered(number, _matched(cells, name, bands[1:2], True), spread.format(SHORT[name]))
    bits = ", ".join(f"{2**bit} {SHORT[name]}" for bit, name in enumerate(S_BITS))
    yield numbered(
        "A.1",
        _from_expert(cells, observers["expert"], range(32), 8),
        f"{caption} by S, the sum of: {bits}.",
    )
    for index, name in enumerate(NAMES, start=2):
        yield numbered(f"A.{index}", _matched(cells, name, bands), matched.format(SHORT[name]))
    for number, name in (("A.7", "n_afferents"), ("A.8", "sigma")):
        yield numbered(number, _matched(cells, name, bands, True), spread.format(SHORT[name]))
    yield from _curves(results)


def _some(values: np.ndarray) -> np.ndarray:
    """A finer grid than the thesis's shows only as many levels as fit."""
    return values[np.unique(np.linspace(0, len(values) - 1, MAX_PANELS).round().astype(int))]


def _one_at_a_time(results: xr.Dataset, observer: dict[str, float]) -> Figure:
    figure, grid = panels(len(NAMES), 1, 7.5)
    for axes, (name, label) in zip(grid[:, 0], NAMES.items(), strict=True):
        fixed = {key: value for key, value in observer.items() if key != name}
        line = results[["accuracy", "ci_low", "ci_high"]].sel(fixed).dropna(name)
        line = line.sel({name: np.union1d(_some(line[name].values), observer[name])})
        paired_bars(axes, line, name)
        own = axes.get_xticklabels()[line.indexes[name].get_loc(observer[name])]
        own.set_bbox({"facecolor": "none", "pad": 1.5, "linewidth": 0.6})
        axes.set(xlabel=label, ylabel="Correct")
    legend(figure, grid[0, 0])
    return figure


def _scatter(axes: Axes, cells: pd.DataFrame, size: float) -> None:
    axes.axline((0.5, 0.5), slope=1, color="0.7", linewidth=0.6)
    axes.plot(
        cells["upright"],
        cells["inverted"],
        "o",
        ms=size,
        mew=0,
        alpha=0.6,
        rasterized=len(cells) > 300,
    )


def _from_expert(
    cells: pd.DataFrame, expert: dict[str, float], values: Sequence[int], columns: int
) -> Figure:
    rows = len(values) // columns
    figure, grid = panels(
        rows, columns, 3.4 if rows == 1 else 1.15 * rows, sharex=True, sharey=True
    )
    same = pd.DataFrame({name: cells[name] == expert[name] for name in S_BITS})
    own = cells[same.all(axis=1)]
    for axes, s in zip(grid.flat, values, strict=True):
        kept = [name for bit, name in enumerate(S_BITS) if s >> bit & 1]
        _scatter(axes, cells[same[kept].all(axis=1)], 5 if rows == 1 else 2)
        axes.plot(
            own["upright"], own["inverted"], "x", color="C5", markersize=7 if rows == 1 else 4
        )
        names = f": {', '.join(SHORT[name] for name in kept)}" if rows == 1 else ""
        axes.set_title(f"S = {s}{names}", y=1)
    grid[0, 0].locator_params(nbins=5 if rows == 1 else 2)
    figure.supxlabel("Upright proportion correct", size=8)
    figure.supylabel("Inverted proportion correct", size=8)
    return figure


def _matched(
    cells: pd.DataFrame, name: str, bands: list[tuple[float, float]], histogram: bool = False
) -> Figure:
    levels = _some(np.unique(cells[name]))
    figure, grid = panels(
        len(bands), len(levels), 0.9 + 1.25 * len(bands), sharex=histogram or "row", sharey=True
    )
    for row, (low, high) in zip(grid, bands, strict=True):
        band = cells[cells["upright"].between(low, high, inclusive="right")]
        for axes, level in zip(row, levels, strict=True):
            chosen = band[band[name] == level]
            effect = chosen["upright"] - chosen["inverted"]
            if chosen.empty:
                axes.text(0.5, 0.5, "no cells", ha="center", color="0.5", transform=axes.transAxes)
            elif histogram:
                axes.stairs(*np.histogram(effect, np.linspace(-1, 1, 51)), fill=True)
                axes.axvline(effect.mean(), color="C5", linewidth=1)
            else:
                _scatter(axes, chosen, 3)
            if row[0] is grid[0, 0]:
                axes.set_title(f"{SHORT[name]} {level:g}", size=8, y=1)
        if not histogram:
            row[0].set(xlim=(low - 0.012, high + 0.012), xticks=[low, round(high, 2)])
        row[0].set_ylabel(f"upright\n{low:.0%} to {high:.0%}")
    if histogram:
        grid[0, 0].set(
            xlim=(min(-0.1, (cells["upright"] - cells["inverted"]).min()), 0.5), xticks=[0, 0.3]
        )
    grid[0, 0].locator_params("y", nbins=3)
    figure.supxlabel(
        "Upright minus inverted" if histogram else "Upright proportion correct", size=8
    )
    figure.supylabel("Cells" if histogram else "Inverted proportion correct", size=8)
    return figure


def _curves(results: xr.Dataset) -> Iterator[Plate]:
    upright, inverted = (
        results["accuracy"].sel(orientation=side) for side in ("upright", "inverted")
    )
    measures = {
        "Upright proportion correct": upright,
        "Inverted proportion correct": inverted,
        "Upright minus inverted": upright - inverted,
    }
    features = results.attrs["features"]
    number = 1 if features == "hardwired" else 7
    noises, units, actives = (
        _some(results[name].values) for name in ("noise", "n_units", "n_most_active")
    )
    for label, measure in measures.items():
        for sigma in (0.1, 0.4):
            values = measure.sel(sigma=sigma, method="nearest").sel(
                noise=noises, n_units=units, n_most_active=actives
            )
            figure, grid = panels(
                len(noises), len(units), 1 + 1.1 * len(noises), sharex=True, sharey=True
            )
            lines = values.transpose("noise", "n_units", "n_afferents", "n_most_active").values
            for (i, j), axes in np.ndenumerate(grid):
                axes.plot(
                    values["n_afferents"],
                    lines[i, j],
                    "o-",
                    ms=2,
                    lw=1,
                    label=list(map(str, actives)),
                )
                if i == 0:
                    axes.set_title(f"{units[j]} unit{'s' * int(units[j] > 1)}", size=8, y=1)
                if j == 0:
                    axes.set_ylabel(f"noise {noises[i]:g}")
            grid[0, 0].set_xticks(values["n_afferents"][[0, -1]])
            grid[0, 0].locator_params("y", nbins=3)
            figure.supxlabel(NAMES["n_afferents"], size=8)
            figure.supylabel(label, size=8)
            legend(figure, grid[0, 0], NAMES["n_most_active"])
            caption = f"{label}, at sigma {float(values['sigma']):g} with {features} features."
            yield numbered(f"B.{number}", figure, caption)
            number += 1
