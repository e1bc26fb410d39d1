"""Edits that make a closed head of MakeHuman's open skin.

Each vertex carries its position in every shape, so that one edit of the mesh applies to them all.
Shape 0 is MakeHuman's base mesh, and lengths are its decimetres.
"""

import jax.numpy as jnp
import numpy as np
from jaxtyping import Float, Int
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from cortex.stimuli.rendering.mesh import vertex_normals

Shapes = Float[np.ndarray, "vertex shape 3"]
Points = Float[np.ndarray, "vertex 3"]
Triangles = Int[np.ndarray, "triangle 3"]

NECK_NORMAL, NECK_LEVEL = np.array([0.0, 1.0, 0.25]), 6.19
SHORTEST_SPLIT, FLAT_ENOUGH = 0.05, 0.004


def components(faces: Int[np.ndarray, "face corner"], size: int) -> Int[np.ndarray, " size"]:
    links = (np.ones(faces.size), (faces.ravel(), np.roll(faces, 1, axis=1).ravel()))
    return connected_components(coo_array(links, shape=(size, size)), directed=False)[1]


def triangulate(quads: Int[np.ndarray, "quad 4"]) -> Triangles:
    return np.concatenate([quads[:, [0, 1, 2]], quads[:, [0, 2, 3]]])


def edges(triangles: Triangles) -> Int[np.ndarray, "edge 2"]:
    return np.stack([triangles, np.roll(triangles, -1, axis=1)], axis=-1).reshape(-1, 2)


def normals_of(points: Points, triangles: Triangles) -> Points:
    return np.asarray(vertex_normals(jnp.asarray(points), jnp.asarray(triangles)))


def cut_neck(shapes: Shapes, triangles: Triangles) -> tuple[Shapes, Triangles]:
    """Drop what lies below a slanting plane, and slide the ragged rim up its edges onto it."""
    height = shapes[:, 0] @ NECK_NORMAL - NECK_LEVEL
    # Vertices just above the plane join the rim: a sliver there would fold over in some shapes.
    low = height < 0.05
    triangles = triangles[~low[triangles].all(axis=1)]
    rim = np.unique(triangles[low[triangles]])
    shapes = shapes.copy()
    for vertex in rim:
        around = np.unique(triangles[(triangles == vertex).any(axis=1)])
        if abs(shapes[vertex, 0, 0]) < 1e-6:
            around = around[abs(shapes[around, 0, 0]) < 1e-6]
        above = around[height[around].argmax()]
        share = height[vertex] / (height[vertex] - height[above])
        shapes[vertex] += share * (shapes[above] - shapes[vertex])
    # Smooth each shape's departure from the base near the cut, or an old neck's folds hang through.
    start, end = edges(triangles).T
    links = coo_array((np.ones(len(start)), (start, end)), shape=(len(shapes),) * 2).tocsr()
    links += links.T
    near = np.flatnonzero((links.sum(axis=1) > 0) & (height < 0.3))
    rate = 0.5 * np.clip(1 - height[near, None] / 0.3, 0, 1)
    shift = (shapes - shapes[:, :1]).reshape(len(shapes), -1)
    for _ in range(12):
        shift[near] += rate * (links[near] @ shift / links[near].sum(axis=1)[:, None] - shift[near])
    shapes = shapes[:, :1] + shift.reshape(shapes.shape)
    # Level the rim in every shape, and let the skin above it follow.
    level = shapes[rim] @ NECK_NORMAL
    distance, nearest = KDTree(shapes[rim, 0]).query(shapes[:, 0])
    follows = np.clip(1 - distance / 0.5, 0, 1)[:, None]
    shapes[..., 1] -= follows * (level - level.mean(axis=0))[nearest]
    return shapes, triangles


def split_long_edges(shapes: Shapes, triangles: Triangles) -> tuple[Shapes, Triangles]:
    """Halve long edges where the surface curves, or the skull and ears are outlined as polygons."""
    normals = np.stack([normals_of(s, triangles) for s in shapes.swapaxes(0, 1)], axis=1)
    pairs, uses = np.unique(np.sort(edges(triangles)), axis=0, return_counts=True)
    length = np.linalg.norm(shapes[pairs[:, 0], 0] - shapes[pairs[:, 1], 0], axis=-1)
    order = np.argsort(-length, kind="stable")
    added: list[Float[np.ndarray, "shape 3"]] = []
    for a, b in pairs[order][(length[order] > SHORTEST_SPLIT) & (uses[order] == 2)]:
        # The middle of the cubic that leaves both ends in their tangent planes.
        ends = normals[[a, b]]
        rise = np.sum((shapes[b] - shapes[a]) * ends, axis=-1, keepdims=True) * ends
        bulge, middle = (rise[1] - rise[0]) / 8, len(shapes) + len(added)
        if np.linalg.norm(bulge[0]) < FLAT_ENOUGH:
            continue
        added.append((shapes[a] + shapes[b]) / 2 + bulge)
        split = np.isin(triangles, (a, b)).sum(axis=1) == 2
        halves = [np.where(triangles[split] == end, middle, triangles[split]) for end in (a, b)]
        triangles = np.concatenate([triangles[~split], *halves])
    return np.concatenate([shapes, added]), triangles


def close_holes(shapes: Shapes, triangles: Triangles) -> tuple[Shapes, Triangles]:
    """Cap the neck, mouth and eye sockets, with vertices of their own so the crease stays sharp."""
    inner = set(map(tuple, edges(triangles)))
    border = np.array([(b, a) for a, b in sorted(inner) if (b, a) not in inner])
    hole = components(border, len(shapes))[border[:, 0]]
    for label in np.unique(hole):
        rim, fan = np.unique(border[hole == label], return_inverse=True)
        fan = np.column_stack([fan.reshape(-1, 2), np.full(len(rim), len(rim))])
        triangles = np.concatenate([triangles, len(shapes) + fan])
        shapes = np.concatenate([shapes, shapes[rim], shapes[rim].mean(axis=0, keepdims=True)])
    return shapes, triangles


def eyeball(helper: Shapes, rings: int = 8, spokes: int = 16) -> tuple[Shapes, Triangles]:
    """The front of a smooth ball that fits MakeHuman's eight-sided helper in every shape."""
    centre = helper.mean(axis=0)
    radius = np.linalg.norm(helper - centre, axis=-1).mean(axis=0)
    polar = np.linspace(0, 1.45, rings + 1)[1:, None]
    turn = np.arange(spokes) * 2 * np.pi / spokes
    x, y, z = np.sin(polar) * np.cos(turn), np.sin(polar) * np.sin(turn), np.cos(polar) + 0 * turn
    unit = np.concatenate([[[0, 0, 1]], np.stack([x, y, z], axis=-1).reshape(-1, 3)])
    grid = np.concatenate([np.zeros(spokes, int), np.arange(1, len(unit))]).reshape(-1, spokes)
    after = np.roll(grid, -1, axis=1)
    triangles = triangulate(
        np.stack([grid[:-1], grid[1:], after[1:], after[:-1]], -1).reshape(-1, 4)
    )
    return centre + unit[:, None] * radius[:, None], triangles[triangles[:, 0] != triangles[:, 2]]
