"""Shading: from a mesh and a scene to a grey image."""

from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, ArrayLike, Bool, Float, Shaped

from cortex.stimuli.rendering.mesh import Mesh, vertex_normals
from cortex.stimuli.rendering.raster import (
    MAX_TRIANGLES,
    barycentric,
    barycentric_planes,
    rasterise,
)
from cortex.stimuli.rendering.scene import Scene

MAX_SAMPLES_ACROSS = 4096
SHININESS = 32
ANTIALIAS = 2

Vectors = tuple[Float[Array, "row col"], Float[Array, "row col"], Float[Array, "row col"]]


class Samples(NamedTuple):
    """An image of `size` pixels a side, before the samples within each pixel are averaged."""

    size: int
    grey: Float[Array, "row col"]
    covered: Bool[Array, "row col"]
    channels: list[Float[Array, "row col"]]  # of the mesh's surface, where it is `covered`

    def pixels(self, values: Shaped[Array, "row col"]) -> Float[Array, "size size"]:
        """The mean of each pixel's samples."""
        antialias = len(values) // self.size
        return values.reshape(self.size, antialias, self.size, antialias).mean(axis=(1, 3))


@partial(jax.jit, static_argnames=("size", "antialias", "shadows", "gamma"))
def render(
    mesh: Mesh,
    scene: Scene,
    size: int = 128,
    antialias: int = ANTIALIAS,
    shadows: bool = True,
    gamma: float = 2.0,
) -> Float[Array, "size size"]:
    """One image with values from 0 to 1, each pixel the mean of `antialias` squared samples.

    A sample of the object is its radiance to the power 1 / `gamma`. The default is roughly what
    image files store. The background is given as a pixel value, so `gamma` leaves it alone.

    Gradients cover shading but not moving outlines or shadow edges, so take finite differences
    for anything that moves the object.
    """
    samples = render_samples(mesh, scene, size, antialias, shadows, gamma)
    return samples.pixels(samples.grey)


def render_samples(
    mesh: Mesh, scene: Scene, size: int, antialias: int, shadows: bool, gamma: float
) -> Samples:
    """All that `render` knows of each sample."""
    mesh, across = scene.express(mesh), size * antialias
    if not 0 < len(mesh.triangles) <= MAX_TRIANGLES:
        raise ValueError(
            f"A mesh needs 1 to {MAX_TRIANGLES:,} triangles, not {len(mesh.triangles):,}."
        )
    if min(size, antialias) < 1 or across > MAX_SAMPLES_ACROSS:
        raise ValueError(
            f"size times antialias must be from 1 to {MAX_SAMPLES_ACROSS}, not {across}."
        )
    vertices = scene.place(mesh.vertices)
    points = _to_grid(vertices[:, 0], vertices[:, 1], vertices[:, 2], across)
    visible = rasterise(jnp.stack(points, axis=-1), mesh.triangles, across, mesh.closed)

    corners = mesh.triangles.T
    planes, area = barycentric_planes(points[0][corners], points[1][corners])
    # The back of a triangle is lit as its own front.
    normals = [
        axis[corners] * jnp.sign(area) for axis in vertex_normals(vertices, mesh.triangles).T
    ]
    surface = [jnp.broadcast_to(channel, len(vertices))[corners] for channel in mesh.surface]
    table = jnp.concatenate([planes, *normals, *surface])
    index = jnp.maximum(visible.triangle, 0).astype(jnp.uint32)
    # A row at a time: gathering whole columns and transposing them takes twice as long.
    found = list(jax.lax.map(lambda values: values.at[index].get(mode="promise_in_bounds"), table))
    row, col = jnp.indices((across, across), jnp.float32)
    covered = visible.triangle >= 0
    u, v = (jnp.where(covered, weight, 0) for weight in barycentric(found, col, row))
    nx, ny, nz, *channels = (
        a + u * (b - a) + v * (c - a)
        for a, b, c in zip(found[6::3], found[7::3], found[8::3], strict=True)
    )
    length = lax.rsqrt(nx**2 + ny**2 + nz**2 + 1e-12)
    normal = (nx * length, ny * length, nz * length)

    lit: Array | float = 1.0
    if shadows:
        depth = jnp.where(covered, visible.depth, 0)
        position = ((2 * col + 1) / across - 1, 1 - (2 * row + 1) / across, depth)
        lit = _lit_share(mesh, vertices, scene, position, normal, across * 3 // 4 + 4)
    albedo, gloss = mesh.material(*channels)
    radiance = jnp.clip(_radiance(albedo, gloss, normal, lit, scene), 1e-12, 1)
    # A square root is faster than a power, and rounds alike on every device.
    encoded = jnp.sqrt(radiance) if gamma == 2 else radiance ** (1 / gamma)
    return Samples(size, jnp.where(covered, encoded, scene.background), covered, channels)


def _to_grid(x: Array, y: Array, z: Array, across: int) -> tuple[Array, Array, Array]:
    return (x + 1) * across / 2 - 0.5, (1 - y) * across / 2 - 0.5, z


def _radiance(
    albedo: ArrayLike, gloss: ArrayLike, normal: Vectors, lit: ArrayLike, scene: Scene
) -> Float[Array, "row col"]:
    """Lambert's law, a Blinn-Phong highlight and a soft fill from the camera's side."""
    facing = scene.from_lamp(*normal)[2]
    lamp_z = scene.from_lamp(*jnp.array([0.0, 0.0, 1.0]))[2]
    halfway = jnp.clip((facing + normal[2]) * lax.rsqrt(2 + 2 * lamp_z + 1e-6), 0, 1)
    direct = lit * jnp.maximum(facing, 0) * (albedo + gloss * halfway**SHININESS)
    fill = albedo * (0.3 + 0.7 * jnp.maximum(normal[2], 0))
    return (1 - scene.ambient) * direct + scene.ambient * fill


def _lit_share(
    mesh: Mesh,
    vertices: Float[Array, "vertex 3"],
    scene: Scene,
    position: Vectors,
    normal: Vectors,
    across: int,
) -> Float[Array, "row col"]:
    """How much of the lamp each sample sees, from a depth map drawn from the lamp's side."""
    x, y, z = scene.from_lamp(*vertices.T)
    centre_x, centre_y = (x.max() + x.min()) / 2, (y.max() + y.min()) / 2
    radius = 1.05 * jnp.maximum(jnp.ptp(x), jnp.ptp(y)) / 2 + 1e-6
    texel = 2 * radius / across

    def to_map(x: Array, y: Array, z: Array) -> tuple[Array, Array, Array]:
        return _to_grid((x - centre_x) / radius, (y - centre_y) / radius, z, across)

    points = jnp.stack(to_map(x, y, z), axis=-1)
    blockers = rasterise(points, mesh.triangles, across, mesh.closed).depth.ravel()
    # Stepping off the surface keeps it from shadowing itself between the map's samples.
    lifted = (p + 1.5 * texel * n for p, n in zip(position, normal, strict=True))
    col, row, depth = to_map(*scene.from_lamp(*lifted))
    left, top = jnp.clip(jnp.floor(col), 0, across - 2), jnp.clip(jnp.floor(row), 0, across - 2)
    index = top.astype(jnp.int32) * across + left.astype(jnp.int32)
    a, b, c, d = (
        jnp.where(blockers[index + step] <= depth + texel / 2, 1.0, 0.0)
        for step in (0, 1, across, across + 1)
    )
    upper, lower = a + (col - left) * (b - a), c + (col - left) * (d - c)
    return upper + (row - top) * (lower - upper)
