"""Hair: a shell of strands that run from the crown, over a scalp painted to match.

A place on the shell is an azimuth (0 over the nose) and a reach, the angle down from the crown.
Past 90 degrees short hair keeps to the skull, and long hair hangs by the same length of arc.
"""

from collections.abc import Callable
from typing import NamedTuple, Self

import equinox as eqx
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, ArrayLike, Bool, Float, Int

from cortex.stimuli.faces.skin import EYEBALL, HAIR, SKIN, Samples, Values, noise, ramp
from cortex.stimuli.rendering.mesh import Mesh

STRANDS, ROWS = 96, 26
CENTRE = np.array([0.0, 0.16, -0.06], np.float32)  # of the cranium, in the frame
RADIUS = 0.58  # turns reach into hanging length
MM = 0.0067  # in the frame
CROWN_Z = -70.0  # on the skin's map
WISPS = 20.0  # millimetres outside the hairline that the `part` channel still measures

# Strands crowd toward the face, where 0 is the parting, and rows toward the tips.
_EVEN = np.linspace(-1, 1, STRANDS, endpoint=False, dtype=np.float32)
TURN = 180 * _EVEN * (0.65 + 0.35 * _EVEN**2)
ALONG = np.sin(np.linspace(0, 1.2, ROWS, dtype=np.float32)) / np.sin(np.float32(1.2))

Grid = Float[Array, "row strand"]

# Where each cut ends, in degrees of reach, from the forehead round to the nape.
AZIMUTHS = np.array([0.0, 25, 42, 52, 60, 68, 80, 100, 125, 150, 180])
CUTS = np.array(
    [
        [54, 55, 58, 64, 72, 80, 85, 86, 106, 121, 123],  # short
        [54, 57, 64, 73, 88, 132, 154, 155, 154, 152, 151],  # bob
        [54, 57, 64, 73, 88, 138, 190, 197, 197, 197, 197],  # long
    ],
    np.float32,
)
FRINGE_REACH = 80.0


class Style(NamedTuple):
    """A haircut and its shade."""

    length: Values  # 0 is short, 1 a bob and 2 long
    volume: Values  # millimetres above the skull
    fringe: Values  # 0 bares the forehead and 1 covers it
    parting: Values  # from -1 on the viewer's left to 1 on the right
    curl: Values  # 0 is straight and 1 tightly curled
    hairline: Values  # millimetres by which it has receded
    albedo: Values

    @classmethod
    def sample(
        cls,
        rng: np.random.Generator,
        male: Float[np.ndarray, " n"],
        age: Float[np.ndarray, " n"],
        pigment: Float[np.ndarray, " n"],
    ) -> Self:
        # Each cut's share among women and men, then ranges of length, volume, fringe and curl.
        cuts = {
            "cropped": [(0.02, 0.25), (0, 0), (2, 5), (0, 0), (0, 0.5)],
            "parted": [(0.04, 0.3), (0, 0.05), (11, 18), (0, 0.3), (0, 0.25)],
            "fringed": [(0.1, 0.24), (0, 0.25), (10, 16), (0.4, 0.8), (0, 0.3)],
            "curly": [(0.1, 0.15), (0, 0.3), (15, 23), (0, 0.4), (0.8, 1)],
            "bob": [(0.2, 0.03), (0.7, 1.2), (9, 15), (0, 0.35), (0, 0.3)],
            "fringed bob": [(0.16, 0.0), (0.8, 1.6), (9, 14), (0.85, 1), (0, 0.15)],
            "long": [(0.26, 0.02), (1.6, 2), (8, 14), (0, 0.4), (0, 0.4)],
            "long curly": [(0.12, 0.01), (1, 1.9), (15, 22), (0, 0.4), (0.65, 1)],
        }
        n, table = len(male), np.array(list(cuts.values()))
        shares = np.stack([1 - male, male], axis=-1) @ table[:, 0].T
        chosen = (shares.cumsum(axis=1)[:, :-1] < rng.uniform(size=(n, 1))).sum(axis=1)
        length, volume, fringe, curl = rng.uniform(*table[chosen, 1:].T)
        albedo = 0.02 * 24 ** (rng.beta(0.7, 0.9, n) * (1 - 0.75 * pigment))
        grey = np.clip(2.5 * (age - rng.uniform(0.3, 0.7, n)), 0, 1)
        return cls(
            length=length,
            volume=volume,
            fringe=fringe,
            parting=rng.uniform(-1, 1, n),
            curl=curl,
            hairline=rng.uniform(-3, 3, n) + male * (2 + 14 * age) * rng.uniform(size=n),
            albedo=albedo + grey * (0.5 - albedo),
        )


