"""A counterbalanced list of two-alternative trials, which PsychoPy and jsPsych can load."""

import json
from pathlib import Path
from typing import Annotated

import numpy as np
import pandas as pd
from pydantic import AfterValidator

from cortex.store.files import write_table

FOLDER = "stimuli"
MAX_LISTED_TRIALS = 100_000
SIDES = ("left", "right")
# PsychoPy's names for the arrow keys, and a browser's. Letters and digits are alike in both.
BROWSER_KEYS = {name: f"Arrow{name.title()}" for name in ("left", "right", "up", "down")}
# What a studied image has in common with its distractors.
SHARED = ["source", "view", "light", "orientation"]


def _different(keys: tuple[str, str]) -> tuple[str, str]:
    for key in keys:
        if key not in BROWSER_KEYS and not (len(key) == 1 and key.isascii() and key.isalnum()):
            raise ValueError(f"{key} is no letter or digit, nor one of {', '.join(BROWSER_KEYS)}")
    if keys[0].lower() == keys[1].lower():
        raise ValueError("the two sides need different keys")
    return keys[0].lower(), keys[1].lower()


Keys = Annotated[tuple[str, str], AfterValidator(_different)]


def trial_list(
    manifest: pd.DataFrame, keys: tuple[str, str], n_repeats: int, rng: np.random.Generator
) -> pd.DataFrame:
    """Each morph against its source, once on either side in each of `n_repeats` shuffled blocks.

    PsychoPy makes a variable of each column, so none has a name that its scripts use. Both programs
    look for images from the experiment's own folder, into which `FOLDER` is to be copied.
    """
    images = manifest.assign(path=f"{FOLDER}/" + manifest["path"])
    sources = images.loc[images["morph"] == 0, [*SHARED, "path"]]
    pairs = images[images["morph"] > 0].merge(sources, on=SHARED, suffixes=("", "_studied"))
    rows = pairs.merge(pd.DataFrame({"side": SIDES, "key": keys}), how="cross")
    on_left = rows["side"] == "left"
    block = pd.DataFrame(
        {
            "studied_image": rows["path_studied"],
            "left_image": rows["path_studied"].where(on_left, rows["path"]),
            "right_image": rows["path"].where(on_left, rows["path_studied"]),
            "correct_side": rows["side"],
            "correct_key": rows["key"],
            **rows[["orientation", "morph", "view", "light"]],
            "studied_identity": rows["source"],
            "partner_identity": rows["partner"],
        }
    )
    order = np.concatenate([rng.permutation(len(block)) for _ in range(n_repeats)])
    return block.iloc[order].reset_index(drop=True)


def write_trial_list(folder: Path, trials: pd.DataFrame) -> None:
    """`trials.csv` for PsychoPy, and `trials.json` and `trials.js` for jsPsych.

    A page that is opened from disk may not fetch JSON, but it may load a script.
    """
    write_table(trials, folder / "trials.csv")
    records = trials.replace({"correct_key": BROWSER_KEYS}).to_dict("records")
    text = "[\n" + ",\n".join(map(json.dumps, records)) + "\n]"
    (folder / "trials.json").write_text(f"{text}\n", encoding="utf-8")
    (folder / "trials.js").write_text(f"const trials = {text};\n", encoding="utf-8")
