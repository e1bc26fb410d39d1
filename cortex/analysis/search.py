"""Searches from several starts, which show progress and keep their best when interrupted."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
import optax
from jaxtyping import Array, ArrayLike, Float, Shaped

from cortex.batching import cpu_count, on_cpu
from cortex.compiling import quick_jit

# Passes items through, given how many there will be: `partial(track, description="searching")`.
Progress = Callable[[Iterable[Any], int], Iterable[Any]]
# Each start's candidate, and its loss.
Step = tuple[Shaped[ArrayLike, "start *axes"], Float[ArrayLike, " start"]]
# A function of a candidate and of the share of the search that has passed, so that it can anneal.
Loss = Callable[[Float[Array, "*axes"], Float[Array, ""]], Float[Array, ""]]

# A CPU takes starts of this many values one to a core: together they would not fit its cache.
LARGE_START = 64 * 64

_MOMENTUM = optax.ema(0.9, debias=False)


class Found(NamedTuple):
    """What a search found, from each of its starts.

    Attributes:
        best: Each start's best candidate.
        loss: The loss of that candidate.
        history: The least loss so far, after every step.
        interrupted: Whether Ctrl-C ended the search early.
    """

    best: Shaped[np.ndarray, "start *axes"]
    loss: Float[np.ndarray, " start"]
    history: Float[np.ndarray, "step start"]
    interrupted: bool


def keep_best(steps: Iterable[Step], n_steps: int, progress: Progress | None = None) -> Found:
    """Take up to `n_steps` of any search, keeping each start's candidate of least loss.

    Ctrl-C ends the search early, with `interrupted` set. Before the first step there is nothing to
    keep, so it is raised as usual. A loss of NaN never displaces a number.

    Examples:
        >>> steps = [([1, 2], [0.5, 0.5]), ([3, 4], [0.1, 0.9])]
        >>> keep_best(steps, n_steps=2).best
        array([3, 2])
    """
    kept, history, interrupted = None, [], False
    steps = islice(steps, n_steps)
    try:
        for step in progress(steps, n_steps) if progress else steps:
            # Copies, because a search may update its arrays in place.
            candidates, losses = np.array(step[0]), np.array(step[1], float)
            if kept is not None:
                stale = ~(losses < kept[1]) & ~np.isnan(kept[1])
                candidates[stale], losses[stale] = kept[0][stale], kept[1][stale]
            history.append(losses)
            # One assignment, so that an interrupt cannot part a candidate from its loss.
            kept = candidates, losses, len(history)
    except KeyboardInterrupt:
        if kept is None:
            raise
        interrupted = True
    if kept is None:
        raise ValueError("A search needs at least one step.")
    return Found(kept[0], kept[1], np.array(history[: kept[2]]), interrupted)


def gradient_search(
    loss: Loss,
    starts: Float[ArrayLike, "start *axes"],
    n_steps: int,
    rate: float,
    bounds: tuple[ArrayLike, ArrayLike] = (-np.inf, np.inf),
    prior: Loss | None = None,
    progress: Progress | None = None,
) -> Found:
    """Minimise `loss(x, elapsed)` within `bounds`, from all starts in step.

    Each start's gradient is scaled to a root mean square of 1, so a step is about `rate` at first,
    in any units of loss, and shrinks along a half cosine. The gradient of `prior` is added after
    that scaling: it steers the search, but has no say in which candidate is best.

    Examples:
        >>> found = gradient_search(lambda x, _: (x - 3) ** 2, np.array([0.0, 9.0]), 200, rate=0.3)
        >>> found.best.round(2)
        array([3., 3.], dtype=float32)
    """

    everything = jnp.asarray(starts, float)
    apart = on_cpu() and everything[0].size >= LARGE_START
    groups = jnp.split(everything, len(everything) if apart else 1)

    def steps(pool: Executor) -> Iterator[Step]:
        points, momenta = groups, [_MOMENTUM.init(group) for group in groups]
        for elapsed in np.arange(n_steps) / n_steps:
            size = rate * (1 + np.cos(np.pi * elapsed)) / 2
            now = np.array([elapsed, size], everything.dtype)

            def descend(point: Array, momentum: optax.OptState, now: np.ndarray = now) -> Any:
                return jax.block_until_ready(_descend(loss, prior, bounds, point, momentum, now))

            stepped = pool.map(descend, points, momenta) if apart else map(descend, points, momenta)
            losses, moved, momenta = map(list, zip(*stepped, strict=True))
            yield np.concatenate(points), np.concatenate(losses)
            points = moved

    with ThreadPoolExecutor(2 * cpu_count()) as pool:
        return keep_best(steps(pool), n_steps, progress)


def straight_through(value: Float[Array, "*axes"], guide: Float[ArrayLike, "*axes"]) -> Array:
    """Exactly `value`, but with the gradient of `guide`."""
    return jax.lax.stop_gradient(value) + jnp.subtract(guide, jax.lax.stop_gradient(guide))


@partial(quick_jit, jit=eqx.filter_jit)
def _descend(
    loss: Loss,
    prior: Loss | None,
    bounds: tuple[ArrayLike, ArrayLike],
    points: Float[Array, "start *axes"],
    momentum: optax.OptState,
    now: Float[Array, "2"] | Float[np.ndarray, "2"],
) -> tuple[Float[Array, " start"], Float[Array, "start *axes"], optax.OptState]:
    elapsed, size = now

    def uphill(point: Float[Array, "*axes"]) -> tuple[Float[Array, ""], Float[Array, "*axes"]]:
        value, slope = jax.value_and_grad(loss)(point, elapsed)
        # One scale for all values: Adam's would blow up the round-off outside the winning windows.
        slope *= jax.lax.rsqrt(jnp.mean(slope**2) + 1e-36)
        return value, slope + (jax.grad(prior)(point, elapsed) if prior else 0)

    losses, slopes = jax.vmap(uphill)(points)
    direction, momentum = _MOMENTUM.update(slopes, momentum)
    return losses, jnp.clip(points - size * direction, *bounds), momentum
