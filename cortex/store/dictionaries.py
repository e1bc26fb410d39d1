"""S2 dictionaries on disk: one variable `patches_<k>` per size, and the C1 that they came from."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import xarray as xr
from jaxtyping import ArrayLike, Float

from cortex.errors import UserError
from cortex.store.files import read_dataset


def dictionary_dataset(
    patches: Sequence[Float[ArrayLike, "patch 4 k k"]], model: str
) -> xr.Dataset:
    """Patches of the named `model`'s C1, in the layout of `dictionary.nc`."""
    groups = {np.shape(group)[-1]: np.asarray(group) for group in patches}
    variables = {
        f"patches_{k}": ((f"patch_{k}", "orientation", f"row_{k}", f"col_{k}"), group)
        for k, group in groups.items()
    }
    return xr.Dataset(variables, attrs={"model": model, "sizes": list(groups)})


def read_dictionary(path: str | Path, model: str) -> list[Float[np.ndarray, "patch 4 k k"]]:
    """The patches in a `dictionary.nc`, ready for `model`: "hmax1999" or "serre2007"."""
    dataset = read_dataset(path)
    if "sizes" not in dataset.attrs:
        raise UserError(f"{path} holds no S2 patches. Give the dictionary.nc of an earlier run.")
    if dataset.attrs["model"] != model:
        raise UserError(
            f"{path} holds patches for {dataset.attrs['model']}, not {model}. "
            "features=learned uses hmax1999 and features=natural uses serre2007."
        )
    return [dataset[f"patches_{k}"].to_numpy() for k in np.atleast_1d(dataset.attrs["sizes"])]
