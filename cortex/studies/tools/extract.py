"""`+experiment=extract`: features of a user's own images."""

import shutil
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Annotated, Any, Self

import numpy as np
import pandas as pd
import xarray as xr
from jaxtyping import Float
from pydantic import BeforeValidator, Field, field_validator, model_validator

from cortex.encoders import HMAXEncoder
from cortex.encoders.representation import layout_of, stream_features
from cortex.errors import UserError
from cortex.settings import TARGET, listed, unchecked
from cortex.stimuli import Folder, StimulusSet
from cortex.stimuli.files.image_files import BadImage
from cortex.stimuli.stimulus import Photographs
from cortex.store.explanation import Explanation
from cortex.store.exports import Format, check_export, export
from cortex.store.features import (
    Block,
    Layout,
    layer_columns,
    read_features,
    widths,
    write_features,
)
from cortex.store.files import partial_path, read_dataset, write_dataset
from cortex.studies.parts.datasets import evenly, with_examples
from cortex.studies.study import Defaults, Plates, Study
from cortex.studies.tools import explanations
from cortex.studies.tools.layers import Layers

EXAMPLES = 8
PREVIEW = 512  # rows and columns


class Extract(Study):
    """Features of a folder of images

    Every image's responses, labelled by its path.

    Attributes:
        stimulus: The folder of images, or a `StimulusSet`.
        layers: The layers to save. By default it is the encoder's output.
        formats: The file formats to write besides `results.nc`.
        n_shards: Into how many parts the images are divided, for separate jobs.
        shard: The part, from 0, that this job does alone. None is all of them.
    """

    no_pooling = "extract stops at the features, below the pooled units"

    stimulus: Photographs
    layers: Layers
    formats: Annotated[frozenset[Format], BeforeValidator(listed)] = frozenset()
    n_shards: int = Field(1, ge=1, le=10_000)
    shard: Annotated[int, Field(ge=0)] | None = None

    @classmethod
    def groups(cls, given: Defaults) -> Defaults:
        return {"stimulus": {TARGET: Folder}}

    @classmethod
    def defaults(cls, stimulus: Any, features: Any, given: Defaults) -> Defaults:
        return {"layers": (features.output,)}

    @field_validator("stimulus", mode="before")
    @classmethod
    def _must_be_files(cls, stimulus: object) -> object:
        if not isinstance(unchecked(stimulus), Photographs):
            raise ValueError("extract reads image files, so give stimulus=folder stimulus.path=DIR")
        return stimulus

    @model_validator(mode="after")
    def _shard_exists(self) -> Self:
        if self.shard is not None and self.shard >= self.n_shards:
            raise ValueError(f"shard ({self.shard}) must be below n_shards ({self.n_shards})")
        return self

    @cached_property
    def layout(self) -> Layout:
        return layout_of(self.encoder, self.photographs, self.layers)

    def run(self) -> xr.Dataset:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "results.nc")
            write_dataset(self.replace(formats=()).write(path.parent), path)
            return read_dataset(path)

    def write(self, folder: Path) -> xr.Dataset:
        """Stream the features into `results.nc`, and return what goes with them."""
        images = self.photographs
        if self.n_shards > len(images):
            raise UserError(f"n_shards ({self.n_shards}) exceeds the {len(images)} images.")
        self._check_room(folder, images.labels)
        if self.shard is not None:
            images = images.select(np.array_split(range(len(images)), self.n_shards)[self.shard])
        blocks = stream_features(self.encoder, images, self.layers, self.cache)
        return self._write(folder, images, (vectors for _, vectors in blocks))

    def merge(self, shards: Sequence[Path], folder: Path) -> xr.Dataset:
        """As `write`, from the `results.nc` of every shard in order."""
        source, encoded = self.photographs.source, []
        for path in shards:
            with xr.open_dataset(path, engine="h5netcdf") as part:
                encoded += part["image"].values.tolist()
                for name, why in zip(part["skipped"].values, part["reason"].values, strict=True):
                    source.faults[source.labels.index.get_loc(name)] = BadImage(name, why)
        if encoded != self.photographs.without_faults().labels.index.tolist():
            raise UserError("The folder changed while the shards ran. Run them again.")
        blocks = (block for path in shards for block in read_features(path, self.layout))
        return self._write(folder, self.photographs, blocks)

    def explain(self, results: xr.Dataset) -> Explanation:
        return explanations.extract(self, results)

    @staticmethod
    def draw(results: xr.Dataset) -> Plates:
        from cortex.studies.tools.extract_figures import figures

        return figures(results)

    def table(self, results: xr.Dataset) -> pd.DataFrame:
        means = [f"mean_{layer}" for layer in reversed(self.layers)]
        return results[[*means, "height", "width"]].to_dataframe()

    def _check_room(self, folder: Path, labels: pd.DataFrame) -> None:
        needed = 4 * len(labels) * sum(widths(self.layout).values())
        needed += sum(check_export(kind, self.layout, labels) for kind in sorted(self.formats))
        if needed > (free := shutil.disk_usage(folder).free):
            raise UserError(
                f"The features need {needed / 1e9:.2g} GB, and the disk has {free / 1e9:.2g} GB "
                "free. Make room, or set hydra.run.dir."
            )

    def _write(self, folder: Path, images: StimulusSet, blocks: Iterable[Block]) -> xr.Dataset:
        path, columns = partial_path(folder / "results.nc"), layer_columns(self.layout)
        top = columns[self.layers[-1]]
        step = -(-len(images) // PREVIEW)
        units = slice(top.start, top.stop, -(-(top.stop - top.start) // PREVIEW))
        means, preview = [], []

        def watched() -> Iterator[Block]:
            # It starts with no images, since a shard's may all be damaged.
            done, empty = 0, np.empty((0, top.stop), np.float32)
            for block in chain([empty], blocks):
                means.append([block[:, own].mean(axis=1) for own in columns.values()])
                preview.append(block[-done % step :: step, units].copy())
                done += len(block)
                yield block

        write_features(path, self.layout, watched())
        images = images.without_faults()
        for kind in sorted(self.formats) if self.shard is None else ():
            export(kind, folder, self.layout, read_features(path, self.layout), images.labels)

        results = self._describe(images, np.hstack(means)).assign(
            preview=xr.DataArray(
                np.vstack(preview),
                {
                    "preview_image": np.arange(0, len(images), step),
                    "preview_unit": np.arange(0, top.stop - top.start, units.step),
                },
            )
        )
        if "unit" in (output := self.layout.get(self.features.output, {})):
            results["unit"] = np.arange(output["unit"])
        summary = f"Encoded {len(images):,} images. results.nc holds {', '.join(self.layout)}."
        if self.shard is not None:
            summary = f"Shard {self.shard} alone, of n_shards={self.n_shards}. {summary}"
        if isinstance(self.encoder, HMAXEncoder):
            results.attrs["borders"] = self.model.s1.borders
        shown = images.select(evenly(len(images), EXAMPLES))
        return with_examples(results, shown, summary).assign_attrs(top=self.layers[-1])

    def _describe(self, images: StimulusSet, means: Float[np.ndarray, "layer image"]) -> xr.Dataset:
        height, width = np.array(images.shapes, int).reshape(-1, 2).T
        columns = {f"mean_{layer}": mean for layer, mean in zip(self.layers, means, strict=True)}
        table = images.labels.assign(height=height, width=width, **columns)
        return xr.Dataset.from_dataframe(table).set_coords(list(images.labels))
