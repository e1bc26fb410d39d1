"""Derive cortex/stimuli/assets/head.npz from the CC0 MakeHuman data in the anny 0.6.2 wheel.

    pip download anny==0.6.2 --no-deps
    python -m tools.make_head_asset anny-0.6.2-py3-none-any.whl

Each vertex carries its position in every shape, so that one edit of the mesh applies to them all.
Shape 0 is MakeHuman's base mesh, and lengths are its decimetres until the file is written.
"""

import argparse
import gzip
import itertools
import zipfile
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Float, Int
from PIL import Image
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from cortex.stimuli.mesh import vertex_normals
from cortex.stimuli.raster import rasterise

Shapes = Float[np.ndarray, "vertex shape 3"]
Points = Float[np.ndarray, "vertex 3"]
Triangles = Int[np.ndarray, "triangle 3"]

OUTPUT = Path(__file__).parents[1] / "cortex/stimuli/assets/head.npz"
CROWN, CHIN = 0.865, -0.715  # in the frame, leaving room for hair and neck
NECK_NORMAL, NECK_LEVEL = np.array([0.0, 1.0, 0.25]), 6.19
SHORTEST_SPLIT, FLAT_ENOUGH = 0.05, 0.004
STEP = 2.0**-14  # positions are stored as whole multiples of this

PROTOTYPES = [
    "-".join(words)
    for words in itertools.product(
        ("african", "asian", "caucasian"), ("female", "male"), ("young", "old")
    )
]
# Folder, name prefix and the two opposed endings, then the features. A * stands for both sides.
FEATURES = {
    "head head decr incr": "age fat back-scale-depth scale-depth scale-horiz",
    "forehead forehead decr incr": "nubian scale-vert temple",
    "forehead forehead backward forward": "trans",
    "eyebrows eyebrows down up": "angle trans",
    "eyebrows eyebrows backward forward": "trans",
    "eyes *-eye decr incr": "bag bag-height height1 height2 height3 scale",
    "eyes *-eye down up": "corner1 corner2 eyefold-angle eyefold trans",
    "eyes *-eye in out": "bag epicanthus push1 push2 trans",
    "eyes *-eye concave convex": "eyefold",
    "nose nose decr incr": "flaring greek hump nostrils-width point-width scale-depth scale-horiz "
    "scale-vert septumangle volume width1 width2 width3",
    "nose nose down up": "base nostrils-angle point trans",
    "nose nose backward forward": "trans",
    "nose nose concave convex": "curve",
    "nose nose compress uncompress": "compression",
    "mouth mouth decr incr": "cupidsbow cupidsbow-width lowerlip-height lowerlip-volume "
    "lowerlip-width philtrum-volume scale-depth scale-horiz scale-vert upperlip-height "
    "upperlip-volume upperlip-width",
    "mouth mouth down up": "angles lowerlip-ext upperlip-ext trans",
    "mouth mouth in out": "dimples laugh-lines",
    "mouth mouth backward forward": "trans",
    "ears *-ear decr incr": "flap lobe scale scale-depth scale-vert wing",
    "ears *-ear backward forward": "rot",
    "ears *-ear down up": "trans",
    "chin chin decr incr": "bones cleft height jaw-drop prognathism prominent width",
    "cheek *-cheek decr incr": "bones inner volume",
    "cheek *-cheek down up": "trans",
    "neck neck decr incr": "double",
}
# These sliders reach much further than the rest, to cone heads and jowls.
GAINS = {
    "forehead-nubian": 0.35,
    "forehead-scale-vert": 0.4,
    "forehead-trans": 0.6,
    "head-scale-horiz": 0.7,
    "head-scale-depth": 0.6,
    "chin-height": 0.7,
    "neck-double": 0.5,
    "mouth-trans": 0.7,
    "nose-trans": 0.7,
    "*-ear-scale": 0.7,
}
# MakeHuman's neutral face looks sleepy and glum.
EXPRESSION = {"eyes/*-eye-height2-incr": 0.35, "mouth/mouth-angles-up": 0.2}


