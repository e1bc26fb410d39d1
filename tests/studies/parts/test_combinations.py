"""Any stimulus with any features and any pooling."""

import numpy as np
import pytest
from helpers import c2_of
from numpy.testing import assert_array_equal
from sizes import SMALL, THESIS


def test_cached_features_follow_the_model_and_the_stimulus(study):
    changes = ["", "features.borders=inside", "stimulus.lamp_azimuth=30", "seed=1"]
    studies = [study(f"+experiment=inversion {THESIS} {change}") for change in changes]
    for one in studies:
        identities = one.identities("templates", 2)
        assert_array_equal(one.renderings.features(identities), c2_of(one, identities))


@pytest.mark.parametrize(
    "words",
    [
        f"+experiment=inversion {THESIS} morphs=[0.5] stimulus=spikes pooling=illumination "
        "pooling.rule=least_squares lamps=[-30,30]",
        f"+experiment=fmri {SMALL} n_templates=8 n_objects=2 stimulus=spikes features=natural "
        "features.n_patches=256 features.patch_sizes=[4] pooling=viewpoint",
        f"+experiment=rotation {SMALL} n_templates=8 n_most_active=4 morphs=[0.5] "
        "angles=[0,-20] stimulus=spikes pooling=none noise_on=target",
    ],
)
@pytest.mark.slow
def test_stimuli_features_and_poolings_combine(words, study):
    one = study(words)
    measure = one.table(one.run()).iloc[:, 0]
    assert np.isfinite(measure).all() and measure.std() > 0
