"""The scorecard of `compare`."""

import textwrap
from collections.abc import Iterator

import numpy as np
import pandas as pd
import xarray as xr

from cortex.report.style import COLOURS, GUIDE, Plate, panels, tick
from cortex.studies.scores.compare.measures import MEASURES, entry_names

PANELS_ACROSS = 3


def figures(results: xr.Dataset) -> Iterator[Plate]:
    """The measures on rendered faces, and then the scores on any data sets."""
    caption = "Each row is one model at one layer. Bars are 95% intervals"
    yield _card(
        "scorecard",
        results.sel(measure=list(MEASURES)),
        f"{caption} over identities, and the dotted line is no effect, or chance. The inversion, "
        "composite and Thatcher effects are differences in proportion correct, and recognition "
        "across views is the area under the ROC curve.",
    )
    if results.sizes["measure"] > len(MEASURES):
        yield _card("scores", results.drop_sel(measure=list(MEASURES)), f"{caption}.")


def _card(name: str, results: xr.Dataset, caption: str) -> Plate:
    n, rows = results.sizes["entry"], -(-results.sizes["measure"] // PANELS_ACROSS)
    figure, grid = panels(rows, PANELS_ACROSS, rows * (0.75 + 0.17 * n), sharey=True)
    encoders = results["encoder"].values
    colours = [COLOURS[(place - 1) % len(COLOURS)] for place in pd.factorize(encoders)[0]]
    for axes, measure in zip(grid.flat, results["measure"].values, strict=False):
        own, (title, null) = results.sel(measure=measure), MEASURES.get(measure, (measure, None))
        if null is not None:
            axes.axvline(null, **GUIDE)
        axes.hlines(np.arange(n), own["ci_low"], own["ci_high"], colours)
        axes.scatter(own["value"], np.arange(n), 14, colours, zorder=3)
        for place in np.flatnonzero(own["value"].isnull()):
            axes.text(0.5, place, "no value", transform=axes.get_yaxis_transform(), **_MISSING)
        axes.set_title(textwrap.fill(tick(title), 30), fontsize=8)
    # Panels that show one kind of measure share a scale, so that they can be read side by side.
    for kind in ("inversion_", "view_", "composite"):
        alike = grid.ravel()[np.flatnonzero(results["measure"].str.startswith(kind))]
        ends = [end for axes in alike for end in axes.get_xlim()]
        for axes in alike:
            axes.set_xlim(min(ends), max(ends))
    for axes in grid.flat[results.sizes["measure"] :]:
        axes.set_visible(False)
    labels = list(map(tick, entry_names(results)))
    grid[0, 0].set(yticks=np.arange(n), yticklabels=labels, ylim=(n - 0.4, -0.6))
    return Plate(name, figure, caption)


_MISSING = {"ha": "center", "va": "center", "color": "0.5", "fontsize": 7}
