import threading

import equinox as eqx
import jax
import numpy as np

from cortex import batching
from cortex.compiling import quick_jit, quick_options, rehearsing


def test_a_gpu_skips_autotuning_unless_the_user_chose_a_level(monkeypatch):
    monkeypatch.setenv("XLA_FLAGS", "")
    monkeypatch.setattr(jax, "default_backend", lambda: "cpu")
    assert quick_options() is None
    monkeypatch.setattr(jax, "default_backend", lambda: "gpu")
    assert quick_options() == {"xla_gpu_autotune_level": 0}
    monkeypatch.setenv("XLA_FLAGS", "--xla_gpu_autotune_level=2")
    assert quick_options() is None


def test_the_compiler_takes_those_options(monkeypatch):
    jax.numpy.zeros(1)  # the backend reads XLA_FLAGS when it starts
    monkeypatch.setenv("XLA_FLAGS", "")
    monkeypatch.setattr(jax, "default_backend", lambda: "gpu")
    monkeypatch.setattr(batching, "_compiled", batching._compiled.__wrapped__)
    matrices = np.arange(8, dtype=np.float32).reshape(2, 2, 2)
    (squares,) = batching.map_batches(lambda _, x: x @ x, (), [(matrices, 2)])
    np.testing.assert_array_equal(squares, matrices @ matrices)
    for jit in (jax.jit, eqx.filter_jit):
        np.testing.assert_array_equal(quick_jit(lambda x: x @ x, jit)(matrices), squares)


def test_rehearsals_run_beside_the_block_and_their_errors_are_dropped():
    both = threading.Barrier(2, timeout=60)
    with rehearsing([lambda: 1 / 0, both.wait]):
        assert both.wait() in (0, 1)
