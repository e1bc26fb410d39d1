"""The displays that cut up a picture of a face: composite, part, Thatcher, scrambled, outline."""

from typing import NamedTuple

import numpy as np
import scipy
from jaxtyping import Array, Bool, Float

from cortex.stimuli.faces import regions
from cortex.stimuli.faces.regions import PARTS, bounding_boxes
from cortex.stimuli.files.image_files import Grey
from cortex.stimuli.filters import low_pass_within
from cortex.stimuli.rendering.mesh import Mesh
from cortex.stimuli.rendering.renderer import Samples
from cortex.stimuli.rendering.scene import Scene

Region = Bool[np.ndarray, "*#image row col"]
Images = Float[np.ndarray, "*#image row col"]
Box = Float[np.ndarray, "2 2"]
Window = tuple[slice, slice]

BLANK_CUTOFF = 2.0  # cycles per image at a scale of 1, which leaves the lighting and no feature
# Where the left eye, right eye, nose and mouth go: as weights on the places that those four had.
SCRAMBLED_PLACES = np.array(
    [[0.95, -0.05, -0.4, 0.5], [0, 0, 0.2, 0.8], [0, 0.95, -0.5, 0.55], [0.6, 0.6, 0, -0.2]]
)


class Landmarks(NamedTuple):
    """Where things are in one picture. Boxes are (top, left) and (bottom, right) in pixels."""

    parts: Float[np.ndarray | Array, "part 2 2"]  # of `PARTS`
    flipped: Float[np.ndarray | Array, "3 2 2"]  # left eye, right eye and mouth
    moved: Float[np.ndarray | Array, "4 2 2"]  # each eye with its brow, the nose and the mouth
    inner: Float[np.ndarray | Array, "row col"]  # how far each pixel is among the features


def find_landmarks(head: Mesh, scene: Scene, samples: Samples) -> Landmarks:
    """The landmarks of a head that was rendered to these samples. A pure JAX function."""
    head = scene.express(head)
    placed, (x, y, z, *_, kind) = scene.place(head.vertices), samples.channels
    flipped = regions.feature_vertices(regions.EYE, regions.MOUTH)
    moved = regions.feature_vertices(regions.EYE_AND_BROW, regions.NOSE, regions.MOUTH)
    return Landmarks(
        bounding_boxes(placed, regions.part_vertices(head), samples.size),
        bounding_boxes(placed, flipped, samples.size),
        bounding_boxes(placed, moved, samples.size),
        samples.pixels(regions.features_weight(x, y, z, kind) * samples.covered)
        / samples.pixels(samples.covered).clip(1e-6),
    )


def region(name: str, parts: Float[np.ndarray, "part 2 2"], shape: tuple[int, ...]) -> Region:
    """The pixels of one of `PARTS`, of all three ("inner"), or above the nose's middle ("top")."""
    row, col = np.indices(shape) + 0.5
    if name == "top":
        return row < parts[PARTS.index("nose"), :, 0].mean()
    held = parts if name == "inner" else parts[[PARTS.index(name)]]
    (top, left), (bottom, right) = held[:, 0].min(axis=0), held[:, 1].max(axis=0)
    return (top < row) & (row < bottom) & (left < col) & (col < right)


def isolate(images: Images, part: Region, background: float) -> Images:
    """The part alone."""
    return np.where(part, images, background)


def widen(images: Images, columns: int, background: float) -> Images:
    """With room on the right for a bottom half to slide into."""
    return np.pad(images, [(0, 0)] * (images.ndim - 1) + [(0, columns)], constant_values=background)


def join_halves(upper: Images, lower: Images, top: Region, shift: int = 0) -> Images:
    """The `top` of one picture on the rest of another, slid `shift` pixels to the right."""
    return np.where(top, upper, np.roll(lower, shift, axis=-1))


def thatcherise(face: Grey, coverage: Grey, features: Float[np.ndarray, "3 2 2"]) -> Grey:
    """Each eye and the mouth flipped top to bottom where it is."""
    face = _extended(face, coverage)
    for box in features:
        detail = _detail(face[window := _window(box, face.shape)])
        face[window] += detail[::-1] - detail
    return face.clip(0, 1)


def scramble(face: Grey, coverage: Grey, features: Float[np.ndarray, "4 2 2"]) -> Grey:
    """The mouth at the top, an eye and the nose side by side, and the other eye at the bottom."""
    face, lifted = _extended(face, coverage), []
    for box in features:
        detail = _detail(face[window := _window(box, face.shape)])
        face[window] -= detail
        lifted.append(np.zeros_like(face))
        lifted[-1][window] = detail
    centres = features.mean(axis=1)
    for detail, move in zip(lifted, SCRAMBLED_PLACES @ centres - centres, strict=True):
        face += scipy.ndimage.shift(detail, move.round(), order=0)
    return face.clip(0, 1)


def blank_features(face: Grey, inner: Grey, average: Grey, its_inner: Grey, scale: float) -> Grey:
    """The features painted over with a heavy blur of the average face's, alike for everybody."""
    return face + inner * (low_pass_within(average, its_inner, BLANK_CUTOFF / scale) - face)


def _window(box: Box, shape: tuple[int, ...]) -> Window:
    (top, left), (bottom, right) = box.round().astype(int).clip(0, shape)
    return slice(top, bottom), slice(left, right)


def _extended(face: Grey, coverage: Grey) -> Grey:
    """The nearest skin in place of the background, which a turned head's boxes take in."""
    nearest = scipy.ndimage.distance_transform_edt(
        coverage == 0, return_distances=False, return_indices=True
    )
    return face[tuple(nearest)]


def _detail(patch: Grey) -> Grey:
    """The patch less the smoothest surface through its border.

    It is 0 all round the border, so it can be lifted out and put in anywhere without a seam. This
    is Poisson image editing; the sine transform solves the equation on a rectangle.
    """
    detail = np.zeros_like(patch)
    if min(patch.shape) > 2:
        laplacian = scipy.ndimage.laplace(patch)[1:-1, 1:-1]
        down, across = (2 * np.cos(np.pi * np.arange(1, n - 1) / (n - 1)) - 2 for n in patch.shape)
        spectrum = scipy.fft.dstn(laplacian, 1) / (down[:, None] + across)
        detail[1:-1, 1:-1] = scipy.fft.idstn(spectrum, 1)
    return detail
