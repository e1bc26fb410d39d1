"""`dataset=caltech101`: a linear classifier on each layer, for any folder of classes."""

from collections.abc import Iterator
from itertools import islice
from typing import Literal, NamedTuple, Self

import numpy as np
import pandas as pd
import xarray as xr
from jaxtyping import Bool, Float, Int
from pydantic import Field, model_validator

from cortex.datasets.caltech import CALTECH101, class_folder, copy_at
from cortex.datasets.public import PublicData
from cortex.encoders import Function, Pixels, represent
from cortex.encoders.representation import layout_of
from cortex.errors import UserError
from cortex.progress import track
from cortex.settings import Count, Levels, Positive
from cortex.stimuli import Folder, StimulusSet
from cortex.stimuli.files.image_files import Fit, cropped, resize
from cortex.store.features import widths
from cortex.studies.parts.words.explaining import bootstrap_methods, levels
from cortex.studies.parts.words.model_words import model_name
from cortex.studies.scores.dataset import Dataset, Wording, scored, side_for
from cortex.studies.scores.score import MAX_VALUES, Score
from cortex.tables import first_few

THUMBNAIL = 32
# The classifier holds the dot product of every image with every training image.
MAX_PRODUCTS = 150_000_000
MAX_CLASSES = 1000
SPLIT_NAMES = {"train", "training", "test", "testing", "val", "valid", "validation", "dev"}


class Split(NamedTuple):
    """The images that take part. Those whose `place` in their class is below n are for training."""

    images: StimulusSet
    classes: pd.Categorical
    place: Int[np.ndarray, " image"]


class Caltech101(Dataset):
    """Caltech-101, or with `path` any folder that has a sub-folder of images for each class.

    Attributes:
        n_train: The numbers of training images per class. The class's other images are tested.
        n_images: No class gives more than this many images, which are chosen at random.
        size: The images' shorter side. None is 128 pixels, or a network's own input size.
        fit: `crop` or `pad` gives every image one shape, which C1 and pooling need.
        on_error: Whether a damaged image stops the run or is skipped.
        penalty: The support vector machine's C, for feature vectors of mean squared length 1.
    """

    name = "caltech101"
    learned_from = "the training set"

    n_train: Levels[Count] = (15, 30)
    n_images: int = Field(50, ge=2)
    size: int | None = Field(None, ge=32, le=1024)
    fit: Fit = "none"
    on_error: Literal["stop", "skip"] = "stop"
    penalty: Positive = 10.0

    @model_validator(mode="after")
    def _leaves_test_images(self) -> Self:
        if self.n_images <= self.n_train[-1]:
            raise ValueError(f"n_images must exceed n_train ({self.n_train[-1]}) to leave a test")
        return self

    @property
    def source(self) -> PublicData | None:  # type: ignore[override]
        # A copy is credited in the summary, and may differ from the whole set as its owner likes.
        return None if self.path else CALTECH101

    def uses_stimulus(self, study: Score) -> bool:
        return study.is_pooled

    def training_images(self, study: Score) -> StimulusSet:
        """The smallest training set, which every larger one includes."""
        split = self.split(study)
        return split.images.select(split.place < self.n_train[0])

    def split(self, study: Score) -> Split:
        """Up to `n_images` of each class, in an order that the seed decides."""
        path = class_folder(self.path, study.cache_dir)
        size = side_for(study, self.size)
        images = Folder(path=path, size=size, fit=self.fit, on_error=self.on_error).as_set()
        images = images.select(images.labels.get("identity", np.full(len(images), "")) != "")
        names = list(images.labels["identity"].unique()) if len(images) else []
        if not 2 <= len(names) <= MAX_CLASSES or {name.lower() for name in names} <= SPLIT_NAMES:
            raise UserError(
                f"{path} must have a sub-folder of images for each of 2 to {MAX_CLASSES:,} "
                f"classes, and has {first_few(names, 3) or 'none'}. Name the folder just "
                "above them."
            )
        rng, classes = study.rng("split"), images.labels["identity"].to_numpy(object)
        draw = np.empty(len(images), int)
        for name in names:
            draw[classes == name] = rng.permutation(np.sum(classes == name))
        drawn = pd.DataFrame({"name": classes, "draw": draw}, images.rows)
        images = images.select(draw < self.n_images).suited_to(study.features.shape_problem)
        if self.on_error == "skip":  # damage shows only on decoding, and must not unbalance a split
            _thumbnails(images, Pixels(size=2))
            images = images.without_faults()
        drawn = drawn.loc[images.rows]
        place = drawn.groupby("name")["draw"].rank().to_numpy(int) - 1
        return self._checked(Split(images, pd.Categorical(drawn["name"], names), place))

    def _checked(self, split: Split) -> Split:
        counts, most = split.classes.value_counts(), self.n_train[-1]
        if few := [f"{name} has {n}" for name, n in counts.items() if n <= most]:
            raise UserError(
                f"Every class needs over {most} images, but {first_few(few, 3)}. Lower "
                "dataset.n_train, or take those classes out."
            )
        if len(split.images) * most * len(counts) > MAX_PRODUCTS:
            raise UserError(
                f"{len(split.images):,} images times {most * len(counts):,} for training is past "
                f"the limit of {MAX_PRODUCTS:,}. Lower dataset.n_images or dataset.n_train."
            )
        return split

    def scores(self, study: Score) -> xr.Dataset:
        try:
            images, classes, place = self.split(study)
            accuracy = {
                layer: [
                    accuracy_by_class(features, classes.codes, place < n, self.penalty)
                    for n in track(self.n_train, len(self.n_train), f"classifying {layer}")
                ]
                for layer, features in _responses(study, images)
            }
        except UserError as error:  # a folder's messages name its settings, which are ours here
            raise UserError(str(error).replace(" stimulus.", " dataset.")) from error
        coords = {
            "layer": list(accuracy),
            "measure": [f"train_{n}" for n in self.n_train],
            "category": classes.categories.to_numpy(object),
        }
        by_class = xr.DataArray(list(accuracy.values()), coords, list(coords))
        summary = (
            "The mean accuracy per class of a linear support vector machine, with "
            f"{levels(self.n_train)} training images per class. There are "
            f"{len(classes.categories):,} classes and {len(images):,} images, and the 95% "
            "intervals resample classes."
        )
        if left_out := [name for name in study.scored_layers if name not in accuracy]:
            summary += f" To score {first_few(left_out)} too, add dataset.fit=crop."
        if skipped := images.source.labels.index[list(images.faults)].tolist():
            summary += f" These images were skipped: {first_few(skipped, 5)}."
        if self.path and copy_at(self.path):
            summary += f" {CALTECH101.credit}"
        return (
            scored(study.bootstrap(by_class, "category"))
            .assign(
                class_accuracy=by_class,
                chance=1 / len(classes.categories),
                place=xr.DataArray(place, {"image": images.labels.index.to_numpy(object)}),
            )
            .assign_attrs(summary=summary)
        )

    def wording(self, study: Score, results: xr.Dataset) -> Wording:
        saved = getattr(study.features, "dictionary", None)
        is_caltech = not self.path or copy_at(self.path)
        origin = "Caltech-101 (Fei-Fei, Fergus & Perona, 2004)" if is_caltech else "a folder"
        framing = {"none": "a shorter side", "crop": "a cropped square", "pad": "a padded square"}
        return Wording(
            f"How well can a linear classifier tell classes of images apart from the features of "
            f"{model_name(study.features)}?",
            [
                f"We drew up to {self.n_images} images from each of {results.sizes['category']} "
                f"classes of {origin}, {results.sizes['image']:,} in all, and resized them to "
                f"{framing[self.fit]} of {side_for(study, self.size)} pixels.",
                f"In one random split, {levels(self.n_train)} images of each class were for "
                "training, and the others were tested.",
                f"Patches came from the first {self.n_train[0]} of those training images alone."
                * (study.features.learns_from_stimulus and not saved),
                "Each feature was standardised over the training images, and a linear support "
                "vector machine was trained for each class against the rest, with C = "
                f"{self.penalty:g} divided by the number of features.",
                "The score is the mean of the classes' accuracies.",
                bootstrap_methods("classes"),
            ],
            {f"train_{n}": f"Accuracy with {n} training images per class." for n in self.n_train},
            in_colour=True,
            caution=f"Chance is {float(results['chance']):.2g}.",
        )


