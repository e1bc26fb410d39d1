"""Which files under a folder are meant as its images."""

import os
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from natsort import natsort_keygen, ns

from cortex.errors import UserError
from cortex.stimuli.files.image_formats import SUFFIXES, UNSUPPORTED

MAX_FILES = 2_000_000
# Where systems keep thumbnails, deleted files and snapshots, besides names that start with a dot.
SYSTEM_FOLDERS = {
    *("@eadir", "#recycle", "#snapshot", "@sharebin", "@tmp"),  # Synology
    *("@__thumb", "@recycle", "@recently-snapshot", "@transcode"),  # QNAP
    *("$recycle.bin", "recycler", "system volume information"),  # Windows
    *("__macosx", "network trash folder", "temporary items"),  # macOS
    *("~snapshot", "lost+found"),
}

natural_order = natsort_keygen(alg=ns.IGNORECASE)


def list_files(root: Path) -> dict[str, bool]:
    """Every file at any depth, in natural order, and whether it may be a folder out of reach."""
    files = dict(islice(_walk(root, "", ()), MAX_FILES + 1))
    if len(files) > MAX_FILES:
        raise UserError(f"{root} holds more than the limit of {MAX_FILES:,} files.")
    return files


def choose_images(files: dict[str, bool]) -> list[str]:
    """The images, with whatever would be a loss to pass over and so must be named as unusable.

    That is a folder out of reach, or a photograph in an unsupported format without a readable
    copy beside it.
    """
    drawn = _drawn_by_runs(files)
    visible = [name for name in files if not (_is_hidden(name) or name.startswith(drawn))]
    readable = {_stem(name) for name in visible if _suffix(name) in SUFFIXES}

    def counts(name: str) -> bool:
        if _suffix(name) in UNSUPPORTED:
            return _stem(name) not in readable and name.lower() not in readable
        return _suffix(name) in SUFFIXES or files[name]

    return list(filter(counts, visible))


def _stem(name: str) -> str:
    return name.rpartition(".")[0].lower()


def _suffix(name: str) -> str:
    _, dot, suffix = name.rpartition(".")
    return suffix.lower() if dot else ""


def _is_hidden(name: str) -> bool:
    return any(part.startswith(".") or part in SYSTEM_FOLDERS for part in name.lower().split("/"))


def _drawn_by_runs(files: dict[str, bool]) -> tuple[str, ...]:
    """Where earlier runs put pictures. A run that is itself the folder keeps its stimuli."""
    runs = [name.removesuffix("results.nc") for name in files if f"/{name}".endswith("/results.nc")]
    return (*(f"{run}figures/" for run in runs), *(f"{run}stimuli/" for run in runs if run))


def _walk(folder: Path, prefix: str, above: tuple[Path, ...]) -> Iterator[tuple[str, bool]]:
    """Links to folders are followed, except back to the path taken or to a folder that holds it."""
    real = folder.resolve()
    if any(taken.is_relative_to(real) for taken in above):
        return

    def place(entry: os.DirEntry[str]) -> object:
        # Without its suffix, face.png comes before face2.png.
        stem, _, _ = entry.name.rpartition(".")
        return natural_order(stem or entry.name), entry.name

    for entry in sorted(os.scandir(folder), key=place):  # type: ignore[arg-type]
        name = prefix + entry.name
        if entry.is_symlink() and not os.path.exists(entry):  # noqa: PTH110 (Path's may raise)
            # Only its name can say whether a broken link led to a file, such as notes.txt.
            yield name, not re.search(r"\.[a-z]\w{0,3}$", name.lower())
        elif not entry.is_dir():
            yield name, False
        else:
            try:
                yield from _walk(Path(entry.path), f"{name}/", (*above, real))
            except PermissionError:
                yield name, True
