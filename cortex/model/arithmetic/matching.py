"""Squared distances between stored patches and every window of C1, in few operations.

|x - w|^2 = |x|^2 - 2 x.w + |w|^2, and x.w is a correlation. Down each of the `Strips` we change to
cosines and sines, where a patch's k rows become one complex weight per frequency: under a third of
the operations of dense matching for the sizes of Serre et al. Work goes in blocks of columns and
patches, so memory does not grow with either.
"""

import math
from collections.abc import Callable, Sequence
from functools import partial, reduce

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, Float, Int

from cortex.batching import on_cpu
from cortex.model.arithmetic.correlation import product
from cortex.model.arithmetic.strips import Strips
from cortex.model.s2 import C1, Cells

BLOCK_COLUMNS = 32  # keeps a block's products in a core's cache
BLOCK_PATCHES = 256
KERNEL_ROWS = 6  # a CPU multiplies matrices this many rows at a time

Patches = Float[Array, "patch orientation k k"]
# Squared distances less the patch's own |w|^2, which does not affect a search. They come
# in two halves, as `Strips.folded_rows` lists them.
Block = Sequence[Float[Array, "half_row patch col"]]


@jax.custom_jvp
def nearest(c1: C1, cells: Cells, patches: Patches) -> Float[Array, " patch"]:
    """Each patch's least squared distance over all cells and bands."""
    least = _match(c1, cells, patches, lambda block, _: _least(block)).min(axis=0)
    return _complete(least, patches)


@nearest.defjvp
def _nearest_jvp(primals: tuple, tangents: tuple) -> tuple[Array, Array]:
    """Only each patch's winning window has a slope, so the search is not differentiated."""
    c1, cells, patches = primals
    (n, k), units = patches.shape[1:3], np.arange(len(patches))
    layout = Strips.cheapest(c1, k)

    def winner(block: Block, _: Patches) -> Float[Array, "2 patch"]:
        (rows, cols), least = block[0].shape[::2], _least(block)
        places = jnp.arange(2 * rows * cols, dtype=least.dtype).reshape(2, rows, 1, cols)
        # Two plain reductions take less time than one argmin.
        found = [jnp.where(block[i] == least[:, None], places[i], places.size - 1) for i in (0, 1)]
        return jnp.stack([least, _least(found)])

    least, place = _match(c1, cells, patches, winner).swapaxes(0, 1)
    block, columns = least.argmin(axis=0), _columns(len(layout.starts))
    row, col = jnp.divmod(place[block, units].astype(int), columns.shape[1])
    top, left = (
        jnp.asarray(layout.folded_rows)[row],
        jnp.asarray(layout.starts[columns])[block, col],
    )

    def distances(c1: C1, patches: Patches) -> Float[Array, " patch"]:
        strips = layout.cut(c1)
        cut = partial(lax.dynamic_slice, strips.reshape(len(strips), -1), slice_sizes=(k, n * k))
        windows = jax.vmap(lambda top, start: cut((top, n * start)))(top, left)
        stored = patches.astype(strips.dtype).transpose(0, 2, 3, 1).reshape(windows.shape)
        return jnp.sum((windows - stored) ** 2, axis=(1, 2))

    slope = jax.jvp(distances, (c1, patches), (tangents[0], tangents[2]))[1]
    return _complete(least[block, units], patches), slope


def summed(
    c1: C1, cells: Cells, patches: Patches, terms: Callable[[Array], Float[Array, "term ..."]]
) -> Float[Array, "term patch"]:
    """The sums of `terms(squared distance)` over all cells. Where there is none, it is infinite."""

    def summarise(block: Block, own: Patches) -> Float[Array, "term patch"]:
        return terms(_distances(block, own)).sum(axis=(1, 2))

    return _match(c1, cells, patches, jax.checkpoint(summarise)).sum(axis=0)


def squared_distances(c1: C1, patches: Patches) -> list[Float[Array, "patch cell_row cell_col"]]:
    """For each band, each patch's squared distance from the window around each cell."""
    layout, cells = Strips.cheapest(c1, patches.shape[-1]), [jnp.array(x.shape[1:]) for x in c1]
    blocks = _match(c1, cells, patches, _distances)
    columns = blocks[:, np.argsort(layout.folded_rows)].transpose(3, 1, 0, 2)
    return layout.as_bands(columns.reshape(len(patches), layout.rows, -1))


