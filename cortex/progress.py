"""A progress bar on the terminal, and silence anywhere else."""

from collections.abc import Iterable
from typing import TypeVar

from rich import progress
from rich.console import Console

Item = TypeVar("Item")


def track(items: Iterable[Item], total: int, description: str) -> Iterable[Item]:
    """Pass `items` through, showing how many of `total` have gone by."""
    console = Console(stderr=True)
    if not console.is_terminal:
        return items
    return progress.track(items, description, total, console=console, transient=True)
