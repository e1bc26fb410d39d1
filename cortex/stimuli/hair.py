"""Hair."""

from typing import NamedTuple, Self

import numpy as np
from jaxtyping import Float

from cortex.stimuli.skin import Values


class Style(NamedTuple):
    """A haircut and its shade."""

    length: Values
    volume: Values
    fringe: Values
    parting: Values
    curl: Values
    hairline: Values
    albedo: Values

    @classmethod
    def sample(
        cls, rng: np.random.Generator, male: Float[np.ndarray, " n"], age: Float[np.ndarray, " n"]
    ) -> Self:
        return cls(*rng.uniform(size=(len(cls._fields), len(male))))
