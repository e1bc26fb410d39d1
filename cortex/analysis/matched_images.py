"""Metamers: images that differ from a target, but that a layer cannot tell from it."""

from collections.abc import Callable, Sequence
from functools import partial

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
import scipy
from jaxtyping import Array, ArrayLike, Bool, Float

from cortex.analysis.search import Found, Progress, straight_through
from cortex.analysis.synthesis import USUAL_PACE, Pace, noise_images, synthesise
from cortex.compiling import quick_jit

Layer = Callable[[Float[Array, "row col"]], Float[Array, "*units"]]
Maps = Sequence[Float[Array, "..."] | Float[np.ndarray, "..."]]
MapLayer = Callable[[Float[Array, "row col"]], Maps]

N_PROBES = 8
# Starts fade to black over this many pixels, so that the outline grows outward into place.
FADE = 5


def metamers(
    layer: Layer,
    target: Float[ArrayLike, "*units"],
    rng: np.random.Generator,
    shape: tuple[int, int, int],
    n_steps: int,
    progress: Progress | None = None,
    pace: Pace = USUAL_PACE,
) -> Found:
    """Change noise until `layer` gives the response `target`. The loss is the squared distance.

    `shape` is (starts, height, width).
    """
    loss = eqx.Partial(_squared_distance, layer, jnp.asarray(target))
    starts = noise_images(rng, shape, sd=pace.noise_sd)
    return synthesise(loss, starts, n_steps, pace.rate, progress=progress)


def map_metamers(
    layer: MapLayer,
    target: Maps,
    rng: np.random.Generator,
    shape: tuple[int, int, int],
    n_steps: int,
    progress: Progress | None = None,
) -> Found:
    """As `metamers`, for a layer such as C1, which gives one map of the image per scale.

    Such a layer fixes where each line is, but hardly whether it is dark or light, and a wrong guess
    is a local minimum. So the search starts from faint noise near white, where lines can only be
    dark, prefers smooth images, and matches the coarse maps first.
    """
    lit = lit_pixels(layer, target, rng, shape[1:])
    depth = scipy.ndimage.distance_transform_edt(np.pad(lit, 1))[1:-1, 1:-1]
    starts = noise_images(rng, shape, mean=1, sd=0.03) * np.minimum(depth / FADE, 1) ** 2
    loss = eqx.Partial(_coarse_to_fine, layer, target)
    return synthesise(loss, starts, n_steps, rate=0.1, smoothing=0.3, lit=lit, progress=progress)


def lit_pixels(
    layer: MapLayer, target: Maps, rng: np.random.Generator, shape: tuple[int, ...]
) -> Bool[np.ndarray, "row col"]:
    """The pixels that no silent unit of `target` sees. The others must be black.

    Descent cannot find this out, because dimming a texture leaves S1 as it is. Gradients on noise
    show what the silent units see. Each probe dims what is known, so that other windows win.
    """
    lit = np.ones(shape, bool)
    for probe in rng.uniform(0.1, 1, (N_PROBES, *shape)):
        slope = np.abs(_silent_slope(layer, target, np.where(lit, probe, probe / 20)))
        lit &= slope <= 1e-5 * slope.max()  # above the round-off
    return lit


@partial(quick_jit, jit=eqx.filter_jit)
def _silent_slope(
    layer: MapLayer, target: Maps, image: Float[ArrayLike, "row col"]
) -> Float[Array, "row col"]:
    def activity(image: Float[Array, "row col"]) -> Float[Array, ""]:
        pairs = zip(layer(image), target, strict=True)
        return jnp.array([ours.sum(where=wanted == 0) for ours, wanted in pairs]).sum()

    return jax.grad(activity)(image)


def _squared_distance(
    layer: Layer, target: Float[Array, "*units"], image: Float[Array, "row col"], _: Array
) -> Float[Array, ""]:
    return jnp.sum((layer(image) - target) ** 2)


def _coarse_to_fine(
    layer: MapLayer, target: Maps, image: Float[Array, "row col"], elapsed: Float[Array, ""]
) -> Float[Array, ""]:
    """The squared distance, whose gradient favours the small maps for two thirds of the search."""
    pairs = zip(layer(image), target, strict=True)
    errors = jnp.array([jnp.sum((ours - wanted) ** 2) for ours, wanted in pairs])
    sizes = np.array([wanted.size for wanted in target])
    weights = (sizes.max() / sizes) ** (2 * jnp.clip(2 - 3 * elapsed, 0, 1))
    return straight_through(errors.sum(), jnp.sum(weights * errors))
