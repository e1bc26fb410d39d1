"""Experiments on a user's photographs: who is in them, and who serves as a template."""

from functools import cached_property
from typing import Annotated, Any, NamedTuple

import numpy as np
import pandas as pd
import xarray as xr
from jaxtyping import Float, Int
from pydantic import Field, model_validator

from cortex.errors import UserError
from cortex.model import HMAX
from cortex.stimuli import Folder
from cortex.stimuli.folder import Selection
from cortex.stimuli.folder_contents import natural_order
from cortex.stimuli.manifest import CONDITIONS
from cortex.studies.features import Hardwired
from cortex.studies.file_encoder import FileEncoder, Rows, describe_left_out
from cortex.studies.pooling import Pooling, Population
from cortex.studies.study import Study
from cortex.studies.widths import Widths

MAX_PHOTOGRAPHS = 15_000
MIN_TESTED = 3
EXAMPLES = 5
RENDERED_ONLY = ("morphs", "views", "lamps", "shifts", "octaves", "n_objects")


class Split(NamedTuple):
    """Two disjoint sets of people, each person given as the rows of their photographs."""

    templates: list[Rows]
    tests: list[Rows]


class PhotographStudy(Study):
    """`n_templates` people, or half of them, give the units; the others are tested.

    No one gives more than `n_photographs`, which are then chosen at random.
    """

    stimulus: Folder
    n_templates: Annotated[int, Field(ge=2)] | None
    n_photographs: int = Field(ge=2, le=1000)

    @model_validator(mode="before")
    @classmethod
    def _drop_rendered_settings(cls, values: dict[str, Any]) -> dict[str, Any]:
        if given := [name for name in RENDERED_ONLY if values.get(name) is not None]:
            raise ValueError(f"photographs cannot be morphed, moved or relit, so drop {given[0]}")
        return {name: value for name, value in values.items() if name not in RENDERED_ONLY}

    @cached_property
    def files(self) -> FileEncoder:
        return FileEncoder(self.stimulus, self.features.front_end(), self.cache)

    @cached_property
    def people(self) -> list[Rows]:
        """Everyone's usable photographs, in an order that a manifest's own does not affect."""
        if "identity" not in (labels := self.stimulus.listing.labels):
            raise UserError(
                f"Nothing says who is in the images under {self.stimulus.root}. Give each person "
                "a sub-folder, or a manifest with the columns path and identity."
            )
        known = labels.assign(row=range(len(labels))).iloc[self.files.rows].query("identity != ''")
        if "orientation" in known:  # the experiments invert the photographs themselves
            known = known[known["orientation"].astype(str).str.lower() != "inverted"]
        groups = dict(list(known["row"].groupby(known["identity"])))
        rng, people = self.rng("photographs"), []
        for name in sorted(groups, key=lambda name: (natural_order(name), name)):
            rows = groups[name][sorted(groups[name].index, key=natural_order)].to_numpy()
            people.append(rows[np.sort(rng.permutation(len(rows))[: self.n_photographs])])
        if (total := sum(map(len, people))) > MAX_PHOTOGRAPHS:
            raise UserError(
                f"There are {total:,} photographs, and the limit is {MAX_PHOTOGRAPHS:,}. Lower "
                "n_photographs, or list fewer in a manifest."
            )
        self._count_templates(people)
        # Damage inside a file shows only on decoding it, and must not change a split afterwards.
        decoded, _ = self.files.vectors(self.hardwired, ("c2",), np.sort(np.concatenate(people)))
        return [kept for rows in people if len(kept := rows[np.isin(rows, decoded)])]

    @cached_property
    def conditions(self) -> Float[np.ndarray, "row label"]:
        """Each photograph's view and light, as angles. Unlike words count as opposite angles.

        Without such labels, file names stand in for them if everybody has the same ones.
        """
        labels = self.stimulus.listing.labels.filter(CONDITIONS)
        names = labels.index.str.split("/", n=1).str[-1]
        if labels.empty and len({frozenset(names[rows]) for rows in self.people}) == 1:
            labels = labels.assign(name=names.where(names.isin(names[self.rows])))
        columns = [
            180 * pd.get_dummies(column.str.lower()) if column.dtype.kind != "f" else column
            for _, column in labels.items()
        ]
        return np.column_stack([np.zeros(len(labels)), *columns]).astype(float)

    @cached_property
    def hardwired(self) -> HMAX:
        return Hardwired().model(self.stimulus, self.seed, self.cache)

    def split(self, index: int) -> Split:
        """People with one photograph cannot be tested, so they are the first to be templates."""
        order = [self.people[i] for i in self.rng(f"split {index}").permutation(len(self.people))]
        order.sort(key=lambda rows: len(rows) > 1)
        n = self._count_templates(order)
        return Split(order[:n], [rows for rows in order[n:] if len(rows) > 1])

    def training_images(self, index: int = 0) -> Selection:
        """Learned features see a split's template people alone."""
        rows = np.concatenate(self.split(index).templates)
        return Selection(folder=self.stimulus, rows=tuple(rows.tolist()))

    def at(self, rows: Int[np.ndarray, "*axes"]) -> Int[np.ndarray, "*axes"]:
        """Where these rows of the listing are in anything computed for `self.rows`."""
        return np.searchsorted(self.rows, rows)

    def c2(self, model: HMAX, inverted: bool = False) -> Float[np.ndarray, "photograph feature"]:
        """C2 of `self.rows`."""
        return self.files.vectors(model, ("c2",), self.rows, inverted)[1]

    def population(
        self,
        c2: Float[np.ndarray, "photograph feature"],
        split: Split,
        widths: Widths,
        pooled: bool,
    ) -> Population:
        """A unit for each template photograph, or for each template person if they are pooled."""
        if not pooled or self.pooling.over == "none":
            views = c2[self.at(np.concatenate(split.templates))]
            return Population(views[:, None], widths, Pooling(over="none"))
        # Repeats give everyone as many views, and change neither a max nor an exact fit.
        most = max(map(len, split.templates))
        rows = np.array([np.resize(rows, most) for rows in split.templates])
        return Population(c2[self.at(rows)], widths, self.pooling)

    @cached_property
    def rows(self) -> Rows:
        """Every photograph that takes part."""
        return np.sort(np.concatenate(self.people))

    def described(self, results: xr.Dataset, summary: str) -> xr.Dataset:
        """The results with some of the photographs, the first split and what was left out."""
        split, labels = self.split(0), self.stimulus.listing.labels
        shown = np.concatenate([rows[:EXAMPLES] for rows in split.tests[:2]])
        results = xr.merge([results, self.files.left_out(), self.files.examples(shown)]).assign(
            template_people=("template_person", _names(labels, split.templates)),
            test_people=("test_person", _names(labels, split.tests)),
        )
        summary += (
            f" Units come from {len(split.templates):,} people, and {len(split.tests):,} others "
            f"are tested; {len(self.rows):,} of {len(labels):,} photographs take part."
        )
        return results.assign_attrs(describe_left_out(results, summary))

    def _count_templates(self, people: list[Rows]) -> int:
        n, repeated = self.n_templates or max(len(people) // 2, 2), sum(len(p) > 1 for p in people)
        if min(len(people) - n, repeated) < MIN_TESTED:
            raise UserError(
                f"There are {len(people)} people, {repeated} of them with two photographs or more. "
                f"After n_templates ({n}) are set aside, {MIN_TESTED} of those must remain."
            )
        return n


def _names(labels: pd.DataFrame, people: list[Rows]) -> np.ndarray:
    return np.array(labels["identity"].iloc[[rows[0] for rows in people]], object)
