"""The figure of each claim, from the experiment that tests it."""

from collections.abc import Iterator

import xarray as xr

from cortex.report.style import Plate
from cortex.settings import TARGET
from cortex.store.nesting import unnest
from cortex.studies.replicate.experiments import POSTER, THESIS

# For each experiment, the figures to show and the claims that each bears on.
SHOWN: dict[str, dict[str, tuple[str, ...]]] = {
    "inversion": {"figure_3_2": ("T1",), "accuracy": ("T3", "T4")},
    "fmri": {"figure_3_3": ("T2",)},
    "grid": {"figure_3_4": ("T5", "T6"), "figure_3_6": ("T7",), "figure_3_7": ("T8",)},
    "cars": {"accuracy": ("T9",)},
    "learned": {"figure_B_7": ("T10",)},
    "rotation": {"figure_4_3": ("T11",), "figure_4_4": ("T12",)},
    "invariance": {"translation_and_scale": ("P1",), "invariance": ("P5",)},
    "lighting": {"invariance": ("P5",)},
    "cues": {"nonshape_cues": ("P2",)},
    "classes": {"class_specificity": ("P3",)},
    "transformations": {"transform_specificity": ("P4",)},
}


def figures(results: xr.Dataset) -> Iterator[Plate]:
    """Each experiment's own figures at the first seed, as far as a claim needs them."""
    for name, part in unnest(results).items():
        if name not in SHOWN:
            continue
        wanted, plates = dict(SHOWN[name]), iter((THESIS | POSTER)[name][TARGET].draw(part))
        while wanted and (plate := next(plates, None)):
            if claims := wanted.pop(plate.name, None):
                yield plate._replace(name=f"{name}_{plate.name}", claims=claims)
