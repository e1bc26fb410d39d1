import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.cluster.vq import kmeans2

from cortex.model import dictionary


@pytest.mark.filterwarnings("ignore:One of the clusters is empty")
@pytest.mark.parametrize("side", [6, 30], ids=["with empty clusters", "without"])
def test_clusters_in_blocks_are_those_of_scipy(side, rng, monkeypatch):
    monkeypatch.setattr(dictionary, "BLOCK_VALUES", 10_000)
    maps = list(rng.random((3, 4, side, side), np.float32))
    points = dictionary.sample_patches(np.random.default_rng(1), maps, 80 * 16, 5)
    points = points.reshape(len(points), -1).astype(float)
    expected, _ = kmeans2(points, points[:16], iter=20, minit="matrix")
    found = dictionary.cluster_patches(np.random.default_rng(1), maps, 16, 5)
    assert_allclose(found.reshape(16, -1), expected, atol=1e-6)


def test_memory_does_not_grow_with_windows_times_clusters(rng, monkeypatch):
    monkeypatch.setattr(dictionary, "ITERATIONS", 1)
    maps, sizes, nearest = (
        list(rng.random((3, 4, 30, 30), np.float32)),
        [],
        dictionary.scipy.cluster.vq.vq,
    )

    def watched(points, centres, **options):
        sizes.append(8 * len(points) * len(centres))
        return nearest(points, centres[:1], **options)

    monkeypatch.setattr("scipy.cluster.vq.vq", watched)
    tracemalloc.start()
    dictionary.cluster_patches(rng, maps, 4096, 16)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak + max(sizes) < 1e9
