"""What a scorecard lists: encoders by name, each read at one of its layers, and data sets."""

import difflib
from collections.abc import Mapping
from typing import Any

from cortex.encoders import (
    ClassPatches,
    Encoder,
    Features,
    Function,
    Hardwired,
    Learned,
    Natural,
    Pixels,
    Timm,
)
from cortex.encoders.encoder import Examples
from cortex.settings import TARGET
from cortex.stimuli.files.image_formats import Shape
from cortex.store import Cache
from cortex.studies.faces.inversion_cues import N_PATCHES
from cortex.studies.scores.dataset import options

# With equally many units, and as `inversion_cues` has them.
HMAX_TYPES: dict[str, dict[str, Any]] = {
    "hardwired": {TARGET: Hardwired},
    "learned": {TARGET: Learned, "n_patches": N_PATCHES},
    "natural": {TARGET: Natural, "n_patches": N_PATCHES},
    "face_patches": {TARGET: ClassPatches, "n_patches": N_PATCHES},
}
UNTRAINED = ":random"


class AtLayer(Features):
    """Features whose output is another of their layers."""

    features: Features
    layer: str

    @property
    def layers(self) -> tuple[str, ...]:  # type: ignore[override]
        return (self.layer,)

    def shape_problem(self, shape: Shape) -> str | None:
        return self.features.shape_problem(shape)

    def encoder(self, examples: Examples, seed: int, cache: Cache) -> Encoder:
        return self.features.encoder(examples, seed, cache).replace(layer=self.layer)


def named_encoders(given: Any) -> dict[str, Any]:
    """Settings by name, from a list of names or from a mapping whose values may be names."""
    entries = given if isinstance(given, Mapping) else {name: name for name in _names(given)}
    return {name: _encoder(one) if isinstance(one, str) else one for name, one in entries.items()}


def named_datasets(given: Any) -> dict[str, Any]:
    """Settings by name, from a list of options or from a mapping of their settings."""
    known = options()
    if not isinstance(given, Mapping):
        chosen = given if isinstance(given, list | tuple) else [given] * (given is not None)
        given = {getattr(one, "name", one): {} if isinstance(one, str) else one for one in chosen}
    for name, one in given.items():
        if name not in known and isinstance(one, Mapping) and TARGET not in one:
            raise ValueError(f"there is no data set {name}. Choose from {', '.join(known)}")
    return {
        name: {TARGET: known[name], **one} if name in known and isinstance(one, Mapping) else one
        for name, one in given.items()
    }


def own_name(features: Features) -> str:
    """What the scorecard calls the encoder that was chosen with `features`."""
    if isinstance(features, Timm):
        return features.name + UNTRAINED * (features.weights == "random")
    if isinstance(features, Function):
        return getattr(features.target, "__name__", "function")
    names = {entry[TARGET]: name for name, entry in HMAX_TYPES.items()}
    return names.get(type(features), type(features).__name__.lower())


def _names(given: Any) -> list[str]:
    names = [given] if isinstance(given, str) else given
    if not isinstance(names, list | tuple) or not all(isinstance(name, str) for name in names):
        raise ValueError("encoders must be a list of names, or a mapping from names to encoders")
    return list(names)


def _encoder(name: str) -> Any:
    if name in HMAX_TYPES or name == "pixels":
        return HMAX_TYPES.get(name, {TARGET: Pixels})
    if close := difflib.get_close_matches(name, [*HMAX_TYPES, "pixels"], n=1, cutoff=0.75):
        raise ValueError(f"there is no encoder {name}. Did you mean {close[0]}?")
    untrained = {"weights": "random"} if name.endswith(UNTRAINED) else {}
    return {TARGET: Timm, "name": name.removesuffix(UNTRAINED), **untrained}
