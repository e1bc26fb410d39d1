"""Two-alternative responses, read from a CSV file of counts or of single trials."""

from pathlib import Path
from typing import NamedTuple, NoReturn

import numpy as np
import pandas as pd
import xarray as xr
from jaxtyping import Float, Int

from cortex.errors import UserError
from cortex.stimuli.transforms import ORIENTATIONS
from cortex.studies.probes.fit.cells import (
    filled,
    key_names,
    meant_answers,
    meant_orientations,
    one_spelling,
)
from cortex.studies.probes.fit.columns import MAX_MORPHS, Columns
from cortex.studies.probes.fit.trial_file import read_trials
from cortex.tables import Table

MAX_SUBJECTS = 200
MAX_TRIALS = 100_000  # in one condition; with more, the table's error would begin to matter
# Bare numbers that never pass this could be step numbers as well as percentages.
MOST_STEPS = 21
DIMS = ["subject", "orientation", "morph"]
IMAGES = ["studied", "target", "distractor"]


class Answers(NamedTuple):
    """A file's `rows` by line, with `DIMS`, counts and any `IMAGES`; and notes on reading it."""

    table: Table
    rows: pd.DataFrame
    notes: list[str]


def read_answers(path: Path, columns: Columns) -> Answers:
    """Without those columns, images count as upright and distractors as morphs of 100%."""
    table, roles, notes = read_trials(path, columns)
    n_correct, n_trials = _outcomes(table, roles)
    rows = pd.DataFrame(
        {
            "subject": _subjects(table, roles.get("subject")),
            "orientation": _orientations(table, roles["orientation"])
            if "orientation" in roles
            else "upright",
            "morph": _shares(table, roles["morph"]) if "morph" in roles else 1.0,
            "n_correct": n_correct,
            "n_trials": n_trials,
        },
        table.frame.index,
    )
    images = _images(table, roles) if "studied_image" in roles else {}
    return Answers(table, rows.assign(**images), notes)


def count_answers(answers: Answers) -> xr.Dataset:
    """`n_correct` and `n_trials` by subject, orientation and morph. Repeated rows add up.

    The attribute `reading` says which columns were taken, and what was skipped or pooled.
    """
    path, rows = answers.table.path, answers.rows[[*DIMS, "n_correct", "n_trials"]]
    subjects, morphs = rows["subject"].unique().tolist(), np.unique(rows["morph"])
    if len(subjects) > MAX_SUBJECTS:
        raise UserError(f"{path} has {len(subjects):,} subjects, and the limit is {MAX_SUBJECTS}.")
    if len(morphs) > MAX_MORPHS:
        raise UserError(
            f"{path} has {len(morphs):,} morph levels, and the limit is {MAX_MORPHS}. Round them."
        )
    cells = pd.MultiIndex.from_product([subjects, ORIENTATIONS, morphs], names=DIMS)
    totals = rows.groupby(DIMS).sum().reindex(cells, fill_value=0)
    if totals["n_trials"].max() > MAX_TRIALS:
        raise UserError(f"{path} has more than the limit of {MAX_TRIALS:,} trials in a condition.")
    responses = response_counts(subjects, morphs, *totals.to_numpy().T)
    informative = responses["n_trials"].sel(morph=morphs > 0).sum(DIMS[1:]).to_series()
    if not informative.all():
        raise UserError(
            f"{path}: subject {informative.idxmin()} has no trials with a morph above 0."
        )
    return responses.assign_attrs(reading="\n".join(answers.notes))


def response_counts(
    subjects: list[str],
    morphs: Float[np.ndarray, " morph"],
    n_correct: Int[np.ndarray, "..."],
    n_trials: Int[np.ndarray, "..."],
) -> xr.Dataset:
    """Label counts that are in the order of `DIMS`."""
    coords = dict(zip(DIMS, (subjects, ORIENTATIONS, morphs), strict=True))
    counts = {"n_correct": n_correct, "n_trials": n_trials}
    shape = len(subjects), len(ORIENTATIONS), len(morphs)
    return xr.Dataset({name: (DIMS, n.reshape(shape)) for name, n in counts.items()}, coords)


