"""`+experiment=expertise_grid`: Rosen (2003), sections 3.1.1 to 3.1.7 and the appendices."""

import json
from itertools import product
from typing import Self

import numpy as np
import pandas as pd
import xarray as xr
from pydantic import model_validator

from cortex.settings import Count, Levels, Settings
from cortex.stats.intervals import summarise
from cortex.stimuli.transforms import ORIENTATIONS
from cortex.store.explanation import Explanation
from cortex.studies.parts.observer_study import ObserverStudy
from cortex.studies.parts.observers import (
    Noise,
    Observer,
    Readout,
    Sigma,
    Tuning,
    accuracy_grid,
    tunings_in,
)
from cortex.studies.parts.templates import Templates
from cortex.studies.rosen2003 import explanations
from cortex.studies.rosen2003.calibrated import OnCalibratedStimuli
from cortex.studies.rosen2003.grid_claims import BANDS, PARAMETERS, Cells, grid_checks, trend_checks
from cortex.studies.study import Plates

MAX_CELLS = 500_000
CELLS_AT_ONCE = 500
NEAREST = "The observers nearest to the thesis's scores, then tested on fresh identities"
BASES = ("expert", "novice")


class Grid(Settings):
    """The values that each parameter takes.

    Attributes:
        n_afferents: Numbers of features that each unit listens to.
        noise: SDs of the noise on a unit's response.
        n_units: Numbers of stored templates.
        n_most_active: Numbers of units that judge a trial.
        sigma: Tuning widths.
    """

    n_afferents: Levels[Count] = (20, 80, 160, 256)
    noise: Levels[Noise] = (0.1, 0.2, 0.4)
    n_units: Levels[Count] = (1, 4, 8, 32, 64, 128, 182)
    n_most_active: Levels[Count] = (1, 4, 8, 16, 32)
    sigma: Levels[Sigma] = (0.1, 0.12, 0.14, 0.16, 0.18, 0.2, 0.4, 0.8)


class ExpertiseGrid(ObserverStudy, OnCalibratedStimuli):
    """From expert to novice: the parameter grid

    Every combination of the five parameters, upright and inverted, at the 50% morph.

    Attributes:
        grid: The values of `n_afferents`, `noise`, `n_units`, `n_most_active` and `sigma`. Those of
            the expert and the novice are always added.
    """

    grid: Grid = Grid()

    @model_validator(mode="after")
    def _check_grid(self) -> Self:
        if missing := set(BASES) - set(self.observers):
            raise ValueError(f"the grid's figures start from observers.{missing.pop()}, so keep it")
        if (cells := np.prod([float(len(values)) for values in self.levels.values()])) > MAX_CELLS:
            raise ValueError(f"the grid has {cells:,.0f} cells, and the limit is {MAX_CELLS:,}")
        return self

    @property
    def levels(self) -> dict[str, np.ndarray]:
        """The grid with the expert's and the novice's values, capped at the units that exist."""
        caps = dict.fromkeys(("n_units", "n_most_active"), self.n_templates)
        caps["n_afferents"] = self.features.n_units or self.grid.n_afferents[-1]
        return {
            name: np.unique(
                [min(value, caps.get(name, value)) for value in values]
                + [getattr(self.observers[base], name) for base in BASES]
            )
            for name, values in self.grid
        }

    def run(self) -> xr.Dataset:
        cells = self.cells()
        bases = self.observers["expert"], self.observers["novice"]
        checks = (
            trend_checks("T10", cells, *bases) if self.tests("T10") else grid_checks(cells, *bases)
        )

        index = cells.settings.index
        parts = [
            summarise(cells.accuracy(index[start : start + CELLS_AT_ONCE]), "accuracy", "ci")
            for start in range(0, len(index), CELLS_AT_ONCE)
        ]
        coords = {name: ("cell", cells.settings[name].to_numpy()) for name in PARAMETERS}
        results = xr.concat(parts, "cell").assign_coords(coords).set_index(cell=PARAMETERS)
        nearest = self._nearest(cells)
        return (
            results.unstack("cell")
            .transpose(*PARAMETERS, "orientation")
            .merge(self.verdicts(checks))
            .assign(templates=self.templates.pictures())
            .assign_attrs(
                self.templates.population.widths.describe(
                    f"Proportion correct at the 50% morph in {len(index):,} cells.",
                    tunings_in(self.levels["n_afferents"], self.levels["sigma"]),
                ),
                features=type(self.features).__name__.lower(),
                upright_bands=list(BANDS),
                observers=json.dumps({base: self.observers[base].model_dump() for base in BASES}),
                tables=json.dumps({NEAREST: nearest} if nearest else {}),
            )
        )

    def explain(self, results: xr.Dataset) -> Explanation:
        return explanations.expertise_grid(self, results)

    @staticmethod
    def draw(results: xr.Dataset) -> Plates:
        from cortex.studies.rosen2003.expertise_grid_figures import figures

        return figures(results)

    def table(self, results: xr.Dataset) -> pd.DataFrame:
        return results[["accuracy"]].to_dataframe().dropna()

    def cells(self) -> Cells:
        """Every valid cell's accuracy on every pair of identities, in one compiled computation."""
        levels = self.levels
        tunings = list(product(*(levels[name] for name in Tuning._fields)))
        readouts = product(*(levels[name] for name in Readout._fields))
        valid = [(noise, units, active) for noise, units, active in readouts if active <= units]
        rows = [(*tuning, *readout) for tuning, readout in product(tunings, valid)]
        settings = pd.DataFrame(rows, columns=[*Tuning._fields, *Readout._fields])[PARAMETERS]
        return self._score(settings, Tuning(*np.transpose(tunings)), Readout(*np.transpose(valid)))

    def _score(
        self, settings: pd.DataFrame, tunings: Tuning, readouts: Readout, draw: str = ""
    ) -> Cells:
        pairs = self.pairs(draw)
        c2 = pairs.headline_trial()
        templates = Templates(self, self.n_templates, draw) if draw else self.templates
        accuracy = accuracy_grid(
            templates.population, c2, self.ranks(), tunings, readouts, self.noise_on
        )
        by_pair = xr.DataArray(
            np.asarray(accuracy).reshape(-1, *accuracy.shape[2:]),
            {"orientation": ORIENTATIONS},
            ("cell", "orientation", "target", "partner"),
        )
        return Cells(settings, by_pair, pairs.counts)

    def _nearest(self, cells: Cells) -> list[dict[str, object]]:
        """The cell nearest to each published pair of scores, judged on identities it never saw."""
        rows = []
        for name, paper in self.published.items():
            miss = np.hypot(cells.upright - paper.upright, cells.inverted - paper.inverted)
            chosen = cells.settings.iloc[[np.argmin(miss)]]
            observer = Observer.model_validate(chosen.to_dict("records")[0])
            fresh = self._score(chosen, *observer.as_grid(), draw="fresh ").accuracy(0)
            for side in ORIENTATIONS:
                ours = summarise(fresh.sel(orientation=side), "fresh set", "ci")
                rows.append(
                    {"like": name, **dict(observer), "orientation": side}
                    | {
                        "thesis": getattr(paper, side),
                        "chosen on": float(getattr(cells, side)[chosen.index[0]]),
                    }
                    | {str(key): float(value) for key, value in ours.items()}
                )
        return rows
