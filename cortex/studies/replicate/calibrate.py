"""`+experiment=calibrate`: stimuli that lie as far apart in C2 as the thesis's numbers imply."""

from functools import cached_property
from itertools import product
from typing import Any, Self

import numpy as np
import pandas as pd
import xarray as xr
from jaxtyping import Array, Float
from pydantic import Field, field_validator, model_validator

from cortex.compiling import quick_jit
from cortex.encoders import Hardwired
from cortex.encoders.hmax_variant import is_published
from cortex.progress import track
from cortex.settings import Levels, Settings
from cortex.stimuli import Cars, Faces, ObjectClass
from cortex.stimuli.transforms import ORIENTATIONS
from cortex.store.explanation import Explanation
from cortex.studies.parts.pooling import Population
from cortex.studies.parts.templates import TemplateCount, Templates
from cortex.studies.replicate import explanations, readings
from cortex.studies.replicate.readings import Reading
from cortex.studies.rosen2003.inversion import Inversion
from cortex.studies.rosen2003.rules import FMRI_RANGE, FMRI_SETTINGS
from cortex.studies.study import SHARED, Defaults, Plates, Study
from cortex.tasks import Trial

FITTED = ["gamma", "spread", "lamp_elevation"]
MAX_CELLS = 2000
DRAW = "calibration "  # identities that serve nothing else
EXAMPLES = 8


class StimulusGrid(Settings):
    """The values that are tried for each setting of the stimulus.

    Attributes:
        gamma: Values of `stimulus.gamma`, which relates grey levels to radiance.
        spread: Values of `stimulus.spread`, which multiplies differences in shape.
        lamp_elevation: Heights of the lamp, in degrees.
    """

    gamma: Levels[float] = (1, 1.5, 2)
    spread: Levels[float] = (1, 1.25, 1.5, 1.75, 2)
    lamp_elevation: Levels[float] = (0, 4, 8, 12, 16, 25)


CAR_GRID = StimulusGrid(spread=(0.5, 0.75, 1, 1.25, 1.5), lamp_elevation=(5, 20, 35, 50))


