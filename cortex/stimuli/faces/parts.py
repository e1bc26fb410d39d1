"""Heads whose eyes, nose or mouth are another person's, or are moved.

Each change is a smooth displacement of the vertices. Paint is tied to them, so it follows.
"""

from collections.abc import Iterable, Iterator

import equinox as eqx
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, ArrayLike, Float

from cortex.stimuli.faces.displays import find_landmarks
from cortex.stimuli.faces.head import MILLIMETRE
from cortex.stimuli.faces.heads import Faces, Identity
from cortex.stimuli.faces.regions import (
    PARTS,
    bounding_boxes,
    part_vertices,
    part_weights,
    spacing_direction,
)
from cortex.stimuli.object_class import Shot, has_expression, mesh_and_scene, morph
from cortex.stimuli.presentation import Shown
from cortex.stimuli.rendering.mesh import Mesh
from cortex.stimuli.spread import Identities

NO_SHARES = np.zeros(len(PARTS))


class AlteredFaces(Faces):
    """Faces with changed parts and spacing. `alter` makes their identity vectors."""

    def sample(self, rng: np.random.Generator, n: int) -> Float[np.ndarray, "n altered"]:
        return alter(super().sample(rng, n))

    def spread_out(self, identities: Identities, spread: float) -> Identities:
        changes, people = np.hsplit(identities, [len(PARTS) + 1])
        face, donor = (Faces().spread_out(person, spread) for person in np.hsplit(people, 2))
        return np.hstack([changes, face, donor])

    def mesh(self, identity: Float[Array, " altered"]) -> Mesh:
        shares, spacing, people = jnp.split(identity, [len(PARTS), len(PARTS) + 1])
        face, donor = people.reshape(2, -1)
        head = super().mesh(face)
        difference = super().mesh(donor).vertices - head.vertices
        eyes, nose, mouth = part_weights(head)
        # The eyes move as mirror images of each other, and the other parts as one piece.
        mirrored = jnp.ones_like(difference).at[:, 0].set(jnp.sign(head.surface[0]))

        def reshaping(weight: Float[Array, " vertex"], axes: ArrayLike) -> Float[Array, "vertex 3"]:
            """Toward the donor's shape, without the move to the donor's place."""
            move = weight @ (axes * difference) / weight.sum()
            return weight[:, None] * (difference - axes * move)

        shapes = jnp.stack([reshaping(eyes, mirrored), reshaping(nose, 1), reshaping(mouth, 1)])
        apart = spacing_direction(head)
        moved = head.vertices + jnp.tensordot(shares, shapes, 1) + spacing * MILLIMETRE * apart
        return eqx.tree_at(lambda mesh: mesh.vertices, head, moved)

    def boxes(self, shot: Float[np.ndarray, " column"]) -> Float[np.ndarray, "part 2 2"]:
        """Where each part is in a shot: its (top, left) and (bottom, right), in pixels."""
        return np.asarray(_boxes(self, jnp.asarray(shot), has_expression(shot)))


class ThatcherisedFaces(AlteredFaces):
    """As with `display=thatcher`, which leaves `display` free to negate or filter them too."""

    @property
    def is_plain(self) -> bool:
        return False

    def _presented(self, shots: Iterable[Shot]) -> Iterator[Shown]:
        return map(self._thatcherised, self._layers(shots, find_landmarks))


def alter(
    face: Float[np.ndarray, "*#axes parameter"],
    donor: Float[np.ndarray, "*#axes parameter"] | None = None,
    shares: Float[np.ndarray, "*#axes part"] = NO_SHARES,
    spacing: Float[ArrayLike, "*#axes"] = 0.0,
) -> Float[np.ndarray, "*axes altered"]:
    """`face` with the donor's share in each of `PARTS`, which stay where they were.

    `spacing` then moves each eye outward and the mouth down by that many millimetres.
    """
    donor = face if donor is None else donor
    spacing = np.asarray(spacing)[..., None]
    axes = np.broadcast_shapes(*(part.shape[:-1] for part in (shares, spacing, face, donor)))
    shares, spacing, face, donor = (
        np.broadcast_to(part, (*axes, part.shape[-1])) for part in (shares, spacing, face, donor)
    )
    own = Identity.unpack(face)
    eyes, _, mouth = (Identity.unpack(morph(face, donor, s)) for s in np.moveaxis(shares, -1, 0))
    tone = own.tone._replace(iris=eyes.tone.iris, lips=mouth.tone.lips)
    painted = own._replace(tone=tone, brows=eyes.brows).pack()
    return np.concatenate([shares, spacing, painted, donor], axis=-1)


@eqx.filter_jit
def _boxes(
    faces: AlteredFaces, shot: Float[Array, " column"], expressive: bool
) -> Float[Array, "part 2 2"]:
    head, scene = mesh_and_scene(faces.mesh, shot, expressive)
    head = scene.express(head)
    return bounding_boxes(scene.place(head.vertices), part_vertices(head), faces.size)
