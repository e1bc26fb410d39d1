"""Dissimilarity matrices as users save them."""

import numpy as np
import pandas as pd
import pytest
from made_up_data import struct_array
from numpy.testing import assert_allclose
from scipy.io import savemat
from scipy.spatial.distance import squareform

from cortex.datasets.own_matrices import read_dissimilarities
from cortex.errors import UserError

IMAGES = ["cats/Tom.png", "cats/2.png", "dogs/Rex II.jpg", "dogs/Zoë.png", "owl.v2.png"]
STEMS = ["tom", "2", "REX II", "Zoë", "owl.v2"]
PAIRS = np.random.default_rng(0).uniform(0.1, 2, (5, 10)).round(3)
ORDER = [3, 0, 4, 2, 1]
SQUARES = np.array([squareform(pairs)[np.ix_(ORDER, ORDER)] for pairs in PAIRS])
NAMES = [STEMS[i] for i in ORDER]
FRAME = pd.DataFrame(SQUARES[0], NAMES, NAMES)
BELOW = np.tri(5, k=-1, dtype=bool)


def read(path, labels=None, match="name", images=IMAGES):
    return read_dissimilarities(path, images, labels, match)


def renamed(names):
    return FRAME.set_axis(names).set_axis(names, axis=1)


TABLES = {
    "plain": FRAME.to_csv(),
    "corner": FRAME.to_csv(index_label="image"),
    "top only": FRAME.to_csv(index=False),
    "side only": FRAME.to_csv(header=False),
    "r": FRAME.to_csv(index_label=False, sep=" ", quoting=2),
    "tabs": FRAME.to_csv(sep="\t", lineterminator="\r\n"),
    "german": "\ufeffIT, Tier 1;;\n\n" + FRAME.to_csv(sep=";", decimal=",") + ";;;;;\n",
    "title": "# a note\nSubject 1, IT\n,,,,,\n" + FRAME.to_csv(),
    "empty edge": "".join(f",{line},\n" for line in FRAME.to_csv().splitlines()),
    "columns in another order": FRAME.iloc[:, ::-1].to_csv(),
    "lower triangle": FRAME.where(BELOW).to_csv(),
    "lower triangle, side only": FRAME.where(~BELOW.T).to_csv(header=False),
    "upper triangle": FRAME.where(BELOW.T, 0).to_csv(),
    "no diagonal": FRAME.where(BELOW | BELOW.T).to_csv(na_rep="NA"),
    "paths": renamed([IMAGES[i] for i in ORDER]).to_csv(),
    "windows": renamed([f"C:/lab/{IMAGES[i]}".replace("/", "\\") for i in ORDER]).to_csv(),
}


@pytest.mark.parametrize("name", TABLES)
def test_a_table_gives_the_same_however_it_was_saved(name, tmp_path):
    (path := tmp_path / "IT.CSV").write_bytes(TABLES[name].encode())
    assert_allclose(read(path)["IT"], PAIRS[:1])


def test_numbers_as_names_are_names_and_no_positions(tmp_path):
    renamed([i + 1 for i in ORDER]).to_csv(path := tmp_path / "it.csv")
    assert_allclose(read(path, images=[f"{i}.png" for i in range(1, 6)])["it"], PAIRS[:1])


@pytest.mark.parametrize(
    "array", [SQUARES, SQUARES.T, SQUARES[:2].T, np.array(list(map(squareform, SQUARES))).T]
)
def test_arrays_need_labels_or_a_request_to_go_by_position(array, tmp_path):
    np.save(path := tmp_path / "it.npy", array)
    with pytest.raises(UserError, match=r"does not name its rows.*match=position"):
        read(path)
    (labels := tmp_path / "names.txt").write_text("\n".join(["Image", *NAMES, ""]), "utf-8")
    by_name, by_position = read(path, labels)["it"], read(path, match="position")["it"]
    assert len(by_name) == (2 if 2 in array.shape else 5)
    assert_allclose(by_name, PAIRS[: len(by_name)])
    assert_allclose(by_position[1], squareform(SQUARES[1]))


def test_a_bare_matrix_is_read_whole(tmp_path):
    for separator, blank in ((" ", 0), (",", np.nan)):
        matrix = np.where(np.eye(5), blank, SQUARES[0])
        np.savetxt(path := tmp_path / "it.txt", matrix, delimiter=separator)
        assert_allclose(read(path, match="position")["it"][0], squareform(SQUARES[0]))