class Hair(eqx.Module):
    """A head's material with hair. On the skin, `part` falls by 1 a millimetre into the hair."""

    skin: Callable[..., tuple[ArrayLike, ArrayLike]]
    style: Style

    def __call__(
        self, x: Samples, y: Samples, z: Samples, shade: Samples, margin: Samples, part: Samples
    ) -> tuple[Samples, Samples]:
        style, on_shell = self.style, part > (EYEBALL + HAIR) / 2
        albedo, gloss = self.skin(x, y, z, shade, margin, part)
        # Any measure that is constant along a line from the crown will do for the azimuth.
        ahead = z - jnp.where(on_shell, 0, CROWN_Z)
        strand = x / (jnp.abs(x) + jnp.abs(ahead) + 1e-3)
        strand = jnp.where(ahead > 0, strand, 2 - strand)
        strand += 0.09 * style.curl**2 * noise(y / 3.5 + 4 * noise(16 * strand))
        fine, locks = noise(120 * strand + y / 20), noise(29 * strand - y / 60)
        streaks = 0.35 + 0.65 * (fine + locks)
        cover = ramp(SKIN - part - WISPS + 7 * (streaks - 1), -5.0, 5.0)
        cover = jnp.where(on_shell, 1, cover)
        sheen = (0.05 + 0.2 * style.albedo) * (1 - 0.7 * style.curl) * streaks**2
        return (
            albedo + cover * (style.albedo * streaks * shade - albedo),
            gloss + cover * (sheen * shade - gloss),
        )


def add_hair(
    head: Mesh, style: Style, rest: Float[np.ndarray, "vertex 3"], ears: Bool[np.ndarray, " vertex"]
) -> Mesh:
    """Dress `head`, a mesh with the channels of `Skin`. `rest` is the average head."""
    x, y, z, shade, margin, part = (jnp.asarray(channel) for channel in head.surface)
    direction = (rest - CENTRE) / np.linalg.norm(rest - CENTRE, axis=-1, keepdims=True)
    _, up, ahead = direction.T.astype(float)
    cranium = ~ears & ((up > 0.1) | ((ahead < 0.55) & (up > -0.55)))
    fit = np.linalg.pinv(np.transpose(_polynomials(up[cranium], ahead[cranium])), rtol=1e-4)
    skull = fit @ jnp.linalg.norm(head.vertices[cranium] - CENTRE, axis=-1)
    # The largest heads have less room in the frame for full hair and its curls.
    extent = jnp.maximum(head.vertices[:, 1], -head.vertices[:, 2]).max()
    style = style._replace(volume=jnp.minimum(style.volume, (0.99 - extent) / (1.2 * MM)))
    cut = _Cut.of(style)

    # Painted hair runs on past the shell's edge, which would otherwise look like a helmet's.
    from_centre = head.vertices - CENTRE
    azimuth = jnp.degrees(jnp.arctan2(from_centre[:, 0], from_centre[:, 2]))
    reach = jnp.arccos(from_centre[:, 1] / jnp.linalg.norm(from_centre, axis=-1))
    end = jnp.minimum(jnp.interp(azimuth, cut.azimuth, cut.end), FRINGE_REACH)
    inside = jnp.maximum(
        _above_hairline(style, x, y, z), (jnp.radians(end) - reach) * RADIUS / MM + 1
    )
    part -= jnp.where(ears | (part != SKIN), 0, jnp.maximum(inside + WISPS, 0))

    points, channels = _shell(style, cut, skull, ear_tip=head.vertices[:, 0].max())
    # The edge is repeated, to keep it sharp, and joined to the head's centre as a dark lining.
    lining = jnp.stack([points[-1], jnp.broadcast_to(CENTRE, points[-1].shape)])
    ones = jnp.ones((2, STRANDS))
    upright_strands = (0.7 * lining[..., 0], -lining[..., 1] / MM, ones, 0.4 * ones)
    points = jnp.concatenate([points, lining])
    *chart, tint = map(jnp.append, channels, upright_strands)
    shell = (*chart, tint, jnp.zeros_like(tint), jnp.full_like(tint, HAIR))
    return Mesh(
        jnp.concatenate([head.vertices, points.reshape(-1, 3)]),
        jnp.concatenate([head.triangles, len(head.vertices) + _triangles()]),
        tuple(map(jnp.append, (x, y, z, shade, margin, part), shell)),
        Hair(head.material, style),
        closed=True,
    )


def _above_hairline(style: Style, x: Array, y: Array, z: Array) -> Float[Array, " vertex"]:
    """Roughly the height in millimetres above the hairline, on the skin's map."""
    forehead = (41 + style.hairline * (1 + ramp(jnp.abs(x), 10.0, 40.0))) * ramp(z, -32.0, -4.0)
    temple, nape = 16 * ramp(z, -24.0, -40.0), 68 * ramp(z, -82.0, -122.0)
    sideburn = 24 * ramp(z, -32.0, -46.0) * ramp(z, -64.0, -52.0)
    return y - (24 + forehead - temple - sideburn - nape)


