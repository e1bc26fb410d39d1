"""Scores on made-up data, against rsatoolbox and slow calculations."""

import json

import numpy as np
import pandas as pd
import pytest
from made_up_data import (
    N_OBJECTS,
    N_PAIRS,
    WORKER,
    write_face_matching,
    write_face_patch_am,
    write_objects92,
    write_rdm,
)
from numpy.testing import assert_allclose
from PIL import Image
from scipy.spatial.distance import cdist, pdist, squareform
from scipy.stats import spearmanr

from cortex.analysis.rsa import noise_ceiling, rank_codes, spearman
from cortex.analysis.view_tuning import population_similarity, tuning_indices
from cortex.datasets.face_matching import ANSWERS, PAIRS, TEMPLATES
from cortex.encoders import Pixels, represent
from cortex.errors import UserError
from cortex.model import hmax1999
from cortex.stats.intervals import identity_counts
from cortex.stimuli.files.image_files import read_image
from cortex.store import read_dataset
from cortex.store.explanation import Explanation
from cortex.studies import FaceMatching, FacePatchAM, Objects92, Rdm, Result, Score
from cortex.studies.scores.face_matching import split_half_ceiling

COLUMNS = ["measure", "layer", "score", "ci_low", "ci_high", "ceiling_low", "ceiling_high"]


@pytest.mark.slow
def test_objects92_agrees_with_rsatoolbox(tmp_path, cache_dir):
    from rsatoolbox import data, inference, rdm

    images, measured = write_objects92(tmp_path / "deep" / "copy")
    study = Score(dataset=Objects92(path=tmp_path), layers="c2", cache_dir=cache_dir)
    result = study.result()
    assert list(result.flat_table) == COLUMNS and "not the published one" in result.data.summary
    assert list(result.data["layer"]) == ["pixels", "c2"]
    c2 = represent(hmax1999("inside"), images)["c2"].values.astype(float)
    model = rdm.RDMs(rdm.calc_rdm(data.Dataset(c2), "correlation").dissimilarities)
    for name, pairs in measured.items():
        subjects = rdm.RDMs(pairs.mean(axis=1) if name == "human_it" else pairs)
        ours = result.table.loc[name, "c2"]
        assert_allclose(ours["score"], rdm.compare(model, subjects, "spearman").mean(), atol=1e-5)
        ceiling = inference.boot_noise_ceiling(subjects, "spearman") if len(pairs) > 1 else np.nan
        assert_allclose(ours[["ceiling_low", "ceiling_high"]], ceiling, atol=1e-5)

    # The same draws of images and subjects, made by rsatoolbox's own copying of rows.
    subjects, samples = rdm.RDMs(measured["judgements"]), []
    draws = (
        identity_counts(study.rng("images"), N_OBJECTS),
        identity_counts(study.rng("subjects"), 4),
    )
    for of_images, of_subjects in zip(*(counts[1:].astype(int) for counts in draws), strict=True):
        drawn = np.repeat(range(N_OBJECTS), of_images)
        pair = (one.subsample_pattern("index", drawn) for one in (model, subjects))
        samples.append(rdm.compare(*pair, "spearman")[0] @ of_subjects / 4)
    ours = result.table.loc["judgements", "c2"][["ci_low", "ci_high"]]
    assert_allclose(ours, np.quantile(samples, [0.025, 0.975]), atol=1e-5)


def test_ties_counts_and_constants_in_rank_correlations(rng):
    from rsatoolbox import inference, rdm

    values, counts = rng.integers(4, size=(4, 28)).astype(float), rng.integers(3, size=28)
    codes = rank_codes(np.vstack([1 + 1e-12 * values, np.ones(28)]))
    ours = np.asarray(spearman(codes, codes, counts.astype("f4")))
    assert_allclose(ours[:4, :4], spearmanr(values.repeat(counts, 1), axis=1)[0], atol=1e-6)
    assert not ours[4].any()
    theirs = inference.boot_noise_ceiling(rdm.RDMs(values), "spearman")
    assert_allclose(noise_ceiling(values), theirs, atol=1e-6)


