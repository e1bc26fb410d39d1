"""A linear space of objects, built from mesh files in vertex correspondence."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal

import equinox as eqx
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int

from cortex.errors import UserError
from cortex.stimuli.files.mesh_files import MeshFile, read_mesh
from cortex.stimuli.rendering.mesh import Mesh

MAX_VERTICES = 20_000_000  # in all the files together
REACH = 0.95  # from the centre of a frame that spans -1 to 1
# Beyond these ratios to the first file, a difference is a mistake rather than an identity.
MAX_SIZE_RATIO = 5
MAX_STRETCH = 2

Up = Literal["auto", "y", "z"]
# The channels are x, y, z and, if the files have vertex colours, grey.
Shapes = Float[np.ndarray, "file vertex channel"]


class MeshSpace(eqx.Module):
    """An object is `origin` plus a weighted sum of `modes`, in the files' order of vertices."""

    origin: Float[np.ndarray, "vertex channel"]
    modes: Float[np.ndarray, "mode coordinate"]
    triangles: Int[np.ndarray, "triangle 3"]

    def __call__(self, weights: Float[Array, " mode"]) -> Mesh:
        offsets = jnp.matmul(weights, self.modes, precision="highest")
        shape = self.origin + offsets.reshape(self.origin.shape)
        # The rare object that would leave the frame in some pose is shrunk to fit.
        reach = jnp.sqrt(jnp.max(jnp.sum(shape[:, :3] ** 2, axis=-1)))
        vertices = shape[:, :3] * (REACH / jnp.maximum(reach, REACH))
        if shape.shape[-1] == 3:
            return Mesh(vertices, jnp.asarray(self.triangles))
        # A colour is roughly the square root of an albedo.
        return Mesh(vertices, jnp.asarray(self.triangles), (jnp.clip(shape[:, 3], 0, 1) ** 2,))


def framed_space(
    origin: Float[np.ndarray, "vertex channel"],
    examples: Shapes,
    triangles: Int[np.ndarray, "triangle 3"],
    typical: Float[np.ndarray, "draw file"],
) -> MeshSpace:
    """The space whose unit weights give `examples`, at a scale that fits `typical` weights."""
    modes = examples - origin
    corners = origin[triangles.ravel(), :3]
    origin = origin.copy()
    origin[:, :3] -= (corners.min(axis=0) + corners.max(axis=0)) / 2
    # Vertices that are never drawn must not decide the framing or the shadow map's extent.
    loose = np.bincount(triangles.ravel(), minlength=len(origin)) == 0
    origin[loose], modes[:, loose] = 0, 0

    flat = modes.reshape(len(modes), -1)
    batches = np.array_split(typical.astype(np.float32), 10)
    drawn = (origin + (weights @ flat).reshape(-1, *origin.shape) for weights in batches)
    reach = np.sqrt(max(np.sum(shapes[..., :3] ** 2, axis=-1).max() for shapes in drawn))
    origin[:, :3] *= REACH / reach
    modes[..., :3] *= REACH / reach
    return MeshSpace(origin, flat, triangles.astype(np.int32))


def read_shapes(
    paths: Sequence[Path], up: Up, hide: tuple[str, ...], colours: bool
) -> tuple[Shapes, Int[np.ndarray, "triangle 3"]]:
    """Every file, upright and centred, and the triangles of the first, which all must match."""
    first = read_mesh(paths[0], hide)
    if len(paths) * len(first.vertices) > MAX_VERTICES:
        raise UserError(
            f"{len(paths):,} files like {paths[0]} have {len(paths) * len(first.vertices):,} "
            f"vertices. The limit is {MAX_VERTICES:,}: simplify them or set stimulus.files."
        )
    drawn = np.unique(first.triangles)
    unit, _ = _extent(first.vertices, first.triangles)
    if not unit > 0:
        raise UserError(f"{paths[0]} has all its vertices in one place.")

    def shapes() -> Iterator[Float[np.ndarray, "vertex channel"]]:
        for path in paths:
            mesh = first if path == paths[0] else read_mesh(path, hide)
            if fault := _mismatch(mesh, first, colours):
                raise UserError(f"{path} does not match {paths[0].name}: {fault}.")
            # In float64, so that no unit or offset costs any precision.
            x, y, z = ((mesh.vertices - mesh.vertices[drawn].mean(axis=0)) / unit).T
            position = [x, z, -y] if up == "z" or (up == "auto" and mesh.z_up) else [x, y, z]
            grey = [mesh.grey] if colours and mesh.grey is not None else []
            yield np.stack(position + grey, axis=-1, dtype=np.float32)

    stack = np.stack(list(shapes()))
    return stack, _welded(stack, first.triangles)


def _mismatch(mesh: MeshFile, first: MeshFile, colours: bool) -> str:
    """Why two files are not in correspondence, or nothing if they are."""
    advice = "Export one base mesh in each shape, without triangulating or modifiers"
    if (n := len(mesh.vertices)) != len(first.vertices):
        return f"it has {n:,} vertices, not {len(first.vertices):,}. {advice}"
    if len(mesh.triangles) != len(first.triangles):
        return f"it has {len(mesh.triangles):,} triangles, not {len(first.triangles):,}. {advice}"
    (size, edges), (unit, usual) = (_extent(m.vertices, first.triangles) for m in (mesh, first))
    if not 1 / MAX_SIZE_RATIO < size / unit < MAX_SIZE_RATIO:
        return f"it is {size / unit:.3g} times as large. Give whole meshes, all in the same units"
    torn = not 1 / MAX_STRETCH < (edges / size) / (usual / unit) < MAX_STRETCH
    if torn or not _same_neighbours(mesh.triangles, first.triangles, n):
        return f"the vertices are in different orders. {advice}"
    if colours and (mesh.grey is None) != (first.grey is None):
        return "only one has vertex colours. Set stimulus.vertex_colours=false"
    return ""


def _extent(
    vertices: Float[np.ndarray, "vertex 3"], triangles: Int[np.ndarray, "triangle 3"]
) -> tuple[float, float]:
    """The diagonal of the bounding box, and the mean length of an edge of each triangle."""
    a, b = vertices.T[:, triangles[:, 0]], vertices.T[:, triangles[:, 1]]
    diagonal = np.maximum(a, b).max(axis=1) - np.minimum(a, b).min(axis=1)
    return float(np.linalg.norm(diagonal)), float(np.linalg.norm(a - b, axis=0).mean())


def _same_neighbours(
    ours: Int[np.ndarray, "triangle 3"], theirs: Int[np.ndarray, "other 3"], n: int
) -> bool:
    """However polygons are cut up, each vertex keeps the two sides that meet at it."""
    if np.array_equal(ours, theirs):
        return True
    edges = (
        np.sort([triangles, np.roll(triangles, 1, axis=1)], axis=0) for triangles in (ours, theirs)
    )
    shared = np.intersect1d(*(low * n + high for low, high in edges))
    kept = np.bincount(np.concatenate(np.divmod(shared, n)), minlength=n)
    return bool(np.all(kept[theirs] >= 2))


def _welded(
    shapes: Shapes, triangles: Int[np.ndarray, "triangle 3"]
) -> Int[np.ndarray, "triangle 3"]:
    """Join vertices that coincide in every file, or a PLY file's UV seams would show as creases."""
    seen: dict[bytes, int] = {}
    twin = [seen.setdefault(v.tobytes(), index) for index, v in enumerate(shapes.swapaxes(0, 1))]
    return np.array(twin)[triangles]
