"""From images to features: HMAX, pixels or a function of your own, all through `represent`."""

from cortex.encoders.encoder import Encoder, Features
from cortex.encoders.function import Function
from cortex.encoders.hmax import HMAXEncoder
from cortex.encoders.hmax_features import ClassPatches, Hardwired, Learned, Natural
from cortex.encoders.pixels import Pixels
from cortex.encoders.representation import as_features, represent

__all__ = [
    "ClassPatches",
    "Encoder",
    "Features",
    "Function",
    "HMAXEncoder",
    "Hardwired",
    "Learned",
    "Natural",
    "Pixels",
    "as_features",
    "represent",
]
