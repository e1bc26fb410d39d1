"""The picture of S2 patches."""

from collections.abc import Iterator

import numpy as np
import xarray as xr
from matplotlib.collections import EllipseCollection

from cortex.model.filters import bar_angles
from cortex.report.style import WIDTH, Plate, panels

NAME = "figure_2_2"
COLUMNS = 8


def figures(dictionary: xr.Dataset | None) -> Iterator[Plate]:
    """The first patches of each size, drawn as in Figure 2.2 of the thesis."""
    if dictionary is None:
        return
    groups = [group.values for group in dictionary.values()]
    each = COLUMNS * max(1, 3 // len(groups))
    patches = [patch for group in groups for patch in group[:each]]
    rows = -(-len(patches) // COLUMNS)
    figure, ((axes,),) = panels(1, 1, WIDTH * rows / COLUMNS)
    for index, patch in enumerate(patches):
        top, left = 1.1 * np.array(divmod(index, COLUMNS))
        k = patch.shape[-1]
        strength = (patch / (patch.max() or 1)).ravel()
        orientation, row, col = np.indices(patch.shape).reshape(3, -1)[:, np.argsort(strength)]
        strength = np.sort(strength)
        centres = np.column_stack([left + (col + 0.5) / k, top + (row + 0.5) / k])
        ellipses = EllipseCollection(
            strength / k,
            strength / k / 4,
            -bar_angles(len(patch))[orientation],  # the y axis points down
            units="xy",
            offsets=centres,
            offset_transform=axes.transData,
            facecolors=np.outer(1 - strength**2, np.ones(3)),
        )
        axes.add_collection(ellipses)
        axes.plot(left + np.array([0, 1, 1, 0, 0]), top + np.array([0, 0, 1, 1, 0]), "0.7", lw=0.6)
    axes.set(xlim=(-0.05, 1.1 * COLUMNS - 0.05), ylim=(1.1 * rows - 0.05, -0.05), aspect="equal")
    axes.set_axis_off()
    yield Plate(
        NAME,
        figure,
        "Some of the S2 patches (compare Figure 2.2 of Rosen 2003). Each ellipse is one C1 cell's "
        "orientation; the larger and darker it is, the stronger that cell is within its patch.",
    )
