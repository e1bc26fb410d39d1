"""Print the figures of docs/performance.md: `python -m benchmarks [SECTION ...]`."""

import argparse
import tempfile

from benchmarks import commands
from benchmarks.measure import show

PROCESSES = ("inversion", "extract", "memory", "experiments")
LIBRARY = ("models", "renderer", "grid")

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument(
    "sections", nargs="*", help=f"any of {', '.join(PROCESSES + LIBRARY)}; all by default"
)
sections = parser.parse_args().sections or PROCESSES + LIBRARY
if unknown := set(sections) - set(PROCESSES + LIBRARY):
    parser.error(f"there is no section {unknown.pop()}")

# New processes go first, while this one is small and holds no accelerator.
for name in PROCESSES:
    if name in sections:
        getattr(commands, name)()

import jax  # noqa: E402

from benchmarks import library  # noqa: E402

show("device", f"{jax.devices()[0].device_kind}, JAX {jax.__version__}")
library.matrix_rate()
if "models" in sections:
    library.models()
if "renderer" in sections:
    library.renderer()
if "grid" in sections:
    with tempfile.TemporaryDirectory() as cache:
        library.grid(cache)
