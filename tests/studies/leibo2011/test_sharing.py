"""Which classes can share templates."""

import itertools

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sizes import POSTER

from cortex.analysis.sharing import compatibility
from cortex.errors import UserError


def test_compatibility_sees_changes_and_not_appearance(rng):
    path, looks = rng.normal(size=(6, 3000)), 9 * rng.normal(size=(4, 1, 3000))
    others = looks + np.array([3 * path, -path, rng.normal(size=path.shape), 0 * path])
    assert_allclose(compatibility(path[None], others), [[1, -1, 0, 0]], atol=0.03)


def test_sharing_matches_a_slow_calculation(study, tmp_path):
    one = study(
        f"+experiment=class_specificity {POSTER} stimulus=spikes sharing=true ~more.cars "
        "~more.paperclips"
    )
    results = one.write(tmp_path)
    table = pd.read_csv(tmp_path / "sharing.csv", index_col=[0, 1])
    assert_array_equal(results["test_class"], ["spikes", "pyramids", "faces"])
    assert not any("faces" in measure for measure in results["check_measure"].values)

    faces, spikes = (
        one.series("viewpoint", kind).features for kind in (one.more["faces"], one.stimulus)
    )
    for name, c2 in (("faces", faces), ("spikes", spikes)):
        correlations = [
            np.corrcoef(first, second)[0, 1]
            for stored in one.splits[0]
            for a, b in itertools.permutations(stored, 2)
            for first, second in zip(np.diff(faces[a], axis=0), np.diff(c2[b], axis=0), strict=True)
        ]
        assert_allclose(table.loc["faces", name]["compatibility"], np.mean(correlations), atol=1e-4)
    auc = results["auc"].sel(radius=60)
    assert_allclose(results["gain"], auc.sel(layer="c3") - auc.sel(layer="c2"), atol=1e-6)
    apart = table.query("template_class != test_class")
    expected = [rows["compatibility"].corr(rows["gain"]) for rows in (table, apart)]
    assert_allclose(results["correlation"][:2], expected, atol=1e-6)


@pytest.mark.parametrize(
    ("words", "reason"),
    [("sharing=true", "how templates change"), ("pooling.rule=pca", "no components")],
)
def test_what_needs_pooling_is_refused_without_it(words, reason, study):
    with pytest.raises(UserError, match=reason):
        study(f"+experiment=class_specificity pooling=none {words}")
