"""The very images that subjects saw, as the trials of a model."""

from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
import xarray as xr
from jaxtyping import Bool, Float, Int

from cortex.analysis.psychometric import Task
from cortex.encoders import represent
from cortex.errors import UserError
from cortex.stimuli import Faces, Folder, ObjectClass, StimulusSet, invert, upright
from cortex.studies.parts.datasets import evenly, thumbnails
from cortex.studies.parts.export_record import RECORD, read_record
from cortex.studies.parts.pooling import Population
from cortex.studies.probes.fit.responses import IMAGES, Answers
from cortex.studies.probes.fit.shown_files import export_around, find_folder, find_rows
from cortex.studies.probes.fit.shown_templates import Fresh, OtherPeople

if TYPE_CHECKING:
    from cortex.studies.probes.fit.fit import Fit

MAX_DISTINCT_TRIALS = 2000  # each adds 0.4 MB to the table of the default search
TRIALS_SHOWN = 8


class ShownTrials:
    """A file's trials. Those with the same three images are one, whichever side the target took."""

    def __init__(self, study: "Fit", answers: Answers) -> None:
        self.study, (self.table, rows, _) = study, answers
        cells = rows[IMAGES].stack().droplevel(1).drop_duplicates()
        self.folder, self.objects = self._source(cells)
        found = find_rows(self.table, cells, self.folder)
        self.rows = rows.assign(**{name: rows[name].map(found) for name in IMAGES})
        keys = ["orientation", "morph", *IMAGES]
        self.rows["trial"] = self.rows.groupby(keys).ngroup()
        self.trials = self.rows.groupby("trial")[keys].first()
        if len(self.trials) > MAX_DISTINCT_TRIALS:
            raise UserError(
                f"{self.table.path} has {len(self.trials):,} distinct trials, and the limit is "
                f"{MAX_DISTINCT_TRIALS:,}. Fit fewer subjects or conditions at a time."
            )
        self.files = self.folder.as_set()
        self.turned = self._turned()
        self.templates = (
            Fresh(study, self.folder, self.objects)
            if self.objects
            else OtherPeople(study, self.folder, self.files, np.unique(self.trials[IMAGES]))
        )

    @cached_property
    def population(self) -> Population:
        return self.templates.population(self._features(self.templates.images))

    def task(self) -> Task:
        """A condition for each distinct trial."""
        images, which = self._images
        features = self._features(images)
        if features.shape[-1] != self.population.templates.shape[-1]:
            raise UserError("The templates and the trials differ in shape. Add stimulus.fit=pad.")
        studied, targets, distractors = features[which.T, None, None]
        same = np.array_equal(which[:, 0], which[:, 1])
        units, noise_on = self.population.units, self.study.noise_on
        return Task(units, studied, distractors, noise_on, None if same else targets)

    def counts(self) -> Int[np.ndarray, "2 subject trial"]:
        """The correct answers and all answers, with subjects in the order of the file."""
        subject, names = pd.factorize(self.rows["subject"])
        counts = np.zeros((len(names), len(self.trials), 2), int)
        answers = self.rows[["n_correct", "n_trials"]].to_numpy()
        np.add.at(counts, (subject, self.rows["trial"].to_numpy()), answers)
        return np.moveaxis(counts, -1, 0)

    def pooled(
        self, predicted: Float[np.ndarray, "subject trial"], responses: xr.Dataset
    ) -> Float[np.ndarray, "subject condition"]:
        """The mean over each subject's own trials at each orientation and morph; NaN if none."""
        cells = pd.MultiIndex.from_product([responses[n].values for n in ("orientation", "morph")])
        cell = cells.get_indexer(pd.MultiIndex.from_frame(self.trials[["orientation", "morph"]]))
        member, n = np.eye(len(cells))[cell], self.counts()[1]
        return (n * predicted) @ member / np.where(n @ member > 0, n @ member, np.nan)

    def described(self, predicted: Float[np.ndarray, "subject trial"]) -> xr.Dataset:
        """Each distinct trial's files, counts and predictions, and pictures of a few."""
        names, (images, which) = self.files.labels.index.to_numpy(object), self._images
        examples, each = evenly(len(self.trials), TRIALS_SHOWN), ("subject", "trial")
        pictures = thumbnails(images.select(which[examples].ravel()))
        n_correct, n_trials = self.counts()
        return xr.Dataset(
            {f"{name}_image": ("trial", names[self.trials[name]]) for name in IMAGES}
            | {
                "trial_orientation": ("trial", self.trials["orientation"].to_numpy(object)),
                "trial_morph": ("trial", self.trials["morph"].to_numpy()),
                "trial_n_correct": (each, n_correct),
                "trial_n_trials": (each, n_trials),
                "trial_predicted": (each, predicted),
                "trial_pictures": (
                    ("example", "role", "row", "col"),
                    pictures.reshape(len(examples), len(IMAGES), *pictures.shape[1:]),
                ),
            },
            {"example": examples, "role": IMAGES},
        )

    def describe(self) -> str:
        """A line for the summary."""
        turned = " It turned those of inverted trials by 180 degrees." if self.turned.any() else ""
        return (
            f"The model saw the subjects' own {len(np.unique(self.trials[IMAGES])):,} images, from "
            f"{self.folder.root}, in {len(self.trials):,} distinct trials.{turned} "
            f"{self.templates.description}"
        )

    @cached_property
    def _images(self) -> tuple[StimulusSet, Int[np.ndarray, "trial role"]]:
        """Each image once as it was on the screen, and the three of every trial among them."""
        versions = 2 * self.trials[IMAGES].to_numpy() + self.turned[:, None]
        distinct, which = np.unique(versions, return_inverse=True)
        return self.files.map(upright, invert).select(distinct), which.reshape(versions.shape)

    def _features(self, images: StimulusSet) -> Float[np.ndarray, "image feature"]:
        (found,) = represent(self.study.encoder, images, None, self.study.cache).values()
        return found.values

    def _source(self, cells: pd.Series) -> tuple[Folder, ObjectClass | None]:
        """Where the images are, and the class that is to give the templates, if any is."""
        stimulus = self.study.stimulus
        if isinstance(stimulus, Folder):
            folder = stimulus.replace(on_error="stop")
        elif isinstance(stimulus, ObjectClass):
            folder = Folder(path=find_folder(self.table, cells), size=stimulus.size)
        else:
            raise UserError("A file of trials names image files, so it needs stimulus=folder.")
        # A run's own folder stands for the export in it.
        export = export_around(folder.root) or export_around(folder.root / "stimuli")
        objects = read_record(export, stimulus) if export and not self.study.templates else None
        if isinstance(stimulus, ObjectClass) and (setting := _disagreement(stimulus, objects)):
            raise UserError(
                f"{setting} disagrees with {folder.root / RECORD}, which is used. Drop it."
                if objects
                else f"{self.table.path} names image files, so nothing is rendered. Drop "
                f"{setting}, or give stimulus=folder stimulus.path=FOLDER."
            )
        size = min(folder.size or objects.size, objects.size) if objects else folder.size
        return folder.replace(path=export or folder.path, size=size), objects

    def _turned(self) -> Bool[np.ndarray, " trial"]:
        """The trials whose files the experiment's program showed upside down."""
        inverted = (self.trials["orientation"] == "inverted").to_numpy()
        if self.study.turn_inverted is not None:
            return inverted & self.study.turn_inverted
        files, labels = self.trials[IMAGES].to_numpy(), self.files.labels
        stored = labels.reindex(columns=["orientation"])["orientation"].astype(str).str.lower()
        if (stored.iloc[files[inverted].ravel()] == "inverted").any():
            return np.zeros_like(inverted)
        known_upright = np.union1d(files[~inverted], np.flatnonzero(stored == "upright"))
        if len(unknown := np.setdiff1d(files[inverted], known_upright)):
            raise UserError(
                f"{labels.index[unknown[0]]} occurs only in inverted trials. Give "
                "turn_inverted=false if such files are upside down already, or turn_inverted=true "
                "if the experiment's program turned them."
            )
        return inverted


def _disagreement(chosen: ObjectClass, drawn: ObjectClass | None) -> str | None:
    """A setting that the user has changed, but that the images were not drawn with."""
    if type(chosen) not in (Faces, type(drawn)):
        return "the choice of stimulus"
    for name, field in type(chosen).model_fields.items():
        usual, actual = field.default, getattr(drawn, name, field.default)
        if name != "size" and getattr(chosen, name) not in (usual, actual):
            return f"stimulus.{name}"
    return None
