"""From images to features: HMAX, deep networks, pixels or a function, through `represent`."""

import importlib
from typing import Any

from cortex.encoders.deep import Timm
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
    "HMAXTransformer",
    "Hardwired",
    "Learned",
    "Natural",
    "Pixels",
    "Timm",
    "as_features",
    "represent",
]


def __getattr__(name: str) -> Any:
    # scikit-learn is slow to import, and few runs need it.
    if name == "HMAXTransformer":
        return importlib.import_module("cortex.encoders.transformer").HMAXTransformer
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
