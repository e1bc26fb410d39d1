"""Units above C2: tuned to one stored view, or pooled over the views of one object."""

from typing import Literal, Self, get_args

import equinox as eqx
import jax
import jax.numpy as jnp
from jaxtyping import Array, ArrayLike, Float, Int, Shaped

from cortex.model.arithmetic.correlation import product
from cortex.model.arithmetic.ranking import largest

Rule = Literal["max", "least_squares", "pca"]
# Singular values are known to this share of the largest, in single precision.
RESOLUTION = 1e-5


class TunedUnits(eqx.Module):
    """Each answers most to one remembered C2 vector: the thesis's VTUs and the poster's S3.

    Attributes:
        centres: The vector that each unit remembers.
        afferents: Which features each unit listens to, as a mask or as weights.
        sigma: The width of the Gaussian tuning.

    Examples:
        >>> units = TunedUnits.tune(jnp.array([[0.9, 0.5, 0.1]]), n_afferents=2, sigma=0.1)
        >>> round(float(units(jnp.array([0.9, 0.4, 0.7]))[0]), 4)  # exp(-1/2)
        0.6065
    """

    centres: Float[Array, "unit feature"]
    afferents: Shaped[Array, "unit feature"]
    sigma: Float[Array, ""]

    @classmethod
    def tune(
        cls,
        centres: Float[ArrayLike, "unit feature"],
        n_afferents: Int[ArrayLike, ""],
        sigma: Float[ArrayLike, ""],
        baseline: Float[ArrayLike, " #feature"] | None = None,
    ) -> Self:
        """Each unit listens to the `n_afferents` C2 units most active for its own image.

        With a `baseline`, it listens to those that its image moves furthest from that, either way.
        The templates' mean there keeps out features that are alike for every image.
        """
        centres = jnp.asarray(centres)
        if isinstance(n_afferents, int) and n_afferents >= centres.shape[-1]:
            return cls(centres, jnp.isfinite(centres), jnp.asarray(sigma))
        activity = centres if baseline is None else jnp.abs(centres - baseline)
        return cls(centres, largest(activity, n_afferents), jnp.asarray(sigma))

    def squared_distance(self, c2: Float[Array, "*axes feature"]) -> Float[Array, "*axes unit"]:
        """Summed over afferents and not divided by their number, so more of them tune sharper."""
        # Expanded into matrix products; measuring from the mean keeps them from cancelling.
        mean = self.centres.mean(axis=0)
        x, c = c2 - mean, self.centres - mean
        spec = "uf,...f->...u"
        expanded = product(spec, self.afferents, x**2) - 2 * product(spec, self.afferents * c, x)
        return jnp.maximum(expanded + jnp.sum(self.afferents * c**2, axis=-1), 0)

    def log_response(self, c2: Float[Array, "*axes feature"]) -> Float[Array, "*axes unit"]:
        """The log of the response, which narrow tuning cannot underflow."""
        return -self.squared_distance(c2) / (2 * self.sigma**2)

    def __call__(self, c2: Float[Array, "*axes feature"]) -> Float[Array, "*axes unit"]:
        return jnp.exp(self.log_response(c2))


