"""`+experiment=noise_readings`: why the novice is weak, and whether another noise mends it."""

import numpy as np
import pandas as pd
import xarray as xr
from pydantic import Field

from cortex.settings import TARGET, Named
from cortex.stats.intervals import summarise
from cortex.stimuli import Cars, Faces
from cortex.stimuli.transforms import ORIENTATIONS
from cortex.store.explanation import Explanation
from cortex.studies.parts.datasets import further_tables
from cortex.studies.replicate import explanations
from cortex.studies.replicate.calibrate import FITTED, Calibrate, scores, trials
from cortex.studies.replicate.paper_study import PaperStudy
from cortex.studies.replicate.readings import READINGS, Reading
from cortex.studies.rosen2003.inversion import Inversion
from cortex.studies.study import Plates

DEFAULT: Reading = "both"
OBSERVERS = ["expert", "novice"]
NOISES = np.geomspace(0.025, 0.8, 21)


class NoiseReadings(PaperStudy):
    """Readings of the noise

    Under each reading the stimuli are calibrated anew, and the expert and the novice are scored on
    `n_draws` further sets of identities. The reading whose four scores on faces lie nearest to the
    thesis's is chosen. It earns the default's place only if it is also nearest for the cars'
    novice.

    Attributes:
        calibration: The `Calibrate` experiments, under the names `faces` and `cars`.
        n_draws: How many sets of templates and targets each observer is scored on.
    """

    parts = {  # noqa: RUF012
        "calibration": {
            "faces": {TARGET: Calibrate, "stimulus": {TARGET: Faces}},
            "cars": {TARGET: Calibrate, "stimulus": {TARGET: Cars}},
        }
    }

    calibration: Named[Calibrate] = Field(min_length=2, max_length=2)
    n_draws: int = Field(5, ge=2, le=100)

    def run(self) -> xr.Dataset:
        draws = [f"noise reading {index} " for index in range(self.n_draws)]
        found, chosen, published = [], [], []
        for reading in READINGS:
            for name, calibrate in self.calibration.items():
                best = calibrate.replace(reading=reading).cached_results().attrs
                cell = {setting: float(best[setting]) for setting in FITTED}
                design = calibrate.inversion(cell)
                chosen.append({"reading": reading, "class": name} | cell)
                published += [
                    [getattr(design.thesis[o], s) for s in ORIENTATIONS] for o in OBSERVERS
                ]
                found += [
                    [scores(design, o, reading, d).mean((1, 2)) for d in draws] for o in OBSERVERS
                ]
                if (reading, name) == (DEFAULT, "faces"):
                    by_noise = self._novice_by_noise(design, draws)
        coords: dict[str, list[str]] = {
            "reading": list(READINGS),
            "stimulus": list(self.calibration),
            "observer": OBSERVERS,
        }
        shape = [len(values) for values in coords.values()]
        sides = coords | {"orientation": ORIENTATIONS}
        by_draw = xr.DataArray(
            np.reshape(found, (*shape, -1, 2)), sides, (*coords, "draw", "orientation")
        )
        thesis = xr.DataArray(np.reshape(published, (*shape, 2)), sides, list(sides))
        results = summarise(self.bootstrap(by_draw, "draw"), "accuracy", "ci").assign(thesis=thesis)

        squares = (results["accuracy"] - thesis) ** 2
        misses = (
            xr.Dataset(
                {
                    "faces": squares.sel(stimulus="faces", drop=True).mean(
                        ["observer", "orientation"]
                    ),
                    "cars' novice": squares.sel(stimulus="cars", observer="novice", drop=True).mean(
                        "orientation"
                    ),
                }
            )
            ** 0.5
        )
        on_faces, on_cars = (misses[name].idxmin().item() for name in misses)
        level = float(thesis.sel(reading=DEFAULT, stimulus="faces", observer="novice").mean())
        # Accuracy falls as the noise grows, and interpolation wants it rising.
        curves = self.bootstrap(by_noise, "draw")
        matched = xr.apply_ufunc(
            lambda curve: np.interp(-level, -curve, NOISES, np.nan, np.nan),
            curves.mean("orientation"),
            input_core_dims=[["noise"]],
            vectorize=True,
        )
        matched = summarise(matched, "matching_noise")
        noise, low, high = map(float, matched.values())
        outcome = (
            "so it earns the default's place"
            if on_faces == on_cars
            else f"so '{DEFAULT}' stays the default"
        )
        return xr.merge([results, summarise(curves, "novice"), matched]).assign_attrs(
            chosen=on_faces if on_faces == on_cars else DEFAULT,
            summary=f"The face novice matches the thesis's mean score at a noise of {noise:.2f} "
            f"[{low:.2f}, {high:.2f}], where the thesis gives 0.4. The reading nearest to the "
            f"thesis on faces is '{on_faces}', and on the cars' novice '{on_cars}', {outcome}. "
            "Intervals are 95%, over sets of identities.",
            tables=further_tables(
                {
                    "The readings, and their RMS miss": misses.to_dataframe().assign(
                        noise=READINGS
                    ),
                    "The stimuli calibrated under each": pd.DataFrame(chosen),
                }
            ),
        )

    def explain(self, results: xr.Dataset) -> Explanation:
        return explanations.noise_readings(self, results)

    @staticmethod
    def draw(results: xr.Dataset) -> Plates:
        from cortex.studies.replicate.calibrate_figures import noise_readings

        return noise_readings(results)

    def table(self, results: xr.Dataset) -> pd.DataFrame:
        columns = results[["accuracy", "ci_low", "ci_high", "thesis"]]
        return columns.to_dataframe(["reading", "stimulus", "observer", "orientation"])

    def _novice_by_noise(self, design: Inversion, draws: list[str]) -> xr.DataArray:
        novices = [design.observers["novice"].replace(noise=noise) for noise in NOISES]
        values = [
            [
                novice.accuracy(population, trial, design.ranks(), "both").mean((1, 2))
                for novice in novices
            ]
            for population, trial in (trials(design, draw) for draw in draws)
        ]
        coords = {"noise": NOISES, "orientation": ORIENTATIONS}
        return xr.DataArray(np.array(values), coords, ("draw", *coords))
