"""The sentences of a report that describe the features and the units, from their settings."""

import re
from pathlib import Path
from typing import Any

from cortex.encoders import (
    Encoder,
    Features,
    Function,
    Hardwired,
    HMAXEncoder,
    Learned,
    Natural,
    Pixels,
    Timm,
)
from cortex.encoders.hmax_features import ClassPatches, PatchFeatures, SampledPatches
from cortex.encoders.hmax_variant import HMAXFeatures
from cortex.encoders.network import AUTO_UNITS, PIXELS, POOLED
from cortex.stimuli import Stimulus
from cortex.stimuli.stimulus import Photographs
from cortex.studies.parts.pooling import Pooling
from cortex.studies.parts.words.explaining import counted, levels, listing, sentences
from cortex.studies.parts.words.stimulus_words import own_settings

BORDERS = {
    "zero": "Images were continued with black beyond their frame.",
    "inside": "S1 filters that reached beyond an image's frame were left out.",
    "either": "Images on black were continued with black beyond their frame. For the others, S1 "
    "filters that reached beyond the frame were left out.",
}
# Each of `HMAXFeatures.changes`, to follow "ours had".
CHANGES = {
    "n_orientations": "{} filter orientations",
    "phase": "a filter phase of {} degrees",
    "filter_width": "a filter width of {}",
    "filter_aspect": "a filter aspect ratio of {}",
    "bands": "bands of the filter sizes {} pixels",
    "pools": "C1 pooling windows of {} pixels",
    "c1_pool": "a {} in place of the maximum at C1",
    "c1_sharpness": "a softmax sharpness of {} at C1",
    "c2_pool": "a {} in place of the maximum at C2",
    "c2_sharpness": "a softmax sharpness of {} at C2",
    "lesion_bands": "a lesion of band {} (counted from 0, the finest)",
    "lesion_orientations": "a lesion of orientation {} (counted from 0, the horizontal)",
}
FILTERS = {"gabors": "Gabor filters", "gaussian_derivatives": "Gaussian-derivative filters"}
SQUARED = {"pad": "padded", "crop": "cropped", "stretch": "stretched"}
RULES = {
    "max": "the maximum of their responses",
    "least_squares": "a weighted sum of their responses, fitted by least squares to give 1 for "
    "each stored image",
    "pca": "the sum of the squared projections of their responses on {} principal components of "
    "their responses to the stored images",
}


def model_name(features: Features) -> str:
    """The features as the subject of a sentence, such as "the HMAX model"."""
    if isinstance(features, HMAXFeatures) and not features.changes():
        return "the HMAX model"
    if isinstance(features, HMAXFeatures | HMAXEncoder):
        return "a variant of the HMAX model"
    if isinstance(features, Timm):
        return f"the {'untrained ' * (features.weights == 'random')}network {features.name}"
    if isinstance(features, Pixels):
        return "a model that sees only pixels"
    if isinstance(features, Function):
        return f"the model {_function_name(features)}"
    return f"the model {type(features).__name__}"


def feature_methods(
    features: Features, stimulus: Stimulus, *others: Stimulus, learned_from: str = "the stimuli"
) -> str:
    """How images of this stimulus, and of any `others` with encoders of their own, were encoded."""
    if isinstance(features, HMAXFeatures):
        first, *different = {features.borders_for(one) for one in (stimulus, *others)}
        borders = BORDERS["either" if different else first]
        return sentences(_hmax(features, learned_from), _variant(features), borders)
    if isinstance(features, HMAXEncoder):
        return (
            "Images were encoded by a custom HMAX model (after Riesenhuber & Poggio, 1999) with "
            f"{counted(len(features.model.bands), 'scale band')}, whose "
            f"{counted(features.model.s2.n_units, 'C2 unit')} were the features."
        )
    colour = "colour" if isinstance(features, Encoder) and features.takes_colour else "grey"
    if isinstance(features, Timm):
        return _network(features, colour if isinstance(stimulus, Photographs) else "grey")
    if isinstance(features, Pixels):
        size = f"resized to a shorter side of {features.size} pixels" if features.size else "itself"
        return f"The features were the {colour} values of each image {size}."
    if isinstance(features, Function):
        return f"The features were the output of {_function_name(features)} for {colour} images."
    name = f"{type(features).__name__}{own_settings(features, Features)}"
    return f"The features were the layer {features.output} of the encoder {name}."


def pooling_methods(pooling: Pooling, stored: str) -> str:
    """How each template's units were combined. `stored` completes "Each template was stored"."""
    if pooling.over == "none":
        return ""
    components = f"the first {pooling.n_components}" if pooling.n_components else "all"
    ridge = f" (ridge {pooling.ridge:g})" if pooling.ridge else ""
    return (
        f"Each template was stored {stored}, with a unit tuned to each image. These units were "
        f"pooled over {pooling.over} into one per template, by taking "
        f"{RULES[pooling.rule].format(components)}{ridge}."
    )


