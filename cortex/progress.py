"""A progress bar on the terminal, and silence anywhere else."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import TypeVar

from rich.console import Console
from rich.progress import Progress

Item = TypeVar("Item")


@contextmanager
def progress_bar(total: int, description: str | None) -> Iterator[Callable[[int], None]]:
    """Gives a function to call with each amount that is done. Without a description, no bar."""
    console = Console(stderr=True)
    if not (description and console.is_terminal):
        yield lambda _: None
        return
    with Progress(console=console, transient=True) as bar:
        yield partial(bar.advance, bar.add_task(description, total=total))


def track(items: Iterable[Item], total: int, description: str) -> Iterator[Item]:
    """Pass `items` through, showing how many of `total` have gone by."""
    with progress_bar(total, description) as advance:
        for item in items:
            yield item
            advance(1)
