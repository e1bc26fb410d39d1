"""`+experiment=metamers`: what each layer keeps of an image, and what it discards."""

import equinox as eqx
import jax.numpy as jnp
import numpy as np
import pandas as pd
import xarray as xr
from jaxtyping import Array, Float
from pydantic import Field
from scipy.spatial.distance import pdist

from cortex.analysis.matched_images import map_metamers, metamers
from cortex.analysis.search import Found, Progress
from cortex.errors import UserError
from cortex.store.explanation import Explanation
from cortex.store.pictures import eight_bit
from cortex.studies.probes import explanations
from cortex.studies.probes.synthesis import LayerName, SynthesisStudy, UnitLayer
from cortex.studies.study import Plates

# An image is a metamer if it lies within this share of the median distance between objects.
CRITERION = 0.1


class Metamers(SynthesisStudy):
    """Metamers

    Noise is changed until a layer responds to it as it does to a target object.

    Attributes:
        n_objects: How many other objects give the yardstick, which is the median distance between
            them.
    """

    n_objects: int = Field(30, ge=2, le=500)

    def run(self) -> xr.Dataset:
        pictures = self.renderings.pictures(self.identities("test", 1 + self.n_objects))
        target, others = np.split(pictures / 255, [1])
        between = {name: self._median_distance(name, others) for name in self.layers}
        found, interrupted = self.search_layers(eqx.Partial(self._search, target[0]))

        def measure(name: LayerName, search: Found) -> xr.Dataset:
            wanted, responses = np.split(self.responses(name, np.r_[target, search.best]), [1])
            distance = np.linalg.norm(responses - wanted, axis=-1)
            return xr.Dataset(
                {
                    "relative_distance": ("start", distance / between[name]),
                    "distance": ("start", distance),
                    "median_distance": between[name],
                    "pixel_correlation": ("start", _correlations(target[0], search.best)),
                    "images": (("start", "row", "col"), eight_bit(search.best)),
                    "remaining": (("step", "start"), np.sqrt(search.history / search.history[0])),
                },
                {"start": np.arange(self.n_starts), "step": np.arange(len(search.history))},
            )

        parts = {name: measure(name, search) for name, search in found.items()}
        ratios = np.array([part["relative_distance"] for part in parts.values()])
        summary = (
            f"Distance from the target, over the median distance between {self.n_objects} other "
            f"objects. {np.sum(ratios < CRITERION)} of {ratios.size} images are within {CRITERION}."
        )
        results = self.by_layer(parts, summary, interrupted).assign_attrs(criterion=CRITERION)
        return results.assign(
            target=(("row", "col"), pictures[0]), others=(("other", "row", "col"), pictures[1:8])
        )

    def explain(self, results: xr.Dataset) -> Explanation:
        return explanations.metamers(self, results)

    @staticmethod
    def draw(results: xr.Dataset) -> Plates:
        from cortex.studies.probes.metamers_figures import figures

        return figures(results)

    def table(self, results: xr.Dataset) -> pd.DataFrame:
        columns = ["relative_distance", "distance", "median_distance", "pixel_correlation"]
        return results[columns].to_dataframe(["layer", "start"])

    def _median_distance(
        self, name: LayerName, images: Float[np.ndarray, "image row col"]
    ) -> float:
        median = float(np.median(pdist(self.responses(name, images))))
        if not median > 0:
            raise UserError(
                f"At layer {name} the objects all look alike, so any image would be a metamer. "
                "Check the stimulus, or raise sigma."
            )
        return median

    def _search(
        self, target: Float[np.ndarray, "row col"], name: LayerName, progress: Progress
    ) -> Found:
        settings = self.rng("starts"), self.shape, self.n_steps, progress
        layer = self.unit_layer(name)
        if layer.features.in_bands:
            maps = eqx.filter_jit(layer.features)(jnp.asarray(target, jnp.float32))
            return map_metamers(layer.features, maps, *settings)
        (vector,) = self.vectors(name, target[None])
        # Tuned responses span decades. A change in log r, times r, is nearly the change in r.
        response = np.abs(layer.respond(vector))
        weights = jnp.asarray(1.0 if layer.units is None else response / (response.max() or 1))
        weighted = eqx.Partial(_weighted, layer, weights)
        return metamers(
            weighted, weights * layer.searched(jnp.asarray(vector)), *settings, layer.features.pace
        )


def _weighted(
    layer: UnitLayer, weights: Float[Array, " #unit"], image: Float[Array, "row col"]
) -> Float[Array, " unit"]:
    return weights * layer(image)


def _correlations(
    target: Float[np.ndarray, "row col"], images: Float[np.ndarray, "image row col"]
) -> Float[np.ndarray, " image"]:
    return np.corrcoef(target.ravel(), images.reshape(len(images), -1))[0, 1:]
