"""Work that is done only where an object covers the image, which is often under half of it."""

from collections.abc import Callable, Sequence
from functools import partial, reduce
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, Bool, Float, Int, PyTree, Shaped

from cortex.batching import on_cpu

RUN = 8  # neighbouring samples, which fill one of a CPU's vectors
CHUNK_RUNS = 256  # what is worked out for so many stays in its cache

Stage = Callable[..., Any]


def where_covered(
    stages: Sequence[Stage], covered: Bool[Array, "row col"], *maps: Shaped[Array, "row col"]
) -> PyTree[Float[Array, "row col"]]:
    """The last stage's results as maps, which are arbitrary where the image is not `covered`.

    The first stage gets `col, row, *maps` for some samples, and each further one gets the results
    of the one before. They must treat each sample by itself. On a CPU they are compiled apart,
    since one look-up in a table would keep a whole stage's arithmetic from being vectorised.
    """
    if not on_cpu():  # an accelerator would spend longer on choosing samples than on all of them
        everywhere = (*jnp.indices(covered.shape, np.float32)[::-1], *maps)
        return reduce(lambda values, stage: stage(*values), stages, everywhere)
    height, width = covered.shape
    across = -(-width // RUN)
    wanted, *runs = (
        jnp.pad(x, ((0, 0), (0, -width % RUN))).reshape(-1, RUN) for x in (covered, *maps)
    )
    wanted, n = wanted.any(axis=1), len(wanted)
    count = jnp.cumsum(wanted, dtype=np.int32)
    chosen = jnp.zeros(n + -n % CHUNK_RUNS, np.uint32)
    places = jnp.where(wanted, count - 1, len(chosen))
    chosen = chosen.at[places].set(jnp.arange(n, dtype=np.uint32), mode="drop")

    def chunk(needed: Bool[Array, ""], own: Int[Array, " run"]) -> Any:
        row, first = (x[:, None].astype(np.float32) for x in jnp.divmod(own, np.uint32(across)))
        col = RUN * first + np.arange(RUN, dtype=np.float32)
        found = [x.ravel() for x in jnp.broadcast_arrays(col, row, *(x[own] for x in runs))]
        return reduce(
            lambda values, stage: _only_if(needed, stage, *values), stages[1:], stages[0](*found)
        )

    # A loop of fixed length, unlike one that stops early, can be differentiated.
    chunks = chosen.reshape(-1, CHUNK_RUNS)
    needed = CHUNK_RUNS * np.arange(len(chunks)) < count[-1]
    found = lax.map(lambda item: _only_if(item[0], chunk, *item), (needed, chunks))
    place = jnp.maximum(count - 1, 0)
    return jax.tree.map(lambda x: x.reshape(-1, RUN)[place].reshape(height, -1)[:, :width], found)


def _only_if(needed: Bool[Array, ""], function: Stage, *arguments: Any) -> Any:
    """Its results, or else zeros. The compiler fuses nothing into or out of such a branch."""
    traced = jax.jit(partial(function))
    blank = jax.tree.map(lambda x: jnp.zeros(x.shape, x.dtype), traced.eval_shape(*arguments))
    return lax.cond(needed, traced, lambda *_: blank, *arguments)
