"""What every model on the bench provides."""

import abc
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, ClassVar, Literal, Self

import numpy as np
from jaxtyping import Float
from pydantic import model_validator

from cortex.encoders.gradients import Differentiable
from cortex.errors import UserError
from cortex.settings import TARGET, Settings, overlay, unchecked
from cortex.stimuli import Folder, Stimulus, StimulusSet
from cortex.stimuli.files.image_files import Picture
from cortex.stimuli.files.image_formats import Shape
from cortex.store import Cache
from cortex.store.features import Layout

# What only some encoders offer, in the words of the message that refuses the others.
Capability = Literal[
    "gradients", "gradients in forward mode", "C1 maps to attend to", "a dictionary to mirror"
]
Examples = Stimulus | StimulusSet
# Squared distances between features beyond these would not fit in single precision.
SMALLEST, LARGEST = 1e-14, 1e14


class Features(Settings):
    """An option of the `features` group: an encoder, or the way to learn one from examples."""

    is_option = True
    # From the pixels upward. A subclass may make any of these three a property of its settings.
    layers: ClassVar[tuple[str, ...]]
    capabilities: ClassVar[tuple[Capability, ...]] = ()
    # If so, each split into templates and test objects needs an encoder of its own.
    learns_from_stimulus: ClassVar[bool] = False

    @property
    def output(self) -> str:
        """The layer that units and classifiers read."""
        return self.layers[-1]

    @property
    def below_output(self) -> tuple[str, ...]:
        """The layers that come before the output."""
        return self.layers[: self.layers.index(self.output)]

    @property
    def input_size(self) -> int | None:
        """The side that every image is brought to, if there is one."""
        return None

    def suiting(self, stimulus: Any) -> Any:
        """A stimulus, or its settings, with files read at `input_size` unless a size was given.

        A folder's own default suits HMAX, and would lose detail that a network can use.
        """
        if isinstance(unchecked(stimulus), Folder) and self.input_size:
            return overlay({TARGET: Folder, "size": self.input_size}, stimulus)
        return stimulus

    @property
    def n_units(self) -> int | None:
        """The width of the output, if it is known before any work."""
        return None

    def width(self, layer: str) -> int | None:
        """The width of any layer, if it is known before any work."""
        return self.n_units if layer == self.output else None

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

    def differentiable(self, layer: str | None = None) -> Differentiable:
        """A layer, by default the output, as a JAX function. It needs the capability gradients."""
        raise UserError(f"{type(self).__name__} has no gradients at {layer or self.output}.")

    def compile_for(self, shape: Shape, layers: tuple[str, ...]) -> None:
        """Compile whatever `encode` needs for images of this shape. It runs on another thread."""

    @abc.abstractmethod
    def encode(
        self, images: Iterable[Picture], layers: tuple[str, ...], mixed_shapes: bool
    ) -> Iterator[Float[np.ndarray, " cell"]]:
        """Yield each image's `layers`, flattened and joined."""

    @abc.abstractmethod
    def layout(self, layers: Sequence[str], image: Picture) -> Layout:
        """The arrays that those joined vectors hold, for images like this one."""


class LayeredEncoder(Encoder):
    """An encoder whose output may be any of its layers.

    Attributes:
        layer: The layer that units and classifiers read. None is the last.
    """

    layer: str | None = None

    @property
    def output(self) -> str:
        return self.layer or self.layers[-1]

    @model_validator(mode="after")
    def _layer_exists(self) -> Self:
        if self.output not in self.layers:
            raise ValueError(
                f"there is no layer {self.layer}. Choose from {', '.join(self.layers)}"
            )
        return self


def pixel_axes(shape: tuple[int, ...]) -> dict[str, int]:
    """The layout of the layer `pixels`."""
    return dict(zip(("pixel_row", "pixel_col", "channel"), shape, strict=False))
