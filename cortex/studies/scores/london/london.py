"""`dataset=london`: identify real people across view and expression, with and without pooling."""

from collections.abc import Iterator
from itertools import islice, product
from typing import ClassVar, Literal, NamedTuple

import numpy as np
import pandas as pd
import xarray as xr
from jaxtyping import ArrayLike, Float, Int, UInt8
from pydantic import Field

from cortex.analysis.view_tuning import identification
from cortex.datasets.london import LONDON, POSES, read_photographs
from cortex.encoders import represent
from cortex.errors import UserError
from cortex.progress import track
from cortex.settings import Named, OneOrMore
from cortex.stats.intervals import summarise
from cortex.stimuli import Folder, StimulusSet, invert, upright
from cortex.stimuli.transforms import ORIENTATIONS
from cortex.studies.scores.dataset import Dataset, Wording, image_files, scored
from cortex.studies.scores.london.images import FRAMINGS, framed, rendered, source_size
from cortex.studies.scores.london.readouts import READOUTS, Readout, Scaler
from cortex.studies.scores.london.words import wording
from cortex.studies.scores.score import Score
from cortex.studies.study import Defaults, Plates
from cortex.tasks import correlation_distance

STUDIED = "neutral_front"
# The poses that each measure tests.
TESTED = {"view": [pose for pose, yaw in POSES.items() if yaw], "expression": ["smiling_front"]}
MIN_PEOPLE = 3
BEST = "best"

Control = Literal["mixed", "heads", "cars"]
Responses = Float[np.ndarray, "person pose unit"]


class Roles(NamedTuple):
    """Three disjoint sets of people, by their rows."""

    templates: Int[np.ndarray, " person"]
    choosing: Int[np.ndarray, " person"]
    reported: Int[np.ndarray, " person"]


