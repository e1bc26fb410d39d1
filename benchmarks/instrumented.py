"""The command line, which afterwards reports its compile time and its images' operations."""

import json
import os
import sys
import time
from collections import Counter
from functools import partial
from operator import itemgetter
from pathlib import Path
from typing import Any

os.environ["TF_CPP_MIN_LOG_LEVEL"] = "3"  # as the command line sets it, before JAX loads

import jax

from cortex import batching
from cortex.run import main

report, compiled = Path(sys.argv.pop(1)), batching._compiled
compiling: list[tuple[float, float]] = []
calls: Counter = Counter()
events: Counter = Counter()
programs = {}


def counted(apply: Any, function: batching.Function, mesh: Any, rows: Any, *arrays: Any) -> Any:
    leaves, structure = jax.tree.flatten(arrays)
    key = function, structure, tuple(leaf.shape for leaf in leaves)
    programs.setdefault(key, (function, *arrays[:2]))
    calls[key] += int(arrays[2])
    return apply(function, mesh, rows, *arrays)


def note(event: str, start: float, end: float, **_: Any) -> None:
    if event.startswith("/jax/core/compile"):
        compiling.append((start, end))
        events[event] += 1


batching._compiled = lambda autotune: partial(counted, compiled(autotune))
jax.monitoring.register_event_time_span_listener(note)
main()

finished, seconds, reached = time.time(), 0.0, 0.0
n_programs = events["/jax/core/compile/backend_compile_duration"]
for start, end in sorted(compiling):  # spans nest and overlap
    seconds += max(end - max(start, reached), 0)
    reached = max(reached, end)

from benchmarks.floors import cost  # noqa: E402

operations = sum(
    calls[key] * cost(function, shared, jax.tree.map(itemgetter(0), batch))[0]
    for key, (function, shared, batch) in programs.items()
)
work = {"compile": seconds, "programs": n_programs, "operations": operations, "end": finished}
report.write_text(json.dumps(work))
