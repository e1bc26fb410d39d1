"""Adult heads: a linear space of shapes from MakeHuman, with skin, brows and hair."""

import dataclasses
from collections.abc import Iterable, Iterator
from typing import Any, ClassVar, Literal, NamedTuple, Self

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float
from pydantic import Field

from cortex.seeds import random_stream
from cortex.stimuli import masks
from cortex.stimuli.faces import displays
from cortex.stimuli.faces.expressions import EXPRESSIONS, express
from cortex.stimuli.faces.eyelids import cover_eyeballs, reopen_eyes
from cortex.stimuli.faces.hair import Style, add_hair
from cortex.stimuli.faces.head import MILLIMETRE, head_asset
from cortex.stimuli.faces.regions import MAX_SPACING, spacing_direction
from cortex.stimuli.faces.skin import (
    BLOTCHES,
    SKIN,
    Brows,
    Skin,
    Texture,
    Tone,
    Values,
    complexion,
)
from cortex.stimuli.object_class import SCENE_SETTINGS, Layers, ObjectClass, Shot
from cortex.stimuli.presentation import FACE_DISPLAYS, Shown
from cortex.stimuli.rendering.mesh import Mesh
from cortex.stimuli.spread import Identities

FEATURE_SD = 0.22  # in MakeHuman's slider units; 0.35 looks grotesque
FEATURE_LIMIT = 2.5  # SDs
DRAWN_TOGETHER = 64
PIGMENT = (1.0, 0.3, 0.0)  # of MakeHuman's African, Asian and Caucasian prototypes
# The point of the head that is at the oval's centre, and that a masked head turns about.
OVAL_CENTRE = np.array([0, -0.1, 0.3], np.float32)
HEAD_HALF_WIDTH = 0.5


class Identity(NamedTuple):
    """The named parts of an identity vector, in their order."""

    prototypes: Values  # weights that sum to 1, over ancestry, sex and age
    features: Values
    blotches: Values
    tone: Tone
    texture: Texture
    brows: Brows
    hair: Style

    @classmethod
    def unpack(cls, vector: Float[Array | np.ndarray, "*axes parameter"]) -> Self:
        head, groups = head_asset(), (Tone, Texture, Brows, Style)
        sizes = [len(head.prototypes), len(head.features), BLOTCHES]
        ends = np.cumsum(sizes + [len(group._fields) for group in groups])
        if vector.shape[-1] != ends[-1]:
            raise ValueError(f"A face has {ends[-1]} parameters, not {vector.shape[-1]}.")
        parts = [vector[..., a:b] for a, b in zip([0, *ends], ends, strict=False)]
        tone, texture, brows, hair = (
            [part[..., i] for i in range(part.shape[-1])] for part in parts[len(sizes) :]
        )
        prototypes, features, blotches = parts[: len(sizes)]
        return cls(
            prototypes,
            features,
            blotches,
            Tone(*tone),
            Texture(*texture),
            Brows(*brows),
            Style(*hair),
        )

    def pack(self) -> Float[np.ndarray, "*axes parameter"]:
        numbers = np.broadcast_arrays(*self.tone, *self.texture, *self.brows, *self.hair)
        parts = [self.prototypes, self.features, self.blotches, np.stack(numbers, axis=-1)]
        return np.concatenate(parts, axis=-1)


