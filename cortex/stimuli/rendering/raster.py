"""Visibility: which triangle is nearest at each sample of a square grid.

Each triangle's bounding box is cut into small tiles. The (triangle, tile) pairs are numbered by a
prefix sum and worked through in chunks of fixed size, so memory is bounded and time follows the
area drawn. Depth and triangle number share one integer, so one scatter-max keeps the nearest.
"""

from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, Float, Int, UInt32

MAX_TRIANGLES = 2**20 - 1  # leaves 12 bits for depth
TILE = 4
CHUNK = 2048
# Triangles overlap by this share of their size, so rounding opens no crack between neighbours.
OVERLAP = 1e-4


class Visible(NamedTuple):
    """The nearest surface at each sample, and each triangle's `barycentric_planes` and area."""

    triangle: Int[Array, "row col"]  # -1 where there is none
    depth: Float[Array, "row col"]  # -inf where there is none
    planes: Float[Array, "triangle 7"]


def to_grid(x: Array, y: Array, z: Array, across: int) -> tuple[Array, Array, Array]:
    """From a frame that spans -1 to 1 to (column, row, depth), with samples at whole numbers."""
    return (x + 1) * across / 2 - 0.5, (1 - y) * across / 2 - 0.5, z


def barycentric_planes(
    col: Float[Array, "3 triangle"], row: Float[Array, "3 triangle"]
) -> tuple[Float[Array, "6 triangle"], Float[Array, " triangle"]]:
    """What `barycentric` needs of each triangle, and twice its area: positive if it faces us."""
    (c1, c2), (r1, r2) = col[1:] - col[0], row[1:] - row[0]
    area = c2 * r1 - c1 * r2
    divisor = jnp.where(jnp.abs(area) > 1e-12, area, 1)
    slopes = [-r2 / divisor, c2 / divisor, r1 / divisor, -c1 / divisor]
    return jnp.stack([col[0], row[0], *slopes]), area


def barycentric(planes: list[Array], col: Array, row: Array) -> tuple[Array, Array]:
    """The weights of a triangle's second and third corners at a sample."""
    col, row = col - planes[0], row - planes[1]
    return planes[2] * col + planes[3] * row, planes[4] * col + planes[5] * row


def rasterise(
    points: Float[Array, "vertex 3"],
    triangles: Int[Array, "triangle 3"],
    size: int,
    cull: bool,
    side: Int[Array, ""] | None = None,
) -> Visible:
    """Draw `points`, given as `to_grid` gives them and with near ones high.

    With a `side`, only so much of the top left is needed. Views of unlike sizes can then share
    one compiled loop.
    """
    corners, needed = jnp.asarray(triangles.T, np.uint32), size if side is None else side
    col, row, z = (axis.at[corners].get(mode="promise_in_bounds") for axis in jnp.asarray(points).T)
    planes, area = barycentric_planes(col, row)
    for_shading = jnp.concatenate([planes, area[None]]).T
    col, row, z, planes, area = lax.stop_gradient((col, row, z, planes, area))
    bits = len(triangles).bit_length()
    top_level = 2 ** min(32 - bits, 22) - 1
    far, level = z.min(), jnp.maximum(jnp.ptp(z), 1e-12) / top_level
    z = (z - far) / level

    tiles = -(-size // TILE)
    left, width = _tile_range(col, needed)
    top, height = _tile_range(row, needed)
    count = jnp.where((area if cull else jnp.abs(area)) > 1e-12, width * height, 0)
    end = jnp.cumsum(count, dtype=jnp.int32)
    boxes = jnp.stack([end - count, left, top, jnp.maximum(width, 1)])
    table = jnp.concatenate([planes, jnp.stack([z[0], z[1] - z[0], z[2] - z[0]])]).T
    within_row, within_col = np.divmod(np.arange(TILE * TILE, dtype=np.float32), TILE)

    def draw(chunk: Int[Array, ""], nearest: UInt32[Array, "tile sample"]) -> Array:
        pair = chunk * CHUNK + jnp.arange(CHUNK, dtype=jnp.int32)
        # A pair's triangle is the number of triangles that end at or before it.
        endings = jnp.zeros(CHUNK, jnp.int32).at[jnp.maximum(end - pair[0], 0)].add(1, mode="drop")
        triangle = jnp.minimum(jnp.cumsum(endings), len(triangles) - 1)
        first, left, top, width = (values[triangle] for values in boxes)
        down = ((pair - first + 0.5) / width).astype(jnp.int32)  # whole numbers divide slowly
        tile_row, tile_col = top + down, left + pair - first - down * width
        *planes, z0, z1, z2 = table[triangle].T[..., None]
        u, v = barycentric(
            planes, TILE * tile_col[:, None] + within_col, TILE * tile_row[:, None] + within_row
        )
        inside = (u >= -OVERLAP) & (v >= -OVERLAP) & (u + v <= 1 + OVERLAP)
        depth = jnp.clip(z0 + u * z1 + v * z2 + 0.5, 0, top_level).astype(jnp.int32)
        packed = (depth << bits | triangle[:, None] + 1).astype(jnp.uint32)
        tile = jnp.where(pair < end[-1], tile_row * tiles + tile_col, tiles * tiles)
        return nearest.at[tile].max(jnp.where(inside, packed, 0), mode="drop")

    empty = jnp.zeros((tiles * tiles, TILE * TILE), jnp.uint32)
    nearest = lax.fori_loop(0, -(-end[-1] // CHUNK), draw, empty)
    nearest = nearest.reshape(tiles, tiles, TILE, TILE).swapaxes(1, 2).reshape(tiles * TILE, -1)
    nearest = nearest[:size, :size]
    triangle = (nearest & (2**bits - 1)).astype(jnp.int32) - 1
    depth = jnp.where(triangle >= 0, far + (nearest >> bits) * level, -jnp.inf)
    return Visible(triangle, depth, for_shading)


def _tile_range(
    corners: Float[Array, "3 triangle"], size: Int[Array, ""] | int
) -> tuple[Int[Array, " triangle"], Int[Array, " triangle"]]:
    """The first tile and the number of tiles along one axis; none if the box holds no sample."""
    a, b, c = corners
    low = jnp.clip(jnp.ceil(jnp.minimum(a, jnp.minimum(b, c))), 0, size).astype(jnp.int32)
    high = jnp.clip(jnp.floor(jnp.maximum(a, jnp.maximum(b, c))), -1, size - 1).astype(jnp.int32)
    return low // TILE, jnp.where(high >= low, high // TILE - low // TILE + 1, 0)
