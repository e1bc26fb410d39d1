"""How a complex cell combines its afferents: their max, their mean, or a softmax between."""

from dataclasses import dataclass
from typing import Literal, get_args

import jax.numpy as jnp
from jaxtyping import Array, ArrayLike, Bool, Float

PoolRule = Literal["max", "mean", "softmax"]
# For responses from 0 to 1, sharper weights and their gradients would not fit in single precision.
MAX_SHARPNESS = 50


@dataclass(frozen=True)
class Pool:
    """The softmax of responses x is sum(x exp(b x)) / sum(exp(b x)).

    Attributes:
        rule: `max`, `mean` or `softmax`.
        sharpness: The softmax's b. It gives the mean at 0, and nears the max as it grows.
    """

    rule: PoolRule = "max"
    sharpness: float = 10.0

    def __post_init__(self) -> None:
        if self.rule not in get_args(PoolRule):
            raise ValueError(f"Pool by 'max', 'mean' or 'softmax', not by {self.rule!r}.")
        if not 0 <= self.sharpness <= MAX_SHARPNESS:
            raise ValueError(f"sharpness must be from 0 to {MAX_SHARPNESS}, not {self.sharpness}.")

    def terms(
        self, responses: Float[Array, "*axes"], present: Bool[ArrayLike, "*#axes"]
    ) -> Float[Array, "2 *axes"]:
        """What each afferent that is `present` adds to a mean's or a softmax's two sums."""
        sharpness = self.sharpness if self.rule == "softmax" else 0
        weights = jnp.where(present, jnp.exp(sharpness * (responses - 0.5)), 0)
        return jnp.stack([weights * responses, weights])

    @staticmethod
    def ratio(sums: Float[Array, "2 *axes"]) -> Float[Array, "*axes"]:
        """The response, from the sums of those terms. A cell without afferents gives 0."""
        return sums[0] / jnp.where(sums[1] > 0, sums[1], 1)


MAX = Pool()
