"""What a report says: true to the run's results and settings, and kept with them."""

import re
from dataclasses import replace

import jax
import numpy as np
import pytest
import xarray as xr
from pins import SMALL, small_cases
from sizes import SIZES

from cortex import studies
from cortex.encoders import ClassPatches, Function, Hardwired, HMAXEncoder, Learned, Natural, Pixels
from cortex.help import FAMILIES, overview
from cortex.model import hmax1999
from cortex.report import Explanation, TrialPicture
from cortex.stimuli import Cars, Faces, Folder
from cortex.store import read_dataset
from cortex.studies import Result, Study
from cortex.studies.parts.words.model_words import feature_methods
from cortex.studies.parts.words.parameters import documented
from cortex.studies.parts.words.stimulus_words import stimulus_methods

EXPERIMENTS = [name for name in studies.__all__ if name not in ("Study", "Result")]


class Mine(Study):
    """A study of my own

    Is `x` larger than <b>nothing</b>?
    """

    x: float = 0.123456

    def run(self):
        return xr.Dataset({"x": ("n", [self.x])}, {"n": [1]}, {"summary": "It is."})

    def table(self, results):
        return results[["x"]].to_dataframe()


@pytest.mark.parametrize("name", small_cases(name for name in SMALL if name != "replicate"))
def test_every_experiment_explains_itself(name, small_run):
    told = Explanation.of(read_dataset(small_run(name) / "results.nc"))
    text = " ".join([told.question, told.answer, told.methods, *told.terms.values()])
    assert "?" in told.question and told.answer and told.terms and (told.trial or name == "stimuli")
    assert not re.search(r"\b(nan|None|inf)\b|[{}]|  | \.", text)
    for author, year in re.findall(r"([A-Z]\w+)(?: et al\.)?,? \(?((?:19|20)\d\d)\)", text):
        assert any(author in work and year in work for work in told.references), author


def test_the_page_opens_with_the_answer_and_comes_again_from_the_saved_result(small_run, tmp_path):
    folder = small_run("inversion")
    page, loaded = (folder / "report.html").read_text(), Result.load(folder)
    marks = [
        '"question"',
        '"answer"',
        'id="accuracy"',
        "One trial",
        "Terms<",
        "Methods<",
        "Results<",
    ]
    assert sorted(marks, key=page.index) == marks
    assert not re.search(
        r"Figures? \d(?<!2003, Figure \d)(?<!2003, Figures \d)(?![^<\"]*Rosen)", page
    )
    assert (loaded.save(tmp_path / "again") / "report.html").read_text() == page
    view = loaded._repr_html_()
    assert loaded.explanation.question in view and "Riesenhuber, M." in view and "One trial" in view


def test_the_answer_follows_the_results_and_the_picture_shows_the_runs_trial(small_run, study):
    inversion = study(f"+experiment=inversion {SIZES['inversion']}")
    results = read_dataset(small_run("inversion") / "results.nc")

    def answer(effect, low, high):
        ends = {"effect": effect, "effect_low": low, "effect_high": high}
        changed = results.assign({k: xr.full_like(results[k], v) for k, v in ends.items()})
        return inversion.explain(changed).answer

    assert answer(0.3, 0.2, 0.4).startswith("Yes, every") and "without any" in answer(0.3, 0.2, 0.4)
    assert answer(0.3, -0.1, 0.4).startswith("Not clearly")
    assert "gains it 30 percentage points (95% interval 20 to 40)" in answer(-0.3, -0.4, -0.2)
    assert "without any" not in answer(-0.3, -0.4, -0.2)

    upright, inverted = ([x for _, x in row] for row in Explanation.of(results).trial.rows.values())
    pairs = inversion.pairs()
    halfway = (pairs.targets[0, 0] + pairs.partners[0, 0]) / 2
    np.testing.assert_allclose(upright[2] / 255, inversion.stimulus.images(halfway), atol=0.004)
    np.testing.assert_array_equal(inverted[2], np.rot90(upright[2], 2))


def test_explaining_compiles_nothing(study, caplog):
    rotation = study(f"+experiment=rotation {SIZES['rotation']}")
    results = rotation.run()
    with jax.log_compiles():
        assert rotation.explain(results).trial
        assert not caplog.records
        jax.jit(lambda x: x + 1)(1)
        assert caplog.records


