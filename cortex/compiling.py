"""Less waiting for the compiler: no autotuning that is not repaid, and compiling ahead."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache, wraps
from typing import Any

import jax

AUTOTUNING = "xla_gpu_autotune_level"


def quick_options() -> dict[str, Any] | None:
    """The compiler's options for a short-lived program. A level in `XLA_FLAGS` is left to stand."""
    chosen = AUTOTUNING in os.environ.get("XLA_FLAGS", "")
    return {AUTOTUNING: 0} if jax.default_backend() == "gpu" and not chosen else None


def quick_jit(
    function: Callable[..., Any], jit: Callable[..., Any] = jax.jit, **settings: Any
) -> Callable[..., Any]:
    """`jit` with the `quick_options`. JAX allows those only outside any other compiled code."""

    # At the first call, since asking for the backend starts it.
    @cache
    def compiled() -> Callable[..., Any]:
        return jit(function, compiler_options=quick_options(), **settings)

    @wraps(function)
    def call(*args: Any, **kwargs: Any) -> Any:
        return compiled()(*args, **kwargs)

    return call


@contextmanager
def rehearsing(rehearsals: Iterable[Callable[[], object]], workers: int = 1) -> Iterator[None]:
    """Run small versions of later work beside the block, so that its programs compile meanwhile.

    Their results are dropped. So are their errors, which the real work raises in its turn.
    """
    pool = ThreadPoolExecutor(workers)
    try:
        for rehearse in rehearsals:
            pool.submit(rehearse)
        yield
    finally:
        pool.shutdown(cancel_futures=True)
