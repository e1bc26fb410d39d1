"""Dictionaries whose C2 units change places when the image is reflected left to right."""

from typing import NamedTuple

import equinox as eqx
import numpy as np
from jaxtyping import ArrayLike, Float, Int

from cortex.errors import UserError
from cortex.model.hmax import HMAX
from cortex.model.patches import PatchS2

# The 1999 filters are blurred unequally, so that their mirror images are only about this alike.
MIN_MIRROR_CORRELATION = 0.9


class MirrorClosure(NamedTuple):
    """A model, and two equally large sets of its C2 units.

    `closed` holds the mirror image of each of its features, and `twins` lists those in the same
    order. `control` has no mirror images; it is None where all the model's features have one.
    """

    model: HMAX
    closed: Int[np.ndarray, " unit"]
    twins: Int[np.ndarray, " unit"]
    control: Int[np.ndarray, " unit"] | None


def mirror_patches(
    patches: Float[ArrayLike, "patch orientation k k"],
) -> Float[np.ndarray, "patch orientation k k"]:
    """The patches that a reflected image would have given."""
    return np.asarray(patches)[:, -np.arange(np.shape(patches)[1]), :, ::-1]


def mirror_closure(model: HMAX) -> MirrorClosure:
    """Half of each size's patches, joined by their mirror images or, as control, the other half.

    One model holds all three parts, so an image is encoded once for both sets.
    """
    # A bar at any angle becomes one at minus that angle.
    bank, opposite = model.s1.bank, -np.arange(model.s1.n_orientations)
    alike = np.abs(np.sum(bank[..., ::-1] * bank[:, opposite], axis=(2, 3)))
    if np.any(alike < MIN_MIRROR_CORRELATION * np.sum(bank**2, axis=(2, 3))):
        raise UserError(
            "These S1 filters lack their mirror images, so no dictionary is closed under "
            "reflection. Use a phase of 0 or 90, and lesion opposite obliques together."
        )
    if not isinstance(model.s2, PatchS2):
        units = np.arange(model.s2.n_units)
        # One axis per corner of the square; reflection swaps its left and right corners.
        twins = units.reshape([len(opposite)] * 4)[np.ix_(*[opposite] * 4)]
        return MirrorClosure(model, units, twins.transpose(1, 0, 3, 2).ravel(), None)

    groups, parts, start = [], [], 0
    for patches in map(np.asarray, model.s2.patches):
        if half := len(patches) // 2:
            groups.append(np.concatenate([patches[: 2 * half], mirror_patches(patches[:half])]))
            parts.append(start + np.arange(3 * half).reshape(3, half))
            start += 3 * half
    if not groups:
        raise UserError(
            "A mirror-closed dictionary needs two patches of one size. Raise features.n_patches."
        )
    first, second, mirrored = np.hstack(parts)
    return MirrorClosure(
        eqx.tree_at(lambda m: m.s2, model, PatchS2(groups, model.s2.kind)),
        closed=np.r_[first, mirrored],
        twins=np.r_[mirrored, first],
        control=np.r_[first, second],
    )