class London(Dataset):
    """Photographs of 102 people (DeBruine & Jones 2017), matched with their neutral front views.

    `n_templates` people are templates. Half of the others serve to choose whatever a readout leaves
    open, and the other half are reported.

    Attributes:
        size: The side of the images that the model sees.
        readouts: By name, the ways to build units on the model's output.
        controls: Other templates to try every readout with: `mixed` deals the template people's
            photographs out anew, so that no pool is one person; `heads` and `cars` are rendered.
    """

    name = "london"
    source = LONDON
    learned_from = "the template people"
    groups: ClassVar[Defaults] = {"pooling": {"over": "viewpoint"}}
    pooled_only = ("views", "relative_sigma")  # the templates are set aside even without it

    size: int = Field(128, ge=32, le=512)
    readouts: Named[Readout] = READOUTS
    controls: tuple[()] | OneOrMore[Control] = ("mixed", "heads", "cars")

    def uses_stimulus(self, study: Score) -> bool:
        return False

    def training_images(self, study: Score) -> StimulusSet:
        """The template people, whole and masked."""
        files = read_photographs(study.folder)
        return _as_set(self._pictures(study, files.iloc[roles(study, len(files)).templates]))

    def scores(self, study: Score) -> xr.Dataset:
        self._check(study)
        files = read_photographs(study.folder)
        people = [files.iloc[rows] for rows in roles(study, len(files))]
        pictures = [self._pictures(study, own) for own in people]
        by_framing = [
            self._one_framing(study, index, *(own[index] for own in pictures))
            for index in range(len(FRAMINGS))
        ]
        results = xr.concat(by_framing, pd.Index(FRAMINGS, name="framing", dtype=object))
        results = results.assign_coords(person=people[2].index.to_numpy(object))
        samples = study.bootstrap(_measures(results["identified"]), "person")
        output = study.features.output
        gains = samples - samples.sel(layer=output, drop=True)
        summary = (
            f"The share of photographs that are matched with the right one of {len(people[2])} "
            f"people's neutral front views, where chance is {1 / len(people[2]):.2f}. The 95% "
            "intervals resample people."
        )
        if "readout" in results.dims:
            summary += (
                f" Templates come from {len(people[0])} other people, and widths and the best "
                f"readout were chosen on a further {len(people[1])}."
            )
        return (
            xr.merge([scored(samples), results, summarise(gains, "gain")], compat="no_conflicts")
            .assign(
                chance=1 / len(people[2]),
                template_people=("template_person", people[0].index.to_numpy(object)),
                choosing_people=("choosing_person", people[1].index.to_numpy(object)),
            )
            .assign_attrs(summary=summary, output=output)
        )

    def wording(self, study: Score, results: xr.Dataset) -> Wording:
        files = read_photographs(study.folder).loc[results["person"].values]
        return wording(self, study, results, self._pictures(study, files)[:, :2])

    @staticmethod
    def draw(results: xr.Dataset) -> Plates:
        from cortex.studies.scores.london.figures import readouts_plate

        return [readouts_plate(results)] if "readout" in results.dims else []

    def _check(self, study: Score) -> None:
        if study.pooling.over not in ("none", "viewpoint") or (
            study.views != Score.model_fields["views"].default
        ):
            raise UserError(
                "london stores each template in the poses that were photographed. Leave views "
                "alone, and choose pooling=viewpoint or pooling=none."
            )
        if problem := study.features.shape_problem((self.size, self.size)):
            raise UserError(f"At this dataset.size {problem}.")
        if taken := sorted({*study.features.layers, "pixels", BEST} & set(self.readouts)):
            raise UserError(f"{taken[0]} is the name of a layer, so give that readout another.")

    def _pictures(
        self, study: Score, files: pd.DataFrame
    ) -> UInt8[np.ndarray, "framing person pose row col"]:
        folder = Folder(path=study.folder, size=source_size(self.size), fit="crop")
        images = image_files(folder)
        images = images.select(images.labels.index.get_indexer(files.to_numpy().ravel()))
        pictures = framed(images, list(POSES.values()) * len(files), self.size, study.cache)
        return pictures.reshape(len(FRAMINGS), *files.shape, self.size, self.size)

    def _one_framing(self, study: Score, framing: int, *pictures: np.ndarray) -> xr.Dataset:
        """`identified` for each layer and readout, from the three sets of people's pictures."""
        templates, choosing, reported = pictures
        output, shown = study.features.output, _as_set(reported).map(upright, invert)
        layers = [name for name in study.scored_layers if name not in study.pooled_layers]

        def by_orientation(features: np.ndarray) -> Float[np.ndarray, "2 person pose unit"]:
            return np.moveaxis(features.reshape(*reported.shape[:2], 2, -1), 2, 0)

        found = {name: by_orientation(x) for name, x in islice(study.responses(shown), len(layers))}
        if output not in found:
            found[output] = by_orientation(_encoded(study, shown))
        rows = {name: np.array(list(map(identified, both))) for name, both in found.items()}
        results = xr.Dataset()
        if self.readouts and study.pooled_layers:
            stored, chosen_on = (_encoded_by_pose(study, own) for own in (templates, choosing))
            scalers = dict(self._templates(study, framing, stored))
            results = xr.concat(
                [
                    self._read_out(study, scaler, scalers["people"], chosen_on, found[output])
                    for scaler in track(scalers.values(), len(scalers), "readouts")
                ],
                pd.Index(list(scalers), name="templates", dtype=object),
            )
            rows |= self._rows(results)
        coords = {"layer": list(rows), "orientation": ORIENTATIONS, "pose": list(POSES)}
        dims = ("layer", "orientation", "person", "pose")
        return results.assign(identified=xr.DataArray(np.array(list(rows.values())), coords, dims))

    def _templates(
        self, study: Score, framing: int, people: Responses
    ) -> Iterator[tuple[str, Scaler]]:
        yield "people", Scaler(people)
        for name in dict.fromkeys(self.controls):
            if name == "mixed":
                yield name, Scaler(mixed(people, study.rng("mixed")))
                continue
            pictures = rendered(name, len(people), self.size, study.rng(name), study.cache)[framing]
            by_object = pictures.reshape(len(people), -1, self.size, self.size)
            yield name, Scaler(_encoded_by_pose(study, by_object))

    def _read_out(
        self,
        study: Score,
        stored: Scaler,
        shown: Scaler,
        choosing: Responses,
        reported: Float[np.ndarray, "orientation person pose unit"],
    ) -> xr.Dataset:
        """Each readout at the parameters that identify the `choosing` people best across view."""
        turned, chosen = np.isin(list(POSES), TESTED["view"]), []
        for readout in self.readouts.values():
            candidates = readout.candidates(stored, shown, study.pooling, study.relative_sigma)
            rated = ((identified(one(choosing))[:, turned].mean(), one) for one in candidates)
            rating, best = max(rated, key=lambda pair: pair[0])
            outcome = [identified(best(features)) for features in reported]
            chosen.append((rating, best.relative_sigma, best.shrinkage, outcome))
        ratings, sigmas, shrinkages, outcomes = map(np.array, zip(*chosen, strict=True))
        return xr.Dataset(
            {
                "choosing_score": ("readout", ratings),
                "chosen_sigma": ("readout", sigmas),
                "chosen_shrinkage": ("readout", shrinkages),
                "readout_identified": (("readout", "orientation", "person", "pose"), outcomes),
            },
            {"readout": list(self.readouts)},
        )

    def _rows(self, results: xr.Dataset) -> dict[str, np.ndarray]:
        """The table has every readout of the people's templates, and the best of each kind."""
        outcomes = results["readout_identified"]
        rows = {name: outcomes.sel(templates="people", readout=name) for name in self.readouts}
        if pooled := [name for name, readout in self.readouts.items() if readout.pools]:
            best = results["choosing_score"].sel(readout=pooled).idxmax("readout")
            for kind, name in best.to_series().items():
                rows[f"{BEST}_{kind}"] = outcomes.sel(templates=kind, readout=name)
            results["best_readout"] = best.astype(object)
        return {name: row.values for name, row in rows.items()}


