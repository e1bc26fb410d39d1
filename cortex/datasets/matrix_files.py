"""Read a user's dissimilarity matrices from rsatoolbox, MATLAB, NumPy or CSV files."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import h5py
import numpy as np
import pandas as pd
from jaxtyping import Float

from cortex.datasets.matlab import read_matlab, structs
from cortex.errors import UserError
from cortex.tables import Table, first_few, is_number, read_cells

TABLES, RSATOOLBOX = (".csv", ".tsv", ".txt"), (".hdf5", ".h5")
SUFFIXES = (*RSATOOLBOX, ".mat", ".npy", *TABLES)
# The dissimilarities of 58 subjects for the 1,854 objects of THINGS.
MAX_VALUES = 100_000_000
NOT_MEASURED = ("", "nan", "na", "n/a", "#n/a", "-")
SUBJECT = re.compile(r"(sub|subj|subject|participant|monkey|animal)s?([ _-]?(id|name|n[or]))?")
SESSION = re.compile(r"(ses|sess|session|run|repeat|repetition)s?([ _-]?(id|n[or]))?")

Squares = Float[np.ndarray, "matrix image image"]


class Matrices(NamedTuple):
    """What a file holds. An empty measure or subject is one that the file does not name."""

    values: Squares
    measures: list[str]
    subjects: list[str]
    # Every list of text that might name the rows, by what the file calls it.
    labels: dict[str, list[str]]


def read_matrices(path: Path, n_images: int) -> Matrices:
    """`n_images` tells which axes and variables hold pairs, wherever a file leaves that open."""
    suffix = path.suffix.lower()
    if suffix in (".pkl", ".pickle"):
        raise UserError(
            f"{path} is a pickle, which could run code. In rsatoolbox, save it with "
            "rdms.save('rdms.hdf5', file_type='hdf5')."
        )
    if suffix not in SUFFIXES:
        raise UserError(f"{path} is of no type that is read: {', '.join(SUFFIXES)}.")
    if suffix in TABLES:
        return _from_table(path)
    if suffix in RSATOOLBOX:
        return _from_rsatoolbox(path)
    return _from_matlab(path, n_images) if suffix == ".mat" else _from_numpy(path, n_images)


def check_size(path: Path, n_values: int) -> None:
    """Refuse more dissimilarities than can be resampled in reasonable time."""
    if n_values > MAX_VALUES:
        raise UserError(
            f"{path} holds {n_values:,} dissimilarities, and the limit is {MAX_VALUES:,}. Score "
            "one region at a time, or average over subjects."
        )


def _unnamed(values: Squares, labels: dict[str, list[str]]) -> Matrices:
    return Matrices(values, [""] * len(values), [""] * len(values), labels)


def _from_numpy(path: Path, n_images: int) -> Matrices:
    try:
        array = np.lib.format.open_memmap(path, "r")
    except (ValueError, EOFError) as error:
        raise UserError(f"{path} is damaged, or is not one plain array of numbers.") from error
    check_size(path, array.size // 2)
    if (values := _squares(array, n_images)) is None:
        raise UserError(
            f"{path} has shape {array.shape} and type {array.dtype}, but {n_images} images need "
            f"numbers in {n_images} x {n_images} matrices or in rows of "
            f"{math.comb(n_images, 2)} pairs."
        )
    return _unnamed(values, {})


def _from_matlab(path: Path, n_images: int) -> Matrices:
    """Each variable is a measure. So is the first part of a name such as `IT | BE | Session: 1`."""
    variables = read_matlab(path)
    for name, value in list(variables.items()):
        if isinstance(value, dict) and "RDM" not in value:
            variables |= {f"{name}.{field}": item for field, item in value.items()}
    labels = {name: texts for name, value in variables.items() if (texts := _names(value))}
    # Matrices of another size are read too if they have names, so that those can be reported.
    for n in (n_images, *sorted(set(map(len, labels.values())), reverse=True)):
        if found := list(_matlab_matrices(path, variables, n)):
            break
    else:
        raise UserError(
            f"{path} holds no {n_images} x {n_images} matrix, with a row for each image. Its "
            f"variables are {first_few(list(variables))}."
        )
    matrices, measures, subjects = zip(*found, strict=True)
    return Matrices(np.array(matrices), list(measures), list(subjects), labels)


def _matlab_matrices(
    path: Path, variables: dict[str, Any], n: int
) -> Iterator[tuple[Float[np.ndarray, "n n"], str, str]]:
    """Each matrix of this size, with its measure and its subject."""
    for name, value in variables.items():
        entries = [one for one in structs(value) if "RDM" in one] or [{"RDM": value}]
        stacks = [_squares(entry["RDM"], n) for entry in entries]
        if len({stack is None for stack in stacks}) > 1:
            raise UserError(f"In {path}, the matrices of {name} are not all of one size.")
        for entry, stack in zip(entries, stacks, strict=True):
            title = entry["name"] if isinstance(entry.get("name"), str) else name
            measure, *rest = map(str.strip, title.split("|"))
            yield from (
                (one, measure, "".join(rest[:1])) for one in ([] if stack is None else stack)
            )


def _from_rsatoolbox(path: Path) -> Matrices:
    """A descriptor such as `roi` tells measures apart. Sessions and runs do not."""
    try:
        with path.open("rb") as stream, h5py.File(stream) as file:
            check_size(path, file["dissimilarities"].size)
            pairs = np.atleast_2d(np.asarray(file["dissimilarities"], float))
            labels = dict(_descriptors(file["pattern_descriptors"]))
            described = dict(_descriptors(file["rdm_descriptors"]))
        values = _from_pairs(pairs)
    except UserError:
        raise
    except (OSError, KeyError, ValueError, TypeError, AttributeError) as error:
        raise UserError(f"{path} is damaged, or was not saved by rsatoolbox's RDMs.") from error
    table = pd.DataFrame(
        {name: texts for name, texts in described.items() if len(texts) == len(values)},
        range(len(values)),
    )
    who = [name for name in table if SUBJECT.fullmatch(name.lower())]
    when = [name for name in table if SESSION.fullmatch(name.lower())]
    # What never changes within a subject's session, such as age, describes that and is no measure.
    within = table.groupby(who + when).nunique().max() if who + when else table.nunique()
    measures, subjects = (
        [" ".join(row) for row in table[columns].to_numpy()]
        for columns in (within.index[within > 1], who)
    )
    return Matrices(values, measures, subjects if who or not when else ["1"] * len(values), labels)


def _descriptors(group: Any) -> Iterator[tuple[str, list[str]]]:
    for name, value in (*group.items(), *group.attrs.items()):
        if isinstance(value, h5py.Group):  # a list of unlike things, by position
            value = [value[str(i)][()] for i in range(len(value))]
        if name != "index" and getattr(value, "shape", ()) is not None and np.ndim(value) == 1:
            yield name, list(map(_text, value[:]))


def _from_table(path: Path) -> Matrices:
    """A square of numbers, with names along its top, down its side, on both or on neither."""
    table = read_cells(path)
    cells, lines = table.frame.to_numpy(object, copy=True), table.frame.index.to_numpy()
    rows, cols = cells.shape
    if rows == cols and _is_name(cells[0, 0]) and not cells[0, -1] and _is_name(cells[0, 1]):
        cells[0] = np.roll(cells[0], 1)  # R's write.table leaves no cell in the corner
    edge = cells[0, 1:]
    numbered = all(map(str.isdigit, edge)) and len(set(edge)) == len(edge)
    both = rows == cols and (any(map(_is_name, edge)) or (numbered and not is_number(cells[0, 0])))
    top, side = int(both or rows == cols + 1), int(both or cols == rows + 1)
    if rows - top != cols - side:
        raise UserError(
            f"{path} has {rows} rows and {cols} columns. It must be a square matrix, with the "
            "images' names in its first row or column."
        )
    values = _numbers(table, cells[top:, side:], lines[top:])
    across, down = list(cells[0, side:]), list(cells[top:, 0])
    if top and side and across != down:
        for name in (name for name in down + across if down.count(name) != across.count(name)):
            raise UserError(f"In {path}, {name!r} does not name as many rows as columns.")
        values = values[:, [across.index(name) for name in down]]
    return _unnamed(values[None], {"names": down if side else across} if top or side else {})


def _numbers(table: Table, cells: np.ndarray, lines: np.ndarray) -> Float[np.ndarray, "row col"]:
    flat = pd.Series(cells.ravel(), lines.repeat(cells.shape[1]), object, "a dissimilarity")
    given = ~flat.str.lower().isin(NOT_MEASURED).to_numpy()
    values = np.full(cells.size, np.nan)
    values[given] = replace(table, frame=flat[given].to_frame()).numbers(str(flat.name))
    return values.reshape(cells.shape)


def _is_name(cell: str) -> bool:
    return not is_number(cell) and cell.lower() not in NOT_MEASURED


def _text(value: Any) -> str:
    if isinstance(value, float | np.floating) and float(value).is_integer():
        value = int(value)
    return (value.decode(errors="replace") if isinstance(value, bytes) else str(value)).strip()


def _names(value: Any) -> list[str]:
    """A cell array of text or a character matrix as a list, and anything else as an empty one."""
    is_list = isinstance(value, np.ndarray) and value.ndim == 1 and value.dtype.kind in "OU"
    return list(map(_text, value)) if is_list and all(isinstance(x, str) for x in value) else []


def _squares(array: Any, n: int) -> Squares | None:
    """Matrices of this size, stacked along either end, or vectors of their pairs."""
    if isinstance(array, np.ndarray) and array.dtype == object and array.size:  # a cell array
        cells = [_squares(cell, n) for cell in array.flat]
        fitting = [one for one in cells if one is not None]
        return np.concatenate(fitting) if len(fitting) == len(cells) else None
    if not (isinstance(array, np.ndarray) and array.dtype.kind in "biuf" and 0 < array.ndim < 4):
        return None
    stacks: Sequence[np.ndarray] = [np.atleast_2d(array), np.atleast_2d(array).T]
    if array.ndim == 3:
        stacks = [array, np.moveaxis(array, -1, 0)]
    if array.shape == (n, n):
        return np.array(array[None], float)
    if square := [one for one in stacks if one.shape[1:] == (n, n)]:
        # With as many subjects as images, the matrices are those that are symmetric.
        gaps = [np.nansum(np.abs(1.0 * one - one.swapaxes(1, 2))) for one in square]
        return np.array(square[np.argmin(gaps)], float)
    return next((_from_pairs(one) for one in stacks if one.shape[1:] == (math.comb(n, 2),)), None)


def _from_pairs(pairs: Float[np.ndarray, "matrix pair"]) -> Squares:
    n = math.isqrt(2 * pairs.shape[1]) + 1
    squares, (first, second) = np.zeros((len(pairs), n, n)), np.triu_indices(n, 1)
    squares[:, first, second] = squares[:, second, first] = pairs
    return squares
