"""What the thesis claims, and the stimuli, features and pooling that it had for each."""

from cortex.encoders import Hardwired, Learned
from cortex.stats.verdicts import Claim
from cortex.stimuli import Cars, Faces

USUAL = Faces, Hardwired, ("none",)
POOLED = Faces, Hardwired, ("viewpoint",)

CLAIMS = {
    "T1": Claim(
        "Morphing away from a unit's own object silences it sooner in an expert than in a novice, "
        "and inversion flattens that fall for the expert's unit alone (Rosen 2003, Figure 3.2).",
        *USUAL,
    ),
    "T2": Claim(
        "Four named settings bring the fMRI fraction to between 15 and 25% (Rosen 2003, Figure "
        "3.3).",
        *USUAL,
    ),
    "T3": Claim(
        "The face expert has a large inversion effect (Rosen 2003, Figure 3.4).",
        *USUAL,
    ),
    "T4": Claim(
        "The face novice recognises faces with almost no inversion effect (Rosen 2003, Figure "
        "3.5).",
        *USUAL,
    ),
    "T5": Claim(
        "More afferents or more noise hurt, storing or reading more units helps, and the best "
        "sigma is an intermediate one (Rosen 2003, Figures 3.4 and 3.5).",
        *USUAL,
    ),
    "T6": Claim(
        "It takes more than one change, of noise or anything else, to make a novice of the expert "
        "or an expert of the novice (Rosen 2003, section 3.1.4).",
        *USUAL,
    ),
    "T7": Claim(
        "On upright objects the expert can be bettered by widening its sigma, but not through its "
        "noise or its numbers of units (Rosen 2003, Figure 3.6).",
        *USUAL,
    ),
    "T8": Claim(
        "Among observers that are equally good upright, the inversion effect grows with afferents, "
        "shrinks with sigma, and ignores the rest (Rosen 2003, Figures 3.7 to 3.10).",
        *USUAL,
    ),
    "T9": Claim(
        "With cars too, an expert has a large inversion effect and a novice almost none (Rosen "
        "2003, section 3.1.6).",
        *(Cars, Hardwired, ("none",)),
    ),
    "T10": Claim(
        "The trends of T5 recur when S2 is learned instead of hardwired (Rosen 2003, section "
        "3.1.7).",
        *(Faces, Learned, ("none",)),
    ),
    "T11": Claim(
        "Pooling over views improves the recognition of turned objects (Rosen 2003, Figure 4.3).",
        *POOLED,
    ),
    "T12": Claim(
        "Upside down, recognition across views is much poorer, though pooling still helps (Rosen "
        "2003, Figure 4.4).",
        *POOLED,
    ),
}
