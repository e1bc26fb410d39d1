"""The HMAX model, its parts, and the units above it. Pure JAX."""

from cortex.model.c1 import Band
from cortex.model.dictionary import cluster_patches, sample_patches
from cortex.model.encoding import encode
from cortex.model.filters import Gabors, GaussianDerivatives
from cortex.model.hardwired import HardwiredS2
from cortex.model.hmax import HMAX, Layers
from cortex.model.patches import PatchS2
from cortex.model.pools import Pool
from cortex.model.presets import hmax1999, serre2007
from cortex.model.s1 import S1
from cortex.model.s2 import S2
from cortex.model.units import PooledUnits, TunedUnits

__all__ = [
    "HMAX",
    "S1",
    "S2",
    "Band",
    "Gabors",
    "GaussianDerivatives",
    "HardwiredS2",
    "Layers",
    "PatchS2",
    "Pool",
    "PooledUnits",
    "TunedUnits",
    "cluster_patches",
    "encode",
    "hmax1999",
    "sample_patches",
    "serre2007",
]
