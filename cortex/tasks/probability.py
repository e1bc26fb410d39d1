"""The exact chance that a noisy target lies nearer to the studied pattern than a distractor.

Distances are squared and in units of the noise variance. Each case is one smooth integral over a
short range, taken by Gauss-Legendre quadrature to about 1e-5, and so differentiable throughout.
"""

import jax.numpy as jnp
import numpy as np
from jax import lax
from jax.scipy.special import ndtr
from jaxtyping import Array, Float

_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(40)
_NODES, _WEIGHTS = (_NODES + 1) / 2, _WEIGHTS / 2
# A Gaussian has no mass that float32 can see beyond this many standard deviations.
REACH = 6.0


def noise_on_both(
    n: Float[Array, ""], target: Float[Array, ""], distractor: Float[Array, ""]
) -> Float[Array, ""]:
    """P(X < Y) for non-central chi-squared X and Y, with n degrees of freedom each.

    Inverting the characteristic function of Y - X (Gil-Pelaez), with 2t = tan(a), gives

        1/2 + 1/pi int_0^{pi/2} cos(a)^(n-1) exp(-S sin(a)^2 / 2) sin(G sin(a) cos(a) / 2) / sin(a)

    where S is the sum of the two distances and G their gap.
    """
    total, gap = target + distractor, distractor - target
    spread = lax.stop_gradient(jnp.sqrt(n - 1 + total))
    certain = jnp.abs(gap) > 2 * REACH * jnp.sqrt(n + total)
    end = jnp.arcsin(jnp.minimum(REACH / spread, 1))
    sin, cos = jnp.sin(end * _NODES), jnp.cos(end * _NODES)
    log_cos = jnp.log1p(-jnp.minimum(sin**2, 1 - 1e-7)) / 2
    decay = jnp.exp((n - 1) * log_cos - total * sin**2 / 2)
    integral = end * jnp.sum(_WEIGHTS * decay * jnp.sin(gap * sin * cos / 2) / sin)
    return jnp.where(certain, gap > 0, jnp.clip(0.5 + integral / jnp.pi, 0, 1))


def noise_on_target(
    n: Float[Array, ""], target: Float[Array, ""], distractor: Float[Array, ""]
) -> Float[Array, ""]:
    """P(X < distractor) for a non-central chi-squared X with n degrees of freedom.

    The noise splits into one Gaussian along the target's offset and a chi-distributed length
    across it. We integrate over that length, written as the distractor's radius times sin(a).
    """
    offset, radius = jnp.sqrt(target + 1e-20), jnp.sqrt(distractor + 1e-20)

    def within(chord: Array) -> Array:
        return ndtr(chord - offset) - ndtr(-chord - offset)

    power = jnp.maximum(n - 2, 0)
    mode = jnp.sqrt(jnp.maximum(power, 1))

    def density(length: Array) -> Array:
        return jnp.exp(power * jnp.log(length / mode) - (length - mode) * (length + mode) / 2)

    low, high = jnp.maximum(mode - REACH, 0), mode + REACH
    mass = (high - low) * jnp.sum(_WEIGHTS * density(low + (high - low) * _NODES))
    start, end = lax.stop_gradient(jnp.arcsin(jnp.minimum(jnp.array([low, high]) / radius, 1)))
    angle = start + (end - start) * _NODES
    chord = radius * jnp.cos(angle)
    integrand = density(radius * jnp.sin(angle)) * within(chord) * chord
    integral = (end - start) * jnp.sum(_WEIGHTS * integrand) / mass
    return jnp.clip(jnp.where(n > 1, integral, within(radius)), 0, 1)
