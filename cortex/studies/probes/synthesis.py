"""What the experiments that make images share: the layers, the search's length, and its files."""

from collections.abc import Callable, Iterator
from functools import cached_property, partial
from itertools import islice
from pathlib import Path
from typing import Self

import equinox as eqx
import jax.numpy as jnp
import numpy as np
import xarray as xr
from jaxtyping import Array, Float
from pydantic import Field, ValidationInfo, field_validator, model_validator

from cortex.analysis.search import Found, Progress
from cortex.batching import cpu_count
from cortex.compiling import rehearsing
from cortex.encoders import Features, represent
from cortex.encoders.gradients import Differentiable
from cortex.model import PooledUnits
from cortex.progress import track
from cortex.settings import Count, OneOrMore
from cortex.stimuli import StimulusSet
from cortex.store.pictures import write_stimuli
from cortex.studies.parts.datasets import until_interrupted
from cortex.studies.parts.object_study import ObjectStudy
from cortex.studies.parts.observers import Sigma
from cortex.studies.parts.templates import TemplateCount, Templates
from cortex.studies.study import Defaults

LayerName = str
# The layers above the encoder's output.
UNIT_LAYERS = ("tuned", "c3")
# The maps of all starts are in memory at once.
MAX_PIXELS = 32 * 128 * 128


class UnitLayer(eqx.Module):
    """A layer of the encoder, or with `units` a layer above its output."""

    features: Differentiable
    units: PooledUnits | None

    @property
    def in_logs(self) -> bool:
        """Whether a search works on logs, as it must where units are too faint to steer by."""
        return self.units is not None or self.features.searched_in_logs

    def respond(
        self, vectors: Float[np.ndarray, "*axes feature"]
    ) -> Float[np.ndarray, "*axes unit"]:
        """The real responses, which are what a run reports."""
        return np.asarray(
            vectors if self.units is None else self.units(jnp.asarray(vectors)), float
        )

    def __call__(self, image: Float[Array, "row col"]) -> Float[Array, " unit"]:
        return self.searched(self.features.for_search(image))

    def searched(self, vector: Float[Array, " feature"]) -> Float[Array, " unit"]:
        """What a search works on: the responses, or their logs."""
        if self.units is None:
            return jnp.log(vector + 1e-30) if self.in_logs else vector
        logs = self.units.units.log_response(vector)
        if self.units.weights is None and self.units.components is None:
            return logs.reshape(-1, self.units.n_views).max(axis=-1)
        # The pca rule squares its inputs, and least squares can give less than 0.
        gain = logs.max() * (1 if self.units.components is None else 2)
        return gain + jnp.log(jnp.abs(self.units.up_to_gain(vector)) + 1e-30)


