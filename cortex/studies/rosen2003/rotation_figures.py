"""Figures of the rotation experiment."""

from collections.abc import Iterator

import matplotlib as mpl
import xarray as xr

from cortex.report.style import Plate, chance, curve, legend, panels, sheet
from cortex.studies.rosen2003.thesis_figure import numbered
from cortex.tasks.recognition import HEADLINE_MORPH

LAYERS = {"vtu": "View-tuned units", "viu": "View-invariant units"}


def figures(results: xr.Dataset) -> Iterator[Plate]:
    """The thesis's Figures 4.2 to 4.4."""
    results = results.sortby(abs(results["angle"]))
    angles = results["angle"].values
    marked = zip(angles, results["trained"].values, strict=True)
    labels = [f"{angle:g}{'*' * int(trained)}" for angle, trained in marked]
    rows = {"A test object, by its turn in degrees": (results["views"].values, labels)}
    note = "Templates were stored at the angles with a star."
    yield numbered("4.2", sheet(rows), f"The test views. {note}")

    for name, orientation in (("4.3", "upright"), ("4.4", "inverted")):
        figure, (row,) = panels(1, 2, 3.2, sharey=True, sharex=True)
        for axes, (layer, title) in zip(row, LAYERS.items(), strict=True):
            for share in results["morph"].values:
                one = results.sel(layer=layer, orientation=orientation, morph=share).sortby("angle")
                style = {"color": mpl.colormaps["viridis"](share), "label": f"{share:g}"}
                if share == HEADLINE_MORPH:
                    curve(axes, one["accuracy"], one["ci_low"], one["ci_high"], **style)
                else:
                    axes.plot(one["angle"], one["accuracy"], linewidth=1, **style)
            axes.set(title=f"{title}, {orientation}", xlabel="Turn (degrees)")
            axes.set_xticks(angles, labels)
            chance(axes)
        row[0].set(
            ylabel="Proportion correct", ylim=(min(0.4, float(results["ci_low"].min())), 1.02)
        )
        row[0].xaxis.set_inverted(angles[-1] < 0)
        legend(figure, row[0], "Partner's share in the distractor")
        yield numbered(
            name,
            figure,
            f"Accuracy on {orientation} objects after studying them at 0 degrees, "
            f"with the 95% interval of the 50% morph. {note}",
        )
