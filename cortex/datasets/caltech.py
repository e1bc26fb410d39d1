"""Caltech-101: photographs of 101 kinds of object and of backgrounds, a sub-folder for each."""

from pathlib import Path

from cortex.datasets.public import Archive
from cortex.errors import UserError

TOP = "101_ObjectCategories"
N_CLASSES, N_IMAGES = 102, 9144


def _check(folder: Path) -> None:
    images = list(folder.glob("*/image_*.jpg"))
    if (n_classes := len({path.parent for path in images})) < N_CLASSES or len(images) < N_IMAGES:
        raise UserError(
            f"The archive has {len(images):,} images of {n_classes} classes, and Caltech-101 has "
            f"{N_IMAGES:,} of {N_CLASSES}."
        )


CALTECH101 = Archive(
    name="caltech101",
    citation="Fei-Fei, Fergus & Perona 2004, Caltech 101, https://doi.org/10.22002/D1.20086",
    licence="see that page; the photographs were collected from the web",
    address="https://data.caltech.edu/records/mzrjq-6wc02/files/caltech-101.zip",
    marker="accordion/image_*.jpg",
    inner=(f"{TOP}.tar.gz",),
    check=_check,
    megabytes=135,
)


def copy_at(path: Path) -> Path | None:
    """Caltech-101's top folder or archive, if `path` is one or holds one. A file is an archive."""
    if path.is_file() or path.name == TOP:
        return path
    places = (f"{above}{TOP}{suffix}" for suffix in ("", ".tar.gz") for above in ("", "*/"))
    return next((found for place in places for found in sorted(path.glob(place))), None)


def class_folder(path: Path | None, cache_dir: Path) -> Path:
    """The folder with a sub-folder per class. One that the user names may hold any classes."""
    chosen = path and (copy_at(path) or path)
    return chosen if chosen and chosen.is_dir() else CALTECH101.folder(chosen, cache_dir)
