"""Stimulus options, encoders, variants and scores, at a usual size and at ten times that."""

import tempfile
from collections.abc import Callable
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image

from benchmarks.inputs import photographs
from benchmarks.measure import header, process, row, seconds, time_text
from cortex import encoders
from cortex.model import Band, Gabors, Pool, encode, hmax1999
from cortex.stimuli import Faces, StimulusSet
from cortex.store import Cache

USUAL = 60
VARIANTS = {
    "`hmax1999`": hmax1999,
    "2 orientations": partial(hmax1999, n_orientations=2),
    "8 orientations, and 4,096 features": partial(hmax1999, n_orientations=8),
    "8 orientations, and 6 patches": partial(hmax1999, patches=[np.ones((6, 8, 1, 1))]),
    "16 orientations, and 6 patches": partial(hmax1999, patches=[np.ones((6, 16, 1, 1))]),
    "Gabors of phase 90": partial(hmax1999, filters=Gabors(phase=90)),
    "Gabors of phase 45": partial(hmax1999, filters=Gabors(phase=45)),
    "Two bands": partial(hmax1999, bands=[Band((7, 9), 4), Band((11, 13), 8)]),
    "Softmax in C1": partial(hmax1999, c1_pool=Pool("softmax")),
    "Mean in C2": partial(hmax1999, c2_pool=Pool("mean")),
    "A band and an orientation lesioned": lambda: hmax1999().lesioned([0], [1]),
}
# FILES is a folder of n photographs, and MATRIX their dissimilarities.
EXTRACT = "+experiment=extract stimulus.path=FILES"
COMMANDS = {
    "`stimuli`, masked and matched, {n} faces": (
        "+experiment=stimuli n_identities={n} stimulus.mask=oval stimulus.match=contrast"
    ),
    "`stimuli`, smiling, {n} faces": (
        "+experiment=stimuli n_identities={n} stimulus.expression=happy"
    ),
    "`extract`, a variant, {n} files": f"{EXTRACT} features.phase=90 features.c1_pool=mean",
    "`extract`, ResNet-18, {n} files": f"{EXTRACT} features=timm",
    "`score dataset=rdm`, {n} files": (
        "+experiment=score dataset=rdm dataset.images=FILES dataset.path=MATRIX"
    ),
    "`compare`, hardwired, {tenth} faces of each kind": (
        "+experiment=compare encoders=[hardwired] n_objects={tenth} n_targets={tenth} "
        "n_sets={tenth} n_templates={n}"
    ),
}


def library() -> None:
    """Each call's first time, with compiling, and then its rate at both sizes."""
    header("Library", f"Cold, {USUAL} images", f"Images/s, {USUAL}", f"Images/s, {10 * USUAL}")
    images = photographs(10 * USUAL).astype(np.uint8)

    def timed(name: str, work: Callable[[int], object]) -> None:
        cold, warm = seconds(partial(work, USUAL), 1)
        large = seconds(partial(work, 10 * USUAL), 0)[0]
        row(name, time_text(cold), f"{USUAL / warm:,.0f}", f"{10 * USUAL / large:,.0f}")

    def drawn(faces: Faces, n: int) -> object:
        return faces.images(faces.sample(np.random.default_rng(0), n))

    timed("Faces", partial(drawn, Faces()))
    timed("Faces, masked and matched", partial(drawn, Faces(mask="oval", match="contrast")))
    timed("Faces, smiling", partial(drawn, Faces(expression="happy")))
    for name, build in VARIANTS.items():
        timed(name, lambda n, model=build(): encode(model, images[:n]))  # noqa: B008
    kinds = {
        "`Pixels`": encoders.Pixels(),
        "A function": encoders.Function(target=partial(np.mean, axis=2)),
        "`Learned`": encoders.Learned(),
        "`ClassPatches`": encoders.ClassPatches(),
    } | ({"`Timm`, ResNet-18": encoders.Timm()} if find_spec("timm") else {})
    with tempfile.TemporaryDirectory() as folder:
        for name, features in kinds.items():
            encoder = features.encoder(StimulusSet.from_arrays(images), 0, Cache(Path(folder)))
            timed(
                name, lambda n, one=encoder: encoders.represent(one, images[:n], None, None, None)
            )
    timed(
        "`HMAXTransformer`, with `fit`",
        lambda n: encoders.HMAXTransformer().fit_transform(images[:n]),
    )


def commands() -> None:
    """Each from an empty cache, with its report."""
    header("Cold command", "Time, s", "Peak GB", "At ten times, s", "Peak GB")
    for name, words in COMMANDS.items():
        if "timm" not in words or find_spec("timm"):
            found = [_cold(words, n) for n in (100, 1000)]
            cells = (cell for time, peak in found for cell in (f"{time:.1f}", f"{peak:.2f}"))
            row(name.format(n=100, tenth=10), *cells)


def _cold(words: str, n: int) -> tuple[float, float]:
    with tempfile.TemporaryDirectory() as out:
        names, (files, matrix) = (
            [f"{i}.png" for i in range(n)],
            (Path(out, x) for x in ("in", "rdm.csv")),
        )
        files.mkdir()
        for name, image in zip(names, photographs(n).astype(np.uint8), strict=True):
            Image.fromarray(image).save(files / name)
        places = np.random.default_rng(0).random(n)
        pd.DataFrame(np.abs(places[:, None] - places), names, names).to_csv(matrix)
        typed = [
            word.replace("FILES", str(files)).replace("MATRIX", str(matrix))
            for word in words.format(n=n, tenth=n // 10).split()
        ]
        return process(
            "-m", "cortex.run", *typed, f"cache_dir={out}/cache", f"hydra.run.dir={out}/run"
        )
