import itertools

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy.io import savemat

from cortex.errors import UserError
from cortex.store.dictionaries import read_dictionary


def layout(patches):
    """MATLAB's `patch(:)`, a number at a time: rows run fastest, then columns and orientations."""
    cells = np.empty((1, len(patches)), object)
    for index, group in enumerate(patches):
        k = group.shape[-1]
        places = itertools.product(range(4), range(k), range(k))
        cells[0, index] = np.array([group[:, turn, row, col] for turn, col, row in places], float)
    sizes = [[*group.shape[2:], 4, len(group)] for group in patches]
    return {"patches": cells, "patchSizes": np.array(sizes, float).T}


@pytest.fixture
def patches(rng):
    return [rng.random((n, 4, k, k), np.float32) for n, k in ((3, 4), (1, 2), (5, 3))]


def test_matlab_patches_become_the_models_units(tmp_path, patches, study):
    savemat(tmp_path / "set.MAT", layout(patches), appendmat=False, do_compression=True)
    fmri = study(
        f"+experiment=fmri n_afferents=4 features=natural features.dictionary={tmp_path}/set.MAT"
    )
    assert fmri.features.n_units == 9
    for found, original in zip(fmri.model.s2.patches, patches, strict=True):
        assert_array_equal(found, original)
    with pytest.raises(UserError, match="features=natural"):
        read_dictionary(tmp_path / "set.MAT", "hmax1999")


def test_a_dictionary_is_read_again_only_if_it_changed(tmp_path, patches):
    path = tmp_path / "set.mat"
    savemat(path, layout(patches))
    assert read_dictionary(path, "serre2007")[0] is read_dictionary(str(path), "serre2007")[0]
    savemat(path, layout(patches[2:]))
    assert_array_equal(read_dictionary(path, "serre2007"), patches[2:])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda v: {"cPatches": v["patches"]}, "patches and patchSizes, but has cPatches"),
        (lambda v: v | {"patchSizes": [4, 2, 3]}, "four positive whole numbers"),
        (lambda v: v | {"patchSizes": "4 2 3"}, "four positive whole numbers"),
        (lambda v: v | {"patchSizes": v["patchSizes"] * [[1], [2], [1], [1]]}, "square"),
        (lambda v: v | {"patchSizes": v["patchSizes"] * [[1], [1], [2], [1]]}, "4 orientations"),
        (lambda v: v | {"patchSizes": v["patchSizes"] * [[1], [1], [1], [1e4]]}, "90,000 patches"),
        (lambda v: v | {"patchSizes": v["patchSizes"][:, [0, 0, 1]]}, "size twice"),
        (lambda v: v | {"patchSizes": v["patchSizes"][:, ::-1]}, "must be 36 x 5 .* is 64 x 3"),
        (lambda v: v | {"patches": v["patches"][0, 0]}, "cell array"),
        (lambda v: v | {"patches": v["patches"] * [1, np.nan, 1]}, "size 2 hold NaN"),
    ],
)
def test_other_layouts_are_refused(tmp_path, patches, change, message):
    savemat(tmp_path / "set.mat", change(layout(patches)))
    with pytest.raises(UserError, match=rf"set\.mat.*{message}"):
        read_dictionary(tmp_path / "set.mat", "serre2007")


def test_unreadable_files_are_refused(tmp_path, patches):
    path = tmp_path / "set.mat"
    savemat(path, layout(patches))
    newer = b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM" + bytes(384)
    for content, message in (
        (path.read_bytes()[:900], "cut short"),
        (b"", "damaged"),
        (newer, "-v7"),
    ):
        path.write_bytes(content)
        with pytest.raises(UserError, match=message):
            read_dictionary(path, "serre2007")
