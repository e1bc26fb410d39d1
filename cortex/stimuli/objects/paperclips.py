"""Paperclips: bent wires, a class whose members share no 3-D structure."""

from functools import partial
from itertools import accumulate

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float

from cortex.stimuli.object_class import ObjectClass
from cortex.stimuli.rendering.mesh import Mesh
from cortex.stimuli.solids import REACH, direction, fitted, tubes
from cortex.stimuli.spread import Identities

SEGMENTS = 5
BENDS = (55, 125)  # degrees: never so slight that a joint vanishes, nor folded back on itself
LENGTHS = (0.7, 1.3)
WIRE_RADIUS = 0.045
CANDIDATES = 12


class Paperclips(ObjectClass):
    """Wires of five straight segments with round joints, centred and scaled to the frame.

    Identity is the segments' twists, then their bends, then their lengths. Each segment's angles
    are relative to the one before, and the first one's to +z. A mean of two clips' joint positions
    could shrink a segment to nothing; a mean of their angles and lengths cannot.
    """

    def sample(self, rng: np.random.Generator, n: int) -> Float[np.ndarray, "n parameter"]:
        """Each is the bulkiest of a few random wires, since a long thin one is tiny end on."""
        twists, bends, lengths = np.moveaxis(rng.random((n * CANDIDATES, 3, SEGMENTS)), 1, 0)
        # The first segment points anywhere on the sphere with equal chance.
        first = np.degrees(np.arccos(1 - 2 * bends[:, :1]))
        bends = np.interp(bends[:, 1:], (0, 1), BENDS)
        wires = np.hstack([360 * twists - 180, first, bends, np.interp(lengths, (0, 1), LENGTHS)])
        bulk = np.ptp(np.asarray(_all_joints(wires)), axis=1).min(axis=-1)
        return wires[CANDIDATES * np.arange(n) + bulk.reshape(n, CANDIDATES).argmax(axis=1)]

    def spread_out(self, identities: Identities, spread: float) -> Identities:
        """Twists and the first heading go all the way round already, so they cannot grow."""
        all_round = np.arange(3 * SEGMENTS) <= SEGMENTS
        return np.where(
            all_round & (spread > 1), identities, super().spread_out(identities, spread)
        )

    def mesh(self, identity: Float[Array, " parameter"]) -> Mesh:
        joints = _joints(identity)
        return tubes(joints[:-1], joints[1:], np.full((1, 2), WIRE_RADIUS))


def _joints(identity: Float[Array, " parameter"]) -> Float[Array, "joint 3"]:
    twists, bends, lengths = identity.reshape(3, SEGMENTS)
    ahead, aside = direction(bends, twists), direction(bends + 90, twists)
    turns = jnp.stack([aside, jnp.cross(ahead, aside), ahead], axis=-1)
    # Full precision, so that a seed picks the same wires on an accelerator.
    frames = accumulate(turns, partial(jnp.matmul, precision="highest"))
    headings = jnp.stack(list(frames))[..., -1]
    joints = jnp.cumulative_sum(lengths[:, None] * headings, axis=0, include_initial=True)
    return fitted(joints, REACH - WIRE_RADIUS)


_all_joints = jax.jit(jax.vmap(_joints))
