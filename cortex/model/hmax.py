"""The hierarchy S1 -> C1 -> S2 -> C2, shared by every variant of the model."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any, NamedTuple, Self

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, ArrayLike, Float, Int, Shaped

from cortex.model.c1 import Band, complex_cells, sizes_of
from cortex.model.hardwired import HardwiredS2
from cortex.model.pools import MAX, Pool
from cortex.model.s1 import S1
from cortex.model.s2 import C1, S2

MAX_PIXELS = 4096 * 4096


class Layers(NamedTuple):
    """Every layer's response to one image.

    Attributes:
        s1: For each scale band, the simple cells at every pixel.
        c1: For each band, the complex cells.
        s2: For each band, every feature's response at every position.
        c2: Each feature's response, pooled over positions and bands.
    """

    s1: tuple[Float[Array, "size orientation row col"], ...]
    c1: tuple[Float[Array, "orientation cell_row cell_col"], ...]
    s2: tuple[Float[Array, "unit position_row position_col"], ...]
    c2: Float[Array, " unit"]


def without_palette(image: Any) -> Any:
    """A Pillow image with a palette holds indices into it, so it is turned into its greys."""
    if getattr(image, "mode", None) != "P":
        return image
    if image.has_transparency_data:
        raise ValueError("The image has transparent pixels. Paste it on a background first.")
    return np.asarray(image.convert("RGB").convert("F"))


class HMAX(eqx.Module):
    """Maps one grey image to its C2 vector. Works under `jit`, `vmap` and `grad`.

    An image that holds NaN or infinity gives NaN throughout.

    Attributes:
        s1: The filters.
        bands: The scales of C1, each of which joins some of S1's sizes.
        s2: The features: `HardwiredS2` or `PatchS2`.
        c1_pool: How a C1 cell combines the S1 units of its window and sizes.
        c2_pool: How a C2 unit combines its feature's responses at all positions and bands.

    Examples:
        >>> from cortex.model import hmax1999
        >>> hmax1999()(jnp.ones((64, 96))).shape
        (256,)
    """

    s1: S1
    bands: tuple[Band, ...] = eqx.field(static=True, converter=tuple)
    s2: S2
    c1_pool: Pool = eqx.field(static=True, default=MAX)
    c2_pool: Pool = eqx.field(static=True, default=MAX)

    def __check_init__(self) -> None:
        if not self.bands:
            raise ValueError("At least one band must be left.")
        if missing := {size for band in self.bands for size in band.sizes} - set(self.s1.sizes):
            raise ValueError(f"A band joins size {min(missing)}, which S1 does not have.")
        if not isinstance(self.c1_pool, Pool) or not isinstance(self.c2_pool, Pool):
            raise ValueError("c1_pool and c2_pool must each be a Pool, such as Pool('mean').")
        if self.s1.n_orientations != self.s2.n_orientations:
            raise ValueError(
                f"S1 has {self.s1.n_orientations} orientations, but the S2 features are for "
                f"{self.s2.n_orientations}."
            )
        if self.c2_pool.rule != "max" and getattr(self.s2, "kind", "gaussian") != "gaussian":
            raise ValueError(f"C2 takes the {self.c2_pool.rule} only of the gaussian response.")

    def __call__(
        self, image: Shaped[ArrayLike, "row col"], extent: Int[ArrayLike, "2"] | None = None
    ) -> Float[Array, " unit"]:
        """The C2 vector: each S2 feature's responses, pooled over all positions and bands.

        For an image padded with zeros below and to the right, `extent` gives its true height and
        width. One compiled program then serves many shapes.
        """
        return _c2(self, *self._prepare(image, extent))

    def c1(
        self, image: Shaped[ArrayLike, "row col"], extent: Int[ArrayLike, "2"] | None = None
    ) -> tuple[Float[Array, "orientation cell_row cell_col"], ...]:
        """The C1 maps alone, one per band. Cells past `extent` are 0."""
        return _c1(self, *self._prepare(image, extent))

    def c2(self, c1: C1, extent: Int[Array, "2"]) -> Float[Array, " unit"]:
        """The C2 vector, from the C1 maps of an image of this height and width."""
        cells, pool = [band.cells(extent) for band in self.bands], self.c2_pool
        if pool.rule != "max":
            return pool.ratio(self.s2.summed(c1, cells, pool)) + _nan_unless_finite(*c1)
        # The best match is the nearest one, so the tuning curve is applied once, after the search.
        return self.s2.response(self.s2.nearest(c1, cells)) + _nan_unless_finite(*c1)

    def layers(self, image: Shaped[ArrayLike, "row col"]) -> Layers:
        """Every layer. Under `jit`, those that go unused are not computed."""
        return _layers(self, *self._prepare(image, None))

    def lesioned(self, bands: Collection[int] = (), orientations: Collection[int] = ()) -> Self:
        """The model without these bands, and with these orientations silent. Both count from 0.

        The S2 features stay as they were, so C2 has the same units.
        """
        if unknown := set(bands) - set(range(n := len(self.bands))):
            raise ValueError(f"There is no band {min(unknown)}: they run from 0 to {n - 1}.")
        kept = tuple(band for index, band in enumerate(self.bands) if index not in bands)
        silent = tuple(sorted({*self.s1.silent, *orientations}))
        s1 = replace(self.s1, sizes=sizes_of(kept) or self.s1.sizes, silent=silent)
        return replace(self, s1=s1, bands=kept)

    @property
    def min_side(self) -> int:
        """The shortest side on which the largest filter has a unit under both border rules.

        Hardwired features also need a band with room for a square of cells.
        """
        square = 2 * min(band.step for band in self.bands) + 1
        return max(max(self.s1.sizes) + 1, square * isinstance(self.s2, HardwiredS2))

    def shape_problem(self, shape: tuple[int, ...]) -> str | None:
        """Why the model does not take an image of this height and width, if it does not."""
        size = f"{shape[0]} x {shape[1]} pixels"
        if min(shape) < self.min_side:
            return f"{size} is too small: the minimum size is {self.min_side} x {self.min_side}"
        if shape[0] * shape[1] > MAX_PIXELS:
            return f"{size} is too large: the limit is {MAX_PIXELS:,} pixels"
        return None

    def check_shape(self, shape: tuple[int, ...]) -> None:
        """Raise a `ValueError` unless the model takes an image of this shape."""
        if len(shape) != 2:
            raise ValueError(
                f"An image must be grey, with shape (height, width), not {shape}. Remove a colour "
                "axis with image @ [0.299, 0.587, 0.114]; for several, use encode or jax.vmap."
            )
        if problem := self.shape_problem(shape):
            raise ValueError(f"An image of {problem}. Resize it.")

    def _prepare(
        self, image: Shaped[ArrayLike, "row col"], extent: Int[ArrayLike, "2"] | None
    ) -> tuple[Float[Array, "row col"], Int[Array, "2"]]:
        image = jnp.asarray(without_palette(image))
        self.check_shape(image.shape)
        dtype = jnp.promote_types(image.dtype, jnp.float32)
        return image.astype(dtype), jnp.asarray(image.shape if extent is None else extent)


@jax.jit
def _c1(
    model: HMAX, image: Float[Array, "row col"], extent: Int[Array, "2"]
) -> tuple[Float[Array, "orientation cell_row cell_col"], ...]:
    maps = complex_cells(model.s1, model.bands, model.c1_pool, image, extent)
    return tuple(band + _nan_unless_finite(image) for band in maps)


def _nan_unless_finite(*arrays: Array) -> Float[Array, ""]:
    """NaN or 0, to add to a result. Searches for a max pass over NaN, and would look right."""
    finite = jnp.isfinite(jnp.concatenate(arrays, axis=None)).all()
    return jnp.where(finite, 0.0, jnp.nan)


@jax.jit
def _c2(
    model: HMAX, image: Float[Array, "row col"], extent: Int[Array, "2"]
) -> Float[Array, " unit"]:
    return model.c2(_c1(model, image, extent), extent)


@jax.jit
def _layers(model: HMAX, image: Float[Array, "row col"], extent: Int[Array, "2"]) -> Layers:
    sizes = model.s1.sizes
    unpooled = [Band((size,), pool=1) for size in sizes]
    maps = dict(zip(sizes, complex_cells(model.s1, unpooled, MAX, image, extent), strict=True))
    stacks = (jnp.stack([maps[n] for n in band.sizes]) for band in model.bands)
    s1 = tuple(stack + _nan_unless_finite(image) for stack in stacks)
    c1 = _c1(model, image, extent)
    s2 = tuple(model.s2.response(band.T).T for band in model.s2.squared_distances(c1))
    return Layers(s1, c1, s2, model.c2(c1, extent))
