"""Features in the formats of other tools."""

from collections.abc import Iterable
from pathlib import Path
from typing import Literal

import h5py
import numpy as np
import pandas as pd
import scipy
import xarray as xr
from jaxtyping import Float

from cortex.errors import UserError
from cortex.store.features import Block, Layout, layer_of, split, widths
from cortex.store.files import as_text, atomic, write_dataset

Format = Literal["npz", "mat", "csv", "brainscore"]

FILES = {
    "npz": "features.npz",
    "mat": "features.mat",
    "csv": "features.csv",
    "brainscore": "features_brainscore.nc",
}
# MATLAB's limit for one variable in a file of version 5. The other formats are loaded whole too.
MAX_BYTES = 2**31 - 1024
SHEET_ROWS, SHEET_COLUMNS = 1_048_576, 16_384


def check_export(kind: Format, layout: Layout, labels: pd.DataFrame) -> int:
    """Refuse features that the format cannot hold. Returns roughly the file's size in bytes."""
    rows, width = len(labels), sum(widths(layout).values())
    columns = width + labels.shape[1] + 1
    advice = "Leave it out of formats, or use fewer layers, images or pixels."
    if kind == "csv" and (rows >= SHEET_ROWS or columns > SHEET_COLUMNS):
        raise UserError(
            f"csv would have {rows:,} rows of {columns:,} columns, and spreadsheets open "
            f"{SHEET_ROWS:,} of {SHEET_COLUMNS:,} at most. {advice}"
        )
    if kind != "csv" and 4 * rows * width > MAX_BYTES:
        raise UserError(
            f"{kind} would hold {4e-9 * rows * width:.1f} GB, and its limit is 2.1 GB. {advice}"
        )
    return rows * width * (12 if kind == "csv" else 4)


def export(
    kind: Format, folder: Path, layout: Layout, blocks: Iterable[Block], labels: pd.DataFrame
) -> None:
    """Write one format. `labels` has a row for each image, indexed by its path."""
    path, labels = folder / FILES[kind], labels.reset_index()
    units = [f"{name}_{index}" for name, n in widths(layout).items() for index in range(n)]
    if kind == "csv":
        return _csv(path, blocks, labels, units)
    values, start = np.empty((len(labels), len(units)), np.float32), 0
    for block in blocks:
        values[start : (start := start + len(block))] = block
    columns = {name: np.array(labels[name].tolist()) for name in labels}
    if kind == "npz":
        with atomic(path) as partial, partial.open("wb") as file:
            np.savez(file, allow_pickle=False, **split(values, layout), **columns)
    elif kind == "mat":
        # Text becomes a cell array, since a character matrix would pad every name with spaces.
        cells = {name: labels[name].to_numpy() for name in labels}
        # MATLAB's names cannot hold the dot of `blocks.3`.
        arrays = {name.replace(".", "_"): part for name, part in split(values, layout).items()}
        with atomic(path) as partial, partial.open("wb") as file:
            scipy.io.savemat(file, arrays | cells, oned_as="column")
    else:
        columns["stimulus_id"] = columns["image"]
        layers = np.repeat(list(map(layer_of, layout)), list(widths(layout).values()))
        neuroids = {"neuroid_id": units, "neuroid_num": np.arange(len(units)), "layer": layers}
        coords = {name: ("presentation", column) for name, column in columns.items()}
        coords |= {name: ("neuroid", np.array(column)) for name, column in neuroids.items()}
        assembly = xr.DataArray(values, coords, ("presentation", "neuroid"), "data")
        write_dataset(assembly.to_dataset(), path)


def _csv(path: Path, blocks: Iterable[Block], labels: pd.DataFrame, units: list[str]) -> None:
    # Without the byte-order mark, Excel garbles names in other scripts.
    with atomic(path) as partial, partial.open("w", encoding="utf-8-sig", newline="") as file:
        start, labels = 0, as_text(labels)
        for block in blocks:
            rows = pd.DataFrame(block, range(start, start + len(block)), units)
            labels.join(rows, how="right").to_csv(file, header=not start, index=False)
            start += len(block)


def write_rdms(
    path: Path,
    matrices: dict[str, Float[np.ndarray, "image image"]],
    labels: pd.DataFrame,
    measure: str,
) -> None:
    """One dissimilarity matrix per layer, as `rsatoolbox.rdm.load_rdm` reads them."""
    above = np.triu(np.ones((len(labels), len(labels)), bool), 1)
    # rsatoolbox decodes text in datasets as ASCII but leaves attributes alone, and only the newer
    # file layouts take an attribute of any size.
    with path.open("w+b") as stream, h5py.File(stream, "w", libver=("v108", "v110")) as file:
        file["dissimilarities"] = np.array([matrix[above] for matrix in matrices.values()], float)
        file.attrs["dissimilarity_measure"] = measure
        file.create_group("descriptors")
        file.create_group("rdm_descriptors").attrs["layer"] = list(matrices)
        patterns = file.create_group("pattern_descriptors")
        patterns.attrs.update(labels.reset_index().to_dict("list"))
