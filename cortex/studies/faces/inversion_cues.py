"""`+experiment=inversion_cues`: which part of the head, and which features, carry the effect."""

from collections.abc import Mapping
from itertools import product
from typing import Annotated, Any, Literal

import numpy as np
import pandas as pd
import xarray as xr
from jaxtyping import Float
from pydantic import Field, field_validator

from cortex.encoders import ClassPatches, Features, Hardwired, Natural, Pixels, as_features
from cortex.errors import UserError
from cortex.progress import track
from cortex.settings import Named, OneOrMore
from cortex.stats.intervals import resample, summarise
from cortex.stimuli import Faces
from cortex.stimuli.transforms import ORIENTATIONS
from cortex.store.explanation import Explanation
from cortex.studies.faces import explanations
from cortex.studies.parts.observers import Tuning, accuracy_grid
from cortex.studies.parts.pairs import PartnerCount, TargetCount, inversion_effect
from cortex.studies.parts.templates import THESIS_TEMPLATES, TemplateCount
from cortex.studies.rosen2003.calibrated import OnCalibratedStimuli
from cortex.studies.rosen2003.inversion import Inversion
from cortex.studies.study import SHARED, Defaults, Plates

PREDICTION = (
    "Prediction: whole heads and outlines give an inversion effect with every kind of feature, "
    "pixels included. With the inner face alone it vanishes for hardwired features, and is largest "
    "for patches of upright faces, above natural patches and patches of inverted faces."
)
DISPLAYS: dict[str, Defaults] = {
    "whole": {},
    "outline": {"display": "outline"},
    "inner": {"mask": "oval", "match": "luminance"},
}
N_PATCHES = 256  # as many as there are hardwired features
SIGMAS = 0.005 * 2 ** (np.arange(41) / 4)
EXAMPLES = 8
USUAL_CRITERION = 0.9

Criterion = Annotated[float, Field(gt=0.5, lt=1)]


class InversionCues(OnCalibratedStimuli):
    """What carries the inversion effect

    The thesis's expert sees each display through each encoder. Any features give an effect if units
    are tuned narrowly enough, so each is compared at the narrowest sigma that reaches one upright
    accuracy, which is found on other identities.

    Attributes:
        stimulus: The faces.
        displays: Any of the `whole` head, its `outline` and the `inner` face.
        encoders: The features to compare, by name. Each may be a model or a function too.
        criterion: The upright accuracy at which they are compared.
        n_templates: How many objects the units are tuned to.
        n_targets: How many new objects are studied and tested.
        n_partners: How many further objects each target is morphed with to make distractors. With
            None, the targets are morphed with each other.
    """

    no_pooling = "the thesis's expert has one view of each template"

    stimulus: Faces
    displays: OneOrMore[Literal["whole", "outline", "inner"]] = ("whole", "outline", "inner")
    encoders: Named[Features] = Field(
        {
            "pixels": Pixels(),
            "hardwired": Hardwired(),
            "natural": Natural(n_patches=N_PATCHES),
            "face_patches": ClassPatches(n_patches=N_PATCHES),
            "inverted_face_patches": ClassPatches(n_patches=N_PATCHES, inverted=True),
        },
        min_length=1,
    )
    criterion: Criterion = USUAL_CRITERION
    n_templates: TemplateCount = THESIS_TEMPLATES
    n_targets: TargetCount = 10
    n_partners: PartnerCount = 8

    @field_validator("encoders", mode="before")
    @classmethod
    def _models_and_functions(cls, encoders: Any) -> Any:
        if not isinstance(encoders, Mapping):
            raise ValueError("must map names to features. To drop one, give encoders.NAME=null")
        return {name: as_features(one) for name, one in encoders.items()}

    @field_validator("features")
    @classmethod
    def _compared_by_name(cls, features: Features) -> Features:
        if features != Hardwired():
            raise ValueError("this experiment compares the features under encoders; change those")
        return features

    def design(self, display: str, features: Features) -> Inversion:
        """The inversion experiment on one display, with one kind of feature."""
        shared = (*SHARED, "n_templates", "n_targets", "n_partners")
        return Inversion(
            stimulus=self.stimulus.replace(**DISPLAYS[display]),
            features=features,
            **{name: getattr(self, name) for name in shared},
        )

    def run(self) -> xr.Dataset:
        for name, one in self.encoders.items():
            if problem := one.shape_problem((self.stimulus.size,) * 2):
                raise UserError(f"stimulus.size does not suit encoders.{name}: {problem}.")
        displays: list[str] = list(dict.fromkeys(self.displays))
        coords = {"display": displays, "features": list(self.encoders)}
        cells = list(product(*coords.values()))
        found = [
            effect_at(self.criterion, self.design(display, self.encoders[name]))
            for display, name in track(cells, len(cells), "displays and features")
        ]
        index = pd.MultiIndex.from_tuples(cells, names=list(coords))
        results = xr.concat(found, "cell").assign_coords(
            xr.Coordinates.from_pandas_multiindex(index, "cell")
        )
        results = results.unstack("cell").sel(coords)
        shown = (self.design(display, Pixels()) for display in coords["display"])
        pictures = [one.renderings.pictures(one.identities("test", EXAMPLES)) for one in shown]
        peaks = results["peak"].where(results["chosen_sigma"].isnull()).to_series().dropna()
        missed = "; ".join(f"{d}, {f} (at best {peak:.2f})" for (d, f), peak in peaks.items())
        summary = (
            f"{PREDICTION} Below: upright minus inverted accuracy where upright accuracy is "
            f"{self.criterion:g}, with 95% intervals over identities."
        )
        if missed:
            summary += (
                f" No sigma gives that accuracy, so there is no effect to report, for: {missed}."
            )
        return results.assign(
            examples=(("display", "example", "row", "col"), np.array(pictures))
        ).assign_attrs(summary=summary, criterion=self.criterion)

    def explain(self, results: xr.Dataset) -> Explanation:
        return explanations.inversion_cues(self, results)

    @staticmethod
    def draw(results: xr.Dataset) -> Plates:
        from cortex.studies.faces.inversion_cues_figures import figures

        return figures(results)

    def table(self, results: xr.Dataset) -> pd.DataFrame:
        return results[["effect", "ci_low", "ci_high"]].to_dataframe(["display", "features"])


