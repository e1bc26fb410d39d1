"""What is painted on a head: skin, lips, brows and eyes.

Paint is laid out on a map that is the same for every head: x, y and z in millimetres on MakeHuman's
neutral head, from midway between the centres of the eyeballs. It stretches with the shape.
"""

from typing import Any, NamedTuple, Self

import equinox as eqx
import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, ArrayLike, Float

Samples = Float[Array, "*sample"]
Values = Any  # one number for a head, or a NumPy array with one for each head of a sample

SKIN, EYEBALL, HAIR, TEETH = 0.0, 1.0, 2.0, 3.0  # values of the `part` channel
EYE_X = 30.8
BLOTCHES = 32


class Tone(NamedTuple):
    """Albedos. The defaults are the common tone."""

    skin: Values = 0.45
    iris: Values = 0.07
    lips: Values = 0.62  # as a share of the skin's

    @classmethod
    def sample(cls, rng: np.random.Generator, pigment: Float[np.ndarray, " n"]) -> Self:
        n = len(pigment)
        dark = np.clip(0.05 + 0.75 * pigment + rng.normal(0, 0.13, n), 0, 1)
        iris = 0.025 + 0.2 * (1 - dark) ** 2 * rng.uniform(0, 1, n)
        return cls(skin=0.72 * 0.25**dark, iris=iris, lips=rng.uniform(0.5, 0.72, n))


class Texture(NamedTuple):
    """How strong each kind of marking is. The defaults are flawless skin."""

    mottling: Values = 0.0
    freckles: Values = 0.0
    moles: Values = 0.0
    stubble: Values = 0.0
    eye_rings: Values = 0.0
    flush: Values = 0.0
    lines: Values = 0.0
    # A direction that picks the spots which show, so that in a morph they fade and do not slide.
    spots_a: Values = 0.0
    spots_b: Values = 0.0
    spots_c: Values = 0.0

    @classmethod
    def sample(
        cls, rng: np.random.Generator, male: Float[np.ndarray, " n"], age: Float[np.ndarray, " n"]
    ) -> Self:
        n = len(male)
        direction = rng.normal(size=(3, n))
        a, b, c = direction / np.linalg.norm(direction, axis=0)
        return cls(
            mottling=rng.uniform(0.04, 0.08, n) + 0.04 * age,
            freckles=0.5 * rng.beta(0.5, 1.2, n),
            moles=rng.uniform(0.3, 0.85, n),
            stubble=0.7 * male**3 * rng.beta(1.1, 1.3, n),
            eye_rings=rng.uniform(0, 0.25, n) + 0.1 * age,
            flush=rng.uniform(-0.06, 0.2, n),
            lines=0.3 * age * rng.uniform(0.3, 1, n),
            spots_a=a,
            spots_b=b,
            spots_c=c,
        )


class Brows(NamedTuple):
    """Millimetres on the map, except for the density. The defaults are the common pair."""

    inner: Values = 11.0
    outer: Values = 56.0
    height: Values = 15.0
    arch: Values = 3.5
    slant: Values = -1.0
    thickness: Values = 6.8
    density: Values = 0.82

    @classmethod
    def sample(cls, rng: np.random.Generator, male: Float[np.ndarray, " n"]) -> Self:
        n = len(male)
        return cls(
            inner=rng.uniform(8, 15, n) - 2 * male,
            outer=rng.uniform(53, 59, n),
            height=rng.uniform(14, 17.5, n) - 1.5 * male,
            arch=rng.uniform(2.8, 5, n) - 1.0 * male,
            slant=rng.uniform(-3.5, 1, n),
            thickness=rng.uniform(4, 7, n) + male * rng.uniform(0.5, 3, n),
            density=rng.uniform(0.68, 0.97, n),
        )


