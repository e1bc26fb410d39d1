"""Inputs of any size for the benchmarks."""

import jax
import numpy as np
from skimage import data

from cortex.stimuli import Mesh
from cortex.stimuli.files.image_files import resize


def photographs(n: int, height: int = 128, width: int = 128) -> np.ndarray:
    """Overlapping crops of one photograph."""
    source = resize(data.camera(), 2 * max(height, width))
    corners = np.random.default_rng(0).integers(max(height, width), size=(n, 2))
    return np.array([source[row : row + height, col : col + width] for row, col in corners])


def patches(n: int, sizes: tuple[int, ...] = (4, 8, 12, 16)) -> list[np.ndarray]:
    """Random patches: their values do not affect the time."""
    counts = map(len, np.array_split(np.arange(n), len(sizes)))
    rng = np.random.default_rng(0)
    return [0.3 * rng.random((m, 4, k, k), np.float32) for m, k in zip(counts, sizes, strict=True)]


def terrain(side: int) -> Mesh:
    """A rippled sheet of 2 `side` squared triangles."""
    x, y = np.mgrid[-0.9 : 0.9 : 1j * (side + 1), -0.9 : 0.9 : 1j * (side + 1)].reshape(2, -1)
    corner = np.arange(len(x)).reshape(side + 1, -1)[:-1, :-1].reshape(-1, 1)
    triangles = np.vstack([corner + step for step in ([0, side + 1, 1], [1, side + 1, side + 2])])
    return jax.device_put(
        Mesh(np.column_stack([x, y, 0.1 * np.sin(9 * x) * np.cos(7 * y)]), triangles)
    )
