"""Stopwatches for the benchmarks."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

ROOT = Path(__file__).parent.parent


def seconds(work: Callable[[], object], repeats: int = 5) -> tuple[float, float]:
    """The first call's time, which includes compiling, and the median of the next few."""
    import jax

    times = []
    for _ in range(repeats + 1):
        start = time.perf_counter()
        jax.block_until_ready(work())
        times.append(time.perf_counter() - start)
    return times[0], statistics.median(times[1:] or times)


def process(*words: str, root: Path = ROOT) -> tuple[float, float]:
    """The wall time of a new Python process, and its peak resident memory in GB."""
    start = time.perf_counter()
    within = os.environ | {"PYTHONPATH": str(root)}
    child = subprocess.Popen(
        [sys.executable, *words], cwd=root, env=within, stdout=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        raise RuntimeError(f"python {' '.join(words)} failed")
    unit = 1 if sys.platform == "darwin" else 1024
    return time.perf_counter() - start, usage.ru_maxrss * unit / 1e9


def header(*names: str) -> None:
    """Start a Markdown table."""
    print()
    row(*names)
    print("|---" * len(names) + "|")


def row(*cells: str) -> None:
    """Print one row."""
    print(f"| {' | '.join(cells)} |", flush=True)


def time_text(seconds: float) -> str:
    """Three digits and a unit."""
    return f"{seconds:.3g} s" if seconds >= 1 else f"{1e3 * seconds:.3g} ms"
