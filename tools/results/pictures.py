"""The figures that the manual shows, drawn anew from a run's data."""

import io

from matplotlib.figure import Figure
from PIL import Image

from cortex.report.style import styled
from cortex.studies import Result

WIDTH = 1100
# Each picture's run, and the figure to take from it.
FIGURES = {
    "inversion": ("inversion", "accuracy"),
    "expertise_grid": ("expertise_grid", "figure_3_4"),
    "fmri": ("fmri", "figure_3_3"),
    "rotation": ("rotation", "figure_4_3"),
    "calibration": ("calibrate", "stimuli"),
    "robustness": ("robustness", "claims"),
    "inversion_cues": ("inversion_cues", "curves"),
    "invariance": ("invariance", "invariance"),
    "class_specificity": ("class_specificity", "class_specificity"),
    "template_sharing": ("sharing", "sharing"),
    "transform_specificity": ("transform_specificity", "transform_specificity"),
    "nonshape_cues": ("nonshape_cues", "nonshape_cues"),
    "rsa": ("rsa", "rdms"),
    "export": ("stimuli", "contact_sheet"),
    "fit": ("fit", "fits"),
    "fisher": ("fisher", "thresholds"),
    "metamers": ("metamers", "metamers"),
    "preferred": ("preferred", "preferred"),
    "attribution": ("attribution", "maps"),
    "attribution_masked": ("attribution_masked", "maps"),
    "controversial": ("controversial", "separation"),
    "face_patches": ("face_patches", "indices"),
    "holistic": ("holistic", "effects"),
    "training": ("training", "experience"),
    "compare": ("compare_deep", "scorecard"),
}


def picture(result: Result, name: str) -> Image.Image:
    """One of a run's figures. Those after it are never drawn."""
    with styled():
        return as_image(next(plate.figure for plate in result.plates() if plate.name == name))


def as_image(figure: Figure) -> Image.Image:
    """A figure at the manual's width and with a palette, which makes a far smaller file."""
    with styled():
        figure.savefig(file := io.BytesIO(), format="png")
    image = Image.open(file).convert("RGB")
    image.thumbnail((WIDTH, image.height))
    return image.quantize(256, Image.Quantize.FASTOCTREE)
