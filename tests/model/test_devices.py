import os
import subprocess
import sys
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from numpy.testing import assert_allclose

from cortex import batching
from cortex.model import encode, hmax1999
from cortex.stimuli import Spikes

# Three host devices, each taking several rows at once as an accelerator would.
AS_ACCELERATORS = """
import sys
import jax
import numpy as np
jax.default_backend = lambda: "gpu"
from cortex import batching
from cortex.model import encode, hmax1999
from cortex.stimuli import Spikes

batching.ACCELERATOR_BATCH_PIXELS = 2 * 48 * 48
spikes = Spikes(size=48)
images = spikes.images(spikes.sample(np.random.default_rng(0), 7))
where = list(batching.stream(lambda *_: jax.lax.axis_index("row"), (), images, np.size))
np.savez(sys.argv[1], images=images, c2=encode(hmax1999(), images), where=where)
"""


@pytest.mark.slow
def test_several_devices_share_each_batch_and_agree_with_one(tmp_path):
    words = [sys.executable, "-c", AS_ACCELERATORS, tmp_path / "out.npz"]
    devices = os.environ | {"JAX_PLATFORMS": "cpu", "JAX_NUM_CPU_DEVICES": "3"}
    subprocess.run(words, cwd=Path(__file__).parent.parent, env=devices, check=True)
    sharded, spikes = np.load(tmp_path / "out.npz"), Spikes(size=48)
    assert sharded["where"].tolist() == [0, 0, 1, 1, 2, 2, 0]
    images = spikes.images(spikes.sample(np.random.default_rng(0), 7))
    assert np.abs(sharded["images"] - images).mean() < 1e-4
    assert_allclose(sharded["c2"], encode(hmax1999(), sharded["images"]), atol=1e-5)


def test_an_accelerator_takes_fewer_rows_at_once_when_memory_is_short(monkeypatch, rng):
    def hungry(_, row):
        return jnp.sort(jnp.outer(row, row), axis=0)[5]

    mesh, batch = jax.sharding.Mesh(jax.local_devices()[:1], "row"), rng.random((32, 256), "f")
    taken = []
    for megabytes in (1000, 8, 0.1):
        monkeypatch.setattr(batching, "device_memory", lambda size=megabytes: size * 1e6)
        taken.append(batching._rows_that_fit(batching._compiled(False), hungry, mesh, (), batch))
    assert taken[0] == 32 and 1 < taken[1] < 8 and taken[2] == 1
    monkeypatch.setattr(batching, "on_cpu", lambda: False)
    (found,) = batching.map_batches(hungry, (), [(batch[:31], 32)])
    assert_allclose(found, batch[:31] * np.sort(batch[:31])[:, 5:6], rtol=1e-6)
