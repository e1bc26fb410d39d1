"""`+experiment=face_patches`: the recording of Freiwald & Tsao (2010), by Leibo et al. (2017)."""

from collections.abc import Iterator
from functools import cached_property
from typing import Annotated, Any, Self

import jax
import numpy as np
import pandas as pd
import xarray as xr
from jaxtyping import Array, Float
from pydantic import AfterValidator, Field, model_validator

from cortex.analysis.view_tuning import (
    INDICES,
    identification,
    mirror_residue,
    population_similarity,
    tuning_indices,
    varying,
)
from cortex.encoders import HMAXEncoder, Natural
from cortex.errors import UserError
from cortex.model.mirror import MirrorClosure, mirror_closure
from cortex.settings import TARGET, Count
from cortex.stats.intervals import identity_counts, summarise
from cortex.stimuli import Faces, ObjectClass, mirror, upright
from cortex.store.explanation import Explanation
from cortex.studies.faces.face_patches_words import explanation
from cortex.studies.leibo2011.protocol import SHAPE_ALONE
from cortex.studies.parts.datasets import further_tables
from cortex.studies.parts.object_study import ObjectStudy
from cortex.studies.parts.pooling import Population, median_width
from cortex.studies.parts.renderings import Renderings
from cortex.studies.parts.transformations import Angles
from cortex.studies.study import Defaults, Plates

CUES = ("skin_tone", "skin_texture", "brows", "hair")
EXAMPLE_UNITS = 3
IDENTIFICATION = ["identification", "identification_ci_low", "identification_ci_high"]
# The similarity matrices, and the distances between templates, grow with the square of these.
MAX_TEST_IMAGES, MAX_TEMPLATE_IMAGES = 1000, 10_000
PREDICTION = (
    "Prediction: S3 is view-specific, like ML/MF; its squared projections (al) are "
    "mirror-symmetric, most of all with a mirror-closed dictionary; and their sum (am) codes "
    "identity across views. Skin and hair reveal identity as early as the features below S3."
)

Responses = Float[np.ndarray, "object angle unit"]


def _symmetric(angles: tuple[float, ...]) -> tuple[float, ...]:
    if len(angles) < 3 or set(angles) != {-angle for angle in angles}:
        raise ValueError("must hold three or more angles and the opposite of each, as [-45,0,45]")
    if angles[-1] >= 180:
        raise ValueError("must stay under 180 degrees, where opposite turns meet")
    return angles


