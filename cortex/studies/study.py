"""What every experiment has in common."""

import abc
import io
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import ClassVar

import numpy as np
import pandas as pd
import platformdirs
import xarray as xr
from pydantic import Field, field_validator

from cortex.model import HMAX
from cortex.model.patches import PatchS2
from cortex.settings import Positive, Settings, expanded
from cortex.stimuli import ObjectClass, Stimulus
from cortex.store import Cache
from cortex.store.dictionaries import dictionary_dataset
from cortex.studies.claims import SCOPES, Check, verdicts
from cortex.studies.features import Features, PatchFeatures
from cortex.studies.intervals import identity_counts, resample
from cortex.studies.pooling import Pooling
from cortex.studies.seeds import random_stream


class Study(Settings):
    """An experiment's settings, which are the whole config. A new one defines `run` and `table`.

    The first line of a subclass's docstring is the title of its report. `figures` names a function
    from the dataset to figures, if there is one.
    """

    # Why the `pooling` group has no meaning for this experiment, if it has none.
    no_pooling: ClassVar[str] = ""

    stimulus: Stimulus
    features: Features
    pooling: Pooling
    seed: int = Field(ge=0)
    cache_dir: Path
    cache_gigabytes: Positive
    figures: str | None = None

    @field_validator("cache_dir", mode="before")
    @classmethod
    def _default_cache(cls, folder: object) -> Path:
        if folder is None:
            return platformdirs.user_cache_path("cortex-hmax")
        return expanded(folder)

    @field_validator("pooling")
    @classmethod
    def _pooling_has_meaning(cls, pooling: Pooling) -> Pooling:
        if cls.no_pooling and pooling != Pooling(over="none"):
            raise ValueError(f"{cls.no_pooling}, so leave it at none")
        return pooling

    @abc.abstractmethod
    def run(self) -> xr.Dataset:
        """Do the experiment. The attribute `summary`, if set, is shown above the table."""

    def cached_results(self) -> xr.Dataset:
        """`run`, through the cache."""

        def compute() -> np.ndarray:
            # On a copy, so that its features do not stay in memory.
            return np.frombuffer(self.replace().run().to_netcdf(engine="h5netcdf"), np.uint8)

        stored = self.cache.fetch(self, compute)
        return xr.load_dataset(io.BytesIO(stored.tobytes()), engine="h5netcdf")

    def write(self, folder: Path) -> xr.Dataset:
        """`run`, for a run with a folder. A study overrides it to put further files there."""
        return self.run()

    @abc.abstractmethod
    def table(self, results: xr.Dataset) -> pd.DataFrame:
        """The headline table: conditions in the index, and the main measure as first column."""

    @property
    def cache(self) -> Cache:
        return Cache(self.cache_dir / "arrays", self.cache_gigabytes * 1e9)

    @cached_property
    def model(self) -> HMAX:
        return self.features.model(self.training_images(), self.seed, self.cache)

    def training_images(self) -> Stimulus:
        """What features may be learned from."""
        return self.stimulus

    def check_afferents(self, name: str, n_afferents: int) -> None:
        """Refuse more afferents than there are C2 units."""
        if n_afferents > self.features.n_units:
            raise ValueError(
                f"{name} ({n_afferents}) exceeds the {self.features.n_units} C2 units there are"
            )

    def check_size(self, name: str, stimulus: Stimulus) -> None:
        """Refuse rendered images that are smaller than the largest S1 filter."""
        least = self.features.front_end().min_side
        if isinstance(stimulus, ObjectClass) and stimulus.size < least:
            raise ValueError(f"{name}.size must be at least {least} for these features")

    def tests(self, claim: str) -> bool:
        """Whether this run has the kind of stimulus, features and pooling that a claim is about."""
        scope = SCOPES[claim]
        return (
            isinstance(self.stimulus, scope.stimuli)
            and isinstance(self.features, scope.features)
            and self.pooling.over in scope.poolings
        )

    def verdicts(self, checks: Iterable[Check]) -> xr.Dataset:
        """The verdicts on those claims that this run `tests`."""
        return verdicts(check for check in checks if self.tests(check.claim))

    def rng(self, purpose: str) -> np.random.Generator:
        """A fresh random stream that depends on the seed and the purpose alone."""
        return random_stream(self.seed, purpose)

    def bootstrap(self, values: xr.DataArray, dim: str) -> xr.DataArray:
        """The mean over the identities along `dim`, in each resample. Every call draws the same."""
        counts = identity_counts(self.rng("bootstrap"), values.sizes[dim])
        return resample(values, xr.DataArray(counts, dims=("resample", dim)))

    def dictionary(self) -> xr.Dataset | None:
        """The model's S2 patches, if it has any."""
        if isinstance(self.features, PatchFeatures) and isinstance(self.model.s2, PatchS2):
            return dictionary_dataset(self.model.s2.patches, self.features.preset)
        return None
