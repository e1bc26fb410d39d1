"""What the experiments that make images share: the layers, the search's length, and its files."""

from collections.abc import Callable, Iterator
from functools import cached_property, partial
from pathlib import Path
from typing import Literal, Self, get_args

import equinox as eqx
import jax.numpy as jnp
import numpy as np
import xarray as xr
from jaxtyping import Array, Float
from pydantic import Field, model_validator

from cortex.analysis.search import Found, Progress
from cortex.analysis.synthesis import soft_c2
from cortex.model import HMAX, PooledUnits
from cortex.progress import track
from cortex.settings import Count, OneOrMore
from cortex.store.pictures import write_stimuli
from cortex.studies.parts.datasets import until_interrupted
from cortex.studies.parts.object_study import ObjectStudy
from cortex.studies.parts.observers import Sigma
from cortex.studies.parts.templates import TemplateCount, Templates
from cortex.studies.study import Defaults

LayerName = Literal["c1", "c2", "tuned", "c3"]
# The S2 maps of all starts are in memory at once.
MAX_PIXELS = 32 * 128 * 128


class UnitLayer(eqx.Module):
    """C2, or with `units` a layer above it."""

    model: HMAX
    units: PooledUnits | None

    def respond(self, c2: Float[np.ndarray, "*axes feature"]) -> Float[np.ndarray, "*axes unit"]:
        """The real responses, which are what a run reports."""
        return np.asarray(c2 if self.units is None else self.units(jnp.asarray(c2)), float)

    def __call__(self, image: Float[Array, "row col"]) -> Float[Array, " unit"]:
        return self.log_responses(soft_c2(self.model, image))

    def log_responses(self, c2: Float[Array, " feature"]) -> Float[Array, " unit"]:
        """What a search works on, since units far from their centres are too faint to steer by."""
        if self.units is None:
            return jnp.log(c2 + 1e-30)
        logs = self.units.units.log_response(c2)
        if self.units.weights is None and self.units.components is None:
            return logs.reshape(-1, self.units.n_views).max(axis=-1)
        # The pca rule squares its inputs, and least squares can give less than 0.
        gain = logs.max() * (1 if self.units.components is None else 2)
        return gain + jnp.log(jnp.abs(self.units.up_to_gain(c2)) + 1e-30)


class SynthesisStudy(ObjectStudy):
    """A search from `n_starts` noise images at each `layer`, or at all that there are."""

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

    @model_validator(mode="after")
    def _can_search(self) -> Self:
        if "c3" in self.layers and self.pooling.over == "none":
            raise ValueError("layer=c3 needs units to pool: choose pooling=viewpoint")
        if {"tuned", "c3"} & set(self.layers):
            self.check_afferents("n_afferents", self.n_afferents)
        if np.prod(self.shape) > MAX_PIXELS:
            raise ValueError(
                f"n_starts images of this stimulus.size exceed the limit of {MAX_PIXELS:,} pixels"
            )
        return self

    @property
    def layers(self) -> list[LayerName]:
        """The layers to search at, lowest first."""
        names: list[LayerName] = list(get_args(LayerName))
        if self.layer:
            return [name for name in names if name in self.layer]
        return names[:-1] if self.pooling.over == "none" else names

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
        """C2; a tuned unit for each stored view; or a pooled unit for each template."""
        return UnitLayer(self.model, None if name == "c2" else self._units[name])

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
        if {"tuned", "c3"} & set(parts):
            tuning = {"sigma": (self.n_afferents, self.sigma)}
            results.attrs |= self.templates.population.widths.describe(summary, tuning)
        if interrupted:
            note = f"Interrupted: these are the best images so far. {results.attrs['summary']}"
            return results.assign_attrs(interrupted=1, summary=note)
        return results
