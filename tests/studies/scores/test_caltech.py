import numpy as np
import pytest
from made_up_data import write_classes
from sklearn.metrics import recall_score
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from cortex.errors import UserError
from cortex.studies.scores.caltech import accuracy_by_class

WORDS = "+experiment=score dataset=caltech101 dataset.n_train=[2,4] dataset.size=48 dataset.path="
PATCHES = "features=face_patches features.n_patches=32 features.patch_sizes=[4]"


def test_the_classifier_is_a_scaler_and_a_linear_svm_fitted_to_the_training_images(rng):
    classes, training = rng.integers(4, size=200), np.arange(200) < 60
    features = (rng.normal(size=(200, 9)) + np.eye(9)[classes]) * rng.uniform(0.01, 50, 9)
    features[~training, 0] += 30  # a scaler that saw the test images would show
    svm = OneVsRestClassifier(SVC(kernel="linear", C=10 / 9))
    fitted = make_pipeline(StandardScaler(), svm).fit(features[training], classes[training])
    expected = recall_score(classes[~training], fitted.predict(features[~training]), average=None)
    np.testing.assert_allclose(accuracy_by_class(features, classes, training, 10), expected)


def test_patches_come_from_the_smallest_training_set_and_classes_count_alike(study, tmp_path):
    score = study(f"{WORDS}{write_classes(tmp_path)} dataset.n_images=8 {PATCHES}")
    results = score.run()
    place = results["place"].to_series()
    assert place.groupby(place.index.str[:3]).size().to_dict() == {"acc": 7, "ant": 6, "=x/": 8}
    assert list(score.training_images().labels.index) == list(place.index[place < 2])
    table = score.table(results)
    assert table.loc[("train_4", "c2"), "score"] == 1 > table.loc[("train_2", "pixels"), "score"]
    mean = results["class_accuracy"].mean("category").transpose("measure", "layer")
    np.testing.assert_allclose(results["score"], mean)
    assert "To score c1 too" in results.summary and "Fei-Fei" not in results.summary


def test_a_copy_is_found_below_the_path_and_credited(study, tmp_path):
    write_classes(tmp_path / "caltech-101" / "101_ObjectCategories")
    assert "Fei-Fei" in study(f"{WORDS}{tmp_path} features=pixels").run().summary


def test_a_damaged_image_stops_the_run_or_leaves_the_training_sets_whole(study, tmp_path):
    words = f"{WORDS}{write_classes(tmp_path)} features=pixels"
    first = tmp_path / study(words).training_images().labels.index[0]
    first.write_bytes(first.read_bytes()[:-300])
    with pytest.raises(UserError, match=r"dataset\.on_error=skip"):
        study(words).run()
    results = study(f"{words} dataset.on_error=skip").run()
    assert (results["place"] < 2).sum() == 6 and first.name in results.summary


@pytest.mark.parametrize(
    ("folders", "counts", "more", "message"),
    [
        ([""], (7, 4), "", "ant has 4. Lower dataset.n_train"),
        ([""], (7,), "", "and has accordion"),
        (["Train", "test"], (5, 5), "", "just above them"),
        ([""], (5, 5), "pooling=viewpoint", "dataset.fit=crop"),
    ],
)
def test_a_mistake_is_named(study, tmp_path, folders, counts, more, message):
    for folder in folders:
        write_classes(tmp_path / folder, counts)
    with pytest.raises(UserError, match=message):
        study(f"{WORDS}{tmp_path} {more}").run()
