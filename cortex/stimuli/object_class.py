"""What every class of 3-D objects provides, and how its members become images."""

import abc
import dataclasses
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import equinox as eqx
import jax
import numpy as np
import pandas as pd
from jaxtyping import Array, ArrayLike, Float
from pydantic import Field

from cortex.batching import stream
from cortex.stimuli.rendering.mesh import Mesh
from cortex.stimuli.rendering.renderer import render
from cortex.stimuli.rendering.scene import Scene
from cortex.stimuli.sets import StimulusSet
from cortex.stimuli.sources import Rows, Source, with_channels
from cortex.stimuli.stimulus import Stimulus

SCENE_SETTINGS = tuple(field.name for field in dataclasses.fields(Scene))
# A larger image takes up to gigabytes to render, so those are drawn one at a time.
MAX_PARALLEL_SIZE = 512


class ObjectClass(Stimulus):
    """A space of objects in vertex correspondence. An identity is a vector of parameters.

    A new class defines `sample` and `mesh`. The fields here are its standard picture; see `Scene`.
    """

    size: int = Field(128, ge=32, le=2048)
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

    def mesher(self) -> Callable[[Float[Array, " parameter"]], Mesh]:
        """`mesh` as a pytree, to pass into compiled code.

        Override it to pass large or changeable arrays as leaves, so that they are not compiled in.
        """
        return _Static(self)

    def scene(self, **changes: Any) -> Scene:
        """The standard scene, with any of its settings replaced by a number or an array."""
        return Scene(**self.model_dump(include=set(SCENE_SETTINGS)) | changes)

    def images(
        self, identities: Float[ArrayLike, "*#axes parameter"], scene: Scene | None = None
    ) -> Float[np.ndarray, "*axes size size"]:
        """Render identities, whose leading axes broadcast against the scene's settings."""
        shots = self.shots(identities, scene)
        frame = np.dtype((np.float32, (self.size, self.size)))
        images = np.fromiter(self.draw(shots.reshape(-1, shots.shape[-1])), frame)
        return images.reshape(*shots.shape[:-1], *frame.shape)

    def shots(
        self, identities: Float[ArrayLike, "*#axes parameter"], scene: Scene | None = None
    ) -> Float[np.ndarray, "*axes column"]:
        """One row per image, which decides it: the scene's settings, then the identity."""
        scene = self.scene() if scene is None else scene
        settings = np.broadcast_arrays(*(getattr(scene, name) for name in SCENE_SETTINGS))
        parts = np.stack(settings, axis=-1), np.asarray(identities)
        shape = np.broadcast_shapes(*(part.shape[:-1] for part in parts))
        columns = [np.broadcast_to(part, (*shape, part.shape[-1])) for part in parts]
        return np.concatenate(columns, axis=-1, dtype=np.float32)

    def draw(
        self, shots: Iterable[Float[np.ndarray, " column"]]
    ) -> Iterator[Float[np.ndarray, "size size"]]:
        """Render shots on every core or device, yielding one image at a time."""
        studio = _Studio(self.mesher(), self.size, self.shadows)
        groups = [shots] if self.size <= MAX_PARALLEL_SIZE else ([shot] for shot in shots)
        for group in groups:
            yield from stream(_draw, studio, group, lambda _: self.size**2)

    def as_set(
        self, identities: Float[ArrayLike, "*#axes parameter"], scene: Scene | None = None
    ) -> StimulusSet:
        """What `images` would give, as a flat set. Labels number the identities from 1."""
        shots = self.shots(identities, scene)
        return StimulusSet.of(Shots(self, shots.reshape(-1, shots.shape[-1])))

    def examples(self, rng: np.random.Generator, n: int) -> StimulusSet:
        return self.as_set(self.sample(rng, n))

    @property
    def on_black(self) -> bool:
        return self.background == 0


class Shots(Source):
    """Rows of `ObjectClass.shots`, labelled by identity, view and the lamp's elevation."""

    def __init__(self, objects: ObjectClass, shots: Float[np.ndarray, "image column"]) -> None:
        self.objects, self.shots = objects, shots
        scene = dict(zip(SCENE_SETTINGS, shots.T.astype(float), strict=False))
        people = np.array([shot[len(scene) :].tobytes() for shot in shots], object)
        labels = {
            "identity": (pd.factorize(people)[0] + 1).astype(str),
            "view": (scene["yaw"] - objects.yaw).round(4),
            "light": scene["lamp_elevation"].round(4),
        }
        names = pd.Index(map(str, range(len(shots))), name="image")
        super().__init__(pd.DataFrame(labels, names), [(objects.size, objects.size)] * len(shots))

    def read(self, rows: Rows, colour: bool) -> Iterator[Float[np.ndarray, "size size ..."]]:
        return (with_channels(image, colour) for image in self.objects.draw(self.shots[rows]))

    def content(self, rows: Rows) -> object:
        return self.objects, self.shots[rows]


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

    def __call__(self, identity: Float[Array, " parameter"]) -> Mesh:
        return self.objects.mesh(identity)


class _Studio(eqx.Module):
    mesher: Callable[[Float[Array, " parameter"]], Mesh]
    size: int = eqx.field(static=True)
    shadows: bool = eqx.field(static=True)


def _draw(studio: _Studio, shot: Float[Array, " column"]) -> Float[Array, "size size"]:
    split = len(SCENE_SETTINGS)
    # An accelerator's default precision would move vertices, and so change the stimuli.
    with jax.default_matmul_precision("highest"):
        mesh = studio.mesher(shot[split:])
    return render(mesh, Scene(*shot[:split]), studio.size, shadows=studio.shadows)
