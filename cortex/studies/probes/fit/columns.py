"""Which column of a file of responses has which role. Where two could, the user must choose."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

import pandas as pd

from cortex.errors import UserError
from cortex.settings import Settings
from cortex.stimuli.files.image_formats import SUFFIXES
from cortex.studies.probes.fit.cells import (
    filled,
    key_names,
    meant_answers,
    meant_orientations,
    one_spelling,
)
from cortex.tables import column_name, first_few, is_number

MAX_MORPHS = 50  # each level is rendered for every pair of identities
MOST_KEYS = 4  # two answers, and perhaps a key to pause or stop
ONE_SUBJECT = NO_IMAGES = "none"
PRACTICE = re.compile(r"prac|warm_?up")
IMAGE_ROLES = ("studied_image", "left_image", "right_image", "target_image", "distractor_image")
# In order of preference. Where the first of these tells subjects apart, it has no rival.
USUAL_SUBJECT = ("subject", "subject_id", "subj", "participant", "participant_id", "observer")
SURELY_SUBJECT = re.compile(
    r"(subject|subj|sub|sbj|participant|ppt|pp|vp|observer|worker|prolific|sona)"
    r"[_.]?(id|pid|n|nr|no|num|number|code|name|label|identifier)?[_*]*|pid"
)
# These may as well name runs, trials or pictures.
PERHAPS_SUBJECT = re.compile(
    r"s|p|sid|u?u?id|name|initials|code|(run|session|assignment|.*result)_?id"
    r"|(user|person|patient|volunteer|respondent|animal|monkey)_?(id|name)?"
    r"|.*(subj|participant|observer|worker|prolific).*"
)
# What the three programs log about every trial's course, which is no condition of the experiment.
BOOKKEEPING = re.compile(
    r".*\.(keys|corr|rt|duration|started|stopped|this\w+|ran|order|x|y|time|\w+button|clicked_\w+)"
    r"|thisrow\.t|this(n|trialn|repn)"
    r"|rt|response|key_press|button_pressed|trial_index|time_elapsed|internal_node_id"
    r"|(count|time|total|response|correct|live_row)_.+|live_row|acc|accuracy|avg_rt"
    r"|average_response_time"
)


class Columns(Settings):
    """The name of the file's column for each role. None finds the column by its name.

    Attributes:
        subject: Who answered. `none` says that all trials are one subject's.
        orientation: Upright or inverted.
        morph: The partner's share in the distractor.
        correct: Whether the answer was right, in a file with a row for each trial.
        n_correct: How many answers were right, in a file with a row for each condition.
        n_trials: How many trials that condition had.
        key: The key that was pressed, in a file without scores.
        correct_key: The key that would have been right.
        studied_image: The studied image's path. `none` says not to use the images that the file
            names.
        left_image: The path of the alternative on the left.
        right_image: The path of the one on the right.
        correct_side: Which of those two is the target.
        target_image: The right alternative's path, in a file without sides.
        distractor_image: The wrong alternative's path.
    """

    subject: str | None = None
    orientation: str | None = None
    morph: str | None = None
    correct: str | None = None
    n_correct: str | None = None
    n_trials: str | None = None
    key: str | None = None
    correct_key: str | None = None
    studied_image: str | None = None
    left_image: str | None = None
    right_image: str | None = None
    correct_side: str | None = None
    target_image: str | None = None
    distractor_image: str | None = None

    def given(self) -> dict[str, str]:
        """The roles that were given a column, with names as a `Table` spells them."""
        return {role: column_name(name) for role, name in self if name is not None}


def require(path: Path, frame: pd.DataFrame, role: str, name: str) -> str:
    """The column's name if the file has it, or else a message with those that might do."""
    if name in frame:
        return name
    fitting = [other for other in frame if _could_be(role, other, frame[other])]
    offer = f"Candidates: {first_few(fitting)}"
    if not fitting:
        offer = f"The columns are {first_few(list(frame))}"
    raise UserError(
        f"{path} has no column called {name}. Name the right one with columns.{role}=NAME. {offer}."
    )


