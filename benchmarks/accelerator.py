"""Check the device at hand against the targets for an H100, and against the CPU's results."""

import importlib.util
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import jax
import numpy as np

from benchmarks.inputs import patches, photographs
from benchmarks.library import MORE
from benchmarks.measure import ROOT, header, row, seconds
from cortex.model import HMAX, encode, hmax1999, serre2007
from cortex.stimuli import Faces

H100_RATES = {"hmax1999": 100_000, "serre2007": 25_000}
OVER_PYTORCH = 10
# Squared distances for serre2007. A sample on an outline can flip, so images are judged on average.
TOLERANCES = {"hmax1999": 1e-4, "serre2007": 1e-3, "faces": 1e-4}


def models() -> dict[str, HMAX]:
    """The two that have targets."""
    distances = serre2007(patches(1000), response="squared_distance")
    return {"hmax1999": hmax1999(), "serre2007": distances}


def outputs() -> dict[str, np.ndarray]:
    """What every device must agree on."""
    images, faces = photographs(8), Faces()
    drawn = faces.images(faces.sample(np.random.default_rng(0), 8), faces.scene(yaw=30.0))
    return {name: encode(model, images) for name, model in models().items()} | {"faces": drawn}


def check() -> bool:
    """Print each figure beside its target. The rates bind on an H100 alone."""
    devices = jax.local_devices()
    header(f"{len(devices)} x {devices[0].device_kind}", "Measured", "Target", "Met")
    verdicts, binding = [], "H100" in devices[0].device_kind

    def judge(name: str, measured: str, target: str, met: bool, binds: bool = True) -> None:
        row(name, measured, target, ("yes" if met else "NO") if binds else "for an H100")
        verdicts.append(met or not binds)

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "cpu.npz")
        environment = os.environ | {"JAX_PLATFORMS": "cpu", "JAX_NUM_CPU_DEVICES": "1"}
        subprocess.run(
            [sys.executable, "-m", __name__, path], cwd=ROOT, env=environment, check=True
        )
        on_cpu = dict(np.load(path))
    for name, ours in outputs().items():
        error = (np.mean if name == "faces" else np.max)(np.abs(ours - on_cpu[name]))
        tolerance = TOLERANCES[name]
        judge(f"{name}, against one CPU", f"{error:.0e}", f"{tolerance:.0e}", error <= tolerance)

    for (name, model), n in zip(models().items(), (1024, 128), strict=True):
        images = photographs(n * MORE * len(devices))
        rate = len(images) / seconds(lambda m=model, x=images: encode(m, x), 3)[1]
        target = H100_RATES[name]
        judge(f"{name}, images/s", f"{rate:,.0f}", f"{target:,}", rate >= target, binding)
        if not importlib.util.find_spec("torch"):
            row(f"{name}, over PyTorch", "install torch", str(OVER_PYTORCH), "unchecked")
            continue
        from benchmarks import convolutions

        theirs, c2 = convolutions.best_rate(model, images)
        error, tolerance = np.abs(c2 - on_cpu[name][: len(c2)]).max(), TOLERANCES[name]
        judge(f"{name}, against PyTorch", f"{error:.0e}", f"{tolerance:.0e}", error <= tolerance)
        ratio = rate / theirs
        judge(
            f"{name}, over PyTorch",
            f"{ratio:.1f}",
            str(OVER_PYTORCH),
            ratio >= OVER_PYTORCH,
            binding,
        )
    return all(verdicts)


if __name__ == "__main__":
    np.savez(sys.argv[1], **outputs())