def roles(study: Score, n_people: int) -> Roles:
    """Who is a template, who serves for choices, and who is reported."""
    if n_people < study.n_templates + 2 * MIN_PEOPLE:
        raise UserError(
            f"There are {n_people} people, and {2 * MIN_PEOPLE} must remain beside the templates. "
            f"Lower n_templates ({study.n_templates})."
        )
    order = study.rng("people").permutation(n_people)
    ends = [study.n_templates, (study.n_templates + n_people) // 2]
    return Roles(*map(np.sort, np.split(order, ends)))


def mixed(templates: Responses, rng: np.random.Generator) -> Responses:
    """The same photographs, with each pose of a pool from another person as far as can be."""
    n_people, n_poses = templates.shape[:2]
    shifts = np.resize(rng.permutation(n_people), n_poses)
    return templates[(np.arange(n_people)[:, None] + shifts) % n_people, np.arange(n_poses)]


def identified(responses: Float[ArrayLike, "person pose unit"]) -> Float[np.ndarray, "person pose"]:
    """Whether a photograph correlates best with its own person's studied one, which gives NaN."""
    responses, is_studied = np.asarray(responses), np.array(list(POSES)) == STUDIED
    distances = np.asarray(correlation_distance(responses[:, is_studied.argmax()], responses))
    # Signatures may all be nearly alike, and must not tie for that reason.
    similarity = -np.moveaxis(distances, 0, -1)[..., None] / (distances.max() or 1)
    return identification(similarity.repeat(len(POSES), axis=-1), 1 - is_studied)


def _measures(by_pose: xr.DataArray) -> xr.DataArray:
    """A measure for each test, framing and orientation, named like `view_masked_inverted`."""
    found = {}
    for orientation, framing, test in product(ORIENTATIONS, FRAMINGS, TESTED):
        name = f"{test}_{framing}_{orientation}".replace("_whole", "").replace("_upright", "")
        own = by_pose.sel(framing=framing, orientation=orientation, drop=True)
        found[name] = own.sel(pose=TESTED[test]).mean("pose")
    return xr.Dataset(found).to_dataarray("measure")


def _as_set(pictures: UInt8[np.ndarray, "*axes row col"]) -> StimulusSet:
    return StimulusSet.from_arrays(pictures.reshape(-1, *pictures.shape[-2:]))


def _encoded(study: Score, images: StimulusSet) -> Float[np.ndarray, "image unit"]:
    return represent(study.encoder, images, None, study.cache)[study.features.output].values


def _encoded_by_pose(study: Score, pictures: UInt8[np.ndarray, "person pose row col"]) -> Responses:
    return _encoded(study, _as_set(pictures)).reshape(*pictures.shape[:2], -1)