class Skin(eqx.Module):
    """The material of a head. Its channels are the map's x, y and z, then:

    - `shade`: the broad changes of albedo, from ambient occlusion and `complexion`;
    - `margin`: rises to 1 on the lips and falls to -1 at the lash line;
    - `part`: `SKIN`, `EYEBALL`, `HAIR` or `TEETH`.
    """

    tone: Tone
    texture: Texture | None
    brows: Brows

    def __call__(
        self, x: Samples, y: Samples, z: Samples, shade: Samples, margin: Samples, part: Samples
    ) -> tuple[Samples, Samples]:
        lips, lashes = ramp(margin, 0.1, 0.85), ramp(-margin, 0.1, 0.8)
        skin = self.tone.skin * (1 + (self.tone.lips - 1) * lips)
        if self.texture is not None:
            skin *= _markings(self.texture, x, y, z, lips)
        hairs = jnp.maximum(_brow(self.brows, jnp.abs(x), y, z), 0.95 * lashes)
        skin += hairs * (0.02 - skin)
        eye, glint = _eye(self.tone.iris, x, y)
        is_eye = part > (SKIN + EYEBALL) / 2
        albedo = jnp.where(is_eye, eye * shade + glint, skin * shade)
        return albedo, jnp.where(is_eye, 0.02, (0.06 + 0.07 * lips) * (1 - hairs) * shade)


def complexion(
    texture: Texture, blotches: Float[Array, " blotch"], chart: Float[np.ndarray, "vertex 3"]
) -> Float[Array, " vertex"]:
    """The share of light left by the markings that are broad enough to be kept at the vertices."""
    x, y, z = np.abs(chart[:, 0]), chart[:, 1], chart[:, 2]

    def patch(at_x: float, at_y: float, width: float, height: float) -> np.ndarray:
        return np.exp(-(((x - at_x) / width) ** 2) - ((y - at_y) / height) ** 2) * (z > -30)

    rng = np.random.default_rng(0)
    waves = rng.normal(size=(3, BLOTCHES, 3)) * np.geomspace(0.03, 0.13, BLOTCHES)[:, None]
    phases = rng.uniform(0, 2 * np.pi, (3, BLOTCHES, 1))
    patterns = np.sin(waves @ chart.T + phases).sum(axis=0) / np.sqrt(1.5 * BLOTCHES)
    return (
        (1 + texture.mottling * (blotches @ patterns.astype(np.float32)))
        * (1 - texture.eye_rings * (patch(25, -10, 15, 7) + patch(28, 7, 16, 5)))
        * (1 - texture.flush * (patch(44, -32, 18, 15) + patch(0, -34, 13, 12)))
    )


def ramp(value: ArrayLike, start: ArrayLike, end: ArrayLike) -> Samples:
    """0 at `start` and 1 at `end`, with a smooth step between."""
    share = jnp.clip((jnp.asarray(value) - start) * (1 / (jnp.asarray(end) - start)), 0, 1)
    return share * share * (3 - 2 * share)


def noise(position: Samples) -> Samples:
    """Smooth noise from 0 to 1 along a line, with a new value at each whole number."""
    cell = jnp.floor(position)
    left, right = _random(cell)[0], _random(cell + 1)[0]
    return left + (right - left) * ramp(position - cell, 0.0, 1.0)


def _random(cell: Samples) -> tuple[Samples, ...]:
    """Four numbers from 0 to 1 for each whole number, by hashing: cheaper than a table."""
    bits = cell.astype(jnp.int32) * 0x2C1B3C6D
    bits = (bits ^ bits >> 15) * 0x297A2D39
    bits ^= bits >> 14
    return tuple((bits >> shift & 255) * (1 / 255) for shift in (16, 8, 0, 24))


def _spots(
    texture: Texture, point: tuple[Samples, ...], spacing: float, radius: float, rarity: float
) -> Samples:
    """At most one round spot in each cube of a lattice; it shows where the skin passes through."""
    x, y, z = (axis * (1 / spacing) for axis in point)
    i, j, k = jnp.floor(x), jnp.floor(y), jnp.floor(z)
    *draws, size = _random(i + 131 * j + 17161 * k)
    a, b, c = (draw - 0.5 for draw in draws)
    room = 1 - 2 * radius / spacing
    distance = sum(
        (offset - 0.5 - room * jitter) ** 2
        for offset, jitter in ((x - i, a), (y - j, b), (z - k, c))
    )
    match = a * texture.spots_a + b * texture.spots_b + c * texture.spots_c
    match *= lax.rsqrt(a**2 + b**2 + c**2)
    return (
        ramp(match, rarity, rarity + 0.08)
        * (0.4 + 0.6 * size)
        * ramp(distance * (spacing / radius) ** 2, 1.0, 0.1)
    )