def test_every_change_of_a_stimulus_or_of_features_changes_the_methods(tmp_path):
    changes = {
        "size": 64,
        "gamma": 1,
        "spread": 2,
        "yaw": 9,
        "pitch": 9,
        "scale": 0.5,
        "hair": True,
    }
    changes |= {"lamp_azimuth": 9, "lamp_elevation": 9, "background": 0.5, "shadows": False}
    changes |= {"skin_tone": False, "skin_texture": False, "brows": False, "asymmetry": 1}
    changes |= {"expression": "happy", "mask": "oval", "match": "contrast", "display": "part"}
    stimuli = [Faces(), Cars(), *(Faces(**{name: value}) for name, value in changes.items())]
    stimuli += [Folder(path=tmp_path, **own) for own in ({}, {"size": None}, {"fit": "crop"})]
    assert len(set(map(stimulus_methods, stimuli))) == len(stimuli)

    changes = {"filters": "gabors", "n_orientations": 2, "phase": 90, "filter_width": 0.3}
    changes |= {"pools": [4, 6, 9, 14], "c1_pool": "mean", "c2_pool": "mean", "lesion_bands": 0}
    changes |= {"lesion_orientations": 0, "borders": "inside"}
    features = [Hardwired(), *(Hardwired(**{name: value}) for name, value in changes.items())]
    features += [
        Learned(),
        Natural(),
        Natural(n_patches=8),
        ClassPatches(),
        Pixels(),
        Pixels(size=8),
    ]
    features += [
        ClassPatches(inverted=True),
        Function(target=np.sin),
        HMAXEncoder(model=hmax1999()),
    ]
    assert len({feature_methods(one, Faces()) for one in features}) == len(features)
    assert "Serre et al. (2007)" in feature_methods(Natural(), Faces())


def test_a_study_without_an_explanation_gets_a_plain_one(cache_dir, tmp_path):
    result = Mine(stimulus=Cars(size=64), cache_dir=cache_dir).result()
    page = (result.save(tmp_path) / "report.html").read_text()
    assert "Is x larger than &lt;b&gt;" in page and '"answer"><p>It is.' in page
    assert "Mine (x=0.123456)" in page and "cars" in page and "<td>0.123</td>" in page
    assert "HMAX" not in result.explanation.methods  # it never asked for its features


def test_own_words_stay_text_and_a_fault_in_them_costs_no_result(cache_dir, tmp_path):
    class Pictured(Mine):
        def explain(self, results):
            row = [("<i>", np.ones((400, 200))), ("small", np.zeros((8, 8), np.uint8))]
            trial = TrialPicture("<i>", {"<i>": row})
            own = {"answer": f"<i>{1 / self.x}", "terms": {"<i>": "<i>"}, "trial": trial}
            return replace(super().explain(results), **own)

    result = Pictured(cache_dir=cache_dir).result()
    assert result.data["explanation_pictures"].shape == (2, 160, 160)
    assert "&lt;i&gt;" in (view := result._repr_html_()) and "<i>" not in view
    with pytest.warns(UserWarning, match="ZeroDivisionError"):
        result = Pictured(x=0, cache_dir=cache_dir).result()
    assert result.table["x"].tolist() == [0]
    assert "explanation could not be" in (result.save(tmp_path) / "report.html").read_text()


def test_every_experiment_documents_every_parameter_and_has_a_family():
    in_help = {name.title().replace("_", "") for family in FAMILIES.values() for name in family}
    for name in EXPERIMENTS:
        if issubclass(cls := getattr(studies, name), Study):
            assert set(documented(cls)) == set(cls.model_fields), name
            assert name in in_help
    listed = overview({"experiment": ["rsa", "mine"], "stimulus": ["vases"]})
    assert re.search(r"Tools\n  rsa .*\n\nOthers\n  mine\n\n.*\n  stimulus= +vases", listed)


def test_a_sweep_gives_each_jobs_answer(command):
    folder = command(f"-m +experiment=inversion {SIZES['inversion']} features=pixels seed=0,1")
    told, second = Result.load(folder).explanation, Result.load(folder / "1").explanation
    assert f"With seed=1: {second.answer.splitlines()[0]}" in told.answer and told.trial
    assert 'id="jobs"' in (folder / "report.html").read_text()
