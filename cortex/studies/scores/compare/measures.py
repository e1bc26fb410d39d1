"""The measures on the scorecard, each taken through the experiment that it belongs to."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import xarray as xr

from cortex.analysis.view_tuning import INDICES, population_similarity, tuning_indices, varying
from cortex.encoders import Features, represent
from cortex.stats.intervals import identity_counts, summarise
from cortex.stimuli import StimulusSet, invert, upright
from cortex.stimuli.transforms import ORIENTATIONS
from cortex.studies.faces import holistic_designs
from cortex.studies.faces.face_patches import FacePatches
from cortex.studies.faces.holistic import Holistic, effects
from cortex.studies.faces.holistic_readers import Distances, Readers, squared_distances
from cortex.studies.faces.inversion_cues import InversionCues, effect_at
from cortex.studies.leibo2011.class_specificity import ClassSpecificity
from cortex.studies.leibo2011.protocol import stack
from cortex.studies.parts.pairs import inversion_effect
from cortex.studies.parts.renderings import Renderings

COLUMNS = ["value", "ci_low", "ci_high"]
# Each measure's name in words, and its value when there is no effect or no ability.
MEASURES = {
    "inversion_whole": ("Inversion effect, whole head", 0.0),
    "inversion_masked": ("Inversion effect, masked face", 0.0),
    "view_no_templates": ("Across views, no templates", 0.5),
    "view_own_class": ("Across views, face templates", 0.5),
    "view_other_class": ("Across views, other templates", 0.5),
    "mirror_symmetry": ("Mirror symmetry", 0.0),
    "composite": ("Composite effect", 0.0),
    "composite_inverted": ("Composite effect, inverted", 0.0),
    "thatcher": ("Thatcher effect", 0.0),
}
NEGLIGIBLE = 1e-5  # an effect this small is rounding
# Each design, and the condition in which its noise is matched.
HOLISTIC_DESIGNS = {
    "aligned congruent": holistic_designs.composite,
    "thatcher": holistic_designs.thatcher,
}


def entry_names(results: xr.Dataset) -> list[str]:
    """Each row of a card by its encoder, and by its layer too if that encoder has several."""
    encoders, layers = results["encoder"].values.tolist(), results["layer"].values
    pairs = zip(encoders, layers, strict=True)
    return [f"{name} ({layer})" if encoders.count(name) > 1 else name for name, layer in pairs]


def inversion(cues: InversionCues, features: Features) -> xr.Dataset:
    """Upright minus inverted accuracy, at the tuning that gives the criterion upright."""
    displays = {"inversion_whole": "whole", "inversion_masked": "inner"}
    found = [effect_at(cues.criterion, cues.design(one, features)) for one in displays.values()]
    each = [one.rename(effect="value")[COLUMNS] for one in found]
    return xr.concat(each, "measure").assign_coords(measure=list(displays))


def view_tolerance(poster: ClassSpecificity, features: Features) -> xr.Dataset:
    """The AUC over all views: of the features themselves, and of C3 above two sets of templates."""
    poster = poster.replace(features=features)
    faces = poster.series("viewpoint")
    others = poster.series("viewpoint", poster.others["other"])
    distances = {
        "view_no_templates": poster.output_distances(faces),
        "view_own_class": poster.unit_distances(faces, faces),
        "view_other_class": poster.unit_distances(others, faces),
    }
    scores = stack(
        "measure", {name: poster.by_radius(one, faces) for name, one in distances.items()}
    )
    return summarise(poster.resampled(scores.isel(radius=-1, drop=True)), "value", "ci")


def mirror_symmetry(recording: FacePatches, features: Features) -> xr.Dataset:
    """The mirror index of the features themselves."""
    n, angles = recording.n_objects, np.array(recording.angles)
    tests = recording.identities("test", n)[:, None]
    # As the features are given: the experiment's own defaults would change their patches.
    faces, cache = recording.stimulus, recording.cache
    seen = Renderings(faces, features.encoder(faces, recording.seed, cache), cache)
    responses = seen.features(tests, faces.scene(yaw=angles))
    samples = np.full((2, 1), np.nan)
    if varying(responses).sum() > 1:
        counts = identity_counts(recording.rng("bootstrap"), n)
        indices = tuning_indices(population_similarity(responses), angles, counts)
        samples = indices[np.isfinite(indices).all(axis=1)][:, [INDICES.index("mirror_index")]]
    index = xr.DataArray(samples, {"measure": ["mirror_symmetry"]}, ("resample", "measure"))
    return summarise(index, "value", "ci")


@dataclass(frozen=True)
class HolisticTrials:
    """The composite and Thatcher trials of `holistic`, for a direct reader of any features.

    Few models can be told where to attend, so none is.
    """

    design: Holistic

    @cached_property
    def displays(self) -> dict[tuple[str, str], tuple[dict[str, Any], StimulusSet]]:
        """The trials and the images, by the matched condition and the purpose of the faces."""
        found = {}
        for purpose in ("calibration", "test"):
            for condition, arrange in HOLISTIC_DESIGNS.items():
                block = arrange(self.design.sets(purpose))
                images = np.concatenate([one for one, _ in block.displays(self.design.faces)])
                found[condition, purpose] = block.trials, StimulusSet.from_arrays(images)
        return found

    def __call__(self, features: Features) -> xr.Dataset:
        design = self.design
        encoder = features.encoder(design.stimulus, design.seed, design.cache)

        def seen(images: StimulusSet) -> tuple[Readers, Distances]:
            (values,) = represent(encoder, images, None, design.cache, "displays").values()
            by_set = values.values.reshape(design.n_targets, -1, values.shape[-1])
            squared = np.array([squared_distances(one) for one in by_set])
            return Readers(np.array([values.shape[-1]], float)), squared[:, None]

        scores = {}
        for condition in HOLISTIC_DESIGNS:
            trials, practice = self.displays[condition, "calibration"]
            reader, distances = seen(practice)
            # In units of a typical difference per feature, the noises tried suit any scale.
            unit = distances.mean() / reader.n_features[0] or 1
            noise = reader.matched_noise([(distances / unit, trials[condition])], design.criterion)
            tests = self.displays[condition, "test"][1]
            tested = [seen(tests.map(turn))[1] / unit for turn in (upright, invert)]
            for name, own in trials.items():
                scores[name] = [reader.accuracy(one, own, noise)[:, 0] for one in tested]
        coords = {"condition": list(scores), "orientation": ORIENTATIONS}
        by_set = xr.DataArray(np.array([*scores.values()], float), coords, (*coords, "set"))
        effect = effects(design.bootstrap(by_set, "set"))
        composite, thatcher = (
            effect.sel(measure=name, drop=True) for name in ("composite", "thatcher")
        )
        measures = {
            "composite": composite.sel(orientation="upright", drop=True),
            "composite_inverted": composite.sel(orientation="inverted", drop=True),
            "thatcher": inversion_effect(thatcher),
        }
        return summarise(stack("measure", measures), "value", "ci")
