"""Facial expressions: the skin moves and creases, and the mouth gains a cavity and teeth.

An expression is one displacement for everybody, added to the finished head. So brows and lips,
which are painted, follow it, and hair stays where it was.
"""

from collections.abc import Callable

import equinox as eqx
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, ArrayLike, Float, Int

from cortex.stimuli.faces.eyelids import cover_eyeballs
from cortex.stimuli.faces.hair import WISPS
from cortex.stimuli.faces.head import MILLIMETRE, head_asset
from cortex.stimuli.faces.skin import EYEBALL, HAIR, SKIN, TEETH, Samples, noise, ramp
from cortex.stimuli.rendering.mesh import Mesh
from cortex.stimuli.rendering.scene import NEUTRAL

# The mesh is too coarse for creases, so they are painted. These are their depths: across the
# forehead, between the brows, from the nose to the mouth, and across the nose.
CREASES = {
    "happy": (0.0, 0.0, 0.42, 0.0),
    "sad": (0.14, 0.2, 0.12, 0.0),
    "angry": (0.0, 0.55, 0.1, 0.15),
    "surprised": (0.3, 0.0, 0.0, 0.0),
    "fearful": (0.28, 0.2, 0.2, 0.0),
    "disgusted": (0.0, 0.35, 0.48, 0.45),
}
EXPRESSIONS = (NEUTRAL, *CREASES)

# Lengths in millimetres.
THROAT = 70.0  # behind the lips
ARCH_HALF_WIDTH, ARCH_DEPTH = 27.0, 33.0
ARCH = np.radians(np.linspace(-85, 85, 15, dtype=np.float32))
FROM_EDGE = np.array([0, 5, 15], np.float32)  # rows of vertices, from the biting edge into the gum
BITE = -3.0  # the height of the upper teeth's edge above the parting of the lips
TOOTH_GAPS = (0.0, 8.5, 15.0, 22.0, 29.0)  # along the upper arch from the midline


def express(head: Mesh, expression: Int[ArrayLike, ""], strength: Float[ArrayLike, ""]) -> Mesh:
    """`head`, a mesh of `Faces`, with the expression that has this index in `EXPRESSIONS`."""
    asset = head_asset()
    weights = strength * (expression == np.arange(1, len(EXPRESSIONS)))

    def blend(table: ArrayLike) -> Array:
        return jnp.tensordot(weights, jnp.asarray(table), 1, precision="highest")

    skin = slice(len(asset.source))  # hair comes after it
    vertices = cover_eyeballs(jnp.asarray(head.vertices).at[skin].add(blend(asset.expressions)))
    # Pulling back the centre of the fan that closes the mouth makes a cavity with no hole in it.
    vertices = vertices.at[asset.mouth_centre, 2].add(-THROAT * MILLIMETRE)
    x, y, z, shade, margin, part = map(jnp.asarray, head.surface)
    shade = shade.at[skin].multiply(
        1 + blend(asset.expression_shades - 1) / jnp.maximum(strength, 1)
    )
    # Teeth come out of the dark, so that a faint expression is close to the neutral face.
    light = ramp(jnp.sum(weights), 0.0, 0.5)
    teeth = _teeth(head.vertices[asset.mouth_rim], blend(asset.expression_jaws), light)
    return Mesh(
        jnp.concatenate([vertices, teeth.vertices]),
        jnp.concatenate([head.triangles, len(vertices) + teeth.triangles]),
        tuple(map(jnp.append, (x, y, z, shade, margin, part), teeth.surface)),
        _CreasesAndTeeth(head.material, blend(np.array(list(CREASES.values())))),
        closed=head.closed,
    )


