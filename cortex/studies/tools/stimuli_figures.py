"""The contact sheet of exported stimuli."""

import math
from collections.abc import Iterator

import xarray as xr

from cortex.report.style import WIDTH, Plate, panels, tick

COLUMNS = 10
LINE = 0.105  # inches for one line of a label
CONDITIONS = {
    "view": "view {}°",
    "lamp_azimuth": "azimuth {}°",
    "lamp_elevation": "elevation {}°",
    "orientation": "{}",
}


def figures(results: xr.Dataset) -> Iterator[Plate]:
    """The thumbnails in the manifest's order, labelled with whatever differs between images."""
    images, rows = results["thumbnails"].values, results.isel(path=results["shown"].values)
    n, total = len(images), results.sizes["path"]
    varied = [name for name in CONDITIONS if len(set(results[name].values)) > 1]
    # Where it can, a row holds whole objects, so that each column is one condition.
    each = total // results.sizes["object"]
    cols = each * max(1, COLUMNS // each) if n == total and each <= COLUMNS + 2 else COLUMNS
    side = WIDTH / max(cols, 8) if n > cols else WIDTH / max(n, 5)
    step = 1 + LINE * (len(varied) + 1.6) / side
    height = math.ceil(n / cols) * step

    figure, ((axes,),) = panels(1, 1, height * side + 0.1)
    for index, image in enumerate(images):
        top, left = step * (index // cols), index % cols
        extent = (left + 0.02, left + 0.98, top + 0.96, top)
        axes.imshow(image, cmap="gray", vmin=0, vmax=255, extent=extent, interpolation="none")
        lines = [CONDITIONS[name].format(tick(rows[name].values[index])) for name in varied]
        label = "\n".join([rows["identity"].values[index], *lines])
        axes.text(left + 0.5, top + 1, label, ha="center", va="top", fontsize=5.5)
    axes.set(xlim=(0, min(n, cols)), ylim=(height, 0))
    axes.set_axis_off()
    caption = "Every image." if n == total else f"{n} of the {total:,} images, evenly spaced."
    yield Plate("contact_sheet", figure, caption)