def _match(
    c1: C1,
    cells: Cells,
    patches: Patches,
    summarise: Callable[[Block, Patches], Float[Array, "*kept patch"]],
) -> Float[Array, "column_block *kept patch"]:
    k = patches.shape[-1]
    layout = Strips.cheapest(c1, k)
    strips, starts = layout.cut(c1), layout.starts
    into_data, into_weights, back = layout.transforms()
    spectrum = product("fr,rco->fco", into_data, strips)

    squares = jnp.sum(strips**2, axis=-1)
    down = reduce(jnp.add, [squares[r : r + layout.rows] for r in range(k)])
    across = reduce(jnp.add, [down[:, c : down.shape[1] - k + 1 + c] for c in range(k)])
    energy = jnp.where(layout.has_cell(cells), across[layout.folded_rows[:, None], starts], jnp.inf)
    columns = _columns(len(starts))
    repeated = np.arange(columns.size).reshape(columns.shape) >= len(starts)
    energy = jnp.where(repeated, jnp.inf, energy[:, columns]).swapaxes(0, 1)

    def match_patches(block: Patches) -> Array:
        by_row = block.astype(strips.dtype).transpose(2, 0, 3, 1).reshape(k, -1)
        weights = product("fr,rt->ft", into_weights, by_row).reshape(len(spectrum), len(block), -1)

        def match_columns(item: tuple[Int[Array, " col"], Float[Array, "strip_row col"]]) -> Array:
            lefts, own_energy = item
            windows = spectrum[:, lefts[:, None] + np.arange(k)].reshape(
                len(spectrum), len(lefts), -1
            )
            # Fused with what follows, the products run slower on a CPU.
            terms = lax.optimization_barrier(product("fpt,fct->fpc", weights, windows))
            shared, *others = terms.reshape(3, len(terms) // 3, -1)
            parts = [product("rf,fn->rn", -2 * back[i], shared + others[i]) for i in (0, 1)]
            cosine, sine = lax.optimization_barrier(parts)
            cosine, sine = (part.reshape(len(part), len(block), -1) for part in (cosine, sine))
            lower, upper = jnp.split(own_energy[:, None], 2)
            return summarise((cosine + sine + lower, cosine - sine + upper), block)

        return lax.map(match_columns, (jnp.asarray(starts[columns]), energy))

    found = lax.map(match_patches, patches[_blocks(len(patches), BLOCK_PATCHES)])
    return jnp.moveaxis(found, 0, -2).reshape(*found.shape[1:-1], -1)[..., : len(patches)]


def _least(block: Block) -> Float[Array, " patch"]:
    return jnp.where(block[0] < block[1], block[0], block[1]).min(axis=(0, 2))


def _distances(block: Block, patches: Patches) -> Float[Array, "strip_row col patch"]:
    return _complete(jnp.concatenate(block).swapaxes(1, 2), patches)


def _complete(
    matched: Float[Array, "*axes patch"], patches: Patches
) -> Float[Array, "*axes patch"]:
    """Add the |w|^2 that a `Block` lacks."""
    return jnp.maximum(matched + jnp.sum(patches**2, axis=(1, 2, 3)), 0)


def _columns(count: int) -> Int[np.ndarray, "column_block col"]:
    """Whole blocks, whose width suits the processor's vectors. The last index repeats."""
    width = BLOCK_COLUMNS * (1 if on_cpu() else 8)
    return np.minimum(np.arange(count + -count % width), count - 1).reshape(-1, width)


def _blocks(count: int, limit: int) -> Int[np.ndarray, "block item"]:
    """Indices in equal blocks of about `limit` at most; the last index repeats to fill them."""
    blocks = math.ceil(count / limit)
    size = KERNEL_ROWS * math.ceil(count / blocks / KERNEL_ROWS)
    return np.minimum(np.arange(blocks * size), count - 1).reshape(blocks, -1)
