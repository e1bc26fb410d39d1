"""Any network of the timm library as an encoder."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Any, Self

import numpy as np
from jaxtyping import Float
from pydantic import Field, field_validator, model_validator

from cortex.encoders.encoder import LARGEST, SMALLEST, Encoder, Examples, LayeredEncoder, pixel_axes
from cortex.encoders.gradients import CalledBack, Differentiable
from cortex.encoders.network import PIXELS, POOLED, Fit, Grid, Network, Readout, Tokens
from cortex.encoders.timm_models import Architecture, Weights, architecture, check_name, create
from cortex.errors import UserError
from cortex.paths import stamp
from cortex.settings import expanded
from cortex.stimuli.files.image_files import Picture
from cortex.store import Cache
from cortex.store.features import Layout
from cortex.tallies import tally

NOT_SQUARE = {
    "pad": "{images} images were padded to a square, and up to {largest} of what the network saw "
    "is padding. features.fit=crop fills the square.",
    "crop": "{images} images were cropped to a square, and lost up to {largest} of their area.",
    "stretch": "{images} images were squeezed to a square, by up to {largest} of their length.",
}


class Timm(LayeredEncoder):
    """A convolutional network or a transformer from timm. It needs the extra `deep`.

    Its `layers` are `pixels` (a grey thumbnail of its input), the stages or blocks that timm
    lists for it, and `pooled`, the vector that its classifier reads.

    Attributes:
        name: The network's name in timm, such as `vit_small_patch14_dinov2.lvd142m`.
        layer: What units read: one of `layers` or any other module. None is `pooled`.
        weights: "pretrained" from the model hub, "random", or a file with a state dictionary.
        seed: Decides random weights. None is the experiment's seed, and outside one it is 0.
        size: The side of the network's input in pixels. None is the size that it was trained at.
        fit: How an image becomes square: "pad" it with the network's mean colour, "crop" its
            middle, or "stretch" it.
        colour: Whether the network sees the colour of files and arrays, or grey as HMAX does.
        grid: Each channel of a map is averaged within `grid` x `grid` cells, so 1 is the mean
            over space. "full" keeps every place, and "auto" takes the finest grid that gives at
            most 4,096 units.
        tokens: A transformer's block gives its "patches", which form a map, or its "class" token.
    """

    capabilities = ("gradients",)

    name: str = "resnet18.a1_in1k"
    weights: Weights = "pretrained"
    seed: int | None = Field(None, ge=0, lt=2**63)
    size: int | None = Field(None, ge=32, le=2048)
    fit: Fit = "pad"
    colour: bool = True
    grid: Grid = "auto"
    tokens: Tokens = "patches"

    @field_validator("name")
    @classmethod
    def _known(cls, name: str) -> str:
        check_name(name)
        return name

    @field_validator("weights", mode="before")
    @classmethod
    def _word_or_file(cls, weights: object) -> object:
        if weights in ("pretrained", "random"):
            return weights
        if not (path := expanded(weights)).is_file():
            raise ValueError(f"there is no file at {path}. Give pretrained, random or a file")
        return path

    @field_validator("grid", mode="before")
    @classmethod
    def _word_or_count(cls, grid: object) -> object:
        if grid not in ("auto", "full") and not (type(grid) is int and grid >= 1):
            raise ValueError("give the number of cells along a side (1 is the mean), auto or full")
        return grid

    @model_validator(mode="after")
    def _can_be_read(self) -> Self:
        if self.tokens == "class" and not self._architecture.n_extra_tokens:
            raise ValueError(f"{self.name} has no class token, so leave tokens at patches")
        self._readout.shape(self.output)
        return self

    @property
    def layers(self) -> tuple[str, ...]:  # type: ignore[override]
        found = architecture(self.name, None)
        inner = [name for name in found.shapes if name in found.stages or name == self.layer]
        return PIXELS, *inner, POOLED

    @property
    def any_shape(self) -> tuple[str, ...]:  # type: ignore[override]
        return self.layers

    @property
    def n_units(self) -> int:
        return self.width(self.output)

    def width(self, layer: str) -> int:
        return math.prod(self._readout.shape(layer))

    @property
    def input_size(self) -> int:
        return self.size or self._architecture.size

    @property
    def takes_colour(self) -> bool:
        return self.colour

    @property
    def network(self) -> Network:
        """The network with its weights, loaded at first use. `network.model` is timm's."""
        version = stamp(self.weights) if isinstance(self.weights, Path) else None
        return _loaded(self.name, self.size, self.weights, self.seed or 0, version)

    def fingerprint(self) -> object:
        return self.network.content

    def encoder(self, examples: Examples, seed: int, cache: Cache) -> Encoder:
        follows = self.weights == "random" and self.seed is None
        encoder = self.replace(seed=seed) if follows else self.replace()
        _ = encoder.network  # so that missing weights stop a run before anything is drawn
        return encoder

    def differentiable(self, layer: str | None = None) -> Differentiable:
        return CalledBack(_Layer(self.replace(layer=layer or self.layer), self.network))

    def encode(
        self, images: Iterable[Picture], layers: tuple[str, ...], mixed_shapes: bool
    ) -> Iterator[Float[np.ndarray, " cell"]]:
        network, images = self.network, iter(images)
        while batch := list(islice(images, network.batch_size)):
            for image in batch:
                tally(NOT_SQUARE[self.fit], 1 - min(image.shape[:2]) / max(image.shape[:2]))
            features = network.features(batch, self.fit, self._readout, layers)
            peak = np.abs(features).max()
            if peak and not SMALLEST < peak < LARGEST:
                raise UserError(
                    f"With these weights {self.name} gives values near {peak:.0e}, which cannot be "
                    "compared. Choose other weights or an earlier features.layer."
                )
            yield from features

    def layout(self, layers: Sequence[str], image: Picture) -> Layout:
        return {name: _axes(name, self._readout.shape(name)) for name in layers}

    @property
    def _architecture(self) -> Architecture:
        return architecture(self.name, self.size)

    @property
    def _readout(self) -> Readout:
        return Readout(self._architecture, self.grid, self.tokens)


