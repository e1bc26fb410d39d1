"""Unpack a zip or tar file, with nothing written outside its folder."""

import lzma
import shutil
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import IO

from cortex.errors import UserError

MAX_BYTES, MAX_FILES = 20 * 10**9, 500_000
DAMAGE = (zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError, EOFError)


def unpack(archive: Path, folder: Path, inner: Sequence[str] = ()) -> None:
    """Write an archive's files under `folder`. Links and devices are left out.

    Files whose names match a pattern of `inner` are archives too, and are unpacked where they lie.
    """
    _unpack(archive, folder)
    for nested in sorted({path for pattern in inner for path in folder.rglob(pattern)}):
        _unpack(nested, nested.parent)
        nested.unlink()


def _unpack(archive: Path, folder: Path) -> None:
    folder, total = folder.resolve(), 0
    try:
        for count, (name, size, content) in enumerate(_members(archive), 1):
            if not (target := (folder / name).resolve()).is_relative_to(folder):
                raise UserError(f"{archive.name} would write {name!r} outside its folder.")
            if (total := total + size) > MAX_BYTES or count > MAX_FILES:
                raise UserError(
                    f"{archive.name} holds more than the limit of {MAX_BYTES // 10**9} GB or "
                    f"{MAX_FILES:,} files."
                )
            # macOS adds a look-alike of every file, which holds only its icon and attributes.
            if not target.name.startswith("._"):
                target.parent.mkdir(parents=True, exist_ok=True)
                with content, target.open("wb") as file:
                    shutil.copyfileobj(content, file)
    except DAMAGE as error:
        raise UserError(f"{archive.name} is cut short, damaged or no zip or tar file.") from error


def _members(archive: Path) -> Iterator[tuple[str, int, IO[bytes]]]:
    """The name, size and content of each plain file."""
    if zipfile.is_zipfile(archive):
        with zipfile.ZipFile(archive) as zipped:
            for entry in zipped.infolist():
                if entry.flag_bits & 1:
                    raise UserError(f"{archive.name} needs a password. Unpack it yourself.")
                if not (entry.is_dir() or stat.S_ISLNK(entry.external_attr >> 16)):
                    yield entry.filename, entry.file_size, zipped.open(entry)
        return
    with tarfile.open(archive) as tarred:
        for member in tarred:
            if member.isfile() and (content := tarred.extractfile(member)):
                yield member.name, member.size, content
