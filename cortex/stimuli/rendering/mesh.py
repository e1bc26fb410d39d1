"""A triangle mesh and the material that colours it."""

from collections.abc import Callable

import equinox as eqx
import jax
import jax.numpy as jnp
from jaxtyping import Array, ArrayLike, Float, Int


class Matte(eqx.Module):
    """The plainest material: the first surface channel is the albedo, and nothing shines."""

    def __call__(self, albedo: Float[Array, " sample"]) -> tuple[Array, float]:
        return albedo, 0.0


class Mesh(eqx.Module):
    """Triangles in the frame's coordinates, shaded smoothly across shared vertices.

    Attributes:
        vertices: The x, y and z of each vertex.
        triangles: The three vertices of each triangle, counted from 0.
        surface: Any per-vertex channels. By default the mesh is light grey.
        material: A pytree that is called with the interpolated channels and returns the albedo and
            the gloss of each sample, so that painted detail stays sharp at any image size.
        closed: Promises that triangles run anticlockwise seen from outside and that their backs
            never show, which halves the work.
        express: For a face, `express(mesh, expression, strength)` returns the mesh with the
            expression that a `Scene` asks for. It must be pure JAX. Neutral scenes do not call it.
    """

    vertices: Float[Array, "vertex 3"]
    triangles: Int[Array, "triangle 3"]
    surface: tuple[Float[ArrayLike, "#vertex"], ...] = (0.7,)
    material: Callable[..., tuple[ArrayLike, ArrayLike]] = Matte()
    closed: bool = eqx.field(static=True, default=False)
    express: Callable[["Mesh", ArrayLike, ArrayLike], "Mesh"] | None = eqx.field(
        static=True, default=None
    )


def vertex_normals(
    vertices: Float[Array, "vertex 3"], triangles: Int[Array, "triangle 3"]
) -> Float[Array, "vertex 3"]:
    """Unit normals: the area-weighted mean over the triangles that share each vertex."""
    a, b, c = (vertices[corner] for corner in triangles.T)
    normal = jnp.cross(b - a, c - a)
    area = jax.lax.stop_gradient(jnp.abs(normal).sum(axis=-1))
    largest = jnp.full(len(vertices), 1e-30).at[triangles].max(area[:, None])
    # A GPU adds in no fixed order, but sums of whole numbers come out the same in any.
    shares = _whole(normal[:, None] * (2**16 / largest)[triangles, None])
    summed = jnp.zeros_like(vertices).at[triangles].add(shares)
    return summed / jnp.sqrt(jnp.sum(summed**2, axis=-1, keepdims=True) + 1e-12)


@jax.custom_jvp
def _whole(values: Array) -> Array:
    return jnp.round(values)


_whole.defjvps(lambda tangent, *_: tangent)
