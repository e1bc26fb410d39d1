"""Tables for the page, whose numbers have only the digits that their intervals support."""

from collections.abc import Collection
from itertools import pairwise

import pandas as pd
import xarray as xr

from cortex.stats.estimates import Estimate, plain, plus_minus


def as_html(table: pd.DataFrame, conditions: Collection[str] = (), index: bool = False) -> str:
    """A table with its cells escaped, or nothing if it is empty."""
    if table.empty:
        return ""
    return rounded(table, conditions).to_html(index=index, border=0, na_rep="", escape=True)


def with_intervals(table: pd.DataFrame, results: xr.Dataset, conditions: list[str]) -> pd.DataFrame:
    """The table with the interval of its main measure, if only the dataset has that."""
    if {"claim", "measure", "ours"} <= set(table) and "check_low" in results:
        keys, measure = ["claim", "measure"], "ours"
        names = {f"check_{name}": name for name in (*keys, "low", "high")}
        ends = results[list(names)].to_dataframe().rename(columns=names)
    else:
        keys, measure = conditions, next((name for name in table if name not in conditions), "")
        names = {"ci_low": "low", "ci_high": "high"}
        if not keys or "ci_low" in table or not {measure, *names} <= set(results):
            return table
        if not set(results[measure].dims) == set(results["ci_low"].dims) == set(keys):
            return table
        ends = results[list(names)].to_dataframe().reset_index().rename(columns=names)
    found = table[keys].merge(ends.drop_duplicates(keys), "left", keys)
    return table.assign(**{f"{measure}_{end}": found[end].to_numpy() for end in ("low", "high")})


def rounded(table: pd.DataFrame, conditions: Collection[str] = ()) -> pd.DataFrame:
    """Numbers as text. An interval or an SD joins the column that it belongs to.

    `<name>_low` and `<name>_high` belong to the column `<name>`, and `<name>_ci_low` to
    `<name>_index`. Others belong to the column before them, as `sd` does.
    The `conditions` are settings, and keep their digits.
    """
    table = table.rename(columns=str)
    numbers = [name for name in table if table[name].dtype.kind == "f" and name not in conditions]
    shown = {name: table[name] for name in table}
    for name in table.select_dtypes("float"):
        write = plain if name in numbers else lambda value: f"{value:g}".replace("nan", "")
        shown[name] = table[name].map(write)
    titles = {}
    for before, name in pairwise(numbers):
        high, stem = f"{name.removesuffix('low')}high", name.removesuffix("_low")
        if name.split("_")[-1] == "low" and high in numbers:
            named = (stem, f"{stem.removesuffix('_ci')}_index")
            own = next((one for one in named if one in numbers and one != name), before)
            if own not in shown:  # a second pair of ends, such as a noise ceiling
                continue
            parts, titles[own] = [name, high], f"{own} [95% interval]"
            texts = [Estimate(*row).brackets() for row in table[[own, *parts]].to_numpy().tolist()]
        elif name == "sd":
            own, parts, titles[before] = before, [name], f"{before} ± SD"
            texts = [plus_minus(*row) for row in table[[own, name]].to_numpy().tolist()]
        else:
            continue
        shown[own] = pd.Series(texts, table.index)
        for part in parts:
            del shown[part]
    return pd.DataFrame(shown).rename(columns=titles)
