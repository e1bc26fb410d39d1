"""From labelled arrays to the cells of a Markdown table."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd
import xarray as xr

from cortex.stats.estimates import Estimate


def markdown(table: pd.DataFrame) -> str:
    """A pipe table. A named index becomes its first columns."""
    flat = table.reset_index(drop=not any(table.index.names))
    header = [heading(name) for name in flat.columns]
    rows = [header, ["---"] * len(header), *flat.fillna("").map(cell).to_numpy()]
    return "".join(f"| {' | '.join(row)} |\n" for row in rows)


def heading(name: object) -> str:
    """A column's name. Those of several levels are joined."""
    words = ", ".join(map(cell, name)).strip(", ") if isinstance(name, tuple) else cell(name)
    return words if "_" in words else words[:1].upper() + words[1:]


def cell(value: object) -> str:
    """Numbers that nothing has rounded are conditions, and so are shown in full."""
    return f"{value:g}" if isinstance(value, float | np.floating) else str(value)


def number(value: float, decimals: int = 2) -> str:
    """A rounded value. A missing one is empty, and adding 0 turns -0 into 0."""
    return "" if np.isnan(value) else f"{round(float(value), decimals) + 0:.{decimals}f}"


def bracketed(value: float, low: float, high: float) -> str:
    """A proportion or a correlation with its interval, rounded alike so that columns line up."""
    return "" if np.isnan(value) else f"{number(value)} [{number(low)}, {number(high)}]"


def to_its_precision(value: float, low: float, high: float) -> str:
    """A value of any size, with the digits that its interval supports."""
    return Estimate(value, low, high).brackets()


def estimates(
    data: xr.Dataset, name: str, prefix: str | None = None, text: Callable[..., str] = bracketed
) -> xr.DataArray:
    """A variable with its interval, whose ends are `prefix` or `name` with `_low` and `_high`."""
    ends = (data[f"{prefix or name}_{end}"] for end in ("low", "high"))
    return xr.apply_ufunc(np.vectorize(text, [object]), data[name], *ends)


def auc_and_sd(data: xr.Dataset) -> xr.DataArray:
    """The poster's score, with its SD over splits."""
    return rounded(data["auc"]) + " ± " + rounded(data["sd"])


def rounded(values: xr.DataArray, decimals: int = 2) -> xr.DataArray:
    """Values without an interval."""
    return xr.apply_ufunc(np.vectorize(number, [object]), values, decimals)


def crossed(cells: xr.DataArray, rows: Sequence[str], column: str, label: str = "") -> pd.DataFrame:
    """A row for each combination of `rows`, and a column for each value of `column`.

    `label` is a format for the columns' names, such as "Within {:g}°".
    """
    names = cells[column].values
    columns = {label.format(n) if label else n: cells.sel({column: n}, drop=True) for n in names}
    return side_by_side(columns, rows)


def side_by_side(columns: dict[str, xr.DataArray], rows: Sequence[str]) -> pd.DataFrame:
    """Arrays over the dimensions `rows`, as the columns of one table in the arrays' own order."""
    plain = {str(name): values.reset_coords(drop=True) for name, values in columns.items()}
    return xr.Dataset(plain).to_dataframe(list(rows))
