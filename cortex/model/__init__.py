"""The HMAX model and the units above it. Pure JAX."""

from cortex.model.dictionary import cluster_patches, sample_patches
from cortex.model.encoding import encode
from cortex.model.hmax import HMAX, Layers
from cortex.model.presets import hmax1999, serre2007
from cortex.model.units import PooledUnits, TunedUnits

__all__ = [
    "HMAX",
    "Layers",
    "PooledUnits",
    "TunedUnits",
    "cluster_patches",
    "encode",
    "hmax1999",
    "sample_patches",
    "serre2007",
]
