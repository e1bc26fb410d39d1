"""A car's measurements, and the details that are painted on it: glass, lamps, grille and hubs."""

from enum import IntEnum
from typing import Generic, NamedTuple, TypeVar

import equinox as eqx
import jax.numpy as jnp
from jaxtyping import Array, ArrayLike, Bool, Float

T = TypeVar("T")
Samples = Float[Array, "*sample"]
Coat = tuple[ArrayLike, ArrayLike]  # albedo and gloss

# Tyres and glass are lighter than real ones, so that they stand out from a black background.
GLASS: Coat = (0.075, 0.15)  # more gloss would white out a flat windscreen that faces the lamp
RUBBER: Coat = (0.07, 0.04)
PLASTIC: Coat = (0.11, 0.1)
RECESS: Coat = (0.02, 0.0)
METAL: Coat = (0.85, 0.6)
LAMP: Coat = (1.5, 0.6)  # above 1, as a reflector sends back more than a matte white
RED_LAMP: Coat = (0.13, 0.6)
PAINT_GLOSS = 0.35
UNDERSIDE = 100.0  # a `level` so deep that the dark of the wheel wells starts right at their edge


class Car(NamedTuple, Generic[T]):
    """The parameters of a car, in metres. Places along it are distances behind the nose."""

    length: T
    width: T
    height: T
    belt: T  # height of the body below the windows
    nose: T  # height of the bonnet's front edge
    clearance: T
    wheel: T  # radius
    front_axle: T
    rear_axle: T
    cabin_front: T
    roof_front: T
    roof_rear: T
    cabin_rear: T
    roof_camber: T  # how far the roof falls toward its ends
    b_pillar: T
    c_pillar: T
    glass_rear: T  # no side windows behind here
    rear_pillar: T  # width
    bed: T  # depth of the open load bed
    lamp_width: T
    lamp_height: T
    grille_height: T
    hub: T  # share of the wheel's radius
    paint: T  # albedo


class Part(IntEnum):
    BODY = 0
    CABIN = 1
    WHEEL = 2
    MIRROR = 3


class Spot(NamedTuple, Generic[T]):
    """The surface channels: where on the car a point lies. On a wheel, measured from the axle."""

    part: T
    across: T  # from the midline
    up: T  # from the ground
    back: T  # from the nose
    level: T  # body: metres below its top, negative in the bed; cabin: share of its height
    corner: T  # from the nearest corner in plan: positive along the ends, negative along the sides