class PooledUnits(eqx.Module):
    """One unit per object, over the units tuned to its views: Rosen's VIUs, Leibo's C3.

    With neither `weights` nor `components` it is their max. With one view per object, the weighted
    sum and the max are just the tuned units.

    Attributes:
        units: The tuned units, object by object.
        weights: If given, an object's unit is the sum of its tuned units under these weights.
        n_views: How many tuned units each object has.
        components: If given, it is the sum of their squared projections on these.
    """

    units: TunedUnits
    weights: Float[Array, "object view"] | None
    n_views: int = eqx.field(static=True)
    components: Float[Array, "object component view"] | None = None

    @classmethod
    def tune(
        cls,
        templates: Float[ArrayLike, "object view feature"],
        n_afferents: Int[ArrayLike, ""],
        sigma: Float[ArrayLike, ""],
        rule: Rule = "max",
        ridge: Float[ArrayLike, ""] = 0.0,
        n_components: int | None = None,
        baseline: Float[ArrayLike, " #feature"] | None = None,
    ) -> Self:
        """`least_squares` solves (A + ridge I) b = 1, so a unit gives 1 for each stored view.

        `pca` keeps the first `n_components` principal components of A's rows, or all of them.
        """
        if rule not in get_args(Rule):
            raise ValueError(f"rule must be one of {get_args(Rule)}, not {rule!r}.")
        templates = jnp.asarray(templates)
        _, n_views, n_features = templates.shape
        units = TunedUnits.tune(templates.reshape(-1, n_features), n_afferents, sigma, baseline)
        if rule == "max":
            return cls(units, None, n_views)
        matrices = view_responses(templates, n_afferents, sigma, baseline)
        if rule == "pca":
            return cls(units, None, n_views, principal_components(matrices, n_components, ridge))
        # The pseudo-inverse stays finite when two views look the same.
        inverses = jnp.linalg.pinv(matrices + ridge * jnp.eye(n_views), rtol=RESOLUTION)
        return cls(units, inverses.sum(axis=-1), n_views)

    def __call__(self, c2: Float[Array, "*axes feature"]) -> Float[Array, "*axes object"]:
        return self._pool(self.units(c2))

    def up_to_gain(self, c2: Float[Array, "*axes feature"]) -> Float[Array, "*axes object"]:
        """The response with the most active tuned unit scaled to 1, which cannot underflow."""
        log = self.units.log_response(c2)
        return self._pool(jnp.exp(log - log.max(axis=-1, keepdims=True)))

    def squared_projections(
        self, responses: Float[Array, "*axes unit"]
    ) -> Float[Array, "*axes object component"]:
        """The stage between the tuned units' `responses` and their sum, under the `pca` rule.

        If reflection permutes an object's tuned units, each component is even or odd under it, so
        its square is the same for an image and its mirror image (Leibo et al. 2017).
        """
        if self.components is None:
            raise ValueError('Only units tuned with rule="pca" have projections.')
        return product("ocv,...ov->...oc", self.components, self._by_view(responses)) ** 2

    def _by_view(self, responses: Float[Array, "*axes unit"]) -> Float[Array, "*axes object view"]:
        return responses.reshape(*responses.shape[:-1], -1, self.n_views)

    def _pool(self, responses: Float[Array, "*axes unit"]) -> Float[Array, "*axes object"]:
        if self.components is not None:
            return self.squared_projections(responses).sum(axis=-1)
        by_view = self._by_view(responses)
        return by_view.max(axis=-1) if self.weights is None else (by_view * self.weights).sum(-1)


def pooled_cosines(
    templates: Float[Array, "object view feature"],
    c2: Float[Array, "*axes feature"],
    rule: Literal["max", "mean"],
) -> Float[Array, "*axes object"]:
    """Normalised dot products with each object's views, pooled. They need no tuning width.

    Examples:
        >>> pooled_cosines(jnp.array([[[2.0, 0], [0, 3]]]), jnp.array([5.0, 0]), "mean").tolist()
        [0.5]
    """

    def direction(vectors: Float[Array, "*axes feature"]) -> Float[Array, "*axes feature"]:
        length = jnp.linalg.norm(vectors, axis=-1, keepdims=True)
        return vectors / jnp.where(length > 0, length, 1)

    cosines = product("ovf,...f->...ov", direction(templates), direction(c2))
    return cosines.max(axis=-1) if rule == "max" else cosines.mean(axis=-1)


def view_responses(
    templates: Float[Array, "object view feature"],
    n_afferents: Int[ArrayLike, ""],
    sigma: Float[ArrayLike, ""],
    baseline: Float[ArrayLike, " #feature"] | None = None,
) -> Float[Array, "object shown_view tuned_view"]:
    """Rosen's matrix A for each object: how its own tuned units respond to its stored views."""

    def respond(views: Float[Array, "view feature"]) -> Float[Array, "shown_view tuned_view"]:
        return TunedUnits.tune(views, n_afferents, sigma, baseline)(views)

    return jax.vmap(respond)(templates)


def principal_components(
    matrices: Float[Array, "object shown_view tuned_view"],
    n_components: int | None,
    ridge: Float[ArrayLike, ""],
) -> Float[Array, "object component tuned_view"]:
    """The directions in which each object's views drive its tuned units, strongest first.

    They are uncentred, as Oja's rule finds them, and divided by the root of their singular value
    plus `ridge`, as in kernel PCA. Without that the squares on all of them would sum to a plain
    norm; with it they sum to the share of an image that the views span. Those left out are zero.
    """
    _, strength, directions = jnp.linalg.svd(matrices, full_matrices=False)
    resolution = RESOLUTION * strength[:, :1]
    # Components of equal strength have no order, so a cut among them keeps them all.
    weakest = strength[:, :n_components][:, -1:]
    kept = (strength > resolution) & (strength >= weakest - resolution)
    scale = jnp.where(kept, jax.lax.rsqrt(jnp.where(kept, strength, 1) + ridge), 0)
    return scale[..., None] * directions
