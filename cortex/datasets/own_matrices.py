"""A user's dissimilarity matrices, checked and put in the order of their images."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import numpy as np
from jaxtyping import Float

from cortex.datasets.matrix_files import SUFFIXES, check_size, read_matrices
from cortex.errors import UserError
from cortex.stimuli.files.folder_contents import natural_order
from cortex.stimuli.files.manifest import loose
from cortex.tables import first_few, read_text

Match = Literal["name", "position"]
# Of the largest dissimilarity. It lets through what was rounded before it was saved.
ASYMMETRY = 1e-3
LABEL_HEADERS = ("label", "labels", "name", "names", "image", "images", "path", "file", "filename")


def read_dissimilarities(
    path: Path, images: Sequence[str], labels: Path | None, match: Match
) -> dict[str, Float[np.ndarray, "subject pair"]]:
    """By measure, each subject's pairs above the diagonal, in the order of the `images`.

    In a folder, no two files share a subject. A subject's several matrices are averaged.
    """
    given = _read_labels(labels, images) if labels else None
    measures: dict[str, dict[object, list[np.ndarray]]] = defaultdict(lambda: defaultdict(list))
    total = 0
    for file in _files(path, labels):
        found = read_matrices(file, len(given or images))
        n_matrices, n_rows = found.values.shape[:2]
        check_size(path, total := total + n_matrices * math.comb(n_rows, 2))
        if match == "name":
            order = _by_name(file, {"": given} if given else found.labels, n_rows, images)
        elif n_rows == len(images):
            order = np.arange(n_rows)
        else:
            raise UserError(f"{file} has {n_rows} rows, but there are {len(images)} images.")
        # Files in a folder may each call their one variable something else.
        named = len(set(found.measures)) > 1 or not path.is_dir()
        for index, (matrix, measure, subject) in enumerate(zip(*found[:3], strict=True)):
            pairs = _pairs(file, _completed(matrix)[np.ix_(order, order)], images)
            measures[measure * named or path.stem][file, subject or index].append(pairs)
    return {name: _subjects(path, name, [*own.values()], images) for name, own in measures.items()}


def _files(path: Path, labels: Path | None) -> list[Path]:
    if not path.is_dir():
        return [path]
    files = [
        file
        for file in sorted(path.iterdir(), key=lambda file: natural_order(file.name))
        if file.suffix.lower() in (*SUFFIXES, ".pkl", ".pickle") and file != labels
        if not file.name.lower().startswith((".", "~$", "manifest.", "readme."))
    ]
    if not files:
        raise UserError(f"{path} holds no file of a type that is read: {', '.join(SUFFIXES)}.")
    return files


def _read_labels(path: Path, images: Sequence[str]) -> list[str]:
    names = [line.strip().rstrip(",;\t").strip('"') for line in read_text(path).splitlines()]
    if not (names := [name for name in names if name]):
        raise UserError(f"{path} holds no names.")
    is_header = names[0].lower() in LABEL_HEADERS and not _matches(names[:1], images)[0]
    return names[is_header:]


def _matches(labels: Sequence[str], images: Sequence[str]) -> list[list[int]]:
    """The images that each label could mean. It may leave out their folders or their suffix."""

    def endings(name: str) -> list[str]:
        parts = loose(name).replace("\\", "/").split("/")
        return ["/".join(parts[start:]) for start in range(len(parts))]

    exact = {name: [index] for index, name in enumerate(images)}
    whole, partial = defaultdict(list), defaultdict(list)
    for index, name in enumerate(images):
        for spelling in {name, name.rpartition(".")[0] or name}:
            whole[endings(spelling)[0]].append(index)
            for ending in endings(spelling)[1:]:
                partial[ending].append(index)

    def meant(label: str) -> list[int]:
        own, *shorter = endings(label)
        # Last of all, a label that has more folders than its image, as on another machine.
        guesses = [exact.get(label), whole.get(own), partial.get(own), *map(whole.get, shorter)]
        return next(filter(None, guesses), [])

    return list(map(meant, labels))


def _by_name(
    file: Path, candidates: dict[str, list[str]], n_rows: int, images: Sequence[str]
) -> np.ndarray:
    """Each image's row, by whichever list of labels names the most images."""
    if "" in candidates and len(candidates[""]) != n_rows:
        raise UserError(f"dataset.labels has {len(candidates[''])} names for {n_rows} rows.")
    fitting = {name: labels for name, labels in candidates.items() if len(labels) == n_rows}
    if not fitting:
        raise UserError(
            f"{file} does not name its rows. List their images in a file, one on each line, and "
            "give dataset.labels=FILE. If they are in the images' order, give "
            "dataset.match=position."
        )
    matches = {name: _matches(labels, images) for name, labels in fitting.items()}
    counts = {name: len({tuple(one) for one in found if one}) for name, found in matches.items()}
    best = max(counts, key=counts.__getitem__)
    labels, found = fitting[best], matches[best]
    for label, several in zip(labels, found, strict=True):
        if len(several) > 1:
            names = " or ".join(images[index] for index in several[:2])
            raise UserError(f"In {file}, {label} could be {names}. Give its whole path.")
    uses = Counter(one[0] for one in found if one)
    faults = {
        "No image has the label": [
            x or '""' for x, one in zip(labels, found, strict=True) if not one
        ],
        "More than one row is for": [images[index] for index, n in uses.items() if n > 1],
        "No row is for": [name for index, name in enumerate(images) if index not in uses],
    }
    if problems := [f"{what} {first_few(names, 5)}." for what, names in faults.items() if names]:
        raise UserError(f"{file} and the images do not match.\n{' '.join(problems)}")
    for other in (name for name in counts if counts[name] == n_rows and matches[name] != found):
        raise UserError(
            f"In {file}, both {best} and {other} name the images, in different orders. Remove one."
        )
    return np.argsort(np.ravel(found))