def _teeth(rim: Float[Array, "vertex 3"], jaw: Float[Array, "3"], light: Float[Array, ""]) -> Mesh:
    """Two curved strips behind `rim`, the inner edge of the lips at rest. `jaw` moves the lower.

    Their map is the distance along the arch, the distance from the biting edge, and 1 if lower.
    """
    asset = head_asset()
    across = asset.chart[asset.mouth_rim, 0]
    middle = rim[np.abs(across) < 6].mean(axis=0)
    width = jnp.ptp(rim[:, 0]) / (MILLIMETRE * np.ptp(across))
    lower, from_edge, angle = np.meshgrid(
        np.arange(2, dtype=np.float32), FROM_EDGE, ARCH, indexing="ij"
    )
    back = 1 - np.cos(angle)
    x = (ARCH_HALF_WIDTH - 2 * lower) * np.sin(angle) * width
    y = BITE + 4 * back + np.where(lower, 1.5 - from_edge, from_edge)
    z = -1.5 - (3 + 0.4 * from_edge) * lower - ARCH_DEPTH * back - 0.02 * from_edge**2
    points = middle + MILLIMETRE * jnp.stack([x, y, z], axis=-1) + lower[..., None] * jaw

    grid = np.arange(lower.size, dtype=np.int32).reshape(lower.shape)
    grid[1] = grid[1, ::-1].copy()  # so that both strips run upward, and face forward
    quads = np.stack(
        [grid[:, :-1, :-1], grid[:, :-1, 1:], grid[:, 1:, 1:], grid[:, 1:, :-1]], axis=-1
    ).reshape(-1, 4)
    shade = light * (1 - 0.45 * lower) * (1 - 0.9 * back)
    along = ARCH_HALF_WIDTH * angle * (1 + 0.4 * lower)
    surface = (along, from_edge, lower, shade, 0 * shade, np.full_like(lower, TEETH))
    triangles = jnp.concatenate([quads[:, [0, 1, 2]], quads[:, [0, 2, 3]]])
    return Mesh(points.reshape(-1, 3), triangles, tuple(channel.ravel() for channel in surface))


class _CreasesAndTeeth(eqx.Module):
    """A head's material, with what an expression adds to it."""

    head: Callable[..., tuple[ArrayLike, ArrayLike]]
    depths: Float[Array, " crease"]

    def __call__(
        self, x: Samples, y: Samples, z: Samples, shade: Samples, margin: Samples, part: Samples
    ) -> tuple[Samples, Samples]:
        albedo, gloss = self.head(x, y, z, shade, margin, part)
        bare = ramp(SKIN - part, WISPS, WISPS / 2) * (part < EYEBALL / 2) * (z > -20)
        creases = sum(d * line for d, line in zip(self.depths, _creases(x, y), strict=True))
        light = 1 - bare * jnp.minimum(creases, 0.8)
        is_tooth = part > (HAIR + TEETH) / 2
        return (
            jnp.where(is_tooth, shade * _enamel(jnp.abs(x), y), light * albedo),
            jnp.where(is_tooth, 0.1 * shade, light * gloss),
        )


def _creases(x: Samples, y: Samples) -> tuple[Samples, ...]:
    """How far each sample lies in each kind of crease, from 0 to 1."""
    side = jnp.abs(x)

    def line(distance: Samples, half_width: float) -> Samples:
        return ramp(jnp.abs(distance), half_width, 0.0)

    def oval(centre_y: float, width: float, height: float) -> Samples:
        return ramp((x / width) ** 2 + ((y - centre_y) / height) ** 2, 1.0, 0.2)

    furrow = (y + 0.002 * x**2) / 9 + 0.15 * noise(x / 12)
    forehead = oval(43, 52, 18) * line(furrow - jnp.round(furrow), 0.22)
    frown = oval(16, 30, 14) * line(side - 4 - 0.012 * (y - 12) ** 2, 2.2)
    outside_fold = side - 33 + 14 * ((y + 68) / 33) ** 2
    # The cheek rounds gently into the fold, and the lip leaves it sharply.
    fold = ramp(outside_fold, -2.0, 0.0) * ramp(outside_fold, 5.0, 0.0)
    fold *= ramp(y, -31.0, -39.0) * ramp(y, -80.0, -58.0)
    wrinkle = (y + 0.035 * x**2) / 5.5
    nose = oval(-4, 14, 12) * line(wrinkle - jnp.round(wrinkle), 0.3)
    return forehead, frown, fold, nose


def _enamel(along: Samples, from_edge: Samples) -> Samples:
    """The albedo of a row of teeth and its gum."""
    to_gap = jnp.stack([jnp.abs(along - gap) for gap in TOOTH_GAPS]).min(axis=0)
    between = ramp(to_gap, 0.6 + 0.7 * ramp(from_edge, 1.5, 0.0), 0.0)
    gum = ramp(from_edge - jnp.minimum(to_gap, 2.5), 7.0, 8.5)
    return 0.8 * (1 - 0.5 * between) * (1 - 0.72 * gum)
