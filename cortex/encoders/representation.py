"""The one way from images to features: in blocks, with progress, and through the cache."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import equinox as eqx
import numpy as np
import xarray as xr

from cortex.compiling import rehearsing
from cortex.encoders.encoder import Encoder, Features
from cortex.encoders.function import Function
from cortex.encoders.hmax import HMAXEncoder
from cortex.encoders.hmax_features import Hardwired
from cortex.errors import UserError
from cortex.model import HMAX, hmax1999
from cortex.model.encoding import padded_side
from cortex.progress import progress_bar
from cortex.settings import expanded
from cortex.stimuli import StimulusSet
from cortex.stimuli.files.image_files import BadImage, Picture
from cortex.stimuli.stimulus import Photographs
from cortex.store import Cache
from cortex.store.features import Block, Layout, layer_columns

# An encoder compiles beside the renderer on one blank image, which a smaller block would notice.
MIN_TO_REHEARSE = 30


def as_features(features: Any) -> Any:
    """An HMAX model or a function as `Features`. Anything else is returned as it is."""
    if isinstance(features, HMAX):
        # The thesis's own model is known as such, since its sigmas and its claims apply to it.
        thesis = eqx.tree_equal(features, hmax1999(features.s1.borders))
        return Hardwired(borders=features.s1.borders) if thesis else HMAXEncoder(model=features)
    plain_function = callable(features) and not isinstance(features, Features)
    return Function(target=features) if plain_function else features


def represent(
    encoder: Encoder | HMAX | Any,
    stimuli: StimulusSet | Photographs | Any,
    layers: str | Sequence[str] | None = None,
    cache: Cache | Path | str | None = None,
    description: str | None = "encoding",
) -> xr.Dataset:
    """Each of the `layers` over (`image`, `<layer>_unit`), with the set's labels as coordinates.

    `encoder` may be an HMAX model or a function too, and by default only its output is given.
    `stimuli` may be a `Folder` or plain arrays too. With a `cache` folder, finished blocks are
    kept, so that an interrupted call resumes. A label with a layer's name becomes `<name>_label`.

    Examples:
        >>> images = StimulusSet.from_arrays(np.ones((3, 40, 50)), identity=["a", "a", "b"])
        >>> represent(hmax1999(), images)["c2"].shape
        (3, 256)
    """
    encoder = HMAXEncoder(model=encoder) if isinstance(encoder, HMAX) else as_features(encoder)
    if not isinstance(encoder, Encoder):
        raise UserError(
            f"{encoder!r} is no encoder. Give hmax1999(), Timm(), Pixels() or a function."
        )
    if not isinstance(stimuli, StimulusSet):
        if isinstance(stimuli, Photographs):
            stimuli = Photographs.model_validate(encoder.suiting(stimuli)).as_set()
        else:
            stimuli = StimulusSet.from_arrays(stimuli)
    if isinstance(cache, Path | str):
        cache = Cache(expanded(cache) / "arrays")
    alone = layers in (encoder.retinotopic, [encoder.retinotopic], (encoder.retinotopic,))
    names = (encoder.retinotopic,) if alone else in_order(encoder, layers)
    blocks = (block for _, block in stream_features(encoder, stimuli, names, cache, description))
    vectors = _joined(blocks, len(stimuli))
    kept = stimuli.suited_to(encoder.shape_problem)
    columns = {names[0]: slice(None)}
    if len(names) > 1:
        columns = layer_columns(layout_of(encoder, kept, names))
    taken = {"image", *columns, *(f"{name}_unit" for name in columns)}
    labels = kept.labels.rename(columns={name: f"{name}_label" for name in taken})
    return xr.Dataset(
        {name: (("image", f"{name}_unit"), vectors[:, own]) for name, own in columns.items()},
        {name: ("image", column.to_numpy()) for name, column in labels.items()}
        | {"image": kept.labels.index.to_numpy(object)},
    )


def stream_features(
    encoder: Encoder,
    stimuli: StimulusSet,
    layers: tuple[str, ...],
    cache: Cache | None,
    description: str | None = "encoding",
) -> Iterator[tuple[StimulusSet, Block]]:
    """Yield the usable images a block at a time, with their `layers` as flat, joined vectors."""
    stimuli = stimuli.suited_to(encoder.shape_problem)
    require_one_shape(encoder, stimuli, layers)

    def fetch(block: StimulusSet, advance: Any) -> Block:
        def encode() -> Block:
            # Images of like shapes go together, so that batches are full.
            shapes = [(*map(padded_side, shape), *shape) for shape in block.shapes]
            order = sorted(range(len(block)), key=shapes.__getitem__)
            images = map(_or_raise, block.select(order).read(encoder.takes_colour))
            vectors, ahead = [], block.source.is_rendered and len(block) >= MIN_TO_REHEARSE
            with rehearsing([partial(encoder.compile_for, block.shapes[0], layers)] * ahead):
                for vector in encoder.encode(images, layers, block.mixed_shapes):
                    vectors.append(vector)
                    advance(1)
            return np.array([vectors[place] for place in np.argsort(order)], np.float32)

        key = encoder, layers, block.mixed_shapes, block
        return cache.fetch(key, encode, partial(advance, len(block))) if cache else encode()

    with progress_bar(len(stimuli), description) as advance:
        for block in stimuli.blocks():
            try:
                vectors = fetch(block, advance)
            except BadImage:
                for _ in block.read():  # which notes every fault
                    pass
                if not len(block := block.without_faults()):
                    continue
                vectors = fetch(block, advance)
            yield block, vectors
    # Only now, so that a run left alone has done all it could and can name every fault.
    stimuli.report_faults()


def in_order(features: Features, layers: str | Sequence[str] | None) -> tuple[str, ...]:
    """These layers from the pixels upward, however they were typed. None is the output."""
    names = [layers] if isinstance(layers, str) else layers or [features.output]
    if unknown := [name for name in names if name not in features.layers]:
        raise UserError(
            f"These features have no layer {unknown[0]}. Choose from {', '.join(features.layers)}."
        )
    return tuple(name for name in features.layers if name in names)


def layout_of(encoder: Encoder, stimuli: StimulusSet, layers: Sequence[str]) -> Layout:
    """The arrays that these layers have for a set's images, found from the first of them."""
    require_one_shape(encoder, stimuli, layers)
    for position in range(len(stimuli)):
        (image,) = stimuli.select([position]).read(encoder.takes_colour)
        if not isinstance(image, BadImage):
            return encoder.layout(layers, image)
    stimuli.report_faults()
    raise UserError("There is no image that can be used.")


