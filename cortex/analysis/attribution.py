"""Which pixels make a decision differ between an image and a baseline image.

A `decision` is any function from an image to an array, and each of its entries gets a map. A `path`
is a film that runs from the baseline to the image. `np.linspace` gives a cross-fade, but on black a
rendered morph is better, because S1 sees the faint ghost of an outline as a line at full strength.
"""

from collections.abc import Callable, Iterable
from itertools import chain
from typing import NamedTuple

import equinox as eqx
import jax
import numpy as np
from jaxtyping import Array, Float, PyTree

from cortex.batching import stream

Image = Float[np.ndarray, "row col"]
Path = Float[np.ndarray, "frame row col"]
Decision = Callable[[Float[Array, "row col"]], Float[Array, "*output"]]


class Gradients(NamedTuple):
    """Gradients times changes of the pixels, and so in the units of the decision.

    Attributes:
        integrated: Summed along the whole path from the baseline to the image.
        raw: The gradient at the image alone, times its whole difference from the baseline.
    """

    integrated: Float[np.ndarray, "*output row col"]
    raw: Float[np.ndarray, "*output row col"]


def gradient_maps(decision: Decision, path: Path) -> Gradients:
    """The gradient integrated along `path`, and that at its end times the whole change.

    A max passes the gradient to its winning window only. Along the path the winners change, and
    with fine enough frames the integrated map sums to the change in the decision.
    """
    slopes = _at_each(_slope, decision, [*(path[:-1] + path[1:]) / 2, path[-1]])
    integrated = np.einsum("f...rc,frc->...rc", slopes[:-1], np.diff(path, axis=0))
    return Gradients(integrated, slopes[-1] * (path[-1] - path[0]))


def occluders(side: int, count: int) -> Float[np.ndarray, "place pixel"]:
    """`count` raised cosines along one side of an image. They overlap by half and sum to 1."""
    offsets = np.linspace(0, count - 1, side) - np.arange(count)[:, None]
    return np.where(np.abs(offsets) < 1, np.cos(np.pi * offsets / 2) ** 2, 0)


def occlusion_map(
    decision: Decision, path: Path, count: int
) -> Float[np.ndarray, "*output count count"]:
    """How far the decision falls when the baseline covers the image, at each place of a grid.

    A patch shows the first frame at its centre and later ones toward its rim, so it has no edge.
    A grey or black square would have edges stronger than the object's, and would win every max.
    """

    def covered(patch: Image) -> Image:
        frames = np.round((1 - patch) * (len(path) - 1)).astype(int)
        return np.take_along_axis(path, frames[None], axis=0)[0]

    down, across = (occluders(side, count) for side in path.shape[1:])
    images = (covered(np.outer(row, col)) for row in down for col in across)
    values = _at_each(_value, decision, chain(path[-1:], images))
    return np.moveaxis(values[0] - values[1:], 0, -1).reshape(*values.shape[1:], count, count)


def under_occluders(
    maps: Float[np.ndarray, "*axes row col"], count: int
) -> Float[np.ndarray, "*axes count count"]:
    """Pixel maps summed under each occluder: the occlusion map that they predict."""
    down, across = (occluders(side, count) for side in maps.shape[-2:])
    return down @ maps @ across.T


def map_correlation(
    first: Float[np.ndarray, "*#axes row col"], second: Float[np.ndarray, "*#axes row col"]
) -> Float[np.ndarray, "*axes"]:
    """Pearson's r over places. A flat map predicts nothing, and gives 0."""
    axes = (-2, -1)
    a, b = (maps - maps.mean(axes, keepdims=True, dtype=float) for maps in (first, second))
    scale = np.sqrt(np.sum(a**2, axes) * np.sum(b**2, axes))
    return np.sum(a * b, axes) / np.where(scale > 0, scale, 1)


class _Held(eqx.Module):
    """Any callable as a pytree of arrays, so that it compiles once for all values of those."""

    arrays: PyTree
    rest: PyTree = eqx.field(static=True)


def _value(held: _Held, image: Float[Array, "row col"]) -> Float[Array, "*output"]:
    return eqx.combine(held.arrays, held.rest)(image)


def _slope(held: _Held, image: Float[Array, "row col"]) -> Float[Array, "*output row col"]:
    value, pull_back = jax.vjp(lambda x: _value(held, x), image)
    # One entry at a time, where jacrev would hold the maps of all at once.
    rows = np.eye(value.size, dtype=value.dtype).reshape(-1, *value.shape)
    (slopes,) = jax.lax.map(pull_back, rows)
    return slopes.reshape(*value.shape, *image.shape)


def _at_each(function: Callable, decision: Decision, images: Iterable[Image]) -> np.ndarray:
    held = _Held(*eqx.partition(decision, eqx.is_array))
    singles = (image.astype(np.float32) for image in images)
    return np.stack(list(stream(function, held, singles, np.size)))