def stored_at(study: Any, over: str) -> str:
    """The images that an `ObjectStudy` has of each object under a transformation."""
    if over == "viewpoint":
        return f"at turns of {levels(study.views, ' degrees')}"
    if over == "illumination":
        return f"under lamp elevations of {levels(study.lamps, ' degrees')}"
    if over == "none":
        return "in the standard image alone"
    names = [name for name in study.expressions or study.stimulus.expressions if name != "neutral"]
    return (
        f"with a neutral face and with the expressions {listing(names)}, at strengths of "
        f"{levels(study.expression_strengths)}"
    )


def _function_name(features: Function) -> str:
    return getattr(features.target, "__name__", type(features.target).__name__)


def layer_words(layer: str) -> str:
    """A layer as a sentence names it."""
    names = {
        "tuned": "the tuned units",
        "pooled": "the pooled layer",
        "features": "the features",
        PIXELS: "the pixels",
    }
    return names.get(layer, layer.upper() if re.fullmatch(r"[sc]\d", layer) else f"'{layer}'")


def stage_methods(network: Timm) -> str:
    """How the layers below a network's pooled output became vectors."""
    if network.tokens == "class":
        return "Each of its blocks was read at the class token."
    grid = _grid(network)
    return f"The maps of its layers were {f'averaged on {grid}' if grid else 'read in full'}."


def _grid(network: Timm) -> str:
    how = {"auto": f"a grid of at most {AUTO_UNITS:,} values", "full": ""}
    return how.get(str(network.grid), f"a grid of {network.grid} by {network.grid} cells")


def _network(network: Timm, colour: str) -> str:
    if isinstance(network.weights, Path):
        weights = f"the weights in {network.weights.name}"
    else:
        seeded = "" if network.seed is None else f" (seed {network.seed})"
        weights = f"random weights{seeded}" if network.weights == "random" else "pretrained weights"
    read = "its pooled output, which its classifier reads"
    if network.output != POOLED:
        grid = _grid(network)
        read = f"its layer {network.output}" + (
            f", with any map averaged on {grid}" if grid else ""
        )
        if network.tokens == "class":
            read = f"the class token of its layer {network.output}"
    return (
        f"Images were {SQUARED[network.fit]} to a square if need be, resized to "
        f"{network.input_size} pixels, and given in {colour} to the network {network.name} of the "
        f"timm library (Wightman, 2019), with {weights}. The features were the {network.n_units:,} "
        f"units of {read}."
    )


def _variant(features: HMAXFeatures) -> str:
    def words(name: str, value: Any) -> str:
        if name == "filters":
            return FILTERS.get(value, value)
        values = value if isinstance(value, tuple) else [value]
        each = ["/".join(map(str, one)) if isinstance(one, tuple) else one for one in values]
        return CHANGES.get(name, f"{name}={{}}").format(listing(each))

    changes = [words(*change) for change in features.changes().items()]
    return f"Unlike the published model, ours had {'; '.join(changes)}." if changes else ""


def _hmax(features: HMAXFeatures, learned_from: str) -> str:
    source = "Serre et al. (2007)" if isinstance(features, SampledPatches) else None
    model = f"Images were encoded by the HMAX model of {source or 'Riesenhuber & Poggio (1999)'}"
    if isinstance(features, Hardwired):
        return (
            f"{model}, whose {features.n_units:,} C2 units were the features. Each responds to one "
            "fixed arrangement of four oriented bars."
        )
    if not isinstance(features, PatchFeatures):
        return f"{model}, as changed by {type(features).__name__}."
    return (
        f"{model}. The features were {counted(features.n_units, 'C2 unit')}, each the best match "
        f"to one stored patch of C1 responses. The patches were {_patches(features, learned_from)}."
    )


def _patches(features: PatchFeatures, learned_from: str) -> str:
    if features.dictionary:
        return f"read from the file {features.dictionary.name}"
    if isinstance(features, Learned):
        return (
            f"{features.patch_size} cells wide, and were learned by k-means clustering from up to "
            f"{counted(features.n_images, 'image')} of {learned_from}, as in Rosen (2003)"
        )
    if not isinstance(features, SampledPatches):
        return f"made by {type(features).__name__}"
    source = f"the images that {type(features).__name__} gives"
    if isinstance(features, Natural):
        source = "eight photographs of natural scenes, objects and textures"
        if features.path:
            source = f"up to {counted(features.n_images, 'image')} of {features.path.name}"
    elif isinstance(features, ClassPatches):
        kind = "upside-down image" if features.inverted else "upright image"
        source = f"up to {counted(features.n_images, kind)} of {learned_from}"
    return f"{listing(features.patch_sizes, 'or')} cells wide, and were cut at random from {source}"
