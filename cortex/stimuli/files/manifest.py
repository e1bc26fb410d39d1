"""A CSV file that lists images and says who is in each."""

import os
import unicodedata
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from cortex.tables import Table, is_number, read_table

CONDITIONS = ("view", "light")
# What `+experiment=stimuli` also writes. Other manifests may mean anything by these words.
CARRIED = ("orientation", "morph")
LABELS = ("identity", *CONDITIONS, *CARRIED)


def read_manifest(path: Path, root: Path, files: Sequence[str]) -> tuple[list[str], pd.DataFrame]:
    """Each row's file, spelt as in the `files` under `root` if it is one, and the rows' labels.

    An identity is text. The other labels are numbers, or else words.
    """
    table = read_table(path, ["path"], LABELS)
    # A column with nothing in it counts as absent.
    given = [name for name in LABELS if any(table.frame.get(name, []))]
    labels = table.frame[given].reset_index(drop=True)
    for column in ("path", *given):
        for line in table.frame.index[(table.frame[column] == "") & (column not in CARRIED)]:
            table.refuse(line, f"{column} is empty")
        numeric = any if column in CONDITIONS else all
        if column not in ("path", "identity") and numeric(map(is_number, labels[column])):
            labels[column] = table.numbers(column)
    if "identity" in given:
        _one_spelling(table)
    return _files(table, root, files), labels


def _files(table: Table, root: Path, files: Sequence[str]) -> list[str]:
    # Windows and macOS ignore letter case and how accents are composed, so their users do too.
    exact, alike = set(files), {loose(name): name for name in files}
    lines: dict[str, int] = {}
    for line, cell in table.frame["path"].items():
        name = cell
        if name not in exact:
            name = Path(os.path.relpath(root / cell.replace("\\", "/"), root)).as_posix()
            name = name if name in exact else alike.get(loose(name), name)
        if lines.setdefault(name, line) != line:
            table.refuse(line, f"{cell} is also on line {lines[name]}. List each image once")
    return list(lines)


def _one_spelling(table: Table) -> None:
    first: dict[str, str] = {}
    for line, name in table.frame["identity"].drop_duplicates().items():
        if (other := first.setdefault(loose(name), name)) != name:
            table.refuse(line, f"identity {name} may or may not be {other}. Use one spelling")


def loose(text: str) -> str:
    """A name without the differences that Windows and macOS ignore."""
    return unicodedata.normalize("NFC", text).casefold()
