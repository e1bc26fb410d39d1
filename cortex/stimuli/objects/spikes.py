"""Class B of Leibo, Mutch and Poggio's 2011 poster: a sphere with a spike."""

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float
from pydantic import Field

from cortex.stimuli.object_class import ObjectClass
from cortex.stimuli.rendering.mesh import Mesh
from cortex.stimuli.solids import direction, join, loft, sphere, tubes
from cortex.stimuli.spread import Identities

RADIUS = 0.68
CENTRE = np.array([0.0, 0.0, -0.28])  # set back, to leave the spike room to turn in the frame
FORWARD = np.array([0.0, 0.0, 1.0])

# The identity's parameters, in degrees. Tilts are from the spike and bearings run round it.
RANGES = {
    "branch_tilt": (58, 78),
    "branch_bearing": (0, 360),
    "place_tilt": (30, 46),
    "place_bearing": (-270, 90),
    "protrusion_tilt": (10, 40),
    "protrusion_swing": (-100, 100),  # its bearing, less that of its place
}


class Spikes(ObjectClass):
    """A sphere with a central spike and two bumps on top.

    Individuals differ in which way a side branch of the spike points, and in a further
    protrusion. Both are on the front, where the sphere hides them from behind.
    """

    # Lit from the side, parts that point at the viewer show by their shading and their shadows.
    lamp_azimuth: float = Field(-30.0, ge=-180, le=180)

    def sample(self, rng: np.random.Generator, n: int) -> Float[np.ndarray, "n parameter"]:
        low, high = np.array(list(RANGES.values())).T
        return rng.uniform(low, high, (n, len(RANGES)))

    def spread_out(self, identities: Identities, spread: float) -> Identities:
        """Bearings that go all the way round already can shrink but not grow."""
        all_round = np.ptp(list(RANGES.values()), axis=1) == 360
        return np.where(
            all_round & (spread > 1), identities, super().spread_out(identities, spread)
        )

    def mesh(self, identity: Float[Array, " parameter"]) -> Mesh:
        branch_tilt, branch_bearing, place_tilt, place_bearing, tilt, swing = identity
        left, right = direction(82.0, np.array([117.0, 63.0]))
        # Each limb: its root seen from the sphere's centre, its reach, and its radii at both ends.
        limbs = [
            (0.58 * FORWARD, 0.63 * FORWARD, (0.2, 0.03)),
            (0.62 * left, 0.22 * left, (0.15, 0.11)),
            (0.62 * right, 0.22 * right, (0.15, 0.11)),
            (0.92 * FORWARD, 0.4 * direction(branch_tilt, branch_bearing), (0.09, 0.04)),
            (
                0.62 * direction(place_tilt, place_bearing),
                0.36 * direction(tilt, place_bearing + swing),
                (0.14, 0.05),
            ),
        ]
        root, reach, radii = (jnp.array(column) for column in zip(*limbs, strict=True))
        ball = loft(CENTRE + RADIUS * sphere(56))
        return join(ball, tubes(CENTRE + root, CENTRE + root + reach, radii))
