"""`extract`, `rsa` and the experiments on photographs, on a small folder of six people."""

import itertools

import numpy as np
import pandas as pd
import pytest
import reference
import rsatoolbox
import scipy
import xarray as xr
from helpers import NAMES, PIXELS, write_photographs
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

from cortex.encoders import hmax
from cortex.errors import UserError
from cortex.model import encode, hmax1999
from cortex.store import read_dataset
from cortex.store.pictures import eight_bit
from cortex.studies.rosen2003.photograph_trials import draw_trials

FOLDER = "stimulus=folder stimulus.path=in stimulus.size=null"
EXTRACT = f"+experiment=extract {FOLDER}"
MODEL = hmax1999("inside")


@pytest.fixture(autouse=True)
def photographs(tmp_path, monkeypatch):
    write_photographs(tmp_path / "in")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("cortex.stimuli.sets.BLOCK_PIXELS", 3 * 128 * 128)


@pytest.fixture
def encoded(monkeypatch):
    """Collects every image that reaches the model."""
    seen, real = [], hmax.stream_layers

    def counted(model, images, *rest, **named):
        return real(model, (seen.append(image) or image for image in images), *rest, **named)

    monkeypatch.setattr(hmax, "stream_layers", counted)
    return seen


@pytest.mark.filterwarnings("ignore:Glyph")
def test_every_format_holds_the_same_features_and_labels(command):
    folder = command(f"{EXTRACT} layers=[c2,c1] formats=[npz,mat,csv,brainscore]")
    results = read_dataset(folder / "results.nc")
    assert results["image"].values.tolist() == NAMES and results["c2"].dims == ("image", "unit")
    assert_allclose(results["c2"], encode(MODEL, PIXELS), atol=1e-6)
    for band, expected in enumerate(reference.c1(PIXELS[4], "inside")):
        assert_allclose(results[f"c1_band{band}"][4], expected, atol=3e-4)

    npz = np.load(folder / "features.npz")
    mat = scipy.io.loadmat(folder / "features.mat", squeeze_me=True)
    for file in (npz, mat):
        assert file["image"].tolist() == NAMES and file["identity"][0] == "007"
        for name in ("c2", "c1_band3"):
            assert_array_equal(file[name], results[name])
    sheet = pd.read_csv(folder / "features.csv")
    assert_allclose(sheet.filter(like="c2_"), results["c2"], atol=1e-7)
    assembly = xr.load_dataarray(folder / "features_brainscore.nc")
    assert assembly.dims == ("presentation", "neuroid")
    assert assembly["stimulus_id"].values.tolist() == NAMES
    assert len(set(assembly["neuroid_id"].values)) == assembly.sizes["neuroid"]
    assert_array_equal(assembly[:, assembly["layer"] == "c2"], results["c2"])

    for table in (sheet, pd.read_csv(folder / "results.csv")):
        assert table.loc[6, ["image", "identity"]].tolist() == ["'=cmd/1.png", "'=cmd"]
    page = (folder / "report.html").read_text()
    assert "&lt;b&gt;" in page and "<b>" not in page


def test_a_format_past_its_limit_is_refused_before_any_work(study, encoded, tmp_path):
    for words, message in [
        ("formats=csv stimulus.size=128", "spreadsheets open"),
        ("formats=mat stimulus.size=4096 layers=[pixels,c1]", "limit is 2.1 GB"),
    ]:
        with pytest.raises(UserError, match=message):
            study(f"{EXTRACT} layers=c1 {words}").write(tmp_path)
    assert not encoded


def test_mixed_shapes_give_the_c2_of_each_alone_and_no_c1(study):
    Image.fromarray(PIXELS[0, :41, :35]).save("in/narrow.png")
    c2 = study(EXTRACT).run()["c2"].sel(image="narrow.png")
    assert_allclose(c2, reference.hardwired_c2(reference.c1(PIXELS[0, :41, :35], "inside")), 1e-5)
    with pytest.raises(UserError, match=r"narrow.png is 41 x 35. Add stimulus.fit=crop"):
        study(f"{EXTRACT} layers=[c1,c2]").run()
    assert study(f"{EXTRACT} layers=[c1,c2] stimulus.fit=pad").run().sizes["row_0"] == 24


