"""What `--help` says: the experiments by family, and the options of the other groups."""

import textwrap
from collections.abc import Mapping, Sequence

WIDTH = 100
FAMILIES = {
    "Rosen (2003): the inversion effect as expertise": {
        "inversion": "Is recognition worse upside down, and for whom?",
        "expertise_grid": "Which of an observer's parameters decide that?",
        "fmri": "Are the units more active for upright faces?",
        "rotation": "Does pooling over views help with turned faces?",
    },
    "Leibo, Mutch & Poggio (2011): invariance": {
        "invariance": "Which layer recognises an object across views or lighting?",
        "class_specificity": "Do one class's templates help with another class?",
        "transform_specificity": "Does pooling over views help with lighting, and the reverse?",
        "nonshape_cues": "How much do skin tone and hair help across views?",
    },
    "Checks of both papers": {
        "replicate": "Which of their claims hold?",
        "robustness": "Do the claims depend on how the faces are drawn?",
        "calibrate": "Which stimuli behave most like Rosen's?",
        "noise_readings": "What could Rosen's noise have been?",
    },
    "More on faces": {
        "inversion_cues": "Does the face or the outline carry the inversion effect?",
        "holistic": "Are there composite, part-whole, spacing and Thatcher effects?",
        "training": "Does the inversion effect grow with learning?",
        "face_patches": "Are the layers tuned like the macaque's face patches?",
    },
    "Models against data and each other": {
        "score": "How well does a model match data from brains or people?",
        "compare": "How do several models fare on the same measures?",
        "fit": "Which observer answers as each of your subjects did?",
    },
    "What a layer sees": {
        "metamers": "Which images does a layer mistake for a face?",
        "preferred": "Which images drive a unit most?",
        "attribution": "Which pixels decide a trial?",
        "fisher": "How small a change can a layer signal?",
        "controversial": "Which pairs of faces divide two observers?",
    },
    "Tools": {
        "extract": "Save the features of your own images.",
        "rsa": "Compute a dissimilarity matrix for each layer.",
        "stimuli": "Save stimuli as image files, to show to people.",
    },
}


def overview(options: Mapping[str, Sequence[str]]) -> str:
    """From the options of each config group. A user's own experiments come last."""
    experiments = options.get("experiment", ())
    known = {name for family in FAMILIES.values() for name in family}
    families = FAMILIES | {"Others": {name: "" for name in experiments if name not in known}}
    column, parts = max(map(len, known)) + 2, []
    for title, family in families.items():
        if rows := [
            f"  {n:{column}}{line}".rstrip() for n, line in family.items() if n in experiments
        ]:
            parts.append("\n".join([title, *rows]))
    groups = (
        textwrap.fill(
            f"  {f'{group}=':{column}}{', '.join(names)}",
            WIDTH,
            subsequent_indent=" " * (column + 2),
        )
        for group, names in options.items()
        if group != "experiment" and names
    )
    return "\n\n".join([*parts, "\n".join(["Groups and their options", *groups])])