class SynthesisStudy(ObjectStudy):
    """A search from noise images at each of some layers.

    Attributes:
        layer: The layers to search at: any of the encoder's, `tuned` or `c3`. None is the encoder's
            output, the layer below it, and the units above it.
        n_templates: How many objects the units are tuned to.
        n_starts: How many noise images each search starts from.
        n_steps: The length of each search.
        n_afferents: How many features each tuned unit takes as its input.
        sigma: The tuned units' width.
    """

    needs = ("gradients",)

    layer: OneOrMore[LayerName] | None = None
    n_templates: TemplateCount = 95
    n_starts: int = Field(3, ge=1, le=32)
    n_steps: int = Field(300, ge=1, le=100_000)
    n_afferents: Count = 160
    sigma: Sigma = 0.1

    @classmethod
    def groups(cls, given: Defaults) -> Defaults:
        return {"pooling": {"over": "viewpoint"}}

    @classmethod
    def searchable(cls, features: Features) -> list[LayerName]:
        """The encoder's layers that `layer` may name."""
        return [name for name in features.layers if name != "pixels"]

    @field_validator("layer")
    @classmethod
    def _layers_exist(cls, names: tuple[str, ...] | None, info: ValidationInfo) -> object:
        if names and "features" in info.data:
            *others, last = *cls.searchable(info.data["features"]), *UNIT_LAYERS
            if unknown := [name for name in names if name not in (*others, last)]:
                choices = f"{', '.join(map(repr, others))} or {last!r}"
                raise ValueError(f"there is no search at {unknown[0]}. Choose {choices}")
        return names

    @model_validator(mode="after")
    def _can_search(self) -> Self:
        if "c3" in self.layers and self.pooling.over == "none":
            raise ValueError("layer=c3 needs units to pool: choose pooling=viewpoint")
        if set(UNIT_LAYERS) & set(self.layers):
            self.check_afferents("n_afferents", self.n_afferents)
        if np.prod(self.shape) > MAX_PIXELS:
            raise ValueError(
                f"n_starts images of this stimulus.size exceed the limit of {MAX_PIXELS:,} pixels"
            )
        return self

    @property
    def layers(self) -> list[LayerName]:
        """The layers to search at, lowest first."""
        units = UNIT_LAYERS[:-1] if self.pooling.over == "none" else UNIT_LAYERS
        wanted = self.layer or (*self.features.below_output[-1:], self.features.output, *units)
        return [name for name in (*self.searchable(self.features), *UNIT_LAYERS) if name in wanted]

    @property
    def shape(self) -> tuple[int, int, int]:
        return self.n_starts, self.stimulus.size, self.stimulus.size

    @cached_property
    def templates(self) -> Templates:
        return Templates(self, self.n_templates)

    @cached_property
    def _units(self) -> dict[str, PooledUnits]:
        pooled = self.templates.population
        populations = {"tuned": pooled.unpooled(), "c3": pooled}
        return {name: p.units(self.n_afferents, self.sigma) for name, p in populations.items()}

    def unit_layer(self, name: LayerName) -> UnitLayer:
        """The encoder's layer; a tuned unit for each stored view; or one pooled over those."""
        units = self._units[name] if name in UNIT_LAYERS else None
        return UnitLayer(self.encoder.differentiable(self.source(name)), units)

    def source(self, name: LayerName) -> str:
        """The encoder's layer that a layer is, or reads."""
        return self.features.output if name in UNIT_LAYERS else name

    def vectors(
        self, name: LayerName, images: Float[np.ndarray, "image row col"]
    ) -> Float[np.ndarray, "image feature"]:
        """The real model's responses at that source."""
        shown = StimulusSet.from_arrays(images)
        (found,) = represent(self.encoder, shown, self.source(name), description=None).values()
        return found.values

    def responses(
        self, name: LayerName, images: Float[np.ndarray, "image row col"]
    ) -> Float[np.ndarray, "image unit"]:
        """The real model's responses at the layer itself."""
        return self.unit_layer(name).respond(self.vectors(name, images))

    def search_layers(
        self, search: Callable[[LayerName, Progress], Found]
    ) -> tuple[dict[LayerName, Found], bool]:
        """Each layer's result up to any interrupt, and whether there was one."""

        def searches() -> Iterator[tuple[LayerName, Found]]:
            for name in self.layers:
                found = search(name, partial(track, description=f"searching at {name}"))
                yield name, found
                if found.interrupted:  # the search caught it, to keep its best
                    raise KeyboardInterrupt

        for name in self.layers:
            self.unit_layer(name)  # here, so that no two threads make the units
        later = [
            partial(search, name, lambda steps, _: islice(steps, 1)) for name in self.layers[1:]
        ]
        with rehearsing(later, max(cpu_count() - 1, 1)):
            finished, interrupted = until_interrupted(searches())
        return dict(finished), interrupted

    def write(self, folder: Path) -> xr.Dataset:
        results = self.run()
        images = results["images"].stack(image=("layer", "start")).transpose("image", ...)
        manifest = images.indexes["image"].to_frame(index=False)
        manifest.insert(0, "path", [f"{layer}_{start}.png" for layer, start in manifest.values])
        write_stimuli(folder / "stimuli", images.values / 255, manifest)
        return results

    def by_layer(
        self, parts: dict[LayerName, xr.Dataset], summary: str, interrupted: bool
    ) -> xr.Dataset:
        """The layers' results as one dataset. Steps that were never taken hold NaN."""
        results = xr.concat(list(parts.values()), "layer", data_vars="all", join="outer")
        results = results.assign_coords(layer=list(parts)).assign_attrs(summary=summary)
        if set(UNIT_LAYERS) & set(parts):
            tuning = {"sigma": (self.n_afferents, self.sigma)}
            results.attrs |= self.templates.population.widths.describe(summary, tuning)
        if interrupted:
            note = f"Interrupted: these are the best images so far. {results.attrs['summary']}"
            return results.assign_attrs(interrupted=1, summary=note)
        return results
