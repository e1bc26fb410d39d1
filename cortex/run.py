"""The command line, and the only module that knows Hydra.

JAX and the rest are imported inside functions, which keeps `--help` under a second.
"""

import argparse
import atexit
import copy
import errno
import gc
import io
import itertools
import os
import re
import sys
import traceback
from collections.abc import Sequence
from concurrent.futures import BrokenExecutor
from contextlib import redirect_stdout, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, NoReturn

import hydra
from hydra.core.global_hydra import GlobalHydra
from hydra.core.hydra_config import HydraConfig
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override
from hydra.core.singleton import Singleton
from hydra.errors import HydraException, MissingConfigException
from hydra.experimental.callback import Callback
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf, read_write
from omegaconf.errors import MissingMandatoryValue, OmegaConfBaseException

from cortex.errors import UserError, unknown_setting
from cortex.help import overview
from cortex.overrides import NOT_AN_OPTION, PATH_KEY, for_composing, for_hydra, quoted
from cortex.paths import holds_results, with_home

if TYPE_CHECKING:
    from cortex.store.sweeps import JobSettings
    from cortex.studies import Study
    from cortex.sweep import Plan

NO_EXPERIMENT = (
    "Choose one experiment, with a plus, as in +experiment=inversion. --help lists them."
)
RESUME = "Run the sweep again, into a new folder, and it resumes from the cache."
JOB_DIED = "A job was killed, or ran out of time or memory."
MISTAKES = (UserError, HydraException, OmegaConfBaseException, OSError)


def load_study(overrides: Sequence[str]) -> "Study":
    """The study that these command-line words describe, to run from Python.

    Examples:
        >>> load_study(["+experiment=inversion", "seed=3"]).observers["expert"].sigma
        0.1
    """
    # Hydra allows one instance of itself, and the caller may be a Hydra program.
    callers, Singleton._instances = Singleton._instances, copy.copy(Singleton._instances)
    Singleton._instances.pop(GlobalHydra, None)
    try:
        with hydra.initialize_config_module("cortex.conf", version_base="1.3"):
            return _study(hydra.compose("config", for_composing(overrides)))
    finally:
        Singleton._instances = callers


def _parse(words: Sequence[str]) -> list[Override]:
    parser = OverridesParser.create(GlobalHydra.instance().config_loader())
    return parser.parse_overrides(list(words))


def _as_typed(word: str) -> str:
    """The word without the quotes that `for_hydra` would put back."""
    key = word.partition("=")[0]
    if not PATH_KEY.search(key):
        return word
    paths = (str(_settings([choice]).popitem()[1]) for choice in _choices(word))
    plain = f"{key}={','.join(paths)}"
    return plain if for_hydra(plain) == word else word


def _choices(word: str) -> list[str]:
    """What each job of a sweep may get in the place of this word."""
    (override,) = _parse([word])
    if not override.is_discrete_sweep():
        return [word]
    return [f"{override.get_key_element()}={text}" for text in override.sweep_string_iterator()]


def _settings(words: Sequence[str]) -> "JobSettings":
    """The value that each word gives its key: a number, or else text."""

    def value(override: Override) -> int | float | str:
        parsed: Any = override.value()
        if type(parsed) in (int, float, str):
            return parsed
        return "null" if parsed is None else str(override.input_line).partition("=")[2]

    return {one.get_key_element().lstrip("+"): value(one) for one in _parse(words)}


def _rerun_words(job: Any, sweep: bool = False) -> list[str]:
    """The words that repeat a run or a whole sweep, in a new folder."""
    words = ["-m"] if sweep else []
    for source in job.runtime.config_sources:
        if source.provider == "command-line":
            words += ["--config-dir", source.path]
    if job.job.config_name != "config":
        words += ["--config-name", job.job.config_name]
    kept = r"(?!\+*hydra\.(run\.dir|sweep\.dir|mode)=)" if sweep else r"\+*hydra\.searchpath="
    given = _unresolved(job.overrides)
    own = [word for word in given["hydra"] if re.match(kept, word)]
    return [*words, *(_as_typed(word).removeprefix("++") for word in [*given["task"], *own])]


def _study(config: Any) -> "Study":
    plain = _resolved(config)
    from cortex.config import build

    return build(plain)


def _every_setting(config: Any) -> dict[str, Any]:
    plain = _resolved(config, complete=False)
    from cortex.config import with_defaults

    return with_defaults(plain)


def _resolved(config: Any, complete: bool = True) -> dict[str, Any]:
    """The config as plain data. A ${key} in it may name a setting that only Python gives."""
    if "_target_" not in config:
        raise UserError(NO_EXPERIMENT)
    given = _unresolved(config)
    given.pop("hydra", None)
    if "${" in str(given):
        from cortex.config import with_defaults

        config = OmegaConf.merge(with_defaults(_without_references(given)), given)

    def values(node: Any, keys: Any) -> Any:
        if not isinstance(keys, dict):
            is_list = OmegaConf.is_config(node)
            return OmegaConf.to_container(node, resolve=True) if is_list else node
        wanted = (key for key in keys if complete or not OmegaConf.is_missing(node, key))
        return {key: values(node[key], keys[key]) for key in wanted}

    return values(config, given)


