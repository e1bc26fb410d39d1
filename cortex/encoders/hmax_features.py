"""The kinds of S2 feature, and how those with patches come by them."""

import abc
import json
from collections.abc import Sequence
from typing import Annotated, ClassVar

import numpy as np
import xarray as xr
from jaxtyping import ArrayLike, Float
from pydantic import Field, field_validator

from cortex.encoders.encoder import Examples
from cortex.encoders.hmax_variant import C1_SETTINGS, Bands, FilterKind, HMAXFeatures, Pools
from cortex.errors import UserError
from cortex.model import HMAX, cluster_patches, hmax1999, sample_patches, serre2007
from cortex.model.encoding import stream_c1
from cortex.model.presets import BANDS_2007
from cortex.model.s1 import Borders
from cortex.seeds import random_stream
from cortex.settings import ExistingFile, ExistingFolder
from cortex.stimuli import Folder, StimulusSet, invert, upright
from cortex.stimuli.natural import natural_photographs
from cortex.store import Cache
from cortex.store.dictionaries import (
    MAX_PATCH_SIZE,
    MAX_PATCHES,
    Patches,
    c1_settings_of,
    dictionary_dataset,
    read_dictionary,
)


class Hardwired(HMAXFeatures):
    """The fixed features of the 1999 model: 256, or the fourth power of `n_orientations`."""

    @property
    def n_units(self) -> int:
        return self.front_end().s2.n_units

    def front_end(self, borders: Borders = "zero") -> HMAX:
        return hmax1999(borders, **self.parts())

    def intact_model(self, examples: Examples, seed: int, cache: Cache) -> HMAX:
        return self.front_end(self.borders_for(examples))


class PatchFeatures(HMAXFeatures):
    """Features that are stored patches of C1.

    Attributes:
        n_patches: How many to learn.
        dictionary: The `dictionary.nc` of an earlier run, or a MATLAB file, to use in their place.
    """

    preset: ClassVar[str]
    n_patches: int = Field(ge=1, le=MAX_PATCHES)
    dictionary: ExistingFile | None = None

    @property
    def n_units(self) -> int:
        return sum(map(len, self.saved())) or self.n_patches

    def fingerprint(self) -> object:
        return self.saved()

    def saved(self) -> Patches:
        """The dictionary's patches, or none if there is no dictionary."""
        if not self.dictionary:
            return []
        patches, made_with = (
            read_dictionary(self.dictionary, self.preset),
            c1_settings_of(self.dictionary),
        )
        if made_with not in ("", self._c1_settings) or patches[0].shape[1] != self.n_orientations:
            made_with = made_with or f"features.n_orientations={patches[0].shape[1]}"
            raise UserError(f"{self.dictionary} was made with {made_with}. Give the same.")
        return patches

    def as_dictionary(self, patches: Sequence[Float[ArrayLike, "..."]]) -> xr.Dataset:
        """The model's patches as `dictionary.nc` holds them."""
        return dictionary_dataset(patches, self.preset, self._c1_settings)

    @property
    def _c1_settings(self) -> str:
        """The changes to S1 and C1, as they are typed."""
        changes = {name: v for name, v in self.changes().items() if name in C1_SETTINGS}
        typed = {
            name: json.dumps(v, separators=(",", ":")).strip('"') for name, v in changes.items()
        }
        return " ".join(f"features.{name}={value}" for name, value in typed.items())

    @abc.abstractmethod
    def with_patches(self, patches: Patches, borders: Borders) -> HMAX:
        """The intact model with these patches."""

    def front_end(self, borders: Borders = "zero") -> HMAX:
        return self.with_patches([np.zeros((1, self.n_orientations, 1, 1))], borders)


class Learned(PatchFeatures):
    """The 1999 C1, with S2 patches clustered from the stimulus class (Rosen, section 3.1.7).

    Attributes:
        patch_size: The side of each patch, in C1 cells.
        n_images: How many images of the stimulus the patches are clustered from.
    """

    preset = "hmax1999"
    learns_from_stimulus = True

    n_patches: int = Field(256, ge=1, le=4096)
    patch_size: int = Field(5, ge=1, le=16)
    n_images: int = Field(64, ge=1, le=2000)

    def with_patches(self, patches: Patches, borders: Borders) -> HMAX:
        return hmax1999(borders, patches, **self.parts())

    def intact_model(self, examples: Examples, seed: int, cache: Cache) -> HMAX:
        borders = self.borders_for(examples)
        # A stream of its own, so no rendered training identity is ever tested.
        rng = random_stream(seed, "dictionary")
        images = examples.examples(rng, self.n_images)

        def learn() -> Float[np.ndarray, "patch orientation k k"]:
            c1 = stream_c1(self.front_end(borders), images, pad=True)
            maps = [band for bands in c1 for band in bands]
            return cluster_patches(rng, maps, self.n_patches, self.patch_size)

        key = (self, borders, images, seed)
        return self.with_patches(self.saved() or [cache.fetch(key, learn)], borders)


