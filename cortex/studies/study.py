"""What every experiment has in common."""

import abc
import io
import tempfile
import textwrap
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
import pandas as pd
import platformdirs
import xarray as xr
from pydantic import Field, ValidationError, field_validator, model_validator

from cortex.encoders import Encoder, Features, Hardwired, HMAXEncoder, Timm, as_features
from cortex.encoders.encoder import Capability, Examples
from cortex.encoders.hmax_features import PatchFeatures
from cortex.encoders.hmax_variant import is_published
from cortex.errors import UserError
from cortex.model import HMAX
from cortex.model.patches import PatchS2
from cortex.seeds import random_stream
from cortex.settings import TARGET, Positive, Settings, expanded, import_named, overlay, unchecked
from cortex.stats.intervals import identity_counts, resample
from cortex.stats.verdicts import Check, Claim, verdicts
from cortex.stimuli import Faces, ObjectClass, Stimulus, StimulusSet
from cortex.stimuli.presentation import framing_of
from cortex.stimuli.stimulus import GivenSet, Photographs
from cortex.store import Cache
from cortex.store.explanation import Explanation
from cortex.studies.parts.pooling import Pooling
from cortex.studies.parts.words.general_explanation import general_explanation
from cortex.studies.parts.words.parameters import with_inherited_parameters
from cortex.studies.result import Result, record

if TYPE_CHECKING:
    from cortex.report import Plate

Defaults = dict[str, Any]
Plates = Iterable["Plate"]
# What an experiment hands on to those that it runs as its parts.
SHARED = ("seed", "cache_dir", "cache_gigabytes")


