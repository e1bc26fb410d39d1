"""Shading: from a mesh and a scene to a grey image."""

from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, ArrayLike, Bool, Float, Shaped, UInt32

from cortex.stimuli.rendering.coverage import where_covered
from cortex.stimuli.rendering.mesh import Mesh, vertex_normals
from cortex.stimuli.rendering.raster import MAX_TRIANGLES, barycentric, rasterise, to_grid
from cortex.stimuli.rendering.scene import Scene
from cortex.stimuli.rendering.shadows import LampView, Vectors, blockers_from

MAX_SAMPLES_ACROSS = 4096
SHININESS = 32
ANTIALIAS = 2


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
    lamp = LampView.around(vertices, scene, across * 3 // 4 + 4)
    x, y, z = vertices.T
    views = [(to_grid(x, y, z, across), across), (lamp.project(x, y, z), lamp.across)]
    points, sides = zip(*views[: 1 + shadows], strict=True)
    visible = lax.map(
        lambda view: rasterise(view[0].T, mesh.triangles, max(sides), mesh.closed, view[1]),
        (jnp.array(points), np.array(sides, np.int32)),
    )

    corners = jnp.asarray(mesh.triangles, np.uint32)
    surface = [jnp.broadcast_to(channel, len(vertices)) for channel in mesh.surface]
    by_vertex = jnp.column_stack([vertex_normals(vertices, mesh.triangles), *surface])

    def look_up(col: Array, row: Array, triangle: Array, depth: Array) -> tuple[Array, ...]:
        index = jnp.maximum(triangle, 0).astype(np.uint32)
        return col, row, depth, _rows(visible.planes[0], index), _rows(corners, index)

    def interpolate(col: Array, row: Array, depth: Array, own: Array, corners: Array) -> tuple:
        (*planes, area), covered = jnp.unstack(own, axis=-1), depth > -np.inf
        u, v = (jnp.where(covered, x, 0)[..., None] for x in barycentric(planes, col, row))
        a, b, c = (_rows(by_vertex, corner) for corner in jnp.unstack(corners, axis=-1))
        x, y = (2 * col + 1) / across - 1, 1 - (2 * row + 1) / across
        values = jnp.moveaxis(a + u * (b - a) + v * (c - a), -1, 0)
        return values, jnp.sign(area), (x, y, jnp.where(covered, depth, 0))

    def orient(values: Array, side: Array, position: Vectors) -> tuple:
        # The back of a triangle is lit as its own front.
        length = side * lax.rsqrt(values[0] ** 2 + values[1] ** 2 + values[2] ** 2 + 1e-12)
        normal = (values[0] * length, values[1] * length, values[2] * length)
        place = lamp.lifted(position, normal)
        return values, normal, place, lamp.corner(place)

    def find_blockers(values: Array, normal: Vectors, place: Vectors, corner: tuple) -> tuple:
        return values, normal, place, blockers_from(visible.depth[1], *corner) if shadows else None

    def shade(values: Array, normal: Vectors, place: Vectors, blockers: list) -> tuple:
        albedo, gloss = mesh.material(*(channels := list(values[3:])))
        lit = lamp.lit_share(blockers, place) if shadows else 1.0
        radiance = jnp.clip(_radiance(albedo, gloss, normal, lit, scene), 1e-12, 1)
        # A square root is faster than a power, and rounds alike on every device.
        return jnp.sqrt(radiance) if gamma == 2 else radiance ** (1 / gamma), channels

    triangle, depth = (maps[0, :across, :across] for maps in (visible.triangle, visible.depth))
    stages, covered = (look_up, interpolate, orient, find_blockers, shade), triangle >= 0
    grey, channels = where_covered(stages, covered, triangle, depth)
    return Samples(size, jnp.where(covered, grey, scene.background), covered, channels)


def _rows(
    table: Shaped[Array, "row column"], index: UInt32[Array, "*axes"]
) -> Shaped[Array, "*axes column"]:
    return table.at[index].get(mode="promise_in_bounds")


def _radiance(
    albedo: ArrayLike, gloss: ArrayLike, normal: Vectors, lit: ArrayLike, scene: Scene
) -> Float[Array, "*samples"]:
    """Lambert's law, a Blinn-Phong highlight and a soft fill from the camera's side."""
    facing = scene.from_lamp(*normal)[2]
    lamp_z = scene.from_lamp(*jnp.array([0.0, 0.0, 1.0]))[2]
    halfway = jnp.clip((facing + normal[2]) * lax.rsqrt(2 + 2 * lamp_z + 1e-6), 0, 1)
    direct = lit * jnp.maximum(facing, 0) * (albedo + gloss * halfway**SHININESS)
    fill = albedo * (0.3 + 0.7 * jnp.maximum(normal[2], 0))
    return (1 - scene.ambient) * direct + scene.ambient * fill
