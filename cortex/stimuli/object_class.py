"""What every class of 3-D objects provides, and how its members become images."""

import abc
import dataclasses
import functools
import itertools
from collections.abc import Callable, Iterable, Iterator
from typing import Any, ClassVar, NamedTuple

import equinox as eqx
import jax
import numpy as np
import pandas as pd
from jaxtyping import Array, ArrayLike, Bool, Float, Int
from pydantic import Field, field_validator

from cortex.batching import stream
from cortex.errors import UserError
from cortex.stimuli.masks import oval
from cortex.stimuli.presentation import Presented, Shown, framing_of
from cortex.stimuli.rendering.mesh import Mesh
from cortex.stimuli.rendering.renderer import ANTIALIAS, Samples, render, render_samples
from cortex.stimuli.rendering.scene import NEUTRAL, Scene
from cortex.stimuli.sets import StimulusSet
from cortex.stimuli.sources import Rows, Source, with_channels
from cortex.stimuli.spread import MEAN_DRAWS, PROBES, Identities, moves_vertices, with_spread

SCENE_SETTINGS = tuple(field.name for field in dataclasses.fields(Scene))
EXPRESSION_COLUMN = SCENE_SETTINGS.index("expression")
MAX_EXPRESSION_STRENGTH = 1.5
NOT_IN_MESH = ("gamma", "spread", "lamp_azimuth", "lamp_elevation")
# A larger image takes up to gigabytes to render, so those are drawn one at a time.
MAX_PARALLEL_SIZE = 512


Shot = Float[np.ndarray, " column"]
FindLandmarks = Callable[[Mesh, Scene, Samples], Any]


class Layers(NamedTuple):
    """A rendered object without its background: its own greys, and its share of each pixel."""

    grey: Float[np.ndarray, "size size"]
    coverage: Float[np.ndarray, "size size"]
    landmarks: Any
    shot: Shot

    @property
    def scene(self) -> dict[str, float]:
        return dict(zip(SCENE_SETTINGS, self.shot.tolist(), strict=False))


