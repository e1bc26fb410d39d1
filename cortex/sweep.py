"""What follows the jobs of a sweep: one report that compares them, or their shards joined."""

import json
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import xarray as xr
import yaml

from cortex.config import build
from cortex.errors import UserError
from cortex.runner import command_line, present, run_study
from cortex.store.explanation import Explanation
from cortex.store.files import read_attributes
from cortex.store.run_folder import staged
from cortex.store.sweeps import Job, JobSettings, merge_jobs, read_jobs
from cortex.studies import Result

TERMINAL_FAILURES = 20
JOBS_ANSWERED = 8


class Plan(NamedTuple):
    """A sweep before it starts: the words that would run it again, and each job's settings."""

    folder: Path
    words: list[str]
    jobs: list[JobSettings]
    sharded: bool


def check_shards(jobs: list[JobSettings], config: dict[str, Any]) -> bool:
    """Whether the jobs are shards. Refuses shards that would not add up to one whole."""
    shards = [str(job.get("shard", config.get("shard"))) for job in jobs]
    n = jobs[0].get("n_shards", config.get("n_shards", 1))
    if set(shards) <= {"None", "null"}:
        return False
    if any(job | {"shard": 0} != jobs[0] | {"shard": 0} for job in jobs):
        raise UserError("Shards merge only if nothing else is swept. Run one sweep for each.")
    if n != len(shards) or set(shards) != set(map(str, range(len(shards)))):
        raise UserError(
            f"A sweep must run each of its n_shards={n} shards once, as in "
            "n_shards=3 'shard=range(3)'. To run one shard alone, leave out -m."
        )
    return True


def finish_sweep(plan: Plan) -> list[str]:
    """Merge the jobs that finished. Returns a line for each thing that went wrong."""
    jobs = read_jobs(plan.folder, plan.jobs)
    failures = [f"Job {job.number} ({job.label}) failed: {job.error}" for job in jobs if job.error]
    lines = failures[:TERMINAL_FAILURES]
    if len(failures) > len(lines):
        lines.append(f"{len(failures) - len(lines)} more jobs failed or never started.")
    if len(failures) == len(jobs) or (failures and plan.sharded):
        return [*lines, "Nothing was merged."]
    try:
        if plan.sharded:
            _merge_shards(jobs, plan)
        else:
            _compare_jobs(jobs, failures, plan)
    except UserError as error:
        lines.append(f"Error: {error}")
    return lines


def _compare_jobs(jobs: list[Job], failures: list[str], plan: Plan) -> None:
    results, table = merge_jobs(jobs)
    results.attrs |= {
        "title": f"Sweep: {results.attrs['title']}",
        "command": command_line(plan.words),
        "summary": f"{len(jobs) - len(failures)} of {len(jobs)} jobs finished.",
        "failures": json.dumps(failures),
    }
    result = Result(_explanation([job for job in jobs if not job.error]).stored_in(results), table)
    with staged(plan.folder) as draft:
        result.write_data(draft)
    from cortex.report import sweep  # only now, so that the jobs need not wait for Matplotlib

    present(replace(result, draw=sweep.figures), plan.folder)


def _explanation(jobs: list[Job]) -> Explanation:
    """The first job's explanation, with the start of each job's answer."""

    def of(job: Job) -> Explanation:
        with xr.open_dataset(job.folder / "results.nc", engine="h5netcdf") as results:
            return Explanation.of(results)

    named, keys = {job.label: of(job) for job in jobs[:JOBS_ANSWERED]}, ", ".join(jobs[0].swept)
    first = named[jobs[0].label]
    lines = [
        f"With {label}: {one.answer.splitlines()[0]}" for label, one in named.items() if one.answer
    ]
    which = f"first {JOBS_ANSWERED} jobs" if len(jobs) > JOBS_ANSWERED else "jobs"
    opening = f"This sweep varies {keys}. The answers of its {which} begin as follows."
    return replace(
        first,
        answer="\n".join([opening, *lines]) if lines else "",
        methods="The terms, the trial and these methods are those of "
        f"{jobs[0].label}.\n{first.methods}",
        figure="",
    )


def _merge_shards(jobs: list[Job], plan: Plan) -> None:
    """Join the shards of an `extract` into the folder that one job would have written."""
    files = [job.folder / "results.nc" for job in jobs]
    configs = [yaml.safe_load(read_attributes(file)["config"]) for file in files]
    by_shard = {int(config["shard"]): file for config, file in zip(configs, files, strict=True)}
    study = build(configs[0] | {"shard": None})
    merge = partial(study.merge, [by_shard[shard] for shard in sorted(by_shard)])
    run_study(study, plan.words, plan.folder, write=merge)
