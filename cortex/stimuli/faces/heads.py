"""Adult heads: a linear space of shapes from MakeHuman, with skin, brows and hair."""

import functools
from importlib import resources
from typing import NamedTuple, Self

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float, Int

from cortex.stimuli.faces.hair import Style, add_hair
from cortex.stimuli.faces.skin import (
    BLOTCHES,
    EYEBALL,
    SKIN,
    Brows,
    Skin,
    Texture,
    Tone,
    Values,
    complexion,
)
from cortex.stimuli.object_class import ObjectClass
from cortex.stimuli.rendering.mesh import Mesh

FEATURE_SD = 0.22  # in MakeHuman's slider units; 0.35 looks grotesque
FEATURE_LIMIT = 2.5  # SDs
DRAWN_TOGETHER = 64
PIGMENT = (1.0, 0.3, 0.0)  # of MakeHuman's African, Asian and Caucasian prototypes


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
        head, groups = _head(), (Tone, Texture, Brows, Style)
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
    """Men's and women's heads, exactly left-right symmetric in shape.

    A cue that is off no longer differs between identities: all have one tone of skin, lips and
    iris, flawless skin, one pair of brows, or no hair. With all four off they differ in shape
    alone. The switches change neither the identity vector nor what `sample` draws.
    """

    skin_tone: bool = True
    skin_texture: bool = True
    brows: bool = True
    hair: bool = False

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
        features = rng.normal(size=(n, len(_head().features)))
        return Identity(
            prototypes=prototypes.reshape(n, len(_head().prototypes)),
            features=FEATURE_SD * features.clip(-FEATURE_LIMIT, FEATURE_LIMIT),
            blotches=rng.normal(size=(n, BLOTCHES)),
            tone=Tone.sample(rng, pigment),
            texture=Texture.sample(rng, male, age),
            brows=Brows.sample(rng, male),
            hair=Style.sample(rng, male, age, pigment),
        ).pack()

    def mesh(self, identity: Float[Array, " parameter"]) -> Mesh:
        head, person = _head(), Identity.unpack(jnp.asarray(identity))
        half = person.prototypes @ head.prototypes + person.features @ head.features
        vertices = half.reshape(-1, 3)[head.source] * head.mirror
        shade = jnp.asarray(head.shade)
        if self.skin_texture:
            marked = shade * complexion(person.texture, person.blotches, head.chart)
            shade = jnp.where(head.part == SKIN, marked, shade)
        skin = Skin(
            tone=person.tone if self.skin_tone else Tone(),
            texture=person.texture if self.skin_texture else None,
            brows=person.brows if self.brows else Brows(),
        )
        surface = (*head.chart.T, shade, head.margin, head.part)
        bald = Mesh(vertices, jnp.asarray(head.triangles), surface, skin, closed=True)
        if not self.hair:
            return bald
        rest = head.prototypes.mean(axis=0).reshape(-1, 3)[head.source] * head.mirror
        return add_hair(bald, person.hair, rest, head.ears)


class _Head(NamedTuple):
    """The asset. Shapes cover one half of the head; `source` and `mirror` make the whole."""

    prototypes: Float[np.ndarray, "prototype coordinate"]
    features: Float[np.ndarray, "feature coordinate"]
    source: Int[np.ndarray, " vertex"]
    mirror: Float[np.ndarray, "vertex 3"]
    triangles: Int[np.ndarray, "triangle 3"]
    chart: Float[np.ndarray, "vertex 3"]
    shade: Float[np.ndarray, " vertex"]
    margin: Float[np.ndarray, " vertex"]
    part: Float[np.ndarray, " vertex"]
    ears: Bool[np.ndarray, " vertex"]


@functools.cache
def _head() -> _Head:
    path = resources.files("cortex.stimuli") / "assets" / "head.npz"
    with path.open("rb") as file, np.load(file, allow_pickle=False) as archive:
        asset = dict(archive)
    count, off_midline = len(asset["map"]), np.flatnonzero(asset["map"][:, 0])
    source = np.concatenate([np.arange(count), off_midline])
    twin = np.arange(count, dtype=np.int32)
    twin[off_midline] = np.arange(count, len(source))
    mirror = np.ones((len(source), 3), np.float32)
    mirror[count:, 0] = -1

    def whole(name: str) -> np.ndarray:
        return asset[name][source].astype(np.float32)

    def shapes(name: str) -> np.ndarray:
        return asset[name].reshape(len(asset[name]), -1) * asset["step"]

    return _Head(
        prototypes=shapes("prototypes"),
        features=shapes("features"),
        source=source,
        mirror=mirror,
        triangles=np.concatenate([asset["triangles"], twin[asset["triangles"][:, ::-1]]]),
        chart=whole("map") * mirror,
        shade=0.12 + 0.88 * whole("openness"),
        margin=whole("lips") - whole("lashes"),
        part=whole("eyeball") * EYEBALL,
        ears=whole("ears") > 0.3,
    )
