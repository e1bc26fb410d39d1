"""Class C of Leibo, Mutch and Poggio's 2011 poster: a pyramid on a plane between two walls."""

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float
from pydantic import Field

from cortex.stimuli.object_class import ObjectClass
from cortex.stimuli.rendering.mesh import Mesh
from cortex.stimuli.solids import faceted, join, lathe, loft, stack
from cortex.stimuli.spread import Identities

PLANE = -0.2  # the z of the slab's face
ROOT = -0.02  # parts start inside the slab, so that no two faces coincide

# Each block: x of its centre, then half width, half height and rise at its base and at its top.
BLOCKS = {
    "slab": (0.0, (0.88, 0.88, -0.08), (0.88, 0.88, 0.0)),
    "pyramid": (0.0, (0.3, 0.3, ROOT), (0.002, 0.002, 0.62)),
    "left wall": (-0.78, (0.08, 0.86, ROOT), (0.03, 0.82, 0.2)),
    "right wall": (0.78, (0.08, 0.86, ROOT), (0.03, 0.82, 0.2)),
}
# Each free bump keeps to its own plot, so that no morph drives it through another part.
# The ranges of x and y at its base:
PLOTS = {
    "left": ((-0.56, -0.42), (-0.66, 0.24)),
    "top": ((-0.52, 0.52), (0.5, 0.66)),
    "right": ((0.42, 0.56), (-0.66, 0.24)),
}
PLOT_MARGIN = 0.04  # how far a spread above 1 may take a bump out of its plot
MAX_SLANT = 0.42  # sideways shift per unit of rise, along x and along y
FIXED_BUMP = (0.0, -0.56, 0.0, 0.0)  # x, y and the two slants
BUMP_RADIUS = 0.12
BUMP_RISES = np.array([0.16, 0.36, 0.36, 0.36])  # the fixed bump first


class Pyramids(ObjectClass):
    """A slab that faces the viewer, with a pyramid, two walls and a small bump at its foot.

    Identity is the x, y and two slants of three more bumps, which the slab hides from behind.
    """

    # Lit from the side, the pyramid's faces and the walls differ in shade from the slab.
    lamp_azimuth: float = Field(-20.0, ge=-180, le=180)

    def sample(self, rng: np.random.Generator, n: int) -> Float[np.ndarray, "n parameter"]:
        slant = (-MAX_SLANT, MAX_SLANT)
        low, high = np.concatenate([(x, y, slant, slant) for x, y in PLOTS.values()]).T
        return rng.uniform(low, high, (n, len(low)))

    def spread_out(self, identities: Identities, spread: float) -> Identities:
        """A bump stops just outside its plot, or it would leave the slab or enter another part."""
        slant = (-1.5 * MAX_SLANT, 1.5 * MAX_SLANT)  # any more, and its tip could leave the frame
        plots = np.array(list(PLOTS.values())) + np.array([-PLOT_MARGIN, PLOT_MARGIN])
        low, high = np.concatenate([(x, y, slant, slant) for x, y in plots]).T
        return super().spread_out(identities, spread).clip(low, high)

    def mesh(self, identity: Float[Array, " parameter"]) -> Mesh:
        bumps = jnp.concatenate([jnp.array(FIXED_BUMP), identity]).reshape(len(BUMP_RISES), -1)
        return join(_blocks(), _bumps(*bumps.T[..., None, None]))


def _blocks() -> Mesh:
    corners = np.array([(1, 1, 1), (-1, 1, 1), (-1, -1, 1), (1, -1, 1)])
    rings = [
        np.array(ends)[:, None] * corners + (centre, 0, PLANE) for centre, *ends in BLOCKS.values()
    ]
    return faceted(loft(jnp.asarray(np.array(rings))))


def _bumps(
    x: Float[Array, "bump 1 1"],
    y: Float[Array, "bump 1 1"],
    slant_x: Float[Array, "bump 1 1"],
    slant_y: Float[Array, "bump 1 1"],
) -> Mesh:
    radius = np.linspace(1, 0.03, 12)
    rise = ROOT + BUMP_RISES[:, None] * (1 - radius**2.5)
    across, up, rise = jnp.moveaxis(lathe(BUMP_RADIUS * radius, rise, 24), -1, 0)
    # Sheared and not turned, or the base would break through the back of the slab.
    rings = stack(x + across + slant_x * rise, y + up + slant_y * rise, PLANE + rise)
    return loft(rings, creases=(0,))
