"""A folder of image files as the stimulus."""

import math
import os
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import chain, islice
from pathlib import Path
from typing import Literal, NamedTuple, Self

import numpy as np
import pandas as pd
from pydantic import Field, field_validator, model_validator

from cortex.batching import read_ahead
from cortex.errors import UserError
from cortex.paths import sha256, stamp
from cortex.progress import track
from cortex.settings import expanded
from cortex.stimuli.files.folder_contents import choose_images, list_files
from cortex.stimuli.files.image_files import (
    BadImage,
    Fit,
    Picture,
    centred,
    cropped,
    image_shape,
    is_blank,
    read_image,
    resize,
    resized_shape,
)
from cortex.stimuli.files.image_formats import SUFFIXES, Shape, decoder_versions
from cortex.stimuli.files.manifest import read_manifest
from cortex.stimuli.masks import oval
from cortex.stimuli.matching import UnreachableMatch
from cortex.stimuli.presentation import Presented, Shown
from cortex.stimuli.sets import StimulusSet
from cortex.stimuli.sources import Rows, Source
from cortex.stimuli.stimulus import Photographs

GROUP_PIXELS = 15 * 128 * 128
# Beyond this a strip of an image would take gigabytes once its shorter side is enlarged.
MAX_ASPECT = 1000


class Listing(NamedTuple):
    """Paths relative to the folder, in natural order (2 before 10) or in a manifest's."""

    images: list[str]
    labels: pd.DataFrame  # a row for each image, with any of the columns of `manifest.LABELS`
    passed_over: list[str]


