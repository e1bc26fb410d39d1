"""What every class of 3-D objects provides, and how its members become images."""

import abc
import dataclasses
from collections.abc import Iterator
from typing import Any

import equinox as eqx
import jax
import numpy as np
from jaxtyping import Array, ArrayLike, Float
from pydantic import Field

from cortex.batching import stream
from cortex.settings import Settings
from cortex.stimuli.mesh import Mesh
from cortex.stimuli.renderer import render
from cortex.stimuli.scene import Scene


class ObjectClass(Settings, abc.ABC):
    """A space of objects in vertex correspondence. An identity is a vector of parameters.

    A new class defines `sample` and `mesh`. The fields here are its standard picture; see `Scene`.
    """

    size: int = Field(128, ge=32, le=2048)
    background: float = Field(0.0, ge=0, le=1)
    shadows: bool = True
    scale: float = Field(1.0, gt=0, le=10)
    yaw: float = Field(0.0, ge=-360, le=360)
    pitch: float = Field(0.0, ge=-360, le=360)
    lamp_azimuth: float = Field(0.0, ge=-180, le=180)
    lamp_elevation: float = Field(25.0, ge=-90, le=90)

    @abc.abstractmethod
    def sample(self, rng: np.random.Generator, n: int) -> Float[np.ndarray, "n parameter"]:
        """Draw `n` identities. Any weighted mean of two must be an identity too."""

    @abc.abstractmethod
    def mesh(self, identity: Float[Array, " parameter"]) -> Mesh:
        """The object, facing +z and within the frame. A pure JAX function."""

    def scene(self, **changes: Any) -> Scene:
        """The standard scene, with any of its settings replaced by a number or an array."""
        names = {field.name for field in dataclasses.fields(Scene)}
        return Scene(**self.model_dump(include=names) | changes)

    def images(
        self, identities: Float[ArrayLike, "*#axes parameter"], scene: Scene | None = None
    ) -> Float[np.ndarray, "*axes size size"]:
        """Render identities, whose leading axes broadcast against the scene's settings."""
        shape, images = self.stream(identities, scene)
        frame = np.dtype((np.float32, (self.size, self.size)))
        return np.fromiter(images, frame, int(np.prod(shape))).reshape(*shape, *frame.shape)

    def stream(
        self, identities: Float[ArrayLike, "*#axes parameter"], scene: Scene | None = None
    ) -> tuple[tuple[int, ...], Iterator[Float[np.ndarray, "size size"]]]:
        """As `images`, but the leading shape and then one image at a time."""
        identities = np.asarray(identities, np.float32)
        names = [field.name for field in dataclasses.fields(Scene)]
        scene = self.scene() if scene is None else scene
        settings = np.stack(np.broadcast_arrays(*(getattr(scene, name) for name in names)), axis=-1)
        shape = np.broadcast_shapes(identities.shape[:-1], settings.shape[:-1])
        rows = [
            np.broadcast_to(x, (*shape, x.shape[-1]))
            for x in (identities, settings.astype(np.float32))
        ]
        items = ((rows[0][index], rows[1][index]) for index in np.ndindex(shape))
        return shape, stream(_draw, _Static(self), items, lambda _: self.size**2)


def morph(
    start: Float[np.ndarray, "*#axes parameter"],
    end: Float[np.ndarray, "*#axes parameter"],
    share: Float[np.ndarray, "*#axes"] | float,
) -> Float[np.ndarray, "*axes parameter"]:
    """The identity that is `share` of the way from `start` to `end`."""
    weight = np.asarray(share)[..., None]
    return (1 - weight) * start + weight * end


class _Static(eqx.Module):
    objects: ObjectClass = eqx.field(static=True)


def _draw(
    shared: _Static, item: tuple[Float[Array, " parameter"], Float[Array, " setting"]]
) -> Float[Array, "size size"]:
    objects, (identity, settings) = shared.objects, item
    # An accelerator's default precision would move vertices, and so change the stimuli.
    with jax.default_matmul_precision("highest"):
        mesh = objects.mesh(identity)
    return render(mesh, Scene(*settings), objects.size, shadows=objects.shadows)
