"""The published variants of HMAX, and how those with patches come by them."""

import abc
from typing import Annotated, ClassVar

import numpy as np
from jaxtyping import Float
from pydantic import Field, field_validator

from cortex.encoders.encoder import Examples, Features
from cortex.encoders.hmax import HMAXEncoder
from cortex.model import HMAX, cluster_patches, hmax1999, sample_patches, serre2007
from cortex.model.encoding import stream_c1
from cortex.model.s1 import Borders
from cortex.seeds import random_stream
from cortex.settings import ExistingFile, ExistingFolder
from cortex.stimuli import Folder, Stimulus, StimulusSet, invert, upright
from cortex.stimuli.files.image_formats import Shape
from cortex.stimuli.natural import natural_photographs
from cortex.store import Cache
from cortex.store.dictionaries import (
    MAX_PATCH_SIZE,
    MAX_PATCHES,
    Patches,
    read_dictionary,
)


class HMAXFeatures(Features):
    """A kind of S2 feature. `borders=None` picks the rule that suits the stimulus."""

    layers = HMAXEncoder.layers
    capabilities = HMAXEncoder.capabilities

    borders: Borders | None = None

    @abc.abstractmethod
    def model(self, examples: Examples, seed: int, cache: Cache) -> HMAX:
        """The model for images like these."""

    def encoder(self, examples: Examples, seed: int, cache: Cache) -> HMAXEncoder:
        return HMAXEncoder(model=self.model(examples, seed, cache))

    def shape_problem(self, shape: Shape) -> str | None:
        return self.front_end().shape_problem(shape)

    def front_end(self, borders: Borders = "zero") -> HMAX:
        """A model with the right S1 and C1, before any patches are known."""
        return hmax1999(borders)

    def borders_for(self, examples: Examples) -> Borders:
        """Zero padding is exact on black; elsewhere it would make the frame the strongest edge."""
        on_black = isinstance(examples, Stimulus) and examples.on_black
        return self.borders or ("zero" if on_black else "inside")


class Hardwired(HMAXFeatures):
    """The 256 fixed features of the 1999 model."""

    @property
    def n_units(self) -> int:
        return hmax1999().s2.n_units

    def model(self, examples: Examples, seed: int, cache: Cache) -> HMAX:
        return hmax1999(self.borders_for(examples))


class PatchFeatures(HMAXFeatures):
    """Features that are stored patches: `n_patches` new ones, or those of a saved `dictionary`."""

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
        return read_dictionary(self.dictionary, self.preset) if self.dictionary else []


class Learned(PatchFeatures):
    """The 1999 C1, with S2 patches clustered from the stimulus class (Rosen, section 3.1.7)."""

    preset = "hmax1999"
    learns_from_stimulus = True

    n_patches: int = Field(256, ge=1, le=4096)
    patch_size: int = Field(5, ge=1, le=16)
    n_images: int = Field(64, ge=1, le=2000)

    def model(self, examples: Examples, seed: int, cache: Cache) -> HMAX:
        borders = self.borders_for(examples)
        # A stream of its own, so no rendered training identity is ever tested.
        rng = random_stream(seed, "dictionary")
        images = examples.examples(rng, self.n_images)

        def learn() -> Float[np.ndarray, "patch 4 k k"]:
            c1 = stream_c1(self.front_end(borders), images, pad=True)
            maps = [band for bands in c1 for band in bands]
            return cluster_patches(rng, maps, self.n_patches, self.patch_size)

        key = (self, borders, images, seed)
        return hmax1999(borders, self.saved() or [cache.fetch(key, learn)])


class SampledPatches(PatchFeatures):
    """The 2007 model, with patches cut at random and shared out evenly over `patch_sizes`."""

    preset = "serre2007"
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

    def front_end(self, borders: Borders = "zero") -> HMAX:
        return serre2007([np.zeros((1, 4, 1, 1))], borders)

    def borders_for(self, examples: Examples) -> Borders:
        return self.borders or "inside"

    def model(self, examples: Examples, seed: int, cache: Cache) -> HMAX:
        return serre2007(
            self.saved() or self._sampled(examples, seed, cache), self.borders_for(examples)
        )

    def _sampled(self, examples: Examples, seed: int, cache: Cache) -> Patches:
        counts = map(len, np.array_split(np.arange(self.n_patches), len(self.patch_sizes)))
        shapes = [(n, 4, k, k) for n, k in zip(counts, self.patch_sizes, strict=True) if n]
        rng = random_stream(seed, "dictionary")
        images = self.sources(examples, rng)

        def sample() -> Float[np.ndarray, " value"]:
            c1 = stream_c1(self.front_end(self.borders_for(examples)), images, pad=True)
            maps = [bands[1] for bands in c1]
            return np.concatenate([sample_patches(rng, maps, n, k) for n, *_, k in shapes], None)

        values = cache.fetch((self, images, seed), sample)
        groups = np.split(values, np.cumsum(np.prod(shapes, axis=1))[:-1])
        return [group.reshape(shape) for group, shape in zip(groups, shapes, strict=True)]


class Natural(SampledPatches):
    """Patches of photographs: the eight that are bundled, or up to `n_images` from `path`."""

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
    """Patches of `n_images` of the stimulus itself, such as faces, upright or else `inverted`."""

    learns_from_stimulus = True

    n_patches: int = Field(256, ge=1, le=MAX_PATCHES)
    n_images: int = Field(32, ge=1, le=2000)
    inverted: bool = False

    def sources(self, examples: Examples, rng: np.random.Generator) -> StimulusSet:
        return examples.examples(rng, self.n_images).map(invert if self.inverted else upright)