class Study(Settings):
    """An experiment's settings, which are the whole config. A new one defines `run` and `table`.

    The first line of a subclass's docstring is the title of its report. The parameters that it
    inherits are added to its `Attributes:`.

    Attributes:
        stimulus: A 3-D class, a `Folder` or a `StimulusSet`.
        features: An option of `cortex.encoders`, an HMAX model, or a function of images.
        pooling: What templates are stored under, and how their units combine.
        seed: Decides everything random: identities, patches, subsets and intervals.
        cache_dir: Where features are kept. None is the platform's user cache.
        cache_gigabytes: The size above which the cache drops its oldest entries.
        figures: "own", None for no figures, or a function from the dataset to `Plate`s.
    """

    is_option = True
    # Why the `pooling` group has no meaning for this experiment, if it has none.
    no_pooling: ClassVar[str] = ""
    needs: ClassVar[tuple[Capability, ...]] = ()
    claims: ClassVar[Mapping[str, Claim]] = {}
    # In an experiment that takes both kinds of stimulus, the settings that only one kind has.
    rendered_only: ClassVar[tuple[str, ...]] = ()
    photographs_only: ClassVar[tuple[str, ...]] = ()

    stimulus: Stimulus
    features: Features
    pooling: Pooling
    seed: int = Field(0, ge=0)
    cache_dir: Path = None  # type: ignore[assignment]
    cache_gigabytes: Positive = 5
    figures: str | Callable[..., Any] | None = "own"

    @classmethod
    def __pydantic_init_subclass__(cls, **kwargs: Any) -> None:
        super().__pydantic_init_subclass__(**kwargs)
        cls.__doc__ = with_inherited_parameters(cls)

    @classmethod
    def groups(cls, given: Defaults) -> Defaults:
        """The experiment's defaults for `stimulus`, `features` and `pooling`, where it has any.

        They hold for whichever class is chosen, unless the user has set the same setting.
        """
        return {}

    @classmethod
    def defaults(cls, stimulus: Any, features: Any, given: Defaults) -> Defaults:
        """The defaults that depend on the stimulus, the features or another setting."""
        return {}

    @classmethod
    def completed(cls, given: Defaults) -> Defaults:
        given = super().completed(given)
        if isinstance(given.get("stimulus"), StimulusSet):
            given["stimulus"] = GivenSet(images=given["stimulus"])
        if "features" in given:
            given["features"] = as_features(given["features"])
        usual = {"stimulus": Faces, "features": Hardwired, "pooling": Pooling}
        for name, chosen in usual.items():
            default = {TARGET: chosen} | cls.groups(given).get(name, {})
            for setting in framing_of(given.get(name)):
                default.pop(setting, None)
            given[name] = overlay(default, given.get(name, {}))
        stimulus, features = unchecked(given["stimulus"]), unchecked(given["features"])
        if not isinstance(stimulus, Stimulus):
            raise ValueError(
                "stimulus must be an option, such as Cars() or StimulusSet.from_arrays(images)"
            )
        if not isinstance(features, Features):
            raise ValueError("features must be an option such as Pixels(), a model or a function")
        if isinstance(stimulus, Photographs):
            with suppress(ValidationError):  # which is raised again below, under the right name
                given["stimulus"] = Features.model_validate(given["features"]).suiting(
                    given["stimulus"]
                )
        if wrong := [name for name in cls._unused(stimulus) if given.pop(name, None) is not None]:
            raise ValueError(
                f"photographs cannot be morphed, moved or relit, so drop {wrong[0]}"
                if isinstance(stimulus, Photographs)
                else f"{wrong[0]} is a setting for photographs, so drop it"
            )
        defaults = cls.defaults(stimulus, features, given)
        return defaults | {name: overlay(defaults.get(name), given[name]) for name in given}

    @classmethod
    def _unused(cls, stimulus: Stimulus) -> tuple[str, ...]:
        return cls.rendered_only if isinstance(stimulus, Photographs) else cls.photographs_only

    def as_config(self) -> dict[str, Any]:
        config, unused = super().as_config(), self._unused(self.stimulus)
        # An entry that was dropped must be listed as such, or it would come back as a default.
        static = {name: field.default for name, field in type(self).model_fields.items()}
        defaults = static | self.defaults(self.stimulus, self.features, self.given())
        for name, entries in defaults.items():
            if isinstance(entries, dict) and isinstance(getattr(self, name), dict):
                config[name] |= {key: None for key in entries if key not in config[name]}
        return {name: value for name, value in config.items() if name not in unused}

    @field_validator("cache_dir", mode="before")
    @classmethod
    def _default_cache(cls, folder: object) -> Path:
        return platformdirs.user_cache_path("cortex-hmax") if folder is None else expanded(folder)

    @field_validator("figures")
    @classmethod
    def _figures_exist(cls, figures: Any) -> Any:
        return import_named(figures) if isinstance(figures, str) and figures != "own" else figures

    @field_validator("features")
    @classmethod
    def _features_are_capable(cls, features: Features) -> Features:
        if lacking := [need for need in cls.needs if need not in features.capabilities]:
            deep = lacking[0] in Timm.capabilities
            offer = "HMAX and deep networks provide" if deep else "HMAX provides"
            raise ValueError(
                f"this experiment needs {lacking[0]}, which only {offer}. Choose "
                f"features={'timm, ' * deep}hardwired, learned or natural"
            )
        return features

    @field_validator("pooling")
    @classmethod
    def _pooling_has_meaning(cls, pooling: Pooling) -> Pooling:
        if cls.no_pooling and pooling != Pooling():
            raise ValueError(f"{cls.no_pooling}, so leave it at none")
        return pooling

    @model_validator(mode="after")
    def _large_enough(self) -> Self:
        self.check_size("stimulus", self.stimulus)
        return self

    @abc.abstractmethod
    def run(self) -> xr.Dataset:
        """Do the experiment. The attribute `summary`, if set, is shown above the table."""

    @abc.abstractmethod
    def table(self, results: xr.Dataset) -> pd.DataFrame:
        """The headline table: conditions in the index, and the main measure as first column."""

    @staticmethod
    def draw(results: xr.Dataset) -> Plates:
        """The experiment's own figures, from its dataset alone. Only this needs Matplotlib."""
        return []

    def explain(self, results: xr.Dataset) -> Explanation:
        """The report's question, answer, terms and methods, and its picture of one trial.

        By default the docstring asks the question, and the methods describe the settings.
        """
        return general_explanation(self, results, Study)

    def write(self, folder: Path) -> xr.Dataset:
        """`run`, for a run with a folder. A study overrides it to put further files there."""
        return self.run()

    def result(self) -> Result:
        """Do the experiment, and give all that the command line would write."""
        command = f"{textwrap.shorten(repr(self), 1000)}.result()"  # a network lists every layer
        with tempfile.TemporaryDirectory() as folder:
            # On a copy, so that files are read afresh and the features do not stay in memory.
            return record(self.replace(), Path(folder), command).detached(Path(folder))

    def cached_results(self) -> xr.Dataset:
        """`run`, through the cache."""

        def compute() -> np.ndarray:
            return np.frombuffer(self.replace().run().to_netcdf(engine="h5netcdf"), np.uint8)

        stored = self.cache.fetch(self, compute)
        return xr.load_dataset(io.BytesIO(stored.tobytes()), engine="h5netcdf")

    @property
    def cache(self) -> Cache:
        return Cache(self.cache_dir / "arrays", self.cache_gigabytes * 1e9)

    @cached_property
    def photographs(self) -> StimulusSet:
        """The photographs that the features can take, as far as their headers show."""
        if not isinstance(self.stimulus, Photographs):
            raise UserError("This experiment needs image files. Give stimulus=folder.")
        return self.stimulus.as_set().suited_to(self.features.shape_problem)

    @cached_property
    def encoder(self) -> Encoder:
        """The encoder that `features` describes."""
        return self.features.encoder(self.training_images(), self.seed, self.cache)

    @property
    def model(self) -> HMAX:
        """The HMAX model that `features` describes."""
        if not isinstance(self.encoder, HMAXEncoder):
            raise UserError("This experiment needs HMAX. Choose features=hardwired.")
        return self.encoder.model

    def training_images(self) -> Examples:
        """What features may be learned from."""
        return self.photographs if isinstance(self.stimulus, Photographs) else self.stimulus

    def dictionary(self) -> xr.Dataset | None:
        """The model's S2 patches, if it has any."""
        if isinstance(self.features, PatchFeatures) and isinstance(self.model.s2, PatchS2):
            return self.features.as_dictionary(self.model.s2.patches)
        return None

    def check_afferents(self, name: str, n_afferents: int) -> None:
        """Refuse more afferents than the thesis's model has. With other features it means all."""
        n_units = self.features.n_units if is_published(self.features, Hardwired) else None
        if n_units and n_afferents > n_units:
            raise ValueError(f"{name} ({n_afferents}) exceeds the {n_units} C2 units there are")

    def check_size(self, name: str, stimulus: Stimulus) -> None:
        """Refuse rendered images of a size that the features cannot take."""
        size = stimulus.size if isinstance(stimulus, ObjectClass) else None
        if size and (problem := self.features.shape_problem((size, size))):
            raise ValueError(f"{name}.size does not suit these features: {problem}")

    def tests(self, claim: str) -> bool:
        """Whether this run has the kind of stimulus, features and pooling that a claim is about."""
        made = self.claims.get(claim)
        if not is_published(self.features):
            return False
        return bool(made and made.covers(self.stimulus, self.features, self.pooling.over))

    def describe_stimulus(self) -> str:
        """A sentence for the summary, on anything about the stimulus that was not asked for."""
        return self.stimulus.describe()

    def fitted_parts(self) -> set[str]:
        """The parts of claims, such as `T9.expert`, that this run's stimulus was calibrated on."""
        return set()

    def verdicts(self, checks: Iterable[Check]) -> xr.Dataset:
        """The verdicts on those claims that this run `tests`."""
        tested = (check for check in checks if self.tests(check.claim))
        return verdicts(tested, self.claims, self.fitted_parts())

    def rng(self, purpose: str) -> np.random.Generator:
        """A fresh random stream that depends on the seed and the purpose alone."""
        return random_stream(self.seed, purpose)

    def bootstrap(self, values: xr.DataArray, dim: str) -> xr.DataArray:
        """The mean over the identities along `dim`, in each resample. Every call draws the same."""
        counts = identity_counts(self.rng("bootstrap"), values.sizes[dim])
        return resample(values, xr.DataArray(counts, dims=("resample", dim)))
