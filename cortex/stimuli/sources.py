"""Where the images of a `StimulusSet` come from."""

import abc
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from jaxtyping import ArrayLike, Int, Shaped

from cortex.errors import UserError
from cortex.model.hmax import without_palette
from cortex.stimuli.files.image_files import BadImage, Picture
from cortex.stimuli.files.image_formats import LUMA, Shape

Rows = Int[np.ndarray, " image"]


class Source(abc.ABC):
    """Images by row, with their `labels` and `shapes`. A bad one stops a run, or is skipped."""

    skips_faults = False
    # Whether an image keeps its name when others come and go, as a file does.
    has_lasting_names = False
    # Whether the first image has to wait for the renderer to compile.
    is_rendered = False
    passed_over: Sequence[str] = ()

    def __init__(self, labels: pd.DataFrame, shapes: Sequence[Shape | BadImage]) -> None:
        self.labels, self.shapes = labels, shapes
        # Those that show in a header are known now, and the others join them on decoding.
        self.faults = {row: one for row, one in enumerate(shapes) if isinstance(one, BadImage)}

    @abc.abstractmethod
    def read(self, rows: Rows, colour: bool) -> Iterator[Picture | BadImage]:
        """These images in order, in grey or RGB, with values from 0 to 1."""

    @abc.abstractmethod
    def content(self, rows: Rows) -> object:
        """Everything that decides these images, for cache keys."""


class Arrays(Source):
    """Images in memory. Unsigned integers are scaled so that their type's largest value is 1."""

    def __init__(self, images: Sequence[Shaped[ArrayLike, "..."]], labels: pd.DataFrame) -> None:
        self.images = [np.asarray(without_palette(image)) for image in images]
        if not self.images:
            raise UserError("There are no images.")
        for name, image in zip(labels.index, self.images, strict=True):
            if image.ndim < 2 or image.shape[2:] not in ((), (3,)):
                raise UserError(
                    f"Image {name} has shape {image.shape}. Give (height, width) for grey, or "
                    "(height, width, 3) for colour."
                )
            if not np.isfinite(image).all():
                raise UserError(f"Image {name} holds NaN or infinity. Replace them with a grey.")
            if image.dtype.kind != "u" and (image.min() < -0.5 or image.max() > 1.5):
                raise UserError(
                    f"Image {name} runs from {image.min():g} to {image.max():g}. Scale it to run "
                    "from 0 to 1, or give it as uint8."
                )
        super().__init__(labels, [(image.shape[0], image.shape[1]) for image in self.images])

    def read(self, rows: Rows, colour: bool) -> Iterator[Picture]:
        for image in self.content(rows):
            white = np.iinfo(image.dtype).max if image.dtype.kind == "u" else 1
            yield with_channels(image.astype(np.float32) / white, colour)

    def content(self, rows: Rows) -> list[np.ndarray]:
        return [self.images[row] for row in rows]


def with_channels(image: Picture, colour: bool) -> Picture:
    """The image in RGB, or in grey."""
    if image.ndim == 2:
        return image[..., None].repeat(3, axis=-1) if colour else image
    return image if colour else image @ LUMA
