"""The training experiment at a small size."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from numpy.testing import assert_allclose
from sizes import SIZES

from cortex.errors import UserError
from cortex.studies.parts.observers import Observer
from cortex.studies.parts.pairs import Pairs
from cortex.tasks import Trial


def test_lessons_use_only_members_who_have_been_met(study):
    training = study("+experiment=training n_templates=20 n_lessons=20")
    assert training.experience == [4, 8, 16, 20]
    partners = training.partners()
    assert [partners[:n].max() + 1 for n in training.experience] == training.experience
    assert (partners != np.arange(20)[:, None]).all()


def test_the_untrained_observer_is_the_thesis_observer_and_training_beats_it(small_run, study):
    words = f"+experiment=training {SIZES['training']}"
    folder = small_run("training")
    table = pd.read_csv(folder / "results.csv", index_col=[0, 1, 2]).sort_index()
    assert list(table.index.levels[0]) == ["faces", "spikes"]
    assert_allclose(table["effect"], table["upright"] - table["inverted"], atol=1e-6)

    training = study(words)
    line = Pairs.of(training, 3, 2).features(np.array([0, 0.5]))
    first_16 = Observer(n_afferents=20, noise=0.1, n_units=16, n_most_active=16, sigma=0.16)
    c2, ranks = Trial(line[:, 0], line[:, 0], line[:, 1]), np.arange(32)[None]
    expected = first_16.accuracy(training.templates.population, c2, ranks, "both").mean(axis=(1, 2))
    faces = xr.load_dataset(folder / "results.nc")["accuracy"].sel(object_class="faces")
    assert_allclose(faces.sel(observer="untrained", experience=16), expected, atol=1e-4)
    trained, untrained = faces.sel(orientation="upright", experience=32)
    assert trained > untrained


@pytest.mark.parametrize(
    ("words", "reason"),
    [
        ("pooling=viewpoint pooling.rule=least_squares", "learning changes"),
        ("n_afferents=300", "exceeds the 256"),
        ("n_templates=3", "n_templates"),
        ("features=natural others.cars.size=32", "others.cars.size"),
    ],
)
def test_training_refuses_what_has_no_meaning(study, words, reason):
    with pytest.raises(UserError, match=reason):
        study(f"+experiment=training {words}")
