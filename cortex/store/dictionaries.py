"""S2 dictionaries on disk: our netCDF files, and the MATLAB files that pytorch_hmax reads."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import xarray as xr
from jaxtyping import ArrayLike, Float

from cortex.errors import UserError
from cortex.paths import stamp
from cortex.settings import expanded
from cortex.store.files import read_dataset

MAX_PATCHES = 50_000
MAX_PATCH_SIZE = 24

Patches = list[Float[np.ndarray, "patch orientation k k"]]


def dictionary_dataset(
    patches: Sequence[Float[ArrayLike, "patch orientation k k"]], model: str, c1_settings: str = ""
) -> xr.Dataset:
    """Patches of the named `model`'s C1, as `dictionary.nc` has them: `patches_<k>` per size.

    `c1_settings` says how that C1 differed from the published one, if it did.
    """
    groups = {np.shape(group)[-1]: np.asarray(group) for group in patches}
    variables = {
        f"patches_{k}": ((f"patch_{k}", "orientation", f"row_{k}", f"col_{k}"), group)
        for k, group in groups.items()
    }
    changed = {"c1_settings": c1_settings} if c1_settings else {}
    return xr.Dataset(variables, attrs={"model": model, "sizes": list(groups), **changed})


def read_dictionary(path: str | Path, model: str) -> Patches:
    """The patches in a `dictionary.nc` or a `.mat` file, for `model`: "hmax1999" or "serre2007".

    The arrays are read-only, because a file is read once and then shared until it changes.
    """
    patches, source, _ = _current(path := expanded(path))
    if source != model:
        raise UserError(
            f"{path} holds patches for {source}, not {model}. "
            "features=learned uses hmax1999 and features=natural or face_patches uses serre2007."
        )
    return list(patches)


def c1_settings_of(path: Path) -> str:
    """The `c1_settings` that a dictionary was saved with."""
    return _current(path).c1_settings


class _Dictionary(NamedTuple):
    patches: Patches
    model: str
    c1_settings: str = ""


def _current(path: Path) -> _Dictionary:
    if not path.is_file():
        raise UserError(f"Cannot read {path}: there is no such file.")
    return _read(path, stamp(path))


@lru_cache(maxsize=4)
def _read(path: Path, _version: object) -> _Dictionary:
    found = _from_matlab(path) if path.suffix.lower() == ".mat" else _from_netcdf(path)
    for group in found.patches:
        if not np.isfinite(group).all():
            raise UserError(f"{path}: the patches of size {group.shape[-1]} hold NaN or infinity.")
        group.flags.writeable = False
    return found


def _from_netcdf(path: Path) -> _Dictionary:
    dataset = read_dataset(path)
    if "sizes" not in dataset.attrs:
        raise UserError(f"{path} holds no S2 patches. Give the dictionary.nc of an earlier run.")
    sizes = np.atleast_1d(dataset.attrs["sizes"])
    patches = [dataset[f"patches_{k}"].to_numpy() for k in sizes]
    return _Dictionary(patches, dataset.attrs["model"], dataset.attrs.get("c1_settings", ""))


def _from_matlab(path: Path) -> _Dictionary:
    """Each cell of `patches` has a column per patch: `patch(:)` of (row, col, orientation).

    The orientations are those of `serre2007`, in the same order.
    """
    shapes = _patch_shapes(path)
    cells = _variable(path, "patches")
    if cells.dtype != object or cells.size != len(shapes):
        raise UserError(
            f"{path}: patches must be a cell array with one matrix for each of the "
            f"{len(shapes)} columns of patchSizes."
        )
    patches = []
    for number, (cell, (k, _, _, n)) in enumerate(zip(cells.flat, shapes, strict=True), 1):
        matrix = np.asarray(cell)
        if matrix.dtype.kind not in "fiu" or matrix.shape != (4 * k * k, n):
            raise UserError(
                f"{path}: by patchSizes, patches{{{number}}} must be {4 * k * k} x {n} real "
                f"numbers, but it is {' x '.join(map(str, matrix.shape))} of {matrix.dtype}."
            )
        group = matrix.reshape((k, k, 4, n), order="F").transpose(3, 2, 0, 1)
        patches.append(np.ascontiguousarray(group, np.float32))
    return _Dictionary(patches, "serre2007")


def _patch_shapes(path: Path) -> list[list[int]]:
    """The columns of `patchSizes`, checked before the patches themselves are read."""
    table = _variable(path, "patchSizes")
    numbers = table.dtype.kind in "fiu" and table.ndim == 2 and len(table) == 4 and table.size
    if not (numbers and np.all(np.isfinite(table) & (table >= 1) & (table == table.round()))):
        raise UserError(
            f"{path}: each column of patchSizes must be four positive whole numbers: rows, "
            "columns, orientations and the number of patches."
        )
    rows, cols, orientations, counts = table.astype(float)
    if np.any((rows != cols) | (rows > MAX_PATCH_SIZE) | (orientations != 4)):
        raise UserError(
            f"{path}: patches must be square, at most {MAX_PATCH_SIZE} cells a side, with 4 "
            f"orientations, but patchSizes gives {table[:3].T.tolist()}."
        )
    if len(set(rows)) < len(rows):
        raise UserError(f"{path}: patchSizes lists a size twice. Join those cells of patches.")
    if counts.sum() > MAX_PATCHES:
        raise UserError(f"{path} has {counts.sum():,.0f} patches. The limit is {MAX_PATCHES:,}.")
    return table.T.astype(int).tolist()


def _variable(path: Path, name: str) -> np.ndarray:
    from scipy.io import matlab  # importing it can set environment variables

    try:
        names = [found for found, *_ in matlab.whosmat(path)]
        variables = matlab.loadmat(path, variable_names=[name])
    except NotImplementedError as error:
        raise UserError(
            f"{path} is a MATLAB v7.3 file. Save it again with "
            "save(FILE, 'patches', 'patchSizes', '-v7')."
        ) from error
    except Exception as error:  # SciPy has no single type for a damaged file
        raise UserError(f"Cannot read {path}: it is damaged or not a MATLAB file.") from error
    if name not in variables:
        raise UserError(
            f"{path} needs the variables patches and patchSizes, but has "
            f"{', '.join(names) or 'none'}. It is another kind of file, or was cut short."
        )
    return np.asarray(variables[name])
