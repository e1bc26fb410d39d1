"""The jobs of a sweep: a record in each one's folder, and their tables merged into one."""

import json
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
import xarray as xr

from cortex.store.files import atomic, netcdf_name

# What the command line gave each key: a number, or else text.
JobSettings = dict[str, int | float | str]


class Job(NamedTuple):
    """One job: its values of the swept keys, and why it failed or else its table."""

    number: int
    folder: Path
    swept: JobSettings
    error: str | None
    table: pd.DataFrame

    @property
    def label(self) -> str:
        return " ".join(f"{key}={value}" for key, value in self.swept.items())


def record_job(
    folder: Path, number: int, settings: JobSettings, outcome: pd.DataFrame | str
) -> None:
    """Note what a job was asked, and its table or why it has none."""
    # Unlike CSV, JSON gives back every label and digit as it was.
    known = {"error": outcome} if isinstance(outcome, str) else {"table": outcome.to_dict("list")}
    with atomic(folder / "job.json") as partial:
        partial.write_text(json.dumps({"job": number, "settings": settings} | known, default=str))


def read_jobs(folder: Path, planned: list[JobSettings]) -> list[Job]:
    """Every job that was planned or run. The swept keys are those whose values differ."""
    records: dict[int, dict[str, Any]] = {
        number: {"settings": settings, "error": "it never started.", "folder": folder}
        for number, settings in enumerate(planned)
    }
    for file in folder.glob("**/job.json"):
        record = json.loads(file.read_bytes())
        records[record["job"]] = record | {"folder": file.parent}
    numbers = sorted(records)
    given = pd.DataFrame([records[number]["settings"] for number in numbers], numbers, dtype=object)
    swept = given.loc[:, given.nunique() > 1]
    if swept.empty or swept.duplicated().any():
        swept = swept.assign(job=pd.Series(numbers, numbers, object))
    return [
        Job(
            number,
            record["folder"],
            swept.loc[number].to_dict(),
            record.get("error"),
            pd.DataFrame(record.get("table")),
        )
        for number, record in sorted(records.items())
    ]


def merge_jobs(jobs: list[Job]) -> tuple[xr.Dataset, pd.DataFrame]:
    """The finished jobs' tables as one, and as a dataset with a dimension for each swept key."""
    jobs = [job for job in jobs if not job.error]
    verdicts, configs, seeds = {}, {}, []
    conditions: dict[str, None] = {}
    for job in jobs:
        # Lazily, because a job's features may not fit in memory.
        with xr.open_dataset(job.folder / "results.nc", engine="h5netcdf") as results:
            conditions |= dict.fromkeys(json.loads(results.attrs["conditions"]))
            configs[job.number] = results.attrs["config"]
            seeds.append(int(results.attrs["seed"]))
            if "verdict" in results:
                verdicts[job.label] = results["verdict"].to_series().to_dict()
    table = pd.concat([job.table for job in jobs], keys=range(len(jobs))).droplevel(1)
    swept = pd.DataFrame([job.swept for job in jobs], dtype=object).apply(_numbers_or_text)
    swept.columns = [netcdf_name(f"swept_{key}" if key in table else key) for key in swept]
    table = swept.join(table).reset_index(drop=True)
    index = [*swept, *conditions]
    if table.duplicated(index).any():
        merged = table.assign(row=table.groupby(index).cumcount()).set_index([*index, "row"])
    else:
        merged = table.set_index(index)
    attrs = {key: results.attrs[key] for key in ("title", "versions", "device")}
    attrs |= {"swept": json.dumps(list(swept)), "verdicts": json.dumps(verdicts)}
    attrs |= {"config": "\n".join(f"--- # job {k}\n{v}" for k, v in configs.items()), "seed": seeds}
    return merged.to_xarray().assign_attrs(attrs), table


def _numbers_or_text(values: pd.Series) -> pd.Series:
    """Numbers if all are, and none is too long for a numeric type, as a 128-bit seed is."""
    if any(isinstance(value, str) or abs(value) >= 2**63 for value in values):
        return values.map(str)
    return pd.to_numeric(values)
