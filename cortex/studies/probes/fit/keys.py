"""Scores for a file that logs only the key that was pressed, beside the correct one."""

import pandas as pd

from cortex.errors import UserError
from cortex.studies.probes.fit.cells import filled, key_names
from cortex.studies.probes.fit.columns import PRACTICE, choose, require, score_columns
from cortex.tables import Table

CORRECT_KEYS = ("correct_key", "corrans", "correct_response")
PRESSED_KEYS = ("key", "response", "key_press")  # and PsychoPy's <component>.keys


def key_roles(table: Table, frame: pd.DataFrame, given: dict[str, str]) -> dict[str, str]:
    """The columns of the correct and the pressed key, or nothing if the file has its own scores."""
    usual = next((name for name in CORRECT_KEYS if name in frame), None)
    if not given.keys() & {"key", "correct_key"}:
        scores = [name for name in score_columns(frame) if not PRACTICE.search(name)]
        if "correct" in given or not usual or any(filled(frame[name]).any() for name in scores):
            return {}
    correct = require(
        table.path, frame, "correct_key", given.get("correct_key", usual or "correct_key")
    )
    if "key" in given:
        return {"correct_key": correct, "key": require(table.path, frame, "key", given["key"])}
    trials = frame[filled(frame[correct])]
    answers = key_names(trials[correct]).unique()
    names = [
        name
        for name in frame
        if (name in PRESSED_KEYS or name.endswith(".keys"))
        and key_names(trials[name]).isin(answers).any()
    ]
    names = [name for name in names if not PRACTICE.search(name)] or names
    if not names:
        raise UserError(
            f"{table.path} has no column called correct, and no pressed keys that match {correct}. "
            "Name one with columns.correct=NAME or columns.key=NAME."
        )
    # PsychoPy may log a component's keys twice, once under its loop's name.
    if (trials[names].nunique(axis=1) > 1).any():
        choose(table.path, "key", "which key was pressed", names)
    return {"correct_key": correct, "key": names[0]}


def key_scores(table: Table, frame: pd.DataFrame, roles: dict[str, str]) -> pd.Series:
    """Each row's score as a cell, which is empty unless the row has both keys."""
    correct, pressed = (key_names(frame[roles[role]]) for role in ("correct_key", "key"))
    answered = filled(correct) & filled(pressed)
    if (several := answered & pressed.str.match(r"\[.+,.+\]")).any():
        table.refuse(several.idxmax(), f"{roles['key']} holds several keys. Keep only the answer")
    return (correct == pressed).map({True: "1", False: "0"}).where(answered, "")
