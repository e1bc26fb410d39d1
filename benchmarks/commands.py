"""Wall time and peak memory of whole commands, each in a new process."""

import json
import shlex
import shutil
import tempfile
import time
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.measure import ROOT, header, process, row

EXPERIMENTS = sorted(
    {path.stem for path in ROOT.glob("conf/experiment/*.yaml")} - {"extract", "replicate", "score"}
)
COLUMNS = ("Cold, s", "Warm, s", "Floor, s", "Cold over floor", "Programs", "Peak GB")
ENCODE = """
import numpy as np
from cortex.model import encode, hmax1999, serre2007
rng = np.random.default_rng(0)
encode({model}, (rng.random(({side}, {side}), np.float32) for _ in range({n})))
"""
MANY_PATCHES = "serre2007([rng.random((5000, 4, k, k), np.float32) for k in (4, 8, 12, 16)])"


def run(words: str, cache: str, keep: Path | None = None) -> tuple[float, float, dict[str, float]]:
    """One command line's time, peak memory and work, with its results thrown away or kept."""
    with tempfile.TemporaryDirectory() as out:
        where = [f"cache_dir={cache}", f"hydra.run.dir={out}/run", f"hydra.sweep.dir={out}/run"]
        report, start = Path(out, "work.json"), time.time()
        _, memory = process(
            "-m", "benchmarks.instrumented", str(report), *shlex.split(words), *where
        )
        work = json.loads(report.read_text())
        if keep:
            shutil.move(Path(out, "run"), keep)
    return work["end"] - start, memory, work


def cold_and_warm(words: str, name: str, rate: float, keep: Path | None = None) -> None:
    """With an empty cache, and again. The floor is imports, compiling and images' operations."""
    imports, _ = process("-c", "import cortex.run, cortex.runner, cortex.report")
    with tempfile.TemporaryDirectory() as cache:
        (cold, memory, work), (warm, _, _) = run(words, cache, keep), run(words, cache)
    least = imports + work["compile"] + work["operations"] / rate
    times = (f"{value:.1f}" for value in (cold, warm, least, cold / least))
    row(name, *times, str(work["programs"]), f"{memory:.2f}")


def experiments(rate: float, names: list[str], keep: Path | None) -> None:
    """Each named experiment at full size."""
    header("Command", *COLUMNS)
    for name in names:
        cold_and_warm(f"+experiment={name}", f"`{name}`", rate, keep and keep.absolute() / name)


def small_commands() -> None:
    """`--help`, one more observer in a sweep, one subject's fit and a C2 metamer."""
    header("Command", "Time, s")
    row("`--help`", f"{process('-m', 'cortex.run', '--help')[0]:.2f}")
    with tempfile.TemporaryDirectory() as cache:
        sweep = "-m +experiment=inversion observers.expert.sigma=range(1,{})"
        _, few, many = (run(sweep.format(end), cache)[0] for end in (2, 3, 13))
        row("Each further observer in a sweep", f"{(many - few) / 10:.2f}")
        lines = [f"{side},0.{m},{50 + 5 * m},100" for side in (0, 180) for m in range(1, 10)]
        data = Path(cache, "data.csv")
        data.write_text("\n".join(["orientation,morph,n_correct,n_trials", *lines]))
        first, again = (run(f"+experiment=fit data={data}", cache)[0] for _ in range(2))
        row("`fit`, one subject, features cached: first and again", f"{first:.1f} and {again:.1f}")
    with tempfile.TemporaryDirectory() as cache:
        row("`metamers layer=c2`, cold", f"{run('+experiment=metamers layer=c2', cache)[0]:.1f}")


def memory() -> None:
    """Peak memory against the number of images, patches and grid cells."""
    header("Work", "Peak GB")
    for model, side, n in [
        ("hmax1999()", 128, 1000),
        ("hmax1999()", 128, 10_000),
        ("hmax1999()", 1024, 16),
        (MANY_PATCHES, 128, 32),
    ]:
        name = "20,000 patches" if model == MANY_PATCHES else "`hmax1999`"
        peak = process("-c", ENCODE.format(model=model, side=side, n=n))[1]
        row(f"`encode`, {name}, {n:,} of {side} x {side}", f"{peak:.2f}")
    with tempfile.TemporaryDirectory() as cache:
        for n in (8, 80):
            sigmas = ",".join(f"{sigma:.3f}" for sigma in np.linspace(0.1, 0.8, n))
            words = f"+experiment=expertise_grid figures=null grid.sigma=[{sigmas}]"
            run(words, cache)
            row(f"`expertise_grid`, warm, {n} sigmas", f"{run(words, cache)[1]:.2f}")


def extract(rate: float) -> None:
    """Folders of small files, and of larger ones in many shapes."""
    header("`extract`", *COLUMNS)
    rng = np.random.default_rng(0)
    many = rng.integers(300, 900, (200, 2))[np.arange(500) % 200]
    folders = {
        "One file": ([(128, 128)], [""]),
        "5,000 files of 128 x 128": ([(128, 128)] * 5000, [""]),
        "50,000 files of 128 x 128": ([(128, 128)] * 50_000, ["", "layers=[c1,c2]"]),
        "500 files in 200 shapes of 300 to 900 pixels": (many, ["", "stimulus.size=null"]),
    }
    for name, (shapes, variants) in folders.items():
        with tempfile.TemporaryDirectory() as folder:
            for index, shape in enumerate(shapes):
                pixels = rng.integers(256, size=shape, dtype=np.uint8)
                Image.fromarray(pixels).save(Path(folder, f"{index}.jpg"))
            for more in variants:
                words = f"+experiment=extract stimulus.path={folder} {more}"
                cold_and_warm(words, f"{name}, `{more}`" if more else name, rate)
