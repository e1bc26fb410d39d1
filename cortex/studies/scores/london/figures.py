"""The figure of `dataset=london`."""

import numpy as np
import xarray as xr

from cortex.report.style import COLOURS, GUIDE, Plate, legend, nth_marker, panels
from cortex.studies.scores.figures import row_name


def readouts_plate(results: xr.Dataset) -> Plate:
    """Identification across view by every readout, with every kind of template."""
    turned = [pose for pose in results["pose"].values if not pose.endswith("front")]
    scores = results["readout_identified"].sel(orientation="upright", pose=turned)
    scores, output = scores.mean(("person", "pose")), results.attrs["output"]
    y = np.arange(results.sizes["readout"])
    figure, (grid,) = panels(1, 2, 1.1 + 0.2 * len(y), sharex=True, sharey=True)
    for axes, framing, measure in zip(
        grid, scores["framing"], ("view", "view_masked"), strict=True
    ):
        for index, kind in enumerate(results["templates"].values):
            own = scores.sel(framing=framing, templates=kind)
            style = {"color": COLOURS[index], "markersize": 4.5, "zorder": 9 - index}
            axes.plot(own, y, nth_marker(index), label=f"Templates: {kind}", **style)
        plain = float(results["score"].sel(measure=measure, layer=output))
        axes.axvline(plain, color="black", linewidth=0.8, label=f"{row_name(output)} alone")
        axes.axvline(float(results["chance"]), **GUIDE)
        axes.set(title=framing.item().capitalize(), xlabel="Identified across view")
        axes.set_yticks(y, map(row_name, results["readout"].values))
        axes.locator_params("x", nbins=4)
        axes.grid(axis="y", color="0.93")
    grid[0].set(ylim=(len(y) - 0.5, -0.5), xlim=(0, None))
    legend(figure, grid[0])
    caption = (
        "Upright photographs of the reported people. Templates help where they lie to the right of "
        "the readouts that have no units and scale the features alike. A dotted line marks chance."
    )
    return Plate("readouts", figure, caption)
