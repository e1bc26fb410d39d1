"""What rendered objects and image files have in common."""

import abc
from collections.abc import Iterator
from typing import Annotated

import numpy as np
from jaxtyping import Float
from pydantic import BeforeValidator, Field

from cortex.settings import Settings


class Stimulus(Settings):
    """A source of grey images with values from 0 to 1."""

    # None is black, because experiments copy a folder's unset background to their other classes.
    background: Annotated[float, BeforeValidator(lambda grey: grey or 0.0)] = Field(0.0, ge=0, le=1)

    @abc.abstractmethod
    def examples(self, rng: np.random.Generator, n: int) -> Iterator[Float[np.ndarray, "row col"]]:
        """Up to `n` typical images, to learn features from."""

    def describe(self) -> str:
        """A sentence for a run's summary, on anything that was inferred from the user's files."""
        return ""

    @property
    def on_black(self) -> bool:
        """Whether every image is known to continue with black beyond its frame."""
        return False
