"""A run's folder, whose files appear only when all are complete."""

import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from cortex.errors import UserError
from cortex.store.locks import can_lock

DRAFT = "unfinished.partial"


@contextmanager
def staged(folder: Path) -> Iterator[Path]:
    """A folder to write in, whose files move up into `folder` only if the block finishes."""
    folder.mkdir(parents=True, exist_ok=True)
    # Without a lock, a draft that is already there may be another run's, and still in use.
    locks = can_lock(folder)
    draft = folder / (DRAFT if locks else f"{uuid.uuid4().hex[:8]}.{DRAFT}")
    with _alone_in(folder) if locks else nullcontext():
        shutil.rmtree(draft, ignore_errors=True)  # left by a run that was killed
        draft.mkdir()
        try:
            yield draft
        except BaseException:
            shutil.rmtree(draft)
            raise
        # results.nc goes last, so that where it is, everything is.
        files = sorted(draft.iterdir(), key=lambda path: path.name == "results.nc")
        if taken := [path.name for path in files if (folder / path.name).exists()]:
            kept = draft.rename(folder / f"results_{uuid.uuid4().hex[:8]}")
            raise UserError(f"{folder} already holds {taken[0]}, so the results are in {kept}.")
        for path in files:
            path.rename(folder / path.name)
        draft.rmdir()


@contextmanager
def _alone_in(folder: Path) -> Iterator[None]:
    lock = FileLock(path := folder / f".{DRAFT}.lock")
    try:
        lock.acquire(blocking=False)
    except Timeout as error:
        raise UserError(f"Another run is writing to {folder}. Choose another folder.") from error
    try:
        yield
    finally:
        lock.release()
        with suppress(OSError):
            path.unlink()