class SampledPatches(PatchFeatures):
    """The 2007 model, with patches cut at random from the second band, or the only one.

    Attributes:
        patch_sizes: The sides of the patches, in C1 cells. Each has an equal share of them.
    """

    preset = "serre2007"
    filters: FilterKind = "gabors"
    bands: Bands = tuple(band.sizes for band in BANDS_2007)
    pools: Pools = tuple(band.pool for band in BANDS_2007)
    patch_sizes: tuple[Annotated[int, Field(ge=1, le=MAX_PATCH_SIZE)], ...] = Field(
        (4, 8, 12, 16), min_length=1
    )

    @field_validator("patch_sizes")
    @classmethod
    def _each_once(cls, sizes: tuple[int, ...]) -> tuple[int, ...]:
        if len(set(sizes)) < len(sizes):
            raise ValueError("it lists a size twice")
        return sizes

    @abc.abstractmethod
    def sources(self, examples: Examples, rng: np.random.Generator) -> StimulusSet:
        """The images that the patches are cut from."""

    def with_patches(self, patches: Patches, borders: Borders) -> HMAX:
        return serre2007(patches, borders, **self.parts())

    def borders_for(self, examples: Examples) -> Borders:
        return self.borders or "inside"

    def intact_model(self, examples: Examples, seed: int, cache: Cache) -> HMAX:
        patches = self.saved() or self._sampled(examples, seed, cache)
        return self.with_patches(patches, self.borders_for(examples))

    def _sampled(self, examples: Examples, seed: int, cache: Cache) -> Patches:
        counts = map(len, np.array_split(np.arange(self.n_patches), len(self.patch_sizes)))
        shapes = [
            (n, self.n_orientations, k, k)
            for n, k in zip(counts, self.patch_sizes, strict=True)
            if n
        ]
        rng = random_stream(seed, "dictionary")
        images = self.sources(examples, rng)

        def sample() -> Float[np.ndarray, " value"]:
            c1 = stream_c1(self.front_end(self.borders_for(examples)), images, pad=True)
            maps = [bands[:2][-1] for bands in c1]
            return np.concatenate([sample_patches(rng, maps, n, k) for n, *_, k in shapes], None)

        values = cache.fetch((self, images, seed), sample)
        groups = np.split(values, np.cumsum(np.prod(shapes, axis=1))[:-1])
        return [group.reshape(shape) for group, shape in zip(groups, shapes, strict=True)]


class Natural(SampledPatches):
    """The 2007 model, with patches of photographs.

    Attributes:
        path: A folder of photographs. None is the eight that come with the package.
        n_images: The most that are taken from that folder.
    """

    n_patches: int = Field(2000, ge=1, le=MAX_PATCHES)
    path: ExistingFolder | None = None
    n_images: int = Field(200, ge=1, le=2000)

    def fingerprint(self) -> object:
        return self.saved(), self.path and Folder(path=self.path)

    def sources(self, examples: Examples, rng: np.random.Generator) -> StimulusSet:
        if self.path:
            return Folder(path=self.path).examples(rng, self.n_images)
        return StimulusSet.from_arrays(list(natural_photographs(128)))


class ClassPatches(SampledPatches):
    """The 2007 model, with patches of the stimulus itself, such as faces.

    Attributes:
        n_images: How many images the patches are cut from.
        inverted: Whether those are turned upside down first, as a control.
    """

    learns_from_stimulus = True

    n_patches: int = Field(256, ge=1, le=MAX_PATCHES)
    n_images: int = Field(32, ge=1, le=2000)
    inverted: bool = False

    def sources(self, examples: Examples, rng: np.random.Generator) -> StimulusSet:
        return examples.examples(rng, self.n_images).map(invert if self.inverted else upright)
