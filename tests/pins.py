"""Tables that must not change unless the science does.

`test_pins.py` checks them: the full-size ones and those in `SLOW` only under `-m slow`.
`PYTHONPATH=. python tests/pins.py NAME ...` records those anew, or without a name all of them.
"""

import os
import shlex
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from made_up_data import write_objects92
from PIL import Image
from sizes import LEARNED, SIZES
from skimage import data

PINNED = Path(__file__).parent / "pinned"
PHOTOGRAPHS = "stimulus=folder stimulus.path=people stimulus.size=null"
FURTHER = {
    "extract": PHOTOGRAPHS,
    "fit": "recovery.n_datasets=0 recovery.n_pairs=0 recovery.n_null_pairs=0",
    "compare": "encoders=[hardwired]",
    "face_patches": "n_patches=8 natural_sizes=[4]",
    "score": "dataset=objects92 dataset.path=objects92 dataset.size=48",
    "metamers": "n_steps=2 layer=[c1,c3]",
    "preferred": "n_steps=2 layer=c2",
    "attribution": "n_frames=2 n_occluders=2 ~observers.novice ~observers.broad",
}
SMALL = {
    name: f"+experiment={name} {words} {FURTHER.get(name, '')}"
    for name, words in SIZES.items()
    if name != "size_tolerance"
}
SMALL |= {
    "inversion_cars": f"{SMALL['inversion']} stimulus=cars",
    "inversion_learned": f"{SMALL['inversion']} features=learned {LEARNED}",
    "inversion_photographs": f"+experiment=inversion {PHOTOGRAPHS} n_trials=3",
    "invariance_photographs": f"+experiment=invariance {PHOTOGRAPHS} features=hardwired n_splits=2",
}
# How many figures each has. Those of the other experiments are drawn in their own tests.
FIGURES = {
    "inversion": 4,
    "inversion_learned": 5,
    "expertise_grid": 22,
    "fmri": 2,
    "rotation": 3,
    "invariance": 4,
    "class_specificity": 3,
    "transform_specificity": 3,
    "nonshape_cues": 3,
    "holistic": 5,
    "score": 2,
    "training": 3,
    "calibrate": 2,
    "noise_readings": 2,
    "robustness": 3,
    "inversion_cues": 3,
    "compare": 1,
}
FULL_SIZE = {
    "full_inversion": "+experiment=inversion",
    "full_inversion_cars": "+experiment=inversion stimulus=cars",
    "full_fmri": "+experiment=fmri",
    "full_rotation": "+experiment=rotation",
    "full_class_specificity": "+experiment=class_specificity",
}
# These take long, and their own tests already hold them to slow calculations.
SLOW = (
    "attribution",
    "compare",
    "controversial",
    "expertise_grid",
    "face_patches",
    "fisher",
    "fit",
    "inversion_cues",
    "metamers",
    "noise_readings",
    "preferred",
    "robustness",
)


def small_cases(names):
    return [pytest.param(name, marks=[pytest.mark.slow] * (name in SLOW)) for name in names]


def write_people(folder):
    """Three overlapping crops of a photograph stand in for each of six people.

    Beside them goes a made-up data set to score against.
    """
    if not (folder / "objects92").exists():
        write_objects92(folder / "objects92")
    for person, shot in np.ndindex(6, 3):
        (folder / f"people/p{person}").mkdir(parents=True, exist_ok=True)
        pixels = data.camera()[60 * person + 9 * shot :: 2, 200::2][:48, :48]
        Image.fromarray(pixels).save(folder / f"people/p{person}/{person}{shot}.png")


def assert_pinned(name, table):
    """The same labels, and numbers that differ by rounding at most."""
    pinned = pd.read_csv(PINNED / f"{name}.csv")
    pd.testing.assert_frame_equal(table, pinned, check_dtype=False, rtol=2e-3, atol=2e-3)


def record(names):
    from cortex.run import load_study

    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        write_people(Path(folder))
        for name in names:
            study = load_study(shlex.split((SMALL | FULL_SIZE)[name]))
            table = study.table(study.run()).reset_index()
            table.to_csv(PINNED / f"{name}.csv", index=False, float_format="%.6g")


if __name__ == "__main__":
    record(sys.argv[1:] or [*SMALL, *FULL_SIZE])
