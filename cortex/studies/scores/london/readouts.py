"""Ways to read identity out of features with the help of templates: the poster's, and variants."""

from collections.abc import Callable, Iterator
from functools import cached_property, partial
from itertools import product
from typing import Literal, NamedTuple, Self

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, ArrayLike, Float
from pydantic import Field, model_validator

from cortex.model.arithmetic import correlation
from cortex.model.units import Rule, pooled_cosines
from cortex.settings import Levels, Positive, Settings
from cortex.studies.parts.pooling import Pooling, Population, median_width
from cortex.studies.parts.widths import ROUNDING

Scaling = Literal["raw", "standardised", "whitened"]
Vectors = Float[Array, "*axes feature"]
Templates = Float[Array, "object view feature"]


class Scaler:
    """The statistics of some `templates`, by which any features can be scaled."""

    def __init__(self, templates: Float[np.ndarray, "object view feature"]) -> None:
        self.templates = jnp.asarray(templates)
        self.mean, sd = self.templates.mean(axis=(0, 1)), self.templates.std(axis=(0, 1))
        # Features that never vary are dropped.
        self.gain = jnp.where(sd > ROUNDING * jnp.abs(self.mean), 1 / sd, 0)

    def __call__(self, features: Vectors, scaling: Scaling, shrinkage: float = 1.0) -> Vectors:
        if scaling == "raw":
            return jnp.asarray(features)
        standard = (features - self.mean) * self.gain
        if scaling == "standardised":
            return standard
        variances, components = self._principal_components
        floor = shrinkage * variances.mean()
        # Directions in which the templates do not vary keep their scale, and the others shrink.
        removed = 1 - jnp.sqrt(floor / (variances + floor))
        along = correlation.product("cf,...f->...c", components, standard)
        return standard - correlation.product("cf,...c->...f", components, removed * along)

    @cached_property
    def _principal_components(
        self,
    ) -> tuple[Float[Array, " component"], Float[Array, "component feature"]]:
        flat = self(self.templates, "standardised").reshape(-1, len(self.mean))
        _, lengths, components = jnp.linalg.svd(flat, full_matrices=False)
        return lengths**2 / len(flat), components


class Candidate(NamedTuple):
    """A readout with one value of each parameter. It maps features to a signature."""

    relative_sigma: float
    shrinkage: float
    scale: Callable[[Vectors], Vectors]
    units: Callable[[Vectors], Float[Array, "*axes unit"]]

    def __call__(self, features: Float[ArrayLike, "*axes feature"]) -> Float[Array, "*axes unit"]:
        return self.units(self.scale(jnp.asarray(features)))


class Readout(Settings):
    """From the features of a photograph to the signature by which it is matched with others.

    Attributes:
        scaling: `standardised` gives each feature mean 0 and SD 1 over the templates. `whitened`
            then also evens out the variances of the templates' principal components.
        shrinkages: What whitening adds to each component's variance, as a multiple of their mean.
        tuning: How a unit compares features with its template: by a `gaussian` of their distance,
            or by their normalised `dot_product`. With `none` the features are the signature.
        relative_sigmas: The Gaussian's width, in median distances between templates. None is the
            experiment's `relative_sigma`.
        rule: How the units of one object are pooled. `none` keeps every unit, and None follows
            the experiment's `pooling`.
        template_share: The share of the template objects that get units.
    """

    scaling: Scaling = "raw"
    shrinkages: Levels[Positive] = (0.1, 1.0, 10.0)
    tuning: Literal["none", "gaussian", "dot_product"] = "gaussian"
    relative_sigmas: Levels[Positive] | None = None
    rule: Literal["none", "mean", Rule] | None = None
    template_share: float = Field(1.0, gt=0, le=1)

    @model_validator(mode="after")
    def _rule_suits_tuning(self) -> Self:
        if self.tuning == "dot_product" and self.rule not in ("none", "max", "mean"):
            raise ValueError("tuning=dot_product needs rule=none, max or mean")
        if self.tuning == "gaussian" and self.rule == "mean":
            raise ValueError("rule=mean needs tuning=dot_product")
        return self

    @property
    def pools(self) -> bool:
        """Whether the signature has one number for each template object."""
        return "none" not in (self.tuning, self.rule)

    def candidates(
        self, stored: Scaler, shown: Scaler, pooling: Pooling, relative_sigma: float
    ) -> Iterator[Candidate]:
        """One for each width and shrinkage. Units are tuned to the templates of `stored`.

        Photographs are scaled by `shown`. Rendered templates have statistics of their own, since
        every one of them differs from every photograph in the same way.
        """
        shrinkages = self.shrinkages if self.scaling == "whitened" else (np.nan,)
        sigmas = (
            (self.relative_sigmas or (relative_sigma,)) if self.tuning == "gaussian" else (np.nan,)
        )
        n_objects = max(round(self.template_share * len(stored.templates)), 2)
        for shrinkage, sigma in product(shrinkages, sigmas):
            templates = stored(stored.templates[:n_objects], self.scaling, shrinkage)
            scale = partial(shown, scaling=self.scaling, shrinkage=shrinkage)
            yield Candidate(sigma, shrinkage, scale, self._units(templates, sigma, pooling))

    def _units(self, stored: Templates, sigma: float, pooling: Pooling) -> Callable[..., Array]:
        if self.tuning == "none":
            return lambda features: features
        if self.rule == "none":
            stored, pooling = stored.reshape(-1, 1, stored.shape[-1]), Pooling()
        elif self.rule is not None and self.rule != "mean":
            pooling = Pooling(over="viewpoint", rule=self.rule)
        if self.tuning == "dot_product":
            rule: Literal["max", "mean"] = "mean" if self.rule == "mean" else "max"
            return lambda features: pooled_cosines(stored, features, rule)
        views = np.asarray(stored)
        population = Population(views, median_width(views), pooling)
        return population.units(views.shape[-1], sigma).up_to_gain


WIDTHS = (0.125, 0.25, 0.5, 1.0, 2.0, 4.0)
# Each pooled variant has a twin without units, so that a gain from scaling is not put down to
# pooling.
READOUTS = {
    "standardised": Readout(scaling="standardised", tuning="none"),
    "whitened": Readout(scaling="whitened", tuning="none"),
    "s3": Readout(rule="none"),
    "c3": Readout(),
    "c3_half": Readout(template_share=0.5),
    "pca": Readout(rule="pca"),
    "chosen_width": Readout(relative_sigmas=WIDTHS),
    "dot_mean": Readout(tuning="dot_product", rule="mean"),
    "standardised_gaussian": Readout(scaling="standardised", relative_sigmas=WIDTHS),
    "standardised_dot_max": Readout(scaling="standardised", tuning="dot_product", rule="max"),
    "standardised_dot_mean": Readout(scaling="standardised", tuning="dot_product", rule="mean"),
    "whitened_dot_unpooled": Readout(scaling="whitened", tuning="dot_product", rule="none"),
    "whitened_dot_mean": Readout(scaling="whitened", tuning="dot_product", rule="mean"),
    "whitened_dot_mean_half": Readout(
        scaling="whitened", tuning="dot_product", rule="mean", template_share=0.5
    ),
}
