"""The published variants of the model."""

from collections.abc import Sequence

from jaxtyping import ArrayLike, Float

from cortex.model.c1 import Band
from cortex.model.filters import gabors, gaussian_derivatives
from cortex.model.hardwired import HardwiredS2
from cortex.model.hmax import HMAX
from cortex.model.patches import PatchS2, Response
from cortex.model.s1 import S1, Borders

BANDS_1999 = (
    Band((7, 9), pool=4),
    Band((11, 13, 15), pool=6),
    Band((17, 19, 21), pool=9),
    Band((23, 25, 27, 29), pool=12),
)
BANDS_2007 = tuple(Band((7 + 4 * b, 9 + 4 * b), pool=8 + 2 * b) for b in range(8))


def hmax1999(
    borders: Borders = "zero", patches: Sequence[Float[ArrayLike, "patch 4 k k"]] | None = None
) -> HMAX:
    """The standard model of Riesenhuber & Poggio (1999), as used by Rosen (2003): 256 C2 units.

    `borders="zero"` continues the image with black, which is exact for an object on black. For
    photographs use `"inside"`, which drops the S1 units that would see the frame as an edge.
    With `patches`, those replace the hardwired S2 features, as in Rosen's section 3.1.7.
    """
    s2 = HardwiredS2() if patches is None else PatchS2(patches, "gaussian")
    return HMAX(S1(gaussian_derivatives, _sizes(BANDS_1999), borders), BANDS_1999, s2)


def serre2007(
    patches: Sequence[Float[ArrayLike, "patch 4 k k"]],
    borders: Borders = "inside",
    response: Response = "gaussian",
) -> HMAX:
    """The model of Serre et al. (2007): Gabor filters, and one C2 unit per stored C1 patch.

    `patches` holds one array per size. See `PatchS2` for `response`.
    """
    return HMAX(S1(gabors, _sizes(BANDS_2007), borders), BANDS_2007, PatchS2(patches, response))


def _sizes(bands: tuple[Band, ...]) -> tuple[int, ...]:
    return tuple(size for band in bands for size in band.sizes)
