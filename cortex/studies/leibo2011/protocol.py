"""The protocol that every experiment of Leibo, Mutch & Poggio (2011) shares."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Self

import jax
import numpy as np
import xarray as xr
from jaxtyping import Array, Bool, Float, Int, UInt8
from pydantic import Field, model_validator

from cortex.compiling import quick_jit
from cortex.encoders import Natural
from cortex.errors import UserError
from cortex.settings import TARGET, Levels
from cortex.stats.intervals import identity_counts, resample
from cortex.stimuli import ObjectClass, Scene
from cortex.studies.leibo2011.claims import CLAIMS
from cortex.studies.parts.object_study import ObjectStudy
from cortex.studies.parts.pooling import Population, Transformation, median_width
from cortex.studies.parts.renderings import Renderings
from cortex.studies.parts.transformations import (
    Angles,
    Strengths,
    magnitudes,
    step_names,
    transformed,
)
from cortex.studies.study import Defaults
from cortex.tasks import correlation_distance, same_different

EXAMPLES = 9
RADIUS_UNITS = {
    "viewpoint": "degrees",
    "illumination": "degrees",
    "expression": "percent of full strength",
}
# The settings that remove a class's other cues to identity, for the classes that have them.
SHAPE_ALONE = dict.fromkeys(("skin_tone", "skin_texture", "brows", "vertex_colours"), False)

Radii = Levels[Annotated[float, Field(gt=0, le=360)]]
Distances = Float[np.ndarray, "split test test step"]


@dataclass(frozen=True)
class Series:
    """The objects of one class at every step of one transformation."""

    renderings: Renderings
    identities: Float[np.ndarray, "object parameter"]
    over: Transformation
    steps: Float[np.ndarray, " step"]

    def scene(self, steps: Sequence[float] | np.ndarray) -> Scene:
        return transformed(self.renderings.objects, self.over, steps)

    @cached_property
    def features(self) -> Float[np.ndarray, "object step feature"]:
        return self.renderings.features(self.identities[:, None], self.scene(self.steps))

    @cached_property
    def studied(self) -> Float[np.ndarray, "object feature"]:
        """The features of the standard view, or with the lamp straight ahead."""
        return self.renderings.features(self.identities, self.scene([0]))

    def examples(self) -> tuple[UInt8[np.ndarray, "n row col"], Float[np.ndarray, " n"]]:
        """Different objects across the range of the transformation, and the step of each."""
        steps = self.steps[np.linspace(0, len(self.steps) - 1, EXAMPLES).round().astype(int)]
        objects = self.identities[np.arange(EXAMPLES) % len(self.identities)]
        return self.renderings.pictures(objects, self.scene(steps)), steps


class PosterStudy(ObjectStudy):
    """`n_objects` of each class, split `n_splits` times into templates and test objects.

    Attributes:
        views: The turns from the standard view, in degrees, that are stored and tested.
        lamps: The lamp elevations, in degrees, that are stored and tested.
        expression_strengths: The strengths of expression that are stored and tested, of which 1 is
            full.
        n_objects: How many objects of each class there are in all.
        n_templates: How many of those are templates in each split. The others are tested.
        n_splits: How many random splits there are.
        radii: The ranges of change that are scored, in degrees or in percent of an expression.
        relative_sigma: S3's tuning width, in median distances between templates.
    """

    claims = CLAIMS

    views: Angles = tuple(range(-175, 180, 5))
    lamps: Angles = tuple(-77.5 + 5 * step for step in range(32))
    expression_strengths: Strengths = (0.3, 0.6, 0.9)
    n_objects: int = Field(30, ge=4, le=300)
    n_templates: int = Field(10, ge=2)
    n_splits: int = Field(5, ge=2, le=100)
    radii: Radii = tuple(range(15, 195, 15))
    relative_sigma: float = Field(1.0, ge=1e-6, le=100)

    @classmethod
    def groups(cls, given: Defaults) -> Defaults:
        pooling = {} if cls.no_pooling else {"over": "viewpoint"}
        return {"stimulus": SHAPE_ALONE, "features": {TARGET: Natural}, "pooling": pooling}

    @model_validator(mode="after")
    def _something_to_test(self) -> Self:
        if not isinstance(self.stimulus, ObjectClass):
            return self
        if self.n_templates is None or self.n_objects < self.n_templates + 2:
            raise ValueError(
                f"n_objects ({self.n_objects}) must exceed n_templates ({self.n_templates}) by 2 "
                "or more, to leave a target and a distractor"
            )
        for name, steps in (("views", self.views), ("lamps", self.lamps)):
            if not any(0 < abs(step) <= self.radii[-1] for step in steps):
                raise ValueError(
                    f"{name} needs an angle other than 0 within the largest of the radii"
                )
        return self

    @property
    def usual_test(self) -> Transformation:
        """The transformation that is pooled over, or viewpoint if there is none."""
        return "viewpoint" if self.pooling.over == "none" else self.pooling.over

    def series(self, over: Transformation, objects: ObjectClass | None = None) -> Series:
        """This study's objects, or those of another class, under a transformation."""
        objects = objects or self.stimulus
        if over == "expression" and objects.expressions != self.stimulus.expressions:
            raise UserError(
                f"{type(objects).__name__} have no expressions to compare with those of faces. "
                "Choose pooling=viewpoint or pooling=illumination."
            )
        identities = objects.sample(self.rng("objects"), self.n_objects)
        renderings = Renderings(objects, self.encoder, self.cache)
        return Series(renderings, identities, over, np.array(self.steps(over)))

    @cached_property
    def splits(self) -> tuple[Int[np.ndarray, "split template"], Int[np.ndarray, "split test"]]:
        """Which objects are templates, and which are tested."""
        rng = self.rng("splits")
        order = np.array([rng.permutation(self.n_objects) for _ in range(self.n_splits)])
        return order[:, : self.n_templates], order[:, self.n_templates :]

    def among_tests(self, distances: Float[np.ndarray, "object object step"]) -> Distances:
        """Each split's part of the distances between all objects."""
        return np.array([distances[np.ix_(tests, tests)] for tests in self.splits[1]])

    def output_distances(self, test: Series) -> Distances:
        """Correlation distances in the output, from each studied image to each test image."""
        return self.among_tests(np.asarray(correlation_distance(test.studied, test.features)))

    def unit_distances(self, templates: Series, test: Series, pooled: bool = True) -> Distances:
        """The same in C3, or in S3. The tuning width comes from the split's templates alone."""
        distances = []
        for stored, tests in zip(*self.splits, strict=True):
            views = templates.features[stored]
            population = Population(views, median_width(views), self.pooling)
            layer = population if pooled else population.unpooled()
            distances.append(
                unit_correlations(
                    layer, self.relative_sigma, test.studied[tests], test.features[tests]
                )
            )
        return np.array(distances)

    def by_radius(self, distances: Distances, test: Series) -> xr.DataArray:
        """Each target's AUC over all steps within each radius that adds any."""
        radii, steps = np.array(self.radii), test.steps
        shown = magnitudes(test.over, steps) <= radii[:, None]
        if not (shown & (steps != 0)).any():
            raise UserError(f"No step of {test.over} lies within the largest of the radii.")
        useful = np.diff(np.sum(shown & (steps != 0), axis=1), prepend=0) > 0
        return _score(distances, shown[useful], steps, "radius", radii[useful])

    def by_step(
        self, distances: Distances, steps: Float[np.ndarray, " step"], dim: str
    ) -> xr.DataArray:
        """Each target's AUC at each single step but the studied one."""
        return _score(
            distances, np.eye(len(steps), dtype=bool)[steps != 0], steps, dim, steps[steps != 0]
        )

    def resampled(self, by_target: xr.DataArray) -> xr.DataArray:
        """The mean over splits and targets, in each resample of the target identities."""
        counts = identity_counts(self.rng("bootstrap"), self.n_objects)[:, self.splits[1]]
        return resample(by_target, xr.DataArray(counts, dims=("resample", "split", "test")))

    def crossed(
        self, rows: str, templates: dict[str, Series], columns: str, tests: dict[str, Series]
    ) -> xr.DataArray:
        """The output and C3 by radius, for each set of templates on each set of tests."""

        def column(test: Series) -> xr.DataArray:
            output = {self.features.output: self.by_radius(self.output_distances(test), test)}
            c3 = {
                k: self.by_radius(self.unit_distances(t, test), test) for k, t in templates.items()
            }
            return stack(rows, {k: stack("layer", output | {"c3": c3[k]}) for k in templates})

        return stack(columns, {name: column(test) for name, test in tests.items()}).transpose(
            rows, ...
        )


