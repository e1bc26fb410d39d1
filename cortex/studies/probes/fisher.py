"""`+experiment=fisher`: how finely each layer resolves identity, viewpoint and lighting."""

from typing import Self

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
import pandas as pd
import xarray as xr
from jaxtyping import Array, Float, PyTree
from pydantic import Field, model_validator

from cortex.analysis import fisher
from cortex.model import HMAX, PooledUnits
from cortex.progress import track
from cortex.settings import Count
from cortex.stats.intervals import summarise
from cortex.stimuli.transforms import ORIENTATIONS
from cortex.store.explanation import Explanation
from cortex.store.pictures import eight_bit
from cortex.studies.parts.datasets import further_tables
from cortex.studies.parts.object_study import ObjectStudy
from cortex.studies.parts.observers import Noise, Sigma
from cortex.studies.parts.pooling import Population
from cortex.studies.parts.templates import THESIS_TEMPLATES, TemplateCount, Templates
from cortex.studies.probes import explanations
from cortex.studies.probes.fine_changes import MULTIPLES, RUNGS, Renders, Steps, changed_images
from cortex.studies.study import Defaults, Plates

SIGMAS = 0.01 * 2 ** (np.arange(65) / 8)
STABLE = 0.1
CONDITIONS = ["axis", "layer", "orientation"]


class Hierarchy(eqx.Module):
    """From an image to each layer's responses, as flat vectors."""

    model: HMAX
    units: PooledUnits

    def __call__(self, image: Float[Array, "row col"]) -> dict[str, Float[Array, " _unit"]]:
        c2 = self.model(image)
        return {
            "pixels": image.ravel(),
            "c1": jnp.concatenate([band.ravel() for band in self.model.c1(image)]),
            "c2": c2,
            "tuned": self.units.units(c2),
            "pooled": self.units(c2),
        }


