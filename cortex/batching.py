"""Apply a JAX function to many inputs, on every core or device and in bounded memory."""

from collections import deque
from collections.abc import Callable, Hashable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from itertools import chain, groupby, islice
from typing import Any, TypeVar

import jax
import numpy as np
from jaxtyping import Array, PyTree
from joblib import cpu_count

In = TypeVar("In")
Out = TypeVar("Out")

# A CPU works through a batch one item at a time, inside its cache; the batch only spreads the cost
# of a call. An accelerator takes the whole batch at once and needs a large one to be busy.
CPU_BATCH_PIXELS = 8 * 128 * 128
ACCELERATOR_BATCH_PIXELS = 128 * 128 * 128


def batch_size(pixels: int) -> int:
    """How many images of this many pixels make one batch on the current backend."""
    on_cpu = jax.default_backend() == "cpu"
    return max(1, (CPU_BATCH_PIXELS if on_cpu else ACCELERATOR_BATCH_PIXELS) // pixels)


def stream(
    function: Callable[[PyTree, PyTree], PyTree[Array]],
    shared: PyTree,
    items: Iterable[PyTree[np.ndarray]],
    pixels: Callable[[Any], int],
) -> Iterator[PyTree[np.ndarray]]:
    """Yield `function(shared, item)` for each item in order, reading only a few batches ahead.

    `pixels(item)` sets the batch size. Batches of one item shape are all filled to the same size,
    so a shape compiles once and no result depends on how many others there are.
    """
    devices = jax.local_devices()
    # XLA spreads one small computation poorly over cores, so we keep several in flight.
    workers = 2 * (cpu_count() if devices[0].platform == "cpu" else len(devices))
    copies = [jax.device_put(shared, device) for device in devices]

    def run(turn: int, batch: list[PyTree[np.ndarray]], size: int) -> list[PyTree[np.ndarray]]:
        filled = batch + batch[-1:] * (size - len(batch))
        stacked = jax.tree.map(lambda *leaves: np.stack(leaves), *filled)
        turn %= len(devices)
        result = _apply(function, copies[turn], jax.device_put(stacked, devices[turn]))
        leaves, structure = jax.tree.flatten(jax.device_get(result))
        return [jax.tree.unflatten(structure, [x[i] for x in leaves]) for i in range(len(batch))]

    batches = enumerate(_batches(items, pixels))
    return chain.from_iterable(read_ahead(lambda job: run(job[0], *job[1]), batches, workers))


def read_ahead(
    function: Callable[[In], Out], items: Iterable[In], workers: int | None = None
) -> Iterator[Out]:
    """`map` on threads, one per core by default. It keeps order and holds only a few items."""
    workers = workers or cpu_count()
    pending: deque[Future[Out]] = deque()
    with ThreadPoolExecutor(workers) as pool:
        for item in items:
            pending.append(pool.submit(function, item))
            if len(pending) > 2 * workers:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


def _batches(
    items: Iterable[PyTree[np.ndarray]], pixels: Callable[[Any], int]
) -> Iterator[tuple[list[PyTree[np.ndarray]], int]]:
    def signature(item: PyTree[np.ndarray]) -> Hashable:
        return tuple((leaf.shape, leaf.dtype) for leaf in jax.tree.leaves(item))

    for _, alike in groupby(items, signature):
        for first in alike:
            size = batch_size(pixels(first))
            yield [first, *islice(alike, size - 1)], size  # noqa: B031


@partial(jax.jit, static_argnums=0)
def _apply(
    function: Callable[[PyTree, PyTree], PyTree[Array]], shared: PyTree, batch: PyTree
) -> PyTree[Array]:
    if jax.default_backend() == "cpu":
        return jax.lax.map(partial(function, shared), batch)
    return jax.vmap(partial(function, shared))(batch)