class CarPaint(eqx.Module):
    """The material of one car."""

    car: Car[Array]

    def __call__(self, *channels: Samples) -> Coat:
        spot = Spot(*channels)
        spot = spot._replace(across=jnp.abs(spot.across))
        part = jnp.round(spot.part)
        return _layers(
            (self.car.paint, PAINT_GLOSS),
            *((where & (part == Part.BODY), coat) for where, coat in self._body(spot)),
            *((where & (part == Part.CABIN), coat) for where, coat in self._cabin(spot)),
            (part == Part.WHEEL, self._wheel(spot)),
        )

    def _body(self, spot: Spot[Array]) -> list[tuple[Bool[Array, "*sample"], Coat]]:
        car, (_, across, up, back, depth, corner) = self.car, spot
        front, rear = back < 0.6, back > car.length - 0.5
        bumper = car.clearance + 0.2
        lamp_depth = 0.11 + car.lamp_height / 2
        lamp = (corner - car.lamp_width / 2 + 0.14, depth - lamp_depth)
        lamp_size = (car.lamp_width / 2, car.lamp_height / 2)
        grille = (across, depth - 0.12 - car.grille_height / 2)
        grille_size = (car.width / 2 - car.lamp_width - 0.03, car.grille_height / 2)
        slat = depth / 0.06 - jnp.floor(depth / 0.06) < 0.3
        to_axle = jnp.minimum(jnp.abs(back - car.front_axle), jnp.abs(back - car.rear_axle))
        from_arch = _length(to_axle, up - car.wheel) - car.wheel
        door = (corner < 0) & (depth > 0.04) & (up > car.clearance + 0.07)
        door_front = car.front_axle + car.wheel + 0.2
        seam = (jnp.abs(back - door_front) < 0.007) | (jnp.abs(back - car.b_pillar) < 0.007)
        return [
            # Doors, trim and bumpers.
            (door & seam, (0.35 * car.paint, 0.0)),
            (door & _patch(back - car.b_pillar + 0.17, depth - 0.18, 0.09, 0.02), PLASTIC),
            ((up < car.clearance + 0.06) | (from_arch < 0.085), PLASTIC),
            ((front | rear) & (jnp.abs(up - bumper) < 0.045), PLASTIC),
            # Grille and lamps.
            (front & _patch(*grille, *grille_size, 0.02), METAL),
            (front & _patch(*grille, *grille_size), _layers(RECESS, (slat, (0.3, 0.3)))),
            ((front | rear) & _patch(*lamp, *lamp_size, 0.018), RECESS),
            (front & _patch(*lamp, *lamp_size), LAMP),
            (rear & _patch(*lamp, *lamp_size), RED_LAMP),
            (rear & _patch(*lamp, lamp_size[0] - 0.04, 0.018), METAL),
            # Number plates.
            (front & _patch(across, up - bumper, 0.24, 0.055), METAL),
            (rear & _patch(across, depth - 0.32, 0.26, 0.07), RECESS),
            (rear & _patch(across, depth - 0.32, 0.24, 0.052), METAL),
            # The bed's lining, and the underside.
            (depth < -0.03, (0.3 * car.paint, 0.0)),
            (depth > car.belt, RECESS),
        ]

    def _cabin(self, spot: Spot[Array]) -> list[tuple[Bool[Array, "*sample"], Coat]]:
        car, (_, _, _, back, level, corner) = self.car, spot
        front = back < (car.roof_front + car.roof_rear) / 2
        pillar = jnp.where(front, 0.05, car.rear_pillar)
        # Distances in from a pane's edges, along the car and upward.
        side = jnp.minimum(-corner - pillar, car.glass_rear - back)
        for place in (car.b_pillar, car.c_pillar):
            side = jnp.minimum(side, jnp.abs(back - place) - 0.035)
        along = jnp.where(corner > 0, corner - jnp.where(front, 0.04, 0.09), side)
        upward = jnp.minimum(level - 0.12, 0.86 - level) * (car.height - car.belt)
        inside = 0.05 - _length(jnp.maximum(0.05 - along, 0), jnp.maximum(0.05 - upward, 0))
        # Glass mirrors more of the sky toward its top.
        glass = (GLASS[0] * (0.6 + 0.8 * level), GLASS[1])
        return [(inside > 1e-3, RECESS), (inside > 0.014, glass)]

    def _wheel(self, spot: Spot[Array]) -> Coat:
        distance = _length(spot.up, spot.back)
        radius, cosine = distance / (self.car.wheel * self.car.hub), spot.up / distance
        spoke = (
            cosine * (16 * cosine**4 - 20 * cosine**2 + 5) > 0.1
        )  # the cosine of 5 times the angle
        gap = (radius > 0.36) & (radius < 0.84) & ~spoke
        return _layers(RUBBER, (radius < 1, METAL), (gap | (radius < 0.1), RECESS))


def _length(x: Samples, y: Samples) -> Samples:
    """Quicker than `hypot`, which guards against overflow."""
    return jnp.sqrt(x**2 + y**2 + 1e-20)


def _patch(
    x: Samples, y: Samples, half_width: ArrayLike, half_height: ArrayLike, border: float = 0.0
) -> Bool[Array, "*sample"]:
    """Inside a rectangle with rounded corners that is centred on zero."""
    return (x / (half_width + border)) ** 6 + (y / (half_height + border)) ** 4 < 1


def _layers(base: Coat, *layers: tuple[Bool[Array, "*sample"], Coat]) -> Coat:
    """Each coat covers the earlier ones where its mask is true."""
    albedo, gloss = base
    for where, coat in layers:
        albedo, gloss = jnp.where(where, coat[0], albedo), jnp.where(where, coat[1], gloss)
    return albedo, gloss