def test_bad_files_are_all_named_or_skipped_and_finished_work_is_kept(study, encoded, tmp_path):
    words, whole = f"{EXTRACT} stimulus.background=0.25", (tmp_path / "in" / NAMES[0]).read_bytes()
    for name in ("a.png", "zz.png"):
        (tmp_path / "in" / name).write_bytes(whole[:300])
    with pytest.raises(UserError, match=r"(?s)a\.png: .*truncated.*zz\.png.*on_error=skip"):
        study(words).run()
    for name in ("a.png", "zz.png"):
        (tmp_path / "in" / name).rename(tmp_path / name)
    encoded.clear()
    clean = study(words).run()
    assert len(encoded) <= 6  # at most the block whose end moved

    (tmp_path / "a.png").rename(tmp_path / "in" / "a.png")
    Image.fromarray(PIXELS[0, :20]).save("in/thin.png")
    Image.new("L", (48, 48), 9).save("in/blank.png")
    (tmp_path / "in" / "self").symlink_to("self")
    with pytest.raises(UserError, match=r"thin\.png.*minimum size"):
        study(words).run()
    results = study(f"{words} stimulus.on_error=skip").run()
    assert results["skipped"].values.tolist() == ["a.png", "blank.png", "self", "thin.png"]
    assert "a.png, blank.png, self, thin.png" in results.attrs["summary"]
    assert results["c2"].equals(clean["c2"])


def test_a_bad_file_is_skipped_among_photographs_of_mixed_shapes(study, tmp_path):
    Image.fromarray(PIXELS[0, :41, :35]).save("in/007/narrow.png")
    words = f"+experiment=inversion {FOLDER} n_trials=3 stimulus.on_error=skip"
    clean = study(words).run()
    (tmp_path / "in/007/cut.png").write_bytes((tmp_path / "in" / NAMES[0]).read_bytes()[:300])
    results = study(words).run()
    assert results["skipped"].values.tolist() == ["007/cut.png"]
    assert_allclose(results["accuracy"], clean["accuracy"], atol=1e-6)


def test_an_edited_image_or_a_new_setting_is_never_served_stale(study, encoded):
    words = f"{EXTRACT} stimulus.background=0.5"
    first = study(words).run()["c2"]
    Image.fromarray(PIXELS[9]).save(f"in/{NAMES[0]}")
    encoded.clear()
    second = study(words).run()["c2"]
    assert_array_equal(second, first[[9, *range(1, len(NAMES))]])
    assert 0 < len(encoded) < len(NAMES) / 2
    assert abs(study(f"{words} features.borders=zero").run()["c2"] - second).max() > 1e-3


def test_merged_shards_equal_the_unsplit_run(command, study, tmp_path):
    for index in range(9):  # all of the last shard
        cut = (tmp_path / "in" / NAMES[0]).read_bytes()[:300]
        (tmp_path / "in" / f"zz{index}.png").write_bytes(cut)
    words = f"{EXTRACT} layers=[c1,c2] stimulus.on_error=skip figures=null formats=npz"
    folder = command(f"-m {words} n_shards=3 shard=2,0,1")
    merged = read_dataset(folder / "results.nc")
    xr.testing.assert_equal(merged.drop_vars("explanation_pictures"), study(words).run())
    assert_array_equal(np.load(folder / "features.npz")["c2"], merged["c2"])
    with pytest.raises(SystemExit, match="each of its n_shards=3 shards once"):
        command(f"-m {words} n_shards=3 shard=0,2")
    with pytest.raises(SystemExit, match="nothing else is swept"):
        command(f"-m {words} n_shards=2 shard=0,1 seed=0,1")


@pytest.mark.parametrize("name", ["2024_01", "1.10", "Zoë's (new), 李"])
def test_a_folder_of_any_name_and_without_labels(name, command, tmp_path):
    (tmp_path / "in" / "007").rename(tmp_path / name)
    words = f'+experiment=rsa {FOLDER} "stimulus.path={name}" layers=pixels figures=null'
    matrix = read_dataset(command(words) / "results.nc")["dissimilarity"]
    assert_allclose(matrix[0], 1 - np.corrcoef(PIXELS[:3].reshape(3, -1)), atol=1e-5)


def test_exported_stimuli_read_back_with_their_labels(command, study):
    folder = command(
        "+experiment=stimuli stimulus.size=48 n_identities=5 morphs=[] views=[0,30] "
        "orientations=[upright,inverted] figures=null "
        "stimulus.gamma=1 stimulus.spread=2 stimulus.lamp_elevation=8"
    )
    words = f"stimulus=folder stimulus.path={folder}/stimuli stimulus.size=null"
    results = study(f"+experiment=extract {words}").run()
    faces = study("+experiment=inversion stimulus.size=48")
    drawn = faces.stimulus.images(faces.identities("test", 5), faces.stimulus.scene(yaw=30.0))
    chosen = (results["view"] == 30) & (results["orientation"] == "inverted")
    assert_allclose(results["c2"][chosen], encode(MODEL, eight_bit(drawn[:, ::-1, ::-1])), 1e-4)
    people = study(f"+experiment=inversion {words}").people
    assert [
        people.photographs.labels["orientation"].iloc[rows].tolist() for rows in people.people
    ] == [["upright"] * 2] * 5