def test_a_model_that_made_the_users_matrix_scores_one(tmp_path, cache_dir):
    names, matrix = write_rdm(tmp_path)
    dataset = Rdm(path=tmp_path / "it.csv", images=tmp_path / "images", size=48)
    study = Score(dataset=dataset, features=Pixels(size=None), cache_dir=cache_dir)
    matrix[0, 1] = matrix[1, 0] = np.nan
    pd.DataFrame(matrix, names, names).iloc[::-1, ::-1].to_csv(dataset.path)
    assert_allclose(study.table(study.cached_results()).iloc[0, :3], 1, atol=1e-5)
    by_position = study.replace(dataset={"match": "position"}).result()
    assert by_position.table["score"].item() < 0.8 and "27 pairs" in by_position.data.summary
    assert "failures" not in by_position.data.attrs
    # The cache notices that the file has changed.
    pd.DataFrame(-matrix - 1, names, names).to_csv(dataset.path)
    assert_allclose(study.cached_results()["score"], -1, atol=1e-5)

    Image.open(image := tmp_path / "images" / names[0]).resize((48, 60)).save(image)
    with pytest.raises(UserError, match=r"Thing 5\.png is 60 x 48.*dataset\.fit=crop"):
        study.run()
    image.write_text("damaged")
    with pytest.raises(UserError, match=r"Thing 5\.png[^\n]*$"):
        study.run()


@pytest.mark.slow
def test_face_matching_matches_a_slow_calculation_and_names_no_worker(command, tmp_path, capsys):
    answers = write_face_matching(copy := tmp_path / "copy")
    folder = command(
        "+experiment=score dataset=face_matching dataset.path=copy dataset.size=48 "
        "features=pixels features.size=null"
    )
    results, table = read_dataset(folder / "results.nc"), Result.load(folder).table["score"]
    written = [path.read_bytes() for path in folder.rglob("*") if path.is_file()]
    assert not any(WORKER.encode() in one for one in [*written, str(capsys.readouterr()).encode()])
    assert "failures" not in results.attrs and (folder / "figures/pairs.png").exists()
    assert "On accuracy_flat, the pixels score 1" in Explanation.of(results).answer

    def pixels(folder, names):
        return np.array(
            [read_image(copy / folder / f"{name}.png").ravel() for name in names], float
        )

    shown = pixels(PAIRS.format(2), (f"{p + 1}_{s}" for p in range(N_PAIRS) for s in (1, 2)))
    stored, same = pixels(TEMPLATES, range(1, 22)), np.arange(N_PAIRS) < N_PAIRS // 2
    s3 = np.exp(-cdist(shown, stored, "sqeuclidean") / (2 * np.median(pdist(stored) ** 2)))
    for layer, x in {"pixels": shown, "s3": s3, "c3": s3.reshape(-1, 3, 7).max(axis=-1)}.items():
        alike = np.corrcoef(x)[::2, 1::2].diagonal()
        expected = np.mean((alike > np.median(alike)) == same)
        assert_allclose(table["accuracy_shape_only", layer], expected)
        expected = np.corrcoef(alike, answers[1].mean(axis=0))[0, 1]
        assert_allclose(table["correlation_shape_only", layer], expected, atol=1e-3)
    assert_allclose(table["accuracy_flat", "people"], np.mean(answers[2] == same))


@pytest.mark.parametrize(
    "damage",
    [
        lambda text: text.replace("workerid, condition, stimulus", "stimulus, condition, workerid"),
        lambda text: text.partition("\n")[2],
        lambda text: text.rpartition("\n")[0],
    ],
)
def test_a_damaged_table_of_answers_is_refused_without_quoting_it(damage, tmp_path):
    write_face_matching(tmp_path)
    (path := tmp_path / ANSWERS.format(3)).write_text(damage(path.read_text()))
    with pytest.raises(UserError, match="experiment_3") as caught:
        Score(dataset=FaceMatching(path=tmp_path), cache_dir=tmp_path).run()
    assert WORKER.lower() not in str(caught.value).lower()


def test_the_true_probabilities_reach_the_upper_ceiling(rng):
    true = rng.uniform(0.3, 0.7, 2000)
    answers = (rng.random((20, 2000)) < true).astype(float)
    low, high = split_half_ceiling(answers, rng)
    assert_allclose(low, np.corrcoef(answers[:10].mean(0), answers[10:].mean(0))[0, 1], atol=0.04)
    assert_allclose(high, np.corrcoef(true, answers.mean(0))[0, 1], atol=0.02)