def require_one_shape(encoder: Encoder, stimuli: StimulusSet, layers: Sequence[str]) -> None:
    """Refuse mixed shapes for any layer whose width follows the shape."""
    retinotopic = [name for name in layers if name not in encoder.any_shape]
    if retinotopic and stimuli.mixed_shapes:
        examples = dict(zip(stimuli.shapes[::-1], stimuli.labels.index[::-1], strict=True))
        found = [f"{name} is {shape[0]} x {shape[1]}" for shape, name in examples.items()]
        advice = (
            "Add stimulus.fit=crop, or stimulus.fit=pad to keep whole images, though the "
            "padding's edge changes the features."
            if stimuli.source.has_lasting_names
            else "Crop or resize them first."
        )
        raise UserError(
            f"Layer {retinotopic[-1]} needs images of one shape, but {' and '.join(found[:2])}. "
            + advice
        )


def _joined(blocks: Iterator[Block], at_most: int) -> Block:
    """The blocks as one array, without ever holding them all twice."""
    if (first := next(blocks, None)) is None:
        raise UserError("There is no image that can be used.")
    vectors, end = np.empty((at_most, first.shape[1]), first.dtype), 0
    for block in chain([first], blocks):
        vectors[end : (end := end + len(block))] = block
    return vectors[:end]


def _or_raise(image: Picture | BadImage) -> Picture:
    if isinstance(image, BadImage):
        raise image
    return image
