"""What rendered objects and image files have in common."""

import abc
from typing import Annotated

import numpy as np
from pydantic import BeforeValidator, Field

from cortex.settings import Settings
from cortex.stimuli.sets import StimulusSet


class Stimulus(Settings):
    """A source of grey images with values from 0 to 1.

    Attributes:
        background: The grey behind the object, from 0 (black) to 1 (white).
    """

    is_option = True

    # None is black, because experiments copy a folder's unset background to their other classes.
    background: Annotated[float, BeforeValidator(lambda grey: grey or 0.0)] = Field(0.0, ge=0, le=1)

    @abc.abstractmethod
    def examples(self, rng: np.random.Generator, n: int) -> StimulusSet:
        """Up to `n` typical images, to learn features from."""

    def describe(self) -> str:
        """A sentence for a run's summary, on anything that was inferred from the user's files."""
        return ""

    @property
    def on_black(self) -> bool:
        """Whether every image is known to continue with black beyond its frame."""
        return False


class Photographs(Stimulus):
    """A fixed collection of images, which cannot be morphed, turned or relit."""

    @abc.abstractmethod
    def as_set(self) -> StimulusSet:
        """All the images, with their labels."""

    def examples(self, rng: np.random.Generator, n: int) -> StimulusSet:
        return self.as_set().examples(rng, n)


class GivenSet(Photographs):
    """What an experiment makes of a `StimulusSet` that is given as its stimulus.

    Attributes:
        images: The set that was given.
    """

    images: StimulusSet

    def as_set(self) -> StimulusSet:
        return self.images
