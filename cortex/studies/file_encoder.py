"""From image files to layers' responses, a block at a time and through the cache."""

import hashlib
import zlib
from collections.abc import Iterator, Sequence
from functools import lru_cache, partial

import numpy as np
import pandas as pd
import xarray as xr
from jaxtyping import Int, UInt8

from cortex.errors import UserError
from cortex.model import HMAX
from cortex.model.encoding import Layer, padded_side, stream_layers
from cortex.progress import track
from cortex.stimuli import Folder
from cortex.stimuli.folder import Selection
from cortex.stimuli.image_files import BadImage, Grey, Shape, centred, resize
from cortex.stimuli.image_formats import decoder_versions
from cortex.store import Cache
from cortex.store.pictures import eight_bit
from cortex.studies.results import further_tables

# The average block. An interrupted run loses at most twice this much work.
BLOCK_PIXELS = 512 * 128 * 128
FAULTS_NAMED = 10

Rows = Int[np.ndarray, " image"]


class FileEncoder:
    """A folder's images that suit `front_end`. Bad files stop the run or go into `skipped`.

    Headers are all checked first, so that most faults show before the long part.
    """

    def __init__(self, folder: Folder, front_end: HMAX, cache: Cache) -> None:
        self.folder, self.cache = folder, cache
        self.skipped: dict[int, BadImage] = {}
        self.shapes: dict[int, Shape] = {}
        shape_problem = lru_cache(front_end.shape_problem)
        for row, shape in enumerate(folder.shapes):
            if isinstance(shape, BadImage):
                self.skipped[row] = shape
            elif problem := shape_problem(shape):
                self.skipped[row] = BadImage(folder.file(row), f"at this stimulus.size {problem}")
            else:
                self.shapes[row] = shape
        self._settle_faults()
        self.mixed = len(set(self.shapes.values())) > 1

    @property
    def rows(self) -> Rows:
        """The rows of the listing with which nothing has been found wrong."""
        return np.array([row for row in self.shapes if row not in self.skipped], int)

    def selection(self) -> Selection:
        """The images whose headers are sound, to learn features from."""
        return Selection(folder=self.folder, rows=tuple(self.shapes))

    def shape(self, layers: Sequence[Layer]) -> Shape:
        """The shape of the images, of which only C2 can do without having one."""
        (first, shape), *rest = self.shapes.items()
        if self.mixed and (needy := [name for name in layers if name != "c2"]):
            row, other = next(pair for pair in rest if pair[1] != shape)
            names = self.folder.listing.labels.index
            raise UserError(
                f"Layer {needy[-1]} needs images of one shape, but {names[first]} is {shape[0]} x "
                f"{shape[1]} and {names[row]} is {other[0]} x {other[1]}. Add stimulus.fit=crop, "
                "or stimulus.fit=pad to keep whole images, though the padding's edge changes C2."
            )
        return shape

    def blocks(
        self, model: HMAX, layers: tuple[Layer, ...], rows: Rows, inverted: bool = False
    ) -> Iterator[tuple[Rows, np.ndarray]]:
        """Yield the rows that could be decoded, in order, and their layers as flat vectors."""
        settings = self.folder.model_dump(include={"size", "fit", "background"})
        key = (model, layers, inverted, settings, self.mixed, decoder_versions())

        def encode(block: list[int]) -> np.ndarray:
            # Images that pad to one shape go together, so that batches are full.
            order = sorted(block, key=lambda row: tuple(map(padded_side, self.shapes[row])))
            images = (image[::-1, ::-1] if inverted else image for image in self._images(order))
            by_row = dict(zip(order, stream_layers(model, images, layers, self.mixed), strict=True))
            return np.array([by_row[row] for row in block])

        def fetch(block: list[int]) -> np.ndarray:
            content = repr([(self.shapes[row], self._digest(row)) for row in block])
            return self.cache.fetch((key, content), partial(encode, block))

        for block in self._split(rows):
            try:
                vectors = fetch(block)
            except BadImage:
                read = zip(block, self.folder.read(block), strict=True)
                self.skipped |= {row: image for row, image in read if isinstance(image, BadImage)}
                if not (block := [row for row in block if row not in self.skipped]):
                    continue
                vectors = fetch(block)
            yield np.array(block), vectors
        # Only now, so that a run left alone has done all it could and can name every fault.
        self._settle_faults()

    def vectors(
        self, model: HMAX, layers: tuple[Layer, ...], rows: Rows, inverted: bool = False
    ) -> tuple[Rows, np.ndarray]:
        """All of `blocks` at once."""
        found, vectors = zip(*self.blocks(model, layers, rows, inverted), strict=True)
        return np.concatenate(found), np.concatenate(vectors)

    def skip(self, reasons: dict[int, str]) -> None:
        """Leave out rows that another process could not decode."""
        self.skipped |= {row: BadImage(self.folder.file(row), why) for row, why in reasons.items()}

    def labels(self, rows: Rows) -> pd.DataFrame:
        """These rows' labels, indexed by path."""
        return self.folder.listing.labels.iloc[rows]

    def examples(self, rows: Rows, side: int = 128) -> xr.Dataset:
        """Whole images to show, each centred on a white square."""
        small = [resize(image, side, "pad") for image in self._images(rows.tolist())]
        grey = (np.clip(image / (image.max() or 1), 0, 1) for image in small)
        squares = [centred(image, (side, side), 1) for image in grey]
        return examples(eight_bit(np.reshape(squares, (-1, side, side))), self.labels(rows).index)

    def left_out(self) -> xr.Dataset:
        """The files that were passed over, and the images that were skipped with the reasons."""
        rows = sorted(self.skipped)
        return xr.Dataset(
            {
                "passed_over": ("other_file", np.array(self.folder.listing.passed_over, str)),
                "skipped": ("skipped_file", np.array(self.folder.listing.labels.index[rows], str)),
                "reason": ("skipped_file", np.array([self.skipped[r].reason for r in rows], str)),
            }
        )

    def _split(self, rows: Rows) -> Iterator[list[int]]:
        """Names decide where blocks end, so adding or removing a file changes only its own."""
        block, total = [], 0.0
        for row in track(rows.tolist(), len(rows), "encoding"):
            share = max(self.shapes[row][0] * self.shapes[row][1], 128 * 128) / BLOCK_PIXELS
            block.append(row)
            total += share
            if (
                total > 2
                or zlib.crc32(ascii(self.folder.listing.images[row]).encode()) < share * 2**32
            ):
                yield block
                block, total = [], 0.0
        if block:
            yield block

    def _digest(self, row: int) -> str:
        return hashlib.sha256(self.folder.file(row).read_bytes()).hexdigest()

    def _images(self, rows: list[int]) -> Iterator[Grey]:
        for image in self.folder.read(rows):
            if isinstance(image, BadImage):
                raise image
            yield image

    def _settle_faults(self) -> None:
        faults = [str(self.skipped[row]) for row in sorted(self.skipped)]
        if len(faults) > FAULTS_NAMED:
            faults[FAULTS_NAMED:] = [f"{len(faults) - FAULTS_NAMED:,} more cannot be used."]
        if faults and not len(self.rows):
            raise UserError("\n".join([*faults, "That leaves no image."]))
        if faults and self.folder.on_error == "stop":
            advice = "Repair or remove, or add stimulus.on_error=skip. Finished work is cached."
            raise UserError("\n".join([*faults, advice]))


def evenly(total: int, n: int) -> Int[np.ndarray, " index"]:
    """Up to `n` indices from the first to the last."""
    return np.unique(np.linspace(0, total - 1, min(n, total)).astype(int))


def examples(pictures: UInt8[np.ndarray, "example row col"], names: Sequence[str]) -> xr.Dataset:
    """Named pictures, for a report's first figure."""
    labels = {"example": np.array(names, object)}
    return xr.Dataset({"examples": (("example", "row", "col"), pictures)}, labels)


def describe_left_out(results: xr.Dataset, summary: str) -> dict[str, str]:
    """The attributes `summary` and `tables`, with what `left_out` lists."""
    skipped = results[["skipped", "reason"]].to_dataframe()
    words = f"{summary} Other files passed over: {results.sizes['other_file']:,}."
    if len(skipped):
        names = ", ".join(skipped["skipped"][:FAULTS_NAMED])
        more = ", ..." if len(skipped) > FAULTS_NAMED else ""
        words += f" Images skipped: {len(skipped):,} ({names}{more})."
    tables = {"Skipped images": skipped.reset_index(drop=True)} if len(skipped) else {}
    return {"summary": words, "tables": further_tables(tables)}
