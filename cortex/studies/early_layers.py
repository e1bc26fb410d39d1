"""Distances in the layers below C2, which are too large to keep for every image."""

from collections.abc import Callable, Sequence

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float

from cortex.batching import stream
from cortex.model import HMAX, encode
from cortex.model.encoding import stream_layers
from cortex.progress import track
from cortex.stimuli import Scene
from cortex.studies.encoder import Encoder
from cortex.tasks import correlation_distance

# A correlation over this many of S2's millions of cells is within about 0.01 of the whole.
S2_CELLS = 20_000

Images = Float[np.ndarray, "image row col"]
Vectors = Float[np.ndarray, "image cell"]


def layer_distances(
    encoder: Encoder,
    layers: Sequence[str],
    identities: Float[np.ndarray, "object parameter"],
    studied: Scene,
    tested: Scene,
) -> Float[np.ndarray, "layer object object step"]:
    """Correlation distances from each object's studied image to every tested image."""
    objects, model = encoder.objects, encoder.model

    def compute() -> Float[np.ndarray, "layer object object step"]:
        first = objects.images(identities, studied)
        stored = {name: LAYERS[name](model, first) for name in layers}
        columns = []
        for identity in track(identities, len(identities), " and ".join(layers)):
            images = objects.images(identity, tested)
            columns.append(
                [correlation_distance(stored[n], LAYERS[n](model, images)) for n in layers]
            )
        return np.moveaxis(np.array(columns), 0, 2)

    shots = objects.shots(identities, studied), objects.shots(identities[:, None], tested)
    return encoder.cache.fetch((layers, objects, model, shots), compute)


def _pixels(_: HMAX, images: Images) -> Vectors:
    return images.reshape(len(images), -1)


def _c1(model: HMAX, images: Images) -> Vectors:
    return np.array(list(stream_layers(model, images, ("c1",))))


def _s2(model: HMAX, images: Images) -> Vectors:
    # S2 maps are far larger than C2, so a batch holds fewer images.
    return np.array(list(stream(_s2_sample, model, images, lambda image: 8 * image.size)))


def _s2_sample(model: HMAX, image: Float[Array, "row col"]) -> Float[Array, " cell"]:
    maps = [band.ravel() for band in model.layers(image).s2]
    share, rng = S2_CELLS / sum(map(len, maps)), np.random.default_rng(0)
    return jnp.concatenate(
        [band[rng.integers(len(band), size=round(share * len(band)))] for band in maps]
    )


LAYERS: dict[str, Callable[[HMAX, Images], Vectors]] = {
    "pixels": _pixels,
    "c1": _c1,
    "s2": _s2,
    "c2": encode,
}
