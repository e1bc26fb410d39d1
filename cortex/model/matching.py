"""Squared distances between stored patches and every window of C1, in few operations.

|x - w|^2 = |x|^2 - 2 x.w + |w|^2, and x.w is a correlation. All bands are cut into strips of one
height and laid side by side. Down a strip we change to cosines and sines, where a patch's k rows
become one complex weight per frequency: under 40% of the operations of dense matching for the sizes
of Serre et al. Work goes in blocks of columns and patches, so memory does not grow with either.
"""

import math
from collections.abc import Callable
from functools import partial, reduce

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, Float, Int

from cortex.batching import on_cpu
from cortex.model.correlation import fourier_basis, product
from cortex.model.s2 import C1, Cells, present

STRIP_ROWS = 16
BLOCK_COLUMNS = 32  # keeps a block's products in a core's L2 cache
BLOCK_PATCHES = 256

Patches = Float[Array, "patch orientation k k"]
Block = Float[Array, "strip_row col patch"]


@jax.custom_jvp
def nearest(c1: C1, cells: Cells, patches: Patches) -> Float[Array, " patch"]:
    """Each patch's least squared distance over all cells and bands."""
    least = _match(c1, cells, patches, lambda block, _: block.min(axis=(0, 1))).min(axis=0)
    return _complete(least, patches)


@nearest.defjvp
def _nearest_jvp(primals: tuple, tangents: tuple) -> tuple[Array, Array]:
    """Only each patch's winning window has a slope, so the search is not differentiated."""
    c1, cells, patches = primals
    (n, k), units = patches.shape[1:3], np.arange(len(patches))

    def winner(block: Block, _: Patches) -> Float[Array, "2 patch"]:
        flat = block.reshape(-1, block.shape[-1])
        least, places = flat.min(axis=0), jnp.arange(len(flat), dtype=flat.dtype)[:, None]
        # Two plain reductions take less time than one argmin.
        return jnp.stack([least, jnp.where(flat == least, places, len(flat)).min(axis=0)])

    least, place = _match(c1, cells, patches, winner).swapaxes(0, 1)
    block, starts = least.argmin(axis=0), _lay_out(c1, cells, k)[2]
    columns = _columns(len(starts))
    row, col = jnp.divmod(place[block, units].astype(int), columns.shape[1])
    left = jnp.asarray(starts[columns])[block, col]

    def distances(c1: C1, patches: Patches) -> Float[Array, " patch"]:
        strips = _lay_out(c1, cells, k)[0]
        cut = partial(lax.dynamic_slice, strips.reshape(len(strips), -1), slice_sizes=(k, n * k))
        windows = jax.vmap(lambda top, start: cut((top, n * start)))(row, left)
        stored = patches.astype(strips.dtype).transpose(0, 2, 3, 1).reshape(windows.shape)
        return jnp.sum((windows - stored) ** 2, axis=(1, 2))

    slope = jax.jvp(distances, (c1, patches), (tangents[0], tangents[2]))[1]
    return _complete(least[block, units], patches), slope


def summed(
    c1: C1, cells: Cells, patches: Patches, terms: Callable[[Block], Float[Array, "term ..."]]
) -> Float[Array, "term patch"]:
    """The sums of `terms(squared distance)` over all cells. Where there is none, it is infinite."""

    def summarise(block: Block, own: Patches) -> Float[Array, "term patch"]:
        return terms(_complete(block, own)).sum(axis=(1, 2))

    return _match(c1, cells, patches, jax.checkpoint(summarise)).sum(axis=0)


def squared_distances(c1: C1, patches: Patches) -> list[Float[Array, "patch cell_row cell_col"]]:
    """For each band, each patch's squared distance from the window around each cell."""
    blocks = _match(c1, [jnp.array(band.shape[1:]) for band in c1], patches, _complete)
    columns = blocks.transpose(3, 1, 0, 2).reshape(len(patches), STRIP_ROWS, -1)
    maps, start = [], 0
    for band in c1:
        _, rows, cols = band.shape
        count = math.ceil(rows / STRIP_ROWS)
        strips = jnp.split(columns[..., start : start + count * cols], count, axis=-1)
        maps.append(jnp.concatenate(strips, axis=1)[:, :rows])
        start += count * cols
    return maps


