"""Distances in the layers below the output, which are too large to keep for every image."""

from collections.abc import Sequence

import numpy as np
from jaxtyping import Float

from cortex.progress import track
from cortex.stimuli import Scene, upright
from cortex.studies.parts.renderings import Renderings
from cortex.tasks import correlation_distance


def layer_distances(
    renderings: Renderings,
    layers: Sequence[str],
    identities: Float[np.ndarray, "object parameter"],
    studied: Scene,
    tested: Scene,
) -> Float[np.ndarray, "layer object object step"]:
    """Correlation distances from each object's studied image to every tested image."""
    objects, encoder = renderings.objects, renderings.encoder
    in_one_pass = [name for name in layers if name in encoder.layers]
    alone = [name for name in layers if name not in in_one_pass]  # such as the sample of S2

    def respond(who: Float[np.ndarray, "*axes parameter"], scene: Scene) -> list[np.ndarray]:
        found: dict[str, np.ndarray] = {}
        for names in filter(None, (in_one_pass, alone)):
            found |= Renderings(objects, encoder, None).layers(who, scene, [upright], names)
        return [found[name][0] for name in layers]

    def compute() -> Float[np.ndarray, "layer object object step"]:
        stored = respond(identities, studied)
        columns = [
            list(map(correlation_distance, stored, respond(identity, tested)))
            for identity in track(identities, len(identities), " and ".join(layers))
        ]
        return np.moveaxis(np.array(columns), 0, 2)

    shots = objects.shots(identities, studied), objects.shots(identities[:, None], tested)
    key = layers, objects, encoder, shots
    return renderings.cache.fetch(key, compute) if renderings.cache else compute()
