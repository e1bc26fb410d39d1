"""What the reports of the tools ask, answer and give as their methods."""

from typing import TYPE_CHECKING

import numpy as np
import xarray as xr

from cortex.stats.estimates import plain
from cortex.stimuli import ObjectClass
from cortex.store.explanation import Explanation, TrialPicture
from cortex.store.features import widths
from cortex.studies.parts.words.explaining import counted, explained, levels, listing
from cortex.studies.parts.words.model_words import feature_methods, layer_words, model_name
from cortex.studies.parts.words.observer_words import choice_row
from cortex.studies.parts.words.stimulus_words import noun, stimulus_methods

if TYPE_CHECKING:
    from cortex.studies.tools.extract import Extract
    from cortex.studies.tools.rsa import Rsa
    from cortex.studies.tools.stimuli import Stimuli

METRICS = {
    "correlation": "one minus the Pearson correlation between their responses",
    "euclidean": "the squared Euclidean distance between their responses, over the number of units",
}


def extract(study: "Extract", results: xr.Dataset) -> Explanation:
    """What was encoded, and where it is."""
    n, skipped = results.sizes["image"], results.sizes["skipped_file"]
    sizes = listing(f"{name} ({width:,})" for name, width in widths(study.layout).items())
    shard = f"This is only shard {study.shard} of {study.n_shards}, counted from 0."
    exports = f" They are also exported as {listing(sorted(study.formats))}."
    return explained(
        study,
        results,
        question=f"How does {model_name(study.features)} respond to each of these images?",
        answer=[
            shard * (study.shard is not None),
            f"The file results.nc holds the responses to {counted(n, 'image')}, with this many "
            "values for each image: "
            f"{sizes}.{exports * bool(study.formats and study.shard is None)}",
            f"{counted(skipped, 'image')} could not be used; a table below says why."
            * bool(skipped),
        ],
        methods=[
            stimulus_methods(study.stimulus),
            feature_methods(study.features, study.stimulus),
            f"We saved the responses of {listing(map(layer_words, study.layers))} to "
            f"{counted(n, 'image')}.",
        ],
        trial=_first_examples(
            results,
            "Each image goes through the model alone. There is no task.",
            "What the model saw",
        ),
        figure=results.attrs["top"],
    )


def rsa(study: "Rsa", results: xr.Dataset) -> Explanation:
    """Whether each layer puts the images of one identity nearer together than those of two."""
    table, n = study.table(results), results.sizes["image"]
    if {"same_identity", "other_identity"} <= set(table):
        ratio = (table["same_identity"] / table["other_identity"]).dropna()
        nearer = [layer_words(layer) for layer in ratio.index[ratio.round(2) < 1]]
        answer = [
            "In no layer do two images of one identity lie nearer together, "
            "on average, than images of two identities."
            if not nearer
            else f"In {listing(nearer)}, two images of one identity lie nearer together, on "
            "average, than images of two identities.",
            "The distance within an identity, as a share of that between identities, is "
            f"{listing(f'{share:.2f} in {layer_words(layer)}' for layer, share in ratio.items())}."
            * bool(len(ratio)),
        ]
    else:
        means = (f"{plain(mean)} in {layer_words(layer)}" for layer, mean in table["mean"].items())
        answer = [
            f"The mean dissimilarity is {listing(means)}.",
            "The labels give no comparison of pairs within an identity with pairs between "
            "identities.",
        ]
    shown = (
        f"We showed {counted(study.n_objects, noun(study.stimulus))} at turns of "
        f"{levels(study.views, ' degrees')}."
    )
    return explained(
        study,
        results,
        question=f"Which of these images are alike for {model_name(study.features)}, and how does "
        "that change from layer to layer?",
        answer=[*answer, f"These numbers describe these {n:,} images, and have no intervals."],
        methods=[
            stimulus_methods(study.stimulus),
            shown * isinstance(study.stimulus, ObjectClass),
            feature_methods(study.features, study.stimulus),
            f"For {listing(map(layer_words, study.layers))}, we computed a representational "
            f"dissimilarity matrix (Kriegeskorte, Mur & Bandettini, 2008) of the {n:,} images. The "
            f"dissimilarity of two images was {METRICS[study.metric]}.",
        ],
        terms={
            "Dissimilarity matrix (RDM)": "A table of how differently a layer responds to every "
            "two images. Layers, models and brains can be compared by these, though their units "
            "differ."
        },
        trial=_first_examples(
            results,
            "The responses to two images give one cell of each matrix.",
            "One comparison",
            2,
        ),
        figure="rdms",
    )


def stimuli(study: "Stimuli", results: xr.Dataset) -> Explanation:
    """What was drawn, and how far the images differ in their mean grey."""
    one, n = noun(study.stimulus), results.sizes["path"]
    n_identities, grey = len(np.unique(results["source"])), results["mean_grey"].values
    n_morphs = results.sizes["object"] - n_identities
    made = listing([counted(n_identities, one), *[counted(n_morphs, "morph")] * bool(n_morphs)])
    morphs = (
        f"Each {one} was morphed with up to {counted(study.n_partners, 'other')}, at shares of "
        f"{levels(study.morphs)}."
    )
    trials = (
        f"On each trial of a shuffled two-alternative list, a studied {one} was to be told from "
        f"one of its morphs, with the keys {study.keys[0]} (left) and {study.keys[1]} (right). The "
        f"list had {counted(study.n_repeats, 'block')}, each with every trial's target once on "
        "either side."
    )
    return explained(
        study,
        results,
        question="Which images did this run make, to show to people or to another model?",
        answer=[
            f"The folder stimuli holds {counted(n, 'image')} of {made}, which its manifest.csv "
            "lists." + " Its trials.csv lists two-alternative trials made of them." * study.trials,
            f"Their mean grey runs from {grey.min():.0f} to {grey.max():.0f} out of 255, "
            "background included.",
        ],
        methods=[
            stimulus_methods(study.stimulus),
            f"The {one}s were the mesh files themselves." * study.originals,
            morphs * bool(n_morphs),
            f"We drew {made} at turns of {levels(study.views, ' degrees')}, under "
            f"lamp elevations of {levels(study.lamps)} and azimuths of "
            f"{levels(study.azimuths, ' degrees')}, {listing(study.orientations)}. Images were "
            "saved as 8-bit PNG files.",
            trials * study.trials,
        ],
        terms={"Manifest": "A table with a row for each image file, which says what it shows."},
        trial=_listed_trial(study) if study.trials else None,
        figure="contact_sheet",
    )


def _first_examples(
    results: xr.Dataset, caption: str, heading: str, n: int = 3
) -> TrialPicture | None:
    row = list(zip(results["example"].values[:n], results["examples"].values[:n], strict=True))
    return TrialPicture(caption, {"": row}, heading) if row else None


def _listed_trial(study: "Stimuli") -> TrialPicture:
    target, distractor = study.first_pair()
    row = choice_row(target, target, distractor)
    caption = "A person studies one image, and must then pick it from two. The other is its morph."
    return TrialPicture(caption, {"": row})
