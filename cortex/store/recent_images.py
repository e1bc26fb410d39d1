"""A run's latest rendered images, kept in memory for the next encoder that asks for them."""

from collections import OrderedDict
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar

import numpy as np
from jaxtyping import Float

from cortex.store.keys import UnkeyableError, content_key
from cortex.tallies import Tallies, add_tallies, tallying

MAX_BYTES = 2500 * 128 * 128 * 4

Image = Float[np.ndarray, "row col"]
Rows = Float[np.ndarray, "image column"]


class _Kept(OrderedDict[tuple[str, bytes], tuple[Image, Tallies]]):
    """The least recently used come first."""

    n_bytes = 0

    def keep(self, key: tuple[str, bytes], entry: tuple[Image, Tallies]) -> None:
        self.n_bytes += entry[0].nbytes * (key not in self)
        self[key] = entry
        self.move_to_end(key)
        while self.n_bytes > MAX_BYTES:
            self.n_bytes -= self.popitem(last=False)[1][0].nbytes


_KEPT: ContextVar[_Kept | None] = ContextVar("images", default=None)


@contextmanager
def remembering_images() -> Iterator[None]:
    """Images are kept until the outermost of these blocks ends."""
    outer = _KEPT.get()
    token = _KEPT.set(_Kept() if outer is None else outer)
    try:
        yield
    finally:
        _KEPT.reset(token)


def recalled(maker: object, rows: Rows, draw: Callable[[Rows], Iterator[Image]]) -> Iterator[Image]:
    """What `draw(rows)` gives, an image for each row. `maker` is all else that decides them."""
    kept, name = _KEPT.get(), None
    with suppress(UnkeyableError):
        name = None if kept is None else content_key(maker)
    if kept is None or name is None:
        yield from draw(rows)
        return
    keys = [(name, row.tobytes()) for row in rows]
    found = [kept.get(key) for key in keys]
    fresh = draw(rows[[entry is None for entry in found]])
    for key, entry in zip(keys, found, strict=True):
        if entry:
            add_tallies(entry[1])
        else:
            with tallying() as tallies:
                entry = next(fresh), tallies
        kept.keep(key, entry)
        yield entry[0]
