"""Cars: six kinds in one continuous space of shapes.

Body and cabin are stacks of outlines in plan, like the contours of a map. Lengths are in metres,
with the ground at y = 0 and the nose at z = 0, until the finished car is fitted to the frame.
"""

import dataclasses

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, ArrayLike, Bool, Float
from pydantic import Field

from cortex.stimuli.object_class import ObjectClass
from cortex.stimuli.objects.car_paint import UNDERSIDE, Car, CarPaint, Part, Spot
from cortex.stimuli.rendering.mesh import Mesh
from cortex.stimuli.solids import fitted, join, lathe, loft, sphere, stack
from cortex.stimuli.spread import Identities

KINDS = ("saloon", "hatchback", "estate", "coupe", "van", "pickup")
# One column for each kind, then the most that an individual departs from its kind.
# fmt: off
MEASURES = Car(
    length=       (4.60, 3.80, 4.70, 4.30, 4.80, 5.10, 0.25),
    width=        (1.80, 1.70, 1.80, 1.86, 1.92, 1.92, 0.06),
    height=       (1.45, 1.50, 1.51, 1.29, 2.08, 1.85, 0.05),
    belt=         (0.95, 0.95, 0.96, 0.86, 1.22, 1.23, 0.03),
    nose=         (0.80, 0.79, 0.80, 0.68, 0.98, 1.14, 0.04),
    clearance=    (0.19, 0.19, 0.20, 0.14, 0.24, 0.34, 0.02),
    wheel=        (0.33, 0.31, 0.33, 0.32, 0.35, 0.40, 0.015),
    front_axle=   (0.88, 0.78, 0.88, 0.90, 0.88, 0.92, 0.04),
    rear_axle=    (3.60, 3.12, 3.66, 3.45, 3.85, 4.02, 0.04),
    cabin_front=  (1.15, 0.85, 1.15, 1.40, 0.68, 1.28, 0.10),
    roof_front=   (1.95, 1.60, 1.92, 2.10, 1.42, 1.82, 0.10),
    roof_rear=    (3.30, 3.22, 4.28, 3.05, 4.60, 3.08, 0.06),
    cabin_rear=   (3.92, 3.69, 4.59, 4.08, 4.69, 3.20, 0.00),
    roof_camber=  (0.05, 0.06, 0.04, 0.05, 0.03, 0.02, 0.015),
    b_pillar=     (2.58, 2.35, 2.55, 2.95, 2.22, 2.62, 0.06),
    c_pillar=     (3.90, 3.70, 3.48, 4.00, 3.50, 3.40, 0.06),
    glass_rear=   (3.90, 3.70, 4.60, 3.80, 2.16, 3.30, 0.00),
    rear_pillar=  (0.20, 0.24, 0.12, 0.18, 0.14, 0.09, 0.04),
    bed=          (0.00, 0.00, 0.00, 0.00, 0.00, 0.36, 0.00),
    lamp_width=   (0.42, 0.38, 0.42, 0.46, 0.36, 0.34, 0.07),
    lamp_height=  (0.12, 0.14, 0.12, 0.09, 0.19, 0.19, 0.025),
    grille_height=(0.14, 0.10, 0.14, 0.08, 0.24, 0.32, 0.04),
    hub=          (0.66, 0.63, 0.65, 0.72, 0.58, 0.57, 0.05),
    paint=        (0.55, 0.55, 0.55, 0.55, 0.55, 0.55, 0.27),
)
# fmt: on
ALONG = (
    "length",
    "front_axle",
    "rear_axle",
    "cabin_front",
    "roof_front",
    "roof_rear",
    "cabin_rear",
    "b_pillar",
    "c_pillar",
    "glass_rear",
)  # fmt: skip
ARCH_GAP = 0.05
SHOULDER = 0.1  # the height over which a side rounds into the top
# The body's rings: share of the side's height, share of the shoulder's, and share of the width.
BODY_RINGS = np.array([
    (0, 0, 0.6), (0, 0, 0.6),  # the floor, and the back of the wheel wells
    *((rise, 0, 1) for rise in (0, 0.15, 0.3, 0.45, 0.62, 0.8, 1)),  # the side, from the sill up
    (1, 0.5, 0.985), (1, 0.85, 0.955), (1, 1, 0.91),  # the shoulder, as far as the bed's rim
    (1, 1.02, 0.9), (1, 1.2, 0.6), (1, 1.3, 0.2),  # the top, which sinks to make the bed
])  # fmt: skip
FLOOR, SILL, RIM = 0, 2, 11

# A quarter of a superellipse, from the midline round to the side: one end of an outline.
_angle = np.radians([3, 11, 22, 34, 45, 56, 68, 80, 90])
_norm = (np.sin(_angle) ** 3.4 + np.cos(_angle) ** 3.4) ** (1 / 3.4)
END_ACROSS, END_BACK = np.sin(_angle) / _norm, 1 - np.cos(_angle) / _norm


