"""Figures of the training experiment."""

from collections.abc import Iterator

import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from cortex.report.style import GUIDE, Plate, chance, curve, legend, nth_marker, panels, sheet, tick
from cortex.studies.parts.figures import NAMES


def figures(results: xr.Dataset) -> Iterator[Plate]:
    """Stimuli, accuracy and the inversion effect by experience, and what the units learned."""
    classes = results["object_class"].values
    members = zip(classes, results["templates"].values, strict=True)
    figure = sheet({tick(name).capitalize(): (images, []) for name, images in members})
    yield Plate("stimuli", figure, "The first members of each class that the observer meets.")
    yield Plate(
        "experience",
        _experience(results),
        "Tests on strangers at the 50% morph, with 95% intervals over identities. The untrained "
        "observer stores the same units and learns nothing. Dotted lines are chance and no effect.",
    )
    figure, (row,) = panels(1, 2, 2.6)
    labels = {"afferents": "Sum of afferent weights", "sigma": NAMES["sigma"]}
    for axes, (name, label) in zip(row, labels.items(), strict=True):
        for i, objects in enumerate(classes):
            values = results[name].sel(object_class=objects)
            style = {"color": f"C{i + 2}", "marker": nth_marker(i), "label": tick(objects)}
            axes.plot(results["experience"], values, **style)
        axes.set(ylabel=label, ylim=(0, None))
        _doublings(axes, results)
    legend(figure, row[0])
    yield Plate(
        "tuning",
        figure,
        "The trained observer's median unit. The expert of Rosen (2003) has 160 afferents and a "
        "sigma of 0.1, and the novice 20 and 0.16.",
    )


def _experience(results: xr.Dataset) -> Figure:
    classes = results["object_class"].values
    figure, grid = panels(2, len(classes), 4.4, sharex=True, sharey="row")
    for (above, below), name in zip(grid.T, classes, strict=True):
        for observer, marker in zip(results["observer"].values, "os", strict=True):
            one = results.sel(object_class=name, observer=observer)
            upright = one.sel(orientation="upright")
            ends = upright["accuracy_low"], upright["accuracy_high"]
            curve(above, upright["accuracy"], *ends, label=observer, marker=marker)
            curve(below, one["effect"], one["ci_low"], one["ci_high"], marker=marker)
        above.set_title(tick(name).capitalize())
        chance(above)
        below.axhline(0, **GUIDE)
        _doublings(below, results)
    grid[0, 0].set_ylabel("Proportion correct, upright")
    grid[1, 0].set_ylabel("Upright minus inverted")
    legend(figure, grid[0, 0])
    return figure


def _doublings(axes: Axes, results: xr.Dataset) -> None:
    axes.set(xscale="log", xlabel="Members met")
    axes.set_xticks(results["experience"].values, results["experience"].values)
    axes.minorticks_off()