def _completed(matrix: Float[np.ndarray, "row row"]) -> Float[np.ndarray, "row row"]:
    """A matrix of which one triangle was left empty or zero, with that filled in."""
    above = np.triu(np.ones(matrix.shape, bool), 1)
    for side in (matrix, matrix.T):
        if not np.nan_to_num(side[above]).any():
            return np.where(above, side.T, side)
    return matrix


def _pairs(
    file: Path, matrix: Float[np.ndarray, "image image"], images: Sequence[str]
) -> Float[np.ndarray, " pair"]:
    first, second = np.triu_indices(len(matrix), 1)
    above, below = matrix[first, second], matrix[second, first]
    if np.isinf([above, below]).any():
        raise UserError(f"{file} holds infinite values. Put NaN for a pair that was not measured.")
    pairs = np.where(np.isnan(above), below, above)
    if len(np.unique(known := pairs[~np.isnan(pairs)])) < 2:
        raise UserError(f"A matrix in {file} has no two values that differ, so it has no ranks.")
    for pair in np.flatnonzero(np.abs(above - below) > ASYMMETRY * np.abs(known).max()):
        raise UserError(
            f"{file} is not symmetric: {images[first[pair]]} and {images[second[pair]]} have "
            f"{above[pair]:g} and {below[pair]:g}. Average it with its transpose."
        )
    diagonal = np.nan_to_num(matrix.diagonal()).mean()
    if diagonal > max(known.mean(), 0):
        raise UserError(
            f"{file} seems to hold similarities, since its diagonal is high. Give "
            "dissimilarities, such as one minus each correlation."
        )
    return pairs


def _subjects(
    path: Path, measure: str, sessions: list[list[np.ndarray]], images: Sequence[str]
) -> Float[np.ndarray, "subject pair"]:
    missing = np.isnan([pairs for own in sessions for pairs in own])
    for pair in np.flatnonzero(missing.any(axis=0) != missing.all(axis=0)):
        first, second = (images[side[pair]] for side in np.triu_indices(len(images), 1))
        raise UserError(
            f"In {path}, only some matrices of {measure} have a value for {first} and {second}. "
            "Put NaN for that pair in all of them, or in none."
        )
    return np.array([np.mean(own, axis=0) for own in sessions])