class FacePatches(ObjectStudy):
    """From view-specific to mirror-symmetric to view-invariant

    Each layer's response to novel faces at several views, as three indices and as identification.

    Attributes:
        angles: The turns, in degrees, at which the novel faces are shown. Each needs its opposite.
        n_patches: The size of each dictionary, unless `features.n_patches` is given.
        natural_sizes: The sizes of its patches. Odd ones have a centre, which reflection keeps.
        n_objects: How many novel faces are shown.
        relative_sigma: The tuning width of S3, in median distances between stored images.
    """

    views: Annotated[Angles, AfterValidator(_symmetric)] = tuple(range(-90, 91, 15))
    angles: Annotated[Angles, AfterValidator(_symmetric)] = tuple(22.5 * n for n in range(-4, 5))
    lamps: Angles = (0.0,)
    n_patches: Count = 400
    natural_sizes: tuple[Count, ...] = (5, 9, 13)
    n_objects: int = Field(25, ge=3)
    n_templates: int = Field(30, ge=3)
    relative_sigma: float = Field(1.0, ge=0.25, le=10)

    @classmethod
    def groups(cls, given: Defaults) -> Defaults:
        # At this size the C1 grid is mirror-symmetric in five of the eight bands. The scale keeps
        # the head clear of the edges, which S1 and C1 treat unequally.
        symmetric = {"size": 120, "scale": 0.8, "yaw": 0.0, "lamp_azimuth": 0.0}
        n_patches, sizes = (cls.setting(name, given) for name in ("n_patches", "natural_sizes"))
        return {
            "stimulus": SHAPE_ALONE | symmetric,
            "features": {TARGET: Natural, "n_patches": n_patches, "patch_sizes": sizes},
            "pooling": {"over": "viewpoint", "rule": "pca"},
        }

    @model_validator(mode="after")
    def _has_meaning(self) -> Self:
        if self.pooling.over != "viewpoint":
            raise ValueError("this experiment is about views, so it needs pooling=viewpoint")
        if 0 not in self.angles:
            raise ValueError("angles must include 0, the view that faces are identified from")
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
    def closure(self) -> MirrorClosure | None:
        """Only HMAX has a dictionary to close. Other features are taken as they are."""
        closable = "a dictionary to mirror" in self.features.capabilities
        return mirror_closure(self.model) if closable else None

    def run(self) -> xr.Dataset:
        classes = {"shape": self.stimulus}
        if isinstance(self.stimulus, Faces):
            classes["skin_hair"] = self.stimulus.replace(**dict.fromkeys(CUES, True))
        results = xr.concat([self._record(objects) for objects in classes.values()], "cues")
        results = results.assign_coords(cues=list(classes), angle=list(self.angles))
        samples = results["samples"].dropna("resample")
        results = results.drop_vars("samples").merge(summarise(samples, "value", "ci"))
        right = self.bootstrap(results["identified"].mean("angle"), "object")
        results = results.merge(summarise(right, "identification", "identification_ci"))

        every = results[["value", "ci_low", "ci_high"]]
        found = pd.DataFrame(_predictions(samples, self.features.output))
        frames = {
            "Predictions, each met if its interval lies above 0": found,
            "Every condition": every.to_dataframe(["cues", "dictionary", "layer", "index"]),
            "Identification in every condition": results[IDENTIFICATION].to_dataframe(
                ["cues", "dictionary", "layer"]
            ),
        }
        if "residue" in results:
            title = "Mirror residue of C2, in distances between two objects"
            frames[title] = results["residue"].to_dataframe()
        which = " and the mirror-closed dictionary" if self.closure else ""
        return results.assign_attrs(
            tables=further_tables(frames),
            summary=f"{PREDICTION} {found['met'].sum()} of the {len(found)} differences that test "
            f"it here lie above 0. The table is for shape alone{which}, with 95% "
            "intervals over identities. Identification is the share of turned faces that are most "
            f"like their own frontal view, and chance is {1 / self.n_objects:.2g}.",
        )

    def explain(self, results: xr.Dataset) -> Explanation:
        return explanation(self, results)

    @staticmethod
    def draw(results: xr.Dataset) -> Plates:
        from cortex.studies.faces.face_patches_figures import figures

        return figures(results)

    def table(self, results: xr.Dataset) -> pd.DataFrame:
        default = results.isel(cues=0, dictionary=0)
        columns = {name: default["value"].sel(index=name).to_pandas() for name in INDICES}
        for name in INDICES:
            for end in ("ci_low", "ci_high"):
                columns[name.replace("index", end)] = default[end].sel(index=name).to_pandas()
        return pd.DataFrame(columns | {name: default[name].to_pandas() for name in IDENTIFICATION})

    def _record(self, objects: ObjectClass) -> xr.Dataset:
        """Every layer under each dictionary, for one kind of face."""
        closure, output = self.closure, self.features.output
        encoder = HMAXEncoder(model=closure.model) if closure else self.encoder
        seen = Renderings(objects, encoder, self.cache)
        tests = self.identities("test", self.n_objects)[:, None]
        scene = objects.scene(yaw=np.array(self.angles))
        templates = seen.features(
            self.identities("templates", self.n_templates)[:, None],
            objects.scene(yaw=np.array(self.views)),
        )
        features, *flipped = seen.transformed(tests, scene, upright, *[mirror] * bool(closure))
        early = [
            self._describe(layer, seen.transformed(tests, scene, upright, layer=layer)[0])
            for layer in encoder.below_output[-1:]
        ]
        subsets: dict[str, Any] = {"own": slice(None)}
        if closure:
            subsets = {"mirror_closed": closure.closed, "random": closure.control}
        dictionaries = {}
        for name, units in subsets.items():
            if units is not None:
                views, shown = templates[..., units], features[..., units]
                population = Population(views, median_width(views), self.pooling)
                above = _respond(population, self.relative_sigma, shown)
                layers = [(output, shown), *zip(self._upper_layers, above, strict=True)]
                described = (self._describe(layer, np.asarray(x)) for layer, x in layers)
                dictionaries[name] = xr.concat([*early, *described], "layer")
        results = xr.concat(dictionaries.values(), "dictionary").assign(
            dictionary=list(dictionaries),
            examples=(("example", "angle", "row", "col"), seen.pictures(tests[:2], scene)),
        )
        if closure:
            reflections = {"flipped_image": flipped[0], "opposite_view": features[:, ::-1]}
            residues = [
                mirror_residue(features[..., closure.closed], reflected[..., closure.twins])
                for reflected in reflections.values()
            ]
            results["residue"] = xr.DataArray(residues, {"reflection": list(reflections)})
        return results

    @property
    def _upper_layers(self) -> list[str]:
        return ["s3", "al", "am"] if self.pooling.rule == "pca" else ["s3", "c3"]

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
                "identified": (("object", "angle"), identification(similarity, angles)),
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


def _predictions(samples: xr.DataArray, output: str) -> Iterator[dict[str, object]]:
    """The predicted differences that this run has the conditions for."""
    top = samples["layer"].values[-1]
    default = {"cues": "shape", "dictionary": samples["dictionary"].values[0]}
    # Where each is measured, and what is changed to get the value that should be lower.
    contrasts = [
        ({"layer": "s3", "index": "view_index"}, {"index": "mirror_index"}),
        ({"layer": "al", "index": "mirror_index"}, {"layer": "s3"}),
        ({"layer": "al", "index": "mirror_index"}, {"dictionary": "random"}),
        ({"layer": top, "index": "identity_index"}, {"layer": samples["layer"].values[-2]}),
        ({"layer": top, "index": "identity_index"}, {"index": "view_index"}),
        ({"layer": output, "index": "identity_index", "cues": "skin_hair"}, {"cues": "shape"}),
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
