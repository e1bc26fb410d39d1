import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

from cortex.errors import UserError
from cortex.stimuli import Faces, Folder, morph, object_class
from cortex.store import read_dataset
from cortex.store.pictures import write_stimuli

EXPORT = "+experiment=stimuli stimulus.size=48"


def test_each_file_shows_what_its_row_of_the_manifest_says(command, study):
    words = (
        f"{EXPORT} n_identities=3 n_partners=2 morphs=0.25 views=[-30,10] "
        "lamps=[-20,40] orientations=[upright,inverted]"
    )
    folder = command(words)
    manifest = pd.read_csv(folder / "stimuli" / "manifest.csv", keep_default_na=False)
    assert (len(manifest), manifest["path"].nunique(), manifest["identity"].nunique()) == (
        48,
        48,
        6,
    )
    people = dict(zip(["id1", "id2", "id3"], study(words).identities("test", 3), strict=True))
    faces, results = Faces(size=48), read_dataset(folder / "results.nc")
    for row in manifest.itertuples():
        identity = morph(people[row.source], people[row.partner or row.source], row.morph)
        image = faces.images(identity, faces.scene(yaw=row.view, lamp_elevation=row.light))
        saved = np.asarray(Image.open(folder / "stimuli" / row.path))
        expected = image if row.orientation == "upright" else image[::-1, ::-1]
        assert_allclose(saved, 255 * expected, atol=0.51)
        assert_allclose(results["mean_grey"].sel(path=row.path), saved.mean())
    assert (folder / "figures" / "contact_sheet.png").exists()
    found = Folder(path=folder / "stimuli").listing.images
    assert set(found) == set(manifest["path"])


@pytest.mark.parametrize(
    ("words", "lights"),
    [
        ("", [25]),
        ("azimuths=[-40,40]", [-40, 40]),
        ("azimuths=[0,9] lamps=[1,2.5]", ["az0_el1", "az0_el2.5", "az9_el1", "az9_el2.5"]),
    ],
)
def test_each_lighting_has_a_label_of_its_own(study, words, lights):
    results = study(f"{EXPORT} n_identities=1 views=0 {words}").run()
    assert list(results["light"].values) == lights
    assert len(set(results["mean_grey"].values)) == len(lights)


def test_large_images_are_drawn_singly_with_the_same_result(rng, monkeypatch):
    faces = Faces(size=48)
    people = faces.sample(rng, 2)
    together = faces.images(people)
    monkeypatch.setattr(object_class, "MAX_PARALLEL_SIZE", 32)
    assert_array_equal(faces.images(people), together)


def test_an_unfinished_export_has_no_manifest(tmp_path):
    def images():
        yield np.ones((4, 4))
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        write_stimuli(tmp_path, images(), pd.DataFrame({"path": ["a.png", "b.png"]}))
    assert [path.name for path in tmp_path.iterdir()] == ["a.png"]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("n_identities=300 n_partners=999 morphs=0.5", "225,750 images"),
        ("n_identities=1 morphs=0.5", "2 or more"),
        ("originals=true", "stimulus=meshes"),
        ("features=natural", "no model sees them"),
        ("orientations=sideways", "upright"),
    ],
)
def test_exports_without_meaning_are_refused(study, words, message):
    with pytest.raises(UserError, match=message):
        study(f"{EXPORT} {words}")
