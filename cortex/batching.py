"""Apply a JAX function to many inputs, on every core or device and in bounded memory."""

import math
from collections import deque
from collections.abc import Callable, Hashable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache, partial
from itertools import groupby, islice
from operator import itemgetter
from typing import Any, TypeVar

import jax
import jax.numpy as jnp
import numpy as np
from jax.sharding import Mesh, NamedSharding
from jax.sharding import PartitionSpec as P
from jaxtyping import Array, PyTree

from cortex.compiling import quick_options

In = TypeVar("In")
Out = TypeVar("Out")

# A CPU works through a batch one item at a time, inside its cache; the batch only spreads the cost
# of a call. An accelerator takes as much of it at once as its memory allows, and needs
# about this much to be busy.
CPU_BATCH_PIXELS = 8 * 128 * 128
ACCELERATOR_BATCH_PIXELS = 128 * 128 * 128
ACCELERATOR_QUEUE = 4  # batches in flight, so that copying overlaps computing

Function = Callable[[PyTree, PyTree], PyTree[Array]]


def cpu_count() -> int:
    """The cores that this process may use, within any limit of its container or cluster job."""
    import joblib  # importing it sets an environment variable

    return joblib.cpu_count()


def on_cpu() -> bool:
    """A CPU wants work in pieces that fit its cache; an accelerator wants few, large ones."""
    return jax.default_backend() == "cpu"


def batch_size(pixels: int) -> int:
    """How many images of this many pixels make one batch for all the devices together."""
    each = (CPU_BATCH_PIXELS if on_cpu() else ACCELERATOR_BATCH_PIXELS) // pixels
    return max(1, each) * jax.local_device_count()


def map_batches(
    function: Function,
    shared: PyTree,
    batches: Iterable[tuple[PyTree[np.ndarray], int]],
    autotune: bool = False,
) -> Iterator[PyTree[np.ndarray]]:
    """Yield `function(shared, row)` for the rows of each (batch, size), stacked and in order.

    Each batch is sharded over the local devices. A short one is filled up to its size, so a shape
    compiles once and no result depends on how many others there are. On a GPU, `autotune` takes
    seconds longer to compile, which only a long run repays.
    """
    apply = _compiled(autotune)
    mesh = Mesh(jax.local_devices(), "row")
    shared = jax.device_put(shared, NamedSharding(mesh, P()))
    at_once: dict[Hashable, int | None] = {}

    def prepared() -> Iterator[tuple[PyTree[np.ndarray], int, int | None]]:
        for batch, size in batches:
            n, size = len(jax.tree.leaves(batch)[0]), size + -size % mesh.size
            if n < size:
                filled = np.minimum(np.arange(size), n - 1)
                batch = jax.tree.map(itemgetter(filled), batch)
            if (shape := _signature(batch)) not in at_once:
                at_once[shape] = (
                    None if on_cpu() else _rows_that_fit(apply, function, mesh, shared, batch)
                )
            yield batch, n, at_once[shape]

    def run(job: tuple[PyTree[np.ndarray], int, int | None]) -> PyTree[np.ndarray]:
        batch, n, rows = job
        result = apply(function, mesh, rows, shared, _sharded(batch, mesh), np.int32(n))
        return jax.tree.map(lambda values: np.asarray(values)[:n], result)

    # XLA spreads one small computation poorly over cores, so we keep several in flight.
    return read_ahead(run, prepared(), 2 * cpu_count() if on_cpu() else ACCELERATOR_QUEUE)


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
    pool = ThreadPoolExecutor(workers)
    try:
        for item in items:
            pending.append(pool.submit(function, item))
            if len(pending) > 2 * workers:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def _batches(
    items: Iterable[PyTree[np.ndarray]], pixels: Callable[[Any], int]
) -> Iterator[tuple[PyTree[np.ndarray], int]]:
    for _, alike in groupby(items, _signature):
        for first in alike:
            size = batch_size(pixels(first))
            batch = [first, *islice(alike, size - 1)]  # noqa: B031
            yield jax.tree.map(lambda *leaves: np.stack(leaves), *batch), size


def _signature(item: PyTree[np.ndarray]) -> Hashable:
    return tuple((leaf.shape, leaf.dtype) for leaf in jax.tree.leaves(item))


def _sharded(batch: PyTree[np.ndarray], mesh: Mesh) -> PyTree[Array]:
    return jax.device_put(batch, NamedSharding(mesh, P("row")))


def device_memory() -> float:
    """The bytes that JAX may use on the smallest local device."""
    stats = (device.memory_stats() or {} for device in jax.local_devices())
    return min(found.get("bytes_limit", np.inf) for found in stats)


def _rows_that_fit(
    apply: Any, function: Function, mesh: Mesh, shared: PyTree, batch: PyTree
) -> int:
    """How many of its rows each device takes at once, by the compiler's own count of bytes."""
    rows, room = len(jax.tree.leaves(batch)[0]) // mesh.size, device_memory() / ACCELERATOR_QUEUE
    while rows > 1:
        lowered = apply.lower(function, mesh, rows, shared, _sharded(batch, mesh), np.int32(0))
        memory = lowered.compile().memory_analysis()
        if memory is None or memory.temp_size_in_bytes <= room:
            break
        rows = max(rows >> math.ceil(math.log2(memory.temp_size_in_bytes / room)), 1)
    return rows


@cache
def _compiled(autotune: bool) -> Any:
    options = None if autotune else quick_options()
    return jax.jit(_apply, static_argnums=(0, 1, 2), compiler_options=options)


def _apply(
    function: Function, mesh: Mesh, rows: int | None, shared: PyTree, batch: PyTree, n: Array
) -> PyTree[Array]:
    """Each device takes its rows `rows` at once, or else singly and only as far as row `n`."""

    @jax.shard_map(mesh=mesh, in_specs=(P(), P("row"), P()), out_specs=P("row"), check_vma=False)
    def on_each_device(shared: PyTree, batch: PyTree, n: Array) -> PyTree[Array]:
        one = jax.jit(partial(function, shared))
        if rows:
            return jax.lax.map(one, batch, batch_size=rows)

        def step(row: Array, results: PyTree[Array]) -> PyTree[Array]:
            result = one(jax.tree.map(itemgetter(row), batch))
            return jax.tree.map(
                lambda old, new: jax.lax.dynamic_update_index_in_dim(old, new, row, 0),
                results,
                result,
            )

        size, first = len(jax.tree.leaves(batch)[0]), jax.tree.map(itemgetter(0), batch)
        empty = jax.tree.map(lambda x: jnp.zeros((size, *x.shape), x.dtype), one.eval_shape(first))
        wanted = jnp.clip(n - size * jax.lax.axis_index("row"), 0, size)
        return jax.lax.fori_loop(0, wanted, step, empty)

    return on_each_device(shared, batch, n)
