"""Direct readers, who take the holistic trials on the features themselves, without tuned units."""

from collections.abc import Sequence
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import scipy
from jaxtyping import Float

from cortex.studies.faces.holistic_designs import Trials
from cortex.tasks import probability

NOISES = np.geomspace(1e-6, 1e2, 161)

Distances = Float[np.ndarray, "set reader display display"]  # squared


class Readers(NamedTuple):
    """Each picks the alternative that is nearer to the studied display in its `n_features`."""

    n_features: Float[np.ndarray, " reader"]

    def accuracy(
        self, distances: Distances, trials: Trials, noise: Float[np.ndarray, " reader"]
    ) -> Float[np.ndarray, "set reader"]:
        """Accuracy with Gaussian noise on every number that is read from either alternative."""
        scaled = distances / noise[:, None, None] ** 2
        scores = [
            _nearer(self.n_features, scaled[..., studied, target], scaled[..., studied, other])
            for studied, target, other in trials
        ]
        return np.mean(scores, axis=0)

    def matched_noise(
        self, conditions: Sequence[tuple[Distances, Trials]], criterion: float
    ) -> Float[np.ndarray, " reader"]:
        """The noise at which each reader averages `criterion` in these conditions."""
        ladder = np.outer(NOISES, np.ones(len(self.n_features)))
        scores = [[self.accuracy(*one, noise) for one in conditions] for noise in ladder]
        curves = np.mean(scores, axis=(1, 2)).T
        return np.exp([reach(criterion, curve[::-1], np.log(NOISES[::-1])) for curve in curves])


def squared_distances(
    features: Float[np.ndarray, "display feature"],
) -> Float[np.ndarray, "display display"]:
    return scipy.spatial.distance.cdist(features, features, "sqeuclidean")


def reach(
    level: float, accuracy: Float[np.ndarray, " step"], settings: Float[np.ndarray, " step"]
) -> float:
    """The setting at which `accuracy` first rises to `level`, by linear interpolation."""
    first = int(np.argmax(accuracy >= min(level, accuracy.max())))
    around = slice(max(first - 1, 0), first + 1)
    return float(np.interp(level, accuracy[around], settings[around]))


_nearer = jax.jit(jnp.vectorize(probability.noise_on_both))
