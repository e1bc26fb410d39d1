"""`dataset=rdm`: a user's own images and dissimilarity matrices."""

from pathlib import Path
from typing import Annotated, Self

import numpy as np
import xarray as xr
from pydantic import BeforeValidator, Field, model_validator

from cortex.datasets.own_matrices import Match, read_dissimilarities
from cortex.errors import UserError
from cortex.settings import ExistingFile, expanded
from cortex.stimuli import Folder
from cortex.stimuli.files.image_files import Fit
from cortex.studies.parts.words.stimulus_words import stimulus_methods
from cortex.studies.scores.dataset import Dataset, Wording, image_files, side_for
from cortex.studies.scores.score import Score
from cortex.studies.scores.similarity import METHOD, similarity_scores, similarity_wording
from cortex.studies.study import Plates
from cortex.tables import first_few

MIN_IMAGES, MAX_IMAGES = 5, 3000


class Rdm(Dataset):
    """Your own images, and the dissimilarities that you measured between them.

    Attributes:
        path: A file of matrices from rsatoolbox (`.hdf5`), MATLAB, NumPy (`.npy`) or a spreadsheet
            (`.csv`), or a folder with such a file for each subject.
        images: The folder of images, or a manifest that lists some.
        labels: A text file with the name of each row's image, for matrices that hold no names.
        match: `position` takes the rows to be in the order of the images, whatever their names.
        size: The shorter side that the images are resized to. None is 128 pixels, or a network's
            own input size.
        fit: `crop` or `pad` brings images of several shapes to one.
    """

    name = "rdm"

    path: Path
    images: Annotated[Path, BeforeValidator(expanded)]
    labels: ExistingFile | None = None
    match: Match = "name"
    size: int | None = Field(None, ge=32, le=1024)
    fit: Fit = "none"

    @model_validator(mode="after")
    def _has_meaning(self) -> Self:
        if not self.images.exists():
            raise ValueError(f"there are no images at {self.images}")
        if self.labels and self.match == "position":
            raise ValueError("match=position would ignore the labels, so drop one of them")
        return self

    def folder(self, study: Score) -> Folder:
        return Folder(path=self.images, size=side_for(study, self.size), fit=self.fit)

    def fingerprint(self) -> object:
        labels = self.labels and self.labels.read_bytes()
        return super().fingerprint(), Folder(path=self.images), labels

    def scores(self, study: Score) -> xr.Dataset:
        names = list((folder := self.folder(study)).listing.labels.index)
        if not MIN_IMAGES <= len(names) <= MAX_IMAGES:
            raise UserError(f"rdm takes {MIN_IMAGES} to {MAX_IMAGES:,} images, not {len(names):,}.")
        measured = read_dissimilarities(self.path, names, self.labels, self.match)
        images = image_files(folder)
        if len(examples := dict(zip(images.shapes, names, strict=True))) > 1:
            found = [f"{name} is {rows} x {cols}" for (rows, cols), name in examples.items()]
            raise UserError(
                f"Pixels can be compared only in images of one shape, but {found[0]} and "
                f"{found[1]}. Add dataset.fit=crop or dataset.fit=pad."
            )
        counts = [
            f"{name} ({len(subjects)} subject{'s' * (len(subjects) > 1)}, "
            f"{np.isfinite(subjects[0]).sum():,} pairs)"
            for name, subjects in measured.items()
        ]
        return similarity_scores(study, images, measured).assign_attrs(
            summary=f"{METHOD} Rows were matched to {len(names):,} images by {self.match}, for "
            f"{first_few(counts)}."
        )

    def wording(self, study: Score, results: xr.Dataset) -> Wording:
        data = (
            f"{stimulus_methods(self.folder(study))} The measured dissimilarities were read from "
            f"'{self.path.name}' and matched to the images by {self.match}."
        )
        return similarity_wording(study, results, "the measurements do", data, {})

    @staticmethod
    def draw(results: xr.Dataset) -> Plates:
        from cortex.studies.scores.figures import matrices_plate

        return [matrices_plate(results)]
