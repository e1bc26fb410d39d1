"""From an exported trial list, through a simulated subject, to the fit."""

import json
import keyword
import shutil

import jax
import numpy as np
import pandas as pd
import pytest
from PIL import Image

from cortex.analysis import SearchSpace, Surface, Task
from cortex.encoders import Pixels
from cortex.errors import UserError
from cortex.model import TunedUnits
from cortex.stimuli import Faces, Folder
from cortex.studies import Fit, Stimuli
from cortex.studies.parts.widths import Widths
from cortex.tasks import Trial, expected_accuracy, most_active, sample_trial

FACES = Faces(size=48, gamma=1.2, spread=1.5, mask="oval", match="luminance")
TRUTH = {"sigma": 0.15, "noise": 0.06, "lapse": 0.04}
N_TEMPLATES, AFFERENTS, ACTIVE = 24, 160, 8
IMAGES = ["studied_image", "left_image", "right_image"]


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lab")
    Stimuli(stimulus=FACES, trials=True, n_identities=3, n_repeats=2).write(folder)
    (folder / "data").mkdir()
    return folder


@pytest.fixture
def trials(lab):
    return pd.read_csv(lab / "stimuli/trials.csv")


@pytest.fixture
def fit(lab, cache_dir):
    def make(rows, folder=lab / "data", **settings):
        rows.to_csv(folder / "answers.csv", index=False, encoding="utf-8-sig")
        usual = {"n_templates": N_TEMPLATES, "n_afferents": AFFERENTS, "n_most_active": ACTIVE}
        data, features = folder / "answers.csv", Pixels(size=None)
        return Fit(data=data, features=features, cache_dir=cache_dir, **usual | settings)

    return make


@pytest.fixture
def own(tmp_path, rng):
    """Six people with two pictures each, and trials on the first three."""
    for person, picture in np.ndindex(6, 2):
        (folder := tmp_path / f"faces/p{person}").mkdir(parents=True, exist_ok=True)
        Image.fromarray(rng.integers(256, size=(32, 32), dtype="u1")).save(
            folder / f"{picture}.png"
        )
    rows = [
        (f"faces\\p{a}\\0.png", f"faces\\p{a}\\1.png", f"faces\\P{b}\\1.PNG", "left", side, 1)
        for a, b in [(0, 1), (1, 2)]
        for side in ("upright", "inverted")
    ]
    return pd.DataFrame(rows, columns=[*IMAGES, "correct_side", "orientation", "correct"])


def pixels(path):
    return np.asarray(Image.open(path), float).ravel() / 255


def test_the_list_is_counterbalanced_and_loads_in_both_programs(lab, trials):
    cells = trials.groupby(["studied_identity", "partner_identity", "orientation", "morph"])
    assert cells.ngroups == 6 * 2 * 5
    assert all(sorted(cell["correct_key"]) == list("ffjj") for _, cell in cells)
    assert not trials[:120].duplicated().any()
    assert set(trials["studied_identity"].value_counts()) == {80}
    on_left = trials["left_image"] == trials["studied_image"]
    assert on_left.equals(trials["correct_side"] == "left")
    assert on_left.equals(trials["correct_key"] == "f")
    assert all((lab / path).is_file() for path in np.unique(trials[IMAGES]))
    assert all(name.isidentifier() and not keyword.iskeyword(name) for name in trials)
    text = (lab / "stimuli/trials.json").read_text()
    assert json.loads(text) == trials.to_dict("records")
    assert (lab / "stimuli/trials.js").read_text() == f"const trials = {text.strip()};\n"
    assert len(Folder(path=lab / "stimuli").as_set()) == (3 + 6 * 5) * 2


def test_the_seed_decides_the_order(tmp_path):
    def listed(name, seed):
        design = {"n_identities": 2, "morphs": 0.5, "keys": ("left", "right")}
        Stimuli(stimulus=FACES, trials=True, seed=seed, **design).write(tmp_path / name)
        return (tmp_path / name / "stimuli/trials.json").read_text()

    assert listed("a", 0) == listed("b", 0) != listed("c", 1)
    assert "ArrowLeft" in listed("a", 0)


