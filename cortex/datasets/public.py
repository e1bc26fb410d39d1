"""Where a public data set comes from, and how a whole and true copy of it gets onto the disk."""

import logging
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from cortex.datasets.archives import unpack
from cortex.errors import UserError
from cortex.paths import sha256
from cortex.progress import progress_bar
from cortex.store.files import atomic

LOCAL_COPY = "name a copy on your disk with dataset.path=FOLDER"
TIMEOUT_SECONDS = 30
CHUNK_BYTES = 2**14

Advance = Callable[[int], None]


@dataclass(frozen=True, kw_only=True)
class PublicData:
    """A data set that users fetch for themselves. Its subclasses are downloaded on first use.

    Attributes:
        name: That of its folder in the cache.
        citation: Whom to cite.
        licence: The terms, as far as they are known.
        address: Where it is published.
        marker: A pattern for some of its files, from its top folder, which is found by this.
        check: Given the top folder, raises a `UserError` unless the content is whole.
        megabytes: Roughly the size of the download, for the notice and the progress bar.
    """

    name: str
    citation: str
    licence: str
    address: str
    marker: str
    check: Callable[[Path], object] = lambda _: None
    megabytes: float = 0

    @property
    def credit(self) -> str:
        return f"Data: {self.citation}. Licence: {self.licence}."

    def folder(self, path: Path | None, cache_dir: Path) -> Path:
        """The data's top folder: at or under `path`, which may be an archive, or in the cache."""
        home = cache_dir / "datasets" / self.name
        if path is None:
            return self.download(home)
        if path.is_dir():
            return self._checked(path)
        copy = home.with_name(f"{self.name}-{sha256(path)[:16]}")
        return self._unpacked(copy, lambda _: path, str(path))

    def download(self, home: Path) -> Path:
        """The top folder under `home`, with whatever was missing or damaged fetched anew."""
        raise UserError(
            f"{self.name} cannot be downloaded automatically. Get it from {self.address}, and "
            f"then {LOCAL_COPY}."
        )

    def altered(self, folder: Path) -> list[str]:
        """The files of a user's copy that are known to differ from the published ones."""
        return []

    def _checked(self, folder: Path, called: str = "") -> Path:
        depth = len(PurePosixPath(self.marker).parts)
        found = folder.glob(self.marker) if any(folder.glob(self.marker)) else None
        files = (path for path in found or folder.rglob(self.marker) if path.name[0] != ".")
        tops = sorted({path.parents[depth - 1] for path in files})
        if not tops:
            raise UserError(
                f"{called or folder} does not hold {self.name}: there is no {self.marker} in it."
            )
        if len(tops) > 1:
            raise UserError(f"Both {tops[0]} and {tops[1]} hold {self.name}. Name one of them.")
        self.check(tops[0])
        return tops[0]

    def _inner_archives(self) -> tuple[str, ...]:
        return ()

    def _unpacked(self, home: Path, archive: Callable[[Path], Path], called: str) -> Path:
        """`home` appears only once its content has passed the check."""
        if home.exists():
            with suppress(UserError):
                return self._checked(home)
            shutil.rmtree(home)
        with _scratch(home.parent) as scratch:
            unpack(archive(scratch), scratch / "unpacked", self._inner_archives())
            top = self._checked(scratch / "unpacked", called).relative_to(scratch / "unpacked")
            try:
                (scratch / "unpacked").rename(home)
            except OSError:
                if not home.is_dir():  # or else another job got there first
                    raise
        return home / top

    @contextmanager
    def _announced(self, home: Path) -> Iterator[Advance]:
        notice = f"Downloading {self.name} ({self.megabytes:g} MB) from {self.address} to {home}."
        print(notice, self.credit, sep="\n", file=sys.stderr)
        with progress_bar(round(self.megabytes * 1e6), "downloading") as advance:
            yield advance


