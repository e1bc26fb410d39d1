"""The fixed S2 features of Riesenhuber & Poggio (1999)."""

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, Float, Int, UInt32

from cortex.batching import on_cpu
from cortex.model.pools import Pool
from cortex.model.s2 import C1, S2, Cells, present

# Responses lie in [0, 1], so no real square of four cells is as far from a feature as this.
FAR = 9.0
# A CPU searches this many rows of this many positions at a time, which fit its L1 cache.
DEPTH, LANES = 8, 32
MAX_HARDWIRED_ORIENTATIONS = 16  # which give 65,536 features

Shortfalls = Float[Array, "orientation cell"]
Squares = UInt32[Array, "block corner depth lane"]


class HardwiredS2(S2):
    """Every way to put orientations on a square of four adjacent, non-overlapping C1 cells.

    With n orientations, unit n^3 f1 + n^2 f2 + n f3 + f4 prefers a response of 1 from orientation
    f1 at the lower right, f2 at the lower left, f3 at the upper right and f4 at the upper left.

    Attributes:
        n: The number of orientations.
    """

    n: int = eqx.field(static=True, default=4)

    def __check_init__(self) -> None:
        if not 1 <= self.n <= MAX_HARDWIRED_ORIENTATIONS:
            raise ValueError(
                f"Hardwired features take 1 to {MAX_HARDWIRED_ORIENTATIONS} orientations, not "
                f"{self.n}, since their number is the fourth power of that."
            )

    @property
    def n_orientations(self) -> int:
        return self.n

    @property
    def n_units(self) -> int:
        return self.n**4

    def squared_distances(self, c1: C1) -> list[Float[Array, "unit row col"]]:
        sums = [_combine(((band - 1) ** 2).reshape(self.n, -1)[:, _corners(band)]) for band in c1]
        return [band.reshape(self.n_units, *band.shape[4:]) for band in sums]

    def nearest(self, c1: C1, cells: Cells) -> Float[Array, " unit"]:
        return _least(*_squares(c1, cells))

    def summed(self, c1: C1, cells: Cells, pool: Pool) -> Float[Array, "2 unit"]:
        shortfalls, squares = _squares(c1, cells)

        @jax.checkpoint
        def add(sums: Array, block: Array) -> tuple[Array, None]:
            distance = _combine(_gathered(shortfalls, block)).reshape(self.n_units, -1)
            return sums + pool.terms(self.response(distance), distance < FAR).sum(axis=-1), None

        return lax.scan(add, jnp.zeros((2, self.n_units), c1[0].dtype), squares)[0]

    def response(self, squared_distance: Float[Array, "*axes unit"]) -> Float[Array, "*axes unit"]:
        return jnp.exp(-squared_distance / 2)


def _squares(c1: C1, cells: Cells) -> tuple[Shortfalls, Squares]:
    """How far from 1 each cell is, squared, and the cells of every square. Others are `FAR`."""
    n = len(c1[0])
    shortfalls, corners, start = [jnp.full((n, 1), FAR, c1[0].dtype)], [], 1
    for band, count in zip(c1, cells, strict=True):
        shortfalls.append(jnp.where(present(band, count), (band - 1) ** 2, FAR).reshape(n, -1))
        corners.append(start + _corners(band).reshape(4, -1))
        start += shortfalls[-1].shape[1]
    index = np.concatenate(corners, axis=1, dtype=np.uint32, casting="unsafe")
    lanes = LANES if on_cpu() else -(-index.shape[1] // (4 * DEPTH))
    index = np.pad(index, ((0, 0), (0, -index.shape[1] % (DEPTH * lanes))))
    squares = jnp.asarray(index.reshape(4, -1, DEPTH, lanes).swapaxes(0, 1))
    return jnp.concatenate(shortfalls, axis=1), squares


def _gathered(
    shortfalls: Shortfalls, block: UInt32[Array, "corner depth lane"]
) -> Float[Array, "orientation corner depth lane"]:
    starts = np.arange(0, shortfalls.size, shortfalls.shape[1], dtype=np.uint32)[
        :, None, None, None
    ]
    # Indexed along the second axis, the result would lie in an order that is slow to read.
    return shortfalls.ravel().at[starts + block].get(mode="promise_in_bounds")


@jax.custom_jvp
def _least(shortfalls: Shortfalls, squares: Squares) -> Float[Array, " unit"]:
    return _search(shortfalls, squares)[0].min(axis=-1)


@_least.defjvp
def _least_jvp(primals: tuple, tangents: tuple) -> tuple[Array, Array]:
    """Only each unit's winning square has a slope, so the search is not differentiated."""
    shortfalls, squares = primals
    least, when = _search(shortfalls, squares)
    lane, units = least.argmin(axis=-1), np.arange(len(least))
    orientations = np.indices([len(shortfalls)] * 4).reshape(4, -1).T
    candidates = squares[when[units, lane], :, :, lane]
    depth = shortfalls[orientations[..., None], candidates].sum(axis=1).argmin(axis=1)
    return least.min(axis=-1), tangents[0][orientations, candidates[units, :, depth]].sum(axis=1)


def _search(
    shortfalls: Shortfalls, squares: Squares
) -> tuple[Float[Array, "unit lane"], Int[Array, "unit lane"]]:
    """The least distance in each lane, and the block that holds it."""

    # A running minimum, because a reduction would first write out every feature's map.
    def step(
        found: tuple[Array, Array], item: tuple[Array, Array]
    ) -> tuple[tuple[Array, Array], None]:
        (least, when), number, block = found, item[0], _gathered(shortfalls, item[1])
        for row in range(DEPTH):
            distance = _combine(block[:, :, row])
            least = jnp.where(least < distance, least, distance)
        return (least, jnp.where(least < found[0], number, when)), None

    shape = (*[len(shortfalls)] * 4, squares.shape[-1])
    start = jnp.full(shape, FAR, shortfalls.dtype), jnp.zeros(shape, int)
    (least, when), _ = lax.scan(step, start, (jnp.arange(len(squares)), squares))
    return least.reshape(-1, shape[-1]), when.reshape(-1, shape[-1])


def _corners(
    band: Float[Array, "orientation cell_row cell_col"],
) -> Int[np.ndarray, "corner row col"]:
    """The four cells of each square, as indices into a flattened map."""
    cell = np.arange(band[0].size, dtype=np.int32).reshape(band.shape[1:])
    return np.stack([cell[2:, 2:], cell[2:, :-2], cell[:-2, 2:], cell[:-2, :-2]])


def _combine(shortfall: Float[Array, "n corner *at"]) -> Float[Array, "n n n n *at"]:
    a, b, c, d = (shortfall[:, corner] for corner in range(4))
    return (a[:, None, None, None] + b[:, None, None]) + (c[:, None] + d)
