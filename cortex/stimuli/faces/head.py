"""The arrays that every head is made from. assets/CREDITS.md says where they come from."""

import functools
from importlib import resources
from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Float, Int

from cortex.stimuli.faces.skin import EYEBALL

MILLIMETRE = 0.007  # in the frame


class HeadAsset(NamedTuple):
    """The asset. Shapes cover one half of the head; `source` and `mirror` make the whole."""

    prototypes: Float[np.ndarray, "prototype coordinate"]
    features: Float[np.ndarray, "feature coordinate"]
    feature_names: tuple[str, ...]
    source: Int[np.ndarray, " vertex"]
    mirror: Float[np.ndarray, "vertex 3"]
    triangles: Int[np.ndarray, "triangle 3"]
    chart: Float[np.ndarray, "vertex 3"]
    shade: Float[np.ndarray, " vertex"]
    margin: Float[np.ndarray, " vertex"]
    part: Float[np.ndarray, " vertex"]
    ears: Bool[np.ndarray, " vertex"]
    asymmetries: Float[np.ndarray, "asymmetry vertex 3"]  # one SD of each
    expressions: Float[np.ndarray, "expression vertex 3"]
    expression_shades: Float[np.ndarray, "expression vertex"]  # as a share of the neutral shade
    expression_jaws: Float[np.ndarray, "expression 3"]  # how the lower teeth move
    mouth_rim: Int[np.ndarray, " rim"]  # the edge of the fan that closes the mouth
    mouth_centre: int

    def average(self) -> Float[np.ndarray, "vertex 3"]:
        """The mean of the prototypes."""
        return self.prototypes.mean(axis=0).reshape(-1, 3)[self.source] * self.mirror


@functools.cache
def head_asset() -> HeadAsset:
    path = resources.files("cortex.stimuli") / "assets" / "head.npz"
    with path.open("rb") as file, np.load(file, allow_pickle=False) as archive:
        asset = dict(archive)
    count, off_midline = len(asset["map"]), np.flatnonzero(asset["map"][:, 0])
    source = np.concatenate([np.arange(count), off_midline], dtype=np.int32)
    twin = np.arange(count, dtype=np.int32)
    twin[off_midline] = np.arange(count, len(source))
    mirror = np.ones((len(source), 3), np.float32)
    mirror[count:, 0] = -1

    def whole(name: str) -> np.ndarray:
        return asset[name][source].astype(np.float32)

    def shapes(name: str) -> np.ndarray:
        return asset[name].reshape(len(asset[name]), -1) * asset["step"]

    def shifts(name: str) -> np.ndarray:
        return asset[name][:, source] * asset["step"] * mirror

    return HeadAsset(
        prototypes=shapes("prototypes"),
        features=shapes("features"),
        feature_names=tuple(asset["feature_names"]),
        source=source,
        mirror=mirror,
        triangles=np.concatenate([asset["triangles"], twin[asset["triangles"][:, ::-1]]]),
        chart=whole("map") * mirror,
        shade=0.12 + 0.88 * whole("openness"),
        margin=whole("lips") - whole("lashes"),
        part=whole("eyeball") * EYEBALL,
        ears=whole("ears") > 0.3,
        # The other half moves against the mirror image.
        asymmetries=shifts("asymmetries") * mirror[:, :1],
        expressions=shifts("expressions"),
        expression_shades=asset["expression_shades"][:, source].astype(np.float32),
        expression_jaws=asset["expression_jaws"],
        mouth_rim=np.union1d(asset["mouth_rim"], twin[asset["mouth_rim"]]),
        mouth_centre=int(asset["mouth_centre"]),
    )
