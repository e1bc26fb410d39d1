"""The settings by which a modeller varies HMAX, whatever its S2 features are."""

import abc
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from cortex.encoders.encoder import Examples, Features
from cortex.encoders.hmax import HMAXEncoder
from cortex.model import HMAX, Band, Gabors, GaussianDerivatives, Pool
from cortex.model.pools import MAX, MAX_SHARPNESS, PoolRule
from cortex.model.presets import BANDS_1999
from cortex.model.s1 import MAX_ORIENTATIONS, Borders
from cortex.settings import OneOrMore, listed
from cortex.stimuli import Stimulus
from cortex.stimuli.files.image_formats import Shape
from cortex.store import Cache

FILTERS = {"gaussian_derivatives": GaussianDerivatives, "gabors": Gabors}
# The settings that decide the C1 maps, and so what a stored patch means.
C1_SETTINGS = (
    *("filters", "n_orientations", "phase", "filter_width", "filter_aspect"),
    *("bands", "pools", "c1_pool", "c1_sharpness"),
)
ABOVE_C1 = ("c2_pool", "c2_sharpness", "lesion_bands", "lesion_orientations")
MAX_BANDS = 16

FilterKind = Literal["gaussian_derivatives", "gabors"]
Bands = Annotated[OneOrMore[OneOrMore[int]], Field(max_length=MAX_BANDS)]
Pools = OneOrMore[Annotated[int, Field(ge=1, le=512)]]
Indices = Annotated[
    tuple[int, ...], BeforeValidator(lambda some: () if some is None else listed(some))
]
Sharpness = Annotated[float, Field(ge=0, le=MAX_SHARPNESS)]


class HMAXFeatures(Features):
    """A kind of S2 feature, above an S1 and a C1 that are the published ones unless changed.

    Attributes:
        borders: `zero` or `inside`, as for `S1`. None picks the rule that suits the stimulus.
        filters: `gaussian_derivatives`, as in 1999, or `gabors`, as in 2007.
        n_orientations: How many evenly spaced orientations the filters have.
        phase: In degrees: 0 prefers a bar, and 90 an edge.
        filter_width: The envelope's SD across the bar, as `GaussianDerivatives` or `Gabors` takes
            it. None is the published one.
        filter_aspect: That SD over the one along the bar. None is the published one.
        bands: For each band, the filter sizes that it joins.
        pools: For each band, the side of its pooling window in pixels.
        c1_pool: Whether a C1 cell takes the `max`, `mean` or `softmax` of its S1 units.
        c1_sharpness: That softmax's sharpness. See `Pool`.
        c2_pool: The same for a C2 unit and its S2 units.
        c2_sharpness: That softmax's sharpness.
        lesion_bands: Bands to remove, counted from 0. Patches are learned before any lesion.
        lesion_orientations: Orientations to silence, counted from 0, which is horizontal.
    """

    layers = HMAXEncoder.layers
    capabilities = HMAXEncoder.capabilities

    borders: Borders | None = None
    filters: FilterKind = "gaussian_derivatives"
    n_orientations: int = Field(4, ge=1, le=MAX_ORIENTATIONS)
    phase: float = Field(0.0, ge=-360, le=360)
    filter_width: float | None = Field(None, ge=0.05, le=10)
    filter_aspect: float | None = Field(None, ge=0, le=10)
    bands: Bands = tuple(band.sizes for band in BANDS_1999)
    pools: Pools = tuple(band.pool for band in BANDS_1999)
    c1_pool: PoolRule = MAX.rule
    c1_sharpness: Sharpness = MAX.sharpness
    c2_pool: PoolRule = MAX.rule
    c2_sharpness: Sharpness = MAX.sharpness
    lesion_bands: Indices = ()
    lesion_orientations: Indices = ()

    @model_validator(mode="after")
    def _can_be_built(self) -> Self:
        if len(self.bands) != len(self.pools):
            raise ValueError(
                f"there are {len(self.bands)} bands and {len(self.pools)} pools. Give a pool for "
                "each band, as in features.bands=[[7,9],[11,13]] features.pools=[4,6]"
            )
        changes = self.changes()
        for layer in ("c1", "c2"):
            if f"{layer}_sharpness" in changes and changes.get(f"{layer}_pool") != "softmax":
                raise ValueError(f"{layer}_sharpness acts only with {layer}_pool=softmax")
        if changes:
            self.front_end().lesioned(self.lesion_bands, self.lesion_orientations)
        return self

    def changes(self) -> dict[str, Any]:
        """The settings that differ from the published model."""
        fields, own = type(self).model_fields, self.fields()
        return {n: own[n] for n in (*C1_SETTINGS, *ABOVE_C1) if own[n] != fields[n].default}

    @abc.abstractmethod
    def front_end(self, borders: Borders = "zero") -> HMAX:
        """A model with the right S1 and C1, before any patches are known."""

    @abc.abstractmethod
    def intact_model(self, examples: Examples, seed: int, cache: Cache) -> HMAX:
        """The model for images like these, before any lesion."""

    def model(self, examples: Examples, seed: int, cache: Cache) -> HMAX:
        """The model for images like these."""
        intact = self.intact_model(examples, seed, cache)
        return intact.lesioned(self.lesion_bands, self.lesion_orientations)

    def encoder(self, examples: Examples, seed: int, cache: Cache) -> HMAXEncoder:
        return HMAXEncoder(model=self.model(examples, seed, cache))

    def shape_problem(self, shape: Shape) -> str | None:
        return self.front_end().shape_problem(shape)

    def borders_for(self, examples: Examples) -> Borders:
        """Zero padding is exact on black; elsewhere it would make the frame the strongest edge."""
        on_black = isinstance(examples, Stimulus) and examples.on_black
        return self.borders or ("zero" if on_black else "inside")

    def parts(self) -> dict[str, Any]:
        """These settings as `hmax1999` and `serre2007` take them."""
        shape = {"width": self.filter_width, "aspect": self.filter_aspect}
        given = {name: value for name, value in shape.items() if value is not None}
        return {
            "filters": FILTERS[self.filters](self.n_orientations, self.phase, **given),
            "bands": tuple(map(Band, self.bands, self.pools)),
            "c1_pool": Pool(self.c1_pool, self.c1_sharpness),
            "c2_pool": Pool(self.c2_pool, self.c2_sharpness),
        }


def is_published(features: object, kind: Any = HMAXFeatures) -> bool:
    """Whether these are HMAX features of this kind, with no change to the published model."""
    return (
        isinstance(features, HMAXFeatures) and isinstance(features, kind) and not features.changes()
    )
