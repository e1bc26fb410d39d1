"""Which classes can share templates: an index from templates alone, against the measured gain."""

import numpy as np
import xarray as xr

from cortex.analysis.sharing import compatibility
from cortex.stats.estimates import Estimate
from cortex.stats.intervals import identity_counts, resample, summarise
from cortex.studies.leibo2011.protocol import PosterStudy, Series
from cortex.studies.leibo2011.rules import HEADLINE_RADIUS
from cortex.studies.parts.datasets import further_tables

PAIR = ["template_class", "test_class"]
COLUMNS = [f"{name}{end}" for name in ("compatibility", "gain") for end in ("", "_low", "_high")]


def template_sharing(
    study: PosterStudy, templates: dict[str, Series], scores: xr.DataArray
) -> xr.Dataset:
    """For each pair of classes, their compatibility and C3's gain over C2; and how the two relate.

    `scores` is the study's `crossed` panel. In each split, the index sees only template objects
    and the gain is measured on the others.
    """
    draws = identity_counts(study.rng("bootstrap"), study.n_objects)
    # Labelled, because each measure drops the resamples that leave it no objects.
    counts = xr.DataArray(draws, {"resample": np.arange(len(draws))}, ("resample", "object"))
    stored, tested = study.splits

    matrices = [
        [compatibility(a.features, b.features) for b in templates.values()]
        for a in templates.values()
    ]
    by_pair = xr.DataArray(
        np.array(matrices), {dim: list(templates) for dim in PAIR}, (*PAIR, "object", "other")
    )
    is_template = np.eye(study.n_objects)[stored].sum(axis=1)
    # How many splits store both of two objects. One object is never compared with itself.
    together = is_template.T @ is_template * (1 - np.eye(study.n_objects))
    weights = (
        xr.DataArray(together, dims=("object", "other")),
        counts,
        counts.rename(object="other"),
    )
    total = xr.dot(*weights, dim=("object", "other"), optimize=True)
    index = xr.dot(by_pair, *weights, dim=("object", "other"), optimize=True) / total[total > 0]

    scores = scores.sel(radius=HEADLINE_RADIUS, method="nearest")
    gain = resample(
        (scores.sel(layer="c3") - scores.isel(layer=0, drop=True)).drop_vars("radius"),
        counts.isel(object=xr.DataArray(tested, dims=("split", "test"))),
    )

    own = gain["template_class"] == gain["test_class"]
    subsets = {"all pairs": own | ~own, "different classes": ~own, "same class": own}
    correlations = [xr.corr(index.where(kept), gain, PAIR) for kept in subsets.values()]
    correlation = summarise(
        xr.concat(correlations, "pairs").assign_coords(pairs=list(subsets)), "correlation"
    )
    parts = summarise(index, "compatibility"), summarise(gain, "gain"), correlation
    results = xr.merge([part.drop_vars("resample") for part in parts], compat="no_conflicts")

    frames = {
        "Compatibility and gain": results[COLUMNS].to_dataframe(PAIR),
        "Their correlation": results[list(correlation)].to_dataframe(),
    }
    found = "; ".join(
        f"{pairs}, {Estimate(*row).brackets() or 'undefined'}"
        for pairs, *row in frames["Their correlation"][list(correlation)].itertuples()
    )
    return results.assign_attrs(
        gain_radius=float(scores["radius"]),
        tables=further_tables(frames),
        summary="Prediction: the more alike two classes' templates change, the more one "
        f"gains from the other's. Correlations, with 95% intervals over identities: {found}.",
    )
