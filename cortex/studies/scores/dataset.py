"""The `dataset` config group: what a model is scored against, and how."""

import abc
from collections.abc import Mapping, Sequence
from importlib import resources
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar, NamedTuple

import numpy as np
import xarray as xr
import yaml
from pydantic import field_validator

from cortex.datasets.public import PublicData
from cortex.encoders.encoder import Examples
from cortex.paths import stamp
from cortex.settings import TARGET, Settings, expanded
from cortex.stats.intervals import summarise
from cortex.stimuli import Folder, StimulusSet
from cortex.stimuli.files.folder_contents import list_files
from cortex.store.explanation import TrialPicture
from cortex.studies.parts.pooling import Population
from cortex.studies.parts.words.model_words import model_name
from cortex.studies.study import Defaults, Plates

if TYPE_CHECKING:
    from cortex.studies.scores.score import Score

POOLED_LAYERS = ("s3", "c3")
# The most that any features learn from.
TRAINING_IMAGES = 2000


class Wording(NamedTuple):
    """A data set's part of the report: as in `explained`, with a `caution` to end the answer."""

    question: str
    methods: Sequence[str]
    terms: Mapping[str, str] | None = None
    trial: TrialPicture | None = None
    caution: str = ""
    in_colour: bool = False  # whether the images have colour for a network to see
    answer: Sequence[str] = ()  # paragraphs in place of the usual one for each measure


class Dataset(Settings):
    """An option of the `dataset` group. A new one defines `scores`.

    Attributes:
        path: A copy on your disk, as a folder or an archive. None downloads it into the cache.
    """

    is_option = True
    # As in `dataset=NAME`.
    name: ClassVar[str]
    source: ClassVar[PublicData | None] = None
    # Its defaults for the study's `stimulus`, `features` and `pooling`.
    groups: ClassVar[Defaults] = {}
    # The study's settings that mean nothing without pooling.
    pooled_only: ClassVar[tuple[str, ...]] = ("n_templates", "views", "relative_sigma")
    # The rows of its table that come from people or monkeys, and from no layer of the model.
    observed: ClassVar[tuple[str, ...]] = ()
    # What its `training_images` show, for the methods.
    learned_from: ClassVar[str] = "objects that were not scored"

    path: Path | None = None

    @field_validator("path", mode="before")
    @classmethod
    def _must_exist(cls, path: object) -> Path | None:
        if path is not None and not expanded(path).exists():
            raise ValueError(f"there is nothing at {expanded(path)}")
        return None if path is None else expanded(path)

    @abc.abstractmethod
    def scores(self, study: "Score") -> xr.Dataset:
        """What `scored` gives, with the attribute `summary` and anything that `draw` needs."""

    @staticmethod
    def draw(results: xr.Dataset) -> Plates:
        """Figures of its own, which follow the one of all the scores."""
        return []

    def wording(self, study: "Score", results: xr.Dataset) -> Wording:
        """What the report says about it. The scores themselves are put into words for it."""
        return Wording(
            f"How does {model_name(study.features)} score on the data set {self.name}?",
            [str(results.attrs.get("summary", ""))],
        )

    def uses_stimulus(self, study: "Score") -> bool:
        """Whether the study's 3-D class plays any part, as templates or to learn features from."""
        return study.is_pooled or study.features.learns_from_stimulus

    def training_images(self, study: "Score") -> Examples:
        """What features may be learned from, which is never what they are scored on."""
        # As a set, since the class itself would vouch for a black border that the data lack.
        return study.stimulus.examples(study.rng("training"), TRAINING_IMAGES)

    def templates(self, study: "Score") -> Population:
        """What the pooled units are tuned to."""
        return study.rendered_templates()

    def fingerprint(self) -> object:
        if self.path is None:
            return None
        names = list(list_files(self.path)) if self.path.is_dir() else [""]
        files = filter(Path.exists, (self.path / name for name in names))
        stamps = list(map(stamp, files))
        return ascii(names), np.array(stamps)


def options() -> dict[str, str]:
    """The dotted name of each option's class, by the name that the command line knows."""
    files = sorted((resources.files("cortex.conf") / "dataset").iterdir(), key=str)
    return {
        file.name.removesuffix(".yaml"): yaml.safe_load(file.read_text())[TARGET]
        for file in files
        if file.name.endswith(".yaml")
    }


def side_for(study: "Score", size: int | None) -> int:
    """The size to read files at: the one given, or else a network's own, or else HMAX's usual."""
    return size or study.features.input_size or Folder.model_fields["size"].default


def image_files(folder: Folder) -> StimulusSet:
    """A data set's images, none of which may be skipped."""
    images = folder.as_set()
    images.source.has_lasting_names = False  # or a fault's message would advise stimulus settings
    images.report_faults()
    return images


def scored(
    samples: xr.DataArray, ceilings: Mapping[str, tuple[float, float]] | None = None
) -> xr.Dataset:
    """`score`, its interval and its ceiling, from samples over `resample`, `measure` and `layer`.

    A score of NaN has no row in the table, and a measure that `ceilings` lacks has no ceiling.
    `above_pixels` is each score minus that of the pixels, with the interval of the difference.
    """
    samples = samples.transpose("resample", "measure", "layer")
    gains = summarise(samples - samples.sel(layer="pixels", drop=True), "above_pixels")
    results = summarise(samples, "score", "ci").merge(gains)
    bounds = [(ceilings or {}).get(name, (np.nan, np.nan)) for name in results["measure"].values]
    low, high = np.array(bounds, float).T
    return results.assign(ceiling_low=("measure", low), ceiling_high=("measure", high))
