"""Closed solids of fixed topology, from which the synthetic objects are put together.

Leading `part` axes make many solids at once. Triangles are worked out in NumPy from shapes alone,
so they cost nothing to compile.
"""

import dataclasses
from collections.abc import Sequence

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, ArrayLike, Float, Int

from cortex.stimuli.rendering.mesh import Mesh

# How far an object may reach from the centre. The rest keeps the frame's outermost pixels clear.
REACH = 0.96


def loft(
    rings: Float[Array, "*part ring point 3"],
    surface: Sequence[Float[ArrayLike, "..."]] = Mesh.surface,
    creases: Sequence[int] = (),
) -> Mesh:
    """A skin over a stack of rings, with a lid on the first and on the last.

    Rings have an even number of points and run anticlockwise seen from beyond the last one.
    Shading is smooth except across the rings numbered in `creases`. Each channel of `surface`
    broadcasts against the points.
    """
    *parts, count, points, _ = rings.shape
    order = np.sort(np.r_[:count, np.array(creases, int)])
    index = np.arange(len(order) * points).reshape(-1, points)
    beside = np.roll(index, -1, axis=1)
    bands = np.stack([index[:-1], beside[:-1], beside[1:], index[1:]], axis=-1)
    bands = bands[np.diff(order) > 0].reshape(-1, 4)
    quads = np.concatenate([_lid(index[0, ::-1]), bands, _lid(index[-1])])
    triangles = quads[:, [[0, 1, 2], [0, 2, 3]]]
    triangles = np.add.outer(index.size * np.arange(np.prod(parts, dtype=int)), triangles)
    return Mesh(
        rings[..., order, :, :].reshape(-1, 3),
        jnp.asarray(triangles.reshape(-1, 3)),
        tuple(jnp.broadcast_to(c, rings.shape[:-1])[..., order, :].ravel() for c in surface),
        closed=True,
    )


def _lid(ring: Int[np.ndarray, " point"]) -> Int[np.ndarray, "quad 4"]:
    """Rungs between the two halves of a ring. Unlike a fan, they can follow a curved roof."""
    out, back = np.split(ring, 2)
    back = back[::-1]
    return np.stack([out[:-1], out[1:], back[1:], back[:-1]], axis=-1)


def stack(x: ArrayLike, y: ArrayLike, z: ArrayLike) -> Float[Array, "*point 3"]:
    """Points from coordinates that broadcast against each other."""
    return jnp.stack(jnp.broadcast_arrays(x, y, z), axis=-1)


def direction(tilt: ArrayLike, bearing: ArrayLike) -> Float[Array, "*axes 3"]:
    """The unit vector `tilt` degrees from +z, toward `bearing` degrees anticlockwise of +x."""
    tilt, bearing = jnp.radians(tilt), jnp.radians(bearing)
    return stack(jnp.sin(tilt) * jnp.cos(bearing), jnp.sin(tilt) * jnp.sin(bearing), jnp.cos(tilt))


def lathe(
    radius: Float[ArrayLike, "*#part ring"], height: Float[ArrayLike, "*#part ring"], points: int
) -> Float[Array, "*part ring point 3"]:
    """The rings of a profile that is turned about the z axis."""
    angle = np.linspace(0, 2 * np.pi, points, endpoint=False)
    radius, height = jnp.expand_dims(radius, -1), jnp.expand_dims(height, -1)
    return stack(radius * np.cos(angle), radius * np.sin(angle), height)


def sphere(points: int) -> Float[Array, "ring point 3"]:
    """The rings of the unit sphere."""
    latitude = _latitudes(points // 2)
    return lathe(np.cos(latitude), np.sin(latitude), points)


def _latitudes(count: int) -> Float[np.ndarray, " ring"]:
    # Just short of the poles, where a ring would shrink to a point and have no normals.
    return np.radians(np.linspace(-88, 88, count))


def tubes(
    start: Float[Array, "part 3"], end: Float[Array, "part 3"], radii: Float[ArrayLike, "#part 2"]
) -> Mesh:
    """Straight tubes with round ends, tapering from the first of their `radii` to the second."""
    # Rings along the shaft keep its triangles short, or a taper would shade in streaks.
    first_end, last_end = np.split(_latitudes(12), 2)
    shaft = np.linspace(0, 1, 8)
    latitude = np.r_[first_end, 0 * shaft, last_end]
    along = np.pad(shaft, len(first_end), mode="edge")
    radius = jnp.asarray(radii) @ np.stack([1 - along, along])
    length = jnp.linalg.norm(end - start, axis=-1, keepdims=True)
    rings = lathe(radius * np.cos(latitude), radius * np.sin(latitude) + length * along, 24)
    axis = (end - start) / length
    # Crossing with the coordinate axis that is least like the tube's never gives zero.
    across = jnp.cross(axis, jnp.eye(3)[jnp.argmin(jnp.abs(axis), axis=-1)])
    across /= jnp.linalg.norm(across, axis=-1, keepdims=True)
    frame = jnp.stack([across, jnp.cross(axis, across), axis], axis=-2)
    return loft(start[:, None, None] + rings @ frame[:, None])


def faceted(mesh: Mesh) -> Mesh:
    """The same solid with every edge sharp."""
    corners = mesh.triangles.ravel()
    return dataclasses.replace(
        mesh,
        vertices=mesh.vertices[corners],
        triangles=jnp.arange(len(corners)).reshape(-1, 3),
        surface=tuple(jnp.broadcast_to(c, len(mesh.vertices))[corners] for c in mesh.surface),
    )


def join(*solids: Mesh) -> Mesh:
    """One mesh from solids with the same channels. They may pass through each other."""
    firsts = np.cumsum([0] + [len(solid.vertices) for solid in solids[:-1]])
    channels = zip(*(solid.surface for solid in solids), strict=True)
    return Mesh(
        jnp.concatenate([solid.vertices for solid in solids]),
        jnp.concatenate([s.triangles + first for s, first in zip(solids, firsts, strict=True)]),
        tuple(jnp.concatenate([jnp.asarray(piece) for piece in channel]) for channel in channels),
        closed=all(solid.closed for solid in solids),
    )


def fitted(points: Float[Array, "point 3"], reach: float = REACH) -> Float[Array, "point 3"]:
    """Centred, and scaled to fill an upright cylinder: within `reach` at any yaw."""
    points -= (points.min(axis=0) + points.max(axis=0)) / 2
    x, y, z = points.T
    return points * reach / jnp.maximum(jnp.hypot(x, z), jnp.abs(y)).max()
