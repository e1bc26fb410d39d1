"""Features and pictures of rendered objects, in the shape of the identities that were asked for."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from jaxtyping import Float, UInt8

from cortex.encoders import Encoder, Pixels, represent
from cortex.stimuli import ObjectClass, Scene, StimulusSet, invert, upright
from cortex.stimuli.object_class import Shots
from cortex.stimuli.transforms import Transform
from cortex.store import Cache
from cortex.store.pictures import eight_bit
from cortex.store.recent_images import recalled

Identities = Float[np.ndarray, "*#axes parameter"]


@dataclass(frozen=True)
class Renderings:
    """One object class seen through one encoder. Identities broadcast against scene settings."""

    objects: ObjectClass
    encoder: Encoder
    cache: Cache | None

    def features(
        self, identities: Identities, scene: Scene | None = None
    ) -> Float[np.ndarray, "*axes feature"]:
        """The encoder's output for the upright images."""
        return self.transformed(identities, scene, upright)[0]

    def upright_and_inverted(
        self, identities: Identities, scene: Scene | None = None
    ) -> Float[np.ndarray, "2 *axes feature"]:
        """The same, and for those images turned by 180 degrees."""
        return self.transformed(identities, scene, upright, invert)

    def pictures(
        self, identities: Identities, scene: Scene | None = None
    ) -> UInt8[np.ndarray, "*axes row col"]:
        """The images themselves, in 8 bits, to show in a report."""
        flat = Renderings(self.objects, Pixels(size=None), self.cache).features(identities, scene)
        return eight_bit(flat).reshape(*flat.shape[:-1], self.objects.size, -1)

    def transformed(
        self,
        identities: Identities,
        scene: Scene | None,
        *transforms: Transform,
        layer: str | None = None,
    ) -> Float[np.ndarray, "transform *axes feature"]:
        """A layer for each transform of each image. An image asked for twice is drawn once."""
        (found,) = self.layers(identities, scene, transforms, layer).values()
        return found

    def layers(
        self,
        identities: Identities,
        scene: Scene | None,
        transforms: Sequence[Transform],
        layers: str | Sequence[str] | None,
    ) -> dict[str, Float[np.ndarray, "transform *axes feature"]]:
        """The same for several layers, from one pass."""
        shots = self.objects.shots(identities, scene)
        distinct, back = np.unique(shots.reshape(-1, shots.shape[-1]), axis=0, return_inverse=True)
        stimuli = StimulusSet.of(_RecalledShots(self.objects, distinct)).map(*transforms)
        # What is not kept is a step of some longer job, which has its own progress bar.
        label = type(self.objects).__name__.lower() if self.cache else None
        found = represent(self.encoder, stimuli, layers, self.cache, label)
        shape, places = (len(distinct), len(transforms), -1), back.reshape(shots.shape[:-1])
        return {
            str(name): layer.values.reshape(shape).swapaxes(0, 1)[:, places]
            for name, layer in found.items()
        }


class _RecalledShots(Shots):
    def draw(
        self, shots: Float[np.ndarray, "image column"]
    ) -> Iterator[Float[np.ndarray, "size size"]]:
        return recalled(self.objects, shots, self.objects.draw)
