"""The published variants of the model."""

from collections.abc import Sequence

from jaxtyping import ArrayLike, Float

from cortex.model.c1 import Band, sizes_of
from cortex.model.filters import Gabors, GaussianDerivatives
from cortex.model.hardwired import HardwiredS2
from cortex.model.hmax import HMAX
from cortex.model.patches import PatchS2, Response
from cortex.model.pools import MAX, Pool
from cortex.model.s1 import S1, Borders, Filters

BANDS_1999 = (
    Band((7, 9), pool=4),
    Band((11, 13, 15), pool=6),
    Band((17, 19, 21), pool=9),
    Band((23, 25, 27, 29), pool=12),
)
BANDS_2007 = tuple(Band((7 + 4 * b, 9 + 4 * b), pool=8 + 2 * b) for b in range(8))

Patches = Sequence[Float[ArrayLike, "patch orientation k k"]]


def hmax1999(
    borders: Borders = "zero",
    patches: Patches | None = None,
    *,
    n_orientations: int | None = None,
    filters: Filters | None = None,
    bands: Sequence[Band] = BANDS_1999,
    c1_pool: Pool = MAX,
    c2_pool: Pool = MAX,
) -> HMAX:
    """The standard model of Riesenhuber & Poggio (1999), as used by Rosen (2003): 256 C2 units.

    Args:
        borders: `zero` continues the image with black, which is exact for an object on black. For
            photographs use `inside`, which drops the S1 units that would see the frame as an edge.
        patches: One array per size, to replace the hardwired S2 features (Rosen, section 3.1.7).
        n_orientations: By default as many as the `patches` or `filters` have, or else 4. The
            number of hardwired features is its fourth power.
        filters: To replace `GaussianDerivatives`. See `S1`.
        bands: To replace the four published ones.
        c1_pool: How a C1 cell combines its S1 units.
        c2_pool: How a C2 unit combines its S2 units.
    """
    stored = None if patches is None else PatchS2(patches, "gaussian")
    if n_orientations is None and not filters:
        n_orientations = stored.n_orientations if stored else 4
    s1 = S1(filters or GaussianDerivatives(n_orientations or 0), sizes_of(bands), borders)
    if n_orientations not in (None, s1.n_orientations):
        raise ValueError(f"The filters have {s1.n_orientations} orientations: drop n_orientations.")
    return HMAX(s1, tuple(bands), stored or HardwiredS2(s1.n_orientations), c1_pool, c2_pool)


def serre2007(
    patches: Patches,
    borders: Borders = "inside",
    response: Response = "gaussian",
    *,
    filters: Filters | None = None,
    bands: Sequence[Band] = BANDS_2007,
    c1_pool: Pool = MAX,
    c2_pool: Pool = MAX,
) -> HMAX:
    """The model of Serre et al. (2007): Gabor filters, and one C2 unit per stored C1 patch.

    Args:
        patches: One array per size. The model has as many orientations as they have.
        borders: As for `hmax1999`.
        response: What a unit reports. See `PatchS2`.
        filters: To replace `Gabors`. See `S1`.
        bands: To replace the eight published ones.
        c1_pool: How a C1 cell combines its S1 units.
        c2_pool: How a C2 unit combines its S2 units.
    """
    s2 = PatchS2(patches, response)
    s1 = S1(filters or Gabors(s2.n_orientations), sizes_of(bands), borders)
    return HMAX(s1, tuple(bands), s2, c1_pool, c2_pool)