def pictured(dim: str, series: dict[str, Series]) -> xr.Dataset:
    """Example images of each series, and the step that each one shows."""
    examples = [one.examples() for one in series.values()]
    side = max(pictures.shape[-1] for pictures, _ in examples)
    names = [
        step_names(one.renderings.objects, one.over, steps)
        for one, (_, steps) in zip(series.values(), examples, strict=True)
    ]
    padded = [np.pad(p, ((0, 0), *[(0, side - p.shape[-1])] * 2)) for p, _ in examples]
    return xr.Dataset(
        {
            "examples": ((dim, "example", "row", "col"), np.array(padded)),
            "example_name": ((dim, "example"), np.array(names)),
            "example_step": ((dim, "example"), np.array([steps for _, steps in examples])),
        },
        {dim: list(series)},
    )


def over_splits(by_target: xr.DataArray, name: str = "auc", sd: str = "sd") -> xr.Dataset:
    """The mean AUC, and its SD over splits, which is the poster's error bar."""
    by_split = by_target.astype(float).mean("test")
    return xr.Dataset(
        {name: by_split.mean("split"), sd: by_split.std("split", ddof=1, skipna=False)}
    )


def stack(dim: str, arrays: dict[str, xr.DataArray]) -> xr.DataArray:
    """Join arrays along a new, labelled dimension."""
    return xr.concat(arrays.values(), dim, join="outer").assign_coords({dim: list(arrays)})


def _score(
    distances: Distances,
    shown: Bool[np.ndarray, "set step"],
    steps: Float[np.ndarray, " step"],
    dim: str,
    labels: Float[np.ndarray, " set"],
) -> xr.DataArray:
    scores = [_each_set(split, shown, steps == 0) for split in distances]
    return xr.DataArray(np.array(scores), {dim: labels}, ("split", dim, "test"))


_each_set = quick_jit(jax.vmap(same_different, (None, 0, None)))


@quick_jit
def unit_correlations(
    population: Population,
    sigma: float,
    studied: Float[Array, "test feature"],
    tested: Float[Array, "*tested feature"],
) -> Float[Array, "test *tested"]:
    """Correlation distances between the units' responses, which ignore each image's gain."""
    respond = population.units(studied.shape[-1], sigma).up_to_gain
    return correlation_distance(respond(studied), respond(tested))
