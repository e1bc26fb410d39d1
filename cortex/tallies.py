"""Counts of what befell a run's images, such as clipping, gathered for its summary.

The cache keeps them with each entry, so that a run reports the same with and without it.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar

# By the sentence that reports it: how many images were looked at, how many were affected, and the
# largest share of one image that was. The sentence has the fields `images` and `largest`.
Tallies = dict[str, tuple[float, float, float]]

_OPEN: ContextVar[tuple[Tallies, ...]] = ContextVar("tallies", default=())


@contextmanager
def tallying() -> Iterator[Tallies]:
    """Gives the tallies of all that this thread does inside the block. Blocks can be nested."""
    tallies: Tallies = {}
    token = _OPEN.set((*_OPEN.get(), tallies))
    try:
        yield tallies
    finally:
        _OPEN.reset(token)


def tally(sentence: str, share: float) -> None:
    """Count one image, of which this share was affected."""
    add_tallies({sentence: (1, share > 0, share)})


def add_tallies(more: Mapping[str, Sequence[float]]) -> None:
    """Count the images of some earlier work."""
    for tallies in _OPEN.get():
        for sentence, (images, affected, largest) in more.items():
            old = tallies.get(sentence, (0, 0, 0))
            tallies[sentence] = old[0] + images, old[1] + affected, max(old[2], largest)


def report(tallies: Tallies) -> list[str]:
    """A sentence on each thing that affected any image."""
    return [
        sentence.format(images=f"{affected:,} of the {images:,}", largest=f"{100 * largest:.3g}%")
        for sentence, (images, affected, largest) in sorted(tallies.items())
        if affected
    ]
