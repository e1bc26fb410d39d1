"""Read a CSV file as people type it and spreadsheets save it."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from operator import eq
from pathlib import Path
from typing import NoReturn

import numpy as np
import pandas as pd
from jaxtyping import Float

from cortex.errors import UserError

MAX_BYTES = 100_000_000
SEPARATORS = ",;\t|"
ROWS_ABOVE_HEADER = 100

NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?", re.IGNORECASE | re.ASCII)
# In 1,234 the mark may group thousands; in 0,234 or 1,23 it cannot.
GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
UNIT = re.compile(r"[(\[](deg|degrees?|\N{DEGREE SIGN})[)\]]")
THOUSANDS = r"[1-9]\d{0,2}(?:[.,'\s]\d{3})+"


@dataclass(frozen=True)
class Table:
    """Text cells under lower-case column names, indexed by their line in the file."""

    path: Path
    frame: pd.DataFrame
    separator: str
    header_line: int

    def select(self, names: Iterable[str]) -> "Table":
        """Those of these columns that exist. Each must exist only once."""
        frame = self.frame.loc[:, self.frame.columns.isin(list(names))]
        for name in frame.columns[frame.columns.duplicated()]:
            self.refuse(self.header_line, f"two columns are called {name}. Rename one")
        # Our own tables put an apostrophe before text that a spreadsheet would run.
        return replace(self, frame=frame.replace(r"^'(?=[=+\-@])", "", regex=True))

    def refuse(self, line: int, why: str) -> NoReturn:
        """Stop at a line of the file."""
        raise UserError(f"{self.path}, line {line}: {why}.")

    def numbers(self, column: str, whole: bool = False) -> Float[np.ndarray, " row"]:
        """A column's values, written with a decimal point or comma. 50% is 0.5.

        Where they must be `whole`, 1,150 can only be a thousand and more; 1,000 may still be one.
        """
        cells = self.frame[column]
        if whole:
            grouped = cells.str.fullmatch(THOUSANDS) & ~cells.str.fullmatch(r"\d+[.,]000")
            cells = cells.mask(grouped, cells.str.replace(r"\D", "", regex=True))
        known = {
            cell: self._number(cell, column, line) for line, cell in cells.drop_duplicates().items()
        }
        return cells.map(known).to_numpy(float)

    def _number(self, cell: str, column: str, line: int) -> float:
        text = _bare(cell)
        if not (NUMBER.fullmatch(text) and np.isfinite(value := float(text.replace(",", ".")))):
            self.refuse(line, f"{column} must be a number, not {cell!r}")
        if GROUPED.fullmatch(text) and self._decimal_marks != {text[-4]}:
            plain = text[:-4] + text[-3:]
            advice = f"Write {plain} for thousands, or add a fourth decimal"
            self.refuse(line, f"{column} {cell} is ambiguous. {advice}")
        return value / 100 if cell.endswith("%") else value

    @cached_property
    def _decimal_marks(self) -> set[str]:
        """Those of the file's other numbers. Without any, commas between cells imply a point."""
        cells = pd.unique(self.frame.to_numpy(object).ravel())
        plain = "".join(
            cell for cell in cells if NUMBER.fullmatch(cell) and not GROUPED.fullmatch(cell)
        )
        return set(plain) & set(".,") or set("." if self.separator == "," else "")


def read_table(path: Path, required: Sequence[str], optional: Sequence[str]) -> Table:
    """These columns, under the first line that names the `required` ones, without empty rows."""
    return _read(path, required, required).select([*required, *optional])


def read_whole_table(path: Path, expected: Sequence[str]) -> Table:
    """Every column, under the line that names the most of the `expected` ones."""
    return _read(path, expected, required=())


def read_cells(path: Path) -> Table:
    """A table without column names, such as a matrix, without its title and its empty edges."""
    text = re.sub(r"(?m)^# .*", "", read_text(path))
    # A title may hold any mark, but below it only the separator can be a tab, semicolon or bar.
    last_lines = "".join(text.strip().splitlines()[-3:])
    separator = next((mark for mark in "\t;|," if mark in last_lines), " ")
    rows = {line: cells for line, cells in _rows(path, text, separator, 0) if any(cells)}
    if not rows:
        raise UserError(f"{path} holds no table.")
    filled = {line: sum(map(bool, cells)) for line, cells in rows.items()}
    for line in filled:
        if 2 * filled[line] > max(filled.values()) or any(map(is_number, rows[line])):
            break
        del rows[line]
    width = max(map(len, rows.values()))
    padded = [cells + [""] * (width - len(cells)) for cells in rows.values()]
    frame = pd.DataFrame(padded, list(rows), dtype=object)
    return Table(path, frame.loc[:, (frame != "").any()], separator, 0)


