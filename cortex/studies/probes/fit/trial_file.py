"""The trials of a file that was typed, or written by PsychoPy, jsPsych or OpenSesame.

The programs also log instructions, fixation crosses and practice. Every row that is skipped is
counted, and every column that is pooled over is named.
"""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from cortex.errors import UserError
from cortex.studies.probes.fit.cells import filled, meant_answers, one_spelling
from cortex.studies.probes.fit.columns import (
    BOOKKEEPING,
    IMAGE_ROLES,
    ONE_SUBJECT,
    PRACTICE,
    Columns,
    find_scores,
    find_subjects,
    image_roles,
    require,
    score_columns,
)
from cortex.studies.probes.fit.keys import key_roles, key_scores
from cortex.tables import Table, column_name, first_few, read_whole_table

CONDITIONS = ("orientation", "morph")
COUNTS = ("n_correct", "n_trials")
# PsychoPy counts a loop's passes in `<loop>.thisN`, which is empty outside the loop.
LOOP = ".thisn"


class TrialFile(NamedTuple):
    """The rows to fit, the column for each role, and sentences on how they were chosen."""

    table: Table
    roles: dict[str, str]
    notes: list[str]


def read_trials(path: Path, columns: Columns) -> TrialFile:
    """A row for each answered trial, or for each count of them."""
    given = columns.given()
    table = read_whole_table(path, [given.get(role, role) for role in Columns.model_fields])
    table = _with_timeline_variables(table)
    frame = table.frame.loc[:, ~table.frame.columns.duplicated() & (table.frame.columns != "")]
    roles = image_roles(path, frame, given)
    # Beside the images themselves, orientation and morph are only labels.
    needed = [role for role in CONDITIONS if not roles or role in given or role in frame]
    roles |= {role: require(path, frame, role, given.get(role, role)) for role in needed}
    conditions = frame[list(roles.values())].apply(filled)

    if _holds_counts(frame, given):
        roles |= {role: require(path, frame, role, given.get(role, role)) for role in COUNTS}
        skipped = {"not trials": ~frame[list(roles.values())].apply(filled).any(axis=1)}
    else:
        if keys := key_roles(table, frame, given):
            scores = {"correct": key_scores(table, frame, keys)}
            frame, table = (
                frame.assign(**scores),
                replace(table, frame=table.frame.assign(**scores)),
            )
            roles, given = roles | keys, given | {"correct": "correct"}
        roles["correct"], skipped = _single_trials(path, frame, conditions, given.get("correct"))
    # A row counts under the first reason that applies to it.
    reasons = pd.DataFrame(skipped)
    skip = reasons.any(axis=1)
    tally = reasons[skip].idxmax(axis=1).value_counts(sort=False)
    why = ", ".join(f"{n:,} {reason}" for reason, n in tally.items())
    if skip.all():
        raise UserError(f"{path} has no row with all of {', '.join(roles.values())} ({why}).")
    trials = frame[~skip]

    if "subject" not in given:
        if subject := find_subjects(path, trials):
            roles["subject"] = subject
    elif given["subject"] != ONE_SUBJECT:
        roles["subject"] = require(path, trials, "subject", given["subject"])
    if twice := [name for name in roles.values() if list(roles.values()).count(name) > 1]:
        raise UserError(f"{path}: the column {twice[0]} has two roles. Check the setting columns.")

    notes = [f"Skipped {skip.sum():,} of {len(skip):,} rows: {why}."] if skip.any() else []
    if "subject" in roles:
        everyone = one_spelling(frame[roles["subject"]])
        if lost := sorted(set(everyone[filled(everyone)]) - set(everyone[~skip])):
            notes.append(f"Subjects with no trial left to fit: {first_few(lost)}.")
    notes += _column_notes(trials, roles)
    return TrialFile(replace(table, frame=table.frame[~skip]).select(roles.values()), roles, notes)


def _with_timeline_variables(table: Table) -> Table:
    """jsPsych's `save_timeline_variables` puts them all in one cell, as JSON."""
    if list(table.frame).count("timeline_variables") != 1:
        return table
    cells, rows = table.frame["timeline_variables"], {}
    for line, cell in cells[filled(cells)].items():
        try:
            rows[line] = {column_name(name): str(value) for name, value in json.loads(cell).items()}
        except (ValueError, AttributeError):
            table.refuse(line, "timeline_variables is not the JSON that jsPsych writes")
    variables = pd.DataFrame.from_dict(rows, "index", dtype=object).reindex(cells.index).fillna("")
    variables = variables.drop(columns=table.frame.columns, errors="ignore")
    return replace(table, frame=table.frame.drop(columns=cells.name).join(variables))


