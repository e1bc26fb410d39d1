"""Print the tables of docs/performance.md: `python -m benchmarks [SECTION or EXPERIMENT ...]`."""

import argparse
import subprocess
import sys
from pathlib import Path

from benchmarks import commands, side_by_side
from benchmarks.measure import ROOT

LIBRARY = ("models", "files", "gradients", "renderer", "functions")
SECTIONS = (
    "experiments",
    "replicate",
    "small",
    "extract",
    "memory",
    "scaling",
    *LIBRARY,
    "accelerator",
)

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("sections", nargs="*", help=f"any of {', '.join(SECTIONS)}; all by default")
parser.add_argument("--keep", type=Path, help="a folder for the experiments' results")
parser.add_argument(
    "--against",
    metavar="COMMIT",
    help="time parts of the library, and experiments, under an earlier commit too",
)
arguments = parser.parse_args()
if arguments.against:
    known = [*side_by_side.LIBRARY, *commands.EXPERIMENTS, "replicate"]
    if unknown := set(arguments.sections) - set(known):
        parser.error(f"--against takes {', '.join(known)}, not {unknown.pop()}")
    side_by_side.compare(arguments.against, arguments.sections or known, arguments.keep)
    sys.exit()
sections = arguments.sections or SECTIONS
if unknown := set(sections) - {*SECTIONS, *commands.EXPERIMENTS}:
    parser.error(f"there is no section {unknown.pop()}")

# New processes go first, while this one is small and holds no accelerator.
wanted = [name for name in commands.EXPERIMENTS if {name, "experiments"} & set(sections)]
wanted += ["replicate"] * ("replicate" in sections)
if wanted or "extract" in sections:
    code = "from benchmarks.floors import matrix_rate; print(matrix_rate())"
    rate = float(subprocess.check_output([sys.executable, "-c", code], cwd=ROOT))
    print(f"Matrix product: {rate / 1e9:,.0f} GFLOP/s")
if wanted:
    commands.experiments(rate, wanted, arguments.keep)
if "extract" in sections:
    commands.extract(rate)
if "small" in sections:
    commands.small_commands()
if "memory" in sections:
    commands.memory()
if "scaling" in sections:
    from benchmarks import scaling

    scaling.commands()
    scaling.library()

if {*LIBRARY, "accelerator"} & set(sections):
    import jax

    from benchmarks import accelerator, floors, library

    print(
        f"\n{jax.devices()[0].device_kind}, JAX {jax.__version__}: matrix product "
        f"{floors.matrix_rate() / 1e9:,.0f} GFLOP/s, memory {floors.bandwidth() / 1e9:,.0f} GB/s"
    )
    for name in LIBRARY:
        if name in sections:
            getattr(library, name)()
    if "accelerator" in sections and not accelerator.check():
        sys.exit("Some targets were not met.")