class ObjectClass(Presented):
    """A space of objects in vertex correspondence. An identity is a vector of parameters.

    A new class defines `sample` and `mesh`. The fields here are its standard picture; see `Scene`.
    `Presented` has the settings for displays, matching and masks.

    Attributes:
        size: The side of the square image, in pixels.
        shadows: Whether the object casts shadows on itself.
        scale: Magnifies the object. At 1 it fits the frame.
        yaw: The standard view's turn to the viewer's right, in degrees.
        pitch: How far the standard view is tipped down, in degrees.
        lamp_azimuth: How far the lamp is to the viewer's right, in degrees.
        lamp_elevation: How far the lamp is above the line of sight, in degrees.
        gamma: A pixel of the object is its radiance to the power 1 / `gamma`, so 1 is linear.
        spread: Multiplies the differences in shape between the identities that `sample` draws and
            their mean.
        expression: One of the class's `expressions`. Only faces have any but `neutral`.
        expression_strength: 0 is neutral, 1 is the full expression, and more exaggerates it.
    """

    # A class of faces lists "neutral" and then its expressions, and its meshes have `express`.
    expressions: ClassVar[tuple[str, ...]] = ()
    # The scale at which a class of faces fills the standard oval, and so its default under a mask.
    scale_in_oval: ClassVar[float] = 1.0

    size: int = Field(128, ge=32, le=2048)
    shadows: bool = True
    scale: float = Field(1.0, gt=0, le=10)
    yaw: float = Field(0.0, ge=-360, le=360)
    pitch: float = Field(0.0, ge=-360, le=360)
    lamp_azimuth: float = Field(0.0, ge=-180, le=180)
    lamp_elevation: float = Field(25.0, ge=-90, le=90)
    gamma: float = Field(2.0, ge=0.25, le=4)
    spread: float = Field(1.0, gt=0, le=2)
    expression: str = NEUTRAL
    expression_strength: float = Field(1.0, ge=0, le=MAX_EXPRESSION_STRENGTH)

    @classmethod
    def __pydantic_init_subclass__(cls, **kwargs: Any) -> None:
        super().__pydantic_init_subclass__(**kwargs)
        cls.sample = with_spread(cls.sample)  # type: ignore[method-assign, assignment]
        if "mesh" in vars(cls):
            cls.mesh = _in_full_precision(cls.mesh)  # type: ignore[method-assign]

    @classmethod
    def completed(cls, given: dict[str, Any]) -> dict[str, Any]:
        scale = {"scale": cls.scale_in_oval} if "scale" in framing_of(given) else {}
        return scale | super().completed(given)

    @field_validator("expression")
    @classmethod
    def _known_expression(cls, name: str) -> str:
        cls._expression_indices(name)
        return name

    @classmethod
    def _expression_indices(cls, expressions: Any) -> Int[np.ndarray, "*axes"]:
        """Where each of some names, or indices, is in `cls.expressions`."""
        known = cls.expressions or (NEUTRAL,)
        indices: dict[object, int] = {
            key: index for index, name in enumerate(known) for key in (name, index)
        }
        indices[None] = 0
        given = np.asarray(expressions, object)
        for unknown in (value for value in given.flat if value not in indices):
            if not cls.expressions:
                raise UserError(
                    f"The class {cls.__name__} has no expressions, so it cannot look {unknown}. "
                    f"Keep the expression {NEUTRAL}, or use stimulus=faces."
                )
            raise UserError(f"There is no expression {unknown}. Choose from {', '.join(known)}.")
        return np.array([indices[value] for value in given.flat], int).reshape(given.shape)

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
        return _Static(type(self)(**self._mesh_settings()))

    def _mesh_settings(self) -> dict[str, Any]:
        """The settings that `mesh` may read. Classes that agree in them share a program."""
        return {name: value for name, value in self.given().items() if name not in NOT_IN_MESH}

    def mean_identity(self) -> Float[np.ndarray, " parameter"]:
        """The class mean, estimated from a fixed sample so that it is the same in every run."""
        return np.mean(self.sample(np.random.default_rng(0), MEAN_DRAWS), axis=0)

    def shape_parameters(self) -> Bool[np.ndarray, " parameter"]:
        """Which parameters `spread` scales: by default, all that move a vertex."""
        probes = self.sample(np.random.default_rng(0), PROBES)
        return np.asarray(moves_vertices(self.mesher(), probes))

    def spread_out(self, identities: Identities, spread: float) -> Identities:
        """The identities, with their shapes `spread` times as far from the class mean.

        Override it if some exaggerated shapes are impossible and must be held back.
        """
        mean = self.mean_identity()
        return np.where(self.shape_parameters(), mean + spread * (identities - mean), identities)

    def scene(self, **changes: Any) -> Scene:
        """The standard scene, with any of its settings replaced by a number or an array.

        `expression` takes a name or an array of names.
        """
        settings = self.model_dump(include=set(SCENE_SETTINGS)) | changes
        expression = self._expression_indices(settings["expression"])
        settings["expression"] = None if expression.ndim == 0 and expression == 0 else expression
        return Scene(**settings)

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
        expression = self._expression_indices(scene.expression)
        strength = np.asarray(scene.expression_strength)
        if not np.all((strength >= 0) & (strength <= MAX_EXPRESSION_STRENGTH)):
            raise UserError(f"expression_strength must be from 0 to {MAX_EXPRESSION_STRENGTH}.")
        # However a neutral face is asked for, it gets the same row, and so the same cache entry.
        shown = (expression > 0) & (strength > 0)
        scene = dataclasses.replace(
            scene, expression=expression * shown, expression_strength=strength * shown
        )
        settings = np.broadcast_arrays(*(getattr(scene, name) for name in SCENE_SETTINGS))
        parts = np.stack(settings, axis=-1), np.asarray(identities)
        shape = np.broadcast_shapes(*(part.shape[:-1] for part in parts))
        columns = [np.broadcast_to(part, (*shape, part.shape[-1])) for part in parts]
        return np.concatenate(columns, axis=-1, dtype=np.float32)

    def draw(self, shots: Iterable[Shot]) -> Iterator[Float[np.ndarray, "size size"]]:
        """Render shots on every core or device, yielding one image at a time."""
        return (shown.image for shown in self.show(shots))

    def show(self, shots: Iterable[Shot]) -> Iterator[Shown]:
        """As `draw`, with how much of each image was clipped."""
        if self.is_plain:
            return map(Shown, self._render(_draw, shots))
        return (shown.tallied() for shown in self._presented(shots))

    def _presented(self, shots: Iterable[Shot]) -> Iterator[Shown]:
        return map(self._finish, self._layers(shots))

    def _finish(self, layers: Layers) -> Shown:
        """The object as it is shown."""
        scene, opacity, unfilled = layers.scene, layers.coverage, 0.0
        if self.mask == "oval":
            # The oval moves and grows with the object, but does not turn in depth with it.
            scale = self.mask_size * scene["scale"] / self.scale_in_oval
            window = oval(opacity.shape, scale, scene["x"], scene["y"], scene["roll"])
            opacity = window * opacity
            unfilled = float((window - opacity).sum() / (window.sum() or 1))
        shown = self.present(layers.grey, opacity, scene["background"], self.mask == "none")
        return shown._replace(unfilled=unfilled)

    def _layers(self, shots: Iterable[Shot], find: FindLandmarks | None = None) -> Iterator[Layers]:
        return itertools.starmap(Layers, self._render(_draw_layers, shots, find))

    def _render(
        self, program: Callable[..., Any], shots: Iterable[Shot], find: FindLandmarks | None = None
    ) -> Iterator[Any]:
        def run(shots: Iterable[Shot], expressive: bool) -> Iterator[Any]:
            studio = _Studio(self.mesher(), self.size, self.shadows, self.gamma, expressive, find)
            groups = [shots] if self.size <= MAX_PARALLEL_SIZE else ([shot] for shot in shots)
            for group in groups:
                yield from stream(program, studio, group, lambda _: self.size**2)

        if not self.expressions:
            return run(shots, expressive=False)
        # Neutral faces have a lighter program of their own. Each program is given all of its shots
        # in one stream, so that its batches stay full however the two kinds alternate.
        order, first, second = itertools.tee(shots, 3)
        neutral = run(itertools.filterfalse(has_expression, first), expressive=False)
        expressive = run(filter(has_expression, second), expressive=True)
        return (next(expressive if has_expression(shot) else neutral) for shot in order)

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

    is_rendered = True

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
        return (with_channels(image, colour) for image in self.draw(self.shots[rows]))

    def draw(
        self, shots: Float[np.ndarray, "image column"]
    ) -> Iterator[Float[np.ndarray, "size size"]]:
        return self.objects.draw(shots)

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