@pytest.mark.slow
def test_a_simulated_subjects_parameters_come_back(lab, trials, fit, rng):
    people = Fit(stimulus=FACES).identities("templates", N_TEMPLATES)
    templates = np.round(255 * FACES.images(people)).reshape(N_TEMPLATES, -1) / 255
    widths = Widths.of(templates, np.arange(N_TEMPLATES))
    units = TunedUnits.tune(
        templates, AFFERENTS, widths(AFFERENTS, TRUTH["sigma"]), widths.baseline
    )
    paths = np.unique(trials[IMAGES])
    responses = np.asarray(units(np.array([pixels(lab / path) for path in paths])))
    rows = pd.concat([trials] * 20, ignore_index=True)
    studied, left, right = responses[np.searchsorted(paths, rows[IMAGES].to_numpy().T)]
    judges = most_active(studied, ACTIVE)
    chose_left = sample_trial(
        jax.random.key(0), Trial(studied, left, right), judges, TRUTH["noise"]
    )
    lapsed = rng.random(len(rows)) < TRUTH["lapse"]
    keys = np.where(np.where(lapsed, rng.random(len(rows)) < 0.5, chose_left), "f", "j")
    logged = rows.assign(
        **{"trials.thisN": rows.index, "key_resp.keys": keys, "participant": "01"},
        **{"key_resp.corr": (keys == rows["correct_key"]).astype(int)},
    )
    welcome = pd.DataFrame({"start.keys": ["space"], "participant": "01"})
    result = fit(pd.concat([welcome, logged])).result()
    found = result.table.loc["01"]
    for name, truth in TRUTH.items():
        assert found.loc[name, "ci_low"] < truth < found.loc[name, "ci_high"]
    assert (found["ci_high"] / found["ci_low"])[["sigma", "noise"]].max() < 1.5
    assert result.data.sizes["trial"] == 60
    assert result.data["table_error"].max() < 2e-3
    assert "fits poorly" not in result.data.attrs["summary"]


def test_every_way_of_logging_gives_the_same_trials(lab, trials, fit, rng, tmp_path):
    keys = rng.choice(["f", "j"], len(trials))
    right = keys == trials["correct_key"]
    expected = fit(trials.assign(correct=right)).shown
    assert expected.objects.as_config() == FACES.as_config()
    assert expected.counts().sum(axis=(1, 2)).tolist() == [right.sum(), len(trials)]
    windows = {name: "C:\\lab\\" + trials[name].str.replace("/", "\\") for name in IMAGES}
    nested = {"timeline_variables": map(json.dumps, trials.to_dict("records")), "response": keys}
    for study in (
        fit(trials.assign(**{"key_resp.keys": [f"['{key}']" for key in keys]})).shown,
        fit(pd.DataFrame({name: list(cells) for name, cells in nested.items()})).shown,
        fit(trials.assign(response=keys, **windows), tmp_path, stimulus=Folder(path=lab)).shown,
        fit(
            trials.assign(pressed=keys)
            .drop(columns="correct_side")
            .rename(columns={IMAGES[0]: "a"}),
            columns={"studied_image": "a", "key": "pressed"},
        ).shown,
    ):
        assert study.trials.equals(expected.trials)
        np.testing.assert_array_equal(study.counts(), expected.counts())


def test_subjects_keep_their_own_trials(trials, fit):
    rows = trials.assign(correct=1, subject=trials["studied_identity"])
    shown = fit(rows).shown
    assert ((shown.counts()[1] > 0).sum(axis=0) == 1).all()
    assert shown.counts()[1].sum(axis=1).tolist() == [80, 80, 80]