class Cars(ObjectClass):
    """Saloons, hatchbacks, estates, coupes, vans and pickups. An identity lists `Car`'s fields."""

    yaw: float = Field(45.0, ge=-360, le=360)
    pitch: float = Field(15.0, ge=-360, le=360)
    lamp_elevation: float = Field(35.0, ge=-90, le=90)

    def sample(self, rng: np.random.Generator, n: int) -> Float[np.ndarray, "n parameter"]:
        """The kinds come in turn from a random start, so any six in a row hold them all."""
        *kinds, limit = np.array(MEASURES).T
        cars = np.array(kinds)[(rng.integers(len(KINDS)) + np.arange(n)) % len(KINDS)]
        change = rng.uniform(-limit, limit, cars.shape)
        # Length is a stretch of the whole car, so that its parts keep their order.
        length, along = Car._fields.index("length"), np.isin(Car._fields, ALONG)
        stretch = 1 + change[:, [length]] / cars[:, [length]]
        change[:, length] = 0
        return (cars + change) * np.where(along, stretch, 1)

    def shape_parameters(self) -> Bool[np.ndarray, " parameter"]:
        return np.array(Car._fields) != "paint"

    def spread_out(self, identities: Identities, spread: float) -> Identities:
        """An exaggerated car keeps its cabin on its body, its wheels under it and its windows."""
        own, car = Car(*identities.T), Car(*super().spread_out(identities, spread).T)
        if spread <= 1:
            return np.stack(car, axis=-1)
        cabin_rear = np.minimum(car.cabin_rear, car.length - 0.1)
        roof_rear = np.minimum(car.roof_rear, cabin_rear - 0.02)
        shortest_roof = np.minimum(own.roof_rear - own.roof_front, 1.0)
        roof_front = np.minimum(car.roof_front, roof_rear - shortest_roof)
        belt = np.maximum(car.belt, 2 * car.wheel + 0.15)
        car = car._replace(
            cabin_rear=cabin_rear,
            roof_rear=roof_rear,
            roof_front=roof_front,
            cabin_front=np.clip(car.cabin_front, 0.45, roof_front - 0.3),
            rear_axle=np.minimum(car.rear_axle, car.length - car.wheel - 0.26),
            nose=np.maximum(car.nose, 2 * car.wheel - 0.04),
            belt=belt,
            height=np.maximum(car.height, belt + 0.35),
            roof_camber=np.maximum(car.roof_camber, 0),
            bed=np.clip(car.bed, 0, 0.45),
            rear_pillar=np.maximum(car.rear_pillar, 0.05),
            lamp_height=np.maximum(car.lamp_height, 0.05),
            grille_height=np.maximum(car.grille_height, 0.03),
        )
        # Pillars keep their place along the cabin, since some kinds hide theirs behind it.
        stretch = (car.cabin_rear - car.cabin_front) / (own.cabin_rear - own.cabin_front)
        pillars = {
            name: car.cabin_front + stretch * (getattr(own, name) - own.cabin_front)
            for name in ("b_pillar", "c_pillar", "glass_rear")
        }
        return np.stack(car._replace(**pillars), axis=-1)

    def mesh(self, identity: Float[Array, " parameter"]) -> Mesh:
        car = Car(*identity)
        whole = join(_body(car), _cabin(car), _wheels(car), _mirrors(car))
        return dataclasses.replace(whole, vertices=fitted(whole.vertices), material=CarPaint(car))


def _plan(
    side: Float[Array, "*#ring point"],
    front: ArrayLike,
    rear: ArrayLike,
    rounding: tuple[ArrayLike, ArrayLike],
) -> tuple[Float[np.ndarray, " station"], Float[Array, "*ring station"]]:
    """Half an outline, nose to tail: shares of the half width and distances behind the nose."""
    across = np.r_[END_ACROSS, np.ones(side.shape[-1]), END_ACROSS[::-1]]
    ends = front + rounding[0] * END_BACK, rear - rounding[1] * END_BACK[::-1]
    return across, jnp.concatenate([ends[0], side, ends[1]], axis=-1)


def _mirrored(spot: Spot[ArrayLike], creases: tuple[int, ...]) -> Mesh:
    """Loft the car's left half, given as rings by stations from the ground up, and its image."""
    half = jnp.stack(jnp.broadcast_arrays(*spot))
    whole = Spot(*jnp.concatenate([half, half[..., ::-1]], axis=-1))
    sign = np.repeat([1, -1], half.shape[-1])
    whole = whole._replace(across=sign * whole.across)
    return loft(stack(whole.across, whole.up, -whole.back), whole, creases)


