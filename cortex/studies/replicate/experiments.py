"""The runs that together test every claim of both papers, as settings by name."""

from typing import Any

from cortex.encoders import Learned
from cortex.settings import TARGET
from cortex.stimuli import Cars
from cortex.studies.leibo2011 import claims as poster
from cortex.studies.leibo2011.class_specificity import ClassSpecificity
from cortex.studies.leibo2011.invariance import Invariance
from cortex.studies.leibo2011.nonshape_cues import NonshapeCues
from cortex.studies.leibo2011.transform_specificity import TransformSpecificity
from cortex.studies.rosen2003 import claims as thesis
from cortex.studies.rosen2003.expertise_grid import ExpertiseGrid
from cortex.studies.rosen2003.fmri import Fmri
from cortex.studies.rosen2003.inversion import Inversion
from cortex.studies.rosen2003.rotation import Rotation

CLAIMS = thesis.CLAIMS | poster.CLAIMS
# More test objects than the thesis had, so that no verdict turns on a few, and fewer morph levels.
FEW_MORPHS = (0.25, 0.5, 0.75)
GRID = {TARGET: ExpertiseGrid, "n_targets": 24, "thesis": {}}
THESIS: dict[str, dict[str, Any]] = {
    "inversion": {TARGET: Inversion, "n_targets": 24, "morphs": FEW_MORPHS},
    "fmri": {TARGET: Fmri, "n_objects": 72},
    "grid": GRID,
    "cars": {TARGET: Inversion, "stimulus": {TARGET: Cars}, "n_targets": 16, "morphs": (0.5,)},
    "learned": GRID | {"features": {TARGET: Learned}},
    "rotation": {TARGET: Rotation, "n_targets": 16, "morphs": (0.5,)},
}
POSTER: dict[str, dict[str, Any]] = {
    "invariance": {TARGET: Invariance},
    "lighting": {TARGET: Invariance, "pooling": {"over": "illumination"}},
    "cues": {TARGET: NonshapeCues},
    "classes": {TARGET: ClassSpecificity},
    "transformations": {TARGET: TransformSpecificity},
}
