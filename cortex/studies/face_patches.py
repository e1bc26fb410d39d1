"""`+experiment=face_patches`: the recording of Freiwald & Tsao (2010), by Leibo et al. (2017)."""

from collections.abc import Iterator
from functools import cached_property
from typing import Annotated, Self

import jax
import numpy as np
import pandas as pd
import xarray as xr
from jaxtyping import Array, Float
from pydantic import AfterValidator, Field, model_validator

from cortex.analysis.view_tuning import (
    INDICES,
    mirror_residue,
    population_similarity,
    tuning_indices,
    varying,
)
from cortex.errors import UserError
from cortex.model.encoding import stream_layers
from cortex.model.mirror import MirrorClosure, mirror_closure
from cortex.settings import Count
from cortex.stimuli import Faces, ObjectClass
from cortex.studies.early_layers import LAYERS
from cortex.studies.encoder import Encoder
from cortex.studies.intervals import identity_counts, summarise
from cortex.studies.pooling import Population, median_width
from cortex.studies.rendered import Angles, RenderedStudy
from cortex.studies.results import further_tables

CUES = ("skin_tone", "skin_texture", "brows", "hair")
EXAMPLE_UNITS = 3
# The similarity matrices, and the distances between templates, grow with the square of these.
MAX_TEST_IMAGES, MAX_TEMPLATE_IMAGES = 1000, 10_000
PREDICTION = (
    "Prediction: S3 is view-specific, like ML/MF; its squared projections (al) are "
    "mirror-symmetric, most of all with a mirror-closed dictionary; and their sum (am) codes "
    "identity across views. Skin and hair reveal identity as early as C2."
)

Responses = Float[np.ndarray, "object angle unit"]


def _symmetric(angles: tuple[float, ...]) -> tuple[float, ...]:
    if len(angles) < 3 or set(angles) != {-angle for angle in angles}:
        raise ValueError("must hold three or more angles and the opposite of each, as [-45,0,45]")
    if angles[-1] >= 180:
        raise ValueError("must stay under 180 degrees, where opposite turns meet")
    return angles


