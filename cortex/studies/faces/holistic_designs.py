"""What is shown in the composite, part-whole, spacing and Thatcher designs, and their trials.

A set is five people who appear in no other set: a face, then its four partners.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np
from jaxtyping import Bool, Float

from cortex.stimuli import Scene, morph
from cortex.stimuli.faces.displays import isolate, join_halves, region, widen
from cortex.stimuli.faces.heads import with_skin_of
from cortex.stimuli.faces.parts import AlteredFaces, ThatcherisedFaces, alter
from cortex.stimuli.faces.regions import MAX_SPACING, PARTS
from cortex.tasks.recognition import HEADLINE_MORPH

SET_SIZE = 5
# Attention goes to the top half, to a box around one part, or to a box around all three.
CUES = ("top", *PARTS, "inner")
CHANGES = ("features", "spacing")

Sets = Float[np.ndarray, "set person parameter"]
# For each trial, which display is studied, which is the target and which the distractor.
Trials = list[tuple[int, int, int]]
Images = Float[np.ndarray, "image row col"]
Cued = Bool[np.ndarray, "#image row col"]


@dataclass(frozen=True)
class Block:
    """Displays, and the trials that are made of them.

    `arrange` makes one set's displays from its rendered `heads`, and `cues` broadcast against
    them. `trials` lists those of each condition. If `thatcherised`, the rendered heads are
    followed by their Thatcherised selves.
    """

    cues: tuple[str, ...]
    heads: Float[np.ndarray, "set head altered"]
    trials: dict[str, Trials]
    arrange: Callable[[Images, Cued, AlteredFaces], Images] = lambda images, *_: images
    scene: Scene | None = None
    thatcherised: bool = False

    def displays(self, faces: AlteredFaces) -> Iterator[tuple[Images, Cued]]:
        """Each set's upright displays and cued pixels, in a frame widened for misalignment."""
        shots = faces.shots(self.heads, self.scene)
        kinds = [faces, ThatcherisedFaces(**faces.given())] if self.thatcherised else [faces]
        rendered = [kind.draw(shots.reshape(-1, shots.shape[-1])) for kind in kinds]
        for shot in shots:
            images = np.stack([image for kind in rendered for image in islice(kind, len(shot))])
            images = widen(images, faces.misalignment, faces.background)
            boxes = faces.boxes(shot[0])
            cued = np.stack([region(cue, boxes, images.shape[1:]) for cue in self.cues])
            images, cued = np.broadcast_arrays(self.arrange(images, cued, faces), cued)
            yield images, cued


def composite(sets: Sets) -> Block:
    """Pick the studied top half. Its bottom half goes with it, or with the wrong top."""
    face = sets[:, :1]
    # Two tops and two bottoms, each pair as far apart as the thesis's target and distractor.
    heads = alter(with_skin_of(face, morph(face, sets[:, 1:], HEADLINE_MORPH)))
    trials = {}
    # A display's index is 4 if misaligned + 2 for the second top + 1 for the second bottom.
    for name, shown in (("aligned", range(4)), ("misaligned", range(4, 8))):
        trials[f"{name} congruent"] = [(i, i, i ^ 3) for i in shown]
        trials[f"{name} incongruent"] = [(i, i ^ 1, i ^ 2) for i in shown]
    return Block(("top",), heads, trials, _join_halves)


def part_whole(sets: Sets, part: str) -> Block:
    """Study a whole face, then tell its part from a partner's, in that face or alone.

    In the control, "only", the part is alone when it is studied too.
    """
    shares = np.outer([0, 1], np.array(PARTS) == part)
    heads = alter(sets[:, :1], sets[:, 1:2], shares)
    # Each version is studied in turn, so that no trace of the alteration can give the answer.
    trials = {
        f"{part} in face": [(0, 0, 1), (1, 1, 0)],
        f"{part} alone": [(0, 2, 3), (1, 3, 2)],
        f"{part} only": [(2, 2, 3), (3, 3, 2)],
    }
    return Block((part,), heads, trials, _add_parts_alone)


def changes(sets: Sets, amounts: Float[np.ndarray, "step change"]) -> Block:
    """Tell a face from itself with other eyes and mouth, or with its own moved.

    Amounts run from 0 to 1, and the conditions are named "features 0", "spacing 0" and so on.
    """
    features, spacing = np.vstack([[0, 0], *map(np.diag, amounts)]).T
    # Every other face has its parts drawn together instead of apart.
    direction = (-1.0) ** np.arange(len(sets))[:, None]
    shares = np.outer(features, np.array(PARTS) != "nose")
    heads = alter(sets[:, :1], sets[:, 1:2], shares, MAX_SPACING * direction * spacing)
    names = [f"{change} {step}" for step in range(len(amounts)) for change in CHANGES]
    return Block(("inner",), heads, {name: [(0, 0, i + 1)] for i, name in enumerate(names)})


def thatcher(sets: Sets) -> Block:
    """Tell a face from its Thatcherised self. Each of the two is studied in turn."""
    trials = {"thatcher": [(0, 0, 1), (1, 1, 0)]}
    return Block(("inner",), alter(sets[:, :1]), trials, thatcherised=True)


def _join_halves(images: Images, top: Cued, faces: AlteredFaces) -> Images:
    """Each of two tops on each of two bottoms: aligned, and then misaligned."""
    return np.concatenate(
        [
            join_halves(upper, lower, top, shift)
            for shift in (0, faces.misalignment)
            for upper in images[:2]
            for lower in images[2:]
        ]
    )


def _add_parts_alone(images: Images, part: Cued, faces: AlteredFaces) -> Images:
    return np.concatenate([images, isolate(images, part, faces.background)])
