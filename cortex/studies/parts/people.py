"""Who is in a set of photographs, and who serves as a template."""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import xarray as xr
from jaxtyping import Float

from cortex.encoders import Encoder, represent
from cortex.encoders.encoder import Examples
from cortex.errors import UserError
from cortex.progress import track
from cortex.stimuli import StimulusSet, upright
from cortex.stimuli.files.folder_contents import natural_order
from cortex.stimuli.files.manifest import CONDITIONS
from cortex.stimuli.sources import Rows
from cortex.stimuli.stimulus import Photographs
from cortex.stimuli.transforms import Transform
from cortex.studies.parts.datasets import with_examples
from cortex.studies.parts.pooling import Pooling, Population
from cortex.studies.parts.widths import Widths
from cortex.studies.study import Study

MAX_PHOTOGRAPHS = 15_000
MIN_TESTED = 3
EXAMPLES = 5


class Split(NamedTuple):
    """Two disjoint sets of people, each person given as the positions of their photographs."""

    templates: list[Rows]
    tests: list[Rows]


class OnPeople(Study):
    """An experiment that also takes photographs. It has `n_templates` and `n_photographs`."""

    @cached_property
    def people(self: Any) -> "People":
        return People(self, self.n_templates, self.n_photographs)

    def training_images(self) -> Examples:
        photographs = isinstance(self.stimulus, Photographs)
        return self.people.training_images() if photographs else self.stimulus


class People:
    """`n_templates` people, or half of them, give the units; the others are tested.

    No one gives more than `n_photographs`, which are then chosen at random.
    """

    def __init__(self, study: Study, n_templates: int | None, n_photographs: int) -> None:
        self.study, self.n_templates = study, n_templates
        people = _by_person(study.photographs, study.rng("photographs"), n_photographs)
        self._count_templates(people)
        rows = np.sort(np.concatenate(people))
        if study.photographs.source.skips_faults:
            # Damage shows only on decoding, and must not change a split once it has been made.
            for _ in track(study.photographs.select(rows).read(), len(rows), "reading"):
                pass
            rows = rows[~np.isin(study.photographs.rows[rows], list(study.photographs.faults))]
        self.photographs = study.photographs.select(rows)
        kept = (own[np.isin(own, rows)] for own in people)
        self.people = [np.searchsorted(rows, own) for own in kept if len(own)]

    def split(self, index: int = 0) -> Split:
        """People with one photograph cannot be tested, so they are the first to be templates."""
        order = self.study.rng(f"split {index}").permutation(len(self.people))
        people = sorted((self.people[i] for i in order), key=lambda rows: len(rows) > 1)
        n = self._count_templates(people)
        return Split(people[:n], [rows for rows in people[n:] if len(rows) > 1])

    def training_images(self, index: int = 0) -> StimulusSet:
        """Learned features see a split's template people alone."""
        return self.photographs.select(np.concatenate(self.split(index).templates))

    def features(
        self, encoder: Encoder, *transforms: Transform, layer: str | None = None
    ) -> Float[np.ndarray, "transform photograph feature"]:
        """A layer for every photograph, upright or after each of the transforms."""
        stimuli = self.photographs.map(*transforms or [upright])
        (found,) = represent(encoder, stimuli, layer, self.study.cache).values()
        return found.values.reshape(len(self.photographs), -1, found.shape[-1]).swapaxes(0, 1)

    @staticmethod
    def population(
        features: Float[np.ndarray, "photograph feature"],
        split: Split,
        widths: Widths,
        pooling: Pooling,
    ) -> Population:
        """A unit for each template photograph, or for each template person if they are pooled."""
        if pooling.over == "none":
            return Population(features[np.concatenate(split.templates), None], widths, Pooling())
        # Repeats give everyone as many views, and change neither a max nor an exact fit.
        most = max(map(len, split.templates))
        rows = np.array([np.resize(rows, most) for rows in split.templates])
        return Population(features[rows], widths, pooling)

    @cached_property
    def conditions(self) -> Float[np.ndarray, "photograph label"]:
        """Each photograph's view and light, as angles. Unlike words count as opposite angles.

        Without such labels, file names stand in for them if everybody has the same ones.
        """
        labels = self.photographs.labels.filter(CONDITIONS)
        names = labels.index.str.split("/", n=1).str[-1]
        if labels.empty and len({frozenset(names[rows]) for rows in self.people}) == 1:
            labels = labels.assign(name=names)
        columns = [
            column if column.dtype.kind in "fiu" else 180 * pd.get_dummies(column.str.lower())
            for _, column in labels.items()
        ]
        return np.column_stack([np.zeros(len(labels)), *columns]).astype(float)

    def described(self, results: xr.Dataset, summary: str) -> xr.Dataset:
        """The results with some of the photographs, the first split and what was left out."""
        split, identity = self.split(), self.photographs.labels["identity"].to_numpy(object)
        total = len(self.photographs.source.labels) * len(self.photographs.chains)
        summary += (
            f" Units come from {len(split.templates):,} people, and {len(split.tests):,} others "
            f"are tested; {len(self.photographs):,} of {total:,} photographs take part."
        )
        results = results.assign(
            template_people=("template_person", identity[[own[0] for own in split.templates]]),
            test_people=("test_person", identity[[own[0] for own in split.tests]]),
        )
        shown = np.concatenate([rows[:EXAMPLES] for rows in split.tests[:2]])
        return with_examples(results, self.photographs.select(shown), summary)

    def example_trial(self, results: xr.Dataset) -> np.ndarray:
        """Of the examples in `described` results: two of one person, and one of another."""
        n_first = min(len(self.split().tests[0]), EXAMPLES)
        return results["examples"].values[[0, 1, n_first + 1]]

    def _count_templates(self, people: list[Rows]) -> int:
        n, repeated = self.n_templates or max(len(people) // 2, 2), sum(len(p) > 1 for p in people)
        if min(len(people) - n, repeated) < MIN_TESTED:
            raise UserError(
                f"There are {len(people)} people, {repeated} of them with two photographs or more. "
                f"After n_templates ({n}) are set aside, {MIN_TESTED} of those must remain."
            )
        return n


def _by_person(images: StimulusSet, rng: np.random.Generator, most: int) -> list[Rows]:
    """Up to `most` of everyone's photographs, in an order that a manifest's own does not affect."""
    if "identity" not in images.labels:
        raise UserError(
            "Nothing says who is in the images. Give each person a sub-folder, or a manifest with "
            "the columns path and identity, or give from_arrays the label identity."
        )
    known = images.labels.assign(row=range(len(images))).query("identity != ''")
    if "orientation" in known:  # the experiments invert the photographs themselves
        known = known[known["orientation"].astype(str).str.lower() != "inverted"]
    groups, people = dict(list(known["row"].groupby(known["identity"]))), []
    for name in sorted(groups, key=lambda name: (natural_order(name), name)):
        rows = groups[name][sorted(groups[name].index, key=natural_order)].to_numpy()
        people.append(rows[np.sort(rng.permutation(len(rows))[:most])])
    if (total := sum(map(len, people))) > MAX_PHOTOGRAPHS:
        raise UserError(
            f"There are {total:,} photographs, and the limit is {MAX_PHOTOGRAPHS:,}. Lower "
            "n_photographs, or list fewer in a manifest."
        )
    return people
