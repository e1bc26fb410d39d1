"""C1, the complex cells: a pool over neighbouring positions and sizes of one orientation."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
from jax import lax
from jaxtyping import Array, Float

from cortex.model.pools import Pool

Extent = TypeVar("Extent", Array, np.ndarray)


@dataclass(frozen=True)
class Band:
    """One scale of C1.

    Attributes:
        sizes: The S1 sizes that it joins.
        pool: The side of its pooling window, in pixels. Windows stop at the image's edge.
    """

    sizes: tuple[int, ...]
    pool: int

    def __post_init__(self) -> None:
        object.__setattr__(self, "sizes", tuple(self.sizes))  # JAX cannot compile for a list
        if not self.sizes or self.pool < 1:
            raise ValueError(f"{self} needs at least one size, and a pool of 1 pixel or more.")

    @property
    def step(self) -> int:
        """Pixels between neighbouring cells, whose windows overlap by half."""
        return math.ceil(self.pool / 2)

    def cells(self, extent: Extent) -> Extent:
        """How many rows and columns of cells an image of this height and width has."""
        return -(-extent // self.step)

    def __call__(
        self, s1: Float[Array, "row map col"], pool: Pool
    ) -> Float[Array, "orientation cell_row cell_col"]:
        """Pool over position what `S1` has pooled over this band's sizes."""
        # JAX differentiates a window's max only if it starts from -inf.
        start, combine = (-np.inf, lax.max) if pool.rule == "max" else (0.0, lax.add)
        for axis in (0, 2):
            length = s1.shape[axis]
            window, strides, padding = [1, 1, 1], [1, 1, 1], [(0, 0)] * 3
            window[axis], strides[axis] = self.pool, self.step
            padding[axis] = (0, (length - 1) // self.step * self.step + self.pool - length)
            s1 = lax.reduce_window(s1, start, combine, window, strides, padding)
        maps = s1.transpose(1, 0, 2)
        return maps if pool.rule == "max" else pool.ratio(maps.reshape(2, -1, *maps.shape[1:]))


def sizes_of(bands: Iterable[Band]) -> tuple[int, ...]:
    """The S1 sizes that these bands need."""
    return tuple(sorted({size for band in bands for size in band.sizes}))
