import numpy as np
import pytest
from numpy.testing import assert_allclose
from sizes import POSTER, SIZES, THESIS

from cortex.errors import UserError
from cortex.model import TunedUnits
from cortex.studies.parts.widths import Widths

INVERSION = f"+experiment=inversion {SIZES['inversion']}"


@pytest.mark.parametrize("n_afferents", [20, 80, 160, 256])
def test_units_are_neither_silent_nor_saturated_and_pass_over_saturated_features(n_afferents, rng):
    varied = rng.normal(size=(120, 6)) @ rng.normal(size=(6, 400)) * rng.lognormal(-5, 1, 400)
    features = np.hstack([1 + 1e-6 * rng.random((120, 100)), varied])
    templates, strangers = features[:100], features[100:]
    widths = Widths.of(templates, np.arange(100))
    units = TunedUnits.tune(templates, n_afferents, widths(n_afferents, 0.1), widths.baseline)
    assert n_afferents > 160 or not np.asarray(units.afferents)[:, :100].any()
    assert 0.15 < np.quantile(units(strangers), 0.9) < 0.95


def test_widths_follow_the_scale_of_the_features_and_ignore_their_offset(rng):
    templates, people = rng.random((30, 50)), np.arange(30) // 3
    plain, scaled = (Widths.of(x, people) for x in (templates, 1000 * templates - 400))
    assert_allclose(scaled.factors, 1000 * plain.factors)
    with pytest.raises(UserError, match="same features"):
        Widths.of(1 + 1e-7 * templates, people)


@pytest.mark.parametrize("words", ["stimulus=spikes", "stimulus=paperclips"])
def test_the_expert_can_see_any_class_and_no_claim_is_judged_on_it(words, study):
    results = study(f"{INVERSION} {words}").run()
    assert results["accuracy"].sel(observer="expert", orientation="upright", morph=0.5) > 0.7
    assert "verdict" not in results and results["thesis"].isnull().all()
    assert results.attrs["summary"].startswith("Proportion")


def test_the_thesis_keeps_its_sigmas_and_silence_is_named_first(study):
    results = study(f"{INVERSION} observers.expert.sigma=0.005").run()
    assert results.attrs["width_scale"] == 1
    assert results.attrs["summary"].startswith("The units are silent with observers.expert.sigma")
    assert "novice" not in results.attrs["summary"]


def test_silent_units_give_no_fmri_percentage(study):
    fmri = study(f"+experiment=fmri {SIZES['fmri']} sigma=[0.01,0.4]")
    percent = fmri.table(fmri.run())["percent"]
    assert (256, 0, 0.01) not in percent.index and (256, 0, 0.4) in percent.index
    assert percent.abs().max() < 1e5


@pytest.mark.parametrize(
    ("words", "claims"),
    [
        ("inversion", "T1 T2 T3 T4 T5 T6 T7 T8"),
        ("inversion stimulus=cars", "T9"),
        ("inversion features=learned", "T10"),
        ("inversion features=learned stimulus=cars", ""),
        ("inversion pooling=illumination", ""),
        ("invariance stimulus=spikes", "P1 P3 P5"),
        ("invariance features=hardwired stimulus=spikes", ""),
        ("invariance stimulus=cars", ""),
    ],
)
def test_a_claim_is_tested_only_under_its_papers_conditions(words, claims, study):
    one = study(f"+experiment={words}")
    assert list(filter(one.tests, one.claims)) == claims.split()


def test_templates_and_tests_share_the_lamps_azimuth(study):
    one = study(f"+experiment=inversion {THESIS} stimulus=spikes pooling=illumination lamps=[25]")
    standard = one.renderings.features(one.identities("templates", one.n_templates))
    assert_allclose(one.templates.population.templates[:, 0], standard, atol=1e-6)


def test_views_past_180_degrees_are_wrapped(study):
    views = study(f"+experiment=invariance {POSTER} views=[0,10,180,300,350,360]").views
    assert views == (-60, -10, 0, 10, 180)
