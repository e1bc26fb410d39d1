"""The experiment `fisher`, against the model itself."""

import numpy as np
import pandas as pd
import pytest
import reference
import xarray as xr
from helpers import c2_of
from numpy.testing import assert_allclose
from scipy import stats
from sizes import SIZES

from cortex.errors import UserError
from cortex.model import encode
from cortex.stimuli import morph
from cortex.studies.probes.fine_changes import MULTIPLES, RUNGS, STANDARD_SHARE

TINY = f"+experiment=fisher {SIZES['fisher']} sigma=0.3 pooling=viewpoint"


def test_each_axis_changes_only_its_own_setting(study):
    one = study(f"{TINY} n_renders=1")
    images, objects = one.changed(0), one.stimulus
    start, end = one.identities("test", 4)[:2]
    shares = STANDARD_SHARE + np.array([0.64, 0, 0])
    scene = objects.scene(yaw=np.array([0, 4, 0]), lamp_elevation=np.array([25, 25, 41]))
    assert_allclose(images[:, -1], objects.images(morph(start, end, shares), scene), atol=1e-5)


def test_the_experiment_matches_finite_differences_through_the_model(command, study):
    folder, one = command(TINY), study(TINY)
    results = xr.load_dataset(folder / "results.nc")
    table = pd.read_csv(folder / "results.csv", index_col=["axis", "layer", "orientation"])
    assert list(results["layer"]) == ["pixels", "c1", "c2", "tuned", "pooled"]
    assert_allclose(table["threshold"], table["information"] ** -0.5, rtol=1e-5)

    templates = c2_of(one, one.identities("templates", 8)[:, None], yaw=np.array(one.views))

    def tuned(c2, sigma=0.3):
        return reference.tuned_units(templates.reshape(16, -1), 160, sigma, c2)

    def pooled(c2, sigma=0.3):
        return tuned(c2, sigma).reshape(8, 2).max(axis=1)

    # The lamp moves by 1 degree a step, and leaves the outline alone.
    lines = [dict(zip(MULTIPLES, one.changed(i)[2, :, ::-1, ::-1], strict=True)) for i in range(2)]
    slopes = np.array([[(at[h] - at[-h]) / (2 * h) for at in lines] for h in (1, 0.5)])
    whole, half = (slopes**2).sum(axis=(2, 3)).mean(axis=1) / 0.1**2
    pixels = table.loc["lighting", "pixels", "inverted"]
    assert_allclose(pixels[["information", "step_change"]], [whole, half / whole - 1], rtol=1e-3)

    standard = np.array([at[0] for at in lines])
    below, above = (
        encode(one.model, standard + e * slopes[0]).astype(float) for e in (-0.02, 0.02)
    )

    def slow(layer, *sigma):
        changes = [layer(b, *sigma) - layer(a, *sigma) for a, b in zip(below, above, strict=True)]
        return np.sum(np.square(changes)) / 2 / (0.04 * 0.1) ** 2

    lighting = results.sel(axis="lighting", orientation="inverted")
    for name, layer in (("c2", np.asarray), ("tuned", tuned), ("pooled", pooled)):
        assert_allclose(lighting["information"].sel(layer=name), slow(layer), rtol=0.05)
    by_sigma = [slow(pooled, sigma) for sigma in results["sigma"].values]
    assert_allclose(lighting["best_sigma"], results["sigma"][np.argmax(by_sigma)], rtol=0.1)

    first, *changed = map(tuned, encode(one.model, [lines[0][rung] for rung in (0, *RUNGS)]))
    expected = stats.norm.cdf(np.linalg.norm(changed - first, axis=1) / 0.1 / np.sqrt(2))
    assert_allclose(lighting["object_accuracy"].sel(layer="tuned", object=0), expected, atol=0.07)


@pytest.mark.parametrize("words", ["n_renders=3", "step.identity=6", "n_afferents=257"])
def test_bad_settings_are_refused_by_name(words, study):
    with pytest.raises(UserError, match=words.split("=")[0]):
        study(f"+experiment=fisher {words}")
