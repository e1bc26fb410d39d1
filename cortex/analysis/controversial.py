"""Pairs of objects that one observer tells apart and another does not.

A rasterised outline has no gradient, so the search is an evolution strategy. Its only move is a
morph, which keeps every object a weighted mean of sampled ones, and so within their range.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from jaxtyping import Float

from cortex.analysis.search import Progress, Step, keep_best

Sample = Callable[[np.random.Generator, int], Float[np.ndarray, "n parameter"]]
# Two observers' accuracy on each pair, through any renderer and model.
Accuracy = Callable[[Float[np.ndarray, "pair 2 parameter"]], Float[np.ndarray, "pair 2"]]

SMALLEST_SHARE = 0.03
ELITE = 12
# How often a morph goes toward an object of the elite, a new one, or the pair's other member.
GOALS = (0.6, 0.2, 0.2)


class Controversy(NamedTuple):
    """The best pairs in favour of each observer. Source 0 is the search, and 1 its control.

    Attributes:
        pairs: The parameters of both members of each pair.
        history: The separations so far: the favoured observer's accuracy minus the other's.
        random_accuracy: Both observers' accuracy on every pair that the control drew.
        interrupted: Whether Ctrl-C ended the search early.
    """

    pairs: Float[np.ndarray, "source favoured rank 2 parameter"]
    history: Float[np.ndarray, "step source favoured rank"]
    random_accuracy: Float[np.ndarray, "random_pair 2"]
    interrupted: bool


class _Scored(NamedTuple):
    pairs: Float[np.ndarray, "favoured *axes pair 2 parameter"]
    separation: Float[np.ndarray, "favoured *axes pair"]


def controversial_pairs(
    accuracy: Accuracy,
    sample: Sample,
    rng: np.random.Generator,
    n_pairs: int,
    n_candidates: int,
    n_steps: int,
    progress: Progress | None = None,
) -> Controversy:
    """Find `n_pairs` in each direction, trying `n_candidates` for each in every step.

    The first half of the steps explores at random, since most pairs lie on plateaus where both
    observers are perfect or both guess. The second half morphs the best pairs and keeps what helps.
    The control draws as many random pairs in every step, so it stays matched after Ctrl-C.
    """
    shape, random_accuracy = (2, n_pairs, n_candidates), []
    per_step, n_exploring = int(np.prod(shape)), (n_steps + 1) // 2

    def search() -> Iterator[_Scored]:
        explored: list[_Scored] = []
        for _ in range(n_exploring):
            pairs = random_pairs(sample, rng, per_step)
            elite = _best([*explored, _both_ways(pairs, accuracy(pairs))], max(ELITE, n_pairs))
            explored = [elite]
            yield _best(explored, n_pairs)
        parents = _Scored(*(part[:, :n_pairs, None] for part in elite))
        while True:
            pairs = _move(np.repeat(parents.pairs, n_candidates, axis=2), elite.pairs, sample, rng)
            first, second = accuracy(pairs.reshape(per_step, 2, -1)).T.reshape(2, *shape)
            separation = np.stack([(first - second)[0], (second - first)[1]])
            parents = _best([parents, _Scored(pairs, separation)], 1)
            yield _best([_Scored(*(part[:, :, 0] for part in parents))], n_pairs)

    def with_control() -> Iterator[Step]:
        control: list[_Scored] = []
        for leaders in search():
            pairs = random_pairs(sample, rng, per_step)
            random_accuracy.append(accuracy(pairs))
            control = [_best([*control, _both_ways(pairs, random_accuracy[-1])], n_pairs)]
            best, separation = map(np.array, zip(leaders, *control, strict=True))
            yield best.reshape(4 * n_pairs, 2, -1), -separation.ravel()

    found = keep_best(with_control(), n_steps, progress)
    return Controversy(
        found.best.reshape(2, 2, n_pairs, 2, -1),
        -found.history.reshape(-1, 2, 2, n_pairs),
        np.concatenate(random_accuracy[: len(found.history)]),
        found.interrupted,
    )


def random_pairs(
    sample: Sample, rng: np.random.Generator, n: int
) -> Float[np.ndarray, "n 2 parameter"]:
    """Sampled objects, each with its morph toward another, by a log-uniform share.

    Two unrelated objects would be too weak a control: most observers tell them apart.
    """
    start, end = _sampled(sample, rng, (2, n))
    return np.stack([start, start + SMALLEST_SHARE ** rng.random((n, 1)) * (end - start)], axis=1)


def _both_ways(
    pairs: Float[np.ndarray, "pair 2 parameter"], accuracy: Float[np.ndarray, "pair 2"]
) -> _Scored:
    return _Scored(np.stack([pairs, pairs]), (accuracy - accuracy[:, ::-1]).T)


def _best(groups: list[_Scored], n: int) -> _Scored:
    """The `n` pairs of all the groups that separate the observers most, best first."""
    pairs = np.concatenate([group.pairs for group in groups], axis=-3)
    separation = np.concatenate([group.separation for group in groups], axis=-1)
    order = np.argsort(-separation, axis=-1, kind="stable")[..., :n]
    return _Scored(
        np.take_along_axis(pairs, order[..., None, None], axis=-3),
        np.take_along_axis(separation, order, axis=-1),
    )


def _move(
    pairs: Float[np.ndarray, "favoured parent candidate 2 parameter"],
    elite: Float[np.ndarray, "favoured elite 2 parameter"],
    sample: Sample,
    rng: np.random.Generator,
) -> Float[np.ndarray, "favoured parent candidate 2 parameter"]:
    """Morph one member of each pair, or both, toward one of the `GOALS`."""
    shape = pairs.shape[:3]
    goals = [
        elite[np.arange(2)[:, None, None], rng.integers(elite.shape[1], size=shape), :1],
        _sampled(sample, rng, (*shape, 1)),
        pairs[..., ::-1, :],
    ]
    goal = np.choose(rng.choice(len(GOALS), (*shape, 1, 1), p=GOALS), goals)
    moved = np.array([[1, 0], [0, 1], [1, 1]])[rng.integers(3, size=shape)]
    share = moved * SMALLEST_SHARE ** rng.random((*shape, 1))
    return pairs + share[..., None] * (goal - pairs)


def _sampled(
    sample: Sample, rng: np.random.Generator, shape: tuple[int, ...]
) -> Float[np.ndarray, "*axes parameter"]:
    # Shuffled, because a class may draw its kinds in turn.
    return rng.permutation(sample(rng, int(np.prod(shape)))).reshape(*shape, -1)
