"""Pictures of the stimuli and of the model's layers, which need no run."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any, get_args

import numpy as np
from jaxtyping import Float
from PIL import Image, ImageDraw

from cortex.model import hmax1999
from cortex.report import draw_layers
from cortex.stimuli import Cars, Faces, Paperclips, Pyramids, Spikes
from cortex.stimuli.presentation import FACE_DISPLAYS, GeneralDisplay
from tools.results.pictures import as_image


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


def layer_sheet() -> Image.Image:
    """One face in each layer of HMAX."""
    (face,) = Faces().images(Faces().sample(np.random.default_rng(0), 1))
    return as_image(draw_layers(hmax1999(), face, band=0))


def labelled(images: Float[np.ndarray, "row column y x"], names: Sequence[str]) -> Image.Image:
    """A grid of images with a name above each column."""
    grid = np.vstack([np.hstack(row) for row in images])
    sheet = Image.fromarray(np.uint8(255 * np.pad(grid, ((24, 0), (0, 0)))))
    for column, name in enumerate(names):
        middle = ((column + 0.5) * images.shape[-1], 12)
        ImageDraw.Draw(sheet).text(middle, name, fill=255, anchor="mm", font_size=15)
    return sheet


SHEETS = {
    "stimuli": stimulus_sheet,
    "spread": spread_sheet,
    "expressions": expression_sheet,
    "layers": layer_sheet,
    "masks": mask_sheet,
    "face_displays": partial(display_sheet, ("none", *FACE_DISPLAYS)),
    "displays": partial(display_sheet, get_args(GeneralDisplay)),
}
