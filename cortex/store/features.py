"""Features in `results.nc`, written and read a block of images at a time."""

import math
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

import h5netcdf
import numpy as np
from jaxtyping import Float

BLOCK_VALUES = 2**22

# Each variable's axes after `image`, with their lengths. A flat vector holds them in this order.
Layout = dict[str, dict[str, int]]
Block = Float[np.ndarray, "image cell"]


def widths(layout: Layout) -> dict[str, int]:
    """How many values each variable has for one image."""
    return {name: math.prod(axes.values()) for name, axes in layout.items()}


def layer_of(variable: str) -> str:
    """A variable is a whole layer, or one of its bands, such as `c1_band0`."""
    return re.sub(r"_band\d+$", "", variable)


def layer_columns(layout: Layout) -> dict[str, slice]:
    """Each layer's part of a flat vector."""
    columns: dict[str, slice] = {}
    end = 0
    for name, width in widths(layout).items():
        layer = layer_of(name)
        columns[layer] = slice(columns[layer].start if layer in columns else end, end + width)
        end += width
    return columns


def split(block: Block, layout: Layout) -> dict[str, Float[np.ndarray, "image ..."]]:
    """Flat vectors as named arrays."""
    parts = np.split(block, np.cumsum(list(widths(layout).values()))[:-1], axis=1)
    return {
        name: part.reshape(len(block), *axes.values())
        for (name, axes), part in zip(layout.items(), parts, strict=True)
    }


def write_features(path: Path, layout: Layout, blocks: Iterable[Block]) -> None:
    """Start a netCDF file, appending each block as it arrives."""
    # Without a chunk cache, a full disk is an error at the write that meets it.
    with path.open("w+b") as stream, h5netcdf.File(stream, "w", rdcc_nbytes=0) as file:
        file.dimensions = {"image": None} | {k: n for a in layout.values() for k, n in a.items()}
        for name, width in widths(layout).items():
            chunks = (max(2**14 // width, 1), *layout[name].values())
            file.create_variable(name, ("image", *layout[name]), np.float32, chunks=chunks)
        for block in blocks:
            start = len(file.dimensions["image"])
            file.resize_dimension("image", start + len(block))
            for name, values in split(block, layout).items():
                file[name][start:] = values


def read_features(path: Path, layout: Layout) -> Iterator[Block]:
    """The blocks of flat vectors in such a file."""
    rows = max(BLOCK_VALUES // sum(widths(layout).values()), 1)
    with path.open("rb") as stream, h5netcdf.File(stream, "r") as file:
        total = len(file.dimensions["image"])
        for start in range(0, total, rows):
            parts = [file[name][start : min(start + rows, total)] for name in layout]
            yield np.hstack([part.reshape(len(part), -1) for part in parts])
