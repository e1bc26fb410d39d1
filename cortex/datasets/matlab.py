"""Read a MATLAB file as nested dictionaries, lists and arrays."""

from pathlib import Path
from typing import Any

import numpy as np
import scipy

from cortex.errors import UserError


def read_matlab(path: Path) -> dict[str, Any]:
    """A file's variables. A struct is a dictionary, and an array of structs a list of them."""
    if not path.is_file():
        raise UserError(f"There is no file {path}.")
    try:
        variables = scipy.io.loadmat(path, simplify_cells=True)
    except NotImplementedError as error:
        raise UserError(f"{path} is of MATLAB's version 7.3. Save it with -v7.") from error
    except Exception as error:  # damage raises errors of many kinds
        raise UserError(f"{path} is cut short, damaged or no MATLAB file.") from error
    return {name: value for name, value in variables.items() if not name.startswith("__")}


def structs(value: Any) -> list[dict[str, Any]]:
    """The structs in an array of any shape, row by row."""
    if isinstance(value, dict):
        return [value]
    if hasattr(value, "_fieldnames"):  # SciPy leaves those of a 2-D array as its own objects
        return [{name: getattr(value, name) for name in value._fieldnames}]
    nested = isinstance(value, list) or (np.ndim(value) > 0 and value.dtype == object)
    return [one for item in value for one in structs(item)] if nested else []
