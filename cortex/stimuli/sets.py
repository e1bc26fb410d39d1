"""One kind of labelled set of images, whether they are rendered, in files or in arrays."""

import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from itertools import groupby
from typing import Any, Self

import numpy as np
import pandas as pd
from jaxtyping import ArrayLike, Shaped

from cortex.errors import UserError
from cortex.stimuli.files.image_files import BadImage, Picture
from cortex.stimuli.files.image_formats import Shape
from cortex.stimuli.sources import Arrays, Rows, Source
from cortex.stimuli.transforms import Transform

# The average block of files. An interrupted run loses at most twice this much work.
BLOCK_PIXELS = 512 * 128 * 128
FAULTS_NAMED = 10


@dataclass(frozen=True, eq=False, repr=False)
class StimulusSet:
    """Images with a table of labels. None is drawn or read until it is needed.

    Make one with `from_arrays`, `Folder.as_set` or `ObjectClass.as_set`, and iterate over it for
    the grey images.

    Attributes:
        source: Where the images come from: arrays, files or the renderer.
        rows: Each image's row in the source.
        chain: Which of the `chains` each image goes through.
        chains: Sequences of transforms, as `map` made them.
        unsuited: The rows that `suited_to` found unusable. A selection keeps these, so that it is
            encoded as the whole would be.
        mixed_shapes: Whether `suited_to` found images of several shapes.

    Examples:
        >>> from cortex.stimuli import invert, upright
        >>> ramps = StimulusSet.from_arrays(np.linspace(0, 1, 8).reshape(2, 2, 2), identity="AB")
        >>> ramps.map(upright, invert).labels["transform"].tolist()
        ['upright', 'invert', 'upright', 'invert']
    """

    source: Source
    rows: Rows
    chain: Rows
    chains: tuple[tuple[Transform, ...], ...] = ((),)
    unsuited: Mapping[int, BadImage] = field(default_factory=dict)
    mixed_shapes: bool = False

    @classmethod
    def of(cls, source: Source) -> Self:
        """All of a source's images."""
        return cls(source, np.arange(len(source.labels)), np.zeros(len(source.labels), int))

    @classmethod
    def from_arrays(cls, images: Sequence[Shaped[ArrayLike, "..."]] | Any, **labels: Any) -> Self:
        """Grey or RGB images, as floats from 0 to 1 or as unsigned integers.

        Each label has a value for every image. Experiments know `identity`, `view` and `light`.
        """
        if wrong := [name for name, values in labels.items() if len(values) != len(images)]:
            raise UserError(f"{wrong[0]} must have a value for each of the {len(images)} images.")
        names = pd.Index(map(str, range(len(images))), name="image")
        table = pd.DataFrame({name: list(values) for name, values in labels.items()}, names)
        return cls.of(
            Arrays(images, table.astype({"identity": str} if "identity" in table else {}))
        )

    def __len__(self) -> int:
        return len(self.rows)

    def __repr__(self) -> str:
        return f"<StimulusSet of {len(self):,} images>"

    def __iter__(self) -> Iterator[Picture]:
        for image in self.read():
            if not isinstance(image, BadImage):
                yield image
            elif not self.source.skips_faults:
                raise image
        self.report_faults()

    @cached_property
    def labels(self) -> pd.DataFrame:
        """A row for each image, indexed by its name."""
        labels = self.source.labels.iloc[self.rows]
        if len(self.chains) == 1:
            return labels
        names = np.array([" ".join(map(_name, chain)) for chain in self.chains], object)[self.chain]
        index = pd.Index(labels.index.astype(str) + " " + names, name="image")
        return labels.assign(transform=names).set_index(index)

    @property
    def shapes(self) -> list[Any]:
        """Each image's height and width, or what is wrong with its header."""
        return [self.source.shapes[row] for row in self.rows.tolist()]

    def select(self, which: Any) -> Self:
        """Some of the images, by their positions, a slice or a mask."""
        if not isinstance(which, slice):
            which = np.ravel(which) if np.size(which) else []
        return replace(self, rows=self.rows[which], chain=self.chain[which])

    def map(self, *transforms: Transform) -> Self:
        """Every image after each of the transforms in turn, drawn or read only once.

        A transform is a function from an image to another of the same shape.
        """
        n = len(transforms)
        chains = tuple((*chain, transform) for chain in self.chains for transform in transforms)
        chain = (n * self.chain[:, None] + np.arange(n)).ravel()
        return replace(self, rows=self.rows.repeat(n), chain=chain, chains=chains)

    def examples(self, rng: np.random.Generator, n: int) -> Self:
        """Up to `n` of the images, chosen at random and then put in order."""
        chosen = rng.permutation(len(self))[:n]
        return self.select(chosen[np.argsort(self.rows[chosen], kind="stable")])

    def fingerprint(self) -> object:
        """The images' content, for cache keys. A plain function as a transform has none."""
        return self.source.content(self.rows), self.chain, self.chains

    def read(self, colour: bool = False) -> Iterator[Picture | BadImage]:
        """Each image in grey or RGB, or what is wrong with it."""
        runs = groupby(zip(self.rows.tolist(), self.chain.tolist(), strict=True), lambda x: x[0])
        originals = self.source.read(self.rows[np.diff(self.rows, prepend=-1) != 0], colour)
        for original, (row, versions) in zip(originals, runs, strict=True):
            if isinstance(original, BadImage):
                self.source.faults[row] = original
                yield from (original for _ in versions)
            else:
                yield from (_transformed(original, self.chains[chain]) for _, chain in versions)

    def blocks(self) -> Iterator[Self]:
        """The set in parts that fit in memory.

        Files' names decide where those end, so that adding or removing one changes only its own.
        """
        names, start, total = self.source.labels.index.to_numpy(), 0, 0.0
        lasts = np.flatnonzero(np.diff(self.rows, append=-1))
        for last, shape in zip(lasts.tolist(), self.select(lasts).shapes, strict=True):
            share = max(shape[0] * shape[1], 128 * 128) / BLOCK_PIXELS
            total += share
            draw = zlib.crc32(ascii(names[self.rows[last]]).encode()) / 2**32
            if total >= 2 or (self.source.has_lasting_names and draw < share) or last == lasts[-1]:
                yield self.select(slice(start, last + 1))
                start, total = last + 1, 0.0

    def suited_to(self, shape_problem: Callable[[Shape], str | None]) -> Self:
        """The images that have no known fault, and a shape that an encoder takes."""
        problem, unsuited = cache(shape_problem), dict(self.unsuited)
        for row, shape in zip(self.rows.tolist(), self.shapes, strict=True):
            if not isinstance(shape, BadImage) and (why := problem(shape)):
                name = self.source.labels.index[row]
                unsuited[row] = BadImage(name, f"at this stimulus.size {why}")
        checked = replace(self, unsuited=unsuited)
        checked.report_faults()
        usable = checked.without_faults()
        return replace(usable, mixed_shapes=self.mixed_shapes or len(set(usable.shapes)) > 1)

    @property
    def faults(self) -> dict[int, BadImage]:
        """What has been found wrong so far, by row of the source."""
        return dict(sorted({**self.source.faults, **self.unsuited}.items()))

    def without_faults(self) -> Self:
        """The images with which nothing has been found wrong."""
        return self.select(~np.isin(self.rows, list(self.faults)))

    def report_faults(self) -> None:
        """Stop and name the images that cannot be used, unless they may be skipped."""
        if not (faults := self.faults) or not (own := np.intersect1d(self.rows, [*faults])).size:
            return
        lines = [str(faults[row]) for row in own[:FAULTS_NAMED]]
        if len(own) > FAULTS_NAMED:
            lines.append(f"{len(own) - FAULTS_NAMED:,} more cannot be used.")
        if len(faults) == len(self.source.labels):
            raise UserError("\n".join([*lines, "That leaves no image."]))
        if not self.source.skips_faults:
            advice = "Repair or remove, or add stimulus.on_error=skip. Finished work is cached."
            raise UserError("\n".join([*lines, advice] if self.source.has_lasting_names else lines))


def _name(transform: Transform) -> str:
    return getattr(transform, "__name__", type(transform).__name__.lower())


def _transformed(original: Picture, chain: tuple[Transform, ...]) -> Picture:
    image = original
    for transform in chain:
        # A copy, since a user's transform may write into an image that the next one needs too.
        image = np.asarray(transform(image.copy()), np.float32)
        if image.shape != original.shape:
            raise UserError(
                f"The transform {_name(transform)} turned an image of shape {original.shape} into "
                f"one of {image.shape}. It must keep the shape."
            )
    return image
