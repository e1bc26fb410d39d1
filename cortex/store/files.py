"""The file formats: versioned netCDF datasets and CSV tables, each written whole or not at all."""

import json
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from jaxtyping import Shaped

from cortex.errors import UserError
from cortex.settings import expanded

FORMAT_VERSION = 1


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """A temporary path that takes the place of `path` only if the block finishes."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f"{path.name}.{uuid.uuid4().hex}.partial")
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def partial_path(path: Path) -> Path:
    """Where features can be streamed that `write_dataset` is to complete as `path`."""
    return path.with_name(f"{path.name}.partial")


def write_dataset(dataset: xr.Dataset, path: Path) -> None:
    """Save as netCDF, stamped with the format version."""
    exists, stamped = partial_path(path).exists(), _storable(dataset)
    stamped.attrs["format_version"] = FORMAT_VERSION
    # Through a Python file, a full disk is a plain OSError, and HDF5 asks for no file lock.
    with partial_path(path).open("r+b" if exists else "w+b") as stream:
        stamped.to_netcdf(stream, mode="a" if exists else "w", engine="h5netcdf")
    partial_path(path).replace(path)


def netcdf_name(name: object) -> str:
    """A name that a variable or a dimension may have. To netCDF, a slash would mean a group."""
    return _valid_text(name).replace("/", "_") or "_"


def _storable(dataset: xr.Dataset) -> xr.Dataset:
    """A copy with whatever netCDF has no type for as text, so that no result is lost to it."""
    old = {*dataset.variables, *dataset.dims}
    dataset = dataset.rename({key: netcdf_name(key) for key in old if key != netcdf_name(key)})
    for name, variable in dict(dataset.variables).items():
        if variable.dtype.kind in "OU" and not all(map(_is_valid_text, variable.values.flat)):
            dataset[name] = (variable.dims, _one_type(variable.values), variable.attrs)
    return dataset.assign_attrs({k: _storable_attribute(v) for k, v in dataset.attrs.items()})


def _one_type(values: Shaped[np.ndarray, "..."]) -> Shaped[np.ndarray, "..."]:
    """Numbers if all are, and otherwise text, which is empty for a missing value."""
    if all(_is_number(value) or isinstance(value, bool) for value in values.flat):
        return np.array(values.tolist())
    texts = ["" if pd.isna(value) is True else _valid_text(value) for value in values.flat]
    return np.reshape(texts, values.shape)


def _storable_attribute(value: Any) -> object:
    if isinstance(value, list | tuple):
        return value if all(map(_is_number, value)) else list(map(_valid_text, value))
    return value if _is_number(value) or isinstance(value, np.ndarray) else _valid_text(value)


def _is_number(value: object) -> bool:
    """Whether netCDF has a numeric type for it. A seed may have more than 64 bits."""
    return isinstance(value, float | np.number) or (type(value) is int and abs(value) < 2**63)


def _valid_text(value: object) -> str:
    """As text, with an escape for each byte of a file's name that is not UTF-8."""
    return str(value).encode(errors="backslashreplace").decode()


def _is_valid_text(value: object) -> bool:
    return isinstance(value, str) and value == _valid_text(value)


def read_dataset(path: str | Path) -> xr.Dataset:
    """Load a `results.nc` or `dictionary.nc`, refusing any format that this release cannot know."""
    try:
        # Through a Python file, as above, for file systems that have no locks.
        with expanded(path).open("rb") as stream:
            dataset = xr.load_dataset(stream, engine="h5netcdf")
    except (OSError, ValueError) as error:
        raise UserError(
            f"Cannot read {path}: it is missing, damaged or not a netCDF file."
        ) from error
    version = dataset.attrs.get("format_version")
    if version is None:
        raise UserError(f"{path} was not written by cortex-hmax: it has no format version.")
    if version != FORMAT_VERSION:
        raise UserError(f"{path} has format version {version}. Upgrade cortex-hmax to read it.")
    return dataset


def read_attributes(path: Path) -> dict[str, Any]:
    """The attributes of one of our own files, however large it is."""
    with xr.open_dataset(path, engine="h5netcdf") as dataset:
        return dataset.attrs


def write_table(table: pd.DataFrame, path: Path) -> None:
    """Save as CSV."""
    with atomic(path) as partial:
        as_text(table).to_csv(partial, index=False, errors="backslashreplace")


def read_results_table(path: Path, results: xr.Dataset) -> pd.DataFrame:
    """A run's `results.csv`, indexed by its conditions. Its dataset says which columns are text."""
    text = {name: str for name, values in results.variables.items() if values.dtype.kind in "OUS"}
    try:
        table = pd.read_csv(path, dtype=text, keep_default_na=False, na_values="")
    except (OSError, ValueError) as error:
        raise UserError(f"Cannot read {path}: it is missing or damaged.") from error
    table = table.fillna(dict.fromkeys(text, "")).replace(r"^'(?=[=+\-@\t\r])", "", regex=True)
    # In a sweep's dataset, every dimension is a condition.
    listed = results.attrs.get("conditions")
    conditions = [
        name for name in (json.loads(listed) if listed else results.dims) if name in table
    ]
    return table.set_index(conditions) if conditions else table


def as_text(table: pd.DataFrame) -> pd.DataFrame:
    """The table with an apostrophe before any text that a spreadsheet would run as a formula."""
    return table.replace(r"^([=+\-@\t\r])", r"'\1", regex=True)
