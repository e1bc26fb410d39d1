"""Distances in the layers below the output, which are too large to keep for every image."""

from collections.abc import Sequence

import numpy as np
from jaxtyping import Float

from cortex.encoders import represent
from cortex.progress import track
from cortex.stimuli import Scene, StimulusSet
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

    def respond(who: Float[np.ndarray, "*axes parameter"], scene: Scene) -> list[np.ndarray]:
        images = StimulusSet.from_arrays(objects.images(who, scene))
        return [represent(encoder, images, name, description=None)[name].values for name in layers]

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