def _markings(texture: Texture, x: Samples, y: Samples, z: Samples, lips: Samples) -> Samples:
    side = jnp.abs(x)
    grain = _random(jnp.floor(1.6 * x) + 521 * jnp.floor(1.6 * y) + 7919 * jnp.floor(1.6 * z))[0]
    sunned = 0.2 + 0.8 * ramp(x**2 + 3 * (y + 20) ** 2, 75.0**2, 25.0**2) * ramp(z, -40.0, -10.0)
    # A lattice square to the face would show as rows.
    askew = ((2 * x - y + 2 * z) / 3, (2 * x + 2 * y - z) / 3, (2 * y + 2 * z - x) / 3)
    freckles = texture.freckles * sunned * _spots(texture, askew, 3.8, 1.6, rarity=-0.3)
    moles = texture.moles * _spots(texture, askew, 11.0, 2.2, rarity=0.82)

    cheek_line = -48 - 14 * ramp(side, 12.0, 34.0) + 44 * ramp(side, 38.0, 80.0)
    beard = ramp(y - cheek_line, 5.0, -8.0) * ramp(z + 0.25 * y, -88.0, -62.0)
    beard *= ramp(y + 0.3 * z, -138.0, -112.0) * (1 - 0.6 * lips)
    stubble = texture.stubble * beard * (0.75 + 0.5 * grain)

    furrow = (y + 0.002 * x**2 + 3 * texture.spots_a) / 9 + 0.1 * noise(
        x / 12 + 5 * texture.spots_b
    )
    forehead = ramp((x / 50) ** 2 + ((y - 42) / 19) ** 2, 1.0, 0.2) * (z > -20)
    lines = texture.lines * forehead * ramp(jnp.abs(furrow - jnp.round(furrow)), 0.16, 0.0)
    pores = 1 + texture.mottling * (grain - 0.5)
    return (1 - freckles) * (1 - moles) * (1 - stubble) * (1 - lines) * pores


def _brow(brows: Brows, x: Samples, y: Samples, z: Samples) -> Samples:
    """How much of the skin the brow covers."""
    along = (x - brows.inner) / (brows.outer - brows.inner)
    past_peak = (along - 0.62) * jnp.where(along < 0.62, 1 / 0.62, 1 / 0.34)
    above = y - (brows.height + brows.slant * along + brows.arch * (1 - past_peak**2))
    half = brows.thickness / 2 * (1 - 0.7 * ramp(along, 0.45, 1.1))
    # Hairs stand up near the nose and lie flatter toward the temple.
    hairs = noise(1.3 * (x - above * (0.3 + 2 * jnp.clip(along, 0, 1))))
    inside = ramp(jnp.abs(above) - half - 1.0 * (hairs - 0.5), 1.8, -1.6)
    ends = ramp(along, -0.1, 0.14) * ramp(along, 1.08, 0.8) * (z > -20)
    return jnp.minimum(brows.density * inside * ends * (0.9 + 0.2 * hairs), 1)


def _eye(iris: ArrayLike, x: Samples, y: Samples) -> tuple[Samples, Samples]:
    """The eyeball's albedo and a catchlight, painted because the renderer's highlight is broad."""
    across, up = x - jnp.sign(x) * (EYE_X + 0.6), y + 0.2
    radius = jnp.sqrt(across**2 + up**2 + 1e-6)
    fibres = 0.75 + 0.5 * noise(7 * across / radius + 20 * (up > 0))
    albedo = 0.004 + iris * fibres * ramp(radius, 1.8, 2.4) * (1 - 0.7 * ramp(radius, 4.6, 5.8))
    albedo += ramp(radius, 5.6, 6.3) * (0.62 - 0.22 * ramp(radius, 8.0, 14.0) - albedo)
    return albedo, 0.8 * ramp(across**2 + (up - 1.6) ** 2, 1.0, 0.2)
