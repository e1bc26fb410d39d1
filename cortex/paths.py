"""Paths that users type. It imports little, so the command line can start quickly."""

import hashlib
import os
import re
from pathlib import Path

RUN_FILES = ("results.nc", "results.csv", "dictionary.nc", "report.html", "figures")


def holds_results(folder: Path) -> bool:
    """Whether a run, or a job of a sweep, has written there."""
    return any((folder / name).exists() for name in (*RUN_FILES, "job.json"))


def with_home(path: str) -> str:
    """The path with `~` as the home folder, which not every shell expands after `=`."""
    return os.path.expanduser(path)  # noqa: PTH111, since pathlib's fails on a name such as ~old


def split_paths(text: str) -> list[str]:
    """The paths of a sweep. Commas separate them, except in the name of something that exists.

    Examples:
        >>> split_paths("2024_01, été,${oc.env:DATA,here}")
        ['2024_01', 'été', '${oc.env:DATA,here}']
    """
    pieces = re.findall(r"(?:\$\{.*?\}|[^,])+", text)
    if len(pieces) < 2 or _exists(text):
        return [text]
    paths = []
    while pieces:
        joined = (",".join(pieces[:n]) for n in range(1, len(pieces) + 1))
        count, path = next(
            ((n, path) for n, path in enumerate(joined, 1) if _exists(path)), (1, pieces[0].strip())
        )
        paths.append(path)
        del pieces[:count]
    return paths


def _exists(path: str) -> bool:
    return os.path.lexists(with_home(path))  # false, and no error, for a name that is too long


def stamp(file: Path) -> tuple[int, int, int]:
    """What tells a file's versions apart unread. No edit leaves its change time as it was."""
    stat = file.stat()
    return stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns


def sha256(path: Path) -> str:
    """A file's SHA-256 sum, in hexadecimal."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