def _without_references(node: dict[str, Any]) -> dict[str, Any]:
    """A mapping of nothing but references goes too, since an empty one would drop the defaults."""
    kept = {}
    for key, value in node.items():
        if "${" not in str(value):
            kept[key] = value
        elif isinstance(value, dict) and (rest := _without_references(value)):
            kept[key] = rest
    return kept


def _show_settings(words: list[str], package: str | None) -> None:
    """`--cfg job`, with the defaults that Hydra cannot know of."""
    sys.argv[1:] = [*(word for word in words if word != "--resolve"), "--cfg", "job"]
    with redirect_stdout(io.StringIO()) as composed:
        _launch()
    settings = OmegaConf.create(_every_setting(OmegaConf.create(composed.getvalue())))
    if package:
        settings = OmegaConf.create({package: OmegaConf.select(settings, package)})
    print(OmegaConf.to_yaml(settings), end="")


def _overview() -> str:
    """The part of `--help` that lists what there is, a user's own configs included."""
    loader = GlobalHydra.instance().config_loader()
    groups = (group for group in loader.list_groups("") if group != "hydra")
    return overview({group: loader.get_group_options(group) for group in sorted(groups)})


def _prepare_environment() -> None:
    """Settings that JAX and HDF5 read when they are imported."""
    # JAX would claim most of a GPU's memory at once, leaving none for parallel jobs.
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    # JAX 0.10 logs a false alarm about the CPU for each cached program. Real errors still raise.
    # Not a default, because any parent process that imported JAX has set it lower.
    os.environ["TF_CPP_MIN_LOG_LEVEL"] = "3"
    # No file is read while another process writes it, and some file systems have no locks.
    os.environ.setdefault("HDF5_USE_FILE_LOCKING", "FALSE")


@hydra.main(config_path="pkg://cortex.conf", config_name="config", version_base="1.3")
def _launch(config: DictConfig) -> None:
    _prepare_environment()  # again, since a cluster's nodes may not inherit it
    job = HydraConfig.get()
    folder, words = Path(job.runtime.output_dir), _rerun_words(job)
    if job.mode == RunMode.RUN:
        try:
            study = _study(config)
            if holds_results(folder):
                raise UserError(f"{folder} already holds results. Choose another hydra.run.dir.")
            from cortex.runner import run_study

            run_study(study, words, folder)
        except MISTAKES as error:
            with suppress(OSError):
                folder.rmdir()  # only if it is empty
            _stop(error)  # here, or Hydra would add a line of its own
        return

    from cortex.runner import run_study
    from cortex.store.sweeps import record_job

    number, settings = job.job.num, _settings(_unresolved(job.overrides.task))
    record_job(folder, number, settings, "it did not finish.")
    try:
        table = run_study(_study(config), words, folder, with_report=False).flat_table
    except Exception as error:  # whatever went wrong, the other jobs go on
        record_job(folder, number, settings, _describe(error))
    else:
        record_job(folder, number, settings, table)


def _unresolved(node: Any) -> Any:
    """A part of the config as plain data, with each ${key} left as it was typed."""
    return OmegaConf.to_container(node, resolve=False)


class Folders(Callback):
    """Prepares the folder of a run or a sweep before Hydra makes it, and notes a sweep's plan."""

    # Hydra calls nothing back after a job is killed, so `main` finishes the sweep from this.
    plan: ClassVar["Plan | None"] = None

    def on_run_start(self, config: DictConfig, **_: Any) -> None:
        with read_write(config.hydra):
            config.hydra.run.dir = with_home(_unresolved(config.hydra.run)["dir"])

    def on_multirun_start(self, config: DictConfig, **_: Any) -> None:
        # Hydra turns a callback's exceptions into warnings, but lets an exit through.
        try:
            Folders.plan = _plan_sweep(config)
        except Exception as error:
            _stop(error)


def _plan_sweep(config: DictConfig) -> "Plan":
    from cortex.sweep import Plan, check_shards

    job, rerun = config.hydra, _rerun_words(config.hydra, sweep=True)
    if (given := _unresolved(job.sweep)["dir"]).startswith("~"):
        with read_write(job):
            job.sweep.dir = with_home(given)
            # Each job composes its config afresh, from the overrides.
            job.overrides.hydra.append(f"hydra.sweep.dir={quoted(with_home(given))}")
    folder = Path(job.sweep.dir)
    if any(map(holds_results, [folder, *folder.glob("*/")])) or any(folder.glob("**/job.json")):
        raise UserError(f"{folder} already holds results. Choose another hydra.sweep.dir.")
    sweeper = _unresolved(job.sweeper)
    words = [f"{key}={value}" for key, value in (sweeper.get("params") or {}).items()]
    # In the order of Hydra's own sweeper, for which the last word with each key counts.
    by_key = {word.partition("=")[0]: word for word in words + _unresolved(job.overrides.task)}
    axes = [[_settings([choice]) for choice in _choices(word)] for word in by_key.values()]
    jobs = [{k: v for one in row for k, v in one.items()} for row in itertools.product(*axes)]
    if not jobs:
        raise UserError("The sweep has no jobs, because one of its ranges is empty.")
    first = [_choices(word)[0] for word in by_key.values()]
    loader = GlobalHydra.instance().config_loader()
    _every_setting(loader.load_configuration(job.job.config_name, first, RunMode.RUN))
    sharded = check_shards(jobs, _unresolved(config))
    # Other sweepers choose their jobs as they go.
    return Plan(
        folder, rerun, jobs if sweeper["_target_"].endswith("BasicSweeper") else [], sharded
    )


