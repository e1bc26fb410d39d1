"""`+experiment=extract`: features of a user's own images."""

import os
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr
from pydantic import field_validator

from cortex.errors import UserError
from cortex.model import HMAX
from cortex.model.encoding import padded_side, stream_c2
from cortex.progress import track
from cortex.stimuli import Folder
from cortex.stimuli.image_files import image_shape, resize
from cortex.studies.study import Study

EXAMPLES = 8


class Extract(Study):
    """Features of a folder of images

    The C2 vector of every image, labelled by its path.
    """

    no_pooling = "extract stops at C2, below the pooled units"

    stimulus: Folder

    @field_validator("stimulus", mode="before")
    @classmethod
    def _must_be_files(cls, stimulus: object) -> object:
        if not isinstance(stimulus, Folder):
            raise ValueError("extract reads image files, so give stimulus=folder stimulus.path=DIR")
        return stimulus

    def run(self) -> xr.Dataset:
        names, others = self.stimulus.listing
        limits = self.features.front_end()
        shapes = np.array(
            [self._shape(name, limits) for name in track(names, len(names), "checking")]
        )
        # Images that pad to one shape go together, so that batches are full.
        order = sorted(range(len(names)), key=lambda i: tuple(map(padded_side, shapes[i].tolist())))
        images = self.stimulus.read([names[index] for index in order])
        c2 = np.empty((len(names), self.model.s2.n_units), np.float32)
        vectors = stream_c2(self.model, images, pad=len(np.unique(shapes, axis=0)) > 1)
        for index, vector in zip(order, track(vectors, len(names), "encoding"), strict=True):
            c2[index] = vector

        shown = np.unique(np.linspace(0, len(names) - 1, EXAMPLES).astype(int))
        examples = [_thumbnail(image) for image in self.stimulus.read([names[i] for i in shown])]
        labels = np.array([_label(name) for name in names], object)
        return xr.Dataset(
            {
                "c2": (("image", "unit"), c2),
                "height": ("image", shapes[:, 0]),
                "width": ("image", shapes[:, 1]),
                "examples": (("example", "row", "col"), np.stack(examples)),
                "passed_over": ("other_file", np.array([_label(name) for name in others], str)),
            },
            {"image": labels, "unit": np.arange(c2.shape[1]), "example": labels[shown]},
            {
                "borders": self.model.s1.borders,
                "summary": f"Encoded {len(names):,} images into {c2.shape[1]:,} C2 units (`c2` "
                f"in results.nc). Hidden or non-image files passed over: {len(others):,}.",
            },
        )

    def table(self, results: xr.Dataset) -> pd.DataFrame:
        columns = results.assign(mean_c2=results["c2"].mean("unit"))
        return columns[["mean_c2", "height", "width"]].to_dataframe()

    def _shape(self, name: Path, limits: HMAX) -> tuple[int, int]:
        """Read from the header, so that a bad file stops the run before the long part."""
        path = self.stimulus.path / name
        shape = image_shape(path, self.stimulus.size)
        try:
            limits.check_shape(shape)
        except ValueError as error:
            raise UserError(f"{path}: {error} (stimulus.size sets the shorter side.)") from error
        return shape


def _label(name: Path) -> str:
    return os.fsencode(name.as_posix()).decode(errors="backslashreplace")


def _thumbnail(image: np.ndarray, side: int = 128) -> np.ndarray:
    """The whole image, centred on a white square."""
    small = resize(image, max(1, side * min(image.shape) // max(image.shape)))[:side, :side]
    pads = [((side - n) // 2, (side - n + 1) // 2) for n in small.shape]
    grey = np.clip(small / (np.abs(small).max() or 1), 0, 1)
    return np.round(255 * np.pad(grey, pads, constant_values=1)).astype(np.uint8)
