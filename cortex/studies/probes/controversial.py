"""`+experiment=controversial`: stimuli for the experiment that Rosen (2003), 5.3, proposes."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import ClassVar, Self

import numpy as np
import pandas as pd
import xarray as xr
from jaxtyping import Float
from pydantic import Field, model_validator

from cortex.analysis.controversial import controversial_pairs
from cortex.encoders import represent
from cortex.progress import track
from cortex.stimuli import StimulusSet, invert, upright
from cortex.stimuli.transforms import ORIENTATIONS, quantise
from cortex.store.explanation import Explanation
from cortex.store.pictures import eight_bit, write_stimuli
from cortex.studies.parts.observer_study import ObserverStudy
from cortex.studies.parts.observers import tunings_of
from cortex.studies.parts.pooling import Population
from cortex.studies.parts.renderings import Renderings
from cortex.studies.parts.templates import Templates
from cortex.studies.probes import explanations
from cortex.studies.study import Defaults, Plates
from cortex.tasks import Trial

PAIR = ["source", "favours", "pair"]


class Controversial(ObserverStudy):
    """Controversial pairs

    A search for pairs of objects that one observer tells apart and another does not.

    Attributes:
        compared: The names of the two observers.
        n_targets: How many pairs are sought in favour of each.
        n_partners: How many morphs of each pair are tried in a step.
        n_steps: The length of the search.
    """

    car_design: ClassVar[Defaults] = {"n_templates": ObserverStudy.car_design["n_templates"]}

    # The thesis's novice is near chance on most pairs, so `broad` stands in for it.
    compared: tuple[str, str] = ("expert", "broad")
    n_targets: int = Field(3, ge=1, le=20)
    n_partners: int = Field(6, ge=1, le=50)
    n_steps: int = Field(40, ge=1, le=2000)

    @model_validator(mode="after")
    def _two_observers(self) -> Self:
        if len(set(self.compared) & set(self.observers)) < 2:
            raise ValueError(f"compared must name two of the observers {', '.join(self.observers)}")
        first, second = (self.observers[name] for name in self.compared)
        if first == second:
            raise ValueError("the compared observers have the same settings, so they never differ")
        return self

    def run(self) -> xr.Dataset:
        population = self.templates.population
        fresh = Templates(self, self.n_templates, "fresh ").population
        found = controversial_pairs(
            partial(self._score, population),
            self.stimulus.sample,
            self.rng("search"),
            self.n_targets,
            self.n_partners,
            self.n_steps,
            partial(track, description="searching"),
        )
        images = eight_bit(self.stimulus.images(found.pairs))
        per_step = len(found.random_accuracy) // len(found.history)
        saved = StimulusSet.from_arrays(images.reshape(-1, *images.shape[-2:]))
        (seen,) = represent(self.encoder, saved.map(upright, invert), description=None).values()
        c2 = np.moveaxis(seen.values.reshape(*images.shape[:-2], 2, -1), -2, 0)
        dims = ("templates", "orientation", *PAIR, "observer")
        scores = [
            self._accuracy(stored, c2, list(self.observers)) for stored in (population, fresh)
        ]
        results = xr.Dataset(
            {
                "accuracy": (dims, np.array(scores)),
                "images": ((*PAIR, "member", "row", "col"), images),
                "identities": ((*PAIR, "member", "parameter"), found.pairs),
                "history": (("evaluated", *PAIR), found.history),
                "random_accuracy": (("random_pair", "favours"), found.random_accuracy),
            },
            {
                "templates": ["searched", "fresh"],
                "orientation": ORIENTATIONS,
                "source": ["search", "random"],
                "favours": list(self.compared),
                "pair": np.arange(1, self.n_targets + 1),
                "observer": list(self.observers),
                "member": ["a", "b"],
                "evaluated": per_step * (1 + np.arange(len(found.history))),
            },
        )
        favoured, other = _sides(results)
        results["separation"] = favoured - other
        return results.assign_attrs(
            population.widths.describe(
                self._summary(results, found.interrupted), tunings_of(self.observers)
            ),
            interrupted=int(found.interrupted),
        )

    def write(self, folder: Path) -> xr.Dataset:
        results = self.run()
        images = results["images"].stack(image=[*PAIR, "member"]).transpose("image", ...)
        keys = images.indexes["image"].to_frame(index=False)
        # An observer's name is the user's text, so its place names the file instead.
        places = keys.assign(favours=keys["favours"].map(self.compared.index) + 1)
        names = places.astype(str).agg("_".join, axis=1)
        labels = pd.DataFrame({"path": names + ".png", "identity": names}).join(keys)
        manifest = labels.merge(self.table(results).reset_index(), "left", PAIR)
        write_stimuli(folder / "stimuli", images.values / 255, manifest)
        return results

    def explain(self, results: xr.Dataset) -> Explanation:
        return explanations.controversial(self, results)

    @staticmethod
    def draw(results: xr.Dataset) -> Plates:
        from cortex.studies.probes.controversial_figures import figures

        return figures(results)

    def table(self, results: xr.Dataset) -> pd.DataFrame:
        upright = results.sel(orientation="upright", drop=True)
        searched, fresh = (upright.sel(templates=name, drop=True) for name in ("searched", "fresh"))
        favoured, other = _sides(searched)
        columns = {
            "separation": searched["separation"],
            "accuracy_favoured": favoured,
            "accuracy_other": other,
            "separation_fresh": fresh["separation"],
        }
        return xr.Dataset(columns).to_dataframe(["favours", "source", "pair"])

    def _score(
        self, population: Population, pairs: Float[np.ndarray, "pair 2 parameter"]
    ) -> Float[np.ndarray, "pair 2"]:
        """The compared observers' accuracy. No candidate comes again, so none is cached."""
        renderings = Renderings(self.stimulus, self.encoder, cache=None)
        (features,) = renderings.transformed(pairs, None, quantise)
        return self._accuracy(population, features, self.compared)

    def _accuracy(
        self, population: Population, c2: Float[np.ndarray, "*axes 2 feature"], names: Sequence[str]
    ) -> Float[np.ndarray, "*axes observer"]:
        """Each member in turn is studied, with the other as the distractor."""
        pairs = c2.reshape(-1, *c2.shape[-2:])
        trial = Trial(pairs, pairs, pairs[:, ::-1])
        scores = [
            self.observers[name].accuracy(population, trial, self.ranks(), self.noise_on).mean(-1)
            for name in names
        ]
        return np.stack(scores, axis=-1).reshape(*c2.shape[:-2], -1)

    def _summary(self, results: xr.Dataset, interrupted: bool) -> str:
        best = results["separation"].sel(templates="searched", orientation="upright").max("pair")
        outcomes = [
            f"In favour of {name}, the search reached {ours:.3f} and random pairs {theirs:.3f}."
            for name, (ours, theirs) in zip(self.compared, best.values.T, strict=True)
        ]
        stopped = f"Interrupted after {results.sizes['evaluated']} of {self.n_steps} steps. "
        return (
            f"{stopped if interrupted else ''}Separation is the favoured observer's accuracy minus "
            f"the other's, at best among {results.sizes['random_pair']:,} pairs. "
            + " ".join(outcomes)
        )


def _sides(results: xr.Dataset) -> tuple[xr.DataArray, xr.DataArray]:
    """The accuracy of the observer that each pair favours, and that of the other."""
    names = results["favours"].values
    favoured, other = (
        results["accuracy"].sel(observer=xr.DataArray(order, dims="favours")).drop_vars("observer")
        for order in (names, names[::-1])
    )
    return favoured, other
