"""Bring an object's mean grey, and its contrast, to fixed targets."""

import numpy as np
from jaxtyping import Float

from cortex.errors import UserError
from cortex.stimuli.files.image_formats import LUMA

# Rounding to 8 bits moves a mean or an SD by at most half a grey level more.
TOLERANCE = 0.1 / 255
MIN_SD = 1e-4  # below this there is only rounding error to amplify
MAX_STEPS = 50

Pixels = Float[np.ndarray, "channel pixel"]


class UnreachableMatch(UserError):
    """An image that no change of brightness and contrast brings to the targets."""

    def __init__(self, reason: str) -> None:
        super().__init__(f"Cannot match an image: {reason}.")
        self.reason = reason


def matched(
    greys: Pixels,
    opacity: Float[np.ndarray, " pixel"],
    background: float,
    mean: float,
    sd: float | None,
) -> Pixels:
    """`gain * greys + offset`, such that the finished picture has this mean and SD.

    The finished picture is those values, clipped and laid on the background with this `opacity`,
    which also weights its mean and SD. Without an `sd` the gain is 1. Each step solves exactly for
    the pixels that the last step left unclipped, so one is enough if none clips.
    """
    if not (area := opacity.sum()):
        raise UnreachableMatch("the object is outside the frame")
    weights = opacity / area
    behind = (1 - opacity) * background - mean
    # The picture's departure from `mean` is gain * terms[0] + offset * terms[1] + terms[2].
    terms = np.stack([opacity * _luma(greys), opacity, behind])
    for _ in range(MAX_STEPS):
        if not (solution := _solve(terms, weights, sd)):
            break
        values = solution[0] * greys + solution[1]
        clipped = values.clip(0, 1)
        error = opacity * _luma(clipped) + behind
        bias = weights @ error
        spread = np.sqrt(max((weights * error) @ error - bias**2, 0))
        if abs(bias) < TOLERANCE and (sd is None or abs(spread - sd) < TOLERANCE):
            return values
        free = values == clipped
        terms = opacity * np.stack([_luma(part) for part in (free * greys, free, ~free * clipped)])
        terms[2] += behind
    target = f"match_mean={mean:g}" + ("" if sd is None else f" with match_sd={sd:g}")
    raise UnreachableMatch(
        f"it cannot reach {target}, because it is blank, too much of it clips, or its edge differs "
        f"too much from the background of {background:g}; bring the background and match_mean "
        "nearer to 0.5, or change match_sd"
    )


def _solve(
    terms: Float[np.ndarray, "3 pixel"], weights: Float[np.ndarray, " pixel"], sd: float | None
) -> tuple[float, float] | None:
    """The gain and offset that give the terms' sum a mean of 0 and this SD, if any do."""
    by_gain, by_offset, fixed = (terms @ weights).tolist()
    if by_offset <= 0:
        return None
    gain = 1.0
    if sd is not None:
        # With the offset that keeps the mean at 0, the variance is a quadratic in the gain.
        scaled = terms[0] - by_gain / by_offset * terms[1]
        rest = terms[2] - fixed / by_offset * terms[1]
        weighted = weights * scaled
        a, b, c = map(float, (weighted @ scaled, weighted @ rest, (weights * rest) @ rest - sd**2))
        if a < MIN_SD**2 or b**2 < a * c or (gain := ((b**2 - a * c) ** 0.5 - b) / a) <= 0:
            return None
    return gain, -(fixed + gain * by_gain) / by_offset


def _luma(pixels: np.ndarray) -> Float[np.ndarray, " pixel"]:
    return pixels[0] if len(pixels) == 1 else LUMA @ pixels
