"""Spikes from the macaque's face patch AM, for 25 people at 8 views (Freiwald & Tsao 2010)."""

import re
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from jaxtyping import Float

from cortex.datasets.public import PublicData
from cortex.errors import UserError
from cortex.progress import track

# The other views are up, down and back. The angles are nominal: only their relations count.
VIEWS = {"left profile": -90, "left 3/4": -45, "front": 0, "right 3/4": 45, "right profile": 90}
MIN_SITES = MIN_PEOPLE = 3

FACE_PATCH_AM = PublicData(
    name="face_patch_am",
    citation="Freiwald & Tsao 2010 (Science 330:845) and Meyers et al. 2015 (J Neurosci 35:7069)",
    licence="none was found",
    address="https://readout.info/downloads/datasets/freiwald-tsao-face-views-am-dataset/",
    marker="*_am_site*.rda",
)


def site_files(folder: Path) -> list[Path]:
    """A file for each recording site."""
    return sorted(path for path in folder.glob(FACE_PATCH_AM.marker) if path.name[0] != ".")


def read_spike_counts(
    files: Sequence[Path], window: tuple[int, int]
) -> Float[np.ndarray, "3 person view site"]:
    """Mean counts within a window in ms: over all trials, the odd repeats and the even repeats.

    A site that lacks two repeats of any image is left out.
    """
    sites = [_read_site(path, window) for path in track(files, len(files), "reading spikes")]
    people = sorted({person for trials in sites for person in trials["person"]})
    images = pd.MultiIndex.from_product([people, list(VIEWS)])
    kept = []
    for trials in sites:
        odd = trials.groupby(["person", "view"]).cumcount() % 2 == 0
        parts = (trials, trials[odd], trials[~odd])
        means = [x.groupby(["person", "view"])["count"].mean().reindex(images) for x in parts]
        if np.isfinite(means).all():
            kept.append(np.reshape(means, (3, len(people), len(VIEWS))))
    if len(kept) < MIN_SITES or len(people) < MIN_PEOPLE:
        raise UserError(
            f"{files[0].parent} has {len(kept)} sites with two repeats of each of {len(people)} "
            f"people at every view, and {MIN_SITES} of both are needed. Get all of the files."
        )
    return np.stack(kept, axis=-1)


def _read_site(path: Path, window: tuple[int, int]) -> pd.DataFrame:
    import rdata

    # Plain columns, since a data frame of 800 takes longer to build than the file to read.
    plain = dict.fromkeys(("raster_data", "data.frame"), lambda columns, _: columns)
    try:
        with warnings.catch_warnings(action="ignore"):  # its guesses about a damaged file
            classes: dict[Any, Any] = {**rdata.conversion.DEFAULT_CLASS_MAP, **plain}
            found = rdata.read_rda(path, constructor_dict=classes)
        columns = found["raster_data"]
        labels = {
            "person": np.asarray(columns["labels.person"], str),
            "view": np.asarray(columns["labels.orientation"], str),
        }
    except Exception as error:  # damage raises errors of many kinds
        raise UserError(f"{path} is damaged or holds no raster_data. Get it again.") from error
    starts = {name: re.fullmatch(r"time\.(\d+)_\d+", name) for name in columns}
    bins = [name for name, start in starts.items() if start and int(start[1]) in range(*window)]
    counts = np.ma.array([columns[name] for name in bins], float).filled(np.nan).sum(axis=0)
    if len(bins) != window[1] - window[0] or not np.isfinite(counts).all():
        raise UserError(f"{path} lacks some of the bins from {window[0]} to {window[1]} ms.")
    return pd.DataFrame(labels | {"count": counts})
