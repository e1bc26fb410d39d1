"""From identities and scenes to images and C2 vectors, through the cache."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
from jaxtyping import Float, UInt8

from cortex.model import HMAX
from cortex.model.encoding import stream_layers
from cortex.progress import track
from cortex.stimuli import ObjectClass, Scene
from cortex.store import Cache
from cortex.store.pictures import eight_bit

ORIENTATIONS = ["upright", "inverted"]
# An interrupted run loses at most this many images' work.
SHOTS_PER_ENTRY = 1024

Shots = Float[np.ndarray, "shot column"]


@dataclass(frozen=True)
class Encoder:
    """One object class seen through one model. Identities broadcast against scene settings."""

    objects: ObjectClass
    model: HMAX
    cache: Cache

    def c2(
        self, identities: Float[np.ndarray, "*#axes parameter"], scene: Scene | None = None
    ) -> Float[np.ndarray, "*axes feature"]:
        """C2 of the upright images."""
        return self._encode(identities, scene, turns=(0,))[0]

    def upright_and_inverted(
        self, identities: Float[np.ndarray, "*#axes parameter"], scene: Scene | None = None
    ) -> Float[np.ndarray, "2 *axes feature"]:
        """C2 of the images, and of the same images turned by 180 degrees."""
        return self._encode(identities, scene, turns=(0, 2))

    def pictures(
        self, identities: Float[np.ndarray, "*#axes parameter"], scene: Scene | None = None
    ) -> UInt8[np.ndarray, "*axes row col"]:
        """The images themselves, in 8 bits, to show in a report."""

        def draw(shots: Shots) -> Iterator[UInt8[np.ndarray, "row col"]]:
            return map(eight_bit, self.objects.draw(shots))

        return self._cached("pictures", draw, identities, scene)

    def _encode(
        self,
        identities: Float[np.ndarray, "*#axes parameter"],
        scene: Scene | None,
        turns: tuple[int, ...],
    ) -> Float[np.ndarray, "turn *axes feature"]:
        def encode(shots: Shots) -> Iterator[Float[np.ndarray, "turn feature"]]:
            images = (np.rot90(image, k) for image in self.objects.draw(shots) for k in turns)
            return map(
                np.stack, zip(*[stream_layers(self.model, images)] * len(turns), strict=True)
            )

        key = (turns, self.model)
        return np.moveaxis(self._cached(key, encode, identities, scene), -2, 0)

    def _cached(
        self,
        key: object,
        compute: Callable[[Shots], Iterator[np.ndarray]],
        identities: Float[np.ndarray, "*#axes parameter"],
        scene: Scene | None,
    ) -> np.ndarray:
        shots = self.objects.shots(identities, scene)
        distinct, back = np.unique(shots.reshape(-1, shots.shape[-1]), axis=0, return_inverse=True)

        def entry(start: int) -> np.ndarray:
            chunk = distinct[start : start + SHOTS_PER_ENTRY]
            name = type(self.objects).__name__.lower()
            label = f"{name} {start + 1:,} to {start + len(chunk):,} of {len(distinct):,}"
            fill = partial(_collect, compute, chunk, label)
            return self.cache.fetch((key, self.objects, chunk), fill)

        rows = np.concatenate([entry(start) for start in range(0, len(distinct), SHOTS_PER_ENTRY)])
        return rows[back.reshape(shots.shape[:-1])]


def _collect(
    compute: Callable[[Shots], Iterator[np.ndarray]], shots: Shots, label: str
) -> np.ndarray:
    return np.stack(list(track(compute(shots), len(shots), label)))