class Calibrate(Study):
    """Calibration of the stimuli

    For faces, the loss is the summed square of how far the thesis's four fMRI settings fall outside
    15 to 25%, measured on `n_objects` faces. Cars have no fMRI values, so theirs is the summed
    square of the expert's two misses, over `n_draws` sets of cars. Nothing else is looked at. Among
    equal losses, the cell that is fewest steps of the grid from the stimulus as given wins.

    Attributes:
        stimulus: Faces or cars, with the settings to start from.
        grid: The values of `gamma`, `spread` and `lamp_elevation` that are crossed.
        n_templates: How many objects the units are tuned to. None is the thesis's number.
        n_objects: How many faces the fMRI fraction is measured on.
        n_draws: How many sets of cars the expert is scored on.
        reading: What the thesis's noise is taken to mean: `both`, `target`, `squared` or `uniform`.
            See `NoiseReadings`.
    """

    no_pooling = "the thesis's fMRI values and experts have no pooling"

    stimulus: ObjectClass
    grid: StimulusGrid = StimulusGrid()
    n_templates: TemplateCount | None = None
    n_objects: int = Field(60, ge=2, le=2000)
    n_draws: int = Field(4, ge=1, le=100)
    reading: Reading = "both"

    @classmethod
    def defaults(cls, stimulus: Any, features: Any, given: Defaults) -> Defaults:
        return {"grid": CAR_GRID} if isinstance(stimulus, Cars) else {}

    @field_validator("stimulus", "features")
    @classmethod
    def _as_in_the_thesis(cls, chosen: Any) -> Any:
        if not (isinstance(chosen, Faces | Cars) or is_published(chosen, Hardwired)):
            raise ValueError(
                "the thesis has numbers only for unchanged hardwired features, on faces and cars"
            )
        return chosen

    @field_validator("grid")
    @classmethod
    def _not_too_large(cls, grid: StimulusGrid) -> StimulusGrid:
        if (n := np.prod([len(values) for _, values in grid])) > MAX_CELLS:
            raise ValueError(f"it has {n:,} cells, and the limit is {MAX_CELLS:,}")
        return grid

    @model_validator(mode="after")
    def _cells_can_be_drawn(self) -> Self:
        for name, values in self.grid:
            for value in values:
                self.stimulus.replace(**{name: value})
        return self

    @cached_property
    def cells(self) -> list[dict[str, float]]:
        return [
            dict(zip(FITTED, row, strict=True)) for row in product(*self.grid.fields().values())
        ]

    def inversion(self, cell: dict[str, Any], **settings: Any) -> Inversion:
        """The thesis's design on the stimulus of one cell."""
        settings |= {name: getattr(self, name) for name in ("features", *SHARED)}
        settings |= {"n_templates": self.n_templates} if self.n_templates else {}
        return Inversion(stimulus=self.stimulus.replace(**cell), **settings)

    def run(self) -> xr.Dataset:
        designs = [self.inversion(cell) for cell in self.cells]
        if isinstance(self.stimulus, Faces):
            measures = [f"fmri_{name}" for name in FMRI_SETTINGS]
            values = np.array([self._fmri(one) for one in track(designs, len(designs), "stimuli")])
            loss = np.sum((values - values.clip(*FMRI_RANGE)) ** 2, axis=1)
        else:
            measures = [f"expert_{side}" for side in ORIENTATIONS]
            values = np.array(
                [self._expert(one) for one in track(designs, len(designs), "stimuli")]
            )
            paper = designs[0].thesis["expert"]
            loss = np.sum((values - (paper.upright, paper.inverted)) ** 2, axis=1)
        steps = [sum(self._steps_away(*item) for item in cell.items()) for cell in self.cells]
        order = np.lexsort((steps, loss))
        table = pd.DataFrame(self.cells).assign(loss=loss, rank=np.argsort(order) + 1)
        table[measures] = values
        best, shown = self.cells[order[0]], (self.inversion(self._as_given), designs[order[0]])
        examples = [one.renderings.pictures(one.identities(DRAW, EXAMPLES)) for one in shown]
        words = " ".join(f"stimulus.{name}={value:g}" for name, value in best.items())
        found = ", ".join(f"{value:.3g}" for value in values[order[0]])
        return (
            table.set_index(FITTED)
            .to_xarray()
            .assign(examples=(("stimuli", "example", "row", "col"), np.array(examples)))
            .assign_coords(stimuli=["as given", "calibrated"])
            .assign_attrs(
                best,
                summary=f"Nearest to the thesis of {len(designs)} stimuli: {words}, with {found}.",
            )
        )

    def explain(self, results: xr.Dataset) -> Explanation:
        return explanations.calibrate(self, results)

    @staticmethod
    def draw(results: xr.Dataset) -> Plates:
        from cortex.studies.replicate.calibrate_figures import calibration

        return calibration(results)

    def table(self, results: xr.Dataset) -> pd.DataFrame:
        return results.drop_dims("stimuli").to_dataframe(FITTED).sort_values("rank")

    @property
    def _as_given(self) -> dict[str, float]:
        return {name: getattr(self.stimulus, name) for name in FITTED}

    def _steps_away(self, name: str, value: float) -> float:
        levels = getattr(self.grid, name)
        return abs(
            levels.index(value) - np.interp(self._as_given[name], levels, range(len(levels)))
        )

    def _fmri(self, design: Inversion) -> list[float]:
        population = Templates(design, design.templates.n, DRAW).population
        objects = design.identities(f"{DRAW}test", self.n_objects)
        features = design.renderings.upright_and_inverted(objects)
        percents = []
        for noise, sigma, n_afferents in FMRI_SETTINGS.values():
            responses = _respond(population, n_afferents, sigma, features)
            upright, inverted = readings.activity(self.reading, responses, noise).mean(axis=-1)
            percents.append(100 * (upright / inverted - 1))
        return percents

    def _expert(self, design: Inversion) -> Float[np.ndarray, " orientation"]:
        draws = (f"{DRAW}{index} " for index in range(self.n_draws))
        return np.mean([scores(design, "expert", self.reading, d) for d in draws], axis=(0, 2, 3))


def scores(
    design: Inversion, observer: str, reading: Reading, draw: str
) -> Float[np.ndarray, "orientation target partner"]:
    """One observer's accuracy at the 50% morph, on the identities of one `draw`."""
    return readings.accuracy(
        reading, design.observers[observer], *trials(design, draw), design.ranks()
    )


def trials(design: Inversion, draw: str) -> tuple[Population, Trial]:
    """The templates of one `draw`, and its trials at the 50% morph."""
    population = Templates(design, design.templates.n, draw).population
    return population, design.pairs(draw).headline_trial()


@quick_jit
def _respond(
    population: Population, n_afferents: int, sigma: float, features: Float[Array, "*axes feature"]
) -> Float[Array, "*axes unit"]:
    return population.units(n_afferents, sigma)(features)
