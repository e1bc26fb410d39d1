"""The terms and the works that reports mention, each written once."""

import re

# By the name that a report lists: the pattern that shows it is used, and what it means.
TERMS = {
    "HMAX": (
        r"(?<!cortex-)HMAX",
        "A model of the ventral visual pathway, from primary visual cortex to inferotemporal "
        "cortex. Its layers alternate between matching a pattern (S) and taking the maximum over "
        "positions and sizes (C).",
    ),
    "S1, C1, S2, C2": (
        r"\b[SC][12]\b",
        "The four layers of HMAX. S1 units respond to oriented bars, like simple cells, and C1 "
        "units tolerate small shifts of a bar, like complex cells. S2 units respond to "
        "arrangements of bars, and each C2 unit reports the best match to one arrangement "
        "anywhere in the image.",
    ),
    "S3, C3": (
        r"\b[SC]3\b",
        "Two layers above the features. An S3 unit is tuned to one stored image of a template. A "
        "C3 unit combines the S3 units of all the stored images of one template.",
    ),
    "Features": (
        r"\bfeatures\b",
        "The list of numbers that a model makes of an image. All later steps see only these.",
    ),
    "Template": (
        r"\btemplates?\b",
        "An object or a person that the model has stored, and that stands for its past experience.",
    ),
    "Tuned unit": (
        r"\btuned (units?|to)\b",
        "A model neuron that responds most to one stored image, and less the more an image's "
        "features differ from that one's.",
    ),
    "Afferents": (
        r"\bafferents?\b",
        "The features that a tuned unit takes as its input. More of them make it more selective.",
    ),
    "Sigma": (
        r"\bsigmas?\b",
        "The width of a unit's tuning. The smaller it is, the more selective the unit.",
    ),
    "Noise": (
        r"\bnoise SD\b",
        "Random variation that is added to each unit's response. Its SD is on the scale of the "
        "responses, on which a tuned unit's peak is 1.",
    ),
    "Pooling": (
        r"\bpool(ed|ing) over\b",
        "Combining the units tuned to several images of one template, such as its views, into one "
        "unit that responds to all of them.",
    ),
    "Morph": (
        r"\bmorph",
        "An object between two others. The 50% morph is halfway from one to the other.",
    ),
    "Inversion effect": (
        r"\binversion effects?\b",
        "Accuracy with upright images minus accuracy with the same images upside down. In people "
        "it is larger for faces than for most other objects.",
    ),
    "AUC": (
        r"\bAUC\b",
        "The area under the ROC curve: the chance that an image of the target is rated as more "
        "like the target than an image of something else is. Guessing gives 0.5, and 1 is perfect.",
    ),
    "d'": (
        r"\bd'(?!\w)",
        "How far apart two patterns of responses are, in standard deviations of their noise. At 0 "
        "they cannot be told apart, and at 1 an ideal observer picks the right one of two "
        "alternatives 76% of the time.",
    ),
    "The thesis": (
        r"\bthesis\b|Rosen,? \(?2003",
        "Rosen (2003), a study of face recognition in HMAX.",
    ),
    "95% interval": (
        r"95% interval",
        "The range of values that the data are compatible with. A difference is called clear only "
        "if its interval excludes zero. One that is not clear may still exist.",
    ),
}

# By the authors and the year, as a text cites them.
REFERENCES = {
    ("Golan et al.", 2020): "Golan, T., Raju, P. C., & Kriegeskorte, N. (2020). Controversial "
    "stimuli: Pitting neural networks against each other as models of human cognition. Proceedings "
    "of the National Academy of Sciences, 117, 29330-29337.",
    ("Kriegeskorte, Mur & Bandettini", 2008): "Kriegeskorte, N., Mur, M., & Bandettini, P. (2008). "
    "Representational similarity analysis: Connecting the branches of systems neuroscience. "
    "Frontiers in Systems Neuroscience, 2, 4.",
    ("Leibo et al.", 2011): "Leibo, J. Z., Mutch, J., & Poggio, T. (2011). How can cells in the "
    "anterior medial face patch be viewpoint invariant? Poster.",
    ("Leibo et al.", 2015): "Leibo, J. Z., Liao, Q., Anselmi, F., & Poggio, T. (2015). The "
    "invariance hypothesis implies domain-specific regions in visual cortex. PLoS Computational "
    "Biology, 11, e1004390.",
    ("Riesenhuber & Poggio", 1999): "Riesenhuber, M., & Poggio, T. (1999). Hierarchical models of "
    "object recognition in cortex. Nature Neuroscience, 2, 1019-1025.",
    ("Rosen", 2003): "Rosen, E. (2003). Face representation in cortex: Studies using a simple and "
    "not so special model. AI Technical Report 2003-010, Massachusetts Institute of Technology.",
    ("Serre et al.", 2007): "Serre, T., Wolf, L., Bileschi, S., Riesenhuber, M., & Poggio, T. "
    "(2007). Robust object recognition with cortex-like mechanisms. IEEE Transactions on Pattern "
    "Analysis and Machine Intelligence, 29, 411-426.",
    ("Sundararajan et al.", 2017): "Sundararajan, M., Taly, A., & Yan, Q. (2017). Axiomatic "
    "attribution for deep networks. Proceedings of the 34th International Conference on Machine "
    "Learning, 3319-3328.",
    ("Wightman", 2019): "Wightman, R. (2019). PyTorch Image Models. doi:10.5281/zenodo.4414861.",
}


def terms_in(text: str) -> dict[str, str]:
    """The meaning of each shared term that a text uses."""
    return {
        term: meaning
        for term, (pattern, meaning) in TERMS.items()
        if re.search(pattern, text, re.IGNORECASE)
    }


def references_in(text: str) -> list[str]:
    """The works that a text cites, as "Rosen (2003)" or as "(Rosen, 2003)"."""
    return [
        work
        for (authors, year), work in REFERENCES.items()
        if re.search(rf"{re.escape(authors)},? \(?{year}", text)
    ]
