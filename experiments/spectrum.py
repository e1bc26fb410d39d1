"""A model of your own, for `features=function features.target=experiments.spectrum.amplitudes`."""

import numpy as np


def amplitudes(images: np.ndarray) -> np.ndarray:
    """The Fourier amplitudes up to 8 cycles per image. Inverting an image changes none of them."""
    spectra = np.abs(np.fft.rfft2(images, norm="forward"))
    return spectra[:, np.r_[-8:9], :9].reshape(len(images), -1)
