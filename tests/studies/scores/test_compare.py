import numpy as np
import pytest
from numpy.testing import assert_allclose
from pydantic import ValidationError

from cortex.config import build
from cortex.encoders import Natural, Pixels
from cortex.stimuli import Faces
from cortex.studies import Compare, InversionCues
from cortex.studies.scores.compare import measures

THESIS = {"stimulus": Faces(size=48), "n_templates": 32, "n_targets": 3, "n_partners": 2}
THESIS |= {"criterion": 0.7}
SMALL = THESIS | {"n_objects": 9, "n_sets": 3, "views": [-60, -10, 0, 10, 60]}


def thumbnail(images):
    return images[:, ::3, ::3]


@pytest.mark.slow
def test_the_card_agrees_with_the_experiments_that_it_draws_on(cache_dir):
    card = Compare(**SMALL, encoders=["hardwired"], layers=["c1", "c2"], cache_dir=cache_dir)
    result = card.result()
    assert list(result.flat_table) == ["encoder", "layer", "measure", "value", "ci_low", "ci_high"]
    assert "failures" not in result.data.attrs and "scorecard" in result.figures
    value = result.table["value"].unstack()
    assert list(value.index) == [("hardwired", "c1"), ("hardwired", "c2"), ("pixels", "pixels")]
    assert (value.iloc[0] != value.iloc[1]).all()

    encoders = {"hardwired": card.features, "pixels": Pixels()}
    cues = InversionCues(
        **THESIS, displays=["whole", "inner"], encoders=encoders, cache_dir=cache_dir
    )
    effects = cues.run()["effect"].T
    assert effects.notnull().any()
    assert_allclose(value.iloc[1:][["inversion_whole", "inversion_masked"]], effects)

    poster = card.poster.replace(features=card.features).run()["auc"].sel(test_class="faces")
    expected = [poster.sel(template_class="faces", layer="c2"), *poster.sel(layer="c3")]
    views = ["view_no_templates", "view_own_class", "view_other_class"]
    assert_allclose(value.iloc[1][views], np.ravel(expected), atol=1e-6)


@pytest.mark.slow
def test_holistic_effects_appear_only_where_a_model_has_them_and_ignore_its_scale(cache_dir):
    card = Compare(**SMALL, cache_dir=cache_dir)

    def effects(function):
        return card.holistic_trials(card.replace(features=function).features)["value"]

    def top_heavy(images):
        return images * (np.arange(48) < 24)[:, None]

    assert_allclose(effects(lambda images: images), 0, atol=1e-4)
    assert abs(effects(top_heavy).sel(measure="thatcher")) > 0.01
    assert_allclose(
        effects(lambda images: 2**30 * top_heavy(images)), effects(top_heavy), atol=1e-4
    )


@pytest.mark.slow
def test_features_that_ignore_a_reflection_are_mirror_symmetric(cache_dir):
    card = Compare(**SMALL, cache_dir=cache_dir)
    plain, folded = (
        measures.mirror_symmetry(card.recording, card.replace(features=function).features)
        for function in (thumbnail, lambda images: thumbnail(images + images[..., ::-1]))
    )
    assert folded["ci_low"] > 0.3 and plain["ci_high"] < 0.1


def test_encoders_may_be_listed_added_dropped_or_chosen_as_features():
    def names(**settings):
        card = Compare(**settings)
        if "features" not in settings:
            assert list(build(card.as_config()).contestants) == list(card.contestants)
        return list(card.contestants)

    assert names() == ["pixels", "hardwired", "learned", "natural", "face_patches"]
    assert names(encoders=["natural"]) == ["pixels", "natural"]
    assert names(encoders={"learned": None, "wide": Natural(n_patches=9)})[-2:] == [
        "face_patches",
        "wide",
    ]
    assert names(features=thumbnail) == ["pixels", "thumbnail"]
    assert names(encoders={"mine": thumbnail}) == ["pixels", "mine"]
    assert names(features={"n_orientations": 2}, encoders=["hardwired"]) == [
        "pixels",
        "hardwired",
        "hardwired (features)",
    ]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"encoders": ["hardwird"]}, "Did you mean hardwired"),
        ({"encoders": {"pixels": Natural()}}, "baseline"),
        ({"layers": ["s9"]}, "no encoder has a layer s9"),
        ({"datasets": ["objects93"]}, "no data set objects93"),
        ({"views": [0]}, "other than 0"),
        ({"stimulus": {"size": 32}}, "too small"),
    ],
)
def test_a_card_that_cannot_be_filled_is_refused_before_any_work(settings, message):
    with pytest.raises(ValidationError, match=message):
        Compare(**settings)