def image_roles(path: Path, frame: pd.DataFrame, given: dict[str, str]) -> dict[str, str]:
    """The columns that say which images a trial showed, or nothing if the file does not say."""
    names = {role: given.get(role, role) for role in (*IMAGE_ROLES, "correct_side")}
    if names["studied_image"] == NO_IMAGES or not (
        "studied_image" in frame or given.keys() & names.keys()
    ):
        return {}
    by_side = given.keys() & {"left_image", "right_image"} or names["distractor_image"] not in frame
    if by_side and "distractor_image" not in given:
        needed, optional = ["left_image", "right_image"], "correct_side"
    else:
        needed, optional = ["distractor_image"], "target_image"
    needed += [optional] if optional in given or optional in frame else []
    return {role: require(path, frame, role, names[role]) for role in ("studied_image", *needed)}


def score_columns(frame: pd.DataFrame) -> list[str]:
    """The columns in which a program says whether an answer was correct.

    PsychoPy writes `<component>.corr`, perhaps after a loop's name. OpenSesame writes
    `correct_<item>`, which only the item's name or other variables tell from a `correct_key`.
    """

    def is_item(item: str) -> bool:
        logged = f"response_time_{item}" in frame or f"count_{item}" in frame
        return logged or bool(re.search("keyboard|(mouse|touch)_response", item))

    return [
        name
        for name in frame
        if name == "correct"
        or name.endswith(".corr")
        or (name.startswith("correct_") and is_item(name.removeprefix("correct_")))
    ]


def find_scores(path: Path, trials: pd.DataFrame, names: Sequence[str]) -> str:
    """Of these `score_columns`, the one whose scores include those of all the others."""
    used = [name for name in names if filled(trials[name]).any()]
    if len(used) > 1 and "correct" in used and not _could_be("correct", "", trials["correct"]):
        used.remove("correct")  # a PsychoPy conditions file often has the correct key there
    if not used:
        return names[0] if names else require(path, trials, "correct", "correct")
    scores = pd.DataFrame({name: meant_answers(trials[name]) for name in used})
    for name in used:
        if (scores.eq(scores[name], axis=0) | scores.isna()).all(axis=None):
            return name
    choose(path, "correct", "whether the answer was correct", used)


def find_subjects(path: Path, trials: pd.DataFrame) -> str | None:
    """The column that names the subjects, or None if nothing suggests that there are several."""
    usual = [name for name in USUAL_SUBJECT if name in trials]
    names = [*usual, *(name for name in trials if SURELY_SUBJECT.fullmatch(name))]
    used = [name for name in names if filled(trials[name]).any()]
    labels = pd.DataFrame({name: one_spelling(trials[name]) for name in used})
    first = next(iter(labels), None)
    if first in usual and labels[first].nunique() > 1:
        return first
    if first and len(labels.drop_duplicates()) > labels[first].nunique():
        choose(path, "subject", "who the subject was", list(labels))
    # OpenSesame numbers everyone 0 unless it is told otherwise.
    if first is None or (labels[first] == "0").all():
        doubtful = [
            name
            for name in trials
            if PERHAPS_SUBJECT.fullmatch(name) and _could_be("subject", name, trials[name])
        ]
        if doubtful:
            raise UserError(
                f"{path} may hold several subjects, told apart by {first_few(doubtful)}. Say so "
                f"with columns.subject={doubtful[0]}, or give columns.subject={ONE_SUBJECT} if all "
                "trials are one subject's."
            )
    return first


def _could_be(role: str, name: str, cells: pd.Series) -> bool:
    """Whether a column's values suit a role."""
    cells = cells[filled(cells)]
    values = cells.drop_duplicates()
    if values.empty:
        return False
    if role in IMAGE_ROLES:
        return values.str.lower().str.rpartition(".")[2].isin(SUFFIXES).all()
    if role == "correct_side":
        return key_names(values).isin(["left", "right"]).all()
    if role in ("key", "correct_key"):
        return 1 < len(values) <= MOST_KEYS
    if role == "correct":
        return meant_answers(values).notna().all()
    if role == "orientation":
        return meant_orientations(values).notna().all() and not BOOKKEEPING.fullmatch(name)
    if role == "subject":
        return 1 < one_spelling(values).nunique() < len(cells) and not BOOKKEEPING.fullmatch(name)
    if role == "morph" and (len(values) > MAX_MORPHS or BOOKKEEPING.fullmatch(name)):
        return False
    return all(map(is_number, values))


def choose(path: Path, role: str, meaning: str, names: Sequence[str]) -> NoReturn:
    """Ask the user which of these columns has the role."""
    raise UserError(
        f"{path} has columns that disagree on {meaning}: {first_few(names)}. Choose one with "
        f"columns.{role}=NAME."
    )
