"""Experiments with a deep network. They need the extra deep and the model hub."""

import numpy as np
import pandas as pd
import pytest
import scipy
import xarray as xr
from helpers import write_photographs
from numpy.testing import assert_allclose, assert_array_equal
from sizes import SEARCH, SIZES

from cortex.encoders import represent
from cortex.errors import UserError
from cortex.store import read_dataset

pytestmark = pytest.mark.slow
RESNET = "features=timm features.size=48"
# Its layers have both dots and underscores in their names.
DOTTED = "features=timm features.name=test_vit features.weights=random features.size=32"
LAYERS = ["pixels", "patch_embed.proj", "blocks.1", "pooled"]


@pytest.fixture(autouse=True)
def _needs_timm():
    pytest.importorskip("timm")


def test_extract_writes_every_format(command, study, tmp_path):
    write_photographs(tmp_path / "people")
    words = (
        f"+experiment=extract stimulus.path=people {DOTTED} features.layer=patch_embed.proj "
        f"layers=[{','.join(LAYERS)}] formats=[npz,mat,csv,brainscore]"
    )
    folder, ours = command(words), study(words)
    expected = represent(ours.encoder, ours.stimulus, LAYERS)
    results, npz = read_dataset(folder / "results.nc"), np.load(folder / "features.npz")
    mat, csv = scipy.io.loadmat(folder / "features.mat"), pd.read_csv(folder / "features.csv")
    assembly = xr.load_dataarray(folder / "features_brainscore.nc")
    assert results["blocks.1"].shape[1:] == (64, 2, 2)
    for layer, values in expected.items():
        versions = results[layer], npz[layer], mat[layer.replace(".", "_")]
        tables = csv.filter(regex=f"^{layer}_"), assembly[:, assembly["layer"] == layer]
        for found in (*versions, *tables):
            assert_allclose(np.reshape(np.array(found), values.shape), values, atol=1e-6)
        assert_allclose(results[f"mean_{layer}"], values.values.mean(1), atol=1e-5)


def test_rsa_compares_every_layer(study):
    ours = study(f"+experiment=rsa {RESNET} stimulus.size=48 n_objects=2 views=[0,30]")
    results = (result := ours.result()).data
    assert {"rdms", "rdms_2", "rdms_3"} <= set(result.figures)
    assert tuple(results["layer"].values) == ours.features.layers
    vectors = represent(ours.encoder, ours._objects(), "layer3")["layer3"]
    assert_allclose(
        results["dissimilarity"].sel(layer="layer3"), 1 - np.corrcoef(vectors), atol=1e-5
    )


def test_attribution_sums_to_the_decision(study):
    words = f"+experiment=attribution {SIZES['attribution']} ~observers.novice ~observers.expert"
    results = study(f"{words} {RESNET} features.layer=layer2 n_occluders=2").run()
    explained = results["integrated"].sum(["row", "col"]) / results["d_prime"]
    assert_allclose(explained.median(), 1, atol=0.15)


def test_metamers_near_the_target(study):
    ours = study(f"+experiment=metamers {SEARCH} {RESNET} features.layer=layer1 n_steps=60")
    assert ours.layers == ["act1", "layer1", "tuned", "c3"]
    results = ours.replace(layer="layer1").run().sel(layer="layer1")
    images = np.r_[[results["target"].values], results["images"].values]
    target, *made = represent(ours.encoder, images)["layer1"].values
    assert_allclose(results["distance"], np.linalg.norm(made - target, axis=1), rtol=1e-3)
    assert results["remaining"][-1].max() < 0.5 < results["pixel_correlation"].min()


def test_a_made_image_drives_a_unit_more_than_real_ones(study):
    ours = study(f"+experiment=preferred {SEARCH} {RESNET} layer=[pooled,c3] unit=1 n_steps=15")
    results = ours.run()
    one = results.sel(layer="pooled")
    made = represent(ours.encoder, one["images"].values)["pooled"][:, 1]
    assert_allclose(one["synthesised"], made, rtol=1e-3)
    assert_allclose(one["response"][-1], made, rtol=1e-3)
    assert made.min() > max(one["real"].max(), one["noise"].max())
    assert_array_equal(results["synthesised"] > results["noise"], True)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("fisher", "forward mode, which only HMAX"),
        ("holistic", "C1 maps to attend to, which only HMAX"),
        ("metamers layer=c2", "no search at c2. Choose 'act1', .* 'pooled', 'tuned' or 'c3'"),
        ("preferred layer=pooled unit=512", "from 0 to 511"),
    ],
)
def test_what_a_network_cannot_do_is_refused(words, message, study):
    with pytest.raises(UserError, match=message):
        study(f"+experiment={words} features=timm")
