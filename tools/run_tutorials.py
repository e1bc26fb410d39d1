"""Execute the tutorials, for the site: `python -m tools.run_tutorials [NAME ...]`.

The notebooks in docs/tutorials stay without outputs. Executed copies go to build/tutorials, where
`tools/tutorial_pages.py` finds them.
"""

import argparse
import os
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import nbformat
from nbclient import NotebookClient

from tools.tutorial_pages import EXECUTED, TUTORIALS

AT_ONCE = 2
SECONDS_PER_CELL = 600


def execute(name: str) -> str:
    """Run one notebook from top to bottom in an empty folder, and keep a copy with its outputs."""
    start, copy = time.monotonic(), EXECUTED / f"{name}.ipynb"
    copy.unlink(missing_ok=True)
    notebook = nbformat.read(TUTORIALS / copy.name, as_version=4)
    with tempfile.TemporaryDirectory() as folder:
        client = NotebookClient(notebook, timeout=SECONDS_PER_CELL, coalesce_streams=True)
        client.execute(cwd=folder, env=os.environ | {"TMPDIR": folder})
    nbformat.write(notebook, copy)
    return f"{name}: {time.monotonic() - start:.0f} s"


def main() -> None:
    known = sorted(path.stem for path in TUTORIALS.glob("*.ipynb"))
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {', '.join(known)}")
    names = parser.parse_args().names or known
    if unknown := set(names) - set(known):
        parser.error(f"there is no tutorial {min(unknown)}. Choose from {', '.join(known)}")
    EXECUTED.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as cache:
        os.environ |= {
            "XDG_CACHE_HOME": cache,  # an empty cache of features, as a new user has
            "JAX_COMPILATION_CACHE_DIR": str(Path(cache, "compiled")),
            "JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS": "0",
            # With a limit JAX locks the folder, so that no notebook reads half a program.
            "JAX_COMPILATION_CACHE_MAX_SIZE": str(10**9),
        }
        with ProcessPoolExecutor(AT_ONCE) as pool:
            for line in pool.map(execute, names):
                print(line, flush=True)


if __name__ == "__main__":
    main()
