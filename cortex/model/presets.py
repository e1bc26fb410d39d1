"""The published variants of the model."""

from cortex.model.c1 import Band
from cortex.model.filters import gaussian_derivatives
from cortex.model.hmax import HMAX
from cortex.model.s1 import S1, Borders
from cortex.model.s2 import HardwiredS2


def hmax1999(borders: Borders = "zero") -> HMAX:
    """The standard model of Riesenhuber & Poggio (1999), as used by Rosen (2003): 256 C2 units.

    `borders="zero"` continues the image with black, which is exact for an object on black. For
    photographs use `"inside"`, which drops the S1 units that would see the frame as an edge.
    """
    bands = (
        Band((7, 9), pool=4),
        Band((11, 13, 15), pool=6),
        Band((17, 19, 21), pool=9),
        Band((23, 25, 27, 29), pool=12),
    )
    sizes = tuple(size for band in bands for size in band.sizes)
    return HMAX(S1(gaussian_derivatives, sizes, borders), bands, HardwiredS2())
