"""The templates of a model that sees the subjects' own images. None is a tested identity."""

import tempfile
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from jaxtyping import Float

from cortex.errors import UserError
from cortex.progress import track
from cortex.stimuli import Folder, ObjectClass, StimulusSet
from cortex.stimuli.sources import Rows
from cortex.store.pictures import write_stimuli
from cortex.studies.parts.people import People, Split
from cortex.studies.parts.pooling import Population
from cortex.studies.parts.templates import Templates
from cortex.studies.parts.transformations import transformed
from cortex.studies.parts.widths import Widths
from cortex.tables import first_few

if TYPE_CHECKING:
    from cortex.studies.probes.fit.fit import Fit

MIN_PEOPLE = 2  # widths come from the distances between people
NAMES_SHOWN = 5


class Fresh:
    """New objects of an export's class, which are drawn, saved and read as its images were."""

    def __init__(self, study: "Fit", folder: Folder, objects: ObjectClass) -> None:
        self.folder, self.objects = folder, objects
        as_seen = objects.replace(size=folder.size)
        self.templates = Templates(study.replace(stimulus=as_seen), study.n_templates)
        self.description = (
            f"Its templates are {study.n_templates:,} new objects of the class "
            f"{type(objects).__name__}, drawn with the export's settings."
        )

    @cached_property
    def images(self) -> StimulusSet:
        study, objects = self.templates.study, self.objects
        scene = transformed(objects, study.pooling.over, study.steps(study.pooling.over))
        shots = objects.shots(self.templates.identities[:, None], scene)
        shots = shots.reshape(-1, shots.shape[-1])
        manifest = pd.DataFrame({"path": [f"{index}.png" for index in range(len(shots))]})
        with tempfile.TemporaryDirectory() as name:
            drawn = track(objects.draw(shots), len(shots), "drawing templates")
            write_stimuli(Path(name), drawn, manifest)
            return StimulusSet.from_arrays(
                list(self.folder.replace(path=name, manifest=None).as_set())
            )

    def population(self, features: Float[np.ndarray, "image feature"]) -> Population:
        return self.templates.stored(features.reshape(self.templates.n, -1, features.shape[-1]))


class OtherPeople:
    """Up to `n_templates` upright, unmorphed images of people who occur in no trial.

    They come from the study's `templates` folder, or else from the folder of the `tested` files.
    """

    def __init__(self, study: "Fit", folder: Folder, files: StimulusSet, tested: Rows) -> None:
        self.pooling = study.pooling
        source = folder.replace(path=study.templates, manifest=None) if study.templates else folder
        images = source.as_set() if study.templates else files
        labels = images.labels.reindex(columns=["identity", "orientation", "morph"])
        who = labels["identity"].fillna("").astype(str)
        if study.templates:  # there, a file outside any sub-folder is a person of its own
            who = who.mask(who == "", labels.index.to_series())
        seen = files.labels.iloc[tested]
        taken = {"", *seen.get("identity", seen.index)}
        copies = {folder.digest(row) for row in tested}
        taken |= {name for row, name in enumerate(who) if source.digest(row) in copies}
        usable = np.flatnonzero(
            ~who.isin(taken)
            & (labels["orientation"].astype(str).str.lower() != "inverted")
            & ~(pd.to_numeric(labels["morph"], errors="coerce") > 0)
        )
        rows = np.sort(study.rng("templates").permutation(usable)[: study.n_templates])
        self.images, (self.identity, names) = images.select(rows), pd.factorize(who.iloc[rows])
        if len(names) < MIN_PEOPLE:
            raise UserError(
                f"The model needs templates of {MIN_PEOPLE} or more people who occur in no trial, "
                f"and {source.path} has {len(names)}. Give a folder of others as templates=FOLDER."
            )
        self.description = (
            f"Its templates are {len(rows):,} images of {len(names):,} people who occur in no "
            f"trial, from {source.root}: {first_few(list(names), NAMES_SHOWN)}."
        )

    def population(self, features: Float[np.ndarray, "image feature"]) -> Population:
        people = [np.flatnonzero(self.identity == one) for one in np.unique(self.identity)]
        widths = Widths.of(features, self.identity)
        return People.population(features, Split(people, []), widths, self.pooling)