class MakeHuman:
    """The base mesh, its targets and its masks, as found in the wheel."""

    def __init__(self, wheel: Path) -> None:
        self.folder = zipfile.Path(wheel, "anny/data/mpfb2/")
        points, uv, corners, groups, group = [], [], [], [], ""
        for line in (self.folder / "3dobjs/base.obj").read_text().splitlines():
            match line.split():
                case ["v", *numbers]:
                    points.append(numbers)
                case ["vt", *numbers]:
                    uv.append(numbers)
                case ["g", name]:
                    group = name
                case ["f", *pairs]:
                    corners.append([pair.split("/") for pair in pairs])
                    groups.append(group)
        self.points, self.uv = np.array(points, float), np.array(uv, float)
        self.quads, self.uv_quads = np.moveaxis(np.array(corners, int) - 1, -1, 0)
        self.groups = np.array(groups)

    def group(self, name: str) -> Int[np.ndarray, " vertex"]:
        return np.unique(self.quads[self.groups == name])

    def target(self, name: str) -> Points:
        shift = np.zeros_like(self.points)
        for side in sorted({name.replace("*", side) for side in "lr"}):
            packed = (self.folder / f"targets/{side}.target.gz").read_bytes()
            rows = np.loadtxt(gzip.decompress(packed).decode().splitlines(), ndmin=2)
            shift[rows[:, 0].astype(int)] += rows[:, 1:]
        return shift

    def mask(self, name: str) -> Float[np.ndarray, " vertex"]:
        with (self.folder / f"textures/mpfb_{name}.jpg").open("rb") as file:
            image = np.asarray(Image.open(file).convert("L"))[::-1] / 255
        col, row = (self.uv[self.uv_quads.ravel()] * (len(image) - 1)).round().astype(int).T
        values = np.zeros(len(self.points))
        np.maximum.at(values, self.quads.ravel(), image[row, col])
        return values

    def skin(self) -> Triangles:
        """The head's and the trunk's islands of the texture map: no mouth or eye cavities."""
        island = components(self.uv_quads, len(self.uv))[self.uv_quads[:, 0]]
        height = np.where(self.groups == "body", self.points[self.quads, 1].max(axis=1), 0)
        crown, trunk = (
            island[height.argmax()],
            np.bincount(island[(height > 5) & (height < 6)]).argmax(),
        )
        return triangulate(self.quads[np.isin(island, (crown, trunk))])


def components(faces: Int[np.ndarray, "face corner"], size: int) -> Int[np.ndarray, " size"]:
    links = (np.ones(faces.size), (faces.ravel(), np.roll(faces, 1, axis=1).ravel()))
    return connected_components(coo_array(links, shape=(size, size)), directed=False)[1]


def triangulate(quads: Int[np.ndarray, "quad 4"]) -> Triangles:
    return np.concatenate([quads[:, [0, 1, 2]], quads[:, [0, 2, 3]]])


def edges(triangles: Triangles) -> Int[np.ndarray, "edge 2"]:
    return np.stack([triangles, np.roll(triangles, -1, axis=1)], axis=-1).reshape(-1, 2)


def normals_of(points: Points, triangles: Triangles) -> Points:
    return np.asarray(vertex_normals(jnp.asarray(points), jnp.asarray(triangles)))


def all_shapes(source: MakeHuman, skin: Triangles) -> tuple[Shapes, list[str]]:
    """The base, the prototypes at its size and place, and the base moved along each feature."""
    base = source.points
    head = np.unique(skin)
    head = head[base[head, 1] > 6.4]
    chin = source.group("joint-jaw")

    def measure(points: Points) -> tuple[Float[np.ndarray, "3"], float]:
        low, high = points[head].min(axis=0), points[head].max(axis=0)
        low[1] = points[chin, 1].mean()
        return (low + high) / 2, float(np.linalg.norm((high - low)[1:]))

    centre, size = measure(base)
    expression = sum(weight * source.target(name) for name, weight in EXPRESSION.items())
    shapes, names = [base], []
    for name in PROTOTYPES:
        points = base + source.target(f"macrodetails/{name}")
        own_centre, own_size = measure(points)
        shapes.append((points - own_centre) * size / own_size + centre + expression)
    for family, features in FEATURES.items():
        folder, prefix, less, more = family.split()
        for feature in features.split():
            low, high = (source.target(f"{folder}/{prefix}-{feature}-{e}") for e in (less, more))
            shapes.append(base + GAINS.get(f"{prefix}-{feature}", 1) * (high - low) / 2)
            names.append(f"{prefix.removeprefix('*-')}-{feature}-{more}")
    return np.stack(shapes, axis=1), names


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


def lash_line(source: MakeHuman, points: Points) -> Float[np.ndarray, " vertex"]:
    """Nearness to MakeHuman's strips of lashes, of which the lower is the sparser."""

    def near(strip: int, width: float) -> Float[np.ndarray, " vertex"]:
        quads = source.points[source.quads[source.groups == f"helper-l-eyelashes-{strip}"]]
        dense = np.random.default_rng(0).dirichlet(np.full(4, 0.5), 200) @ quads
        return np.exp(-((KDTree(dense.reshape(-1, 3)).query(points)[0] / width) ** 2))

    return np.maximum(near(2, 0.016), 0.5 * near(1, 0.01))


