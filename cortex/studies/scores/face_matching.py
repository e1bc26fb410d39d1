"""`dataset=face_matching`: do two pictures show one unfamiliar face? A model beside people."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import pandas as pd
import xarray as xr
from jaxtyping import Bool, Float
from pydantic import Field

from cortex.datasets.face_matching import (
    ANSWERS,
    EXPERIMENTS,
    FACE_MATCHING,
    PAIRS,
    TEMPLATE_VIEWS,
    TEMPLATES,
    read_answers,
)
from cortex.encoders import represent
from cortex.encoders.encoder import Examples
from cortex.errors import UserError
from cortex.stats.intervals import RESAMPLES, identity_counts
from cortex.stimuli import Folder, StimulusSet
from cortex.store.explanation import TrialPicture
from cortex.studies.parts.pooling import Population, median_width
from cortex.studies.parts.words.explaining import bootstrap_methods, listing
from cortex.studies.parts.words.model_words import model_name
from cortex.studies.scores.dataset import Dataset, Wording, image_files, scored, side_for
from cortex.studies.scores.score import Score
from cortex.studies.study import Plates
from cortex.tasks import correlation_distance

PEOPLE = "people"
# A network's layers for all the images at once would take gigabytes.
PAIRS_AT_ONCE = 32


class FaceMatching(Dataset):
    """The three matching experiments of Yildirim et al. (2020).

    A layer answers "same" for the half of the pairs whose two responses correlate most, as half of
    them are. Under `pooling=viewpoint` the templates are that paper's 25 other faces at 7 views.

    Attributes:
        size: The side that the images are resized to. None is 128 pixels, or a network's own
            input size.
        drop_guessers: Leave out the people who got no more than half of the pairs right.
    """

    name = "face_matching"
    source = FACE_MATCHING
    observed = (PEOPLE,)
    learned_from = "other faces of that study"
    groups: ClassVar[dict[str, Any]] = {"pooling": {"over": "viewpoint"}}

    size: int | None = Field(None, ge=32, le=1024)
    drop_guessers: bool = False

    def uses_stimulus(self, study: Score) -> bool:
        return study.pooling.over not in ("none", "viewpoint")

    def training_images(self, study: Score) -> Examples:
        folder = study.folder / TEMPLATES
        n_faces = max(-(-len(list(folder.glob("[0-9]*.png"))) // TEMPLATE_VIEWS), 2)
        names = (f"{i + 1}.png" for i in range(n_faces * TEMPLATE_VIEWS))
        return self._images(study, folder, names)

    def templates(self, study: Score) -> Population:
        if self.uses_stimulus(study):
            return study.rendered_templates()
        (found,) = represent(study.encoder, self.training_images(study), None, study.cache).values()
        stored = found.values.reshape(-1, TEMPLATE_VIEWS, found.shape[-1])
        return Population(stored, median_width(stored), study.pooling)

    def scores(self, study: Score) -> xr.Dataset:
        self._check(study)
        experiments = {name: self._experiment(study, name) for name in EXPERIMENTS}
        each = xr.concat(experiments.values(), "experiment", join="outer")
        each = each.assign_coords(experiment=list(experiments))
        samples = xr.concat(
            [
                one["samples"].assign_coords(kind=one["kind"] + f"_{name}").rename(kind="measure")
                for name, one in experiments.items()
            ],
            "measure",
        ).sortby(lambda x: x["measure"].str.startswith("correlation"))
        ceilings = {
            f"{kind}_{name}": tuple(one["ceiling"].sel(kind=kind).values)
            for name, one in experiments.items()
            for kind in one["kind"].values
        }
        results = scored(samples, ceilings).merge(each[["distance", "said_same", "same", "people"]])
        is_accuracy = results["measure"].str.startswith("accuracy")
        return results.assign(chance=xr.where(is_accuracy, 0.5, np.nan)).assign_attrs(
            summary="Each layer's accuracy, and Pearson's correlation over pairs between its "
            'similarities and the share of people who answered "same", with 95% intervals over '
            "pairs. For accuracy the ceiling columns repeat the people's interval. For correlation "
            "they give the agreement between two halves of the people, and the most that it lets a "
            f"model reach. People by experiment: {', '.join(each['people'].values.astype(str))}."
        )

    def wording(self, study: Score, results: xr.Dataset) -> Wording:
        first = int(results["pair"][0])
        rows = {
            name: list(zip(("first", "second"), self._pairs(study, name, [first]), strict=True))
            for name in EXPERIMENTS
        }
        who = "Those at or below chance were left out" if self.drop_guessers else "All were kept"
        templates = f"The templates were other faces of that study, at {TEMPLATE_VIEWS} views."
        return Wording(
            f"Can {model_name(study.features)} tell whether two pictures show one unfamiliar "
            "face, and does it find the same pairs hard as people do?",
            [
                f"We used the {results.sizes['pair']} pairs of each matching experiment of "
                f"Yildirim et al. (2020), at {side_for(study, self.size)} pixels, with the answers "
                f"of {listing(results['people'].values.tolist())} people. {who}.",
                'A layer answered "same" if the correlation between its two responses lay above '
                "the experiment's median. We also took Pearson's correlation, over pairs, between "
                'that similarity and the share of people who answered "same".',
                templates * (study.pooling.over == "viewpoint" and bool(study.pooled_layers)),
                bootstrap_methods("the pairs"),
            ],
            {
                "textured, shape_only, flat": "The three experiments. The second picture is a "
                "textured face, a face without its texture, or a texture without its shape.",
                "Noise ceiling": "For a correlation, it runs from the agreement between two halves "
                "of the people to the most that this lets a model reach. For accuracy, it is the "
                "95% interval of the people's own.",
            },
            TrialPicture("Do the two pictures show the same person?", rows),
            in_colour=True,
        )

    @staticmethod
    def draw(results: xr.Dataset) -> Plates:
        from cortex.studies.scores.figures import pairs_plate

        return [pairs_plate(results)]

    def _check(self, study: Score) -> None:
        if study.pooling.over != "viewpoint":
            return
        for name in ("n_templates", "views"):
            if getattr(study, name) != Score.model_fields[name].default:
                raise UserError(
                    "face_matching has its own templates, at their own views, so leave "
                    f"{name} alone."
                )

    def _experiment(self, study: Score, name: str) -> xr.Dataset:
        answers = read_answers(study.folder / ANSWERS.format(EXPERIMENTS[name]))
        # Whoever took part twice counts once.
        said = answers.pivot_table("response", "workerid", "stimulus")
        same = answers.groupby("stimulus")["ground_truth"].first().to_numpy(bool)
        if self.drop_guessers:
            said = said[np.where(same, said, 1 - said).mean(axis=1) > 0.5]
        if len(said) < 2:
            raise UserError(f"The experiment {name} has fewer than two people left.")
        distances = self._distances(study, name, said.columns)
        counts, share = identity_counts(study.rng("bootstrap"), len(same)), said.mean().to_numpy()
        people = counts @ np.where(same, share, 1 - share) / len(same)
        samples = {PEOPLE: [people, np.nan * people]} | {
            layer: [counts @ _correct(d, same) / len(same), pearson(-d, share, counts)]
            for layer, d in distances.items()
        }
        ceilings = [
            np.quantile(people[1:], [0.025, 0.975]),
            split_half_ceiling(said.to_numpy(), study.rng("halves")),
        ]
        return xr.Dataset(
            {
                "samples": (("layer", "kind", "resample"), list(samples.values())),
                "ceiling": (("kind", "bound"), ceilings),
                "distance": (("layer", "pair"), [np.nan * share, *distances.values()]),
                "said_same": ("pair", share),
                "same": ("pair", same.astype(int)),
                "people": len(said),
            },
            {
                "layer": list(samples),
                "kind": np.array(["accuracy", "correlation"], object),
                "pair": said.columns.to_numpy(),
            },
        )

    def _distances(
        self, study: Score, name: str, pairs: pd.Index
    ) -> dict[str, Float[np.ndarray, " pair"]]:
        images, parts = self._pairs(study, name, pairs), defaultdict(list)
        for start in range(0, len(images), 2 * PAIRS_AT_ONCE):
            for layer, x in study.responses(images.select(slice(start, start + 2 * PAIRS_AT_ONCE))):
                parts[layer].append(np.asarray(correlation_distance(x[::2], x[1::2])).diagonal())
        return {layer: np.concatenate(own, dtype=float) for layer, own in parts.items()}

    def _pairs(self, study: Score, name: str, pairs: Iterable[int]) -> StimulusSet:
        files = (f"{pair}_{side}.png" for pair in pairs for side in (1, 2))
        return self._images(study, study.folder / PAIRS.format(EXPERIMENTS[name]), files)

    def _images(self, study: Score, folder: Path, names: Iterable[str]) -> StimulusSet:
        for name in (wanted := list(names)):
            if not (folder / name).is_file():
                raise UserError(f"There is no file {folder / name}. Get the data again.")
        images = image_files(Folder(path=folder, size=side_for(study, self.size)))
        return images.select(images.labels.index.get_indexer(wanted))


def pearson(
    first: Float[np.ndarray, "*#resample pair"],
    second: Float[np.ndarray, "*#resample pair"],
    counts: Float[np.ndarray, "*#resample pair"],
) -> Float[np.ndarray, "*resample"]:
    """Pearson's correlation with each pair there `counts` times. A constant gives 0."""
    weights = counts / counts.sum(axis=-1, keepdims=True)
    x, y = (z - np.sum(weights * z, axis=-1, keepdims=True) for z in (first, second))
    xy, xx, yy = (np.sum(weights * z, axis=-1) for z in (x * y, x * x, y * y))
    return xy / np.sqrt(np.maximum(xx * yy, np.finfo(float).tiny))


def split_half_ceiling(
    answers: Float[np.ndarray, "person pair"], rng: np.random.Generator
) -> tuple[float, float]:
    """The mean correlation between two random halves of the people, and what it implies for all.

    Spearman and Brown's formula gives the reliability of the whole group's mean. A model without
    noise can correlate with that mean by the square root of it at most.
    """
    n, once = len(answers), np.ones(answers.shape[1])
    first = rng.permuted(np.tile(np.arange(n) < n // 2, (RESAMPLES, 1)), axis=1)
    halves = float(pearson(first @ answers, ~first @ answers, once).mean())
    return halves, float(np.sqrt(2 * max(halves, 0) / (1 + max(halves, 0))))


def _correct(
    distance: Float[np.ndarray, " pair"], same: Bool[np.ndarray, " pair"]
) -> Float[np.ndarray, " pair"]:
    """The criterion is the median, which uses no pair's truth. At it, the answer is a guess."""
    says_same = (1 + np.sign(np.median(distance) - distance)) / 2
    return np.where(same, says_same, 1 - says_same)
