"""`+experiment=rsa`: how unlike every two images are, layer by layer."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from pydantic import Field

from cortex.analysis.rsa import Metric, dissimilarity
from cortex.encoders import represent
from cortex.encoders.representation import layout_of
from cortex.errors import UserError
from cortex.settings import Levels
from cortex.stimuli import ObjectClass, StimulusSet
from cortex.store.explanation import Explanation
from cortex.store.exports import write_rdms
from cortex.store.features import widths
from cortex.studies.parts.datasets import evenly, with_examples
from cortex.studies.parts.transformations import Degrees, transformed
from cortex.studies.study import Defaults, Plates, Study
from cortex.studies.tools import explanations
from cortex.studies.tools.layers import Layers

MAX_IMAGES = 10_000
MAX_VALUES = 500_000_000
EXAMPLES = 10
LAYERS_IN_A_FIGURE = 3


class Rsa(Study):
    """Representational dissimilarity

    How unlike every two images are, at each layer. The images are a folder's, or views of a 3-D
    class.

    Attributes:
        layers: The layers to compare images at. By default they are all of the encoder's.
        metric: `correlation` is one minus Pearson's r, and `euclidean` the squared distance over
            the number of units.
        n_objects: With a 3-D class, how many objects are drawn.
        views: With a 3-D class, each object's turns from the standard view, in degrees.
    """

    no_pooling = "rsa stops at the features, below the pooled units"
    rendered_only = ("n_objects", "views")

    layers: Layers
    metric: Metric = "correlation"
    n_objects: int = Field(10, ge=1, le=MAX_IMAGES)
    views: Levels[Degrees] = (-60, -30, 0, 30, 60)

    @classmethod
    def defaults(cls, stimulus: Any, features: Any, given: Defaults) -> Defaults:
        return {"layers": features.layers}

    def run(self) -> xr.Dataset:
        rendered = isinstance(self.stimulus, ObjectClass)
        n = self.n_objects * len(self.views) if rendered else len(self.photographs)
        if not 2 <= n <= MAX_IMAGES:
            raise UserError(f"rsa compares 2 to {MAX_IMAGES:,} images, not {n:,}.")
        images = self._objects() if rendered else self.photographs
        variables = layout_of(self.encoder, images, self.layers)
        if (values := n * sum(widths(variables).values())) > MAX_VALUES:
            raise UserError(
                f"These layers have {values:,} values in all, and the limit is {MAX_VALUES:,}. Use "
                f"layers={self.features.output}, a smaller stimulus.size or fewer images."
            )
        found = represent(self.encoder, images, self.layers, self.cache)
        matrices = [dissimilarity(found[name].values, self.metric) for name in self.layers]
        results = xr.Dataset(
            {"dissimilarity": (("layer", "image", "other_image"), np.array(matrices))},
            {**found.coords, "layer": list(self.layers), "other_image": found["image"].values},
            {"metric": self.metric},
        )
        images = images.without_faults()
        return with_examples(
            results,
            images.select(evenly(len(images), EXAMPLES)),
            f"Mean {self.metric} distance between {len(images):,} images. rdms.hdf5 holds the "
            "matrices for rsatoolbox.",
        )

    def write(self, folder: Path) -> xr.Dataset:
        results = self.run()
        labels = results["image"].to_dataframe("path").drop(columns="path")
        matrices = dict(zip(self.layers, results["dissimilarity"].values, strict=True))
        # rsatoolbox's own name for what its `euclidean` method gives.
        measure = "squared euclidean" if self.metric == "euclidean" else self.metric
        write_rdms(folder / "rdms.hdf5", matrices, labels, measure)
        return results

    def explain(self, results: xr.Dataset) -> Explanation:
        return explanations.rsa(self, results)

    @staticmethod
    def draw(results: xr.Dataset) -> Plates:
        from cortex.studies.tools.rsa_figures import figures

        # A network has too many layers for one row of matrices.
        n = results.sizes["layer"]
        for index, part in enumerate(np.array_split(range(n), -(-n // LAYERS_IN_A_FIGURE))):
            *examples, matrices = figures(results.isel(layer=part))
            if index:
                yield matrices._replace(name=f"{matrices.name}_{index + 1}")
            else:
                yield from (*examples, matrices)

    def table(self, results: xr.Dataset) -> pd.DataFrame:
        pairs = {"mean": ~np.eye(results.sizes["image"], dtype=bool)}
        if "identity" in results:
            person, named = (
                pd.factorize(results["identity"].values)[0],
                results["identity"].values != "",
            )
            same, known = person[:, None] == person, pairs["mean"] & named[:, None] & named
            pairs |= {"same_identity": known & same, "other_identity": known & ~same}
        means = {
            name: results["dissimilarity"].values.mean(axis=(1, 2), where=chosen, dtype=float)
            for name, chosen in pairs.items()
            if chosen.any()
        }
        return pd.DataFrame(means, results.indexes["layer"])

    def _objects(self) -> StimulusSet:
        objects = self.stimulus
        assert isinstance(objects, ObjectClass)
        identities = objects.sample(self.rng("objects"), self.n_objects)[:, None]
        images = objects.as_set(identities, transformed(objects, "viewpoint", self.views))
        labels = images.labels[["identity", "view"]]
        names = [f"{number} at {turn:g}" for number, turn in labels.to_numpy(object)]
        images.source.labels = labels.set_axis(names)
        return StimulusSet.of(images.source)