class Faces(ObjectClass):
    """Men's and women's heads, exactly left-right symmetric in shape unless `asymmetry` is set.

    A cue that is off no longer differs between identities. With all four off, they differ in shape
    alone. The switches change neither the identity vector nor what `sample` draws.

    Attributes:
        skin_tone: Whether people differ in the tone of their skin, lips and irises.
        skin_texture: Whether the skin has marks of its own. Otherwise it is flawless.
        brows: Whether people differ in their eyebrows. Otherwise all have the same pair.
        hair: Whether heads have hair. Under the oval they are bald, since a fringe would reach
            inside it.
        asymmetry: At 1, each person is slightly lopsided in their own way, as real people are.
        display_part: The part that `display=part` shows.
        display_spacing: How many millimetres `display=spacing` moves each eye outward and the mouth
            down.
        display_seed: Draws the stranger whose bottom half every composite has.
    """

    expressions: ClassVar[tuple[str, ...]] = EXPRESSIONS
    may_be_faces = has_landmarks = True
    scale_in_oval = 1.6

    skin_tone: bool = True
    skin_texture: bool = True
    brows: bool = True
    hair: bool = False
    asymmetry: float = Field(0.0, ge=0, le=3)
    display_part: Literal["eyes", "nose", "mouth"] = "eyes"
    display_spacing: float = Field(MAX_SPACING, ge=-MAX_SPACING, le=MAX_SPACING)
    display_seed: int = Field(0, ge=0)

    @property
    def origin(self) -> Float[np.ndarray, "3"]:
        """The point of the head that is at the centre of the frame."""
        return OVAL_CENTRE * (self.mask == "oval")

    @property
    def misalignment(self) -> int:
        """Half the width of the face or its oval, in pixels, but no more than the frame holds."""
        if self.mask == "none":
            return round(self.size / 2 * HEAD_HALF_WIDTH * min(self.scale, 1))
        scale = self.mask_size * self.scale / self.scale_in_oval
        return round(self.size / 2 * masks.HALF_WIDTH * min(scale, 1))

    def stranger(self) -> Float[np.ndarray, " parameter"]:
        """Who gives a composite its bottom half. No experiment draws from the same stream."""
        return self.sample(random_stream(self.display_seed, "bottom half"), 1)[0]

    def sample(self, rng: np.random.Generator, n: int) -> Float[np.ndarray, "n parameter"]:
        # Always in whole groups, so that the first faces are the same however many are asked for.
        groups = [self._draw(rng, DRAWN_TOGETHER) for _ in range(0, max(n, 1), DRAWN_TOGETHER)]
        return np.concatenate(groups)[:n]

    def _draw(self, rng: np.random.Generator, n: int) -> Float[np.ndarray, "n parameter"]:
        ancestry = rng.dirichlet(np.full(len(PIGMENT), 0.5), n)
        male = np.abs(rng.integers(2, size=n) - rng.uniform(0, 0.15, n))
        age = rng.beta(0.9, 2.2, n)
        prototypes = np.einsum("na,sn,on->naso", ancestry, [1 - male, male], [1 - age, age])
        pigment = ancestry @ PIGMENT
        features = rng.normal(size=(n, len(head_asset().features)))
        return Identity(
            prototypes=prototypes.reshape(n, len(head_asset().prototypes)),
            features=FEATURE_SD * features.clip(-FEATURE_LIMIT, FEATURE_LIMIT),
            blotches=rng.normal(size=(n, BLOTCHES)),
            tone=Tone.sample(rng, pigment),
            texture=Texture.sample(rng, male, age),
            brows=Brows.sample(rng, male),
            hair=Style.sample(rng, male, age, pigment),
        ).pack()

    def shape_parameters(self) -> Bool[np.ndarray, " parameter"]:
        # Hair has vertices too, but is no part of a face's shape.
        head, width = head_asset(), self.sample(np.random.default_rng(0), 1).shape[-1]
        return np.arange(width) < len(head.prototypes) + len(head.features)

    def spread_out(self, identities: Identities, spread: float) -> Identities:
        return reopen_eyes(super().spread_out(identities, spread), identities)

    def _mesh_settings(self) -> dict[str, Any]:
        # `mesh` asks only whether the faces are exaggerated, so one spread stands for all such.
        return super()._mesh_settings() | ({"spread": 2.0} if self.spread > 1 else {})

    def mesh(self, identity: Float[Array, " parameter"]) -> Mesh:
        head, person = head_asset(), Identity.unpack(jnp.asarray(identity))
        half = person.prototypes @ head.prototypes + person.features @ head.features
        vertices = half.reshape(-1, 3)[head.source] * head.mirror
        if self.asymmetry:
            vertices += self.asymmetry * _lopsidedness(person.features)
        if self.spread > 1:
            vertices = cover_eyeballs(vertices)
        shade = jnp.asarray(head.shade)
        # Tone and marks would tell outlines apart too.
        own_tone, own_texture = (
            cue and self.display != "outline" for cue in (self.skin_tone, self.skin_texture)
        )
        if own_texture:
            marked = shade * complexion(person.texture, person.blotches, head.chart)
            shade = jnp.where(head.part == SKIN, marked, shade)
        skin = Skin(
            tone=person.tone if own_tone else Tone(),
            texture=person.texture if own_texture else None,
            brows=person.brows if self.brows else Brows(),
        )
        surface = (*head.chart.T, shade, head.margin, head.part)
        mesh = Mesh(vertices, jnp.asarray(head.triangles), surface, skin, closed=True)
        if self.display == "spacing":
            vertices += self.display_spacing * MILLIMETRE * spacing_direction(mesh)
        if self.mask == "oval":
            vertices -= self.origin
        mesh = dataclasses.replace(mesh, vertices=vertices)
        if self.hair and self.mask == "none":
            mesh = add_hair(mesh, person.hair, head.average(), head.ears)
        return dataclasses.replace(mesh, express=express)

    def _presented(self, shots: Iterable[Shot]) -> Iterator[Shown]:
        if self.display not in FACE_DISPLAYS or self.display == "spacing":
            return super()._presented(shots)
        alone = {"part": self._part, "thatcher": self._thatcherised, "scrambled": self._scrambled}
        if self.display in alone:
            return map(alone[self.display], self._layers(shots, displays.find_landmarks))
        other = self.mean_identity() if self.display == "outline" else self.stranger()

        def with_other(shot: Shot) -> tuple[Shot, Shot]:
            scene, own = np.split(shot, [len(SCENE_SETTINGS)])
            second = other if self.display == "outline" else with_skin_of(own, other)
            return shot, np.concatenate([scene, second], dtype=np.float32)

        both = (one for shot in shots for one in with_other(shot))
        layers = self._layers(both, displays.find_landmarks)
        # Each call takes two in a row from the one stream.
        return map(self._outline if self.display == "outline" else self._composite, layers, layers)

    def _part(self, face: Layers) -> Shown:
        part = displays.region(self.display_part, face.landmarks.parts, face.grey.shape)
        shown = self._finish(face._replace(coverage=displays.isolate(face.coverage, part, 0)))
        return shown._replace(unfilled=0.0)  # the rest of the oval is meant to be empty

    def _thatcherised(self, face: Layers) -> Shown:
        grey = displays.thatcherise(face.grey, face.coverage, face.landmarks.flipped)
        return self._finish(face._replace(grey=grey))

    def _scrambled(self, face: Layers) -> Shown:
        grey = displays.scramble(face.grey, face.coverage, face.landmarks.moved)
        return self._finish(face._replace(grey=grey))

    def _outline(self, face: Layers, average: Layers) -> Shown:
        inner, scale = face.landmarks.inner, face.scene["scale"]
        grey = displays.blank_features(
            face.grey, inner, average.grey, average.landmarks.inner, scale
        )
        return self._finish(face._replace(grey=grey))

    def _composite(self, upper: Layers, lower: Layers) -> Shown:
        shift = self.misalignment if self.display == "misaligned" else 0
        top = displays.region("top", upper.landmarks.parts, (self.size, 1))
        grey = displays.join_halves(upper.grey, lower.grey, top)
        coverage = displays.join_halves(upper.coverage, lower.coverage, top)
        shown = self._finish(upper._replace(grey=grey, coverage=coverage))
        # The halves slide last, so that each takes its half of the oval along.
        wide = displays.widen(shown.image, shift, upper.scene["background"])
        slid = displays.join_halves(wide, wide, top, shift)
        return shown._replace(image=slid[:, shift // 2 :][:, : self.size])


def with_skin_of(
    face: Float[np.ndarray, "*#axes parameter"], others: Float[np.ndarray, "*axes parameter"]
) -> Float[np.ndarray, "*axes parameter"]:
    """`others` with the face's skin and hair, so that their halves join in one tone."""
    own, theirs = Identity.unpack(np.broadcast_to(face, others.shape)), Identity.unpack(others)
    tone = theirs.tone._replace(skin=own.tone.skin)
    return theirs._replace(
        tone=tone, texture=own.texture, blotches=own.blotches, hair=own.hair
    ).pack()


def _lopsidedness(features: Float[Array, " feature"]) -> Float[Array, "vertex 3"]:
    """A person's own asymmetry. It is linear in their features, so it morphs as they do."""
    modes = head_asset().asymmetries
    # Each mode takes a fixed random mix of all the features, so it goes with none in particular.
    mix = np.random.default_rng(0).choice(
        np.array([-1, 1], np.float32), (len(features), len(modes))
    )
    return jnp.tensordot(features @ mix / (FEATURE_SD * len(features) ** 0.5), modes, 1)
