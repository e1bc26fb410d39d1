"""The look of every figure, and the marks that several share."""

import io
import re
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
import xarray as xr
from jaxtyping import UInt8
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.image import imread
from matplotlib.rcsetup import cycler

# Okabe and Ito's palette, which stays distinct under colour blindness.
COLOURS = ["#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#000000", "#999999"]
WIDTH = 7.2  # inches: two journal columns
# How many letters fit across that, and the room that each mark in a key takes.
LINE_LETTERS, KEY_LETTERS = 135, 9
STYLE: dict[Any, Any] = {
    "axes.prop_cycle": cycler(color=COLOURS),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": 9,
    "font.size": 8,
    "legend.frameon": False,
    "lines.markersize": 3.5,
    "pdf.fonttype": 42,  # journals refuse Type 3 fonts
    "savefig.dpi": 200,
}
# A line to read values against: chance, no effect or a bound.
GUIDE: dict[str, Any] = {"color": "0.6", "linewidth": 0.7, "linestyle": ":"}

# Images, and the label under each.
Row = tuple[UInt8[np.ndarray, "n row col"], Sequence[str]]


class Plate(NamedTuple):
    """A figure, its file name without a suffix, its caption and any claims that it shows."""

    name: str
    figure: Figure
    caption: str
    claims: tuple[str, ...] = ()


class NotebookFigure(Figure):
    """A figure that a notebook shows by itself, as it otherwise does only for pyplot's."""

    def _repr_png_(self) -> bytes:
        return as_png(self)


@contextmanager
def styled() -> Iterator[None]:
    """Draw and save in our style."""
    with rc_context(STYLE), warnings.catch_warnings():
        # A label in another script shows as boxes in a figure, and rightly in the tables.
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        yield


def as_png(figure: Figure) -> bytes:
    """The figure at a size for the screen."""
    with styled():
        figure.savefig(file := io.BytesIO(), format="png", dpi=110)
    return file.getvalue()


def picture_plate(name: str, png: bytes) -> Plate:
    """A figure that exists only as a picture."""
    image = imread(io.BytesIO(png))
    figure, ((axes,),) = panels(1, 1, WIDTH * image.shape[0] / image.shape[1])
    axes.imshow(image)
    axes.set_axis_off()
    return Plate(name, figure, "As the run saved it.")


def panels(rows: int, cols: int, height: float, **options: Any) -> tuple[Figure, np.ndarray]:
    """A full-width figure, `height` inches tall, and its (rows, cols) array of axes."""
    figure = NotebookFigure((WIDTH, height), layout="constrained")
    return figure, figure.subplots(rows, cols, squeeze=False, **options)


def legend(figure: Figure, axes: Axes, title: str | None = None) -> None:
    """One key above all panels, from the labelled marks of `axes`."""
    handles, labels = axes.get_legend_handles_labels()
    fitting = LINE_LETTERS * len(labels) // max(sum(KEY_LETTERS + len(x) for x in labels), 1)
    columns = max(min(len(labels), fitting, 9), 1)
    figure.legend(handles, labels, loc="outside upper center", ncols=columns, title=title)


def chance(axes: Axes) -> None:
    """Mark the level of guessing."""
    axes.axhline(0.5, **GUIDE)


def curve(
    axes: Axes, values: xr.DataArray, low: xr.DataArray, high: xr.DataArray, **style: Any
) -> None:
    """A line over the one coordinate of `values`, with its interval shaded."""
    x = values[values.dims[0]]
    style.setdefault("marker", "o")
    (line,) = axes.plot(x, values, **style)
    axes.fill_between(x, low, high, color=line.get_color(), alpha=0.2, linewidth=0)


def nth_marker(index: int) -> str:
    """Tells curves apart without their colours."""
    return "os^Dv"[index % 5]


def layer_name(layer: str) -> str:
    """A layer as figures write it."""
    if len(layer) <= 2:  # such as C1 or AM
        return layer.upper()
    if layer == "tuned":
        return "Tuned units"
    return re.sub(r"^([sc]\d|pca)(?= |$)", lambda x: x[0].upper(), layer.replace("_", " "))


def tick(value: object) -> str:
    """A coordinate as a short label, in which a user's text stays text."""
    return (
        f"{value:g}" if isinstance(value, float | np.floating) else str(value).replace("$", r"\$")
    )


def sheet(rows: Mapping[str, Row]) -> Figure:
    """Rows of images, each row with a title and a label under every image."""
    longest = max(len(images) for images, _ in rows.values())
    breaks = sum(
        max((str(x).count("\n") for x in labels), default=0) for _, labels in rows.values()
    )
    height = len(rows) * (WIDTH / max(longest, 5) + 0.45) + 0.14 * breaks
    figure, grid = panels(len(rows), 1, height)
    for axes, (title, (images, labels)) in zip(grid[:, 0], rows.items(), strict=True):
        axes.imshow(np.hstack(list(images)), cmap="gray", vmin=0, vmax=255, interpolation="none")
        axes.set_xticks((np.arange(len(labels)) + 0.5) * images.shape[-1], labels, parse_math=False)
        axes.set(yticks=[], frame_on=False, anchor="W")
        axes.set_title(title, loc="left")
        axes.tick_params(length=0)
    return figure


def short(name: str, length: int = 10, lines: int = 3) -> str:
    """A name in a few short lines. One that is too long keeps its end, where file names differ."""
    room = length * lines
    name = name if len(name) <= room else f"…{name[1 - room :]}"
    return "\n".join(name[start : start + length] for start in range(0, len(name), length))
