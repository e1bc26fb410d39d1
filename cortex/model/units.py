"""Units above C2: tuned to one stored view, or pooled over the views of one object."""

from typing import Literal, Self

import equinox as eqx
import jax
import jax.numpy as jnp
from jaxtyping import Array, ArrayLike, Bool, Float, Int

from cortex.model.correlation import product

Rule = Literal["max", "least_squares"]


class TunedUnits(eqx.Module):
    """Each answers most to one remembered C2 vector: the thesis's VTUs and the poster's S3.

    >>> units = TunedUnits.tune(jnp.array([[0.9, 0.5, 0.1]]), n_afferents=2, sigma=0.1)
    >>> round(float(units(jnp.array([0.9, 0.4, 0.7]))[0]), 4)  # exp(-1/2)
    0.6065
    """

    centres: Float[Array, "unit feature"]
    afferents: Bool[Array, "unit feature"]
    sigma: Float[Array, ""]

    @classmethod
    def tune(
        cls,
        centres: Float[ArrayLike, "unit feature"],
        n_afferents: Int[ArrayLike, ""],
        sigma: Float[ArrayLike, ""],
    ) -> Self:
        """Each unit listens to the `n_afferents` C2 units most active for its own image."""
        centres = jnp.asarray(centres)
        if isinstance(n_afferents, int) and n_afferents >= centres.shape[-1]:
            # Sorting thousands of features would take far longer than using the units.
            return cls(centres, jnp.isfinite(centres), jnp.asarray(sigma))
        rank = jnp.argsort(jnp.argsort(-centres, axis=-1), axis=-1)
        return cls(centres, rank < n_afferents, jnp.asarray(sigma))

    def squared_distance(self, c2: Float[Array, "*axes feature"]) -> Float[Array, "*axes unit"]:
        """Summed over afferents and not divided by their number, so more of them tune sharper."""
        # Expanded into matrix products; measuring from the mean keeps them from cancelling.
        mean = self.centres.mean(axis=0)
        x, w = c2 - mean, jnp.where(self.afferents, self.centres - mean, 0)
        spec = "uf,...f->...u"
        expanded = product(spec, self.afferents, x**2) - 2 * product(spec, w, x)
        return jnp.maximum(expanded + jnp.sum(w**2, axis=-1), 0)

    def log_response(self, c2: Float[Array, "*axes feature"]) -> Float[Array, "*axes unit"]:
        """The log of the response, which narrow tuning cannot underflow."""
        return -self.squared_distance(c2) / (2 * self.sigma**2)

    def __call__(self, c2: Float[Array, "*axes feature"]) -> Float[Array, "*axes unit"]:
        return jnp.exp(self.log_response(c2))


class PooledUnits(eqx.Module):
    """One unit per object, over the units tuned to its views: Rosen's VIUs, Leibo's C3.

    With `weights` it is their weighted sum, and without, their max. With one view per object, both
    are just the tuned units.
    """

    units: TunedUnits
    weights: Float[Array, "object view"] | None
    n_views: int = eqx.field(static=True)

    @classmethod
    def tune(
        cls,
        templates: Float[ArrayLike, "object view feature"],
        n_afferents: Int[ArrayLike, ""],
        sigma: Float[ArrayLike, ""],
        rule: Rule = "max",
        ridge: Float[ArrayLike, ""] = 0.0,
    ) -> Self:
        """`least_squares` solves (A + ridge I) b = 1, so a unit gives 1 for each stored view."""
        templates = jnp.asarray(templates)
        _, n_views, n_features = templates.shape
        units = TunedUnits.tune(templates.reshape(-1, n_features), n_afferents, sigma)
        if rule == "max":
            return cls(units, None, n_views)
        matrices = view_responses(templates, n_afferents, sigma) + ridge * jnp.eye(n_views)
        # The pseudo-inverse stays finite when two views look the same.
        return cls(units, jnp.linalg.pinv(matrices, rtol=1e-5).sum(axis=-1), n_views)

    def __call__(self, c2: Float[Array, "*axes feature"]) -> Float[Array, "*axes object"]:
        return self._pool(self.units(c2))

    def up_to_gain(self, c2: Float[Array, "*axes feature"]) -> Float[Array, "*axes object"]:
        """The response over that of the most active tuned unit, which cannot underflow."""
        log = self.units.log_response(c2)
        return self._pool(jnp.exp(log - log.max(axis=-1, keepdims=True)))

    def _pool(self, responses: Float[Array, "*axes unit"]) -> Float[Array, "*axes object"]:
        by_view = responses.reshape(*responses.shape[:-1], -1, self.n_views)
        return by_view.max(axis=-1) if self.weights is None else (by_view * self.weights).sum(-1)


def view_responses(
    templates: Float[Array, "object view feature"],
    n_afferents: Int[ArrayLike, ""],
    sigma: Float[ArrayLike, ""],
) -> Float[Array, "object shown_view tuned_view"]:
    """Rosen's matrix A for each object: how its own tuned units respond to its stored views."""
    return jax.vmap(lambda views: TunedUnits.tune(views, n_afferents, sigma)(views))(templates)