def has_expression(shot: Float[np.ndarray, " column"]) -> bool:
    """Whether a row of `ObjectClass.shots` is anything but neutral."""
    return bool(shot[EXPRESSION_COLUMN])


def mesh_and_scene(
    mesher: Callable[[Float[Array, " parameter"]], Mesh],
    shot: Float[Array, " column"],
    expressive: bool,
) -> tuple[Mesh, Scene]:
    """What a row of `ObjectClass.shots` shows. Unless `expressive`, its expression is left out."""
    split = len(SCENE_SETTINGS)
    mesh = _in_full_precision(mesher)(shot[split:])
    scene = Scene(*shot[:split])
    return mesh, scene if expressive else dataclasses.replace(scene, expression=None)


def _in_full_precision(make: Callable[..., Mesh]) -> Callable[..., Mesh]:
    """An accelerator's default precision would move vertices, and so change the stimuli."""

    @functools.wraps(make, updated=())
    def precise(*args: Any, **kwargs: Any) -> Mesh:
        with jax.default_matmul_precision("highest"):
            return make(*args, **kwargs)

    return precise


class _Static(eqx.Module):
    objects: ObjectClass = eqx.field(static=True)

    def __call__(self, identity: Float[Array, " parameter"]) -> Mesh:
        return self.objects.mesh(identity)


class _Studio(eqx.Module):
    mesher: Callable[[Float[Array, " parameter"]], Mesh]
    size: int = eqx.field(static=True)
    shadows: bool = eqx.field(static=True)
    gamma: float = eqx.field(static=True)
    expressive: bool = eqx.field(static=True)
    find_landmarks: FindLandmarks | None = eqx.field(static=True)


def _draw(studio: _Studio, shot: Float[Array, " column"]) -> Float[Array, "size size"]:
    mesh, scene = mesh_and_scene(studio.mesher, shot, studio.expressive)
    return render(mesh, scene, studio.size, shadows=studio.shadows, gamma=studio.gamma)


def _draw_layers(studio: _Studio, shot: Float[Array, " column"]) -> tuple[Any, ...]:
    mesh, scene = mesh_and_scene(studio.mesher, shot, studio.expressive)
    on_black = dataclasses.replace(scene, background=0.0)
    samples = render_samples(mesh, on_black, studio.size, ANTIALIAS, studio.shadows, studio.gamma)
    coverage = samples.pixels(samples.covered)
    landmarks = studio.find_landmarks(mesh, scene, samples) if studio.find_landmarks else None
    return samples.pixels(samples.grey) / coverage.clip(1e-6), coverage, landmarks, shot
