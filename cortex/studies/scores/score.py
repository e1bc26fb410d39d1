"""`+experiment=score dataset=NAME`: any model against real brains, behaviour and photographs."""

from collections.abc import Iterator
from functools import cached_property, partial
from pathlib import Path
from typing import Self

import jax
import numpy as np
import pandas as pd
import xarray as xr
from jaxtyping import Array, Float
from pydantic import Field, model_validator

from cortex.encoders import Pixels, represent
from cortex.encoders.encoder import Examples
from cortex.encoders.representation import layout_of
from cortex.errors import UserError
from cortex.settings import TARGET, OneOrMore, import_named, unchecked
from cortex.stimuli import Faces, StimulusSet
from cortex.stimuli.stimulus import Photographs
from cortex.store.explanation import Explanation
from cortex.store.features import widths
from cortex.studies.parts.object_study import ObjectStudy
from cortex.studies.parts.pooling import Population, median_width
from cortex.studies.parts.transformations import Angles, transformed
from cortex.studies.scores.dataset import POOLED_LAYERS, Dataset, options
from cortex.studies.scores.words import explanation
from cortex.studies.study import Defaults, Plates
from cortex.tables import first_few

COLUMNS = ["score", "ci_low", "ci_high", "ceiling_low", "ceiling_high"]
MAX_VALUES, MAX_TEMPLATE_IMAGES = 500_000_000, 10_000