class Folder(Presented, Photographs):
    """Every image under `path`, or those that a manifest lists.

    `Presented` has the settings for displays, matching and masks, which leave padding alone.

    Attributes:
        background: The grey of padding and behind transparent pixels. With None, padding is black,
            and each image gets a background that shows what is drawn.
        path: The folder, or the manifest itself. A folder's own `manifest.csv` is found unasked.
        manifest: A table of the images and their labels, with paths that start from `path`.
        size: The shorter side after resizing, in pixels. None keeps the pixels as they are.
        fit: `crop` or `pad` brings every image to one shape. Nothing is ever stretched.
        on_error: Whether a file that cannot be used stops the run, or is skipped and listed.
    """

    may_be_faces = True

    background: float | None = Field(None, ge=0, le=1)  # type: ignore[assignment]
    path: Path
    manifest: Path | None = None
    size: int | None = Field(128, ge=32, le=4096)
    fit: Fit = "none"
    on_error: Literal["stop", "skip"] = "stop"

    @field_validator("path", "manifest", mode="before")
    @classmethod
    def _absolute(cls, path: object) -> Path | None:
        return None if path in ("", None) else expanded(path)

    @field_validator("path")
    @classmethod
    def _must_exist(cls, path: Path) -> Path:
        if not path.exists():
            raise ValueError(f"there is no folder at {path}")
        if path.suffix[1:].lower() in SUFFIXES and path.is_file():
            raise ValueError(f"{path} is one image. Give its folder, or a manifest")
        return path

    @model_validator(mode="after")
    def _one_manifest(self) -> Self:
        if self.manifest and not self.manifest.is_file():
            raise ValueError(f"there is no manifest at {self.manifest}")
        if self.manifest and self.path.is_file():
            raise ValueError("with a manifest, path is the folder that its paths start from")
        return self

    @cached_property
    def root(self) -> Path:
        """The folder that paths start from."""
        return self.path if self.path.is_dir() else self.path.parent

    @cached_property
    def listing(self) -> Listing:
        """The images, their labels and the other files. A sub-folder's name is an identity."""
        files = list_files(self.root)
        found = (self.root / name for name in files if name.lower() == "manifest.csv")
        if manifest := self.path if self.path.is_file() else self.manifest or next(found, None):
            images, labels = read_manifest(manifest, self.root, list(files))
        else:
            if not (images := choose_images(files)):
                raise UserError(
                    f"No images under {self.path}. These types are read: {', '.join(SUFFIXES)}."
                )
            folders = [printable(name.split("/")[0]) if "/" in name else "" for name in images]
            labels = pd.DataFrame({"identity": folders} if any(folders) else {}, range(len(images)))
        labels.index = pd.Index(map(printable, images), name="image")
        listed = set(images)
        return Listing(images, labels, [printable(name) for name in files if name not in listed])

    @cached_property
    def shapes(self) -> list[Shape | BadImage]:
        """Each image's shape as `read` gives it, or what is wrong with its header."""
        if self.fit == "none":
            return self._resized_shapes
        return [s if isinstance(s, BadImage) else self._frame for s in self._resized_shapes]

    def file(self, row: int) -> Path:
        """Where an image of the listing is."""
        return self.root / self.listing.images[row]

    def digest(self, row: int) -> str:
        """A hash of an image's file."""
        return _digest(self.file(row))

    def read(self, rows: Iterable[int], colour: bool = False) -> Iterator[Picture | BadImage]:
        """Yield these images of the listing in grey or RGB, decoding the next few meanwhile."""
        frame = None if self.fit == "none" else self._frame

        def decode(path: Path) -> Shown | BadImage:
            try:
                image = resize(read_image(path, self.background, colour), self.size, self.fit)
            except BadImage as fault:
                return fault
            if frame and self.fit == "crop" and is_blank(cropped(image, frame)):
                return BadImage(path, "it has no contrast in the part that fit=crop keeps")
            try:
                return self._framed(image, frame or (image.shape[0], image.shape[1]))
            except UnreachableMatch as error:
                return BadImage(path, error.reason)

        def groups() -> Iterator[list[Path]]:
            # Handing a thread one small file takes about as long as decoding it.
            for row in (rest := iter(rows)):
                shape = self.shapes[row]
                more = 0 if isinstance(shape, BadImage) else GROUP_PIXELS // math.prod(shape)
                yield [self.file(one) for one in (row, *islice(rest, more))]

        decoded = chain.from_iterable(read_ahead(lambda paths: list(map(decode, paths)), groups()))
        return (one if isinstance(one, BadImage) else one.tallied().image for one in decoded)

    def _framed(self, image: Picture, frame: Shape) -> Shown:
        background = self.background or 0.0
        framed = image if self.fit == "none" else centred(image, frame, background)
        if self.is_plain:
            return Shown(framed)
        opacity = centred(np.ones(image.shape[:2], np.float32), frame, 0.0)
        if self.mask == "oval":
            opacity *= oval(frame, self.mask_size)
        return self.present(framed, opacity, background, is_cut_out=False)

    def as_set(self) -> StimulusSet:
        """The images that are in the folder now."""
        return StimulusSet.of(_Files(self.replace()))

    def fingerprint(self) -> object:
        files = filter(Path.exists, map(self.file, range(len(self.listing.images))))
        stamps = list(map(stamp, files))
        return ascii(self.listing.images), np.array(stamps), decoder_versions()

    @cached_property
    def _resized_shapes(self) -> list[Shape | BadImage]:
        def shape(path: Path) -> Shape | BadImage:
            try:
                stored = image_shape(path)
            except BadImage as fault:
                return fault.with_traceback(None)
            if max(stored) > MAX_ASPECT * min(stored):
                return BadImage(path, f"one side is over {MAX_ASPECT:,} times the other")
            return resized_shape(stored, self.size, self.fit)

        rows = range(len(self.listing.images))
        return [shape(self.file(row)) for row in track(rows, len(rows), "reading headers")]

    @cached_property
    def _frame(self) -> Shape:
        """The one shape that `fit` gives."""
        if self.size:
            return self.size, self.size
        shapes = [shape for shape in self._resized_shapes if not isinstance(shape, BadImage)]
        height, width = map(max if self.fit == "pad" else min, zip(*shapes, strict=True))
        return height, width


class _Files(Source):
    has_lasting_names = True

    def __init__(self, folder: Folder) -> None:
        super().__init__(folder.listing.labels, folder.shapes)
        self.folder, self.passed_over = folder, folder.listing.passed_over
        self.skips_faults = folder.on_error == "skip"

    def read(self, rows: Rows, colour: bool) -> Iterator[Picture | BadImage]:
        return self.folder.read(rows.tolist(), colour)

    def content(self, rows: Rows) -> object:
        settings = self.folder.model_dump(exclude={"path", "manifest", "on_error"})
        files = [(self.shapes[row], self.folder.digest(row)) for row in rows.tolist()]
        return settings, ascii(files), decoder_versions()


def _digest(path: Path) -> str:
    try:
        return sha256(path)
    except OSError:
        return "unreadable"  # which decoding it will report


def printable(name: str) -> str:
    """A file name as text that any format can hold, even if it is not valid Unicode."""
    return os.fsencode(name).decode(errors="backslashreplace")
