"""The baseline that every model has to beat: the image itself."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from jaxtyping import Float
from pydantic import Field

from cortex.encoders.encoder import LayeredEncoder, pixel_axes
from cortex.stimuli.files.image_files import Picture, resize
from cortex.store.features import Layout


class Pixels(LayeredEncoder):
    """The image itself, as the baseline that a model has to beat.

    Attributes:
        size: The shorter side of the thumbnail. None keeps the image as it is.
        colour: Whether files and arrays keep their colour.
    """

    layers = ("pixels",)

    size: int | None = Field(32, ge=2, le=4096)
    colour: bool = False

    @property
    def takes_colour(self) -> bool:
        return self.colour

    def encode(
        self, images: Iterable[Picture], layers: tuple[str, ...], mixed_shapes: bool
    ) -> Iterator[Float[np.ndarray, " cell"]]:
        return (resize(image, self.size).ravel() for image in images)

    def layout(self, layers: Sequence[str], image: Picture) -> Layout:
        return {"pixels": pixel_axes(resize(image, self.size).shape)}
