"""Make 8-bit images by gradient descent through a model."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial, reduce
from typing import NamedTuple

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
import scipy
from jax import lax
from jaxtyping import Array, ArrayLike, Bool, Float

from cortex.analysis.search import Found, Loss, Progress, Step, gradient_search, straight_through
from cortex.model import HMAX

# S1 divides by the local brightness, so equal steps in log(grey + PEDESTAL) matter about equally.
PEDESTAL = 0.05
# A window shares a C2 unit's gradient if its distance is within about this fraction of the best.
SOFTNESS = 0.02
# Smoothing spares steps in log grey that are larger than this, and ends this far into a search.
EDGE, SMOOTHED_UNTIL = 0.2, 0.7


class Pace(NamedTuple):
    """How a search sets out: its first step in log grey, and the SD of the noise it starts from.

    The defaults suit HMAX, in which strong noise offers many windows to a unit that takes a max.
    """

    rate: float = 0.03
    noise_sd: float = 0.3


USUAL_PACE = Pace()


def noise_images(
    rng: np.random.Generator,
    shape: tuple[int, int, int],
    mean: float = 0.5,
    sd: float = USUAL_PACE.noise_sd,
) -> Float[np.ndarray, "start row col"]:
    """Gaussian noise with a grain of a few pixels, clipped to the greys from 0 to 1."""
    noise = scipy.ndimage.gaussian_filter(rng.normal(size=shape), 1, axes=(1, 2))
    return np.clip(mean + sd * noise / noise.std(axis=(1, 2), keepdims=True), 0, 1)


def soft_c2(model: HMAX, image: Float[Array, "row col"]) -> Float[Array, " unit"]:
    """The model's real C2 vector, but with the gradient of a soft max over positions and bands.

    Under the hard max many units share one winning window and pull it different ways. Here the
    runners-up move too, until each unit has a window that suits it. A C2 that pools by a mean
    or a softmax is soft already, and keeps its own gradient.
    """
    if model.c2_pool.rule != "max":
        return model(image)
    bands = [band.reshape(len(band), -1) for band in model.s2.squared_distances(model.c1(image))]
    least = lax.stop_gradient(reduce(jnp.minimum, [band.min(1, initial=np.inf) for band in bands]))
    temperature = SOFTNESS * least[:, None] + 1e-9
    weights = [lax.stop_gradient(jnp.exp((least[:, None] - band) / temperature)) for band in bands]
    weighted = sum((w * band).sum(axis=1) for w, band in zip(weights, bands, strict=True))
    mean = weighted / sum(w.sum(axis=1) for w in weights)
    return model.s2.response(straight_through(least, mean))


def synthesise(
    loss: Loss,
    starts: Float[ArrayLike, "start row col"],
    n_steps: int,
    rate: float = USUAL_PACE.rate,
    smoothing: float = 0.0,
    lit: Bool[ArrayLike, "row col"] = True,
    progress: Progress | None = None,
) -> Found:
    """Minimise `loss(image, elapsed)` over images whose pixels are black except where `lit`.

    The loss only ever sees images that are rounded to 8 bits, because S1 can turn a change of one
    grey level near black into a full response. `smoothing` favours even shading early on.
    """
    logs = np.log1p(np.asarray(starts) / PEDESTAL)
    lit = np.broadcast_to(lit, logs.shape[1:])
    bounds = 0.0, float(np.log1p(1 / PEDESTAL))
    prior = eqx.Partial(_roughness, smoothing, lit) if smoothing else None
    on_logs = eqx.Partial(_on_logs, loss, lit)
    found = gradient_search(
        on_logs, logs, n_steps, rate, bounds, prior, partial(_watched, progress)
    )
    return found._replace(best=np.asarray(_image(found.best, lit)))


def preferred_images(
    unit: Callable[[Float[Array, "row col"]], Float[Array, ""]],
    starts: Float[ArrayLike, "start row col"],
    n_steps: int,
    progress: Progress | None = None,
    rate: float = USUAL_PACE.rate,
) -> Found:
    """The images that drive `unit` most. Their `loss` is minus its response."""
    return synthesise(eqx.Partial(_minus, unit), starts, n_steps, rate, progress=progress)


def _watched(progress: Progress | None, steps: Iterable[Step], n_steps: int) -> Iterator[Step]:
    """Show progress, and restore a Ctrl-C that XLA reports as the failure of a callback."""
    try:
        yield from map(jax.block_until_ready, progress(steps, n_steps) if progress else steps)
    except (ValueError, jax.errors.JaxRuntimeError) as error:
        if "KeyboardInterrupt" in str(error):
            raise KeyboardInterrupt from error
        raise


def _minus(unit: Callable, image: Float[Array, "row col"], _: Array) -> Float[Array, ""]:
    return -unit(image)


def _on_logs(
    loss: Loss, lit: Bool[Array, "row col"], logs: Float[Array, "row col"], elapsed: Array
) -> Float[Array, ""]:
    return loss(_image(logs, lit), elapsed)


@eqx.filter_jit
def _image(logs: Float[ArrayLike, "*axes"], lit: Bool[ArrayLike, "..."]) -> Float[Array, "*axes"]:
    grey = lit * PEDESTAL * jnp.expm1(logs)
    return straight_through(jnp.round(255 * grey) / 255, grey)


def _roughness(
    weight: float, lit: Bool[Array, "row col"], logs: Float[Array, "row col"], elapsed: Array
) -> Float[Array, ""]:
    """Total variation between lit neighbours, rounded off below `EDGE`."""
    down = jnp.hypot(jnp.diff(logs, axis=0), EDGE).sum(where=lit[1:] & lit[:-1])
    across = jnp.hypot(jnp.diff(logs, axis=1), EDGE).sum(where=lit[:, 1:] & lit[:, :-1])
    return weight * jnp.maximum(1 - elapsed / SMOOTHED_UNTIL, 0) * (down + across)
