"""`+experiment=holistic`: the composite, part-whole, spacing and Thatcher effects."""

import math
from functools import cached_property
from typing import Annotated, Self

import numpy as np
import pandas as pd
import xarray as xr
from pydantic import Field, field_validator, model_validator

from cortex.settings import Levels
from cortex.stats.intervals import summarise
from cortex.stimuli import Faces
from cortex.stimuli.faces.parts import AlteredFaces, alter
from cortex.stimuli.faces.regions import MAX_SPACING, PARTS
from cortex.stimuli.presentation import FACE_DISPLAYS
from cortex.store.explanation import Explanation
from cortex.store.pictures import eight_bit
from cortex.studies.faces import explanations
from cortex.studies.faces import holistic_designs as designs
from cortex.studies.faces.holistic_observers import BAND, Panel, Viewer, face_patches
from cortex.studies.faces.holistic_readers import reach
from cortex.studies.parts.datasets import further_tables
from cortex.studies.parts.observer_study import ObserverStudy
from cortex.studies.parts.observers import tunings_of
from cortex.studies.parts.pairs import TargetCount, inversion_effect
from cortex.studies.parts.transformations import transformed
from cortex.studies.study import Plates

PREDICTION = (
    "Prediction: the composite, part-whole and spacing effects are positive for the expert and for "
    "large patches. Inversion shrinks the first two, and hurts spacing more than features. They "
    "are small for the novice, broad and small patches, and absent in the pixels. The expert and "
    "large patches tell a face from its Thatcherised self better upright than inverted; that "
    "difference is smaller for the novice, broad and small patches, and 0 in the pixels."
)
# Each effect is a weighted sum of the accuracies above chance in some conditions.
EFFECTS = {
    "composite": {"misaligned incongruent": 1, "aligned incongruent": -1},
    "congruency": {
        "aligned congruent": 1,
        "aligned incongruent": -1,
        "misaligned congruent": -1,
        "misaligned incongruent": 1,
    },
    "part-whole": {"in face": 1, "alone": -1},
    "context": {"in face": 1, "only": -1},
    "spacing": {"features": 1, "spacing": -1},
    "thatcher": {"thatcher": 1},
}
CHANCE = 0.5
LADDER = np.array([0, 0.125, 0.25, 0.5, 0.75, 1])


