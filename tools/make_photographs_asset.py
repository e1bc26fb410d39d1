"""Build cortex/stimuli/assets/photographs.npz from the photographs in scikit-image's wheel."""

import numpy as np
from PIL import Image
from skimage import data

from cortex.stimuli.files.image_files import resize
from cortex.stimuli.natural import ASSET, STORED_SIZE

# Each is CC0 or in the public domain, as its docstring in `skimage.data` says.
NAMES = ("camera", "astronaut", "brick", "grass", "gravel", "chelsea", "coffee", "rocket")


def build() -> dict[str, np.ndarray]:
    """Each photograph in grey and resized. They stay floats, since 8 bits would move patches."""
    greys = {name: Image.fromarray(getattr(data, name)()).convert("F") for name in NAMES}
    return {name: resize(np.asarray(grey) / 255, STORED_SIZE) for name, grey in greys.items()}


if __name__ == "__main__":
    np.savez_compressed(ASSET, **build())
    print(f"Wrote {ASSET} ({ASSET.stat().st_size / 1e6:.2f} MB)")
