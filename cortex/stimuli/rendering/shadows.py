"""Cast shadows, from a map of the object's depth as the lamp sees it."""

from typing import NamedTuple, Self

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int

from cortex.stimuli.rendering.raster import to_grid
from cortex.stimuli.rendering.scene import Scene

Values = Float[Array, "*samples"]
Vectors = tuple[Values, Values, Values]


class LampView(NamedTuple):
    """A square grid of `across` samples a side, which just holds the object as the lamp sees it."""

    scene: Scene
    centre_x: Float[Array, ""]
    centre_y: Float[Array, ""]
    radius: Float[Array, ""]
    across: int

    @classmethod
    def around(cls, vertices: Float[Array, "vertex 3"], scene: Scene, across: int) -> Self:
        seen = jnp.stack(scene.from_lamp(*vertices.T)[:2])
        low, high = seen.min(axis=1), seen.max(axis=1)
        (x, y), radius = (high + low) / 2, 1.05 * jnp.maximum(*(high - low)) / 2 + 1e-6
        return cls(scene, x, y, radius, across)

    @property
    def texel(self) -> Float[Array, ""]:
        """The distance between samples."""
        return 2 * self.radius / self.across

    def project(self, *position: Values) -> Vectors:
        """From the camera's coordinates to the grid's column, row and depth."""
        x, y, z = self.scene.from_lamp(*position)
        x, y = (x - self.centre_x) / self.radius, (y - self.centre_y) / self.radius
        return to_grid(x, y, z, self.across)

    def lifted(self, position: Vectors, normal: Vectors) -> Vectors:
        """On the grid, a step off the surface, which keeps it from shadowing itself."""
        steps = zip(position, normal, strict=True)
        return self.project(*(p + 1.5 * self.texel * n for p, n in steps))

    def corner(self, place: Vectors) -> tuple[Int[Array, "*samples"], Int[Array, "*samples"]]:
        """The column and row of the sample to the upper left of each place."""
        left, top = (jnp.clip(jnp.floor(x), 0, self.across - 2).astype(np.int32) for x in place[:2])
        return left, top

    def lit_share(self, blockers: list[Values], place: Vectors) -> Values:
        """How much of the lamp each place sees."""
        (col, row, depth), (left, top) = place, self.corner(place)
        a, b, c, d = (jnp.where(one <= depth + self.texel / 2, 1.0, 0.0) for one in blockers)
        upper, lower = a + (col - left) * (b - a), c + (col - left) * (d - c)
        return upper + (row - top) * (lower - upper)


def blockers_from(
    depths: Float[Array, "row col"], left: Int[Array, "*samples"], top: Int[Array, "*samples"]
) -> list[Values]:
    """The depths at the four samples of each square with this upper left corner."""
    width = depths.shape[1]
    index = (top * width + left).astype(np.uint32)
    steps = (0, 1, width, width + 1)
    return [depths.ravel().at[index + step].get(mode="promise_in_bounds") for step in steps]
