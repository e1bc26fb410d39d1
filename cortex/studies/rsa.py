"""`+experiment=rsa`: how unlike every two images are, layer by layer."""

from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd
import xarray as xr
from jaxtyping import Float
from pydantic import Field, model_validator

from cortex.analysis.rsa import Metric, dissimilarity
from cortex.errors import UserError
from cortex.model.encoding import stream_layers
from cortex.progress import track
from cortex.settings import Levels
from cortex.stimuli import Folder, ObjectClass, Stimulus
from cortex.stimuli.image_files import Shape
from cortex.store.exports import write_rdms
from cortex.store.features import widths
from cortex.studies.encoder import Encoder
from cortex.studies.file_encoder import FileEncoder, describe_left_out, evenly, examples
from cortex.studies.layers import Layers, layer_columns, layout
from cortex.studies.rendered import Degrees, transformed
from cortex.studies.study import Study

MAX_IMAGES = 10_000
MAX_VALUES = 500_000_000
EXAMPLES = 10


class Rsa(Study):
    """Representational dissimilarity

    A folder's images, or `n_objects` of a 3-D class at each of the `views`.
    """

    no_pooling = "rsa stops at C2, below the pooled units"

    stimulus: Folder | ObjectClass
    layers: Layers
    metric: Metric
    n_objects: int = Field(ge=1, le=MAX_IMAGES)
    views: Levels[Degrees]

    @model_validator(mode="after")
    def _large_enough(self) -> Self:
        self.check_size("stimulus", self.stimulus)
        return self

    @cached_property
    def files(self) -> FileEncoder | None:
        if not isinstance(self.stimulus, Folder):
            return None
        return FileEncoder(self.stimulus, self.features.front_end(), self.cache)

    def training_images(self) -> Stimulus:
        return self.files.selection() if self.files else self.stimulus

    def run(self) -> xr.Dataset:
        if self.files:
            return self._of_files(self.files)
        assert isinstance(self.stimulus, ObjectClass)
        return self._of_objects(self.stimulus)

    def write(self, folder: Path) -> xr.Dataset:
        results = self.run()
        labels = results["image"].to_dataframe("path").drop(columns="path")
        matrices = dict(zip(self.layers, results["dissimilarity"].values, strict=True))
        # rsatoolbox's own name for what its `euclidean` method gives.
        measure = "squared euclidean" if self.metric == "euclidean" else self.metric
        write_rdms(folder / "rdms.hdf5", matrices, labels, measure)
        return results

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

    def _of_files(self, files: FileEncoder) -> xr.Dataset:
        columns = self._columns(len(files.rows), files.shape(self.layers))
        rows, vectors = files.vectors(self.model, self.layers, files.rows)
        results = self._compare(vectors, columns, files.labels(rows)).merge(files.left_out())
        results = results.merge(files.examples(rows[evenly(len(rows), EXAMPLES)]))
        return results.assign_attrs(describe_left_out(results, results.attrs["summary"]))

    def _of_objects(self, objects: ObjectClass) -> xr.Dataset:
        n = self.n_objects * len(self.views)
        columns = self._columns(n, (objects.size, objects.size))
        person, view = np.divmod(np.arange(n), len(self.views))
        identities = objects.sample(self.rng("objects"), self.n_objects)[person]
        turns = np.array(self.views)[view]
        images = objects.draw(objects.shots(identities, transformed(objects, "viewpoint", turns)))
        vectors = np.array(
            list(track(stream_layers(self.model, images, self.layers), n, "encoding"))
        )
        names = [f"{number + 1} at {turn:g}" for number, turn in zip(person, turns, strict=True)]
        labels = pd.DataFrame({"identity": (person + 1).astype(str), "view": turns}, names)
        shown, encoder = evenly(n, EXAMPLES), Encoder(objects, self.model, self.cache)
        scene = transformed(objects, "viewpoint", turns[shown])
        pictures = examples(encoder.pictures(identities[shown], scene), labels.index[shown])
        return self._compare(vectors, columns, labels).merge(pictures)

    def _columns(self, n: int, shape: Shape) -> dict[str, slice]:
        """Each layer's part of the vectors, if they are not too many to hold."""
        variables = layout(self.features, self.layers, shape)
        if not 2 <= n <= MAX_IMAGES:
            raise UserError(f"rsa compares 2 to {MAX_IMAGES:,} images, not {n:,}.")
        if (values := n * sum(widths(variables).values())) > MAX_VALUES:
            raise UserError(
                f"These layers have {values:,} values in all, and the limit is {MAX_VALUES:,}. Use "
                "layers=[c2], a smaller stimulus.size or fewer images."
            )
        return layer_columns(variables)

    def _compare(
        self,
        vectors: Float[np.ndarray, "image cell"],
        columns: dict[str, slice],
        labels: pd.DataFrame,
    ) -> xr.Dataset:
        matrices = [dissimilarity(vectors[:, own], self.metric) for own in columns.values()]
        names = np.array(labels.index, object)
        return xr.Dataset(
            {"dissimilarity": (("layer", "image", "other_image"), np.array(matrices))},
            {name: ("image", np.array(labels[name].tolist())) for name in labels}
            | {"layer": list(columns), "image": names, "other_image": names},
            {
                "metric": self.metric,
                "summary": f"Mean {self.metric} distance between {len(names):,} images. "
                "rdms.hdf5 holds the matrices for rsatoolbox.",
            },
        )