@dataclass(frozen=True, kw_only=True)
class Files(PublicData):
    """Separate files, each at `address` followed by its name.

    Attributes:
        sums: Each file's SHA-256 sum by its name. With None, only `check` vouches for it.
        anonymise: For files that hold personal data, a function from the download to the text
            that is kept in its place.
    """

    sums: Mapping[str, str | None]
    anonymise: Mapping[str, Callable[[Path], str]] = field(default_factory=dict)

    def download(self, home: Path) -> Path:
        def is_there(name: str) -> bool:
            pinned = None if name in self.anonymise else self.sums[name]
            return (home / name).is_file() and (not pinned or sha256(home / name) == pinned)

        if missing := [name for name in self.sums if not is_there(name)]:
            with self._announced(home) as advance, _scratch(home.parent) as scratch:
                for name in missing:
                    file = _retrieve(self.address + name, self.sums[name], scratch, advance)
                    with atomic(home / name) as partial:
                        if name in self.anonymise:
                            partial.write_text(self.anonymise[name](file), encoding="utf-8")
                        else:
                            file.replace(partial)
        try:
            self.check(home)
        except UserError as error:
            for name in self.sums:
                if not self.sums[name] or name in self.anonymise:
                    (home / name).unlink(missing_ok=True)
            raise _wrong_download(self.address, error) from error
        return home

    def altered(self, folder: Path) -> list[str]:
        there = (name for name in self.sums if self.sums[name] and (folder / name).is_file())
        return [name for name in there if sha256(folder / name) != self.sums[name]]


@dataclass(frozen=True, kw_only=True)
class Archive(PublicData):
    """One zip or tar file at `address`.

    Attributes:
        sha256: Its sum. With None, only its own checksums and `check` vouch for it.
        inner: Patterns for the names of archives inside it that are to be unpacked too.
    """

    sha256: str | None = None
    inner: tuple[str, ...] = ()

    def download(self, home: Path) -> Path:
        def fetch(scratch: Path) -> Path:
            with self._announced(home) as advance:
                return _retrieve(self.address, self.sha256, scratch, advance)

        try:
            return self._unpacked(home, fetch, "It")
        except DownloadError:
            raise
        except UserError as error:
            raise _wrong_download(self.address, error) from error

    def _inner_archives(self) -> tuple[str, ...]:
        return self.inner


class DownloadError(UserError):
    """A download that failed, or that was not what it should be."""


@contextmanager
def _scratch(parent: Path) -> Iterator[Path]:
    """A private folder on the same disk, so that what is finished moves into place at once."""
    parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(".partial", dir=parent) as folder:
        yield Path(folder)


def _wrong_download(address: str, why: object) -> DownloadError:
    return DownloadError(
        f"What came from {address} was not used. {why}\nTry again, or {LOCAL_COPY}."
    )


def _retrieve(address: str, pinned: str | None, scratch: Path, advance: Advance) -> Path:
    import pooch
    import requests

    (file := scratch / "download").unlink(missing_ok=True)
    downloader = pooch.HTTPDownloader(_Bar(advance), CHUNK_BYTES, timeout=TIMEOUT_SECONDS)
    log = pooch.get_logger()
    level = log.level
    log.setLevel(logging.WARNING)  # it would print a line for each of hundreds of files
    try:
        pooch.retrieve(address, None, file.name, scratch, downloader=downloader)
    except requests.RequestException as error:
        cause = "there is no connection, or it broke"
        if error.response is not None:
            cause = f"the server answered {error.response.status_code}"
        raise DownloadError(
            f"Cannot download {address}: {cause}.\nTry again, or {LOCAL_COPY}."
        ) from error
    finally:
        log.setLevel(level)
    if pinned and sha256(file) != pinned:
        raise _wrong_download(address, "Its SHA-256 sum is not that of the published file.")
    return file


class _Bar:
    """What pooch takes for a progress bar. It counts whole chunks, and then the total again."""

    total = 0

    def __init__(self, advance: Advance) -> None:
        self.advance, self.done = advance, 0

    def update(self, n_bytes: int) -> None:
        self.done += n_bytes
        self.advance(n_bytes)

    def reset(self) -> None:
        self.update(-self.done)

    def close(self) -> None:
        pass