def accuracy_by_class(
    features: Float[np.ndarray, "image feature"],
    classes: Int[np.ndarray, " image"],
    training: Bool[np.ndarray, " image"],
    penalty: float,
) -> Float[np.ndarray, " class"]:
    """On the other images, once a scaler and a linear SVM per class are fitted to `training`."""
    from sklearn.metrics import recall_score
    from sklearn.metrics.pairwise import linear_kernel
    from sklearn.multiclass import OneVsRestClassifier
    from sklearn.preprocessing import StandardScaler
    from sklearn.svm import SVC

    scaled = StandardScaler().fit(features[training]).transform(features)
    # From dot products, so that the solver's time does not grow with the number of features.
    products = linear_kernel(scaled, scaled[training]) / features.shape[1]
    classifier = OneVsRestClassifier(SVC(C=penalty, kernel="precomputed"))
    classifier.fit(products[training].astype(float), classes[training])
    guesses = classifier.predict(products[~training].astype(float))
    return recall_score(classes[~training], guesses, average=None)


def _responses(
    study: Score, images: StimulusSet
) -> Iterator[tuple[str, Float[np.ndarray, "image unit"]]]:
    """As `study.responses`, but the pixels are a square thumbnail and shapes may be mixed."""
    baseline = study.features if isinstance(study.features, Pixels) else Pixels(size=THUMBNAIL)
    if images.mixed_shapes and study.is_pooled:
        raise UserError("Pooling needs images of one shape here. Add dataset.fit=crop.")
    yield "pixels", _thumbnails(images, baseline)
    if not images.mixed_shapes:
        yield from islice(study.responses(images), 1, None)
    elif layers := [name for name in study.scored_layers[1:] if name in study.encoder.any_shape]:
        n_units = sum(widths(layout_of(study.encoder, images, layers)).values())
        if len(images) * n_units > MAX_VALUES:
            raise UserError(
                f"These layers have over {MAX_VALUES:,} values in all, which is the limit. Use "
                f"layers={study.features.output}, or a lower dataset.n_images."
            )
        found = represent(study.encoder, images, layers, study.cache)
        yield from ((name, found[name].values) for name in layers)


def _thumbnails(images: StimulusSet, pixels: Pixels) -> Float[np.ndarray, "image pixel"]:
    """The middle square of each image, which has one width whatever the image's shape."""

    def squares(batch: Float[np.ndarray, "n row col ..."]) -> Float[np.ndarray, "n ..."]:
        side = pixels.size or min(batch.shape[1:3])
        return np.stack([cropped(resize(image, side), (side, side)) for image in batch])

    encoder = Function(target=squares, colour=pixels.colour)
    return represent(encoder, images, description="reading")["features"].values