def _body(car: Car[Array]) -> Mesh:
    # Stations crowd round each wheel. The outer two stand on the sill, at the foot of the arch.
    angle = np.radians(np.r_[0, 0:181:15, 180])
    on_arch = np.r_[0, np.ones(13), 0]
    radius = car.wheel + ARCH_GAP
    arch = -radius * np.cos(angle) * (1.02 - 0.02 * on_arch)
    arch_up = on_arch * (car.wheel + radius * np.sin(angle) - car.clearance)
    middle = car.front_axle + (car.rear_axle - car.front_axle) * np.array([0.25, 0.4, 0.55, 0.7])
    side = jnp.concatenate([car.front_axle + arch, middle, car.rear_axle + arch])
    share, back = _plan(side, 0.0, car.length, (0.34, 0.22))
    sill = car.clearance + jnp.pad(jnp.concatenate([arch_up, 0 * middle, arch_up]), len(END_BACK))
    end = np.r_[END_BACK - 1, np.zeros(len(side)), 1 - END_BACK[::-1]]  # -1 nose, 0 side, 1 tail
    corner = (1 - share) * car.width / 2 - jnp.minimum(back, car.length - back)

    bonnet = jnp.clip(1 - back / (car.cabin_front + 0.4), 0, 1)
    top = car.belt - (car.belt - car.nose) * bonnet**2
    rise, shoulder, narrowing = BODY_RINGS.T[..., None]
    ring = np.arange(len(BODY_RINGS))[:, None]
    up = jnp.where(ring == FLOOR, car.clearance, sill + rise * (top - SHOULDER - sill))
    up += SHOULDER * shoulder
    # The bulge follows height and not ring, so the arches are cut from an unbroken surface.
    height = jnp.clip((up - car.clearance) / (top - car.clearance), 0, 1)
    across = share * narrowing * (car.width / 2 - 0.2 * (height - 0.55) ** 2)
    bumper = jnp.exp(-(((up - car.clearance - 0.18) / 0.13) ** 2))
    setback = 0.07 * (1 - bumper) + 0.7 * np.minimum(1 - narrowing, 0.1) + 0.08 * (ring > RIM + 1)
    # The bed runs on under the cabin, which hides its front wall.
    sunk = car.bed * (ring > RIM) * (back > middle[1] + 0.01)
    level = jnp.select([ring < SILL, ring > RIM], [UNDERSIDE, -sunk], jnp.maximum(top - up, 0))
    spot = Spot[ArrayLike](float(Part.BODY), across, up - sunk, back - end * setback, level, corner)
    return _mirrored(spot, creases=(FLOOR, SILL - 1, SILL, RIM, RIM + 1))


def _cabin(car: Car[Array]) -> Mesh:
    # Rings: a skirt down to the bed's floor, the windows, the roof's edge and its crown.
    level = np.array([0, 0, 0.3, 0.6, 0.84, 0.93, 0.98, 1.01, 1.03])[:, None]
    narrowing = np.array([1, 1, 1, 1, 1, 0.975, 0.9, 0.6, 0.2])[:, None]
    skirt = np.arange(len(level))[:, None] == 0
    lean = 0.75 * level + 0.25 * level**2
    inset = np.array([0, 0, 0, 0, 0, 0.015, 0.06, 0.16, 0.25])[:, None]
    front = car.cabin_front + (car.roof_front - car.cabin_front) * lean + inset
    rear = car.cabin_rear + (car.roof_rear - car.cabin_rear) * lean - inset
    rounding = (0.3 * narrowing, 0.2 * narrowing)
    side = front + rounding[0] + (rear - front - sum(rounding)) * np.linspace(0, 1, 7)[1:-1]
    share, back = _plan(side, front, rear, rounding)
    half_width = car.width / 2 - 0.085 - 0.17 * lean
    corner = (1 - share) * half_width - jnp.minimum(back - front, rear - back)
    from_crown = (2 * back - front - rear) / (rear - front)
    roof = car.height - car.roof_camber * from_crown**2
    base = car.belt - 0.04
    up = base + (roof - base) * level - skirt * (car.bed + 0.05)
    across = share * narrowing * half_width
    spot = Spot[ArrayLike](float(Part.CABIN), across, up, back, level, corner)
    return _mirrored(spot, creases=(1,))


def _wheels(car: Car[Array]) -> Mesh:
    # The profile runs from the inner wall over the tread and the outer wall into a dished hub.
    inner_wall, rim = 0, 5
    radius = car.wheel * jnp.array([0.9, 1, 1, 0.95, 0.84, car.hub, car.hub - 0.05, 0.25])
    outward = np.array([-0.24, -0.21, -0.04, -0.008, 0.005, -0.005, -0.025, 0.0])
    up, back, outward = jnp.moveaxis(lathe(radius, outward, 28), -1, 0)
    sign = np.array([1, -1, 1, -1])[:, None, None]
    axle = jnp.repeat(jnp.array([car.front_axle, car.rear_axle]), 2)[:, None, None]
    rings = stack(sign * (car.width / 2 - 0.015 + outward), car.wheel + up, sign * back - axle)
    spot = Spot[ArrayLike](float(Part.WHEEL), 0.0, up, back, 0.0, 0.0)
    return loft(rings, spot, creases=(inner_wall, rim))


def _mirrors(car: Car[Array]) -> Mesh:
    across = np.array([1, -1]) * (car.width / 2 - 0.015)
    centres = stack(across, car.belt + 0.07, -car.cabin_front - 0.52)
    rings = centres[:, None, None] + sphere(12) * np.array([0.125, 0.07, 0.055])
    return loft(rings, Spot[ArrayLike](float(Part.MIRROR), 0.0, 0.0, 0.0, 0.0, 0.0))
