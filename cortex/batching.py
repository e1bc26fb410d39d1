"""Apply a JAX function to many inputs, on every core or device and in bounded memory."""

from collections import deque
from collections.abc import Callable, Hashable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from itertools import groupby, islice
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


Function = Callable[[PyTree, PyTree], PyTree[Array]]


def on_cpu() -> bool:
    """A CPU wants work in pieces that fit its cache; an accelerator wants few, large ones."""
    return jax.default_backend() == "cpu"


def batch_size(pixels: int) -> int:
    """How many images of this many pixels make one batch on the current backend."""
    return max(1, (CPU_BATCH_PIXELS if on_cpu() else ACCELERATOR_BATCH_PIXELS) // pixels)


def map_batches(
    function: Function, shared: PyTree, batches: Iterable[tuple[PyTree[np.ndarray], int]]
) -> Iterator[PyTree[np.ndarray]]:
    """Yield `function(shared, row)` for the rows of each (batch, size), stacked and in order.

    A short batch is filled up to its size, so a shape compiles once and no result depends on how
    many others there are.
    """
    devices = jax.local_devices()
    copies = [jax.device_put(shared, device) for device in devices]

    def run(job: tuple[int, tuple[PyTree[np.ndarray], int]]) -> PyTree[np.ndarray]:
        turn, (batch, size) = job[0] % len(devices), job[1]
        n = len(jax.tree.leaves(batch)[0])
        if n < size:
            batch = jax.tree.map(lambda rows: rows[np.minimum(np.arange(size), n - 1)], batch)
        result = _apply(function, copies[turn], jax.device_put(batch, devices[turn]))
        return jax.tree.map(lambda rows: np.asarray(rows)[:n], result)

    # XLA spreads one small computation poorly over cores, so we keep several in flight.
    return read_ahead(run, enumerate(batches), 2 * cpu_count() if on_cpu() else 4 * len(devices))


def stream(
    function: Function,
    shared: PyTree,
    items: Iterable[PyTree[np.ndarray]],
    pixels: Callable[[Any], int],
) -> Iterator[PyTree[np.ndarray]]:
    """Yield `function(shared, item)` for each item in order. `pixels(item)` sets the batch size."""
    for result in map_batches(function, shared, _batches(items, pixels)):
        leaves, structure = jax.tree.flatten(result)
        yield from (jax.tree.unflatten(structure, row) for row in zip(*leaves, strict=True))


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
) -> Iterator[tuple[PyTree[np.ndarray], int]]:
    def signature(item: PyTree[np.ndarray]) -> Hashable:
        return tuple((leaf.shape, leaf.dtype) for leaf in jax.tree.leaves(item))

    for _, alike in groupby(items, signature):
        for first in alike:
            size = batch_size(pixels(first))
            batch = [first, *islice(alike, size - 1)]  # noqa: B031
            yield jax.tree.map(lambda *leaves: np.stack(leaves), *batch), size


@partial(jax.jit, static_argnums=0)
def _apply(function: Function, shared: PyTree, batch: PyTree) -> PyTree[Array]:
    if on_cpu():
        return jax.lax.map(partial(function, shared), batch)
    return jax.vmap(partial(function, shared))(batch)
