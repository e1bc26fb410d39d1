"""The S1 receptive fields. Their preferred bars lie at 0, 45, 90 and 135 degrees, in that order."""

import math

import numpy as np
import scipy
from jaxtyping import Float


def gaussian_derivatives(size: int) -> Float[np.ndarray, "4 size size"]:
    """Second derivatives of a Gaussian (Riesenhuber & Poggio 1999), with zero mean and unit norm.

    The published program turns one sampled filter by 45 degrees four times over, blurring it a
    little each time. Turning it analytically would move C2 by up to 0.025.
    """
    half = math.ceil(size * math.sqrt(2)) // 2
    r, c = np.mgrid[-half : half + 1, -half : half + 1]
    sigma = size / 4
    grid = (r**2 / sigma**2 - 1) * np.exp(-(r**2 + c**2) / (2 * sigma**2))
    source = np.stack([r + c, c - r]) / math.sqrt(2) + half
    centre = slice(half - size // 2, half + size // 2 + 1)
    turns = []
    for _ in range(4):
        grid = scipy.ndimage.map_coordinates(grid, source, order=1, mode="grid-constant")
        turns.append(grid[centre, centre])
    return _standardise(np.roll(turns, 1, axis=0))


def gabors(size: int) -> Float[np.ndarray, "4 size size"]:
    """Gabor filters in a circular aperture (Serre et al. 2007), with zero mean and unit norm."""
    r, c = np.mgrid[:size, :size] - size // 2
    wavelength = 2 * size / (4 - 0.025 * (size - 7))
    sigma, aspect = 0.8 * wavelength, 0.3
    angle = np.radians([90, -45, 0, 45])[:, None, None]
    u, v = c * np.cos(angle) - r * np.sin(angle), c * np.sin(angle) + r * np.cos(angle)
    envelope = np.exp(-(u**2 + (aspect * v) ** 2) / (2 * sigma**2)) * (np.hypot(r, c) <= size / 2)
    return _standardise(envelope * np.cos(2 * np.pi * u / wavelength))


def _standardise(filters: Float[np.ndarray, "4 size size"]) -> Float[np.ndarray, "4 size size"]:
    filters = filters - filters.mean(axis=(1, 2), keepdims=True)
    return filters / np.linalg.norm(filters, axis=(1, 2), keepdims=True)