def test_matlab_variables_and_toolbox_structs_give_measures_and_subjects(tmp_path):
    path, labels = tmp_path / "rois.mat", np.array(NAMES, object)
    others = {"subjects": np.array(["A", "B", "C"], object), "ages": [20, 30, 40]}
    savemat(path, {"v1": SQUARES[:3].T, "it": SQUARES[3], "labels": labels} | others)
    with pytest.raises(UserError, match=r"No image has the label owl\.v2"):
        read(path, images=IMAGES[:4])
    found = read(path)
    assert list(found) == ["v1", "it"]
    assert_allclose(np.vstack(list(found.values())), PAIRS[:4])
    names = [f"hIT | {who} | Session: {n}" for who in "AB" for n in (1, 2)]
    savemat(path, {"RDMs": struct_array((2, 2), RDM=SQUARES[:4], name=names), "labels": NAMES})
    assert_allclose(read(path)["hIT"], PAIRS[:4].reshape(2, 2, 10).mean(axis=1))


def test_rsatoolbox_files_keep_regions_apart_and_average_sessions(tmp_path):
    from rsatoolbox.rdm import RDMs

    described = {
        "subj": [1, 1, 2, 1, 2],
        "session": [1, 2, 1, 1, 1],
        "roi": ["V1", "V1", "V1", "IT", "IT"],
        "age": [20, 20, 30, 20, 30],
    }
    images, names = ([x.replace("ë", "e") for x in texts] for texts in (IMAGES, NAMES))
    patterns = {"kind": list("aabbb"), "conds": names}
    RDMs(SQUARES, rdm_descriptors=described, pattern_descriptors=patterns).save(
        str(path := tmp_path / "rdms.hdf5")
    )
    found = read(path, images=images)
    assert_allclose(found["V1"], [PAIRS[:2].mean(axis=0), PAIRS[2]])
    assert_allclose(found["IT"], PAIRS[3:])
    RDMs(SQUARES).save(str(path := tmp_path / "bare.h5"), file_type="hdf5")
    with pytest.raises(UserError, match="does not name its rows"):
        read(path, images=[f"{i}.png" for i in range(5)])
    assert read(path, match="position")["bare"].shape == (5, 10)


def test_a_folder_has_a_subject_in_each_file_in_its_own_order(tmp_path):
    (folder := tmp_path / "it").mkdir()
    FRAME.to_csv(folder / "s2.csv")
    pd.DataFrame(squareform(PAIRS[1]), STEMS, STEMS).to_csv(folder / "s10.csv")
    (folder / "._s2.csv").write_bytes(b"\xff")
    assert_allclose(read(folder)["it"], PAIRS[:2])
    FRAME.mask(np.isin(FRAME, PAIRS[0, 0])).to_csv(folder / "s2.csv")
    with pytest.raises(UserError, match=r"only some .* cats/Tom\.png and cats/2\.png"):
        read(folder)
    assert np.isnan(read(folder / "s2.csv")["s2"]).tolist() == [[True] + [False] * 9]


@pytest.mark.parametrize(
    ("frame", "reason"),
    [
        (FRAME.iloc[1:, 1:], r"No row is for dogs/Zoë\.png"),
        (renamed(["Zoe", *NAMES[1:]]), r"No image has the label Zoe\. No row is for dogs/Zoë"),
        (renamed(["Tom.png", *NAMES[1:]]), r"More than one row is for cats/Tom\.png"),
        (renamed(["cats/Zoë", *NAMES[1:]]), "No image has the label cats/Zoë"),
        (FRAME.rename(columns={"tom": "tim"}), "'tom' does not name as many rows as columns"),
        (FRAME + BELOW, r"not symmetric: cats/Tom\.png and cats/2\.png"),
        (1 - FRAME, "seems to hold similarities"),
        (0 * FRAME, "no two values that differ"),
        (FRAME.astype(object).mask(BELOW, "far"), "line 3: a dissimilarity must be a number"),
        (FRAME.iloc[:, :2], "must be a square"),
    ],
)
def test_a_faulty_table_is_refused_by_name(frame, reason, tmp_path):
    frame.to_csv(path := tmp_path / "it.csv")
    with pytest.raises(UserError, match=reason):
        read(path)


def test_a_name_that_fits_two_images_is_refused(tmp_path):
    FRAME.to_csv(path := tmp_path / "it.csv")
    with pytest.raises(UserError, match=r"2 could be cats/2\.png or dogs/2\.png"):
        read(path, images=[*IMAGES, "dogs/2.png"])


@pytest.mark.parametrize("name", ["a.pkl", "a.npy", "a.mat", "a.hdf5", "a.csv", "a.xlsx"])
def test_a_pickle_or_a_damaged_file_gives_one_line(name, tmp_path):
    with (tmp_path / name).open("wb") as file:
        np.save(file, np.array([{}]))
    with pytest.raises(UserError, match=name) as caught:
        read(tmp_path / name)
    assert "\n" not in str(caught.value)