def test_own_images_are_turned_and_other_people_give_the_templates(own, fit, tmp_path):
    study = fit(own, tmp_path, stimulus=Folder(path=tmp_path / "faces", size=32))
    task, faces = study.shown.task(), tmp_path / "faces"
    np.testing.assert_allclose(task.studied[0, 0, 0], pixels(faces / "p0/0.png")[::-1], atol=1e-6)
    np.testing.assert_allclose(task.targets[2, 0, 0], pixels(faces / "p0/1.png"), atol=1e-6)
    np.testing.assert_allclose(task.distractors[2, 0, 0], pixels(faces / "p1/1.png"), atol=1e-6)
    assert set(study.shown.templates.images.labels["identity"]) == {"p3", "p4", "p5"}
    assert study.searched.n_most_active == (6,)

    for name, person in {"a": "p0", "b": "p3", "c": "p4"}.items():
        shutil.copytree(faces / person, tmp_path / "others" / name)
    chosen = fit(own, tmp_path, templates=tmp_path / "others").shown.templates
    assert set(chosen.images.labels["identity"]) == {"b", "c"}


def test_mistakes_are_named(own, fit, tmp_path, lab, trials):
    with pytest.raises(UserError, match=r"line 4: faces/p1/9\.png is not among"):
        fit(own.replace("faces\\p1\\0.png", "faces/p1/9.png"), tmp_path).run()
    with pytest.raises(UserError, match="turn_inverted=false"):
        fit(own[1:], tmp_path).run()
    with pytest.raises(UserError, match=r"line 2: studied_image .* is neither alternative"):
        fit(own.drop(columns="correct_side"), tmp_path).run()
    with pytest.raises(UserError, match=r"stimulus\.gamma disagrees"):
        fit(trials.assign(correct=1), stimulus=Faces(gamma=3)).run()


@pytest.mark.parametrize(
    "record",
    [
        {"class": "this.s", "settings": {}},
        {"class": "Faces", "settings": {"a": {"_target_": "this"}}},
    ],
)
def test_a_record_imports_nothing(record, lab, trials, fit, tmp_path, capsys):
    shutil.copytree(lab / "stimuli", tmp_path / "stimuli")
    (tmp_path / "stimuli/stimulus.json").write_text(json.dumps(record))
    with pytest.raises(UserError, match=r"stimulus\.json"):
        fit(trials.assign(correct=1), tmp_path).run()
    assert "Zen" not in capsys.readouterr().out


def test_a_target_may_differ_from_the_studied_image(rng):
    templates, images = rng.random((10, 4)), rng.random((3, 5, 1, 1, 4))
    task = Task(
        lambda n, s: TunedUnits.tune(templates, n, s), images[0], images[2], "both", images[1]
    )
    trial = Trial(*task.units(4, 0.5)(images))
    exact = expected_accuracy(trial, most_active(trial.studied, 3), 0.2).ravel()
    np.testing.assert_allclose(task.accuracy(np.array([0.5, 0.2, 0, 4, 3])), exact, atol=1e-4)
    space = SearchSpace((0.25, 1), (0.1, 0.4), (0, 0.1), (4,), (3,))
    tabled = Surface.tabulate(task, space).accuracy(0, jax.numpy.array([0.5, 0.5, 0]))
    np.testing.assert_allclose(tabled, exact, atol=1e-3)


def test_templates_are_drawn_as_the_export_was_but_are_other_faces(lab, trials, fit):
    fresh = fit(trials.assign(correct=1)).shown.templates
    templates = np.array(list(fresh.images))
    np.testing.assert_allclose(templates, FACES.images(fresh.templates.identities), atol=0.6 / 255)
    tested = np.array([pixels(lab / path) for path in trials["studied_image"].unique()])
    assert np.abs(templates.reshape(N_TEMPLATES, 1, -1) - tested).max(axis=-1).min() > 0.05


def test_an_export_on_black_is_seen_with_the_borders_of_its_class(tmp_path, cache_dir):
    Stimuli(stimulus=Faces(size=48), trials=True, n_identities=3, n_repeats=1).write(tmp_path)
    rows = pd.read_csv(tmp_path / "stimuli/trials.csv").assign(correct=1)
    rows.to_csv(tmp_path / "answers.csv", index=False)
    fit = Fit(data=tmp_path / "answers.csv", n_templates=N_TEMPLATES, cache_dir=cache_dir)
    assert fit.model.s1.borders == "zero"
    assert fit.replace(features={"borders": "inside"}).model.s1.borders == "inside"
