"""A user's own function as an encoder, in NumPy, PyTorch or JAX."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby, islice
from typing import Any

import numpy as np
from jaxtyping import Float
from pydantic import field_validator

from cortex.encoders.encoder import LARGEST, SMALLEST, LayeredEncoder, pixel_axes
from cortex.errors import UserError
from cortex.settings import import_named
from cortex.stimuli.files.image_files import Picture
from cortex.store.features import Layout
from cortex.store.keys import UnkeyableError

BATCH_PIXELS = 64 * 128 * 128


class Function(LayeredEncoder):
    """Any function of images, as a model.

    Nothing can know all that a function depends on, so its features are never cached.

    Attributes:
        target: Maps (n, height, width) floats from 0 to 1 to (n, units). It gets a NumPy array, or
            a tensor if it is a `torch.nn.Module`. It may be a dotted name.
        colour: Whether the images have a last axis of RGB.
    """

    layers = ("pixels", "features")
    any_shape = ("features",)

    target: Callable[..., Any]
    colour: bool = False

    @field_validator("target", mode="before")
    @classmethod
    def _imported(cls, target: object) -> object:
        if isinstance(target := import_named(target) if isinstance(target, str) else target, type):
            raise ValueError(f"{target.__name__} is a class. Give a function, or an instance")
        return target

    @property
    def takes_colour(self) -> bool:
        return self.colour

    def fingerprint(self) -> object:
        raise UnkeyableError("a function may depend on anything")

    def encode(
        self, images: Iterable[Picture], layers: tuple[str, ...], mixed_shapes: bool
    ) -> Iterator[Float[np.ndarray, " cell"]]:
        for shape, alike in groupby(images, np.shape):
            size = max(BATCH_PIXELS // (shape[0] * shape[1]), 1)
            while batch := list(islice(alike, size)):
                parts = [np.reshape(batch, (len(batch), -1))] if "pixels" in layers else []
                parts += [self._features(np.stack(batch))] if "features" in layers else []
                yield from np.hstack(parts)

    def layout(self, layers: Sequence[str], image: Picture) -> Layout:
        # Two images, since some functions drop an axis of length one.
        units = self._features(np.stack([image, image[::-1]])).shape[1]
        everything = {"pixels": pixel_axes(image.shape), "features": {"unit": units}}
        return {name: everything[name] for name in layers}

    def _features(self, batch: Float[np.ndarray, "n row col ..."]) -> Float[np.ndarray, "n unit"]:
        name = f"The function {getattr(self.target, '__name__', type(self.target).__name__)}"
        result = _call(self.target, batch)
        try:
            if np.iscomplexobj(result):
                raise TypeError("take the absolute value of complex ones")
            features = np.array(result, np.float32)
        except (RuntimeError, TypeError, ValueError) as error:
            raise UserError(f"{name} must return one array of real numbers ({error}).") from error
        if len(batch) == 1 and features.ndim == 1 and len(features) > 1:
            features = features[None]
        if features.ndim < 2 or len(features) != len(batch) or not features.size:
            raise UserError(
                f"{name} was given {len(batch)} images and returned shape {features.shape}. It "
                f"must return a row for each image: ({len(batch)}, units)."
            )
        features = features.reshape(len(batch), -1)
        if not np.isfinite(peak := np.abs(features).max()):
            raise UserError(f"{name} returned NaN or infinity. It may be dividing by zero.")
        if peak and not SMALLEST < peak < LARGEST:
            raise UserError(f"{name} returned values near {peak:.0e}. Scale them nearer to 1.")
        if (usual := self.__dict__.setdefault("_width", features.shape[1])) != features.shape[1]:
            raise UserError(
                f"{name} returned {usual} features for some images and {features.shape[1]} for "
                "others. Its width must not change; stimulus.fit=crop gives a folder one shape."
            )
        return features


def _call(function: Callable[..., Any], batch: Float[np.ndarray, "n row col ..."]) -> Any:
    torch = sys.modules.get("torch")  # a function that needs it has imported it
    if torch is None or not isinstance(function, torch.nn.Module):
        result = function(batch)
    else:
        # While a network is set to train, an image's features depend on chance and on its batch.
        modes = {module: module.training for module in function.modules()}
        weights = next(function.parameters(), torch.zeros(()))
        try:
            with torch.no_grad():
                result = function.eval()(torch.from_numpy(batch).to(weights))
        finally:
            for module, training in modes.items():
                module.training = training
    if not hasattr(result, "detach"):
        return result
    # NumPy has no type for some of PyTorch's short floats.
    return (result.float() if result.is_floating_point() else result).detach().cpu().numpy()
