"""C1, the complex cells: a pool over neighbouring positions and sizes of one orientation.

S1 is worked out a strip of the image at a time, and at once pooled over sizes and columns, so that
its full maps never have to be in memory.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, Float, Int

from cortex.batching import on_cpu
from cortex.model.arithmetic.correlation import folded_rows
from cortex.model.arithmetic.strongest import Units, strongest
from cortex.model.pools import Pool
from cortex.model.s1 import S1

Extent = TypeVar("Extent", Array, np.ndarray)
Maps = Float[Array, "row map col"]

# Taller strips cost more operations per pixel; shorter ones spend more on their margins.
STRIP_ROWS = 64
# On a CPU, wider strips than this fall out of the cache.
STRIP_COLS = 256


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


def sizes_of(bands: Iterable[Band]) -> tuple[int, ...]:
    """The S1 sizes that these bands need."""
    return tuple(sorted({size for band in bands for size in band.sizes}))


def complex_cells(
    s1: S1,
    bands: Sequence[Band],
    pool: Pool,
    image: Float[Array, "row col"],
    extent: Int[Array, "2"],
) -> list[Float[Array, "orientation cell_row cell_col"]]:
    """Each band's maps, for an image that is padded with zeros beyond `extent`.

    Under any pool but the max, an orientation has two maps until the end, for `Pool.terms`.
    """
    (height, width), margin = image.shape, max(s1.sizes) // 2
    down, across = math.ceil(height / STRIP_ROWS), math.ceil(width / STRIP_COLS) if on_cpu() else 1
    rows, cols = 2 * math.ceil(height / down / 2), math.ceil(width / across)
    peak = jnp.max(jnp.abs(image))
    padded = jnp.pad(
        image / jnp.where(peak > 0, peak, 1),
        ((margin, margin + down * rows - height), (margin, margin + across * cols - width)),
    )

    def over_sizes(units: list[Units], corner: Int[Array, "2"]) -> Maps:
        if pool.rule == "max":
            return strongest(units).reshape(rows, -1, cols)
        row = corner[0] + folded_rows(rows)[..., None, None]
        present = (row < extent[0]) & (corner[1] + np.arange(cols) < extent[1])
        terms = sum(pool.terms(jnp.abs(one.product) * one.gain, present) for one in units)
        return jnp.moveaxis(terms, 0, 2).reshape(rows, -1, cols)

    def one_strip(corner: Int[Array, "2"]) -> list[Maps]:
        strip = lax.dynamic_slice(padded, corner, (rows + 2 * margin, cols + 2 * margin))
        units = s1(strip, corner, extent)
        return [over_sizes([units[size] for size in band.sizes], corner) for band in bands]

    def side_by_side(corners: Int[Array, "strip 2"]) -> list[Float[Array, "row map cell_col"]]:
        strips = (jnp.moveaxis(maps, 0, 2) for maps in lax.map(one_strip, corners))
        joined = (maps.reshape(rows, -1, across * cols)[..., :width] for maps in strips)
        return [_over_windows(maps, b, pool, 2) for maps, b in zip(joined, bands, strict=True)]

    corners = np.moveaxis(np.indices((down, across), np.int32), 0, -1) * np.array(
        [rows, cols], np.int32
    )
    in_order = (rows * np.arange(down)[:, None] + np.argsort(folded_rows(rows), None)).ravel()
    found = []
    for band, folded in zip(bands, lax.map(side_by_side, corners), strict=True):
        maps = folded.reshape(-1, *folded.shape[2:]).at[in_order[:height]].get(unique_indices=True)
        maps = _over_windows(maps, band, pool, 0).swapaxes(0, 1)
        found.append(maps if pool.rule == "max" else pool.ratio(jnp.stack(jnp.split(maps, 2))))
    return found


def _over_windows(maps: Maps, band: Band, pool: Pool, axis: int) -> Maps:
    """The max or the sum within each of the band's windows along one axis."""
    length, window, strides, padding = maps.shape[axis], [1, 1, 1], [1, 1, 1], [(0, 0)] * 3
    window[axis], strides[axis] = band.pool, band.step
    padding[axis] = (0, (length - 1) // band.step * band.step + band.pool - length)
    if pool.rule == "max":
        return _largest(maps, (tuple(window), tuple(strides), tuple(padding)))
    return lax.reduce_window(maps, 0.0, lax.add, window, strides, padding)


@partial(jax.custom_jvp, nondiff_argnums=[1])
def _largest(maps: Maps, windows: tuple) -> Maps:
    return lax.reduce_window(maps, -np.inf, lax.max, *windows)


@_largest.defjvp
def _largest_jvp(windows: tuple, primals: tuple[Maps], tangents: tuple[Maps]) -> tuple[Maps, Maps]:
    """This keeps only the winners' places. JAX's own rule keeps the maps, and compiles slowly."""

    def larger(a: tuple[Array, Array], b: tuple[Array, Array]) -> tuple[Array, Array]:
        return lax.select(b[0] > a[0], b[0], a[0]), lax.select(b[0] > a[0], b[1], a[1])

    maps = lax.stop_gradient(primals[0])
    places = jnp.arange(maps.size, dtype=np.uint32).reshape(maps.shape)
    _, winner = lax.reduce_window((maps, places), (-np.inf, np.uint32(0)), larger, *windows)
    best, slope = (
        x.ravel().at[winner].get(mode="promise_in_bounds") for x in (*primals, *tangents)
    )
    return best, slope
