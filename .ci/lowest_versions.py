"""Run one experiment that touches most dependencies, in the current folder, and check its files."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import scipy.io
import tifffile
import xarray as xr
from PIL import Image

WORDS = (
    "-m +experiment=extract stimulus.path=images stimulus.size=48 features=learned "
    "features.n_patches=8 formats=[npz,mat,csv,brainscore] n_shards=2 shard=0,1 "
    "hydra/launcher=joblib hydra.launcher.n_jobs=2 cache_dir=lowest_cache hydra.sweep.dir=extracted"
)

Path("images").mkdir()
pixels = np.random.default_rng(0).integers(256, size=(3, 64, 64, 3), dtype=np.uint8)
Image.fromarray(pixels[0]).save("images/a.jpg")
Image.fromarray(pixels[1]).save("images/b.png")
tifffile.imwrite("images/c.tif", 257 * pixels[2].astype(np.uint16), compression="lzw")
subprocess.run([sys.executable, "-m", "cortex.run", *WORDS.split()], check=True)

c2, arrays = xr.load_dataset("extracted/results.nc")["c2"], np.load("extracted/features.npz")
assert c2.shape == (3, 8) and np.isfinite(c2).all() and c2.std() > 0
assert sorted(arrays) == ["c2", "image"], sorted(arrays)
np.testing.assert_array_equal(arrays["c2"], c2)
np.testing.assert_array_equal(scipy.io.loadmat("extracted/features.mat")["c2"], c2)
assert list(Path("extracted/figures").glob("*.pdf"))
assert "data:image/png" in Path("extracted/report.html").read_text(encoding="utf-8")
