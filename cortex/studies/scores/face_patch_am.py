"""`dataset=face_patch_am`: a model's layers beside the monkey cells that the poster is about."""

from typing import Annotated, Any, ClassVar

import numpy as np
import pandas as pd
import xarray as xr
from jaxtyping import Float
from pydantic import Field, field_validator

from cortex.analysis.view_tuning import (
    INDICES,
    identification,
    noise_corrected_similarity,
    population_similarity,
    tuning_indices,
    varying,
)
from cortex.datasets.face_patch_am import FACE_PATCH_AM, VIEWS, read_spike_counts, site_files
from cortex.encoders.encoder import Examples
from cortex.errors import UserError
from cortex.paths import sha256
from cortex.stats.intervals import identity_counts, summarise
from cortex.store.explanation import TrialPicture
from cortex.studies.faces.face_patches import CUES
from cortex.studies.faces.face_patches_words import MEASURES, TERMS
from cortex.studies.parts.datasets import further_tables
from cortex.studies.parts.transformations import transformed
from cortex.studies.parts.words.explaining import bootstrap_methods, levels
from cortex.studies.parts.words.model_words import model_name
from cortex.studies.scores.dataset import Dataset, Wording, scored
from cortex.studies.scores.score import Score
from cortex.studies.study import Plates

MONKEYS = "monkey_am"
ANGLES = np.array(list(VIEWS.values()), float)
TURNS = {"identified_three_quarter": 45, "identified_profile": 90}

Similarity = Float[np.ndarray, "object view object view"]
Millisecond = Annotated[int, Field(ge=1, le=801)]


class FacePatchAM(Dataset):
    """View tuning and identification in face patch AM, and in a model that sees other faces.

    The recordings come without their pictures, so the model sees as many rendered objects of the
    study's `stimulus`, at the same five views.

    Attributes:
        path: The folder or archive of `.rda` files, which you have to download yourself.
        window: Spikes are counted from the first of these times to the second, in ms.
    """

    name = "face_patch_am"
    source = FACE_PATCH_AM
    observed = (MONKEYS,)
    # As near as rendering comes to the monkeys' photographs of whole heads.
    groups: ClassVar[dict[str, Any]] = {
        "stimulus": dict.fromkeys(CUES, True) | {"scale": 0.8, "lamp_azimuth": 0.0},
        "pooling": {"over": "viewpoint"},
    }

    window: tuple[Millisecond, Millisecond] = (100, 400)

    @field_validator("window")
    @classmethod
    def _runs_forward(cls, window: tuple[int, int]) -> tuple[int, int]:
        if window[0] >= window[1]:
            raise ValueError("it must end after it starts, as in [100,400]")
        return window

    def uses_stimulus(self, study: Score) -> bool:
        return True

    def training_images(self, study: Score) -> Examples:
        return study.stimulus

    def scores(self, study: Score) -> xr.Dataset:
        if study.stimulus.yaw:
            raise UserError("Opposite turns mirror each other only if stimulus.yaw is 0.")
        files = site_files(study.folder)
        key = "spike counts", list(map(sha256, files)), self.window
        spikes, odd, even = study.cache.fetch(key, lambda: read_spike_counts(files, self.window))
        n_people, _, n_sites = spikes.shape
        faces = study.stimulus.as_set(
            study.identities("test", n_people)[:, None],
            transformed(study.stimulus, "viewpoint", ANGLES),
        )
        similarities = {MONKEYS: _similarity(MONKEYS, spikes)}
        for layer, responses in study.responses(faces, up_to_gain=False):
            similarities[layer] = _similarity(layer, responses.reshape(n_people, len(ANGLES), -1))

        counts = identity_counts(study.rng("bootstrap"), n_people)
        samples = xr.DataArray(
            [_measures(similarity, counts) for similarity in similarities.values()],
            {"layer": list(similarities), "measure": [*INDICES, *TURNS]},
            ("layer", "resample", "measure"),
        ).dropna("resample")
        monkeys = summarise(samples.sel(layer=MONKEYS, drop=True), "score", "ci").to_dataframe()
        corrected = tuning_indices(noise_corrected_similarity(odd, even), ANGLES, counts[:1])
        table = pd.DataFrame({"measured": monkeys["score"][INDICES], "corrected": corrected[0]})
        results = scored(samples, dict(monkeys[["ci_low", "ci_high"]].T.items()))
        return results.assign(
            similarity=(
                ("layer", "object", "angle", "other_object", "other_angle"),
                np.array(list(similarities.values()), np.float32),
            ),
            angle=ANGLES,
            chance=("measure", [np.nan] * len(INDICES) + [1 / n_people] * len(TURNS)),
        ).assign_attrs(
            summary=f"The monkeys and the model saw different faces: {n_people} photographed "
            f"people and {n_people} rendered ones. The row {MONKEYS} comes from {n_sites} of "
            f"{len(files)} sites, by the same code as the layers', and the ceiling columns repeat "
            "its 95% interval over identities. Identification is from the frontal view, and chance "
            f"is {1 / n_people:.2g}. A high identity index does not imply good identification.",
            n_sites=n_sites,
            tables=further_tables({"The monkeys' indices, corrected for noise": table}),
        )

    def wording(self, study: Score, results: xr.Dataset) -> Wording:
        example = study.renderings.pictures(
            study.identities("test", results.sizes["object"])[:1],
            transformed(study.stimulus, "viewpoint", ANGLES),
        )
        return Wording(
            f"Do the layers of {model_name(study.features)} code view and identity as cells in the "
            "macaque's face patch AM do, and do they identify turned faces as well?",
            [
                f"We took the mean spike counts from {self.window[0]} to {self.window[1]} ms at "
                f"the {results.attrs['n_sites']} sites of Freiwald & Tsao (2010) that had two "
                f"repeats of each of {results.sizes['object']} people at five views. The model saw "
                f"as many other identities, at turns of {levels(ANGLES, ' degrees')}.",
                MEASURES,
                bootstrap_methods("the identities"),
            ],
            TERMS | {"Noise ceiling": "Here it is the 95% interval of the monkeys' own value."},
            TrialPicture(
                "The model sees each identity at five views. The monkeys saw photographs.",
                {"": list(zip(VIEWS, example, strict=True))},
                "The images",
            ),
            "The monkeys and the model saw different faces, so a difference between them may come "
            "from the pictures. A high identity index does not imply good identification.",
        )

    @staticmethod
    def draw(results: xr.Dataset) -> Plates:
        from cortex.studies.scores.figures import view_similarity_plate

        return [view_similarity_plate(results)]


def _similarity(layer: str, responses: Float[np.ndarray, "object view unit"]) -> Similarity:
    if varying(responses).sum() < 2:
        raise UserError(f"The images all look alike to layer {layer}, so it has no tuning.")
    return population_similarity(responses)


def _measures(
    similarity: Similarity, counts: Float[np.ndarray, "resample object"]
) -> Float[np.ndarray, "resample measure"]:
    right = identification(similarity, ANGLES)
    by_turn = np.array([right[:, np.abs(ANGLES) == turn].mean(axis=1) for turn in TURNS.values()])
    return np.hstack([tuning_indices(similarity, ANGLES, counts), counts @ by_turn.T / len(right)])
