"""The published variants of HMAX, and how those with patches come by them."""

import abc
from pathlib import Path
from typing import Annotated, ClassVar, Self

import numpy as np
from jaxtyping import Float
from pydantic import Field, model_validator

from cortex.encoders.encoder import Examples, Features
from cortex.encoders.hmax import HMAXEncoder
from cortex.model import HMAX, cluster_patches, hmax1999, sample_patches, serre2007
from cortex.model.encoding import stream_c1
from cortex.model.s1 import Borders
from cortex.seeds import random_stream
from cortex.settings import ExistingFile, expanded
from cortex.stimuli import Folder, Stimulus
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


class Natural(PatchFeatures):
    """The 2007 model, with patches cut from photographs: the bundled ones, or those in `path`.

    The patches are shared out evenly over `patch_sizes`.
    """

    preset = "serre2007"
    n_patches: int = Field(2000, ge=1, le=MAX_PATCHES)
    patch_sizes: tuple[Annotated[int, Field(ge=1, le=MAX_PATCH_SIZE)], ...] = Field(
        (4, 8, 12, 16), min_length=1
    )
    path: Path | None = None
    n_images: int = Field(200, ge=1, le=2000)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if len(set(self.patch_sizes)) < len(self.patch_sizes):
            raise ValueError("patch_sizes lists a size twice")
        if self.path and not expanded(self.path).is_dir():
            raise ValueError(f"path: there is no folder at {expanded(self.path)}")
        return self

    def fingerprint(self) -> object:
        return self.saved(), self.path and Folder(path=self.path)

    def front_end(self, borders: Borders = "zero") -> HMAX:
        return serre2007([np.zeros((1, 4, 1, 1))], borders)

    def borders_for(self, examples: Examples) -> Borders:
        return self.borders or "inside"

    def model(self, examples: Examples, seed: int, cache: Cache) -> HMAX:
        borders = self.borders_for(examples)
        return serre2007(self.saved() or self._sampled(borders, seed, cache), borders)

    def _sampled(self, borders: Borders, seed: int, cache: Cache) -> Patches:
        folder = Folder(path=self.path) if self.path else None
        counts = map(len, np.array_split(np.arange(self.n_patches), len(self.patch_sizes)))
        shapes = [(n, 4, k, k) for n, k in zip(counts, self.patch_sizes, strict=True) if n]

        def sample() -> Float[np.ndarray, " value"]:
            rng = random_stream(seed, "dictionary")
            images = folder.examples(rng, self.n_images) if folder else natural_photographs(128)
            c1 = stream_c1(self.front_end(borders), images, pad=True)
            maps = [bands[1] for bands in c1]
            return np.concatenate([sample_patches(rng, maps, n, k) for n, *_, k in shapes], None)

        values = cache.fetch((self, seed), sample)
        groups = np.split(values, np.cumsum(np.prod(shapes, axis=1))[:-1])
        return [group.reshape(shape) for group, shape in zip(groups, shapes, strict=True)]
