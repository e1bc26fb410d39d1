"""JAX's cache of compiled programs."""

import warnings
from contextlib import suppress
from pathlib import Path

import jax

from cortex.store.locks import can_lock

MAX_BYTES = 500_000_000


def cache_compiled_programs(cache_dir: Path) -> None:
    """Keep this process's compiled programs for later ones. A read-only cache is only read."""
    folder = cache_dir / "compiled"
    locks = can_lock(folder)
    jax.config.update("jax_compilation_cache_dir", str(folder))
    jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)
    # With a size limit JAX also locks the folder, so parallel jobs never read half a program. It
    # would use no program at all if it could not get that lock.
    jax.config.update("jax_compilation_cache_max_size", MAX_BYTES if locks else -1)
    # A program that is cut short, or cannot be stored, is compiled again, which needs no warning.
    warnings.filterwarnings("ignore", "Error (reading|writing) persistent compilation cache")
    with suppress(OSError):  # the folder is read-only, or another job is tidying it too
        for program in _half_written(folder) if locks else _oldest_beyond_limit(folder):
            program.unlink(missing_ok=True)


def _half_written(folder: Path) -> list[Path]:
    """JAX writes a program's time of use last, and would store nothing more while one lacks it."""
    return [
        program
        for program in folder.glob("*-cache")
        if not program.with_name(program.name.removesuffix("cache") + "atime").exists()
    ]


def _oldest_beyond_limit(folder: Path) -> list[Path]:
    programs = sorted(folder.glob("*-cache"), key=lambda path: path.stat().st_mtime, reverse=True)
    total = 0
    return [
        program for program in programs if (total := total + program.stat().st_size) > MAX_BYTES
    ]
