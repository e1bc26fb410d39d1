"""People's answers to whether two pictures show one unfamiliar face (Yildirim et al. 2020).

The published tables name each crowd worker. Those names become numbers as a table is read, and no
message quotes a cell, since a shifted column could put one anywhere.
"""

from importlib import resources
from pathlib import Path

import pandas as pd

from cortex.datasets.public import Files
from cortex.errors import UserError
from cortex.tables import read_table

# How each experiment shows the second face of a pair. The first is always textured.
EXPERIMENTS = {"textured": 1, "shape_only": 2, "flat": 3}
ANSWERS = "behavior_data_and_stimuli/data/identity_matching/experiment_{}/results.csv"
PAIRS = "behavior_data_and_stimuli/stimuli/identity_matching/exp{}"
# 1.png to 7.png show the first of these other faces, and so on.
TEMPLATES, TEMPLATE_VIEWS = "neural_data_and_stimuli/stimuli/bfm", 7
COLUMNS = {"stimulus": r"[0-9]{1,6}", "ground_truth": "[01]", "response": "[01]"}


def read_answers(path: Path) -> pd.DataFrame:
    """A row for each trial: the worker's number, the pair, and the truth and answer (1 is same)."""
    if not path.is_file():
        raise UserError(f"There is no file {path}.")
    table = read_table(path, ["workerid", *COLUMNS], [])
    for column, pattern in COLUMNS.items():
        for line in table.frame.index[~table.frame[column].str.fullmatch(pattern)]:
            table.refuse(line, f"{column} is not as it was published. Get the file again")
    answers = table.frame[list(COLUMNS)].astype(int)
    answers.insert(0, "workerid", pd.factorize(table.frame["workerid"])[0] + 1)
    if (answers.groupby("stimulus")["ground_truth"].nunique() > 1).any():
        raise UserError(f"{path} calls one pair both same and different. Get the file again.")
    if len(answers.groupby(["workerid", "stimulus"])) < (
        answers["workerid"].nunique() * answers["stimulus"].nunique()
    ):
        raise UserError(f"{path} lacks some of a worker's answers, so it was cut. Get it again.")
    return answers.reset_index(drop=True)


def _anonymous(path: Path) -> str:
    return read_answers(path).to_csv(index=False, lineterminator="\n")


def _sums() -> dict[str, str | None]:
    lines = (resources.files(__package__) / "face_matching.sha256").read_text().splitlines()
    return {name: pinned for pinned, name in map(str.split, lines)}


def _check(folder: Path) -> None:
    for number in EXPERIMENTS.values():
        read_answers(folder / ANSWERS.format(number))


FACE_MATCHING = Files(
    name="face_matching",
    citation="Yildirim, Belledonne, Freiwald & Tenenbaum 2020 (Sci Adv 6:eaax5979)",
    licence="none is stated",
    address="https://raw.githubusercontent.com/CNCLgithub/EIG-faces/"
    "0737f9109714d4f88205b9c2ebd608fe9d549b7d/",
    marker=ANSWERS.format(1),
    check=_check,
    megabytes=26,
    sums=_sums(),
    anonymise={ANSWERS.format(number): _anonymous for number in EXPERIMENTS.values()},
)
