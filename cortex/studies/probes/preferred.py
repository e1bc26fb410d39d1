"""`+experiment=preferred`: the images that drive one unit most."""

from functools import cached_property, partial
from typing import Self

import equinox as eqx
import numpy as np
import pandas as pd
import xarray as xr
from jaxtyping import Array, Float, UInt8
from pydantic import Field, model_validator

from cortex.analysis.search import Found, Progress
from cortex.analysis.synthesis import noise_images, preferred_images
from cortex.encoders import Features, represent
from cortex.settings import ExistingFolder
from cortex.stimuli import Folder, StimulusSet, upright
from cortex.store.explanation import Explanation
from cortex.store.pictures import eight_bit
from cortex.studies.parts.datasets import thumbnails
from cortex.studies.parts.transformations import step_names, transformed
from cortex.studies.probes import explanations
from cortex.studies.probes.synthesis import LayerName, SynthesisStudy, UnitLayer
from cortex.studies.study import Plates

N_SHOWN = 4


class Preferred(SynthesisStudy):
    """Preferred images

    What drives a unit most: images made from noise, and the best of a set of real ones.

    Attributes:
        unit: The unit's number within each layer, from 0.
        n_steps: The length of each search.
        n_objects: How many objects give the real images, at each view or lamp that is pooled over.
        images: A folder of real images to rank in place of those.
    """

    unit: int = Field(0, ge=0)
    n_steps: int = Field(100, ge=1, le=100_000)
    n_objects: int = Field(50, ge=1, le=2000)
    images: ExistingFolder | None = None

    @classmethod
    def searchable(cls, features: Features) -> list[LayerName]:
        return [name for name in super().searchable(features) if features.width(name)]

    @model_validator(mode="after")
    def _unit_exists(self) -> Self:
        n_views = len(self.steps(self.pooling.over))
        counts = {"tuned": self.n_templates * n_views, "c3": self.n_templates}
        for name in self.layers:
            if self.unit >= (count := counts.get(name) or self.features.width(name) or 0):
                raise ValueError(
                    f"unit={self.unit} does not exist: at layer {name} they run from 0 to "
                    f"{count - 1}"
                )
        return self

    def run(self) -> xr.Dataset:
        names, shown = self._real_images()
        pace = self.encoder.differentiable().pace
        starts = noise_images(self.rng("starts"), self.shape, sd=pace.noise_sd)

        def search(name: LayerName, progress: Progress) -> Found:
            unit = eqx.Partial(_one_unit, self.unit_layer(name), self.unit)
            return preferred_images(unit, starts, self.n_steps, progress, pace.rate)

        def measure(name: LayerName, found: Found) -> xr.Dataset:
            layer = self.unit_layer(name)
            real = layer.respond(shown[self.source(name)])[:, self.unit]
            noise, made = (self.responses(name, x)[:, self.unit] for x in (starts, found.best))
            course = "log_response" if layer.in_logs else "response"
            best = np.argsort(-real, stable=True)[:N_SHOWN]
            return xr.Dataset(
                {
                    "synthesised": ("start", made),
                    "noise": ("start", noise),
                    "real": ("image", real),
                    "images": (("start", "row", "col"), eight_bit(found.best)),
                    "best_index": ("rank", best),
                    "best_images": (("rank", "row", "col"), self._pictures(best)),
                    course: (("step", "start"), -found.history),
                },
                {"start": np.arange(self.n_starts), "step": np.arange(len(found.history))},
            )

        found, interrupted = self.search_layers(search)
        summary = (
            f"The response of unit {self.unit} to the best image made from noise, and to "
            f"{len(names):,} real images."
        )
        results = self.by_layer({n: measure(n, f) for n, f in found.items()}, summary, interrupted)
        return results.assign_coords(image=names).assign(
            starts=(("start", "row", "col"), eight_bit(starts)),
            templates=self.templates.pictures(),
        )

    def explain(self, results: xr.Dataset) -> Explanation:
        return explanations.preferred(self, results)

    @staticmethod
    def draw(results: xr.Dataset) -> Plates:
        from cortex.studies.probes.preferred_figures import figures

        return figures(results)

    def table(self, results: xr.Dataset) -> pd.DataFrame:
        columns = {
            "synthesised": results["synthesised"].max("start"),
            "best_real": results["real"].max("image"),
            "median_real": results["real"].median("image"),
            "noise": results["noise"].max("start"),
            "best_image": results["real"].idxmax("image"),
        }
        return xr.Dataset(columns).to_dataframe()

    @cached_property
    def _files(self) -> StimulusSet | None:
        """The user's images, if they take the place of rendered ones."""
        if self.images is None:
            return None
        size = self.features.input_size or self.stimulus.size
        return Folder(path=self.images, size=size, background=self.stimulus.background).as_set()

    def _real_images(self) -> tuple[list[str], dict[str, Float[np.ndarray, "image feature"]]]:
        """Their names, and the encoder's layers. Rendered objects are never templates."""
        sources = sorted(set(map(self.source, self.layers)))
        if self._files:
            found = represent(self.encoder, self._files, sources, self.cache)
            return found["image"].values.tolist(), {name: found[name].values for name in sources}
        steps = self.steps(self.pooling.over)
        scene = transformed(self.stimulus, self.pooling.over, steps)
        objects = self.identities("test", self.n_objects)[:, None]
        labels = [n.rstrip("°") for n in step_names(self.stimulus, self.pooling.over, steps)]
        names = [f"object {i} at {step}" for i in range(self.n_objects) for step in labels]
        respond = partial(self.renderings.transformed, objects, scene, upright)
        return names, {name: respond(layer=name).reshape(len(names), -1) for name in sources}

    def _pictures(self, indices: np.ndarray) -> UInt8[np.ndarray, "image row col"]:
        if self._files:
            return thumbnails(self._files.select(indices), self.stimulus.size)
        steps = np.array(self.steps(self.pooling.over))
        objects, views = np.divmod(indices, len(steps))
        scene = transformed(self.stimulus, self.pooling.over, steps[views])
        return self.renderings.pictures(self.identities("test", self.n_objects)[objects], scene)


def _one_unit(layer: UnitLayer, unit: int, image: Float[Array, "row col"]) -> Float[Array, ""]:
    return layer(image)[unit]