def _run() -> None:
    """Do the run or the sweep. However a sweep's jobs end, merge those that finished."""
    Folders.plan, interrupted = None, False
    notes: list[str] = []
    try:
        try:
            _launch()
        except Exception as error:
            if not Folders.plan:
                raise
            notes = [_after_broken_sweep(error, Folders.plan.folder)]
    except KeyboardInterrupt:
        if not Folders.plan:
            raise
        interrupted, notes = True, [f"Interrupted. {RESUME}"]
    if Folders.plan:
        from cortex.sweep import finish_sweep

        if message := "\n".join([*finish_sweep(Folders.plan), *notes]):
            raise KeyboardInterrupt(message) if interrupted else SystemExit(message)


def _after_broken_sweep(error: Exception, folder: Path) -> str:
    """Wait for any jobs that still run, and say why the launcher gave up."""
    if isinstance(error, BrokenExecutor):
        return f"{JOB_DIED} Joblib then stops the others. {RESUME}"
    for frame, _ in traceback.walk_tb(error.__traceback__):
        if frame.f_globals["__name__"].endswith(".submitit_launcher"):
            # It gives up at the first lost job, and has no other way to hand over the rest.
            if "jobs" not in frame.f_locals:
                raise UserError(f"The jobs could not be submitted: {_first_lines(error)}")
            for job in frame.f_locals["jobs"]:
                job.wait()
            return f"{JOB_DIED} Its log is in {folder / '.submitit'}. {RESUME}"
    if not any(folder.glob("**/job.json")):
        raise error  # a mistake that Hydra found before any job began
    return f"Error: {_describe(error)}"


def _disk_is_full(error: Exception) -> bool:
    return isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def _stop(error: Exception) -> NoReturn:
    message = f"Error: {_describe(error)}"
    if _disk_is_full(error):
        print(message, file=sys.stderr, flush=True)
        os._exit(1)  # after a failed write, HDF5's own clean-up crashes
    sys.exit(message)


def _describe(error: Exception) -> str:
    text = str(error)
    if isinstance(error, MissingConfigException) and error.options:
        return f"There is no {error.missing_cfg_file}. Choose from: {', '.join(error.options)}."
    if unknown := re.match(r"Could not override '(.+?)'", text):
        if unknown[1] in ("experiment", "stimulus"):
            return NO_EXPERIMENT
        return unknown_setting(unknown[1])
    if isinstance(error, MissingMandatoryValue):
        return f"{error.full_key} is needed. Give it as {error.full_key}=VALUE."
    if text.startswith("Ambiguous value"):
        return f"{text.splitlines()[0]}. Add -m for a multirun, or quote a value with a comma."
    if isinstance(error, UserError):
        return text
    if _disk_is_full(error):
        return "The disk is full. Make room, and the same command resumes from the cache."
    if isinstance(error, MISTAKES):
        return _first_lines(error)
    return f"{type(error).__name__}: {text}"


def _first_lines(error: Exception) -> str:
    return " ".join(str(error).strip().split("\n")[:2])


def main() -> None:
    """Run the command line. A user's mistake ends it with one line and no traceback."""
    # Otherwise Hydra prints errors itself, at length, and suggests a `+` for a misspelt key.
    os.environ["HYDRA_FULL_ERROR"] = "1"
    # Collecting garbage among the libraries' objects, while starting and at exit, costs a second.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")  # a pipe on Windows is often cp1252
    _prepare_environment()
    OmegaConf.register_new_resolver("cortex_overview", _overview, replace=True)
    try:
        options = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
        for flags in (("--config-dir", "-cd"), ("--cfg", "-c"), ("--package", "-p")):
            options.add_argument(*flags)
        given, words = options.parse_known_args()
        first = ["--config-dir", with_home(given.config_dir)] if given.config_dir else []
        words = [*first, *for_composing(words, given.config_dir)]
        if given.cfg == "job":
            return _show_settings(words, given.package)
        shown = (("--cfg", given.cfg), ("--package", given.package))
        sys.argv[1:] = [*words, *(word for pair in shown if pair[1] for word in pair)]
        _run()
    except MISTAKES as error:
        _stop(error)
    except ValueError as error:
        if not str(error).startswith("Config group override must be"):
            raise
        _stop(UserError(NOT_AN_OPTION))
    except KeyboardInterrupt as interrupt:
        message = str(interrupt) or "Interrupted. The same command resumes from the cache."
        print(message, file=sys.stderr)
        sys.exit(130)


if __name__ == "__main__":
    # Under its own name, which is where Hydra looks for `Folders`.
    import cortex.run

    cortex.run.main()
