"""What the cells of a file of responses mean, in the spellings of people and of programs."""

from collections.abc import Mapping

import pandas as pd

SIDES = {
    "upright": ("upright", "up", "u"),
    "inverted": ("inverted", "inv", "i", "upside down", "upside-down", "upside_down", "down"),
}
ANSWERS = {
    1: ("1", "true", "yes", "y", "t", "correct", "right"),
    0: ("0", "false", "no", "n", "f", "incorrect", "wrong"),
}
# PsychoPy writes None or [], jsPsych null, and OpenSesame undefined, None or NA.
NO_VALUE = ("", "none", "[]", "null", "undefined", "na", "n/a", "#n/a", "nan")


def filled(cells: pd.Series) -> pd.Series:
    """Whether each cell holds a value."""
    return ~cells.str.lower().isin(NO_VALUE)


def meant_answers(cells: pd.Series) -> pd.Series:
    """1 for a correct answer, 0 for a wrong one, and NaN for anything else."""
    # Data frames write 1.0 once a column has held a missing value, and PsychoPy's mouse writes [1].
    return _meant(cells.str.replace(r"^\[?([01])([.,]0+)?\]?$", r"\1", regex=True), ANSWERS)


def meant_orientations(cells: pd.Series) -> pd.Series:
    """Upright, inverted, or NaN for anything else."""
    degrees = cells.str.replace(r"([.,]0+)?\s*\N{DEGREE SIGN}?$", "", regex=True)
    return _meant(cells, SIDES).combine_first(degrees.map({"0": "upright", "180": "inverted"}))


def key_names(cells: pd.Series) -> pd.Series:
    """Keys in one spelling: PsychoPy's ['left'] and a browser's ArrowLeft are both left."""
    bare = cells.str.lower().str.replace(r"""^\[['"]([^'"]+)['"]\]$""", r"\1", regex=True)
    return bare.str.removeprefix("arrow").str.replace(r"^(\d+)\.0$", r"\1", regex=True)


def one_spelling(labels: pd.Series) -> pd.Series:
    """Labels that differ only in letter case, spacing or a final .0, spelt as the first is."""
    tidy = labels.str.normalize("NFC").str.split().str.join(" ")
    loose = tidy.str.casefold().str.replace(r"^(\d+)\.0$", r"\1", regex=True)
    return tidy.groupby(loose).transform("first")


def _meant(cells: pd.Series, meanings: Mapping) -> pd.Series:
    return cells.str.lower().map({word: key for key, words in meanings.items() for word in words})
