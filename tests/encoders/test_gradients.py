"""Gradients that cross from another framework into JAX, with NumPy as that framework."""

import subprocess
import sys
from pathlib import Path

import jax
import numpy as np
import pytest
from numpy.testing import assert_allclose

from cortex.analysis import metamers
from cortex.encoders.gradients import CalledBack


class SumOfSquares:
    width = 1

    def respond(self, images):
        return np.sum(images**2, axis=(1, 2))[:, None]

    def pull_back(self, images, weights, for_search):
        return (3 if for_search else 2) * images * weights[:, :, None]


@pytest.mark.parametrize("on_cpu", [True, False])
def test_values_and_gradients_cross_under_nested_vmaps(on_cpu, rng, monkeypatch):
    monkeypatch.setattr("cortex.encoders.gradients.on_cpu", lambda: on_cpu)
    layer, images = CalledBack(SumOfSquares()), rng.random((2, 3, 4, 5), np.float32)
    both = jax.jit(jax.vmap(jax.vmap(jax.value_and_grad(lambda x: 5 * layer(x)[0]))))
    values, slopes = both(images)
    assert_allclose(values, 5 * np.sum(images**2, axis=(2, 3)), rtol=1e-5)
    assert_allclose(slopes, 10 * images, rtol=1e-5)
    guided = jax.grad(lambda x: layer.for_search(x)[0])(images[0, 0])
    assert_allclose(guided, 3 * images[0, 0], rtol=1e-5)


def test_ctrl_c_inside_a_callback_keeps_the_best_so_far(rng):
    class Interrupted(SumOfSquares):
        calls = 0

        def respond(self, images):
            self.calls += 1
            if self.calls > 3:
                raise KeyboardInterrupt
            return super().respond(images)

    found = metamers(CalledBack(Interrupted()), [1.0], rng, (2, 8, 8), n_steps=10)
    assert found.interrupted and len(found.history) == 3


@pytest.mark.slow
def test_many_large_images_in_flight_do_not_block_each_other():
    code = """
import numpy as np, cortex.batching
from test_gradients import CalledBack, SumOfSquares
from cortex.analysis import gradient_maps
cortex.batching.cpu_count = lambda: 16
path = np.linspace(0, np.ones((384, 384)), 65)
assert np.allclose(gradient_maps(CalledBack(SumOfSquares()), path).integrated, 1)
"""
    here = Path(__file__).parent
    code = f"import sys; sys.path[:0] = {[str(here), str(here.parent.parent)]}{code}"
    subprocess.run([sys.executable, "-c", code], check=True, timeout=300)
