"""Experiments with other encoders than the thesis's."""

import re

import numpy as np
import pandas as pd
import pytest
from matplotlib.text import Text
from pins import SMALL, write_people

from cortex import studies
from cortex.encoders import Pixels
from cortex.model import hmax1999, serre2007
from cortex.stimuli import Faces, StimulusSet, mirror, upright
from experiments.spectrum import amplitudes

QUICK = ["inversion", "inversion_photographs", "extract"]
SLOW = """invariance invariance_photographs rsa expertise_grid fmri rotation class_specificity
transform_specificity nonshape_cues face_patches training fit controversial""".split()  # noqa: SIM905
THESIS = {"stimulus": Faces(size=48), "n_templates": 32, "n_targets": 3, "n_partners": 2}


def ten_signed(images):
    flat = images.reshape(len(images), -1)
    return flat @ np.random.default_rng(0).normal(0, 0.02, (flat.shape[1], 10))


def words_of(result):
    yield repr(result)
    yield result.data.attrs.get("tables", "")
    for plate in result.plates():
        yield plate.caption
        yield from (text.get_text() for text in plate.figure.findobj(Text))


@pytest.mark.parametrize("name", QUICK + [pytest.param(n, marks=pytest.mark.slow) for n in SLOW])
def test_scale_changes_nothing_and_nothing_speaks_of_hmax(name, study, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_people(tmp_path)
    pixels = study(re.sub(r"features[.=]\S+", "", SMALL[name]) + " features=pixels")
    plain = pixels.replace(features=ten_signed).result()
    scaled = pixels.replace(features=lambda images: 1000 * ten_signed(images)).result().table
    if name == "extract":
        scaled["mean_features"] /= 1000
    pd.testing.assert_frame_equal(plain.table, scaled, rtol=1e-3, atol=1e-3)
    for result in (plain, pixels.result()):
        assert np.isfinite(result.table.iloc[:, 0]).all() and result.verdicts.empty
        assert not re.findall(r"(?i).*\b(?:hmax|[sc][12])\b.*", "\n".join(words_of(result)))


@pytest.mark.parametrize("features", [Pixels(), ten_signed])
@pytest.mark.parametrize("name", ["Fisher", "Metamers", "Preferred", "Attribution", "Holistic"])
def test_the_others_refuse_before_any_work(name, features):
    with pytest.raises(ValueError, match=r"needs (gradients|C1 maps).*only HMAX"):
        getattr(studies, name)(features=features)


def test_features_that_ignore_inversion_show_no_inversion_effect(cache_dir):
    study = studies.Inversion(features=amplitudes, morphs=[0.2, 0.5], cache_dir=cache_dir, **THESIS)
    accuracy = study.result().table["accuracy"].unstack().drop("pixels")
    np.testing.assert_allclose(accuracy["upright"], accuracy["inverted"], atol=1e-3)
    assert accuracy["upright"]["expert"] > 0.6


def test_the_thesiss_model_is_known_when_it_is_given_as_a_model():
    assert studies.Inversion(features=hmax1999()).tests("T3")
    assert not studies.Inversion(features=hmax1999(patches=[np.ones((2, 4, 3, 3))])).tests("T3")


@pytest.mark.slow
def test_any_hmax_runs_and_is_cached_by_its_patches(rng, cache_dir):
    study = studies.Inversion(morphs=[0.2, 0.5], cache_dir=cache_dir, **THESIS)
    models = [serre2007([0.3 * rng.random((8, 4, 4, 4))]) for _ in range(2)]
    first, second = (study.replace(features=m).result().table["accuracy"] for m in models)
    assert first.between(0, 1).all() and not np.allclose(first, second)


def test_arrays_stand_in_for_photographs(rng, cache_dir):
    images = (0.9 * rng.random((6, 1, 8, 8)) + 0.1 * rng.random((6, 3, 8, 8))).reshape(18, 8, 8)
    people = StimulusSet.from_arrays(images, identity=np.repeat(range(6), 3))
    study = studies.Invariance(stimulus=people, features=Pixels(size=None), cache_dir=cache_dir)
    assert study.replace(n_splits=2).result().table["auc"]["pixels"].item() > 0.999
    doubled = study.replace(stimulus=people.map(upright, mirror))
    assert "36 of 36 photographs" in repr(doubled.replace(n_splits=2).result())
    with pytest.raises(ValueError, match="from_arrays the label identity"):
        study.replace(stimulus=StimulusSet.from_arrays(images)).result()
