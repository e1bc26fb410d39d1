"""What the tests of several experiments share."""

import numpy as np
from PIL import Image
from skimage import data

from cortex.model import encode

PEOPLE = ["007", "<b>$x^$", "=cmd", "z5", "z10", "Zoë, 李"]
NAMES = [f"{person}/{n}.png" for person in PEOPLE for n in (1, 2, 10)][:-1]
PIXELS = np.array(
    [data.camera()[60 * (i // 3) + 9 * (i % 3) :: 2, 200::2][:48, :48] for i in range(len(NAMES))]
)


def c2_of(study, identities, turns=0, **scene):
    images = study.stimulus.images(identities, study.stimulus.scene(**scene))
    flat = np.rot90(images, turns, (-2, -1)).reshape(-1, *images.shape[-2:])
    return encode(study.model, flat).reshape(*images.shape[:-2], -1).astype(float)


def stop_after(n_steps):
    """A progress callable that plays Ctrl-C."""

    def progress(steps, *_, **__):
        for done, step in enumerate(steps):
            if done == n_steps:
                raise KeyboardInterrupt
            yield step

    return progress


def write_photographs(folder):
    for name, pixels in zip(NAMES, PIXELS, strict=True):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(pixels).save(folder / name)