@pytest.mark.slow
def test_monkeys_and_model_are_measured_alike(tmp_path, cache_dir):
    spikes = write_face_patch_am(tmp_path / "copy")
    dataset = FacePatchAM(path=tmp_path, window=(11, 13))
    small = {"stimulus": {"size": 48}, "n_templates": 3, "views": [-60, 0, 60]}
    study = Score(dataset=dataset, layers=["c2", "c3"], cache_dir=cache_dir, **small)
    result, angles = study.result(), np.array([-90.0, -45, 0, 45, 90])
    assert list(result.data["layer"]) == ["monkey_am", "pixels", "c2", "c3"]
    assert "4 of 5 sites" in result.data.summary and "failures" not in result.data.attrs
    assert "different faces" in Explanation.of(result.data).answer
    assert len(next(iter(json.loads(result.data.tables).values()))["corrected"]) == 3
    assert list(result.figures) == ["scores", "similarity"]

    scene = study.stimulus.scene(yaw=angles)
    c2 = study.renderings.features(study.identities("test", 4)[:, None], scene)
    for layer, responses in {"monkey_am": spikes, "c2": c2}.items():
        similarity = population_similarity(responses)
        right = range(4) == similarity[..., 2].argmax(axis=-1).T
        expected = [*tuning_indices(similarity, angles, np.ones((1, 4)))[0]]
        expected += [right[[1, 3]].mean(), right[[0, 4]].mean()]
        assert_allclose(result.data["score"].sel(layer=layer), expected, atol=1e-4)

    with pytest.raises(UserError, match="lacks some of the bins from 100 to 400"):
        study.replace(dataset=FacePatchAM(path=tmp_path)).run()
    next((tmp_path / "copy").glob("*001.rda")).write_text("damaged")
    with pytest.raises(UserError, match=r"site001\.rda is damaged"):
        study.run()


@pytest.mark.slow
def test_any_function_is_scored_with_pooling_over_rendered_templates(tmp_path, cache_dir):
    images, _ = write_objects92(tmp_path / "copy")
    study = Score(
        dataset=Objects92(path=tmp_path),
        features=lambda batch: batch[:, ::8, ::8],
        pooling={"over": "illumination"},
        stimulus={"size": 48},
        n_templates=3,
        lamps=[-30, 30],
        cache_dir=cache_dir,
    )
    results = study.run()
    assert list(results["layer"]) == ["pixels", "features", "s3", "c3"]
    stored = study.rendered_templates().templates.reshape(6, -1).astype(float)
    shown = represent(study.encoder, images)["features"].values
    s3 = np.exp(-cdist(shown, stored, "sqeuclidean") / (2 * np.median(pdist(stored) ** 2)))
    c3 = pdist(s3.reshape(-1, 3, 2).max(axis=-1), "correlation")
    assert_allclose(results["dissimilarity"].sel(layer="c3"), squareform(c3), atol=1e-3)


def test_a_name_gives_the_same_study_as_the_command_line(study, cache_dir):
    by_name = Score(dataset="face_matching", cache_dir=cache_dir)
    assert by_name.as_config() == study("+experiment=score dataset=face_matching").as_config()
    assert by_name.scored_layers == ["pixels", "c1", "c2", "s3", "c3"]


@pytest.mark.parametrize(
    ("words", "reason"),
    [
        ("", "dataset=NAME, with one of .*objects92"),
        ("dataset.path=.", "dataset=NAME"),
        ("dataset=objects92 dataset.path=nowhere", "there is nothing at"),
        ("dataset=objects92 layers=c3", "add pooling=viewpoint"),
        ("dataset=objects92 n_templates=5", "drop n_templates, or add pooling=viewpoint"),
        ("dataset=objects92 stimulus.mask=oval", "drop the stimulus settings"),
        ("dataset=objects92 stimulus=folder stimulus.path=.", "dataset.images=FOLDER"),
        ("dataset=rdm dataset.path=.", "dataset.images is needed"),
        ("dataset=face_patch_am dataset.window=[400,100]", "end after it starts"),
    ],
)
def test_what_has_no_meaning_is_refused(words, reason, study):
    with pytest.raises(UserError, match=reason):
        study(f"+experiment=score {words}")


@pytest.mark.parametrize("setting", [{"n_templates": 5}, {"views": [-30, 0, 30]}])
def test_face_matching_refuses_settings_for_templates_that_it_brings_itself(setting, tmp_path):
    study = Score(dataset=FaceMatching(path=tmp_path), cache_dir=tmp_path, **setting)
    with pytest.raises(UserError, match=f"leave {next(iter(setting))} alone"):
        study.run()
