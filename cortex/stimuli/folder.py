"""A folder of image files as the stimulus."""

import os
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
from jaxtyping import Float
from natsort import natsorted, ns
from pydantic import Field, field_validator

from cortex.batching import read_ahead
from cortex.errors import UserError
from cortex.stimuli.image_files import read_image
from cortex.stimuli.stimulus import Stimulus

SUFFIXES = (
    "bmp",
    "gif",
    "jfif",
    "jpeg",
    "jpg",
    "pbm",
    "pgm",
    "png",
    "pnm",
    "ppm",
    "tif",
    "tiff",
    "webp",
)


class Listing(NamedTuple):
    """The files under a folder, relative to it and in natural order (2 before 10)."""

    images: list[Path]
    passed_over: list[Path]


class Folder(Stimulus):
    """Every image under `path`, its shorter side resized to `size`. Nothing is cropped.

    Transparent pixels show the `background` grey.
    """

    path: Path
    size: int | None = Field(128, ge=32, le=4096)

    @field_validator("path", mode="before")
    @classmethod
    def _must_exist(cls, path: object) -> Path:
        folder = Path(str(path)).expanduser()
        if path in ("", None) or not folder.is_dir():
            raise ValueError(f"there is no folder at {folder.absolute()}")
        return folder.resolve()

    @cached_property
    def listing(self) -> Listing:
        """The images, and the other files. Hidden files and folders never count as images."""
        images: list[Path] = []
        others: list[Path] = []
        for name in natsorted(_walk(self.path, ()), alg=ns.PATH | ns.IGNORECASE):
            name = name.relative_to(self.path)
            hidden = any(part.startswith(".") or part == "__MACOSX" for part in name.parts)
            (others if hidden or name.suffix[1:].lower() not in SUFFIXES else images).append(name)
        if not images:
            raise UserError(
                f"No images under {self.path}. These types are read: {', '.join(SUFFIXES)}."
            )
        return Listing(images, others)

    def read(self, names: Sequence[Path]) -> Iterator[Float[np.ndarray, "row col"]]:
        """Yield the named images in order, decoding the next few meanwhile."""
        return read_ahead(
            lambda name: read_image(self.path / name, self.size, self.background), names
        )

    def examples(self, rng: np.random.Generator, n: int) -> Iterator[Float[np.ndarray, "row col"]]:
        images = self.listing.images
        return self.read([images[index] for index in np.sort(rng.permutation(len(images))[:n])])

    def fingerprint(self) -> object:
        stats = ((name, (self.path / name).stat()) for name in self.listing.images)
        return [(ascii(name), s.st_size, s.st_mtime_ns, s.st_ctime_ns) for name, s in stats]


def _walk(folder: Path, above: tuple[Path, ...]) -> Iterator[Path]:
    """Files at any depth. Links to folders are followed, except back into the path taken."""
    if folder.resolve() in above:
        return
    for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
        if entry.is_dir():
            yield from _walk(Path(entry.path), (*above, folder.resolve()))
        else:
            yield Path(entry.path)