class Fisher(ObjectStudy):
    """Fisher information and thresholds

    The smallest change that an ideal observer of each layer detects, predicted from the layer's
    slopes and checked in trials on rendered changes.

    Attributes:
        n_templates: How many objects the units are tuned to.
        n_objects: How many new objects the information is averaged over.
        n_afferents: How many features each tuned unit takes as its input.
        sigma: The tuned units' width.
        noise: The SD of the noise on each unit of every layer.
        step: How far the central difference reaches in `identity` (percent of a morph line),
            `viewpoint` and `lighting` (degrees).
        n_renders: How many jittered renderings are averaged into each image.
        n_trials: How many trials the ideal observer does for each object and offset.
    """

    needs = ("gradients in forward mode",)

    n_templates: TemplateCount = THESIS_TEMPLATES
    n_objects: int = Field(10, ge=2, le=200)
    # The thesis's expert. The same noise goes on every layer.
    n_afferents: Count = 160
    sigma: Sigma = 0.1
    noise: Noise = 0.1
    step: Steps = Steps()
    n_renders: Renders = 16
    n_trials: int = Field(500, ge=100, le=100_000)

    @classmethod
    def groups(cls, given: Defaults) -> Defaults:
        # On black, C1 jumps when the outline enters an empty window. See docs/fisher.md.
        return {"stimulus": {"background": 0.1}}

    @model_validator(mode="after")
    def _afferents_exist(self) -> Self:
        self.check_afferents("n_afferents", self.n_afferents)
        return self

    @property
    def layers(self) -> list[str]:
        return ["pixels", "c1", "c2", "tuned", *["pooled"] * (self.pooling.over != "none")]

    def changed(self, index: int) -> Float[np.ndarray, "axis multiple row col"]:
        """One test object, upright, at every offset along every axis."""
        lines = self.identities("test", 2 * self.n_objects).reshape(self.n_objects, 2, -1)
        return changed_images(self.stimulus, lines[index], self.step, self.n_renders, self.cache)

    def run(self) -> xr.Dataset:
        population, steps = Templates(self, self.n_templates).population, self.step.model_dump()
        hierarchy = Hierarchy(self.model, population.units(self.n_afferents, self.sigma))
        objects = track(range(self.n_objects), self.n_objects, "objects")
        by_object = xr.concat([self._measure(hierarchy, index) for index in objects], "object")
        by_object["offset"] = xr.DataArray(list(steps.values()), dims="axis") * by_object["rung"]

        # Narrow units can be silent for inverted objects to within rounding.
        both = self.bootstrap(by_object["information"], "object").clip(min=1e-30)
        information, halved = (both.sel(fraction=share, drop=True) for share in (1, 0.5))
        # Information is averaged over objects, so d' is averaged as its square.
        squares = xr.apply_ufunc(fisher.d_prime, by_object["accuracy"], self.n_trials) ** 2
        sensitivity = self.bootstrap(squares, "object") ** 0.5
        simulated = xr.apply_ufunc(
            fisher.measured_threshold,
            by_object["offset"],
            sensitivity.isel(resample=0),
            input_core_dims=[["rung"], ["rung"]],
        )
        by_sigma = self.bootstrap(self._by_sigma(population, by_object), "object")
        best = by_sigma.idxmax("sigma").where(by_sigma.max("sigma") > 0)
        results = xr.merge(
            [
                summarise(information**-0.5, "threshold", "ci"),
                summarise(information, "information"),
                summarise(sensitivity, "d_prime"),
                summarise(by_sigma, "by_sigma"),
                summarise(best, "best_sigma"),
            ]
        ).assign(
            simulated=simulated,
            step_change=(halved / information - 1).isel(resample=0),
            offset=by_object["offset"],
            object_information=by_object["information"].sel(fraction=1, drop=True),
            object_accuracy=by_object["accuracy"],
        )
        widths = results[["best_sigma", "best_sigma_low", "best_sigma_high"]].to_dataframe()
        return results.assign(self._examples()).assign_attrs(
            population.widths.describe(
                _summary(results["step_change"]), {"sigma": (self.n_afferents, self.sigma)}
            ),
            sigma=self.sigma,
            tables=further_tables({"The most informative sigma": widths}),
        )

    def explain(self, results: xr.Dataset) -> Explanation:
        return explanations.fisher(self, results)

    @staticmethod
    def draw(results: xr.Dataset) -> Plates:
        from cortex.studies.probes.fisher_figures import figures

        return figures(results)

    def table(self, results: xr.Dataset) -> pd.DataFrame:
        columns = ["threshold", "ci_low", "ci_high", "simulated", "information", "step_change"]
        return results[columns].to_dataframe(CONDITIONS)

    def _measure(self, hierarchy: Hierarchy, index: int) -> xr.Dataset:
        """One object's information at the step and at half of it, and its trials at each rung."""
        upright, rng = self.changed(index), self.rng(f"trials {index}")
        lines = [
            (dict(zip(step * MULTIPLES, np.rot90(images, turns, (1, 2)), strict=True)), step)
            for images, (_, step) in zip(upright, self.step, strict=True)
            for turns in (0, 2)
        ]
        linear = [
            fisher.propagate(hierarchy, *fisher.central_difference(line.__getitem__, share * step))
            for line, step in lines
            for share in (1, 0.5)
        ]
        shown = [
            _respond(hierarchy, line[step * rung]) for line, step in lines for rung in (0, *RUNGS)
        ]
        (standard, slopes), real = _stacked(linear), _stacked(shown)
        information = [fisher.information(slopes[name], self.noise) for name in self.layers]
        accuracy = [
            fisher.ideal_observer(rng, r[:, :, :1], r[:, :, 1:], self.noise, self.n_trials)
            for r in (real[name] for name in self.layers)
        ]
        dims = ("axis", "orientation")
        return xr.Dataset(
            {
                "information": (("layer", *dims, "fraction"), np.array(information, float)),
                "accuracy": (("layer", *dims, "rung"), np.array(accuracy)),
                "c2": ((*dims, "feature"), standard["c2"][:, :, 0]),
                "c2_slope": ((*dims, "feature"), slopes["c2"][:, :, 0]),
            },
            {
                "layer": self.layers,
                "axis": list(Steps.model_fields),
                "orientation": ORIENTATIONS,
                "fraction": [1, 0.5],
                "rung": RUNGS,
            },
        )

    def _by_sigma(self, population: Population, by_object: xr.Dataset) -> xr.DataArray:
        """The top layer's information at every tuning width."""
        c2, slope = by_object["c2"], by_object["c2_slope"]
        values = _top_information(population, self.n_afferents, c2.values, slope.values, self.noise)
        coords = {"sigma": SIGMAS, **c2.coords}
        return xr.DataArray(np.asarray(values, float), coords, ("sigma", *c2.dims[:-1]))

    def _examples(self) -> dict[str, tuple[tuple[str, ...], np.ndarray]]:
        """The first object at each rung, and its slope along each axis, to show."""
        images = self.changed(0)
        slopes = [
            fisher.central_difference(dict(zip(MULTIPLES, line, strict=True)).__getitem__, 1)[1]
            for line in images
        ]
        return {
            "examples": (("axis", "rung", "row", "col"), eight_bit(images[:, MULTIPLES > 0])),
            "example_slope": (("axis", "row", "col"), np.array(slopes)),
        }


def _summary(step_change: xr.DataArray) -> str:
    stable = int((abs(step_change) < STABLE).sum())
    return (
        "Thresholds at d' = 1, in percent of a morph line or in degrees, with 95% intervals over "
        f"identities. Halving the step changes the information by under {STABLE:.0%} in {stable} "
        f"of {step_change.size} conditions, and by {float(abs(step_change).max()):.1%} at most."
    )


def _stacked(items: list[PyTree[Array]]) -> PyTree[np.ndarray]:
    """Results in the order of axis, orientation and one more dimension, as arrays of that shape."""
    shape = len(Steps.model_fields), len(ORIENTATIONS), -1
    return jax.tree.map(lambda *rows: np.reshape(rows, (*shape, rows[0].size)), *items)


_respond = jax.jit(Hierarchy.__call__)


@jax.jit
def _top_information(
    population: Population,
    n_afferents: int,
    c2: Float[Array, "*axes feature"],
    slope: Float[Array, "*axes feature"],
    noise: float,
) -> Float[Array, "sigma *axes"]:
    def at(sigma: Float[Array, ""]) -> Float[Array | np.ndarray, "*axes"]:
        _, slopes = fisher.propagate(population.units(n_afferents, sigma), c2, slope)
        return fisher.information(slopes, noise)

    return jax.lax.map(at, SIGMAS)
