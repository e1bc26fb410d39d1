"""Whether a folder's file system has locks. Those of some clusters have none."""

import uuid
import warnings
from contextlib import suppress
from pathlib import Path

from filelock import FileLock


def can_lock(folder: Path) -> bool:
    """Whether a new file in `folder` can be locked, which also needs the right to write there."""
    path = folder / f".{uuid.uuid4().hex}.lock"
    try:
        # On some errors filelock warns, and turns to a substitute that outlives a killed process.
        with warnings.catch_warnings():
            warnings.filterwarnings("error", "flock not supported")
            with FileLock(path, timeout=0):
                return True
    except (OSError, NotImplementedError, UserWarning):
        return False
    finally:
        with suppress(OSError):
            path.unlink()
