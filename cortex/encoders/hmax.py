"""Any HMAX model as an encoder."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Self, get_args

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float
from pydantic import model_validator

from cortex.batching import stream
from cortex.encoders.encoder import Capability, LayeredEncoder, pixel_axes
from cortex.encoders.gradients import C1Bands, C2Vector, Differentiable
from cortex.model import HMAX
from cortex.model.encoding import stream_layers
from cortex.stimuli.files.image_files import Picture
from cortex.stimuli.files.image_formats import Shape
from cortex.store.features import Layout, layer_of

# A correlation over this many of S2's millions of cells is within about 0.01 of the whole.
S2_CELLS = 20_000


class HMAXEncoder(LayeredEncoder):
    """Pixels, C1 and C2 from one pass. Asked for alone, `s2` is a fixed sample of S2's cells.

    Attributes:
        model: Any HMAX model.
    """

    layers = ("pixels", "c1", "c2")
    capabilities = get_args(Capability)
    any_shape = ("c2",)
    retinotopic = "s2"

    model: HMAX

    @model_validator(mode="after")
    def _capable_at_c2_alone(self) -> Self:
        # The experiments that need a capability read C2, and would ignore another output.
        if self.output != "c2":
            self.__dict__["capabilities"] = ()
        return self

    @property
    def n_units(self) -> int | None:
        return self.model.s2.n_units if self.output == "c2" else None

    def shape_problem(self, shape: Shape) -> str | None:
        return self.model.shape_problem(shape)

    def differentiable(self, layer: str | None = None) -> Differentiable:
        kind = {"c1": C1Bands, "c2": C2Vector}.get(layer or self.output)
        return kind(self.model) if kind else super().differentiable(layer)

    def compile_for(self, shape: Shape, layers: tuple[str, ...]) -> None:
        list(self.encode([np.zeros(shape, np.float32)], layers, mixed_shapes=False))

    def encode(
        self, images: Iterable[Picture], layers: tuple[str, ...], mixed_shapes: bool
    ) -> Iterator[Float[np.ndarray, " cell"]]:
        if layers == ("pixels",):
            return (image.ravel() for image in images)
        if layers == ("s2",):
            # S2 maps are far larger than C2, so a batch holds fewer images.
            return stream(_s2_sample, self.model, images, lambda image: 8 * image.size)
        return stream_layers(self.model, images, layers, pad=mixed_shapes)

    def layout(self, layers: Sequence[str], image: Picture) -> Layout:
        cells = [band.cells(np.array(image.shape)).tolist() for band in self.model.bands]
        n_angles = self.model.s1.n_orientations
        everything = {
            "pixels": pixel_axes(image.shape),
            **{
                f"c1_band{b}": {"bar_angle": n_angles, f"row_{b}": rows, f"col_{b}": cols}
                for b, (rows, cols) in enumerate(cells)
            },
            "c2": {"unit": self.model.s2.n_units},
        }
        return {name: axes for name, axes in everything.items() if layer_of(name) in layers}


def _s2_sample(model: HMAX, image: Float[Array, "row col"]) -> Float[Array, " cell"]:
    maps = [band.ravel() for band in model.layers(image).s2]
    share, rng = S2_CELLS / sum(map(len, maps)), np.random.default_rng(0)
    return jnp.concatenate(
        [band[rng.integers(len(band), size=round(share * len(band)))] for band in maps]
    )