class FacePatches(RenderedStudy):
    """From view-specific to mirror-symmetric to view-invariant

    Each layer's response to `n_objects` novel faces at `angles`, with templates stored at `views`.
    `n_patches` and `natural_sizes` are the defaults of the features' dictionary.
    """

    views: Annotated[Angles, AfterValidator(_symmetric)]
    angles: Annotated[Angles, AfterValidator(_symmetric)]
    lamps: Angles = (0.0,)
    n_patches: Count
    natural_sizes: tuple[Count, ...]
    n_objects: int = Field(ge=3)
    n_templates: int = Field(ge=3)
    relative_sigma: float = Field(ge=0.25, le=10)

    @model_validator(mode="after")
    def _has_meaning(self) -> Self:
        if self.pooling.over != "viewpoint":
            raise ValueError("this experiment is about views, so it needs pooling=viewpoint")
        if self.stimulus.yaw:
            raise ValueError("opposite turns mirror each other only if stimulus.yaw is 0")
        if isinstance(self.stimulus, Faces) and any(getattr(self.stimulus, cue) for cue in CUES):
            raise ValueError(f"this experiment switches stimulus.{', '.join(CUES)} itself")
        if self.n_objects * len(self.angles) > MAX_TEST_IMAGES:
            raise ValueError(f"n_objects times the number of angles exceeds {MAX_TEST_IMAGES:,}")
        if self.n_templates * len(self.views) > MAX_TEMPLATE_IMAGES:
            raise ValueError(
                f"n_templates times the number of views exceeds {MAX_TEMPLATE_IMAGES:,}"
            )
        return self

    @cached_property
    def closure(self) -> MirrorClosure:
        return mirror_closure(self.model)

    def run(self) -> xr.Dataset:
        classes = {"shape": self.stimulus}
        if isinstance(self.stimulus, Faces):
            classes["skin_hair"] = self.stimulus.model_copy(update=dict.fromkeys(CUES, True))
        results = xr.concat([self._record(objects) for objects in classes.values()], "cues")
        results = results.assign_coords(cues=list(classes), angle=list(self.angles))
        samples = results["samples"].dropna("resample")
        results = results.drop_vars("samples").merge(summarise(samples, "value", "ci"))

        every = results[["value", "ci_low", "ci_high"]]
        residues = results["residue"].to_dataframe()
        found = pd.DataFrame(_predictions(samples))
        frames = {
            "Predictions, each met if its interval lies above 0": found,
            "Every condition": every.to_dataframe(["cues", "dictionary", "layer", "index"]),
            "Mirror residue of C2, in distances between two objects": residues,
        }
        return results.assign_attrs(
            tables=further_tables(frames),
            summary=f"{PREDICTION} {found['met'].sum()} of the {len(found)} differences that test "
            "it here lie above 0. The table is for shape alone and the mirror-closed dictionary, "
            "with 95% intervals over identities.",
        )

    def table(self, results: xr.Dataset) -> pd.DataFrame:
        default = results.sel(cues="shape", dictionary="mirror_closed")
        columns = {name: default["value"].sel(index=name).to_pandas() for name in INDICES}
        for name in INDICES:
            for end in ("ci_low", "ci_high"):
                columns[name.replace("index", end)] = default[end].sel(index=name).to_pandas()
        return pd.DataFrame(columns)

    def _record(self, objects: ObjectClass) -> xr.Dataset:
        """Every layer under each dictionary, for one kind of face."""
        model, closed, twins, control = self.closure
        encoder = Encoder(objects, model, self.cache)
        tests = self.identities("test", self.n_objects)
        scene = objects.scene(yaw=np.array(self.angles))
        templates = encoder.c2(
            self.identities("templates", self.n_templates)[:, None],
            objects.scene(yaw=np.array(self.views)),
        )
        c2 = encoder.c2(tests[:, None], scene)
        c1, flipped = self._from_images(encoder, tests)
        early, dictionaries = self._describe("c1", c1), {}
        for name, units in (("mirror_closed", closed), ("random", control)):
            if units is None:
                continue
            views = templates[..., units]
            population = Population(views, median_width(views), self.pooling)
            above = _respond(population, self.relative_sigma, c2[..., units])
            layers = [("c2", c2[..., units]), *zip(self._upper_layers, above, strict=True)]
            described = [early, *(self._describe(layer, np.asarray(x)) for layer, x in layers)]
            dictionaries[name] = xr.concat(described, "layer")
        residues = {
            "flipped_image": mirror_residue(c2[..., closed], flipped[..., twins]),
            "opposite_view": mirror_residue(c2[..., closed], c2[:, ::-1, twins]),
        }
        return (
            xr.concat(dictionaries.values(), "dictionary")
            .assign_coords(dictionary=list(dictionaries))
            .assign(
                residue=xr.DataArray(list(residues.values()), {"reflection": list(residues)}),
                examples=(
                    ("example", "angle", "row", "col"),
                    encoder.pictures(tests[:2, None], scene),
                ),
            )
        )

    @property
    def _upper_layers(self) -> list[str]:
        return ["s3", "al", "am"] if self.pooling.rule == "pca" else ["s3", "c3"]

    def _from_images(
        self, encoder: Encoder, tests: Float[np.ndarray, "object parameter"]
    ) -> list[Responses]:
        """C1 of the test images, and C2 of the same images flipped left to right."""
        objects, model = encoder.objects, encoder.model
        scene = objects.scene(yaw=np.array(self.angles))

        def respond(identity: Float[np.ndarray, " parameter"]) -> Float[np.ndarray, "angle unit"]:
            images = objects.images(identity, scene)
            flipped = np.array(list(stream_layers(model, images[..., ::-1])))
            return np.hstack([LAYERS["c1"](model, images), flipped])

        key = ("c1 and flipped c2", objects, model)
        both = self.cache.fetch(
            (key, tests, self.angles), lambda: np.array([respond(one) for one in tests])
        )
        return np.split(both, [-model.s2.n_units], axis=-1)

    def _describe(self, layer: str, responses: Responses) -> xr.Dataset:
        """A layer's similarity matrix, its indices in every resample, and a few units' tuning."""
        units = np.flatnonzero(varying(responses))
        if len(units) < 2:
            raise UserError(f"The images all look alike to layer {layer}, so it has no tuning.")
        similarity, angles = population_similarity(responses), np.array(self.angles)
        counts = identity_counts(self.rng("bootstrap"), self.n_objects)
        examples = np.resize(self.rng("examples").permutation(units), EXAMPLE_UNITS)
        return xr.Dataset(
            {
                "similarity": (
                    ("object", "angle", "other_object", "other_angle"),
                    similarity.astype(np.float32),
                ),
                "samples": (("resample", "index"), tuning_indices(similarity, angles, counts)),
                "tuning": (("object", "angle", "unit"), responses[..., examples]),
            },
            {"layer": layer, "index": INDICES},
        )


@jax.jit
def _respond(
    population: Population, sigma: float, c2: Float[Array, "object angle feature"]
) -> list[Float[Array, "object angle unit"]]:
    pooled = population.units(c2.shape[-1], sigma)
    s3 = pooled.units(c2)
    if pooled.components is None:
        return [s3, pooled(c2)]
    return [s3, pooled.squared_projections(s3).reshape(*c2.shape[:2], -1), pooled(c2)]


def _predictions(samples: xr.DataArray) -> Iterator[dict[str, object]]:
    """The predicted differences that this run has the conditions for."""
    top = samples["layer"].values[-1]
    default = {"cues": "shape", "dictionary": "mirror_closed"}
    # Where each is measured, and what is changed to get the value that should be lower.
    contrasts = [
        ({"layer": "s3", "index": "view_index"}, {"index": "mirror_index"}),
        ({"layer": "al", "index": "mirror_index"}, {"layer": "s3"}),
        ({"layer": "al", "index": "mirror_index"}, {"dictionary": "random"}),
        ({"layer": top, "index": "identity_index"}, {"layer": samples["layer"].values[-2]}),
        ({"layer": top, "index": "identity_index"}, {"index": "view_index"}),
        ({"layer": "c2", "index": "identity_index", "cues": "skin_hair"}, {"cues": "shape"}),
    ]
    for where, change in contrasts:
        high, low = default | where, default | where | change
        if all(side[dim] in samples[dim] for side in (high, low) for dim in side):
            difference = summarise(samples.sel(high) - samples.sel(low), "difference", "ci")
            ((dim, other),) = change.items()
            shared = ", ".join(value for key, value in where.items() if key != dim)
            yield {
                "prediction": f"{shared}: {high[dim]} above {other}",
                **{str(name): float(value) for name, value in difference.items()},
                "met": bool(difference["ci_low"] > 0),
            }
