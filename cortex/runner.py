"""Run a study from the command line: write its folder, and print its table."""

import re
import shlex
import traceback
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import xarray as xr

from cortex.errors import UserError
from cortex.store.programs import cache_compiled_programs
from cortex.studies import Result, Study
from cortex.studies.result import record, with_failure


def run_study(
    study: Study,
    words: list[str],
    folder: Path,
    with_report: bool = True,
    write: Callable[[Path], xr.Dataset] | None = None,
) -> Result:
    """Write the data, and then the report. `words` would run it again; see `record` for `write`."""
    cache_compiled_programs(study.cache_dir)
    result = record(study, folder, command_line(words), write)
    if with_report:
        present(result, folder)
    # A search that was interrupted has saved its best, but must not pass for finished.
    if result.data.attrs.get("interrupted"):
        raise KeyboardInterrupt(f"Interrupted. The best results so far are in {folder}.")
    return result


def present(result: Result, folder: Path) -> None:
    """Add the figures and the report to a result that is already in `folder`, and print it."""
    try:
        result.write_report(folder)
    except KeyboardInterrupt:
        raise KeyboardInterrupt(
            f"Interrupted while drawing the figures. The results are in {folder}."
        ) from None
    except Exception as error:
        users_code = result.draw and not result.draw.__module__.startswith("cortex.")
        if users_code and not isinstance(error, OSError):
            traceback.print_exception(error)
        cause = " ".join(f"{type(error).__name__}: {error}".split())
        problem = f"The figures could not be drawn ({cause})."
        # The page still has the verdicts and the tables to give, if it can be written at all.
        data = with_failure(result.data, problem)
        with suppress(Exception):
            replace(result, data=data, draw=None, dictionary=None).write_report(folder)
        raise UserError(f"{problem} The results are in {folder}.") from error
    finally:
        print(f"{result!r}\n\nResults: {folder}")


def command_line(words: list[str]) -> str:
    """The command to run it again, with quotes only where a shell needs them.

    Examples:
        >>> print(command_line(["stimulus.path=Müller", "data=Bo's.csv", "views=[0,15]"]))
        python -m cortex.run stimulus.path=Müller "data=Bo's.csv" 'views=[0,15]'
    """
    return " ".join(["python -m cortex.run", *map(_quoted, words)])


def _quoted(word: str) -> str:
    if re.fullmatch(r"[\w@%+=:,./-]+", word):  # as shlex has it, but for letters of any script
        return word
    return f'"{word}"' if "'" in word and not set(word) & set('"$`\\!') else shlex.quote(word)
