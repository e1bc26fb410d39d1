"""The same-different task across photographs, where people have unlike sets of views."""

import numpy as np
import pandas as pd
import xarray as xr
from jaxtyping import Float

from cortex.encoders.representation import layout_of
from cortex.errors import UserError
from cortex.stimuli.sources import Rows
from cortex.store.features import widths
from cortex.studies.leibo2011.protocol import PosterStudy, over_splits, unit_correlations
from cortex.studies.parts.people import People
from cortex.studies.parts.pooling import Pooling, median_width
from cortex.tasks import correlation_distance
from cortex.tasks.same_different import same_different_photographs, wrapped

COLUMNS = {"viewpoint": "view", "illumination": "light"}
MAX_EARLY_VALUES = 250_000_000

Distances = Float[np.ndarray, "photograph photograph"]


def score_photographs(study: PosterStudy, people: People, tested: str | None) -> xr.Dataset:
    """One photograph is studied, and the person's others are ranked against everyone else's.

    If the labels give the `tested` transformation in degrees, each of the radii limits that.
    """
    steps, radii = _steps(study, people.photographs.labels, tested)
    early, missing = _early_layers(study, people)
    by_split, (features,) = [], people.features(study.encoder)
    for index in range(study.n_splits):
        split = people.split(index)
        if index and study.features.learns_from_stimulus:  # from this split's templates alone
            examples = people.training_images(index)
            (features,) = people.features(study.features.encoder(examples, study.seed, study.cache))
        rows = np.concatenate(split.tests)
        shown, width = features[rows], median_width(features[np.concatenate(split.templates)])
        distances = {name: matrix[np.ix_(rows, rows)] for name, matrix in early.items()}
        distances[study.features.output] = np.asarray(correlation_distance(shown, shown))
        for name, pooling in (("s3", Pooling()), ("c3", study.pooling)):
            units = people.population(features, split, width, pooling)
            distances[name] = unit_correlations(units, study.relative_sigma, shown, shown)
        by_split.append(
            [_score(d, split.tests, steps, radii, people.conditions) for d in distances.values()]
        )
    coords = {"layer": list(distances), "radius": radii}
    by_target = xr.DataArray(by_split, coords, ("split", "layer", "radius", "test"))
    results = over_splits(by_target).dropna("radius", how="all")
    if not results.sizes["radius"]:
        raise UserError("Nobody has two photographs within the largest of the radii.")
    within = "among all photographs" if np.isinf(radii[0]) else "within each radius, in degrees"
    return people.described(results, f"AUC {within}, with the SD over splits.{missing}")


def _steps(
    study: PosterStudy, labels: pd.DataFrame, tested: str | None
) -> tuple[Float[np.ndarray, " photograph"], Float[np.ndarray, " radius"]]:
    """Each image's angle, and the radii that differ in what they take in."""
    angles = labels.filter(list(COLUMNS.values())).select_dtypes("number")
    angles = angles.loc[:, angles.nunique() > 1]
    wanted = tested or ("illumination" if study.pooling.over == "illumination" else None)
    if tested == "expression":
        raise UserError("Photographs have no strengths of expression. Leave tested unset.")
    if tested and COLUMNS[tested] not in angles:
        raise UserError(
            f"tested={tested} needs a manifest whose {COLUMNS[tested]} column varies, in degrees."
        )
    column = COLUMNS[wanted] if wanted else next(iter(angles), None)
    if column not in angles:
        return np.zeros(len(labels)), np.array([np.inf])
    steps, radii = wrapped(angles[column].to_numpy(float)), np.array(study.radii)
    from_studied = np.unique(np.abs(wrapped(steps - steps[np.abs(steps).argmin()])))
    reached = np.searchsorted(from_studied, radii, "right")
    return steps, radii[np.diff(reached, prepend=0) > 0]


def _early_layers(study: PosterStudy, people: People) -> tuple[dict[str, Distances], str]:
    """Distances in the layers below the output, or else why there are none."""
    layers, images = study.features.below_output, people.photographs
    if not layers:
        return {}, ""
    if images.mixed_shapes:
        return {}, " Earlier layers need one shape, which stimulus.fit=crop or pad gives."
    cells = widths(layout_of(study.encoder, images, layers[-1:]))
    if len(images) * sum(cells.values()) > MAX_EARLY_VALUES:
        return {}, " Earlier layers are too large to compare; a smaller stimulus.size helps."
    found = {}
    for layer in layers:
        (vectors,) = people.features(study.encoder, layer=layer)
        found[layer] = np.asarray(correlation_distance(vectors, vectors))
    return found, ""


def _score(
    distances: Distances,
    people: list[Rows],
    steps: Float[np.ndarray, " photograph"],
    radii: Float[np.ndarray, " radius"],
    conditions: Float[np.ndarray, "photograph label"],
) -> Float[np.ndarray, "radius person"]:
    """Each person's mean AUC over those of their photographs that are nearest to 0 degrees."""
    sizes = np.array([len(rows) for rows in people])
    person, places = np.repeat(np.arange(len(people)), sizes), np.arange(sizes.max())
    own = np.where(places < sizes[:, None], (np.cumsum(sizes) - sizes)[:, None] + places, -1)
    step, labels = steps[np.concatenate(people)], conditions[np.concatenate(people)]
    studied = np.abs(step) == np.array([np.abs(steps[rows]).min() for rows in people])[person]
    scores = np.array(
        [same_different_photographs(distances, own[person], step, r, labels) for r in radii]
    )
    return pd.DataFrame(scores.T[studied]).groupby(person[studied]).mean().to_numpy().T
