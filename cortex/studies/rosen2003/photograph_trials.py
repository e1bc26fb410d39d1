"""The thesis's trial across photographs, where another photograph takes the place of a morph."""

from collections.abc import Iterator

import numpy as np
from jaxtyping import Float, Int

from cortex.stimuli.sources import Rows
from cortex.tasks import Trial
from cortex.tasks.same_different import mismatch

# Trials are scored in parts of about this many features or unit responses.
RESPONSES_AT_ONCE = 2**24

Shown = list[Int[np.ndarray, "target #partner trial"]]


def draw_trials(
    rng: np.random.Generator,
    people: list[Rows],
    partners: Int[np.ndarray, "target partner"],
    conditions: Float[np.ndarray, "photograph label"],
    n: int,
) -> Shown:
    """The studied photograph, the target (never the same) and the distractor of `n` trials a pair.

    The distractor is as like the target in view and light as the partner's photographs allow.
    """
    pairs = np.array([[rng.choice(rows, 2, replace=False) for _ in range(n)] for rows in people])

    def like(targets: Rows, rows: Rows) -> Rows:
        gaps = mismatch(conditions[targets, None], conditions[rows])
        nearest = gaps == gaps.min(axis=1, keepdims=True)
        return rows[np.argmax(nearest * rng.random(nearest.shape), axis=1)]

    distractors = [
        [like(targets, people[other]) for other in own]
        for targets, own in zip(pairs[..., 1], partners, strict=True)
    ]
    return [pairs[:, None, :, 0], pairs[:, None, :, 1], np.array(distractors)]


def in_parts(
    features: Float[np.ndarray, "orientation photograph feature"], shown: Shown, n_views: int
) -> Iterator[Trial]:
    """The trials' features, for as many targets at a time as `n_views` units can respond to."""
    n, per_target = len(shown[2]), shown[2][0].size * max(n_views, features.shape[-1])
    for part in np.array_split(np.arange(n), min(n, n * per_target // RESPONSES_AT_ONCE + 1)):
        yield Trial(*(features[:, rows[part]] for rows in shown))
