"""A layer as a JAX function of one grey image, whichever framework computes it."""

import abc
from functools import partial
from typing import Any, ClassVar, Protocol

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float

from cortex.analysis.synthesis import USUAL_PACE, Pace, soft_c2
from cortex.batching import on_cpu
from cortex.model import HMAX

Image = Float[Array, "row col"]


class Differentiable(eqx.Module):
    """A layer's responses to an image, with their true gradient."""

    # Whether the responses are a list of maps, one for each scale, rather than one vector.
    in_bands: ClassVar[bool] = False
    # Whether the responses are positive and span decades, so that a search works on their logs.
    searched_in_logs: ClassVar[bool] = False
    pace: ClassVar[Pace] = USUAL_PACE

    @abc.abstractmethod
    def __call__(self, image: Image) -> Any: ...

    def for_search(self, image: Image) -> Any:
        """The same responses, with a gradient that also reaches units and windows that are off."""
        return self(image)


class C1Bands(Differentiable):
    """HMAX's C1."""

    in_bands: ClassVar[bool] = True

    model: HMAX

    def __call__(self, image: Image) -> Any:
        return self.model.c1(image)


class C2Vector(Differentiable):
    """HMAX's C2."""

    searched_in_logs: ClassVar[bool] = True

    model: HMAX

    def __call__(self, image: Image) -> Float[Array, " unit"]:
        return self.model(image)

    def for_search(self, image: Image) -> Float[Array, " unit"]:
        return soft_c2(self.model, image)


class Outside(Protocol):
    """A layer that another framework computes, for a batch of images at a time."""

    @property
    def width(self) -> int: ...

    def respond(self, images: Float[np.ndarray, "n row col"]) -> Float[np.ndarray, "n unit"]: ...

    def pull_back(
        self,
        images: Float[np.ndarray, "n row col"],
        weights: Float[np.ndarray, "n unit"],
        for_search: bool,
    ) -> Float[np.ndarray, "n row col"]: ...


class CalledBack(Differentiable):
    """A layer outside JAX. It works in `jit`, `vmap` and `grad`, but not in forward mode."""

    # A network that averages over space sees all of the noise, and has to undo all of it.
    pace: ClassVar[Pace] = Pace(rate=0.1, noise_sd=0.05)

    outside: Outside = eqx.field(static=True)

    def __call__(self, image: Image) -> Float[Array, " unit"]:
        return _cross(self.outside, False, jnp.asarray(image, jnp.float32))

    def for_search(self, image: Image) -> Float[Array, " unit"]:
        return _cross(self.outside, True, jnp.asarray(image, jnp.float32))


@partial(jax.custom_vjp, nondiff_argnums=(0, 1))
def _cross(outside: Outside, for_search: bool, image: Image) -> Float[Array, " unit"]:
    return _call_back(outside.respond, (outside.width,), image)


def _forward(outside: Outside, for_search: bool, image: Image) -> tuple[Array, Image]:
    # Only the image is kept, since JAX may run the backward pass many times or never.
    return _cross(outside, for_search, image), image


def _backward(outside: Outside, for_search: bool, image: Image, weights: Array) -> tuple[Image]:
    pull_back = partial(outside.pull_back, for_search=for_search)
    return (_call_back(pull_back, image.shape, image, weights),)


_cross.defvjp(_forward, _backward)


def _call_back(function: Any, shape: tuple[int, ...], *arrays: Array) -> Array:
    """Call a function of batches. The axes that any `vmap` adds become its one batch axis."""
    shapes = [array.shape for array in arrays]

    def on_host(*given: Any) -> np.ndarray:
        batches = [np.asarray(x).reshape(-1, *own) for x, own in zip(given, shapes, strict=True)]
        return function(*batches).reshape(*given[0].shape[: -len(shapes[0])], *shape)

    def in_place(_context: Any, output: Any, *given: Any) -> None:
        np.asarray(output)[...] = on_host(*given)

    result = jax.ShapeDtypeStruct(shape, jnp.float32)
    if on_cpu():
        from jax.experimental.buffer_callback import buffer_callback

        # pure_callback first has XLA's threads copy its arguments. It waits for ever if they are
        # all in such callbacks themselves, as they are when several images are in flight.
        return buffer_callback(in_place, result, vmap_method="broadcast_all")(*arrays)
    return jax.pure_callback(on_host, result, *arrays, vmap_method="broadcast_all")
