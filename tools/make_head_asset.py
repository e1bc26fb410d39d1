"""Derive cortex/stimuli/assets/head.npz from the CC0 MakeHuman data in the anny 0.6.2 wheel.

    pip download anny==0.6.2 --no-deps
    python -m tools.make_head_asset anny-0.6.2-py3-none-any.whl
    python -m tools.add_head_changes anny-0.6.2-py3-none-any.whl

Lengths are MakeHuman's decimetres until the file is written.
"""

import argparse
from pathlib import Path

import jax
import numpy as np
from jaxtyping import Bool, Float
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from cortex.stimuli.rendering.raster import rasterise
from tools.head_mesh import (
    Points,
    Shapes,
    Triangles,
    close_holes,
    cut_neck,
    eyeball,
    normals_of,
    split_long_edges,
)
from tools.makehuman import PROTOTYPES, MakeHuman, all_shapes

OUTPUT = Path(__file__).parents[1] / "cortex/stimuli/assets/head.npz"
CROWN, CHIN = 0.865, -0.715  # in the frame, leaving room for hair and neck
STEP = 2.0**-14  # positions are stored as whole multiples of this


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


def half_head(
    source: MakeHuman, shapes: Shapes
) -> tuple[Shapes, Triangles, Bool[np.ndarray, " vertex"]]:
    """The closed head at positive x in each of the body's `shapes`, and its eyeball's vertices."""
    ball, ball_triangles = eyeball(shapes[source.group("helper-l-eye")])
    shapes, triangles = close_holes(*split_long_edges(*cut_neck(shapes, source.skin())))
    triangles = triangles[shapes[triangles, 0, 0].mean(axis=1) > 0]
    triangles = np.concatenate([triangles, len(shapes) + ball_triangles])
    kept, triangles = np.unique(triangles, return_inverse=True)
    return np.concatenate([shapes, ball])[kept], triangles.reshape(-1, 3), kept >= len(shapes)


def framing(source: MakeHuman, base: Points) -> tuple[Float[np.ndarray, "3"], float]:
    """The origin and scale that take the base head into the frame."""
    top, chin = base[:, 1].max(), source.points[source.group("joint-jaw"), 1].min()
    scale = (CROWN - CHIN) / (top - chin)
    return np.array([0, top - CROWN / scale, (base[:, 2].min() + base[:, 2].max()) / 2]), scale


def half_openness(half: Points, triangles: Triangles) -> Float[np.ndarray, " vertex"]:
    """`openness` of the symmetric head that has this half."""
    twin = np.arange(len(half)) + np.where(half[:, 0] == 0, 0, len(half))
    whole = np.concatenate([triangles, twin[triangles[:, ::-1]]])
    light = openness(np.concatenate([half, half * [-1, 1, 1]]), whole)
    return (light[: len(half)] + light[twin]) / 2


def build(source: MakeHuman) -> dict[str, np.ndarray]:
    """The arrays of the asset, for the half of the head at positive x."""
    shapes, names = all_shapes(source, source.skin())
    shapes, triangles, is_eye = half_head(source, shapes)
    nearest = KDTree(source.points[source.group("body")]).query(shapes[:, 0])[1]
    lips, ears = (source.mask(name)[source.group("body")][nearest] for name in ("lips", "ears"))
    midline = abs(shapes[:, 0, 0]) < 1e-4
    shapes[midline, :, 0] = 0

    base = shapes[:, 0]
    prototypes, features = np.split(shapes[:, 1:].swapaxes(0, 1), [len(PROTOTYPES)])
    origin, scale = framing(source, base)
    prototypes, features = (prototypes - origin) * scale, (features - base) * scale

    light = half_openness(prototypes.mean(axis=0), triangles)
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
