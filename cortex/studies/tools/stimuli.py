"""`+experiment=stimuli`: a 3-D class as image files, to show to people."""

from collections import deque
from collections.abc import Callable, Iterable
from functools import partial
from itertools import product
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import numpy as np
import pandas as pd
import xarray as xr
from jaxtyping import Float, UInt8
from pydantic import Field, ValidationInfo, field_validator, model_validator

from cortex.encoders import Features, Hardwired
from cortex.progress import track
from cortex.settings import Levels, listed
from cortex.stimuli import Faces, Meshes, morph
from cortex.stimuli.files.image_files import resize
from cortex.stimuli.presentation import COMPOSITES, Shown
from cortex.store.explanation import Explanation
from cortex.store.pictures import eight_bit, write_stimuli
from cortex.studies.parts.export_record import write_record
from cortex.studies.parts.object_study import ObjectStudy
from cortex.studies.parts.transformations import Degrees
from cortex.studies.study import Defaults, Plates
from cortex.studies.tools import explanations
from cortex.studies.tools.trial_list import (
    FOLDER,
    MAX_LISTED_TRIALS,
    Keys,
    trial_list,
    write_trial_list,
)

MAX_IMAGES = 100_000
CONTACT_IMAGES = 96
CONTACT_SIZE = 128
QUARTER_TURNS = {"upright": 0, "inverted": 2}
STANDARD = {"lamps": "lamp_elevation", "azimuths": "lamp_azimuth"}
TRIAL_DESIGN = {
    "morphs": (0.1, 0.3, 0.5, 0.7, 0.9),
    "n_partners": 2,
    "views": (0,),
    "orientations": ("upright", "inverted"),
}

Images = Iterable[Float[np.ndarray, "row col"]]


