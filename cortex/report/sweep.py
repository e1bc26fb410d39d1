"""The figure that compares the jobs of a sweep."""

import json
from collections.abc import Iterator

import numpy as np
import xarray as xr

from cortex.report.style import Plate, panels, tick

MAX_CONDITIONS = 8
MAX_LABEL = 48  # characters


def figures(results: xr.Dataset) -> Iterator[Plate]:
    """The headline measure of each job: by condition, or as a distribution if there are many."""
    swept, measure = json.loads(results.attrs["swept"]), str(next(iter(results)))
    if results[measure].dtype.kind not in "fi":
        return
    values = results[measure].to_series().dropna().reset_index()
    conditions = [name for name in values if name not in (*swept, measure)]

    def label(names: list[str]) -> np.ndarray:
        return np.array([", ".join(map(tick, row)) for row in values[names].to_numpy(object)])

    values = values.assign(_job=label(swept), _condition=label(conditions))
    jobs = values.groupby("_job", sort=False)
    figure, ((axes,),) = panels(1, 1, min(1.6 + 0.3 * len(jobs), 40))
    if values["_condition"].nunique() <= MAX_CONDITIONS:
        groups = values.assign(_y=jobs.ngroup()).groupby("_condition", sort=False)
        for i, (name, rows) in enumerate(groups):
            y = rows["_y"] + 0.7 * ((i + 0.5) / len(groups) - 0.5)
            axes.plot(rows[measure], y, "os^Dv<>p"[i], label=name)
            if "ci_low" in results:
                ends = (
                    results[end].to_series().reset_index().merge(rows)[end]
                    for end in ("ci_low", "ci_high")
                )
                axes.hlines(y, *ends, color=f"C{i}", linewidth=0.8)
        figure.legend(loc="outside upper center", ncols=4)
        caption = "Each job's headline values, with their intervals if they have any."
    else:
        columns = [rows[measure] for _, rows in jobs]
        axes.boxplot(columns, positions=range(len(jobs)), orientation="horizontal", whis=(0, 100))
        caption = "The range, quartiles and median of each job's headline values."
    axes.set_yticks(range(len(jobs)), [_shortened(str(name)) for name, _ in jobs])
    axes.set(xlabel=measure, ylabel=", ".join(swept), ylim=(len(jobs) - 0.5, -0.5))
    axes.hlines(np.arange(len(jobs) - 1) + 0.5, 0, 1, "0.9", transform=axes.get_yaxis_transform())
    yield Plate("jobs", figure, caption)


def _shortened(label: str) -> str:
    """Without its middle if it is long, as a swept path may be, so that the plot keeps its room."""
    half = MAX_LABEL // 2
    return label if len(label) <= MAX_LABEL else f"{label[:half]}…{label[1 - half :]}"
