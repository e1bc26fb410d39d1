"""Who takes the holistic trials: the thesis's observers, and readers of patches or pixels."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby, tee
from typing import Any

import numpy as np
import xarray as xr
from jaxtyping import Array, Float, Int

from cortex.analysis.attention import attended_c2
from cortex.batching import stream
from cortex.model import HMAX, hmax1999, sample_patches
from cortex.model.encoding import stream_c1
from cortex.model.patches import PatchS2
from cortex.model.presets import BANDS_1999
from cortex.model.s1 import S1
from cortex.progress import track
from cortex.stimuli.faces.parts import AlteredFaces
from cortex.stimuli.transforms import ORIENTATIONS
from cortex.store import Cache
from cortex.studies.faces.holistic_designs import Block, Trials
from cortex.studies.faces.holistic_readers import Readers, squared_distances
from cortex.studies.parts.observers import Observer
from cortex.studies.parts.pooling import Population
from cortex.tasks import Trial
from cortex.tasks.recognition import NoiseOn

# Patches are cut from and matched in one band, so that each size has one extent in pixels.
BAND = BANDS_1999[2]
PATCH_FACES = 32

Display = tuple[Float[np.ndarray, "row col"], Float[np.ndarray, "row col"]]


def face_patches(
    faces: AlteredFaces, rng: np.random.Generator, sizes: Sequence[int], n: int
) -> HMAX:
    """A model with `n` patches of each size, cut at random from the C1 of upright faces."""
    usual = hmax1999()
    s1 = S1(usual.s1.filters, BAND.sizes, "zero" if faces.on_black else "inside")
    c1 = stream_c1(HMAX(s1, (BAND,), usual.s2), faces.examples(rng, PATCH_FACES))
    maps = [band for (band,) in c1]
    patches = [sample_patches(rng, maps, n, size) for size in sizes]
    return HMAX(s1, (BAND,), PatchS2(patches, "gaussian"))


@dataclass(frozen=True)
class Viewer:
    """Encodes displays through `model`, through `patches` and as pixels, attending to the cue."""

    faces: AlteredFaces
    model: HMAX
    patches: HMAX
    patch_sizes: tuple[int, ...]
    unattended: float
    cache: Cache

    @cached_property
    def readers(self) -> dict[str, int]:
        """Each direct reader's name, and how many numbers it reads."""
        size, n = self.faces.size, self.patches.s2.n_units // len(self.patch_sizes)
        pixels = size * (size + self.faces.misalignment)
        return {f"patch {k}": n for k in self.patch_sizes} | {"pixels": pixels}

    def encode_block(self, block: Block, turn: int = 0) -> np.ndarray:
        """A record for each set, with its displays turned by `turn` quarters.

        `c2` is (display, feature), and `distance` is squared and (reader, display, display).
        """
        models = self.model, self.patches
        shots = self.faces.shots(block.heads, block.scene)
        key = (models, self.faces, self.unattended, block.cues, [*block.trials], turn)

        def encode() -> np.ndarray:
            records = track(self._records(block, turn), len(shots), "sets of faces")
            return np.stack(list(records))

        return self.cache.fetch((key, shots), encode)

    def _records(self, block: Block, turn: int) -> Iterator[np.ndarray]:
        def displays() -> Iterator[tuple[int, Display]]:
            for index, (images, cued) in enumerate(block.displays(self.faces)):
                gains = np.where(cued, 1, self.unattended).astype(np.float32)
                turned = (np.rot90(array, turn, (1, 2)) for array in (images, gains))
                yield from ((index, display) for display in zip(*turned, strict=True))

        labels, shown = tee(displays())
        models = self.model, self.patches
        seen = stream(
            _encode_display, models, (display for _, display in shown), lambda d: d[0].size
        )
        for _, group in groupby(zip(labels, seen, strict=True), lambda pair: pair[0][0]):
            c2, patches, pixels = map(np.stack, zip(*(codes for _, codes in group), strict=True))
            codes = *np.split(patches, len(self.patch_sizes), axis=-1), pixels
            distance = np.stack([squared_distances(code) for code in codes])
            fields = [("c2", np.float32, c2.shape), ("distance", np.float32, distance.shape)]
            yield np.array((c2, distance), fields)


@dataclass(frozen=True)
class Panel:
    """Every observer. `populations` holds the templates as seen under each cue."""

    viewer: Viewer
    observers: dict[str, Observer]
    populations: dict[str, Population]
    ranks: Int[np.ndarray, "subset unit"]
    noise_on: NoiseOn

    def accuracy(
        self, block: Block, noise: Float[np.ndarray, " reader"], inverted_too: bool = True
    ) -> xr.DataArray:
        """Expected accuracy on each set's trials, with this `noise` in the direct readers."""
        turns = (0, 2) if inverted_too else (0,)
        seen = [self.viewer.encode_block(block, turn) for turn in turns]
        population = self.populations[block.cues[0]]

        def scores(records: np.ndarray, trials: Trials) -> Float[np.ndarray, "observer set"]:
            # One trial at a time, so that every design shares a compiled program.
            c2 = [Trial(*(records["c2"][:, display] for display in trial)) for trial in trials]
            tuned = [
                [observer.accuracy(population, one, self.ranks, self.noise_on) for one in c2]
                for observer in self.observers.values()
            ]
            direct = self._readers.accuracy(records["distance"], trials, noise)
            return np.vstack([np.mean(tuned, axis=1), direct.T])

        coords: dict[str, Any] = {
            "condition": list(block.trials),
            "orientation": ORIENTATIONS[: len(turns)],
            "observer": [*self.observers, *self.viewer.readers],
        }
        values = [[scores(one, trials) for one in seen] for trials in block.trials.values()]
        return xr.DataArray(np.array(values, float), coords, (*coords, "set"))

    def matched_noise(
        self, conditions: Sequence[tuple[Block, str]], criterion: float
    ) -> Float[np.ndarray, " reader"]:
        """The noise at which each direct reader averages `criterion` on these upright trials."""
        seen = [
            (self.viewer.encode_block(block)["distance"], block.trials[name])
            for block, name in conditions
        ]
        return self._readers.matched_noise(seen, criterion)

    @property
    def _readers(self) -> Readers:
        return Readers(np.array([*self.viewer.readers.values()], float))


def _encode_display(models: tuple[HMAX, HMAX], display: tuple[Array, Array]) -> tuple[Array, ...]:
    image, gain = display
    return *(attended_c2(model, image, gain) for model in models), (image * gain).ravel()