class Stimuli(ObjectStudy):
    """Stimuli as image files

    Every identity and morph in every view, light and orientation.

    Attributes:
        n_identities: How many objects are drawn.
        originals: With `stimulus=meshes`, whether the identities are the folder's own meshes.
        morphs: The partner's shares in the morphs, if there are to be any.
        n_partners: Each identity is morphed with this many of those that follow it.
        views: The turns from the standard view, in degrees.
        lamps: The lamp's elevations, in degrees. None is the class's own.
        azimuths: The same for the lamp's azimuths.
        orientations: `upright`, `inverted` or both.
        trials: Whether to add a two-alternative trial list. The last identities are then morphed
            with the first, so that all are studied equally often.
        keys: The response keys for left and right.
        n_repeats: How many shuffled blocks of all the trials the list has.
    """

    no_pooling = "the stimuli are only drawn, and no model sees them"

    n_identities: int = Field(6, ge=1, le=MAX_IMAGES)
    originals: bool = False
    morphs: tuple[Annotated[float, Field(gt=0, lt=1)], ...] = Field((), max_length=1000)
    n_partners: int = Field(1, ge=1)
    # As the user wrote them, since they name the files.
    views: Levels[Degrees] = (-60, -30, 0, 30, 60)
    lamps: Levels[Degrees] = None  # type: ignore[assignment]
    azimuths: Levels[Degrees] = None  # type: ignore[assignment]
    orientations: tuple[Literal["upright", "inverted"], ...] = Field(("upright",), min_length=1)
    trials: bool = False
    keys: Keys = ("f", "j")
    n_repeats: int = Field(1, ge=1)

    @classmethod
    def defaults(cls, stimulus: Any, features: Any, given: Defaults) -> Defaults:
        return dict(TRIAL_DESIGN) if given.get("trials") else {}

    @field_validator("features")
    @classmethod
    def _no_features(cls, features: Features) -> Features:
        if not isinstance(features, Hardwired):
            raise ValueError(f"{cls.no_pooling}, so leave it at hardwired")
        return features

    @field_validator(*STANDARD, mode="before")
    @classmethod
    def _standard_lamp(cls, angles: object, info: ValidationInfo) -> object:
        standard = getattr(info.data.get("stimulus"), STANDARD[str(info.field_name)], 0)
        return standard if angles is None else angles

    @field_validator("morphs", "orientations", mode="before")
    @classmethod
    def _one_or_many(cls, values: object) -> object:
        return listed(values)

    @field_validator("morphs", "orientations")
    @classmethod
    def _no_repeats(cls, values: tuple) -> tuple:
        return tuple(dict.fromkeys(values))

    @model_validator(mode="after")
    def _can_be_drawn(self) -> Self:
        n = len(self._files) or self.n_identities
        if self.expressions or self.expression_strengths != (1.0,):
            raise ValueError("an export has one expression, so give stimulus.expression=NAME")
        if self.originals and not self._files:
            raise ValueError("originals are mesh files, so they need stimulus=meshes")
        if self.morphs and n < 2:
            raise ValueError("morphs need n_identities of 2 or more")
        if self.trials and not self.morphs:
            raise ValueError("trials need morphs, which are their distractors")
        pairs = sum(len(self._partners(index, n)) for index in range(n))
        each = len(self.views) * len(self.azimuths) * len(self.lamps) * len(self.orientations)
        if (count := (n + pairs * len(self.morphs)) * each) > MAX_IMAGES:
            raise ValueError(
                f"these settings make {count:,} images and the limit is {MAX_IMAGES:,}, so ask "
                "for fewer identities, morphs, views or lamps"
            )
        n_trials = 2 * pairs * len(self.morphs) * each * self.n_repeats
        if self.trials and n_trials > MAX_LISTED_TRIALS:
            raise ValueError(
                f"these settings make {n_trials:,} trials and the limit is {MAX_LISTED_TRIALS:,}, "
                "so ask for fewer repeats, pairs or conditions"
            )
        return self

    def run(self) -> xr.Dataset:
        return self._draw(lambda images, _: deque(images, maxlen=0))

    def write(self, folder: Path) -> xr.Dataset:
        return self._draw(partial(self._save, folder / FOLDER))

    def _save(self, folder: Path, images: Images, manifest: pd.DataFrame) -> None:
        write_record(folder, self.stimulus)
        if self.trials:
            trials = trial_list(manifest, self.keys, self.n_repeats, self.rng("trial order"))
            write_trial_list(folder, trials)
        write_stimuli(folder, images, manifest)

    def explain(self, results: xr.Dataset) -> Explanation:
        return explanations.stimuli(self, results)

    @staticmethod
    def draw(results: xr.Dataset) -> Plates:
        from cortex.studies.tools.stimuli_figures import figures

        return figures(results)

    def table(self, results: xr.Dataset) -> pd.DataFrame:
        measures = [name for name in ("mean_grey", "sd_grey", "clipped") if name in results]
        return results[measures].to_dataframe()

    def first_pair(self) -> list[Float[np.ndarray, "row col"]]:
        """The first identity and its first partner's largest morph, in the first condition."""
        _, parameters = self._objects()
        pair = parameters[[0, len(self.morphs)]]
        first = {name: getattr(self, name)[:1] for name in ("views", *STANDARD, "orientations")}
        return [shown.image for shown in self.replace(**first)._images(pair)]

    def _draw(self, consume: Callable[[Images, pd.DataFrame], object]) -> xr.Dataset:
        """Pass the images to `consume` one at a time, keeping only statistics and thumbnails."""
        objects, parameters = self._objects()
        manifest = self._manifest(objects)
        n = len(manifest)
        shown = np.linspace(0, n - 1, min(n, CONTACT_IMAGES)).round().astype(int)
        greys = np.empty((3, n))
        thumbnails: list[UInt8[np.ndarray, "row col"]] = []

        def measured() -> Images:
            drawn = track(self._images(parameters), n, "drawing")
            for index, (image, clipped, _) in enumerate(drawn):
                levels = eight_bit(image)
                greys[:, index] = levels.mean(), levels.std(), clipped
                if index in shown:
                    thumbnails.append(eight_bit(resize(image, CONTACT_SIZE)))
                yield image

        consume(measured(), manifest)
        size = self.stimulus.size
        return xr.Dataset(
            {name: ("path", column.to_numpy()) for name, column in manifest.items()}
            | {
                "mean_grey": ("path", greys[0]),
                "sd_grey": ("path", greys[1]),
                "parameters": (("object", "parameter"), parameters),
                "thumbnails": (("shown", "row", "col"), np.stack(thumbnails)),
            }
            | ({} if self.stimulus.is_plain else {"clipped": ("path", greys[2])}),
            {"object": objects["identity"].to_numpy(), "shown": shown},
            {
                "summary": f"Drew {n:,} images of {size} x {size} pixels, which "
                "stimuli/manifest.csv lists. Greys are from 0 to 255, background included."
                + (" stimuli/trials.csv, .json and .js hold the trials." if self.trials else "")
            },
        )

    @property
    def _files(self) -> list[str]:
        if self.originals and isinstance(self.stimulus, Meshes):
            return [path.name for path in self.stimulus.sources().examples]
        return []

    def _partners(self, index: int, n: int) -> range:
        """Those that an identity is morphed with. From `n` on, they are the first ones again."""
        return range(index + 1, min(index + n if self.trials else n, index + 1 + self.n_partners))

    def _objects(self) -> tuple[pd.DataFrame, Float[np.ndarray, "object parameter"]]:
        """Each identity, followed by its morphs: their labels and their parameters."""
        files = self._files
        # With the calibrated settings, these are the objects that the thesis's experiments test.
        people = np.eye(len(files)) if files else self.identities("test", self.n_identities)
        n = len(people)
        rows = []
        for a in range(n):
            partners = [b % n for b in self._partners(a, n)] if self.morphs else []
            rows += [(a, a, 0.0), *product([a], partners, sorted(self.morphs))]
        start, end, share = map(np.array, zip(*rows, strict=True))
        names = np.array([f"id{index + 1:0{len(str(n))}}" for index in range(n)], object)
        mixed = names[start] + "-" + names[end] + "-" + _text(share)
        labels = {
            "identity": np.where(share > 0, mixed, names[start]),
            "source": names[start],
            "partner": np.where(share > 0, names[end], ""),
            "morph": share,
        } | ({"source_file": np.array(files, object)[start]} if files else {})
        return pd.DataFrame(labels), morph(people[start], people[end], share)

    def _manifest(self, objects: pd.DataFrame) -> pd.DataFrame:
        """One row per image, in the order of `_images`."""
        conditions = pd.DataFrame(
            product(self.views, self.azimuths, self.lamps, self.orientations),
            columns=["view", "lamp_azimuth", "lamp_elevation", "orientation"],
        )
        view, azimuth, elevation = (_text(conditions[name]) for name in conditions.columns[:3])
        lamp = "az" + azimuth + "_el" + elevation
        if len(self.azimuths) == 1:
            conditions["light"] = conditions["lamp_elevation"]
        else:
            conditions["light"] = conditions["lamp_azimuth"] if len(self.lamps) == 1 else lamp
        conditions["path"] = "_view" + view + "_" + lamp + "_" + conditions["orientation"] + ".png"
        rows = objects.merge(conditions, how="cross")
        rows["path"] = rows["identity"] + "/" + rows["identity"] + rows["path"]
        if self.stimulus.display != "none":
            rows["display"] = self.stimulus.display
        if isinstance(self.stimulus, Faces) and self.stimulus.display in COMPOSITES:
            rows["bottom_half"] = f"stranger{self.stimulus.display_seed}"
        first = ["path", "identity", "view", "light", "orientation"]
        return rows[[*first, *rows.columns.drop(first)]]

    def _images(self, parameters: Float[np.ndarray, "object parameter"]) -> Iterable[Shown]:
        view, azimuth, elevation = np.array(list(product(self.views, self.azimuths, self.lamps))).T
        scene = self.stimulus.scene(
            yaw=self.stimulus.yaw + view, lamp_azimuth=azimuth, lamp_elevation=elevation
        )
        shots = (shot for identity in parameters for shot in self.stimulus.shots(identity, scene))
        for shown in self.stimulus.show(shots):
            for side in self.orientations:
                yield shown._replace(image=np.rot90(shown.image, QUARTER_TURNS[side]))


def _text(numbers: Iterable[float]) -> np.ndarray:
    """With every digit that matters, so that different numbers never share a file name."""
    return np.array([np.format_float_positional(number, trim="-") for number in numbers], object)
