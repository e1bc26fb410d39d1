"""Redraw the pictures in docs/images: `python -m tools.make_docs_images [KEY=VALUE ...]`."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, get_args

import numpy as np
from jaxtyping import Float
from PIL import Image, ImageDraw

from cortex.stimuli import Cars, Faces, Paperclips, Pyramids, Spikes
from cortex.stimuli.presentation import FACE_DISPLAYS, GeneralDisplay

IMAGES = Path(__file__).parent.parent / "docs" / "images"
WIDTH = 1100
# Each picture's experiment, with any settings, and the figure to take from it.
MAIN_FIGURES = {
    "inversion": ("inversion", "accuracy"),
    "expertise_grid": ("expertise_grid", "figure_3_4"),
    "fmri": ("fmri", "figure_3_3"),
    "rotation": ("rotation", "figure_4_3"),
    "calibration": ("calibrate", "stimuli"),
    "robustness": ("robustness", "claims"),
    "inversion_cues": ("inversion_cues", "curves"),
    "invariance": ("invariance", "invariance"),
    "class_specificity": ("class_specificity", "class_specificity"),
    "template_sharing": ("class_specificity sharing=true", "sharing"),
    "transform_specificity": ("transform_specificity", "transform_specificity"),
    "nonshape_cues": ("nonshape_cues", "nonshape_cues"),
    "rsa": ("rsa", "rdms"),
    "export": ("stimuli", "contact_sheet"),
    "fit": ("fit", "fits"),
    "fisher": ("fisher", "thresholds"),
    "metamers": ("metamers", "metamers"),
    "preferred": ("preferred", "preferred"),
    "attribution": ("attribution", "maps"),
    "attribution_masked": ("attribution stimulus.mask=oval features=face_patches", "maps"),
    "controversial": ("controversial", "separation"),
    "face_patches": ("face_patches", "indices"),
    "holistic": ("holistic", "effects"),
    "training": ("training", "experience"),
}


def stimulus_sheet() -> Image.Image:
    """A row each of faces, faces with hair and cars, and one of the poster's other classes."""
    rng = np.random.default_rng(0)
    faces = [
        objects.images(objects.sample(rng, 9), objects.scene(yaw=np.linspace(-80, 80, 9)))
        for objects in (Faces(), Faces(hair=True))
    ]
    novel = [
        objects.images(objects.sample(rng, 3)) for objects in (Spikes(), Pyramids(), Paperclips())
    ]
    rows = [*faces, Cars().images(Cars().sample(rng, 9)), np.concatenate(novel)]
    return Image.fromarray(np.uint8(255 * np.vstack([np.hstack(row) for row in rows])))


def spread_sheet() -> Image.Image:
    """The same five people at each spread."""
    spreads = np.arange(0.5, 2.1, 0.25)
    classes = [Faces(spread=spread) for spread in spreads]
    columns = [faces.images(faces.sample(np.random.default_rng(0), 5)) for faces in classes]
    return labelled(np.stack(columns, axis=1), [f"{spread:g}" for spread in spreads])


def expression_sheet() -> Image.Image:
    """Each expression on five people: with and without hair, turned, and at half strength."""
    rows = [
        (Faces(), {}),
        (Faces(hair=True), {}),
        (Faces(hair=True), {}),
        (Faces(hair=True), {"yaw": 45}),
        (Faces(), {"expression_strength": 0.5}),
    ]
    people = Faces().sample(np.random.default_rng(1), len(rows))
    images = [
        faces.images(person, faces.scene(expression=Faces.expressions, **changes))
        for person, (faces, changes) in zip(people, rows, strict=True)
    ]
    return labelled(np.array(images), Faces.expressions)


def mask_sheet() -> Image.Image:
    """Four people: matched, masked, both, and masked at their most unlike the standard picture."""
    masked = {"mask": "oval", "match": "contrast"}
    kinds: dict[str, dict[str, Any]] = {
        "contrast": {"match": "contrast", "background": 0.5},
        "oval": {"mask": "oval"},
        "oval, luminance": {"mask": "oval", "match": "luminance"},
        "oval, contrast": masked,
        "spread 2": masked | {"spread": 2},
        "surprised": masked | {"expression": "surprised"},
        "yaw 20": masked | {"yaw": 20},
        "yaw 60": masked | {"yaw": 60},
    }
    classes = [Faces(**settings) for settings in kinds.values()]
    columns = [faces.images(faces.sample(np.random.default_rng(0), 4)) for faces in classes]
    return labelled(np.stack(columns, axis=1), list(kinds))


def display_sheet(displays: Sequence[str]) -> Image.Image:
    """Displays of a neutral and a happy head, and of the same two under the oval."""
    people = Faces().sample(np.random.default_rng(0), 2)

    def column(display: str) -> Iterator[Float[np.ndarray, "y x"]]:
        for mask in ("none", "oval"):
            if (display, mask) == ("outline", "oval"):
                yield from np.zeros((len(people), 128, 128))  # it is refused
            else:
                faces = Faces.model_validate({"display": display, "mask": mask})
                yield from faces.images(people, faces.scene(expression=["neutral", "happy"]))

    return labelled(np.stack([list(column(display)) for display in displays], axis=1), displays)


def labelled(images: Float[np.ndarray, "row column y x"], names: Sequence[str]) -> Image.Image:
    """A grid of images with a name above each column."""
    grid = np.vstack([np.hstack(row) for row in images])
    sheet = Image.fromarray(np.uint8(255 * np.pad(grid, ((24, 0), (0, 0)))))
    for column, name in enumerate(names):
        middle = ((column + 0.5) * images.shape[-1], 12)
        ImageDraw.Draw(sheet).text(middle, name, fill=255, anchor="mm", font_size=15)
    return sheet


def keep(figure: Path, name: str) -> None:
    """Save a figure at the manual's width and with a palette, which is far smaller."""
    picture = Image.open(figure).convert("RGB")
    picture.thumbnail((WIDTH, picture.height))
    picture.quantize(256, Image.Quantize.FASTOCTREE).save(IMAGES / f"{name}.png", optimize=True)


def main() -> None:
    """Run every experiment, and keep its main figure."""
    stimulus_sheet().save(IMAGES / "stimuli.png", optimize=True)
    spread_sheet().save(IMAGES / "spread.png", optimize=True)
    expression_sheet().save(IMAGES / "expressions.png", optimize=True)
    mask_sheet().save(IMAGES / "masks.png", optimize=True)
    display_sheet(("none", *FACE_DISPLAYS)).save(IMAGES / "face_displays.png", optimize=True)
    display_sheet(get_args(GeneralDisplay)).save(IMAGES / "displays.png", optimize=True)
    for name, (experiment, figure) in MAIN_FIGURES.items():
        with tempfile.TemporaryDirectory() as folder:
            words = [*f"+experiment={experiment}".split(), f"hydra.run.dir={folder}", *sys.argv[1:]]
            subprocess.run([sys.executable, "-m", "cortex.run", *words], check=True)
            keep(Path(folder, "figures", f"{figure}.png"), name)


if __name__ == "__main__":
    main()