class Score(ObjectStudy):
    """A model against measurements

    Attributes:
        dataset: What to score against: an option such as `Objects92()`, or its name.
        layers: Those to score, or None for all. Pixels are always scored. With any pooling there
            are two more: `s3` is tuned to each stored image, and `c3` pools over each template.
        stimulus: The 3-D class that templates and learned features come from, unless the data set
            has its own.
        n_templates: How many objects of that class are stored.
        views: The turns, in degrees, that they are stored at under `pooling=viewpoint`.
        relative_sigma: The tuning width of `s3`, in median distances between stored images.
    """

    dataset: Dataset
    layers: OneOrMore[str] | None = None
    views: Angles = tuple(range(-90, 91, 30))
    n_templates: int = Field(30, ge=3)
    relative_sigma: float = Field(1.0, ge=0.05, le=10)

    @classmethod
    def completed(cls, given: Defaults) -> Defaults:
        dataset, known = given.get("dataset"), options()
        if isinstance(dataset, str) and dataset in known:
            given = given | {"dataset": {TARGET: known[dataset]}}
        elif not isinstance(unchecked(dataset), Dataset):
            problem = f"There is no data set {dataset}. " if isinstance(dataset, str) else ""
            raise ValueError(f"{problem}Give dataset=NAME, with one of {', '.join(known)}")
        if isinstance(unchecked(given.get("stimulus")), Photographs | StimulusSet):
            raise ValueError(
                "the data set brings its own images, so drop the stimulus. For yours, give "
                "dataset=rdm dataset.images=FOLDER"
            )
        return super().completed(given)

    @classmethod
    def groups(cls, given: Defaults) -> Defaults:
        own = unchecked(given["dataset"]).groups
        return own | {"stimulus": {"yaw": 0.0} | own.get("stimulus", {})}

    @model_validator(mode="after")
    def _has_meaning(self) -> Self:
        if unknown := [name for name in self.layers or () if name not in self._every_layer]:
            hint = ", or add pooling=viewpoint" if unknown[0] in POOLED_LAYERS else ""
            raise ValueError(
                f"there is no layer {unknown[0]}. Choose from {', '.join(self._every_layer)}{hint}"
            )
        shared = {*POOLED_LAYERS} & {*self.features.layers} & {*self.scored_layers}
        if self.is_pooled and shared:
            raise ValueError(
                f"both the features and the pooled units have a layer {min(shared)}. Give "
                "pooling=none, or leave it out of layers"
            )
        if self.n_templates * len(self.steps(self.pooling.over)) > MAX_TEMPLATE_IMAGES:
            raise ValueError(f"the templates' images exceed the limit of {MAX_TEMPLATE_IMAGES:,}")
        for name in () if self.is_pooled else self.dataset.pooled_only:
            if getattr(self, name) != Score.model_fields[name].default:
                raise ValueError(f"nothing is pooled, so drop {name}, or add pooling=viewpoint")
        if not self.dataset.uses_stimulus(self):
            usual = Faces(**self.groups({"dataset": self.dataset})["stimulus"])
            if self.stimulus.as_config() != usual.as_config():
                raise ValueError(
                    f"{self.dataset.name} brings its own images, and here nothing is rendered, so "
                    "drop the stimulus settings. Those of the images begin with dataset"
                )
        return self

    def check_size(self, name: str, stimulus: object) -> None:
        if self.dataset.uses_stimulus(self):
            super().check_size(name, self.stimulus)

    @property
    def is_pooled(self) -> bool:
        return self.pooling.over != "none"

    @property
    def _every_layer(self) -> tuple[str, ...]:
        pooled = POOLED_LAYERS if self.is_pooled else ()
        return tuple(dict.fromkeys(["pixels", *self.features.layers, *pooled]))

    @property
    def scored_layers(self) -> list[str]:
        """The layers to score, from the pixels upward."""
        chosen = {"pixels", *(self.layers or self._every_layer)}
        return [name for name in self._every_layer if name in chosen]

    @property
    def pooled_layers(self) -> list[str]:
        """Those of the `scored_layers` that lie above the features. A network may have an `s3`."""
        return [name for name in self.scored_layers if self.is_pooled and name in POOLED_LAYERS]

    @cached_property
    def folder(self) -> Path:
        """The top folder of a public data set, which is downloaded if need be."""
        assert self.dataset.source
        return self.dataset.source.folder(self.dataset.path, self.cache_dir)

    def training_images(self) -> Examples:
        return self.dataset.training_images(self)

    def rendered_templates(self) -> Population:
        """`n_templates` objects of the 3-D class, at every step of the pooling."""
        scene = transformed(self.stimulus, self.pooling.over, self.steps(self.pooling.over))
        identities = self.identities("templates", self.n_templates)[:, None]
        stored = self.renderings.features(identities, scene)
        return Population(stored, median_width(stored), self.pooling)

    @cached_property
    def _templates(self) -> Population:
        return self.dataset.templates(self)

    def responses(
        self, images: StimulusSet, up_to_gain: bool = True
    ) -> Iterator[tuple[str, Float[np.ndarray, "image unit"]]]:
        """Each of the `scored_layers` by name, with its responses to images of one shape.

        `up_to_gain` scales each image's `s3` to a peak of 1. A correlation ignores that, and it
        keeps an image that is far from every template from underflowing.
        """
        for shape in set(images.without_faults().shapes):
            if problem := self.features.shape_problem(shape):
                raise UserError(f"At this dataset.size {problem}.")
        # The grey image as it is, so that every model stands beside the same baseline.
        baseline = self.features if isinstance(self.features, Pixels) else Pixels(size=None)
        output, pooled = self.features.output, self.pooled_layers
        own = [name for name in self.scored_layers[1:] if name not in pooled]
        needed = [name for name in self.features.layers if name in own + [output] * bool(pooled)]
        sizes = [layout_of(baseline, images, ["pixels"])]
        sizes += [layout_of(self.encoder, images, needed)] if needed else []
        if (values := len(images) * sum(sum(widths(one).values()) for one in sizes)) > MAX_VALUES:
            raise UserError(
                f"These layers have {values:,} values in all, and the limit is {MAX_VALUES:,}. Use "
                f"layers={output}, or a smaller dataset.size."
            )
        yield "pixels", represent(baseline, images, description=None)["pixels"].values
        if needed:
            found = represent(self.encoder, images, needed, self.cache)
            yield from ((name, found[name].values) for name in own)
        for name in pooled:
            population = self._templates.unpooled() if name == "s3" else self._templates
            above = _respond(population, self.relative_sigma, found[output].values, up_to_gain)
            yield name, np.asarray(above)

    def run(self) -> xr.Dataset:
        results, source = self.dataset.scores(self), self.dataset.source
        notes = [results.attrs.get("summary", "")]
        if source and self.dataset.path and (altered := source.altered(self.folder)):
            notes.append(f"Your copy is not the published one: {first_few(altered, 1)} changed.")
        notes += [source.credit] if source else []
        return results.assign_attrs(
            summary=" ".join(notes).strip(),
            dataset=self.dataset.name,
            observed=" ".join(self.dataset.observed),
        )

    def table(self, results: xr.Dataset) -> pd.DataFrame:
        return results[COLUMNS].to_dataframe(["measure", "layer"])[COLUMNS].dropna(subset="score")

    def explain(self, results: xr.Dataset) -> Explanation:
        return explanation(self, results)

    @staticmethod
    def draw(results: xr.Dataset) -> Plates:
        from cortex.studies.scores.figures import scores_plate

        yield scores_plate(results)
        # Only our own options are looked up, since the results may be anybody's.
        if ours := options().get(results.attrs["dataset"]):
            yield from import_named(ours).draw(results)


@partial(jax.jit, static_argnames="up_to_gain")
def _respond(
    population: Population, sigma: float, features: Float[Array, "image feature"], up_to_gain: bool
) -> Float[Array, "image unit"]:
    units = population.units(features.shape[-1], sigma)
    return units.up_to_gain(features) if up_to_gain else units(features)
