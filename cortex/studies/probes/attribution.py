"""`+experiment=attribution`: the pixels that an observer's decision rests on."""

from itertools import product
from typing import ClassVar

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
import pandas as pd
import xarray as xr
from jaxtyping import Array, Bool, Float
from pydantic import Field

from cortex.analysis.attribution import (
    gradient_maps,
    map_correlation,
    occlusion_map,
    under_occluders,
)
from cortex.encoders import represent
from cortex.encoders.gradients import Differentiable
from cortex.model import PooledUnits
from cortex.progress import track
from cortex.stats.intervals import summarise
from cortex.stimuli import morph
from cortex.stimuli.transforms import ORIENTATIONS
from cortex.store.explanation import Explanation
from cortex.store.pictures import eight_bit
from cortex.studies.parts.observer_study import ObserverStudy
from cortex.studies.parts.observers import tunings_of
from cortex.studies.probes import explanations
from cortex.studies.study import Defaults, Plates
from cortex.tasks import Trial, most_active
from cortex.tasks.recognition import HEADLINE_MORPH

TRIAL = ("target", "orientation", "observer")


class Evidence(eqx.Module):
    """Each observer's d': how far an image's responses lie from the studied ones, in noise SDs.

    Accuracy rises with it, but saturates, and then has no gradient.
    """

    features: Differentiable
    units: list[PooledUnits]
    noise: Float[Array, " observer"]
    studied: Float[Array, "observer unit"]
    judges: Bool[Array, "observer subset unit"]

    def __call__(self, image: Float[Array, "row col"]) -> Float[Array, " observer"]:
        return self.at(self.features(image))

    def at(self, vector: Float[Array, " feature"]) -> Float[Array, " observer"]:
        """The same, from the image's features."""
        change = jnp.stack([units(vector) for units in self.units]) - self.studied
        # An expert's responses to inverted objects can be too faint to square.
        scale = jax.lax.stop_gradient(jnp.abs(change).max(axis=-1)) + 1e-30
        squares = jnp.sum(self.judges * (change / scale[:, None])[:, None] ** 2, axis=-1)
        return jnp.sqrt(squares + 1e-30).mean(axis=-1) * scale / self.noise


class Attribution(ObserverStudy):
    """Attribution

    Which pixels tell an observer that a morph is not the studied object, by gradients and by
    occlusion.

    Attributes:
        n_targets: How many pairs of objects are mapped.
        n_partners: Always None, since each target has a partner of its own.
        n_frames: How many images lie on the morph line from the studied object to the distractor.
        n_occluders: At how many places along each side of the image the occluder is put.
    """

    needs = ("gradients",)
    car_design: ClassVar[Defaults] = {"n_templates": ObserverStudy.car_design["n_templates"]}

    n_partners: None = None
    n_frames: int = Field(32, ge=2, le=1024)
    n_occluders: int = Field(16, ge=2, le=64)

    def run(self) -> xr.Dataset:
        targets, partners = np.split(self.identities("test", 2 * self.n_targets), 2)
        shares = np.linspace(0, HEADLINE_MORPH, self.n_frames)
        lines = morph(targets[:, None], partners[:, None], shares)
        upright = self.stimulus.images(lines[:, [0, -1]])
        images = np.stack([upright, np.rot90(upright, 2, (-2, -1))], axis=1)
        results = self._maps(lines, images)

        # The controls: what any pair of this class would give, and what needs no model.
        others = results["integrated"].roll(target=1)
        difference = np.abs(images[:, :, 1] - images[:, :, 0])[:, :, None]
        predictions = {
            "integrated": results["integrated"].values,
            "raw": results["raw"].values,
            "other_pair": others.values,
            "pixel_difference": difference,
        }
        agreement = [
            map_correlation(under_occluders(maps, self.n_occluders), results["occlusion"].values)
            for maps in predictions.values()
        ]
        by_pair = xr.DataArray(agreement, {"predictor": list(predictions)}, ("predictor", *TRIAL))
        return (
            results.merge(summarise(self.bootstrap(by_pair, "target"), "correlation", "ci"))
            .assign(
                pair_correlation=by_pair,
                pictures=(("target", "shown", "row", "col"), eight_bit(upright)),
            )
            .assign_attrs(
                self.templates.population.widths.describe(
                    "Correlation of each map with the occlusion map, with 95% intervals over "
                    "pairs of identities. other_pair and pixel_difference are controls.",
                    tunings_of(self.observers),
                )
            )
        )

    def explain(self, results: xr.Dataset) -> Explanation:
        return explanations.attribution(self, results)

    @staticmethod
    def draw(results: xr.Dataset) -> Plates:
        from cortex.studies.probes.attribution_figures import figures

        return figures(results)

    def table(self, results: xr.Dataset) -> pd.DataFrame:
        columns = results[["correlation", "ci_low", "ci_high"]]
        means = results[["d_prime", "accuracy"]].mean("target")
        return columns.merge(means).to_dataframe(["observer", "orientation", "predictor"])

    def _maps(
        self,
        lines: Float[np.ndarray, "target frame parameter"],
        images: Float[np.ndarray, "target orientation 2 row col"],
    ) -> xr.Dataset:
        """Every observer's maps along each morph line. `images` shows the two ends of each."""
        population, observers, ranks = (
            self.templates.population,
            self.observers.values(),
            self.ranks(),
        )
        units = [population.units(o.n_afferents, o.sigma) for o in observers]
        noise = jnp.array([o.noise for o in observers])
        shown, features = images.reshape(-1, *images.shape[-2:]), self.encoder.differentiable()
        (vectors,) = represent(self.encoder, shown, description=None).values()
        ends = vectors.values.reshape(*images.shape[:3], -1)
        responses = np.stack([layer(jnp.asarray(ends[:, :, 0])) for layer in units], axis=2)

        def attribute(trial: tuple[int, int]) -> tuple[np.ndarray, ...]:
            judges = [
                [most_active(studied, o.n_most_active, rank < o.n_units) for rank in ranks]
                for o, studied in zip(observers, responses[trial], strict=True)
            ]
            evidence = Evidence(features, units, noise, responses[trial], jnp.array(judges))
            path = np.rot90(self.stimulus.images(lines[trial[0]]), 2 * trial[1], (-2, -1))
            return (
                *gradient_maps(evidence, path),
                occlusion_map(evidence, path, self.n_occluders),
                np.asarray(evidence.at(ends[trial][1])),
            )

        trials = list(product(range(self.n_targets), range(2)))
        found = zip(*map(attribute, track(trials, len(trials), "attributing")), strict=True)
        integrated, raw, occlusion, d_prime = (
            np.reshape(part, (self.n_targets, 2, *part[0].shape)) for part in found
        )
        trial = Trial(ends[:, :, 0], ends[:, :, 0], ends[:, :, 1])
        accuracy = [o.accuracy(population, trial, ranks, self.noise_on) for o in observers]
        return xr.Dataset(
            {
                "integrated": ((*TRIAL, "row", "col"), integrated),
                "raw": ((*TRIAL, "row", "col"), raw),
                "occlusion": ((*TRIAL, "place_row", "place_col"), occlusion),
                "d_prime": (TRIAL, d_prime),
                "accuracy": (TRIAL, np.stack(accuracy, axis=-1)),
            },
            {"orientation": ORIENTATIONS, "observer": list(self.observers)},
        )
