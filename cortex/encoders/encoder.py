"""What every model on the bench provides."""

import abc
from collections.abc import Iterable, Iterator, Sequence
from typing import ClassVar, Literal

import numpy as np
from jaxtyping import Float

from cortex.settings import Settings
from cortex.stimuli import Stimulus, StimulusSet
from cortex.stimuli.files.image_files import Picture
from cortex.stimuli.files.image_formats import Shape
from cortex.store import Cache
from cortex.store.features import Layout

# What only some encoders offer, in the words of the message that refuses the others.
Capability = Literal["gradients", "C1 maps to attend to", "a dictionary to mirror"]
Examples = Stimulus | StimulusSet


class Features(Settings):
    """An option of the `features` group: an encoder, or the way to learn one from examples."""

    is_option = True
    # From the pixels upward. The last is the output, which units and classifiers read.
    layers: ClassVar[tuple[str, ...]]
    capabilities: ClassVar[tuple[Capability, ...]] = ()
    # If so, each split into templates and test objects needs an encoder of its own.
    learns_from_stimulus: ClassVar[bool] = False

    @property
    def output(self) -> str:
        """The name of the last layer."""
        return self.layers[-1]

    @property
    def n_units(self) -> int | None:
        """The width of the output, if it is known before any work."""
        return None

    def shape_problem(self, shape: Shape) -> str | None:
        """Why an image of this height and width cannot be encoded, if it cannot."""
        return None

    @abc.abstractmethod
    def encoder(self, examples: Examples, seed: int, cache: Cache) -> "Encoder":
        """The encoder for images like these."""


class Encoder(Features):
    """Turns images into named layers. Its settings and its class's file are its cache key."""

    # The layers whose width does not depend on the image's shape.
    any_shape: ClassVar[tuple[str, ...]] = ()
    # A layer whose pattern moves with the object, to set the output's invariance against.
    retinotopic: ClassVar[str] = "pixels"

    @property
    def takes_colour(self) -> bool:
        """Whether images come as (row, col, 3) RGB rather than grey."""
        return False

    def encoder(self, examples: Examples, seed: int, cache: Cache) -> "Encoder":
        return self.replace()

    @abc.abstractmethod
    def encode(
        self, images: Iterable[Picture], layers: tuple[str, ...], mixed_shapes: bool
    ) -> Iterator[Float[np.ndarray, " cell"]]:
        """Yield each image's `layers`, flattened and joined."""

    @abc.abstractmethod
    def layout(self, layers: Sequence[str], image: Picture) -> Layout:
        """The arrays that those joined vectors hold, for images like this one."""


def pixel_axes(shape: tuple[int, ...]) -> dict[str, int]:
    """The layout of the layer `pixels`."""
    return dict(zip(("pixel_row", "pixel_col", "channel"), shape, strict=False))
