"""How an object is posed and lit, and what expression it has."""

import equinox as eqx
import jax.numpy as jnp
from jaxtyping import Array, ArrayLike, Float

from cortex.stimuli.rendering.mesh import Mesh

NEUTRAL = "neutral"


class Scene(eqx.Module):
    """Pose, lamp, background and expression. Angles are in degrees; the frame spans -1 to 1.

    The camera is orthographic: x runs right, y up and z toward the viewer. Yaw, pitch and roll act
    in that order. The lamp is distant and fixed to the camera. Settings broadcast like arrays.

    Attributes:
        yaw: Turns the object's front to the viewer's right.
        pitch: Tips its front down.
        roll: Turns the picture anticlockwise.
        x: Moves the object to the right.
        y: Moves it up.
        scale: Magnifies it.
        lamp_azimuth: How far the lamp is to the viewer's right.
        lamp_elevation: How far the lamp is above the line of sight.
        ambient: The share of the light that is a soft fill from the camera's side.
        background: The grey behind the object, from 0 to 1.
        expression: An index into the `expressions` of the object's class, whose `scene` method
            takes their names. With None, the face is neutral and no time goes on expressions.
        expression_strength: 0 is neutral, and 1 is the full expression.
    """

    yaw: ArrayLike = 0.0
    pitch: ArrayLike = 0.0
    roll: ArrayLike = 0.0
    x: ArrayLike = 0.0
    y: ArrayLike = 0.0
    scale: ArrayLike = 1.0
    lamp_azimuth: ArrayLike = 0.0
    lamp_elevation: ArrayLike = 25.0
    ambient: ArrayLike = 0.15
    background: ArrayLike = 0.0
    expression: ArrayLike | None = None
    expression_strength: ArrayLike = 1.0

    def express(self, mesh: Mesh) -> Mesh:
        """The mesh with this scene's expression."""
        if self.expression is None:
            return mesh
        if mesh.express is None:
            raise ValueError("The scene has an expression, but the mesh has no `express` function.")
        return mesh.express(mesh, self.expression, self.expression_strength)

    def place(self, points: Float[Array, "point 3"]) -> Float[Array, "point 3"]:
        """From the object's coordinates to the camera's."""
        x, y, z = points.T
        z, x = _turn(z, x, self.yaw)
        y, z = _turn(y, z, self.pitch)
        x, y = _turn(x, y, self.roll)
        return jnp.stack([x * self.scale + self.x, y * self.scale + self.y, z * self.scale], -1)

    def from_lamp(self, x: Array, y: Array, z: Array) -> tuple[Array, Array, Array]:
        """From the camera's coordinates to the lamp's, where z points toward the lamp."""
        x, z = _turn(x, z, self.lamp_azimuth)
        y, z = _turn(y, z, self.lamp_elevation)
        return x, y, z


def _turn(a: Array, b: Array, degrees: ArrayLike) -> tuple[Array, Array]:
    cos, sin = jnp.cos(jnp.radians(degrees)), jnp.sin(jnp.radians(degrees))
    return a * cos - b * sin, a * sin + b * cos
