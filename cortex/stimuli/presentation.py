"""What is done to a picture before it is shown: the display, then the match, then the mask."""

from collections.abc import Mapping
from typing import Any, ClassVar, Literal, NamedTuple, Self, get_args

import numpy as np
from pydantic import Field, model_validator

from cortex.stimuli.files.image_files import Grey, Picture
from cortex.stimuli.filters import FAINTEST, Planes, low_pass, low_pass_within
from cortex.stimuli.matching import matched
from cortex.stimuli.stimulus import Stimulus
from cortex.tallies import tally

GeneralDisplay = Literal["none", "negated", "low_pass", "high_pass"]
FaceDisplay = Literal[
    "thatcher", "composite", "misaligned", "part", "spacing", "scrambled", "outline"
]
FACE_DISPLAYS = get_args(FaceDisplay)
COMPOSITES = ("composite", "misaligned")
MID_GREY = 0.5
CLIPPING = "Greys were clipped in {images} images made, in up to {largest} of the object or mask."
OUTLINE = (
    "The outline shows inside the oval in {images} images made, as it does once a head is turned: "
    "up to {largest} of the oval is background."
)


def framing_of(stimulus: object) -> tuple[str, ...]:
    """The settings whose defaults a stimulus's mask or display chooses, before any experiment's."""
    given = stimulus.given() if isinstance(stimulus, Stimulus) else stimulus
    if not isinstance(given, Mapping):
        return ()
    if given.get("mask") == "oval":
        return "background", "scale"
    return ("background",) if given.get("display") == "high_pass" else ()


class Shown(NamedTuple):
    """A finished picture. `clipped` is a share of the object, and `unfilled` of the oval."""

    image: Picture
    clipped: float = 0.0
    unfilled: float = 0.0

    def tallied(self) -> Self:
        """The same, once it is counted toward the run's summary."""
        tally(CLIPPING, self.clipped)
        tally(OUTLINE, self.unfilled)
        return self


class Presented(Stimulus):
    """A stimulus that can be shown in one of the classic displays, matched and masked.

    Attributes:
        display: What is done to the picture. Those of `FACE_DISPLAYS` need `Faces`.
        display_cutoff: Where `low_pass` and `high_pass` halve the amplitude, in cycles per image.
        match: Give every image the mean `match_mean` (`luminance`), or that and the standard
            deviation `match_sd` (`contrast`), within the mask or else the object.
        match_mean: The mean grey that matching gives, from 0 to 1.
        match_sd: The standard deviation that `match=contrast` gives, on the same scale.
        mask: `oval` shows only what is inside one soft-edged oval, by default on mid-grey.
        mask_size: Multiplies the oval's width and height.
    """

    may_be_faces: ClassVar[bool] = False
    has_landmarks: ClassVar[bool] = False

    display: Literal[GeneralDisplay, FaceDisplay] = "none"
    display_cutoff: float = Field(16.0, ge=0.5, le=2048)
    match: Literal["none", "luminance", "contrast"] = "none"
    match_mean: float = Field(MID_GREY, gt=0, lt=1)
    match_sd: float = Field(0.1, ge=0.005, le=0.5)
    mask: Literal["none", "oval"] = "none"
    mask_size: float = Field(1.0, ge=0.2, le=2)

    @classmethod
    def completed(cls, given: dict[str, Any]) -> dict[str, Any]:
        given = super().completed(given)
        if "background" in framing_of(given) and given.get("background") is None:
            given["background"] = MID_GREY
        return given

    @model_validator(mode="after")
    def _can_be_shown(self) -> Self:
        name, size = type(self).__name__, getattr(self, "size", None)
        if self.mask != "none" and not self.may_be_faces:
            raise ValueError(
                f"the oval hides the outline of a face, and {name} has no face. Drop the mask, or "
                "use stimulus=faces, meshes or folder"
            )
        if self.display in FACE_DISPLAYS and not self.has_landmarks:
            raise ValueError(
                f"display={self.display} must know where the eyes, nose and mouth are, which "
                f"{name} does not. Use stimulus=faces, or negated, low_pass or high_pass"
            )
        if self.display == "outline" and self.mask != "none":
            raise ValueError("the oval hides all that display=outline shows, so drop one of them")
        if self.display in ("low_pass", "high_pass") and size and self.display_cutoff > size / 2:
            raise ValueError(
                f"{size} pixels hold at most {size / 2:g} cycles, so lower display_cutoff"
            )
        most = (self.match_mean * (1 - self.match_mean)) ** 0.5
        if self.match == "contrast" and self.match_sd >= most:
            raise ValueError(
                f"even pure black and white have an SD of only {most:.3g} at a mean of "
                f"{self.match_mean:g}, so lower match_sd"
            )
        return self

    @property
    def is_plain(self) -> bool:
        """Whether pictures are shown just as they are rendered or read."""
        return self.display == self.match == self.mask == "none"

    def present(
        self, picture: Picture, opacity: Grey, background: float, is_cut_out: bool
    ) -> Shown:
        """Filter or negate an object's own greys, match them, and lay them on the background.

        `opacity` is the object's coverage times any mask. If `is_cut_out`, its edge is the
        object's own outline, and is filtered too.
        """
        planes = np.moveaxis(np.atleast_3d(picture), -1, 0)
        planes, opacity = self._filtered(planes, opacity, background, is_cut_out)
        inside = opacity > 0
        greys, weights = np.stack([plane[inside] for plane in planes]), opacity[inside]
        if self.match != "none":
            sd = self.match_sd if self.match == "contrast" else None
            greys = matched(greys, weights, background, self.match_mean, sd)
        kept = greys.clip(0, 1)
        # An overshoot that is only rounding error loses nothing.
        lost = weights[(np.abs(greys - kept) > 1e-5).any(axis=0)].sum()
        shown = np.full(planes.shape, background, np.float32)
        for plane, values in zip(shown, background + weights * (kept - background), strict=True):
            plane[inside] = values
        image = np.moveaxis(shown, 0, -1).reshape(picture.shape)
        return Shown(image, float(lost and lost / weights.sum()))

    def _filtered(
        self, planes: Planes, opacity: Grey, background: float, is_cut_out: bool
    ) -> tuple[Planes, Grey]:
        if self.display == "negated":
            return 1 - planes, opacity
        if self.display not in ("low_pass", "high_pass"):
            return planes, opacity
        if self.display == "high_pass" and is_cut_out:
            # An outline's halo reaches into the background, so the whole frame is the picture.
            planes, opacity = background + opacity * (planes - background), np.ones_like(opacity)
        blurred = low_pass_within(planes, opacity, self.display_cutoff)
        if self.display == "high_pass":
            return background + planes - blurred, opacity
        if is_cut_out:
            opacity = low_pass(opacity, self.display_cutoff)
            opacity = np.where(opacity < FAINTEST, 0, opacity.clip(max=1))
        return blurred, opacity
