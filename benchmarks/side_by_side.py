"""The same work under an earlier commit and under this checkout, in turns."""

import io
import json
import os
import shlex
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path
from typing import NamedTuple

from benchmarks.measure import ROOT, header, process, row

CASES = Path(__file__).with_name("released_cases.py")
LIBRARY = ("encoding", "rendering", "gradients", "ranking")
# What makes an experiment do here only the work that it did in release 0.1.0.
SAME_WORK = {"inversion": "baseline=false"}


class Cost(NamedTuple):
    """A command's wall time, its peak memory in GB, and how many programs it compiled."""

    seconds: float
    peak: float
    programs: int


def compare(commit: str, names: list[str], keep: Path | None) -> None:
    """Time the parts of the `LIBRARY` and the experiments that are named."""
    archive = subprocess.run(["git", "archive", commit], cwd=ROOT, stdout=subprocess.PIPE)
    if archive.returncode:
        sys.exit(f"There is no commit {commit} in this clone.")
    with tempfile.TemporaryDirectory() as folder:
        with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
            files.extractall(folder, filter="data")
        earlier = Path(folder)
        # So that neither side's first run pays for compiling its Python.
        for tree in (earlier, ROOT):
            process("-m", "compileall", "-q", "cortex", root=tree)
        if cases := [name for name in names if name in LIBRARY]:
            _library(commit, earlier, cases)
        if experiments := [name for name in names if name not in LIBRARY]:
            header("Cold command", f"{commit}, s", "Now, s", "Share", "Programs", "Peak GB")
        for name in experiments:
            _experiment(name, earlier, keep)


def _library(commit: str, earlier: Path, cases: list[str]) -> None:
    header("Warm", commit, "Now", "Ratio")
    for case in cases:
        then, now = (
            json.loads(subprocess.check_output([sys.executable, CASES, case], env=_within(tree)))
            for tree in (earlier, ROOT)
        )
        for label in now:
            before, after = then[label], now[label]
            row(
                label,
                *(f"{x:,.{2 if x < 10 else 0}f}" for x in (before, after)),
                f"{after / before:.2f}",
            )


def _experiment(name: str, earlier: Path, keep: Path | None) -> None:
    if not (earlier / "conf" / "experiment" / f"{name}.yaml").exists():
        return
    then = _cold(earlier, f"+experiment={name}")
    for more in [*filter(None, [SAME_WORK.get(name)]), ""]:
        now = _cold(ROOT, f"+experiment={name} {more}", keep / name if keep and not more else None)
        row(
            f"`{name} {more}`" if more else f"`{name}`",
            f"{then.seconds:.1f}",
            f"{now.seconds:.1f}",
            f"{now.seconds / then.seconds:.2f}",
            f"{then.programs} to {now.programs}",
            f"{then.peak:.2f} to {now.peak:.2f}",
        )


def _cold(tree: Path, words: str, keep: Path | None = None) -> Cost:
    with tempfile.TemporaryDirectory() as out:
        where = f"cache_dir={out}/cache", f"hydra.run.dir={out}/run"
        measured = process("-m", "cortex.run", *shlex.split(words), *where, root=tree)
        if keep:
            shutil.move(Path(out, "run"), keep)
        return Cost(*measured, programs=len(list(Path(out, "cache").rglob("*-cache"))))


def _within(tree: Path) -> dict[str, str]:
    return os.environ | {"PYTHONPATH": str(tree)}