def effect_at(criterion: float, design: Inversion) -> xr.Dataset:
    """The expert's accuracy over sigma, and its inversion effect at one upright accuracy."""
    expert, population = design.observers["expert"], design.templates.population

    def accuracy(draw: str, last_sigma: float) -> xr.DataArray:
        pairs, sigmas = design.pairs(draw), np.r_[SIGMAS, last_sigma]
        tunings = Tuning(np.full(len(sigmas), expert.n_afferents), sigmas)
        trial, readout = pairs.headline_trial(), expert.as_grid()[1]
        scores = accuracy_grid(population, trial, design.ranks(), tunings, readout, design.noise_on)
        dims = ("sigma", "orientation", "target", "partner")
        by_pair = xr.DataArray(np.asarray(scores, float)[:, 0], {"orientation": ORIENTATIONS}, dims)
        return resample(by_pair, pairs.counts)

    upright = accuracy("sigma ", SIGMAS[-1]).sel(orientation="upright").isel(resample=0).values[:-1]
    sigma = narrowest(criterion, upright)
    tested = accuracy("", SIGMAS[-1] if np.isnan(sigma) else sigma)
    chosen = tested.isel(sigma=-1).where(not np.isnan(sigma))
    return xr.merge(
        [
            summarise(inversion_effect(chosen), "effect", "ci"),
            summarise(chosen, "accuracy"),
            summarise(tested.isel(sigma=slice(-1)).assign_coords(sigma=SIGMAS), "by_sigma"),
        ]
    ).assign(chosen_sigma=sigma, peak=upright.max())


def narrowest(criterion: float, upright: Float[np.ndarray, " sigma"]) -> float:
    """Where accuracy over `SIGMAS` last rises to `criterion` before its peak, or else NaN."""
    below = np.flatnonzero(upright[: upright.argmax()] < criterion)
    if upright.max() < criterion or not len(below):
        return np.nan
    around = slice(below[-1], below[-1] + 2)
    return float(np.exp(np.interp(criterion, upright[around], np.log(SIGMAS[around]))))