@pytest.mark.filterwarnings("ignore:Glyph")
@pytest.mark.parametrize("metric", ["correlation", "euclidean"])
def test_rsatoolbox_loads_the_matrices_that_it_would_compute(metric, command):
    figures = "figures=null" * (metric == "euclidean")
    folder = command(f"+experiment=rsa {FOLDER} metric={metric} {figures}")
    ours = rsatoolbox.rdm.load_rdm(str(folder / "rdms.hdf5"))
    assert list(ours.pattern_descriptors["image"]) == NAMES
    assert ours.pattern_descriptors["identity"][-1] == "Zoë, 李"
    for layer, vectors in [("pixels", PIXELS / 255), ("c2", encode(MODEL, PIXELS))]:
        dataset = rsatoolbox.data.Dataset(vectors.reshape(len(NAMES), -1).astype(float))
        theirs = rsatoolbox.rdm.calc_rdm(dataset, metric)
        assert_allclose(ours.subset("layer", layer).dissimilarities, theirs.dissimilarities, 2e-3)
        assert ours.dissimilarity_measure == theirs.dissimilarity_measure


def test_rsa_takes_a_rendered_class(study):
    rsa = study("+experiment=rsa stimulus.size=48 n_objects=2 views=[0,30] layers=c2")
    faces = rsa.stimulus.sample(rsa.rng("objects"), 2)[:, None]
    images = rsa.stimulus.images(faces, rsa.stimulus.scene(yaw=np.array([0, 30])))
    expected = 1 - np.corrcoef(encode(rsa.model, images.reshape(4, 48, 48)))
    results = rsa.run()
    assert_allclose(results["dissimilarity"][0], expected, atol=1e-5)
    assert_allclose(rsa.table(results)["same_identity"], expected[[0, 2], [1, 3]].mean(), 1e-3)


def test_inversion_on_photographs_matches_sampled_trials(command, study, rng):
    words = f"+experiment=inversion {FOLDER} n_trials=3 observers.broad.sigma=0.2"
    table = pd.read_csv(command(words) / "results.csv", index_col=[0, 1])
    one = study(words)
    templates, tests = one.people.split(0)
    assert not set(np.concatenate(templates)) & set(np.concatenate(tests))
    assert_array_equal(one.training_images().rows, np.concatenate(templates))
    partners = np.array([[1, 2], [2, 0], [0, 1]])
    studied, target, other = np.broadcast_arrays(
        *draw_trials(one.rng("trials"), tests, partners, one.people.conditions, 3)
    )
    assert (studied != target).all() and (studied // 3 == target // 3).all()
    assert (other // 3 != target // 3).all()

    centres = encode(MODEL, PIXELS)[np.concatenate(templates)].astype(float)
    c2 = encode(MODEL, PIXELS[:, ::-1, ::-1])
    width = reference.width(centres, np.concatenate(templates) // 3, 20, 0.2)
    responses = np.array(
        [reference.tuned_units(centres, 20, width, x, centres.mean(0)) for x in c2]
    )
    shown = responses[np.stack([target, other])] - responses[studied]
    distance = np.sum((shown + 0.1 * rng.normal(size=(5000, *shown.shape))) ** 2, axis=-1)
    expected = np.mean(distance[:, 0] < distance[:, 1])
    assert_allclose(table.loc["broad", "inverted"]["accuracy"], expected, atol=0.006)


def test_invariance_on_photographs_matches_a_slow_calculation(command, study, tmp_path):
    views = np.resize([0.0, 20, -50], len(NAMES))
    manifest = pd.DataFrame({"path": NAMES, "identity": [n.split("/")[0] for n in NAMES]})
    words = f"+experiment=invariance {FOLDER} features=hardwired n_splits=2"
    by_folder = study(words).run()
    manifest[::-1].to_csv(tmp_path / "in" / "manifest.csv", index=False)
    assert_allclose(study(words).run()["auc"], by_folder["auc"], atol=1e-6)

    manifest.assign(view=views).to_csv(tmp_path / "in" / "manifest.csv", index=False)
    results, one = read_dataset(command(words) / "results.nc"), study(words)
    assert results["radius"].values.tolist() == [30, 60]
    c2, scores = encode(MODEL, PIXELS).astype(float), []
    for templates, tests in map(one.people.split, range(2)):
        stored = c2[np.concatenate(templates)]
        sigma = np.median([np.linalg.norm(a - b) for a, b in itertools.combinations(stored, 2)])
        c3 = [[reference.tuned_units(c2[t], 256, sigma, x).max() for t in templates] for x in c2]
        similar = np.corrcoef(c3)
        for rows in tests:
            others = [row for p in tests for row in p[:2] if p is not rows]
            scores.append(np.mean(similar[rows[0], rows[1]] > similar[rows[0], others]))
    assert_allclose(results["auc"].sel(layer="c3", radius=30), np.mean(scores), atol=1e-6)


def test_too_few_people_are_refused(study):
    with pytest.raises(UserError, match="There are 6 people"):
        study(f"+experiment=inversion {FOLDER} n_templates=4").run()
    with pytest.raises(UserError, match="Give each person a sub-folder"):
        study(f"+experiment=inversion {FOLDER} stimulus.path=in/007").run()
