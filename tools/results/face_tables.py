"""The tables of the experiments on faces that go past the two papers."""

from functools import partial

import pandas as pd

from cortex.studies import Result
from tools.results.markdown import crossed, estimates, rounded, side_by_side


def inversion_cues(result: Result) -> pd.DataFrame:
    """The inversion effect in each display."""
    return crossed(estimates(result.data, "effect", "ci"), ["features"], "display")


def holistic(measures: list[str], result: Result) -> pd.DataFrame:
    """Some of the effects upright and inverted, and the difference that inversion makes."""
    data = result.data.sel(measure=measures)
    columns = {
        "upright": estimates(data.sel(orientation="upright"), "effect", "ci"),
        "inverted": estimates(data.sel(orientation="inverted"), "effect", "ci"),
        "upright minus inverted": estimates(data, "change"),
    }
    return side_by_side(columns, ["measure", "observer"])


def holistic_masked(result: Result) -> pd.DataFrame:
    """The tuned units and their control, with each cell upright and then inverted."""
    effect = rounded(result.data["effect"].sel(observer=["expert", "broad", "pixels"]))
    both = effect.sel(orientation="upright") + ", " + effect.sel(orientation="inverted")
    return crossed(both, ["observer"], "measure")


def training(result: Result) -> pd.DataFrame:
    """Accuracy and the inversion effect at the first and the last test."""
    first, last = (result.data.isel(experience=end) for end in (0, -1))
    columns = {}
    for data in (first, last):
        upright = data["accuracy"].sel(orientation="upright")
        columns[f"upright after {int(data['experience'])}"] = rounded(upright)
    for data in (first, last):
        columns[f"effect after {int(data['experience'])}"] = estimates(data, "effect", "ci")
    table = side_by_side(columns, ["observer", "object_class"])
    return table.rename_axis(index={"object_class": "class"})


def face_patches(result: Result) -> pd.DataFrame:
    """The three indices and identification, for shape alone and the mirror-closed dictionary."""
    data = result.data.isel(cues=0, dictionary=0)
    table = crossed(estimates(data, "value", "ci"), ["layer"], "index")
    table["identification"] = estimates(data, "identification", "identification_ci").to_series()
    return table.rename(columns="`{}`".format)


TABLES = {
    "inversion_cues": (inversion_cues, "inversion_cues"),
    "holistic_composite": (partial(holistic, ["composite", "congruency"]), "holistic"),
    "holistic_parts": (partial(holistic, ["part-whole", "context"]), "holistic"),
    "holistic_spacing": (partial(holistic, ["spacing"]), "holistic"),
    "holistic_thatcher": (partial(holistic, ["thatcher"]), "holistic"),
    "holistic_masked": (holistic_masked, "holistic_masked"),
    "training": (training, "training"),
    "training_learned": (training, "training_learned"),
    "face_patches": (face_patches, "face_patches"),
}
