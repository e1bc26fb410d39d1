"""A disposable cache of arrays, safe to share between processes."""

import io
import json
import os
import time
import zipfile
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from cortex.store.files import atomic
from cortex.store.keys import UnkeyableError, content_key
from cortex.tallies import add_tallies, tallying


@dataclass(frozen=True)
class Cache:
    """Arrays under `folder`, found by what they were computed from and by the code's version."""

    folder: Path
    max_bytes: float = 5e9

    def fetch(
        self,
        key: object,
        compute: Callable[[], np.ndarray],
        on_hit: Callable[[], None] = lambda: None,
    ) -> np.ndarray:
        """The array for `key`, a nest of settings, arrays and plain values; computed if need be.

        A folder that cannot be written to is still read. What was tallied while an entry was
        computed is tallied again whenever it is read.
        """
        try:
            path = self.folder / f"{content_key(key)}.npz"
        except UnkeyableError:
            return compute()
        # Damage raises errors of many kinds, and counts as a miss.
        with suppress(Exception), zipfile.ZipFile(path) as archive:
            # Read whole, since the checksum is tested only at the end, and covers the shape too.
            array = np.load(io.BytesIO(archive.read("array.npy")))
            add_tallies(json.loads(np.load(io.BytesIO(archive.read("tallies.npy"))).item()))
            with suppress(OSError):
                os.utime(path)
            on_hit()
            return array
        with tallying() as tallies:
            array = compute()
        with suppress(OSError), atomic(path) as partial, partial.open("wb") as file:
            np.savez(file, array=array, tallies=json.dumps(tallies).encode())
        # Pruning reads the whole folder, so it happens about once for every 5% of the cap written.
        if int(path.stem[:8], 16) / 16**8 < 20 * array.nbytes / self.max_bytes:
            self.prune()
        return array

    def prune(self) -> None:
        """Delete the entries that were used longest ago until the rest fit in `max_bytes`."""
        entries = []
        for path in self.folder.glob(f"{'[0-9a-f]' * 64}.npz*"):
            with suppress(FileNotFoundError):  # another process may be pruning too
                entries.append((path.stat().st_mtime, path.stat().st_size, path))
        total = 0
        for used, size, path in sorted(entries, reverse=True):
            total += size
            # A partial file is being written, unless its writer was killed long ago.
            if total > self.max_bytes if path.suffix == ".npz" else used < time.time() - 3600:
                with suppress(OSError):
                    path.unlink()
