"""The file formats: versioned netCDF datasets and CSV tables, each written whole or not at all."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pandas as pd
import xarray as xr

from cortex.errors import UserError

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


def write_dataset(dataset: xr.Dataset, path: Path) -> None:
    """Save as netCDF, stamped with the format version."""
    with atomic(path) as partial:
        dataset.assign_attrs(format_version=FORMAT_VERSION).to_netcdf(partial, engine="h5netcdf")


def read_dataset(path: str | Path) -> xr.Dataset:
    """Load a `results.nc` or `dictionary.nc`, refusing any format that this release cannot know."""
    try:
        dataset = xr.load_dataset(path, engine="h5netcdf")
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


def write_table(table: pd.DataFrame, path: Path) -> None:
    """Save as CSV. Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    with atomic(path) as partial:
        table.replace(r"^([=+\-@\t\r])", r"'\1", regex=True).to_csv(partial, index=False)
