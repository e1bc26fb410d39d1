"""Putting a study's dataset together."""

import json
from collections.abc import Iterable, Mapping
from typing import TypeVar

import numpy as np
import pandas as pd
import xarray as xr
from jaxtyping import Int, UInt8

from cortex.stimuli import StimulusSet
from cortex.stimuli.files.image_files import centred, resize
from cortex.stimuli.sets import FAULTS_NAMED
from cortex.store.pictures import eight_bit

Part = TypeVar("Part")


def further_tables(frames: Mapping[str, pd.DataFrame]) -> str:
    """The attribute `tables`, which the report shows by title. A named index becomes columns."""
    flat = {title: f.reset_index(drop=not any(f.index.names)) for title, f in frames.items()}
    return json.dumps({title: frame.to_dict("list") for title, frame in flat.items()})


def evenly(total: int, n: int) -> Int[np.ndarray, " index"]:
    """Up to `n` indices from the first to the last."""
    return np.unique(np.linspace(0, total - 1, min(n, total)).astype(int))


def thumbnails(images: StimulusSet, side: int = 128) -> UInt8[np.ndarray, "image side side"]:
    """Whole images to show, each centred on a white square."""
    small = [resize(image, side, "pad") for image in images]
    squares = [centred(image / (image.max() or 1), (side, side), 1) for image in small]
    return eight_bit(np.reshape(squares, (-1, side, side)))


def with_examples(results: xr.Dataset, shown: StimulusSet, summary: str) -> xr.Dataset:
    """The results with some images for the first figure, and with whatever their set left out."""
    source, faults = shown.source, shown.faults
    names, reasons = source.labels.index[list(faults)], [one.reason for one in faults.values()]
    results = results.assign(
        examples=(("example", "row", "col"), thumbnails(shown)),
        passed_over=("other_file", np.array(source.passed_over, str)),
        skipped=("skipped_file", np.array(names, str)),
        reason=("skipped_file", np.array(reasons, str)),
    ).assign_coords(example=shown.labels.index.to_numpy(object))
    tables = {}
    if source.has_lasting_names:
        summary += f" Other files passed over: {len(source.passed_over):,}."
    if faults:
        more = ", ..." if len(faults) > FAULTS_NAMED else ""
        summary += f" Images skipped: {len(faults):,} ({', '.join(names[:FAULTS_NAMED])}{more})."
        tables["Skipped images"] = pd.DataFrame({"skipped": names, "reason": reasons})
    return results.assign_attrs(summary=summary, tables=further_tables(tables))


def until_interrupted(parts: Iterable[Part]) -> tuple[list[Part], bool]:
    """The parts that were finished before any Ctrl-C, and whether there was one.

    Before the first part there is nothing to keep, so it is raised as usual.
    """
    finished: list[Part] = []
    try:
        for part in parts:
            finished.append(part)
    except KeyboardInterrupt:
        if not finished:
            raise
        return finished, True
    return finished, False
