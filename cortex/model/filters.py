"""The S1 receptive fields.

With n orientations, the preferred bars lie at 0, 180 / n, ... degrees anticlockwise from the
horizontal. Every filter has zero mean and unit norm.
"""

import math
from dataclasses import dataclass

import numpy as np
import scipy
from jaxtyping import Float

Bank = Float[np.ndarray, "orientation size size"]


@dataclass(frozen=True)
class GaussianDerivatives:
    """The filters of Riesenhuber & Poggio (1999). Call it with a size.

    The published program turns one sampled filter by 45 degrees four times over, blurring it a
    little each time. Turning it analytically would move C2 by up to 0.025. A filter at any other
    angle is the last of those before it, turned once more in the same way.

    Attributes:
        n_orientations: How many evenly spaced orientations there are.
        phase: In degrees. 0 is the Gaussian's second derivative, which prefers a bar, and 90 is its
            first, which prefers an edge. Other phases mix those by their cosine and sine.
        width: The Gaussian's SD across the bar, as a share of the filter's size.
        aspect: That SD over the one along the bar.
    """

    n_orientations: int = 4
    phase: float = 0.0
    width: float = 0.25
    aspect: float = 1.0

    def __call__(self, size: int) -> Bank:
        half = math.ceil(size * math.sqrt(2)) // 2
        r, c = np.mgrid[-half : half + 1, -half : half + 1]
        across, along = np.array([r, self.aspect * c]) / (self.width * size)
        envelope, phase = np.exp(-(across**2 + along**2) / 2), math.radians(self.phase)
        bar, edge = (across**2 - 1) * envelope, across * envelope
        scale = np.linalg.norm(bar) / np.linalg.norm(edge)
        turns = [math.cos(phase) * bar + math.sin(phase) * scale * edge]
        for _ in range(4):
            turns.append(_turned(turns[-1], 45))
        angles = bar_angles(self.n_orientations)[1:]
        oblique = [_turned(turns[int(angle // 45)], angle % 45) for angle in angles]
        # The fourth turn gives 180 degrees, which for an edge is the opposite of 0.
        filters = np.array([turns[4][::-1, ::-1], *oblique])
        centre = slice(half - size // 2, half + size // 2 + 1)
        return _standardise(filters[:, centre, centre])


@dataclass(frozen=True)
class Gabors:
    """The filters of Serre et al. (2007), in a circular aperture. Call it with a size.

    Attributes:
        n_orientations: How many evenly spaced orientations there are.
        phase: Of the carrier, in degrees. 0 prefers a bar, and 90 an edge.
        width: The envelope's SD across the bar, in wavelengths.
        aspect: That SD over the one along the bar.
    """

    n_orientations: int = 4
    phase: float = 0.0
    width: float = 0.8
    aspect: float = 0.3

    def __call__(self, size: int) -> Bank:
        r, c = np.mgrid[:size, :size] - size // 2
        wavelength = 2 * size / (4 - 0.025 * (size - 7))
        angles = np.radians(bar_angles(self.n_orientations))[:, None, None]
        across, along = _rotated(r, c, angles) / wavelength
        envelope = np.exp(-(across**2 + (self.aspect * along) ** 2) / (2 * self.width**2))
        carrier = np.cos(2 * np.pi * across + math.radians(self.phase))
        return _standardise(envelope * carrier * (np.hypot(r, c) <= size / 2))


def bar_angles(n_orientations: int) -> Float[np.ndarray, " orientation"]:
    """The preferred bars, in degrees anticlockwise from the horizontal."""
    if n_orientations < 1:
        raise ValueError(f"n_orientations must be at least 1, not {n_orientations}.")
    return 180 * np.arange(n_orientations) / n_orientations


def _rotated(
    r: np.ndarray, c: np.ndarray, angle: np.ndarray | float
) -> Float[np.ndarray, "2 *axes"]:
    """The distances across and along a bar at this angle, in radians."""
    return np.array([r * np.cos(angle) + c * np.sin(angle), c * np.cos(angle) - r * np.sin(angle)])


def _turned(grid: Float[np.ndarray, "side side"], degrees: float) -> Float[np.ndarray, "side side"]:
    """By bilinear sampling, with zeros beyond the grid."""
    half = len(grid) // 2
    r, c = np.mgrid[-half : half + 1, -half : half + 1]
    source = _rotated(r, c, math.radians(degrees)) + half
    return scipy.ndimage.map_coordinates(grid, source, order=1, mode="grid-constant")


def _standardise(filters: Bank) -> Bank:
    filters = filters - filters.mean(axis=(1, 2), keepdims=True)
    return filters / np.linalg.norm(filters, axis=(1, 2), keepdims=True)
