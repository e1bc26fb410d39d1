"""Run a PyTorch network on images, and turn its maps and tokens into vectors."""

import hashlib
import math
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, Literal

import numpy as np
from jaxtyping import Float

from cortex.encoders.timm_models import (
    Architecture,
    Module,
    libraries,
    main_output,
    pooled_output,
)
from cortex.errors import UserError
from cortex.stimuli.files.image_files import Picture, resized_shape
from cortex.stimuli.files.image_formats import LUMA

Tensor = Any  # a torch.Tensor
Fit = Literal["pad", "crop", "stretch"]
Grid = int | Literal["auto", "full"]
Tokens = Literal["patches", "class"]

PIXELS, POOLED = "pixels", "pooled"
THUMBNAIL = 32  # the side of the layer `pixels`
AUTO_UNITS = 4096
LEAK = 0.1
CPU_BATCH_PIXELS, GPU_BATCH_PIXELS = 8 * 224 * 224, 128 * 224 * 224


@dataclass(frozen=True)
class Readout:
    """How a layer's output becomes a vector. `Timm` explains `grid` and `tokens`."""

    architecture: Architecture
    grid: Grid
    tokens: Tokens

    def shape(self, layer: str) -> tuple[int, ...]:
        """(unit,) or (channel, row, col), which is then flattened."""
        if layer in (PIXELS, POOLED):
            return (THUMBNAIL, THUMBNAIL) if layer == PIXELS else (self.architecture.n_pooled,)
        torch, _ = libraries()
        output = torch.empty(1, *self.architecture.shapes[layer], device="meta")
        return tuple(self(layer, output).shape[1:])

    def __call__(self, layer: str, output: Float[Tensor, "n ..."]) -> Float[Tensor, "n ..."]:
        torch, _ = libraries()
        if output.ndim == 2:
            return output
        if output.ndim == 3 and self.tokens == "class":
            return output[:, 0]
        maps = self._as_maps(layer, output)
        channels, *sides = maps.shape[1:]
        if self.grid == "full":
            return maps
        grid = max(math.isqrt(AUTO_UNITS // channels), 1) if self.grid == "auto" else self.grid
        return torch.nn.functional.adaptive_avg_pool2d(maps, [min(grid, side) for side in sides])

    def _as_maps(
        self, layer: str, output: Float[Tensor, "n ..."]
    ) -> Float[Tensor, "n channel row col"]:
        # The input is square, so the two axes of equal length are the places.
        if output.ndim == 4:
            first, last = output.shape[2] == output.shape[3], output.shape[1] == output.shape[2]
            if last and (self.architecture.channels_last or not first):
                return output.permute(0, 3, 1, 2)
            if first:
                return output
        elif output.ndim == 3:
            # Some networks add their class token only in their last blocks.
            for extra in (self.architecture.n_extra_tokens, 0):
                side = math.isqrt(max(output.shape[1] - extra, 1))
                if side**2 + extra == output.shape[1]:
                    return output[:, extra:].transpose(1, 2).unflatten(2, (side, side))
        raise UserError(
            f"Layer {layer} gives {tuple(output.shape[1:])}, which is neither square maps nor a "
            f"square of tokens. Choose from {', '.join(self.architecture.stages)} or {POOLED}."
        )


class _AllLayersSeen(Exception):
    """Ends a pass once the rest of the network is not needed."""


class Network:
    """A timm model on the GPU if there is one, which takes images of any shape from 0 to 1."""

    def __init__(self, model: Module, size: int) -> None:
        self.torch, self.timm = libraries()
        self.device = "cuda" if self.torch.cuda.is_available() else "cpu"
        self.model, self.size = model.to(self.device), size
        self.mean, self.sd = (
            self._tensor(model.pretrained_cfg[name])[:, None, None] for name in ("mean", "std")
        )
        # JAX calls from several threads, and a pass puts hooks on the one model.
        self._lock = threading.Lock()

    @property
    def batch_size(self) -> int:
        pixels = CPU_BATCH_PIXELS if self.device == "cpu" else GPU_BATCH_PIXELS
        return max(pixels // self.size**2, 1)

    @cached_property
    def content(self) -> object:
        """Everything here that decides the features, for cache keys."""
        digest = hashlib.sha256()
        for values in (*self.model.state_dict().values(), self.mean, self.sd):
            digest.update(values.cpu().numpy().tobytes())
        versions = str(self.torch.__version__), self.timm.__version__
        return digest.hexdigest(), repr(self.model), self.size, self.device, versions

    def features(
        self, images: Iterable[Picture], fit: Fit, readout: Readout, layers: Sequence[str]
    ) -> Float[np.ndarray, "n cell"]:
        """Each image's `layers`, flattened and joined."""
        with self._alone(), self.torch.no_grad():
            return self._pass(list(map(self._tensor, images)), fit, readout, layers).cpu().numpy()

    def pull_back(
        self,
        images: Float[np.ndarray, "n row col"],
        weights: Float[np.ndarray, "n cell"],
        fit: Fit,
        readout: Readout,
        layer: str,
        leaky: bool,
    ) -> Float[np.ndarray, "n row col"]:
        """The gradient of the weighted sum of each image's `features`.

        With `leaky`, the layer's last ReLU passes some gradient even where it is off. Without
        that, a search could never wake a unit that is silent at its start.
        """
        rectifier = readout.architecture.last_rectifier(layer) if leaky else None
        with self._alone(), self.torch.enable_grad(), self._leaking(rectifier):
            pixels = self._tensor(images).requires_grad_()
            features = self._pass(pixels.unbind(), fit, readout, [layer])
            (slopes,) = self.torch.autograd.grad(features, pixels, self._tensor(weights))
        return slopes.cpu().numpy()

    @contextmanager
    def _leaking(self, rectifier: str | None) -> Iterator[None]:
        inputs = []

        def before(_module: Module, given: tuple[Tensor]) -> Tensor:
            inputs.append(given[0])
            return given[0].clone()  # which a ReLU may overwrite

        def after(_module: Module, _given: Any, output: Tensor) -> Tensor:
            below = inputs.pop().clamp(max=0)
            return output + LEAK * (below - below.detach())

        with ExitStack() as hooks:
            if rectifier:
                module = self.model.get_submodule(rectifier)
                hooks.enter_context(module.register_forward_pre_hook(before))
                hooks.enter_context(module.register_forward_hook(after))
            yield

    @contextmanager
    def _alone(self) -> Iterator[None]:
        # By default a GPU convolves with 10 bits of mantissa, which is good to only 1e-3.
        with self._lock, self.torch.backends.cudnn.flags(enabled=True, allow_tf32=False):
            yield

    def _tensor(self, values: Any) -> Tensor:
        return self.torch.from_numpy(np.array(values, np.float32)).to(self.device)

    def _pass(
        self, images: Sequence[Tensor], fit: Fit, readout: Readout, layers: Sequence[str]
    ) -> Float[Tensor, "n cell"]:
        batch = self.torch.stack([self._framed(image, fit) for image in images])
        found = {}
        if PIXELS in layers:
            grey = self.torch.einsum("ncij,c->nij", batch, self._tensor(LUMA))
            found[PIXELS] = self._resized(grey, (THUMBNAIL, THUMBNAIL))

        def keep(layer: str, _module: Module, _input: Any, output: Any) -> None:
            if layer not in found:
                # Copies, since the next module may overwrite its input.
                output = main_output(output)
                found[layer] = readout(layer, output.clone() if output.requires_grad else output)
                found[layer] = found[layer].clone()
            if len(found) == len(layers):
                raise _AllLayersSeen

        if len(found) < len(layers):
            with ExitStack() as hooks, suppress(_AllLayersSeen):
                for layer in set(layers) - {PIXELS, POOLED}:
                    module = self.model.get_submodule(layer)
                    hooks.enter_context(module.register_forward_hook(partial(keep, layer)))
                found[POOLED] = pooled_output(self.model, (batch - self.mean) / self.sd)
        return self.torch.cat([found[layer].flatten(1) for layer in layers], dim=1)

    def _framed(self, image: Float[Tensor, "row col ..."], fit: Fit) -> Float[Tensor, "3 row col"]:
        """The image as a square of the network's size. Padding has the network's mean colour."""
        planes = image.permute(2, 0, 1) if image.ndim == 3 else image[None]
        if fit == "crop":
            side = min(planes.shape[1:])
            top, left = ((length - side) // 2 for length in planes.shape[1:])
            planes = planes[:, top : top + side, left : left + side]
        square = self.size, self.size
        shape = resized_shape(planes.shape[1:], self.size, fit) if fit == "pad" else square
        planes = self._resized(planes, shape).expand(3, -1, -1)
        if shape == square:
            return planes
        top, left = ((self.size - length) // 2 for length in shape)
        frame = self.mean.expand(3, *square).clone()
        frame[:, top : top + shape[0], left : left + shape[1]] = planes
        return frame

    def _resized(
        self, planes: Float[Tensor, "plane _ _"], shape: tuple[int, int]
    ) -> Float[Tensor, "plane row col"]:
        """The triangle filter that image files are resized with, but with a gradient."""
        if planes.shape[1:] == shape:
            return planes
        resize = self.torch.nn.functional.interpolate
        return resize(planes[None], shape, mode="bilinear", antialias=True)[0]
