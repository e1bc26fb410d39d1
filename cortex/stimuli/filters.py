"""Gaussian filters of spatial frequency."""

import numpy as np
import scipy
from jaxtyping import Float

from cortex.stimuli.files.image_files import Grey

Planes = Float[np.ndarray, "*channel row col"]

FAINTEST = 1e-4  # a blurred opacity below this is rounding error


def low_pass(planes: Planes, cutoff: float) -> Planes:
    """Multiply the amplitude at f cycles per shorter side by 2^-(f / cutoff)^2.

    The picture is taken to continue as its mirror image, so that opposite edges do not mix.
    """
    shape, axes = planes.shape[-2:], (-2, -1)
    down, across = (np.arange(n, dtype=np.float32) * min(shape) / (2 * n) for n in shape)
    gain = np.exp2(-(down[:, None] ** 2 + across**2) / cutoff**2)
    return scipy.fft.idctn(gain * scipy.fft.dctn(planes, axes=axes), axes=axes)


def low_pass_within(planes: Planes, opacity: Grey, cutoff: float) -> Planes:
    """As `low_pass`, but each pixel counts by its opacity, so that nothing hidden leaks in."""
    total = np.maximum(low_pass(opacity, cutoff), FAINTEST)
    return (low_pass(opacity * planes, cutoff) / total).clip(planes.min(), planes.max())