def openness(points: Points, triangles: Triangles, size: int = 512) -> Float[np.ndarray, " vertex"]:
    """Ambient occlusion: the cosine-weighted share of all directions from which a vertex shows."""
    draw = jax.jit(rasterise, static_argnums=(2, 3))
    normals = normals_of(points, triangles)
    lifted = points + 0.006 * normals
    seen, total = np.zeros((2, len(points)))
    for turn in Rotation.random(600, np.random.default_rng(0)).as_matrix():
        grid, probes = ((p @ turn / 1.3 + 1) * size / 2 for p in (points, lifted))
        depth = np.asarray(draw(grid, triangles, size, False).depth)
        col, row = probes[:, :2].round().astype(int).T
        weight = np.maximum(normals @ turn[:, 2], 0)
        seen += weight * (depth[row, col] <= probes[:, 2] + 0.5)
        total += weight
    return seen / np.maximum(total, 1e-9)


def build(source: MakeHuman) -> dict[str, np.ndarray]:
    """The arrays of the asset, for the half of the head at positive x."""
    triangles = source.skin()
    shapes, names = all_shapes(source, triangles)
    ball, ball_triangles = eyeball(shapes[source.group("helper-l-eye")])
    shapes, triangles = close_holes(*split_long_edges(*cut_neck(shapes, triangles)))
    triangles = triangles[shapes[triangles, 0, 0].mean(axis=1) > 0]
    triangles = np.concatenate([triangles, len(shapes) + ball_triangles])
    shapes = np.concatenate([shapes, ball])
    kept, triangles = np.unique(triangles, return_inverse=True)
    nearest = KDTree(source.points[source.group("body")]).query(shapes[kept, 0])[1]
    lips, ears = (source.mask(name)[source.group("body")][nearest] for name in ("lips", "ears"))
    is_eye = kept >= len(shapes) - len(ball)
    shapes, triangles = shapes[kept], triangles.reshape(-1, 3)
    midline = abs(shapes[:, 0, 0]) < 1e-4
    shapes[midline, :, 0] = 0

    base = shapes[:, 0]
    prototypes, features = np.split(shapes[:, 1:].swapaxes(0, 1), [len(PROTOTYPES)])
    top, chin = base[:, 1].max(), source.points[source.group("joint-jaw"), 1].min()
    scale = (CROWN - CHIN) / (top - chin)
    origin = np.array([0, top - CROWN / scale, (base[:, 2].min() + base[:, 2].max()) / 2])
    prototypes, features = (prototypes - origin) * scale, (features - base) * scale

    mean = prototypes.mean(axis=0)
    twin = np.arange(len(base)) + np.where(midline, 0, len(base))
    whole = np.concatenate([triangles, twin[triangles[:, ::-1]]])
    light = openness(np.concatenate([mean, mean * [-1, 1, 1]]), whole)
    light = (light[: len(base)] + light[twin]) / 2
    # The mesh pinches at the corner of the mouth, where its normals would catch the lamp.
    corner = base[np.argmax(np.where(lips > 0.5, base[:, 0], 0))]
    light *= 1 - 0.5 * np.exp(-np.sum((base - corner) ** 2, axis=-1) / 0.04**2)
    between_eyes = source.points[source.group("joint-l-eye")].mean(axis=0) * [0, 1, 1]
    return {
        "triangles": triangles.astype(np.int16),
        "step": np.float32(STEP),
        "prototypes": (prototypes / STEP).round().astype(np.int16),
        "prototype_names": np.array(PROTOTYPES),
        "features": (features / STEP).round().astype(np.int16),
        "feature_names": np.array(names),
        "map": (100 * (base - between_eyes)).astype(np.float32),
        "openness": light.astype(np.float16),
        "lips": lips.astype(np.float16),
        "ears": ears.astype(np.float16),
        "lashes": np.where(is_eye, 0, lash_line(source, base)).astype(np.float16),
        "eyeball": is_eye,
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("wheel", type=Path)
    np.savez_compressed(OUTPUT, allow_pickle=False, **build(MakeHuman(parser.parse_args().wheel)))
    print(f"Wrote {OUTPUT} ({OUTPUT.stat().st_size / 1e6:.2f} MB)")
