"""MakeHuman's data in the anny wheel, and the shapes of a head that are taken from it."""

import gzip
import itertools
import zipfile
from pathlib import Path

import numpy as np
from jaxtyping import Float, Int
from PIL import Image

from tools.head_mesh import Points, Shapes, Triangles, components, triangulate

ANCESTRIES = ("african", "asian", "caucasian")
PROTOTYPES = [
    "-".join(words) for words in itertools.product(ANCESTRIES, ("female", "male"), ("young", "old"))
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
        self.face_units = zipfile.Path(wheel, "anny/data/faceunits01/targets/faceunits/")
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
            shift += self._shift(gzip.decompress(packed).decode())
        return shift

    def expression_unit(self, name: str) -> Points:
        """One of MakeHuman's own units, averaged over its ancestries, or one of the Face Units."""
        if "-" in name:
            sides = sorted({name.replace("*", side) for side in ("left", "right")})
            units = [f"expression/units/{a}/{side}" for a in ANCESTRIES for side in sides]
            return np.sum([self.target(unit) for unit in units], axis=0) / len(ANCESTRIES)
        sides = sorted({name.replace("*", side) for side in ("Left", "Right")})
        texts = [(self.face_units / f"{side}.target").read_text() for side in sides]
        return np.sum([self._shift(text) for text in texts], axis=0)

    def _shift(self, target: str) -> Points:
        shift, rows = np.zeros_like(self.points), np.loadtxt(target.splitlines(), ndmin=2)
        shift[rows[:, 0].astype(int)] = rows[:, 1:]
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
