"""Timings that need only the interface of release 0.1.0, so that any commit can run them.

Given the name of a case, it prints that case's figures as JSON.
"""

import json
import statistics
import sys
import time
from collections.abc import Callable
from functools import partial

import jax
import numpy as np
from PIL import Image
from skimage import data

from cortex.model import HMAX, encode, hmax1999, serre2007
from cortex.stimuli import Cars, Faces, ObjectClass
from cortex.tasks import auc

Figures = dict[str, float]


def warm(work: Callable[[], object], repeats: int = 3) -> float:
    times = []
    for _ in range(1 + repeats):
        start = time.perf_counter()
        jax.block_until_ready(work())
        times.append(time.perf_counter() - start)
    return statistics.median(times[1:])


def photographs(n: int, height: int = 128, width: int = 128) -> np.ndarray:
    sources = [
        Image.fromarray(one()).convert("L") for one in (data.astronaut, data.coins, data.moon)
    ]
    distinct = np.array([one.resize((width, height)) for one in sources], np.float32)
    return np.resize(distinct, (n, height, width))


def at_random_views(objects: ObjectClass, n: int) -> Callable[[], np.ndarray]:
    rng = np.random.default_rng(5)
    return partial(
        objects.images, objects.sample(rng, n), objects.scene(yaw=rng.uniform(-90, 90, n))
    )


def with_patches(n: int) -> HMAX:
    rng = np.random.default_rng(0)
    return serre2007([0.3 * rng.random((n // 4, 4, k, k), np.float32) for k in (4, 8, 12, 16)])


def encoding() -> Figures:
    sets = {"photographs": photographs(96), "rendered cars": at_random_views(Cars(), 96)()}
    models = {"`hmax1999`": (hmax1999(), 8), "`serre2007`, 1,000 patches": (with_patches(1000), 1)}
    figures = {
        f"{name}, {kind}, images/s": len(images)
        * times
        / warm(partial(encode, model, np.tile(images, (times, 1, 1))))
        for name, (model, times) in models.items()
        for kind, images in sets.items()
    }
    large = warm(partial(encode, hmax1999(), photographs(12, 1024, 1024))) / (12 * 64)
    small = 1 / figures["`hmax1999`, photographs, images/s"]
    return figures | {"`hmax1999`, time per pixel at 1024 x 1024 over 128 x 128": large / small}


def gradients() -> Figures:
    figures = {}
    for name, model in {"`hmax1999`": hmax1999(), "`serre2007`": with_patches(1000)}.items():
        for n, height, width in [(8, 128, 128), (1, 300, 400)]:

            def total(images: jax.Array, model: HMAX = model) -> jax.Array:
                return (jax.vmap(model)(images) if len(images) > 1 else model(images[0])).sum()

            images = jax.device_put(photographs(n, height, width))
            both = jax.jit(total), jax.jit(jax.value_and_grad(total))
            forward, slope = (warm(partial(function, images), 7) for function in both)
            label = f"Gradient of {name}, {n} of {height} x {width}"
            figures |= {f"{label}, ms": 1e3 * slope, f"{label}, in forward passes": slope / forward}
    return figures


def rendering() -> Figures:
    classes = {"faces": Faces(), "faces with hair": Faces(hair=True), "cars": Cars()}
    return {
        f"Rendering {name}, images/s": 320 / warm(at_random_views(one, 320))
        for name, one in classes.items()
    }


def ranking() -> Figures:
    scores = {n: jax.device_put(np.random.default_rng(0).random((2, n))) for n in (2000, 20_000)}
    return {
        f"`auc`, {n:,} against {n:,}, ms": 1e3 * warm(partial(jax.jit(auc), *x))
        for n, x in scores.items()
    }


CASES = {case.__name__: case for case in (encoding, rendering, gradients, ranking)}

if __name__ == "__main__":
    print(json.dumps(CASES[sys.argv[1]]()))