def read_text(path: Path) -> str:
    """A table's text, unless it is too large or in another encoding."""
    if path.stat().st_size > MAX_BYTES:
        raise UserError(f"{path} is larger than the limit of {MAX_BYTES // 10**6} MB for a table.")
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise UserError(f"{path} is not UTF-8 text. Save it as 'CSV UTF-8'.") from error


def column_name(cell: str) -> str:
    """A header cell in lower case, without its unit, and with underscores for spaces and dashes."""
    # Files joined end to end keep their byte-order marks.
    text = UNIT.sub("", cell.lower()).strip().strip('\ufeff"#').strip()
    return re.sub(r"[\s-]+", "_", text)


def first_few(names: Sequence[str], most: int = 12) -> str:
    """The first names of a list, for a message, and how many more there are."""
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more


def _read(path: Path, expected: Sequence[str], required: Sequence[str]) -> Table:
    text = read_text(path)
    separator, start, names = _header(path, text, expected)
    if missing := [name for name in required if name not in names]:
        raise UserError(
            f"{path} has no column called {missing[0]}. It needs a header row with "
            f"{', '.join(required)}, separated by commas, semicolons or tabs."
        )
    width = max(index for index, name in enumerate(names) if name) + 1
    rows = {}
    for line, cells in list(_rows(path, text, separator, start)):
        # Digits under an empty last name are most likely the rest of a decimal comma.
        if any(cells[len(names) :]) or (separator == "," and "".join(cells[width:]).isdigit()):
            raise UserError(
                f"{path}, line {line}: there are more cells than column names. Put quotes around "
                f"any value that holds {separator!r}."
            )
        comment = not any(cells[1:]) and "".join(cells).startswith("# ")
        # Files joined end to end repeat their header.
        repeated = len(cells) >= width and all(map(eq, map(column_name, cells), names))
        if any(cells[:width]) and not (comment or repeated):
            rows[line] = cells[:width] + [""] * (width - len(cells))
    if not rows:
        raise UserError(f"{path} has no rows under its header.")
    frame = pd.DataFrame(list(rows.values()), list(rows), names[:width], dtype=object)
    return Table(path, frame, separator, start)


def is_number(cell: str) -> bool:
    """Whether `Table.numbers` would take a cell for a number."""
    return bool(NUMBER.fullmatch(_bare(cell)))


def _bare(cell: str) -> str:
    return cell.replace("\N{MINUS SIGN}", "-").rstrip("%\N{DEGREE SIGN}").strip()


def _header(path: Path, text: str, expected: Sequence[str]) -> tuple[str, int, list[str]]:
    """The separator, the header's line and the column names."""
    candidates = [
        (separator, number, list(map(column_name, next(csv.reader([line], delimiter=separator)))))
        for number, line in enumerate(islice(io.StringIO(text), ROWS_ABOVE_HEADER), 1)
        for separator in SEPARATORS
        if len(line) < csv.field_size_limit()
    ]
    if not (candidates := [found for found in candidates if any(found[2])]):
        raise UserError(f"{path} holds no table.")

    def likeness(names: list[str]) -> tuple[int, int]:
        """With no expected name to go by, a header is the line with the most words."""
        known = len(set(expected) & set(names))
        return known, 0 if known else sum(name[:1].isalpha() for name in names)

    return max(candidates, key=lambda found: likeness(found[2]))


def _rows(path: Path, text: str, separator: str, header: int) -> Iterator[tuple[int, list[str]]]:
    # Strict, because a quote that is never closed would otherwise swallow the remaining rows.
    lines = islice(io.StringIO(text), header, None)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    line = header + 1
    # A jsPsych cell can hold a whole picture or a gaze trace.
    usual_limit = csv.field_size_limit(MAX_BYTES)
    try:
        for cells in reader:
            yield line, [cell.strip() for cell in cells]
            line = header + reader.line_num + 1
    except csv.Error as error:
        raise UserError(f"{path}, line {line}: {error}. Close or remove the quote.") from error
    finally:
        csv.field_size_limit(usual_limit)
