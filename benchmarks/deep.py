"""`represent` against a plain timm loop: `python -m benchmarks.deep [NAME ...]`."""

import argparse
import statistics
import time
from collections.abc import Callable

import numpy as np
import timm
import torch

from benchmarks.measure import header, row
from cortex.encoders import Timm, represent

NAMES = ("resnet18.a1_in1k", "vit_tiny_patch16_224.augreg_in21k_ft_in1k")
PLAIN_BATCHES = (8, 32)  # the loop gets whichever is faster


def compare(name: str, n_images: int, repeats: int, clock: Callable[[], float]) -> None:
    """Print one row. Both sides start from 8-bit images of the network's own size."""
    encoder = Timm(name=name)
    side, device = encoder.input_size, encoder.network.device
    images = np.random.default_rng(0).integers(256, size=(n_images, side, side, 3), dtype=np.uint8)
    model = timm.create_model(name, pretrained=True, num_classes=0).eval().to(device)
    mean, sd = (
        torch.tensor(model.pretrained_cfg[key], device=device)[:, None, None]
        for key in ("mean", "std")
    )

    @torch.inference_mode()
    def plain(batch_size: int) -> np.ndarray:
        batches = torch.from_numpy(images).permute(0, 3, 1, 2).split(batch_size)
        found = [model((one.to(device).contiguous() / 255 - mean) / sd) for one in batches]
        return torch.cat(found).cpu().numpy()

    def ours(*layers: str) -> np.ndarray:
        return represent(encoder, images, layers, description=None)["pooled"].values

    jobs = [lambda size=size: plain(size) for size in PLAIN_BATCHES]
    jobs += [lambda: ours("pooled"), lambda: ours(*encoder.layers)]
    error = np.abs(jobs[0]() - jobs[-1]()).max()
    times = np.empty((repeats, len(jobs)))
    for repeat, index in np.ndindex(times.shape):  # in turns, so that a busy spell hits all alike
        start = clock()
        jobs[index]()
        times[repeat, index] = clock() - start
    *loops, pooled, every = (n_images / statistics.median(column) for column in times.T)
    shares = (f"{rate:.3g} ({rate / max(loops):.0%})" for rate in (pooled, every))
    row(f"`{name}`", device, f"{max(loops):.3g}", *shares, f"{error:.0e}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=NAMES)
    parser.add_argument("--images", type=int, default=96)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--cpu-time", action="store_true", help="for a machine that is not idle")
    arguments = parser.parse_args()
    clock = time.process_time if arguments.cpu_time else time.perf_counter
    header("Network", "Device", "Plain loop, images/s", "`pooled`", "All layers", "Largest error")
    for name in arguments.names:
        compare(name, arguments.images, arguments.repeats, clock)
