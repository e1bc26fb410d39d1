"""The figure of the fMRI experiment."""

from collections.abc import Iterator

import xarray as xr

from cortex.report.style import Plate, curve, legend, nth_marker, panels
from cortex.studies.parts.figures import NAMES, templates_plate
from cortex.studies.rosen2003.thesis_figure import numbered


def figures(results: xr.Dataset) -> Iterator[Plate]:
    """The thesis's Figure 3.3."""
    yield templates_plate(results)
    afferents = results["n_afferents"].values
    figure, (row,) = panels(1, len(afferents), 3.2, sharey=True, sharex=True)
    for axes, n_afferents in zip(row, afferents, strict=True):
        axes.axhspan(15, 25, color="0.88")
        for i, noise in enumerate(results["noise"].values):
            one = results.sel(n_afferents=n_afferents, noise=noise)
            curve(
                axes,
                one["percent"],
                one["ci_low"],
                one["ci_high"],
                label=f"{noise:g}",
                marker=nth_marker(i),
            )
        axes.set(title=f"{n_afferents} afferents", xlabel=NAMES["sigma"], xscale="log")
        axes.set_xticks([0.1, 0.2, 0.4, 0.8], ["0.1", "0.2", "0.4", "0.8"])
        axes.minorticks_off()
    row[0].set_yscale("symlog", linthresh=1, linscale=0.4)
    row[0].set_ylim(
        min(0, 1.5 * float(results["ci_low"].min())), 2 * max(25, float(results["ci_high"].max()))
    )
    row[0].yaxis.set_major_formatter("{x:,.0f}")
    row[0].set_ylabel("Upright over inverted activity (%)")
    legend(figure, row[0], NAMES["noise"])
    yield numbered(
        "3.3",
        figure,
        "The fMRI fraction, with 95% intervals over identities. The grey band is the "
        "15 to 25% that Rosen (2003) accepts. Activity is rectified after the noise is added.",
    )
