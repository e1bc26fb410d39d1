"""The command line, and the only module that knows Hydra.

JAX and the rest are imported inside functions, which keeps `--help` under a second.
"""

import atexit
import gc
import os
import re
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

import hydra
from hydra.core.hydra_config import HydraConfig
from hydra.errors import HydraException, MissingConfigException
from hydra.experimental.callback import Callback
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import MissingMandatoryValue, OmegaConfBaseException

from cortex.errors import UserError, unknown_setting

if TYPE_CHECKING:
    from cortex.studies import Study

NO_EXPERIMENT = (
    "Choose one experiment, with a plus, as in +experiment=inversion. --help lists them."
)
OUTPUTS = ("results.nc", "results.csv", "report.html", "figures", "dictionary.nc", "job.json")
MISTAKES = (UserError, HydraException, OmegaConfBaseException, OSError)


def load_study(overrides: Sequence[str]) -> "Study":
    """The study that these command-line words describe, to run from Python.

    >>> load_study(["+experiment=inversion", "seed=3"]).observers["expert"].sigma
    0.1
    """
    with hydra.initialize_config_module("cortex.conf", version_base="1.3"):
        return _study(hydra.compose("config", list(overrides)))


def _study(config: DictConfig) -> "Study":
    from cortex.config import build

    if "_target_" not in config:
        raise UserError(NO_EXPERIMENT)
    return build(OmegaConf.to_container(config, resolve=True, throw_on_missing=True))


@hydra.main(config_path="pkg://cortex.conf", config_name="config", version_base="1.3")
def _launch(config: DictConfig) -> None:
    # JAX would claim most of a GPU's memory at once, leaving none for parallel jobs.
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    # JAX 0.10 logs a false alarm about the CPU for each cached program. Real errors still raise.
    # Not a default, because any parent process that imported JAX has set it lower.
    os.environ["TF_CPP_MIN_LOG_LEVEL"] = "3"
    job = HydraConfig.get()
    folder, overrides = Path(job.runtime.output_dir), list(job.overrides.task)
    if job.mode == RunMode.RUN:
        try:
            study = _study(config)
            if _holds_results(folder):
                raise UserError(f"{folder} already holds results. Choose another hydra.run.dir.")
            from cortex.runner import run_alone

            run_alone(
                study,
                config=OmegaConf.to_yaml(config, resolve=True),
                overrides=overrides,
                folder=folder,
            )
        except MISTAKES as error:
            _stop(error)  # here, or Hydra would add a line of its own
        finally:
            with suppress(OSError):
                folder.rmdir()  # only if it is empty
        return

    from cortex.runner import run_job
    from cortex.store.sweeps import record_job

    record_job(folder, overrides, "it did not finish")
    try:
        _, table = run_job(
            _study(config), OmegaConf.to_yaml(config, resolve=True), overrides, folder
        )
    except Exception as error:  # whatever went wrong, the other jobs go on
        record_job(folder, overrides, _describe(error))
    else:
        record_job(folder, overrides, table)


class Sweep(Callback):
    """Guards a sweep's folder before the jobs start, and merges their results afterwards."""

    def on_multirun_start(self, config: DictConfig, **_: Any) -> None:
        folder = Path(config.hydra.sweep.dir)
        if _holds_results(folder) or any(map(_holds_results, folder.glob("*/"))):
            _stop(UserError(f"{folder} already holds results. Choose another hydra.sweep.dir."))

    def on_multirun_end(self, config: DictConfig, **_: Any) -> None:
        from cortex.runner import finish_sweep

        # Hydra turns a callback's exceptions into warnings, but lets an exit through.
        try:
            finish_sweep(Path(config.hydra.sweep.dir), list(config.hydra.overrides.task))
        except Exception as error:
            _stop(error)


def _holds_results(folder: Path) -> bool:
    return any((folder / name).exists() for name in OUTPUTS)


def _stop(error: Exception) -> NoReturn:
    sys.exit(f"Error: {_describe(error)}")


def _describe(error: Exception) -> str:
    text = str(error)
    if isinstance(error, MissingConfigException) and error.options:
        return f"There is no {error.missing_cfg_file}. Choose from: {', '.join(error.options)}."
    if unknown := re.match(r"Could not override '(.+?)'", text):
        if unknown[1] in ("experiment", "stimulus"):
            return NO_EXPERIMENT
        message = unknown_setting(unknown[1])
        if {"-m", "--multirun"} & set(sys.argv):
            # Hydra first reads a sweep's config without the groups that are swept.
            message += f" If a swept option brings it, write ++{unknown[1]}=VALUE."
        return message
    if isinstance(error, MissingMandatoryValue):
        return f"{error.full_key} is needed. Give it as {error.full_key}=VALUE."
    if text.startswith("Ambiguous value"):
        return f"{text.splitlines()[0]}. Add -m for a multirun, or quote a value with a comma."
    if isinstance(error, UserError):
        return text
    if isinstance(error, MISTAKES):
        return " ".join(text.split("\n")[:2])
    return f"{type(error).__name__}: {text}"


def main() -> None:
    """Run the command line. A user's mistake ends it with one line and no traceback."""
    # Otherwise Hydra prints errors itself, at length, and suggests a `+` for a misspelt key.
    os.environ["HYDRA_FULL_ERROR"] = "1"
    # Collecting garbage among the libraries' objects, while starting and at exit, costs a second.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    try:
        _launch()
    except MISTAKES as error:
        _stop(error)
    except KeyboardInterrupt:
        print("Interrupted. The same command resumes from the cache.", file=sys.stderr)
        sys.exit(130)


if __name__ == "__main__":
    main()
