"""The Face Research Lab London Set: 102 people at five views, neutral and smiling."""

import re
from pathlib import Path

import pandas as pd

from cortex.datasets.public import Archive
from cortex.errors import UserError
from cortex.stimuli.files.folder_contents import choose_images, list_files, natural_order
from cortex.tables import first_few

# Left and right are the viewer's. The set gives no angles, so these are nominal.
YAWS = {
    "left_profile": -90,
    "left_3quarter": -45,
    "front": 0,
    "right_3quarter": 45,
    "right_profile": 90,
}
# The folders, each of which has one photograph of everyone, and the yaw of each.
POSES = {f"{face}_{view}": yaw for face in ("neutral", "smiling") for view, yaw in YAWS.items()}


def read_photographs(folder: Path) -> pd.DataFrame:
    """The path of each photograph from `folder`, with a row per person and a column per pose."""
    found: dict[str, dict[str, str]] = {}
    for name in choose_images(list_files(folder)):
        match = re.fullmatch(r"(\w+)/(\d+)_\d+\.\w+", name.lower())
        if match and match[1] in POSES:
            first = found.setdefault(match[2], {}).setdefault(match[1], name)
            if first != name:
                raise UserError(f"{first} and {name} in {folder} are of one pose. Remove one.")
    people = sorted(found, key=natural_order)
    if not people:
        raise UserError(f"{folder} has no photographs named like neutral_front/001_03.jpg.")
    if missing := [
        f"{pose} of {one}" for one in people for pose in POSES if pose not in found[one]
    ]:
        raise UserError(
            f"The London set in {folder} lacks {first_few(missing, 3)}. Everyone needs a "
            "photograph in each of the ten folders."
        )
    return pd.DataFrame([found[person] for person in people], people, list(POSES))


LONDON = Archive(
    name="london",
    citation="DeBruine & Jones 2017, Face Research Lab London Set, version 5, "
    "https://doi.org/10.6084/m9.figshare.5047666.v5",
    licence="CC BY 4.0",
    address="https://ndownloader.figshare.com/articles/5047666/versions/5",
    marker="neutral_front/*_*.*",
    inner=("neutral_*.zip", "smiling_*.zip"),
    check=read_photographs,
    megabytes=300,
)