@dataclass(frozen=True)
class _Layer:
    """An encoder's output and its gradient, for JAX to call."""

    encoder: Timm
    network: Network

    @property
    def width(self) -> int:
        return self.encoder.n_units

    def respond(self, images: Float[np.ndarray, "n row col"]) -> Float[np.ndarray, "n unit"]:
        reading = self.encoder.fit, self.encoder._readout, [self.encoder.output]
        return np.vstack([self.network.features(part, *reading) for part in self._parts(images)])

    def pull_back(
        self,
        images: Float[np.ndarray, "n row col"],
        weights: Float[np.ndarray, "n unit"],
        for_search: bool,
    ) -> Float[np.ndarray, "n row col"]:
        reading = self.encoder.fit, self.encoder._readout, self.encoder.output, for_search
        parts = zip(self._parts(images), self._parts(weights), strict=True)
        return np.concatenate([self.network.pull_back(x, w, *reading) for x, w in parts])

    def _parts(self, rows: np.ndarray) -> list[np.ndarray]:
        return np.split(rows, range(size := self.network.batch_size, len(rows), size))


@lru_cache(maxsize=2)
def _loaded(name: str, size: int | None, weights: Weights, seed: int, _version: Any) -> Network:
    """Encoders that differ only in how they are read share one network."""
    return Network(create(name, size, weights, seed), architecture(name, size).size)


def _axes(layer: str, shape: tuple[int, ...]) -> dict[str, int]:
    if layer in (PIXELS, POOLED):
        return pixel_axes(shape) if layer == PIXELS else {"unit": shape[0]}
    return {f"{layer}_{axis}": n for axis, n in zip(("channel", "row", "col"), shape, strict=False)}
