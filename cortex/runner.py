"""Run a study and write its folder."""

import json
import shlex
import traceback
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from importlib import metadata
from pathlib import Path
from typing import TYPE_CHECKING, Any

import jax
import pandas as pd
import xarray as xr
import yaml

from cortex.config import build, resolve
from cortex.errors import UserError
from cortex.store.files import write_dataset, write_table
from cortex.store.programs import cache_compiled_programs
from cortex.store.run_folder import staged
from cortex.studies import Study

if TYPE_CHECKING:
    from cortex.report import Plate

PACKAGES = ("cortex-hmax", "jax", "jaxlib", "equinox", "numpy", "scipy", "xarray", "pillow")
TERMINAL_ROWS = 40

Config = dict[str, Any]
Write = Callable[[Any, Path], xr.Dataset]  # in the place of a study's own `write`


def run_job(config: Config, words: list[str], folder: Path) -> pd.DataFrame:
    """Write the study's data, and return its headline table. `words` would run it again."""
    results, table = _write_data(build(config), config, words, folder)
    _stop_if_interrupted(results, folder)
    return table


def run_alone(config: Config, words: list[str], folder: Path, write: Write | None = None) -> None:
    """As `run_job`, with the figures and the report, and then print the headline table."""
    study = build(config)
    from cortex.report import dictionary

    figures = resolve(study.figures, "figures") if study.figures else None
    results, table = _write_data(study, config, words, folder, write)

    def plates() -> Iterator["Plate"]:
        yield from figures(results) if figures else []
        yield from dictionary.figures(study.dictionary())

    users_code = not (study.figures or "cortex.").startswith("cortex.")
    present(results, table, plates(), folder, with_traceback=users_code)
    _stop_if_interrupted(results, folder)


def present(
    results: xr.Dataset,
    table: pd.DataFrame,
    plates: Iterable["Plate"],
    folder: Path,
    with_traceback: bool = False,
) -> None:
    """Add the figures and the report to results that are already in `folder`, and print them."""
    from cortex.report import write_report

    try:
        with staged(folder) as draft:
            write_report(draft, results, table, plates)
    except KeyboardInterrupt:
        raise KeyboardInterrupt(
            f"Interrupted while drawing the figures. The results are in {folder}."
        ) from None
    except Exception as error:
        if with_traceback and not isinstance(error, OSError):
            traceback.print_exception(error)
        cause = " ".join(f"{type(error).__name__}: {error}".split())
        problem = f"The figures could not be drawn ({cause})."
        # The page still has the verdicts and the tables to give, if it can be written at all.
        with suppress(Exception), staged(folder) as draft:
            failures = json.dumps([*json.loads(results.attrs.get("failures", "[]")), problem])
            write_report(draft, results.assign_attrs(failures=failures), table, [])
        raise UserError(f"{problem} The results are in {folder}.") from error
    finally:
        _show(results.attrs.get("summary", ""), table, folder)


def _write_data(
    study: Study, config: Config, words: list[str], folder: Path, write: Write | None = None
) -> tuple[xr.Dataset, pd.DataFrame]:
    cache_compiled_programs(study.cache_dir)
    with staged(folder) as draft:
        results = write(study, draft) if write else study.write(draft)
        table = study.table(results)
        if description := study.stimulus.describe():
            results.attrs["summary"] = f"{results.attrs.get('summary', '')} {description}".strip()
        results.attrs |= {
            "title": (type(study).__doc__ or type(study).__name__).strip().splitlines()[0],
            "command": command_line(words),
            "config": yaml.safe_dump(config, sort_keys=False, allow_unicode=True),
            "seed": study.seed,
            "versions": json.dumps(_versions()),
            "device": jax.devices()[0].device_kind,
            "conditions": json.dumps([name for name in table.index.names if name]),
        }
        table = table.reset_index(drop=not any(table.index.names))
        if (dictionary := study.dictionary()) is not None:
            write_dataset(dictionary, draft / "dictionary.nc")
        write_table(table, draft / "results.csv")
        write_dataset(results, draft / "results.nc")
    study.cache.prune()
    return results, table


def _stop_if_interrupted(results: xr.Dataset, folder: Path) -> None:
    """A search that was interrupted has saved its best, but must not pass for finished."""
    if results.attrs.get("interrupted"):
        raise KeyboardInterrupt(f"Interrupted. The best results so far are in {folder}.")


def command_line(words: list[str]) -> str:
    """The command to run it again."""
    return shlex.join(["python", "-m", "cortex.run", *words])


def _versions() -> dict[str, str]:
    found = {name: next(iter(metadata.distributions(name=name)), None) for name in PACKAGES}
    return {
        name: package.version if package else "not installed" for name, package in found.items()
    }


def _show(summary: str, table: pd.DataFrame, folder: Path) -> None:
    """Print the headline table, and where the results are."""
    rows = None if len(table) <= TERMINAL_ROWS else 10
    text = table.to_string(index=False, max_rows=rows, float_format="{:.4g}".format)
    print(f"{summary}\n\n{text}\n\nResults: {folder}".lstrip())
