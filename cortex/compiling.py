"""Compiling for a GPU without autotuning, where a program runs too briefly to repay it."""

import os
from collections.abc import Callable
from functools import cache, wraps
from typing import Any

import jax

AUTOTUNING = "xla_gpu_autotune_level"


def quick_options() -> dict[str, Any] | None:
    """The compiler's options for a short-lived program. A level in `XLA_FLAGS` is left to stand."""
    chosen = AUTOTUNING in os.environ.get("XLA_FLAGS", "")
    return {AUTOTUNING: 0} if jax.default_backend() == "gpu" and not chosen else None


def quick_jit(function: Callable[..., Any], **settings: Any) -> Callable[..., Any]:
    """`jax.jit` with the `quick_options`. JAX allows those only outside any other compiled code."""

    # At the first call, since asking for the backend starts it.
    @cache
    def compiled() -> Callable[..., Any]:
        return jax.jit(function, compiler_options=quick_options(), **settings)

    @wraps(function)
    def call(*args: Any, **kwargs: Any) -> Any:
        return compiled()(*args, **kwargs)

    return call
