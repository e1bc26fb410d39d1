"""`+experiment=invariance stimulus=folder`: the same-different task, across photographs."""

from typing import Annotated, Literal

import numpy as np
import pandas as pd
import xarray as xr
from jaxtyping import Float
from pydantic import Field

from cortex.errors import UserError
from cortex.settings import Levels
from cortex.store.features import widths
from cortex.studies.file_encoder import Rows
from cortex.studies.layers import layout
from cortex.studies.photographs import PhotographStudy
from cortex.studies.pooling import median_width
from cortex.studies.poster import over_splits, unit_correlations
from cortex.tasks import correlation_distance
from cortex.tasks.same_different import same_different_photographs, wrapped

COLUMNS = {"viewpoint": "view", "illumination": "light"}
MAX_EARLY_VALUES = 250_000_000

Distances = Float[np.ndarray, "photograph photograph"]


class PhotographInvariance(PhotographStudy):
    """Invariance across photographs

    One photograph is studied, and the person's others are ranked against everyone else's. If the
    manifest gives the `tested` transformation in degrees, each of the `radii` limits that.
    """

    tested: Literal["viewpoint", "illumination"] | None
    n_splits: int = Field(ge=2, le=100)
    radii: Levels[Annotated[float, Field(gt=0, le=360)]]
    relative_sigma: float = Field(ge=1e-6, le=100)

    def run(self) -> xr.Dataset:
        steps, radii = self._steps()
        early, missing = self._early_layers()
        by_split = []
        for index in range(self.n_splits):
            split = self.split(index)
            c2 = self.c2(self.features.model(self.training_images(index), self.seed, self.cache))
            tested = self.at(np.concatenate(split.tests))
            width = median_width(c2[self.at(np.concatenate(split.templates))])
            distances = {name: matrix[np.ix_(tested, tested)] for name, matrix in early.items()}
            distances["c2"] = np.asarray(correlation_distance(c2[tested], c2[tested]))
            for name in ("s3", "c3"):
                units = self.population(c2, split, width, pooled=name == "c3")
                distances[name] = unit_correlations(units, self.relative_sigma, *[c2[tested]] * 2)
            by_split.append(
                [_score(d, split.tests, steps, radii, self.conditions) for d in distances.values()]
            )
        coords = {"layer": list(distances), "radius": radii}
        by_target = xr.DataArray(by_split, coords, ("split", "layer", "radius", "test"))
        results = over_splits(by_target).dropna("radius", how="all")
        if not results.sizes["radius"]:
            raise UserError("Nobody has two photographs within the largest of the radii.")
        within = "among all photographs" if np.isinf(radii[0]) else "within each radius, in degrees"
        return self.described(results, f"AUC {within}, with the SD over splits.{missing}")

    def table(self, results: xr.Dataset) -> pd.DataFrame:
        return results[["auc", "sd"]].to_dataframe(["layer", "radius"])

    def _steps(self) -> tuple[Float[np.ndarray, " row"], Float[np.ndarray, " radius"]]:
        """Each image's angle, and the radii that differ in what they take in."""
        labels = self.stimulus.listing.labels
        angles = labels.filter(list(COLUMNS.values())).select_dtypes(float)
        angles = angles.loc[:, angles.nunique() > 1]
        wanted = self.tested or ("illumination" if self.pooling.over == "illumination" else None)
        if self.tested and COLUMNS[self.tested] not in angles:
            raise UserError(
                f"tested={self.tested} needs a manifest whose {COLUMNS[self.tested]} column "
                "varies, in degrees."
            )
        column = COLUMNS[wanted] if wanted else next(iter(angles), None)
        if column not in angles:
            return np.zeros(len(labels)), np.array([np.inf])
        steps, radii = wrapped(angles[column].to_numpy()), np.array(self.radii)
        reached = np.searchsorted(
            np.unique(np.abs(wrapped(steps - steps[np.abs(steps).argmin()]))), radii, "right"
        )
        return steps, radii[np.diff(reached, prepend=0) > 0]

    def _early_layers(self) -> tuple[dict[str, Distances], str]:
        """Distances in pixels and C1, or else why there are none."""
        rows = self.rows
        if self.files.mixed:
            return {}, " Pixels and C1 need one shape, which stimulus.fit=crop or pad gives."
        cells = widths(layout(self.features, ("c1",), self.files.shape(("c1",))))
        if len(rows) * sum(cells.values()) > MAX_EARLY_VALUES:
            return {}, " Pixels and C1 are too large to compare; a smaller stimulus.size helps."
        found = {}
        for layer in ("pixels", "c1"):
            _, vectors = self.files.vectors(self.model, (layer,), rows)
            found[layer] = np.asarray(correlation_distance(vectors, vectors))
        return found, ""


def _score(
    distances: Distances,
    people: list[Rows],
    steps: Float[np.ndarray, " row"],
    radii: Float[np.ndarray, " radius"],
    conditions: Float[np.ndarray, "row label"],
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
