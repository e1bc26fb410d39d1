import numpy as np
import pytest
from numpy.testing import assert_allclose
from sizes import SIZES

from cortex.encoders import ClassPatches, Pixels
from cortex.stimuli import Faces, StimulusSet
from cortex.store import Cache
from cortex.studies.faces.inversion_cues import SIGMAS, effect_at, narrowest

INVERSION = f"+experiment=inversion {SIZES['inversion']}"


def test_sigma_is_chosen_on_the_narrow_side_of_the_peak_or_not_at_all():
    upright = 0.5 + 0.5 * np.exp(-(np.log(SIGMAS / 0.2) ** 2))
    assert narrowest(0.9, upright) == pytest.approx(0.2 * np.exp(-(np.log(1.25) ** 0.5)), rel=0.01)
    assert np.isnan(narrowest(0.9, upright - 0.11))
    assert np.isnan(narrowest(0.9, np.linspace(1, 0.5, len(SIGMAS))))


def test_the_effect_is_that_of_the_inversion_experiment_at_the_chosen_sigma(study):
    design = study(f"{INVERSION} baseline=false")
    found = effect_at(0.7, design)
    tuned = design.replace(observers={"expert": {"sigma": float(found["chosen_sigma"])}})
    assert_allclose(found["effect"], tuned.run()["effect"].sel(observer="expert"), atol=1e-4)
    unreached = effect_at(1.01, design)
    assert np.isnan(unreached["effect"]) and np.isfinite(unreached["by_sigma"]).all()


def test_the_baseline_is_the_expert_on_pixels(study):
    design = study(INVERSION)
    pixels = design.replace(features=Pixels(), baseline=False).run()["accuracy"]
    accuracy = design.run()["accuracy"]
    assert_allclose(accuracy.sel(observer="pixels"), pixels.sel(observer="expert"))
    assert not np.allclose(accuracy.sel(observer="pixels"), accuracy.sel(observer="expert"))


def test_patches_come_from_the_faces_the_right_way_up(rng, tmp_path):
    faces = Faces(size=48)
    images = faces.images(faces.sample(rng, 2))
    for inverted in (False, True):
        features = ClassPatches(n_patches=8, patch_sizes=[4], n_images=2, inverted=inverted)
        model = features.model(StimulusSet.from_arrays(images), 0, Cache(tmp_path, 1e8))
        upright, turned = (
            np.max([model(image) for image in shown], axis=0)
            for shown in (images, images[:, ::-1, ::-1])
        )
        source, other = (turned, upright) if inverted else (upright, turned)
        assert_allclose(source, 1, atol=1e-4)
        assert other.min() < 0.999