def _holds_counts(frame: pd.DataFrame, given: dict[str, str]) -> bool:
    if "correct" in given:
        return False
    if given.keys() & COUNTS or all(role in frame for role in COUNTS):
        return True
    # Beside n_trials, a column called correct may well hold counts.
    scores = score_columns(frame)
    return ("n_trials" in frame and scores in ([], ["correct"])) or (
        "n_correct" in frame and not scores
    )


def _single_trials(
    path: Path, frame: pd.DataFrame, conditions: pd.DataFrame, column: str | None
) -> tuple[str, dict[str, pd.Series]]:
    """The column of scores, and the rows to skip for each reason."""
    complete, names = conditions.all(axis=1), score_columns(frame)
    practice = _practice(frame, complete, names, column)
    if column is None:
        main = [name for name in names if not PRACTICE.search(name)]
        column = find_scores(path, frame[complete & ~practice], main or names)
    scored = filled(frame[require(path, frame, "correct", column)])
    others = frame[[name for name in names if name != column]]
    scored_elsewhere = others.apply(meant_answers).notna().any(axis=1)

    no_trial = ~scored & ~complete
    if "trial_type" in frame:  # jsPsych's fixation rows may carry the next trial's condition
        no_trial |= ~frame["trial_type"].isin(frame["trial_type"][scored]) & scored.any()
    # In a typed file, an answer without a condition is a slip, and is refused with its line.
    logged = column != "correct" or "trial_type" in frame or "subject_nr" in frame
    return column, {
        "not trials": no_trial,
        "scored but with no condition": ~conditions.any(axis=1) & logged,
        "practice": practice,
        "scored only in another column": ~scored & scored_elsewhere,
        "with a condition but no answer": ~scored | _timed_out(frame, column, complete & ~practice),
    }


def _practice(
    frame: pd.DataFrame, complete: pd.Series, scores: list[str], chosen: str | None
) -> pd.Series:
    """The rows of a component, item or loop whose name says that it is practice."""
    practice = pd.Series(False, frame.index)
    if chosen and PRACTICE.search(chosen):
        return practice
    main_items = [
        name for name in scores if name.startswith("correct_") and not PRACTICE.search(name)
    ]
    # OpenSesame goes on logging an item's last score after the item's last run.
    started = frame[main_items].apply(meant_answers).notna().any(axis=1)
    for name in filter(PRACTICE.search, frame):
        if name in scores or name.endswith(LOOP):
            practice |= filled(frame[name]) & ~started
    # With no other trials, these are the experiment.
    return practice & (complete & ~practice).any()


def _timed_out(frame: pd.DataFrame, column: str, trials: pd.Series) -> pd.Series:
    """Trials with no response, which the programs score as errors although nothing was chosen."""
    names = [re.sub(r"^correct", "response", re.sub(r"\.corr$", ".keys", column))]
    names += ["key_press", "button_pressed"] if column == "correct" else []  # up to jsPsych 6.2
    scores = meant_answers(frame[column])
    right = trials & (scores == 1)
    for name in names:
        if name != column and name in frame:
            responded = filled(frame[name])
            # A column that is empty on a correct trial does not record these responses.
            if right.any() and responded[right].all():
                return ~responded & (scores == 0)
    return pd.Series(False, frame.index)


def _column_notes(trials: pd.DataFrame, roles: dict[str, str]) -> Iterator[str]:
    if renamed := [f"columns.{role}={name}" for role, name in roles.items() if name != role]:
        yield f"The file's columns were read with these settings: {', '.join(renamed)}."
    if "key" in roles:
        yield f"An answer is correct where {roles['key']} equals {roles['correct_key']}."
    cells = [trials[roles[role]] for role in (*CONDITIONS, *IMAGE_ROLES) if role in roles]
    if "subject" in roles:
        labels = trials[roles["subject"]]
        cells.append(one_spelling(labels))
        if respelt := labels[labels != cells[-1]].unique().tolist():
            yield f"Joined to a subject who is spelt almost the same: {first_few(respelt)}."
    else:
        yield "All trials were taken as one subject's. If they are not, give columns.subject=NAME."

    others = {
        name: filled(values) if name.endswith(LOOP) else values
        for name, values in trials.items()
        if name not in roles.values() and (name.endswith(LOOP) or not BOOKKEEPING.fullmatch(name))
    }
    # Without a subject's column, even one that changes only between conditions may be it.
    groups = cells if "subject" in roles else [pd.Series(0, trials.index)]
    pooled = {
        name: values.nunique()
        for name, values in others.items()
        if values.groupby(groups).nunique().max() > 1
    }
    # Those with few values come first, as they are the likeliest to be sessions or conditions.
    named = [f"{name} ({pooled[name]:,} values)" for name in sorted(pooled, key=pooled.__getitem__)]
    if named:
        yield f"Pooled over the other columns {first_few(named)}."
