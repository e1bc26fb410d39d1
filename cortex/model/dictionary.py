"""Ways to get S2 patches from C1 responses: cut at random, or clustered."""

from collections.abc import Sequence

import numpy as np
import scipy  # its submodules load on first use, and clustering is slow to import
from jaxtyping import Float
from numpy.lib.stride_tricks import sliding_window_view

from cortex.errors import UserError

# Enough windows per cluster for a stable mean; more only cost time.
WINDOWS_PER_CLUSTER = 80
# Limits on memory: all the windows (0.5 GB), and the distances that are worked out at once.
MAX_WINDOW_VALUES = 2**27
BLOCK_VALUES = 2**23
ITERATIONS = 20


def sample_patches(
    rng: np.random.Generator,
    maps: Sequence[Float[np.ndarray, "orientation row col"]],
    n: int,
    size: int,
) -> Float[np.ndarray, "n orientation size size"]:
    """Cut `n` windows at random, each from a random map. Blank windows are never chosen."""
    maps = [c1 for c1 in maps if min(c1.shape[1:]) >= size and c1.any()]
    if not maps:
        raise UserError(
            f"No image has any contrast in a window of {size} x {size} C1 cells, so there are no "
            "patches to take. Use other images, larger ones or smaller patches."
        )
    source = rng.integers(len(maps), size=n)
    patches = np.empty((n, len(maps[0]), size, size), np.float32)
    for index in np.unique(source):
        lit = maps[index].any(axis=0)
        for axis in (0, 1):
            lit = sliding_window_view(lit, size, axis).any(axis=-1)
        row, col = rng.choice(np.argwhere(lit), np.sum(source == index)).T
        windows = sliding_window_view(maps[index], (size, size), axis=(1, 2))
        patches[source == index] = np.moveaxis(windows, 0, 2)[row, col]
    return patches


def cluster_patches(
    rng: np.random.Generator,
    maps: Sequence[Float[np.ndarray, "orientation row col"]],
    n: int,
    size: int,
) -> Float[np.ndarray, "n orientation size size"]:
    """The centres of `n` k-means clusters of random windows (Rosen 2003, section 2.1)."""
    orientations = max(map(len, maps), default=1)
    count = min(WINDOWS_PER_CLUSTER * n, MAX_WINDOW_VALUES // (orientations * size**2))
    windows = sample_patches(rng, maps, count, size).reshape(count, -1)
    return _k_means(windows, n).reshape(n, -1, size, size).astype(np.float32)


def _k_means(points: Float[np.ndarray, "point value"], n: int) -> Float[np.ndarray, "n value"]:
    """Lloyd's algorithm from the first `n` points, a block of points at a time.

    SciPy's `kmeans2` gives the same centres, but holds every point's distance to every centre.
    """
    centres = points[:n].astype(np.float64)
    rows = BLOCK_VALUES // max(centres.shape)
    for _ in range(ITERATIONS):
        sums, counts = np.zeros_like(centres), np.zeros(n)
        for start in range(0, len(points), rows):
            block = points[start : start + rows].astype(np.float64)
            nearest, _ = scipy.cluster.vq.vq(block, centres, check_finite=False)
            members = (np.ones(len(block)), (nearest, np.arange(len(block))))
            sums += scipy.sparse.csc_array(members, shape=(n, len(block))) @ block
            counts += np.bincount(nearest, minlength=n)
        # An emptied cluster keeps its last centre, which is still a good patch.
        means = np.where(counts[:, None] > 0, sums / np.maximum(counts, 1)[:, None], centres)
        if np.array_equal(means, centres):
            break
        centres = means
    return centres