def _match(
    c1: C1,
    cells: Cells,
    patches: Patches,
    summarise: Callable[[Block, Patches], Float[Array, "*kept patch"]],
) -> Float[Array, "column_block *kept patch"]:
    k = patches.shape[-1]
    strips, penalty, starts = _lay_out(c1, cells, k)
    into_data, into_weights, back = _transforms(len(strips), k)
    spectrum = product("fr,rco->fco", into_data, strips)

    squares = jnp.sum(strips**2, axis=-1)
    down = reduce(jnp.add, [squares[r : r + STRIP_ROWS] for r in range(k)])
    energy = down[:, starts[:, None] + np.arange(k)].sum(axis=-1) + penalty
    columns = _columns(len(starts))
    repeated = np.arange(columns.size).reshape(columns.shape) >= len(starts)
    energy = jnp.where(repeated, jnp.inf, energy[:, columns]).swapaxes(0, 1)

    def match_patches(block: Patches) -> Array:
        by_row = block.astype(strips.dtype).transpose(2, 3, 1, 0).reshape(k, -1)
        weights = product("fr,rt->ft", into_weights, by_row).reshape(len(spectrum), -1, len(block))

        def match_columns(item: tuple[Int[Array, " col"], Float[Array, "strip_row col"]]) -> Array:
            lefts, own_energy = item
            windows = spectrum[:, lefts[:, None] + np.arange(k)]
            filtered = product("fct,ftp->fcp", windows.reshape(*windows.shape[:2], -1), weights)
            cross = product("rf,fcp->rcp", -2 * back, filtered)
            # Fused with what follows, the products run slower on a CPU.
            return summarise(lax.optimization_barrier(cross) + own_energy[..., None], block)

        return lax.map(match_columns, (jnp.asarray(starts[columns]), energy))

    found = lax.map(match_patches, patches[_blocks(len(patches), BLOCK_PATCHES)])
    return jnp.moveaxis(found, 0, -2).reshape(*found.shape[1:-1], -1)[..., : len(patches)]


def _complete(
    matched: Float[Array, "*axes patch"], patches: Patches
) -> Float[Array, "*axes patch"]:
    """Add |w|^2, which `_match` leaves out because it does not affect the search."""
    return jnp.maximum(matched + jnp.sum(patches**2, axis=(1, 2, 3)), 0)


def _columns(count: int) -> Int[np.ndarray, "column_block col"]:
    return _blocks(count, BLOCK_COLUMNS * (1 if on_cpu() else 8))


def _transforms(
    rows: int, k: int
) -> tuple[
    Float[np.ndarray, "term row"], Float[np.ndarray, "term k"], Float[np.ndarray, "strip_row term"]
]:
    """Matrices A, B and C such that C (A x * B w) correlates a column x with k weights w.

    Each frequency is one complex product, which Gauss's trick does in three real ones.
    """
    frequency, (cosine, sine) = fourier_basis(rows)
    real, imaginary = (wave(np.outer(frequency, np.arange(k))) for wave in (np.cos, np.sin))
    back = np.vstack([cosine + sine, cosine - sine, sine]).T[:STRIP_ROWS] * 2 / rows
    return (
        np.vstack([cosine, sine, sine - cosine]),
        np.vstack([real, imaginary, real + imaginary]),
        back,
    )


def _lay_out(
    c1: C1, cells: Cells, k: int
) -> tuple[
    Float[Array, "padded_row padded_col orientation"],
    Float[Array, "strip_row col"],
    Int[np.ndarray, " col"],
]:
    """The strips with their margins, infinity where there is no cell, and each window's start."""
    before, height = math.ceil(k / 2) - 1, STRIP_ROWS + k // 2 * 2
    strips, penalties, starts, width = [], [], [], 0
    for band, n in zip(c1, cells, strict=True):
        _, rows, cols = band.shape
        padded = jnp.pad(band.transpose(1, 2, 0), ((before, height), (before, k // 2), (0, 0)))
        real = jnp.pad(present(band, n), ((0, STRIP_ROWS), (0, 0)))
        tops = np.arange(0, rows, STRIP_ROWS)
        strips.append(padded[np.arange(height)[:, None] + tops].reshape(height, -1, len(band)))
        penalties.append(real[np.arange(STRIP_ROWS)[:, None] + tops].reshape(STRIP_ROWS, -1))
        lefts = width + np.arange(len(tops)) * padded.shape[1]
        starts.append((lefts[:, None] + np.arange(cols)).ravel())
        width += strips[-1].shape[1]
    penalty = jnp.where(jnp.concatenate(penalties, axis=1), 0, jnp.inf)
    return jnp.concatenate(strips, axis=1), penalty, np.concatenate(starts)


def _blocks(count: int, limit: int) -> Int[np.ndarray, "block item"]:
    """Indices in equal blocks of at most `limit`; the last index repeats to fill them."""
    blocks = math.ceil(count / limit)
    return np.minimum(np.arange(blocks * math.ceil(count / blocks)), count - 1).reshape(blocks, -1)
