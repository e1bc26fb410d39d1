"""Fisher information about one stimulus parameter, under independent Gaussian noise on each unit.

With responses r(t) and noise of SD s, it is J = |dr/dt|^2 / s^2. An ideal observer then has
d' = 1, or 76% correct with two alternatives, for a change of 1 / sqrt(J).
"""

from collections.abc import Callable

import equinox as eqx
import jax
import numpy as np
import scipy
from jaxtyping import Array, ArrayLike, Float, PyTree

# The image at some offset from the standard stimulus. It need not be a JAX function.
Renderer = Callable[[float], Float[ArrayLike, "row col"]]
Layer = Callable[[Array], PyTree[Array]]

NOISE_VALUES_AT_ONCE = 2**22


def fisher_information(render: Renderer, layer: Layer, step: float, noise: float) -> float:
    """J of all the units that `layer` returns. Check it against the value at half the step.

    Examples:
        >>> ramp = lambda offset: np.full((2, 2), 1 + 3 * offset)
        >>> round(fisher_information(ramp, lambda image: image**2, step=0.1, noise=2.0), 3)
        36.0
    """
    _, slopes = propagate(layer, *central_difference(render, step))
    return sum(float(information(part.ravel(), noise)) for part in jax.tree.leaves(slopes))


def central_difference(
    render: Renderer, step: float
) -> tuple[Float[np.ndarray, "row col"], Float[np.ndarray, "row col"]]:
    """The standard image and its slope. Autodiff would miss every moving outline and shadow."""
    if not step > 0:
        raise ValueError(f"step must be above 0, not {step}.")
    before, standard, after = (np.asarray(render(at), np.float32) for at in (-step, 0.0, step))
    return standard, (after - before) / np.float32(2 * step)


@eqx.filter_jit
def propagate(
    layer: Layer, value: Float[ArrayLike, "*axes"], slope: Float[ArrayLike, "*axes"]
) -> tuple[PyTree[Array], PyTree[Array]]:
    """A layer's responses and their slopes, from its input and the input's slope."""
    return jax.jvp(layer, (value,), (slope,))


def information(
    slopes: Float[Array | np.ndarray, "*axes unit"], noise: float
) -> Float[Array | np.ndarray, "*axes"]:
    """J from the slope of each unit's response."""
    return (slopes**2).sum(axis=-1) / noise**2


def ideal_observer(
    rng: np.random.Generator,
    standard: Float[np.ndarray, "*#axes unit"],
    changed: Float[np.ndarray, "*#axes unit"],
    noise: float,
    n_trials: int,
) -> Float[np.ndarray, "*axes"]:
    """The share of sampled trials on which an observer who knows both patterns finds the change.

    A trial shows both stimuli, with fresh noise on every unit. The likelihood ratio favours the
    one that lies further along the difference of the patterns. All conditions get the same draws.
    """
    difference = np.asarray(changed - standard, np.float32)
    n_units = difference.shape[-1]
    signal = (difference**2).sum(axis=-1, keepdims=True)
    block, correct = max(1, NOISE_VALUES_AT_ONCE // n_units), np.zeros(difference.shape[:-1])
    for start in range(0, n_trials, block):
        draws = rng.standard_normal((n_units, min(block, n_trials - start)), np.float32)
        # Only the difference between the two stimuli's noise counts, and it has twice the variance.
        evidence = signal + np.sqrt(2) * noise * np.tensordot(difference, draws, 1)
        correct += np.heaviside(evidence, 0.5).sum(axis=-1)
    return correct / n_trials


def d_prime(accuracy: Float[np.ndarray, "*axes"], n_trials: int) -> Float[np.ndarray, "*axes"]:
    """Sensitivity with two alternatives. A perfect score counts as half an error."""
    return np.sqrt(2) * scipy.special.ndtri(np.clip(accuracy, 0.5 / n_trials, 1 - 0.5 / n_trials))


def measured_threshold(
    offsets: Float[np.ndarray, "*#axes offset"], sensitivity: Float[np.ndarray, "*axes offset"]
) -> Float[np.ndarray, "*axes"]:
    """Where d' first reaches 1 along rising offsets, or NaN unless two of them bracket that.

    Examples:
        >>> measured_threshold(np.array([1.0, 2.0]), np.array([[0.8, 1.6], [0.1, 0.2]]))
        array([1.25,  nan])
    """
    first = np.argmax(sensitivity >= 1, axis=-1, keepdims=True)
    ends = np.concatenate([np.maximum(first - 1, 0), first], axis=-1)
    x, y = (np.take_along_axis(v, ends, -1) for v in np.broadcast_arrays(offsets, sensitivity))
    rise = np.where(first[..., 0] > 0, y[..., 1] - y[..., 0], np.nan)
    return x[..., 0] + (x[..., 1] - x[..., 0]) * (1 - y[..., 0]) / rise
