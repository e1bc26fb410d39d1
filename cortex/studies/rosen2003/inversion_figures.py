"""Figures of the inversion experiment."""

from collections.abc import Iterator

import xarray as xr
from matplotlib.figure import Figure

from cortex.report.style import Plate, chance, curve, legend, nth_marker, panels, sheet, tick
from cortex.studies.parts.figures import SHARE, examples_plate, morph_row, paired_bars
from cortex.studies.rosen2003.thesis_figure import numbered
from cortex.tasks.recognition import HEADLINE_MORPH


def figures(results: xr.Dataset) -> Iterator[Plate]:
    """Stimuli, the headline bars, accuracy by morph level, and the thesis's Figure 3.2."""
    if "morph" not in results.dims:
        yield examples_plate(results)
        yield Plate(
            "accuracy",
            _bars(results),
            "Accuracy across different photographs of a person. Lines are 95% intervals over "
            "people, and the dotted line is chance.",
        )
        return
    yield Plate(
        "stimuli",
        sheet({"Templates": (results["templates"].values, []), **morph_row(results)}),
        "Some of the objects that units are tuned to, and the distractors between one target and "
        "one partner (compare Figures 2.3 and 2.4 of Rosen, 2003). Inversion turns an image by 180 "
        "degrees.",
    )
    yield Plate(
        "accuracy",
        _bars(results.sel(morph=HEADLINE_MORPH)),
        "Each observer's accuracy when the distractor is the 50% morph. Lines are 95% intervals "
        "over identities, and the dotted line is chance.",
    )
    figure, axes = _by_orientation(results, "accuracy", "ci", "Proportion correct")
    for panel in axes:
        chance(panel)
    yield Plate(
        "accuracy_by_morph", figure, "Accuracy by the distractor's distance from the target."
    )
    yield numbered(
        "3.2",
        _by_orientation(results, "response", "response", "Unit's response (peak = 1)")[0],
        "A unit tuned to the upright target, along the morph line. Means over targets "
        "and partners, with 95% intervals. Observers that differ only in noise or numbers of "
        "units share a curve.",
    )


def _bars(results: xr.Dataset) -> Figure:
    figure, ((axes,),) = panels(1, 1, 2.8)
    x = paired_bars(axes, results, "observer")
    if "thesis" in results and results["thesis"].notnull().any():
        published = results["thesis"].transpose("orientation", "observer").values
        axes.scatter(
            x + 0.09,
            published,
            marker="D",
            s=18,
            c="white",
            edgecolors="black",
            label="Rosen (2003)",
            zorder=3,
        )
    axes.set(xlabel="Observer", ylabel="Proportion correct")
    legend(figure, axes)
    return figure


def _by_orientation(
    results: xr.Dataset, name: str, interval: str, label: str
) -> tuple[Figure, list]:
    figure, (row,) = panels(1, 2, 2.8, sharey=True)
    for axes, orientation in zip(row, results["orientation"].values, strict=True):
        for i, observer in enumerate(results["observer"].values):
            one = results.sel(observer=observer, orientation=orientation)
            ends = one[f"{interval}_low"], one[f"{interval}_high"]
            colour, marker = f"C{i + 2}", nth_marker(i)
            curve(axes, one[name], *ends, label=tick(observer), color=colour, marker=marker)
        axes.set(title=orientation.capitalize(), xlabel=SHARE)
    row[0].set_ylabel(label)
    legend(figure, row[0])
    return figure, list(row)
