"""Figures of a model's scores."""

import math
import re
import textwrap
from collections.abc import Mapping

import numpy as np
import pandas as pd
import xarray as xr
from jaxtyping import Float
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from cortex.report.style import COLOURS, WIDTH, Plate, layer_name, legend, nth_marker, panels, tick
from cortex.studies.parts.words.explaining import capital

NAMES = {
    "human_it": "Human IT",
    "monkey_it": "Monkey IT",
    "published_hmax": "Published HMAX",
    "monkey_am": "Monkey AM",
    "people": "People",
    "best_people": "best with people",
    "best_mixed": "best with mixed people",
    "best_heads": "best with heads",
    "best_cars": "best with cars",
}
MAX_PANELS, MAX_SIDE = 24, 500
TITLE_LETTERS = 72  # across a row of panels


def measure_name(measure: str) -> str:
    """A measure as figures write it."""
    words = re.sub(r"^train_(\d+)$", r"Trained on \1 per class", measure).replace("_", " ")
    return NAMES.get(measure) or tick(capital(words))


def row_name(layer: str) -> str:
    """A layer, or the people or monkeys in its place, as figures write it."""
    return NAMES.get(layer) or tick(layer_name(layer))


def wrapped_panels(
    n: int, most_columns: int, row_height: float, **options: object
) -> tuple[Figure, list[Axes]]:
    """`n` panels in rows that are as even as can be."""
    rows = -(-n // most_columns)
    figure, grid = panels(rows, -(-n // rows), rows * row_height + 0.2, **options)
    for spare in grid.flat[n:]:
        spare.remove()
    return figure, list(grid.flat[:n])


def scores_plate(results: xr.Dataset) -> Plate:
    """A panel for each measure, with a bar for each layer."""
    measures, layers = results["measure"].values[:MAX_PANELS], results["layer"].values
    colours = dict.fromkeys(results.attrs["observed"].split(), COLOURS[1]) | {"pixels": COLOURS[-1]}
    figure, grid = wrapped_panels(len(measures), 4, 0.7 + 0.18 * len(layers), sharey=True)
    n_columns = math.ceil(len(measures) / math.ceil(len(measures) / 4))
    for axes, measure in zip(grid, measures, strict=True):
        one, y = results.sel(measure=measure), np.arange(len(layers))
        axes.barh(y, one["score"], 0.7, color=[colours.get(name, COLOURS[0]) for name in layers])
        axes.hlines(y, one["ci_low"], one["ci_high"], color="black", linewidth=0.8)
        if np.isfinite(low := float(one["ceiling_low"])):
            axes.axvspan(low, float(one["ceiling_high"]), color="0.88", zorder=0)
        axes.axvline(0, color="0.6", linewidth=0.7)
        if "chance" in one:
            axes.axvline(float(one["chance"]), color="black", linewidth=0.7, linestyle=":")
        axes.set_yticks(y, map(row_name, layers))
        axes.set(ylim=(len(layers) - 0.4, -0.6), xlabel="Score")
        axes.locator_params("x", nbins=4)
        axes.set_title(textwrap.fill(measure_name(measure), TITLE_LETTERS // n_columns))
    caption = "Each layer's score, with its 95% interval."
    if results["ceiling_low"].notnull().any():
        caption += " A grey band is the noise ceiling."
    if "chance" in results:
        caption += " A dotted line marks chance."
    if results.sizes["measure"] > MAX_PANELS:
        caption += f" These are the first {MAX_PANELS} measures."
    return Plate("scores", figure, caption)


def matrices_plate(results: xr.Dataset) -> Plate:
    """The measured dissimilarities, and then each layer's."""
    step = -(-results.sizes["image"] // MAX_SIDE)
    shown = results.isel(image=slice(None, None, step), other_image=slice(None, None, step))
    measured = shown["measured"][: MAX_PANELS // 2]
    titles = [*map(measure_name, measured["measure"].values), *map(row_name, shown["layer"].values)]
    matrices = map(_percentiles, [*measured.values, *shown["dissimilarity"].values])
    figure = heat_maps(list(zip(titles, matrices, strict=True)), "Percentile", vmin=0, vmax=100)
    caption = (
        "How unlike every two images are: as measured, in the mean over subjects, and then in each "
        "layer. Only ranks enter the score, so each matrix is shown in percentiles."
    )
    return Plate("dissimilarities", figure, caption)


def view_similarity_plate(results: xr.Dataset) -> Plate:
    """The monkeys' similarity matrix, and then each layer's."""
    n, angles = results.sizes["object"], results["angle"].values
    by_view = results["similarity"].transpose(..., "angle", "object", "other_angle", "other_object")
    matrices = [
        (row_name(one["layer"].item()), one.values.reshape(n * len(angles), -1)) for one in by_view
    ]
    ticks = {n * (i + 0.5) - 0.5: f"{angle:g}°" for i, angle in enumerate(angles)}
    return Plate(
        "similarity",
        heat_maps(matrices, "Correlation", ticks, cmap="RdBu_r", vmin=-1, vmax=1),
        "The correlation between the responses to every two images, sorted by view and then by "
        "identity. Blocks mean tuning to view, and thin stripes mean identity across views. The "
        "monkeys and the model saw different faces.",
    )


def pairs_plate(results: xr.Dataset) -> Plate:
    """People's answers against the highest layer's similarity, in each matching experiment."""
    top = results.isel(layer=-1)
    figure, (row,) = panels(1, results.sizes["experiment"], 2.7, sharey=True)
    for axes, experiment in zip(row, results["experiment"].values, strict=True):
        one = top.sel(experiment=experiment)
        for truth, label in ((1, "one face"), (0, "two faces")):
            own = one.isel(pair=one["same"].values == truth)
            axes.plot(1 - own["distance"], own["said_same"], nth_marker(truth), label=label)
        axes.locator_params("x", nbins=4)
        axes.set(title=measure_name(experiment), ylim=(0, 1))
        axes.set_xlabel(f"Correlation in {row_name(top['layer'].item())}")
    row[0].set_ylabel('Share of people who said "same"')
    legend(figure, row[0])
    return Plate("pairs", figure, "Each point is a pair of pictures, as the highest layer sees it.")


def heat_maps(
    matrices: list[tuple[str, Float[np.ndarray, "image image"]]],
    label: str,
    ticks: Mapping[float, str] | None = None,
    **style: object,
) -> Figure:
    """Square matrices under their titles, on one colour scale."""
    figure, grid = wrapped_panels(len(matrices), 4, WIDTH / 4, sharex=True, sharey=True)
    for axes, (title, matrix) in zip(grid, matrices, strict=True):
        image = axes.imshow(matrix, interpolation="nearest", **style)  # type: ignore[arg-type]
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_ticks(list(ticks or {}), list((ticks or {}).values()))
        axes.set_title(title)
    figure.colorbar(image, ax=grid, label=label, shrink=0.7, aspect=25, pad=0.02)
    return figure


def _percentiles(matrix: Float[np.ndarray, "image image"]) -> Float[np.ndarray, "image image"]:
    apart = np.where(np.eye(len(matrix), dtype=bool), np.nan, matrix)
    return 100 * pd.Series(apart.ravel()).rank(pct=True).to_numpy().reshape(matrix.shape)
