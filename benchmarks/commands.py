"""Wall time and peak memory of whole commands, each in a new process."""

import tempfile
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.measure import process, show

ENCODE = """
import numpy as np
from cortex.model import encode, hmax1999, serre2007
rng = np.random.default_rng(0)
encode({model}, (rng.random(({side}, {side}), np.float32) for _ in range({n})))
"""
MANY_PATCHES = "serre2007([rng.random((5000, 4, k, k), np.float32) for k in (4, 8, 12, 16)])"


def run(words: str, cache: str) -> tuple[float, float]:
    """One command line, with its results thrown away."""
    with tempfile.TemporaryDirectory() as out:
        where = [f"cache_dir={cache}", f"hydra.run.dir={out}", f"hydra.sweep.dir={out}"]
        return process("-m", "cortex.run", *words.split(), *where)


def cold_and_warm(words: str, name: str = "") -> None:
    """The same command with an empty cache, and again."""
    with tempfile.TemporaryDirectory() as cache:
        (cold, memory), (warm, _) = run(words, cache), run(words, cache)
    show(name or words, f"{cold:.1f} s cold, {warm:.1f} s warm, {memory:.2f} GB")


def inversion() -> None:
    """The headline experiment, `--help`, and the cost of one more observer in a sweep."""
    show("--help", f"{process('-m', 'cortex.run', '--help')[0]:.2f} s")
    cold_and_warm("+experiment=inversion")
    with tempfile.TemporaryDirectory() as cache:
        sweep = "-m +experiment=inversion observers.expert.sigma=range(1,{})"
        _, few, many = (run(sweep.format(end), cache)[0] for end in (2, 3, 13))
    show("  each further observer in a sweep", f"{(many - few) / 10:.2f} s")


def experiments() -> None:
    """Every other experiment at full size."""
    for name in (
        "expertise_grid",
        "fmri",
        "rotation",
        "invariance",
        "class_specificity",
        "transform_specificity",
        "nonshape_cues",
    ):
        cold_and_warm(f"+experiment={name}")


def memory() -> None:
    """Peak memory against the number of images, patches and grid cells."""
    cases = [
        ("hmax1999()", 128, 1000),
        ("hmax1999()", 128, 10_000),
        ("hmax1999()", 1024, 16),
        (MANY_PATCHES, 128, 32),
    ]
    for model, side, n in cases:
        name = "20,000 patches" if model == MANY_PATCHES else "hmax1999"
        peak = process("-c", ENCODE.format(model=model, side=side, n=n))[1]
        show(f"encode, {name}, {n:,} images of {side} x {side}", f"{peak:.2f} GB")
    with tempfile.TemporaryDirectory() as cache:
        for sigmas in (
            "0.1,0.12,0.14,0.16,0.18,0.2,0.4,0.8",
            ",".join(str(i / 100) for i in range(10, 90)),
        ):
            words = f"+experiment=expertise_grid figures=null grid.sigma=[{sigmas}]"
            run(words, cache)
            show(
                f"expertise_grid, warm, with {sigmas.count(',') + 1} sigmas",
                f"{run(words, cache)[1]:.2f} GB",
            )


def extract() -> None:
    """Folders of small files, and of larger ones in many shapes."""
    rng = np.random.default_rng(0)
    folders = {
        "400 files of 112 x 92": [(112, 92)] * 400,
        "4,000 files of 112 x 92": [(112, 92)] * 4000,
        "500 files of 300 to 900 pixels a side": rng.integers(300, 900, (500, 2)),
    }
    for name, shapes in folders.items():
        with tempfile.TemporaryDirectory() as folder:
            for index, shape in enumerate(shapes):
                Image.fromarray(rng.integers(256, size=shape, dtype=np.uint8)).save(
                    Path(folder, f"{index}.jpg")
                )
            cold_and_warm(f"+experiment=extract stimulus.path={folder}", f"extract, {name}")