class Holistic(ObserverStudy):
    """Holistic processing of faces

    The thesis's observers, readers of small and large S2 patches and a reader of pixels take the
    same trials, upright and inverted. Whatever is calibrated is set on other faces.

    Attributes:
        n_targets: How many faces are tested. As many again serve to calibrate.
        n_partners: Always None, since each face has four partners of its own.
        unattended: The gain outside the cued half or part: 1 is no attention, and 0 is perfect.
        criterion: The upright accuracy that noise and amounts of change are calibrated to.
        patch_sizes: The sides of the patches that the direct readers match, in C1 cells, which are
            5 pixels apart.
        patches_per_size: How many patches each of those readers has.
    """

    needs = ("C1 maps to attend to",)

    # Each has four partners of its own, so that sets can be resampled.
    n_targets: TargetCount = 32
    n_partners: None = None
    unattended: float = Field(0.5, ge=0, le=1)
    criterion: float = Field(0.8, ge=0.55, le=0.99)
    patch_sizes: Levels[Annotated[int, Field(ge=1, le=24)]] = (4, 8, 12)
    patches_per_size: int = Field(100, ge=1, le=2000)

    @field_validator("stimulus")
    @classmethod
    def _must_be_faces(cls, stimulus: object) -> object:
        if type(stimulus) is not Faces:
            raise ValueError("only stimulus=faces has eyes, a nose and a mouth to change")
        if stimulus.display in FACE_DISPLAYS:
            raise ValueError(
                f"this experiment cuts up whole faces itself, so drop display={stimulus.display}"
            )
        return stimulus

    @model_validator(mode="after")
    def _observers_have_meaning(self) -> Self:
        if max(self.patch_sizes) > (cells := math.ceil(self.stimulus.size / BAND.step)):
            raise ValueError(f"patch_sizes must be at most {cells}, the image's side in C1 cells")
        if taken := {"pixels", *(f"patch {k}" for k in self.patch_sizes)} & set(self.observers):
            raise ValueError(f"observers.{taken.pop()} has the name of a baseline; choose another")
        return self

    @cached_property
    def faces(self) -> AlteredFaces:
        return AlteredFaces(**self.stimulus.model_dump())

    @cached_property
    def panel(self) -> Panel:
        """The observers, whose units are tuned to whole upright faces as seen under each cue."""
        sizes, over = self.patch_sizes, self.pooling.over
        patches = face_patches(self.faces, self.rng("patches"), sizes, self.patches_per_size)
        viewer = Viewer(self.faces, self.model, patches, sizes, self.unattended, self.cache)
        people, steps = self.templates.identities, self.steps(over)
        scene = transformed(self.faces, over, np.tile(steps, len(people))[:, None])
        heads = alter(np.repeat(people, len(steps), axis=0))[:, None]
        c2 = viewer.encode_block(designs.Block(designs.CUES, heads, {}, scene=scene))["c2"]
        by_cue = c2.swapaxes(0, 1).reshape(len(designs.CUES), len(people), len(steps), -1)
        populations = dict(zip(designs.CUES, map(self.templates.stored, by_cue), strict=True))
        return Panel(viewer, self.observers, populations, self.ranks(), self.noise_on)

    def sets(self, purpose: str) -> designs.Sets:
        """`n_targets` faces, each with its partners."""
        people = self.identities(purpose, self.n_targets * designs.SET_SIZE)
        return people.reshape(self.n_targets, designs.SET_SIZE, -1)

    def run(self) -> xr.Dataset:
        sets, practice = self.sets("test"), self.sets("calibration")
        tests = self._halves, self._parts, self._spacing, self._thatcher
        parts = [test(sets, practice) for test in tests]
        by_set = xr.concat([part["accuracy"] for part in parts], "condition")
        accuracy = self.bootstrap(by_set, "set")
        effect = effects(accuracy)

        calibrated = xr.merge([part.drop_dims("condition") for part in parts], join="outer")
        calibrated = calibrated.drop_vars("orientation").sel(observer=by_set["observer"])
        change = summarise(inversion_effect(effect), "change")
        tables = {"Upright minus inverted": change, "Calibrated on other faces": calibrated}
        results = [summarise(effect, "effect", "ci"), summarise(accuracy, "accuracy"), change]
        return xr.merge([*results, calibrated, self._pictures(sets[:1])]).assign_attrs(
            self.panel.populations["inner"].widths.describe(
                f"{PREDICTION} Below: each effect as a difference in proportion correct, with 95% "
                "intervals over identities.",
                tunings_of(self.observers),
            ),
            tables=further_tables({title: part.to_dataframe() for title, part in tables.items()}),
        )

    def explain(self, results: xr.Dataset) -> Explanation:
        return explanations.holistic(self, results)

    @staticmethod
    def draw(results: xr.Dataset) -> Plates:
        from cortex.studies.faces.holistic_figures import figures

        return figures(results)

    def table(self, results: xr.Dataset) -> pd.DataFrame:
        headline = results[["effect", "ci_low", "ci_high"]]
        return headline.to_dataframe(["measure", "observer", "orientation"])

    def _halves(self, sets: designs.Sets, practice: designs.Sets) -> xr.Dataset:
        easiest = [(designs.composite(practice), "aligned congruent")]
        noise = self.panel.matched_noise(easiest, self.criterion)
        accuracy = self.panel.accuracy(designs.composite(sets), noise)
        return xr.Dataset({"accuracy": accuracy, "composite_noise": self._by_reader(noise)})

    def _parts(self, sets: designs.Sets, practice: designs.Sets) -> xr.Dataset:
        in_face = [(designs.part_whole(practice, part), f"{part} in face") for part in PARTS]
        noise = self.panel.matched_noise(in_face, self.criterion)
        each = [self.panel.accuracy(designs.part_whole(sets, part), noise) for part in PARTS]
        alike = [part.assign_coords(condition=["in face", "alone", "only"]) for part in each]
        mean = xr.concat(alike, "part").mean("part")
        accuracy = xr.concat([mean, *each], "condition")
        return xr.Dataset({"accuracy": accuracy, "part_noise": self._by_reader(noise)})

    def _spacing(self, sets: designs.Sets, practice: designs.Sets) -> xr.Dataset:
        """Each observer gets the two changes in amounts that it finds equally hard upright."""
        ladder = designs.changes(practice, np.outer(LADDER, [1, 1]))
        largest = [(ladder, f"{change} {len(LADDER) - 1}") for change in designs.CHANGES]
        noise = np.minimum(*(self.panel.matched_noise([one], self.criterion) for one in largest))
        scores = self.panel.accuracy(ladder, noise, inverted_too=False).mean("set")
        names = scores["observer"].values
        amounts = []
        for curves in scores.values.reshape(len(LADDER), 2, len(names)).T:
            level = min(self.criterion, *curves.max(axis=-1))
            amounts.append([reach(level, curve, LADDER) for curve in curves])
        tested = self.panel.accuracy(designs.changes(sets, np.array(amounts)), noise)
        step = np.arange(2)[:, None] + 2 * np.arange(len(names))
        own = xr.DataArray(step, {"change": list(designs.CHANGES), "observer": names})
        accuracy = tested.drop_vars("condition").isel(condition=own).rename(change="condition")
        share, spacing = np.transpose(amounts)
        return xr.Dataset(
            {
                "accuracy": accuracy,
                "spacing_noise": self._by_reader(noise),
                "feature_share": ("observer", share),
                "spacing_mm": ("observer", MAX_SPACING * spacing),
            }
        )

    def _thatcher(self, sets: designs.Sets, practice: designs.Sets) -> xr.Dataset:
        noise = self.panel.matched_noise([(designs.thatcher(practice), "thatcher")], self.criterion)
        accuracy = self.panel.accuracy(designs.thatcher(sets), noise)
        return xr.Dataset({"accuracy": accuracy, "thatcher_noise": self._by_reader(noise)})

    def _by_reader(self, noise: np.ndarray) -> tuple[str, list[float]]:
        """Every observer's noise, of which only the direct readers' is calibrated."""
        return "observer", [*(observer.noise for observer in self.observers.values()), *noise]

    def _pictures(self, sets: designs.Sets) -> xr.Dataset:
        blocks = {
            "composites": [designs.composite(sets)],
            "parts": [designs.part_whole(sets, part) for part in PARTS],
            "changes": [designs.changes(sets, np.array([[0.5, -1], [1, 1]]))],
            "thatcherised": [designs.thatcher(sets)],
        }
        pictures = xr.Dataset()
        for name, group in blocks.items():
            images = np.concatenate([next(block.displays(self.faces))[0] for block in group])
            pictures[name] = (f"{name}_display", "row", "col"), eight_bit(images)
        return pictures


def effects(accuracy: xr.DataArray) -> xr.DataArray:
    """Each of the `EFFECTS`, along `measure`, from the accuracy in each `condition`."""
    weights = pd.DataFrame(EFFECTS).reindex(accuracy["condition"].values).fillna(0)
    return xr.dot(accuracy - CHANCE, xr.DataArray(weights, dims=("condition", "measure")))