def _images(table: Table, roles: dict[str, str]) -> dict[str, pd.Series]:
    """The path of each of the `IMAGES`, as the file spells it."""
    cells = {role: table.frame[name] for role, name in roles.items() if role.endswith("_image")}
    for role, paths in cells.items():
        if (empty := ~filled(paths)).any():
            _refuse(table, roles[role], empty, "names no image")
    studied = cells["studied_image"]
    if "distractor_image" in cells:
        target, distractor = cells.get("target_image", studied), cells["distractor_image"]
        return dict(zip(IMAGES, (studied, target, distractor), strict=True))
    left, right = cells["left_image"], cells["right_image"]
    if "correct_side" in roles:
        side = key_names(table.frame[roles["correct_side"]])
        if (unknown := ~side.isin(["left", "l", "right", "r"])).any():
            _refuse(table, roles["correct_side"], unknown, "is neither left nor right")
        on_left = side.str.startswith("l")
    else:
        on_left = left == studied
        if (unknown := ~on_left & (right != studied)).any():
            why = "is neither alternative. Say which is correct with columns.correct_side=NAME"
            _refuse(table, roles["studied_image"], unknown, why)
    target, distractor = left.where(on_left, right), right.where(on_left, left)
    if (swapped := (distractor == studied) & (target != studied)).any():
        _refuse(table, roles["correct_side"], swapped, "is not the side of the studied image")
    return dict(zip(IMAGES, (studied, target, distractor), strict=True))


def _outcomes(
    table: Table, roles: dict[str, str]
) -> tuple[Int[np.ndarray, " row"], Int[np.ndarray, " row"]]:
    if "correct" not in roles:
        n_correct, n_trials = _counts(table, roles["n_correct"]), _counts(table, roles["n_trials"])
        if (excess := n_correct > n_trials).any():
            _refuse(table, roles["n_correct"], excess, f"exceeds {roles['n_trials']}")
        return n_correct, n_trials
    correct = meant_answers(table.frame[roles["correct"]])
    if correct.isna().any():
        _refuse(table, roles["correct"], correct.isna(), "is none of 1, 0, true, false, yes and no")
    return correct.to_numpy(int), np.ones(len(correct), int)


def _counts(table: Table, column: str) -> Int[np.ndarray, " row"]:
    values = table.numbers(column, whole=True)
    wrong = (values % 1 != 0) | (values < 0) | (values > MAX_TRIALS) | _percent(table, column)
    if wrong.any():
        _refuse(table, column, wrong, f"is not a whole number from 0 to {MAX_TRIALS:,}")
    return values.astype(int)


def _subjects(table: Table, column: str | None) -> list[str]:
    if column is None:
        return ["all"] * len(table.frame)
    if (empty := table.frame[column] == "").any():
        table.refuse(empty.idxmax(), f"{column} is empty. Name one on every row")
    return one_spelling(table.frame[column]).tolist()


def _orientations(table: Table, column: str) -> list[str]:
    sides = meant_orientations(table.frame[column])
    if sides.isna().any():
        _refuse(table, column, sides.isna(), "is none of upright, inverted, 0 and 180")
    return sides.tolist()


def _shares(table: Table, column: str) -> Float[np.ndarray, " row"]:
    """Shares from 0 to 1. Bare numbers are percentages only if they can be nothing else."""
    values = table.numbers(column)
    if (outside := (values < 0) | (values > np.where(_percent(table, column), 1, 100))).any():
        _refuse(table, column, outside, "is not a share from 0 to 1, or from 0% to 100%")
    if (large := values > 1).any():
        if values.max() <= MOST_STEPS or ((values > 0) & ~large).any():
            why = "is ambiguous. Write every level as a share (0.05) or with a percent sign (5%)"
            _refuse(table, column, large, why)
        values = values / 100
    return values.round(4)  # 0.30000000000000004 is no level of its own


def _percent(table: Table, column: str) -> np.ndarray:
    return table.frame[column].str.endswith("%").to_numpy(bool)


def _refuse(table: Table, column: str, wrong: np.ndarray | pd.Series, why: str) -> NoReturn:
    line = table.frame.index[np.argmax(wrong)]
    table.refuse(line, f"{column} {table.frame.at[line, column]!r} {why}")
