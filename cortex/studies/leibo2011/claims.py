"""What the poster claims, and the stimuli, features and pooling that it had for each."""

from cortex.encoders import Natural
from cortex.stats.verdicts import Claim
from cortex.stimuli import Faces, Pyramids, Spikes

CLASSES = Faces | Spikes | Pyramids
ANY_POOLING = ("none", "viewpoint", "illumination")
ON_FACES, ON_EACH_CLASS = (Faces, Natural, ANY_POOLING), (CLASSES, Natural, ANY_POOLING)

CLAIMS = {
    "P1": Claim(
        "Moving an object rearranges the S2 pattern and leaves the C2 pattern alone (Leibo et al. "
        "2011).",
        *ON_EACH_CLASS,
    ),
    "P2": Claim(
        "Without any pooling over views, C2 recognises turned faces that have skin colour and "
        "hair. Both cues help, and hair a good deal (Leibo et al. 2011).",
        *ON_FACES,
    ),
    "P3": Claim(
        "Units pooled over the views of one class help to recognise that class and no other (Leibo "
        "et al. 2011).",
        *(CLASSES, Natural, ("viewpoint",)),
    ),
    "P4": Claim(
        "Pooling over views does nothing for lighting, nor pooling over lamps for viewpoint (Leibo "
        "et al. 2011).",
        *ON_FACES,
    ),
    "P5": Claim(
        "Objects are hard to tell apart from behind, or under a very high or low lamp (Leibo et "
        "al. 2011).",
        *ON_EACH_CLASS,
    ),
}