class _Cut(NamedTuple):
    """The outline of a style: one value for each strand of the shell."""

    azimuth: Float[Array, " strand"]  # degrees
    end: Float[Array, " strand"]  # degrees of reach
    loose: Float[Array, " strand"]  # 0 where the hair ends on the skull, 1 where it hangs free
    hang: Float[Array, ""]
    parted: Float[Array, ""]

    @classmethod
    def of(cls, style: Style) -> Self:
        azimuth = TURN + 30 * style.parting * (1 - np.abs(TURN) / 180)
        side, hang = jnp.abs(azimuth), ramp(style.length, 0.0, 0.7)
        parted = ramp(style.volume, 5.0, 10.0) * (1 - style.curl**2) * ramp(style.fringe, 1.0, 0.4)
        outline = jnp.maximum(1 - jnp.abs(style.length - np.arange(len(CUTS))), 0) @ CUTS
        end = jnp.interp(side, AZIMUTHS, outline) - 0.9 * style.hairline * ramp(side, 70.0, 45.0)
        swept = 1 - parted * ramp(np.abs(TURN), 55.0, 0.0)
        end += style.fringe * swept * (FRINGE_REACH - end).clip(0) + 5 * parted * (swept - 0.5)
        return cls(azimuth, end, hang * ramp(side, 48.0, 68.0), hang, parted)


def _shell(
    style: Style, cut: _Cut, skull: Float[Array, " term"], ear_tip: Float[Array, ""]
) -> tuple[Float[Array, "row strand 3"], tuple[Grid, ...]]:
    """The outer surface, and the x, y, z and shade that the material reads there."""
    locks, tips, bumps = _irregularities()
    azimuth, end = jnp.radians(cut.azimuth), jnp.radians(cut.end + tips * (0.5 + 1.5 * cut.loose))
    side, reach = jnp.abs(cut.azimuth), ALONG[:, None] * end
    polar = jnp.minimum(reach, jnp.pi / 2 + 0.6 * (1 - cut.hang))
    drop = RADIUS * (reach - polar)
    x, y, z = jnp.sin(polar) * jnp.sin(azimuth), jnp.cos(polar), jnp.sin(polar) * jnp.cos(azimuth)

    trimmed = 1 - 0.55 * (1 - cut.hang) * (1 - 0.7 * style.curl**2) * ramp(reach, 0.7, 1.5)
    groove = cut.parted * np.exp(-((TURN / 5) ** 2))
    relief = 0.1 * locks * (1 - style.curl) * ramp(reach, 0.0, 0.6) + 0.12 * style.curl * bumps
    depth = style.volume * trimmed * (1 + relief) * (1 - 0.4 * groove * ramp(reach, 0.0, 0.4))
    # Hair that ends on the skull sinks into it; loose hair only thins.
    taper = 0.24 + 0.004 * style.volume + 0.45 * (1 - cut.hang) * ramp(side, 55.0, 130.0)
    tip = (1 - jnp.minimum((end - reach) / taper, 1)) ** 2
    depth += tip * (6.5 * cut.loose - 3 - depth)
    ear = ear_tip + MM * (3 - 0.6 * style.volume) - skull[0]  # the first term is the half-width
    over_ear = cut.hang * ramp(reach, 0.8, 1.75) * ramp(jnp.abs(side - 98), 60.0, 18.0)
    radius = sum(term * weight for term, weight in zip(_polynomials(y, z), skull, strict=True))
    radius += MM * depth + over_ear * ear.clip(0)
    radius -= drop**2 * (0.1 + 0.05 * z.clip(max=0) ** 2)  # it falls in toward the nape
    points = jnp.stack([radius * x, radius * y - drop, radius * z], axis=-1) + CENTRE

    # Strands point away from the crown, and bend away from the parting where there is one.
    bend = np.sign(TURN) * ramp(np.abs(TURN), 140.0, 0.0) * (reach - 0.3).clip(max=1)
    flow = jnp.radians(TURN - 38 * cut.parted * bend)
    shade = (1 + 1.8 * relief) * (1 - 0.5 * groove**2)
    return points, (jnp.sin(flow), 90 * reach, jnp.cos(flow), shade.clip(0.3))


def _polynomials(up: Values, ahead: Values, degree: int = 6) -> list[Values]:
    """A basis for smooth, left-right symmetric functions of direction, like the skull's radius."""
    return [up**i * ahead**j for i in range(degree + 1) for j in range(degree + 1 - i)]


def _irregularities() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Fixed noise: how far each lock stands out, where it ends, and the bumps of curls."""
    rng = np.random.default_rng(0)
    locks, tips = rng.uniform(-1, 1, (2, STRANDS)).astype(np.float32)
    bumps = rng.normal(size=(ROWS, STRANDS)).astype(np.float32)
    bumps = (bumps + np.roll(bumps, 1, axis=1)) / 2 * np.linspace(0, 3, ROWS).clip(0, 1)[:, None]
    return locks, tips, bumps.clip(-1.5, 1.5).astype(np.float32)


def _triangles() -> Int[np.ndarray, "triangle 3"]:
    grid = np.arange((ROWS + 2) * STRANDS, dtype=np.int32).reshape(-1, STRANDS)
    grid[0] = 0  # one vertex at the crown gives it one normal
    after = np.roll(grid, -1, axis=1)
    quads = np.stack([grid[:-1], grid[1:], after[1:], after[:-1]], axis=-1)
    quads = np.delete(quads, ROWS - 1, axis=0).reshape(-1, 4)
    return np.concatenate([quads[:, [0, 1, 2]], quads[:, [0, 2, 3]]])
