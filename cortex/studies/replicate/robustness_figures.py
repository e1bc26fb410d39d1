"""Figures of the thesis's claims over variants of the faces."""

from collections.abc import Iterator

import numpy as np
import xarray as xr
from matplotlib.ticker import LogLocator

from cortex.report.style import Plate, legend, panels, sheet

# Each verdict's colour and marker.
LOOKS = {
    "reproduced": ("C0", "o"),
    "partly": ("C1", "s"),
    "inconclusive": ("0.7", "."),
    "not_reproduced": ("C5", "x"),
}
PER_ROW, MOST_SHOWN = 8, 48


def figures(results: xr.Dataset) -> Iterator[Plate]:
    """The variants, how often each claim and part holds, and where along the spread in C2."""
    shown = results.isel(variant=slice(MOST_SHOWN))
    starts = range(0, shown.sizes["variant"], PER_ROW)
    groups = (shown.isel(variant=slice(start, start + PER_ROW)) for start in starts)
    rows = {
        f"From {group['variant'].values[0]}".replace("$", ""): (
            group["example"].values,
            [f"{spread:.2g}" for spread in group["spread"].values],
        )
        for group in groups
    }
    yield Plate("stimuli", sheet(rows), "One face in each variant, and the variant's spread in C2.")
    for name, verdict in (("claims", results["claim_verdict"]), ("parts", results["part_verdict"])):
        labels = verdict[verdict.dims[-1]].values
        figure, (row,) = panels(1, 2, 1.2 + 0.2 * len(labels), sharey=True, width_ratios=[1, 2])
        y, left = np.arange(len(labels)), np.zeros(len(labels))
        for word, (colour, marker) in LOOKS.items():
            has = (verdict == word).values
            row[0].barh(y, has.mean(axis=0), 0.7, left, color=colour, label=word.replace("_", " "))
            left = left + has.mean(axis=0)
            variant, claim = np.nonzero(has)
            row[1].plot(results["spread"].values[variant], claim, marker, color=colour, alpha=0.8)
        row[0].set(xlabel="Share of variants", xlim=(0, 1), ylim=(len(y) - 0.5, -0.5))
        row[0].set_yticks(y, labels)
        row[1].set(xlabel="Spread in C2 (median squared distance to the templates)", xscale="log")
        row[1].xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        row[1].xaxis.set_major_formatter("{x:g}")
        row[1].xaxis.set_minor_formatter("")
        legend(figure, row[0])
        caption = f"How often each of the {name} holds, and each variant's verdict by its spread."
        yield Plate(name, figure, caption)
