"""The figure of each claim, from the experiment that tests it."""

from collections.abc import Iterator

import numpy as np
import xarray as xr

from cortex.report.style import Plate, legend, panels
from cortex.settings import TARGET
from cortex.stats.verdicts import parts_table
from cortex.store.nesting import unnest
from cortex.studies.replicate.experiments import POSTER, THESIS
from cortex.studies.replicate.summary import GISTS

COLOURS = {"reproduced": "C0", "fitted": "C3", "inconclusive": "0.8", "not_reproduced": "C5"}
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
    """The verdicts, then the first seed's figures that a claim needs."""
    if "check_part" in results:
        yield _verdicts(results)
    for name, part in unnest(results).items():
        if name not in SHOWN:
            continue
        wanted, plates = dict(SHOWN[name]), iter((THESIS | POSTER)[name][TARGET].draw(part))
        while wanted and (plate := next(plates, None)):
            if claims := wanted.pop(plate.name, None):
                yield plate._replace(name=f"{name}_{plate.name}", claims=claims)


def _verdicts(results: xr.Dataset) -> Plate:
    claims, parts = results["claim"].values, parts_table(results)
    figure, ((axes,),) = panels(1, 1, 1 + 0.2 * len(claims))
    labels, left = [f"{GISTS[claim]} ({claim})" for claim in claims], np.zeros(len(claims))
    for verdict, colour in COLOURS.items():
        counts = [sum((parts["claim"] == c) & (parts["verdict"] == verdict)) for c in claims]
        axes.barh(labels, counts, 0.7, left, color=colour, label=verdict.replace("_", " "))
        left = left + counts
    axes.set(xlabel="Parts of the claim", ylim=(len(claims) - 0.5, -0.5))
    axes.xaxis.get_major_locator().set_params(integer=True)
    legend(figure, axes)
    caption = "The parts of each claim, by verdict. T is Rosen (2003), P Leibo et al. (2011)."
    return Plate("verdicts", figure, caption)
