"""Deep networks, against timm and PyTorch. Most tests need the extra deep and the model hub."""

import pickle
import subprocess
import sys

import jax
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

from cortex.encoders import Timm, deep, represent, timm_models
from cortex.encoders.network import Network
from cortex.errors import UserError
from cortex.stimuli import Folder
from cortex.tallies import report, tallying

RESNET, VIT = "resnet18.a1_in1k", "vit_tiny_patch16_224.augreg_in21k_ft_in1k"
TINY = {"name": "test_resnet", "weights": "random", "size": 32}
IMAGES = np.random.default_rng(0).random((3, 32, 32, 3), np.float32)
slow = pytest.mark.slow


@pytest.fixture
def torch():
    return pytest.importorskip("torch")


@pytest.fixture
def timm(torch):
    return pytest.importorskip("timm")


def normalised(model, images, torch):
    mean, sd = (torch.tensor(model.pretrained_cfg[name]) for name in ("mean", "std"))
    return ((torch.as_tensor(images) - mean) / sd).permute(0, 3, 1, 2).contiguous()


def pooled(encoder, images, **options):
    return represent(encoder, images, **options)["pooled"].values


def test_without_the_extra_the_message_names_it(study, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(UserError, match=r"pip install '\.\[deep\]'"):
        study("+experiment=inversion features=timm")


@slow
def test_other_runs_import_neither_torch_nor_sklearn():
    code = "import sys, cortex.studies; assert not {'torch', 'sklearn'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


@slow
@pytest.mark.parametrize("name", [RESNET, VIT])
def test_every_layer_of_a_pretrained_network_is_timms_own(name, timm, torch, rng):
    images = rng.random((2, 224, 224, 3), np.float32)
    encoder = Timm(name=name, grid="full")
    found = represent(encoder, images, encoder.layers)
    model = timm.create_model(name, pretrained=True, num_classes=0).eval()
    with torch.no_grad():
        batch = normalised(model, images, torch)
        maps = model.forward_intermediates(batch, intermediates_only=True)
        assert_allclose(found["pooled"], model(batch), atol=1e-4)
    for layer, expected in zip(encoder.layers[1:-1], maps, strict=True):
        assert_allclose(found[layer], expected.flatten(1), atol=1e-4)


@slow
@pytest.mark.parametrize(
    "name", ["swin_tiny_patch4_window7_224", "deit_tiny_distilled_patch16_224"]
)
def test_channels_that_come_last_and_further_tokens_are_understood(name, torch, rng):
    images, encoder = rng.random((1, 64, 64, 3), np.float32), Timm(**TINY | {"name": name})
    encoder = encoder.replace(size=64, grid=1)
    model, found = encoder.network.model, represent(encoder, images, encoder.layers)
    maps = model.forward_intermediates(normalised(model, images, torch), intermediates_only=True)
    for layer, expected in zip(encoder.layers[1:-1], maps, strict=True):
        assert_allclose(found[layer], expected.mean((2, 3)), atol=1e-4)


@slow
def test_a_grid_averages_the_maps_and_a_class_token_can_be_read(torch):
    encoder = Timm(**TINY, layer="layer1")
    full, mean, halves = (
        represent(encoder.replace(grid=grid), IMAGES)["layer1"].values for grid in ("full", 1, 2)
    )
    assert_allclose(mean, full.reshape(3, 32, 64).mean(-1), atol=1e-5)
    assert_allclose(halves, full.reshape(3, 32, 2, 4, 2, 4).mean((3, 5)).reshape(3, -1), atol=1e-5)
    widths = [Timm(name=RESNET).width(name) for name in ("layer1", "layer2", "layer4", "pooled")]
    assert widths == [64 * 8 * 8, 128 * 5 * 5, 512 * 2 * 2, 512]

    vit = Timm(**TINY | {"name": "test_vit"}, tokens="class")
    found = represent(vit, IMAGES, ["blocks.5", "pooled"])
    last = vit.network.model.norm(torch.tensor(found["blocks.5"].values))
    assert_allclose(last, found["pooled"], atol=1e-5)


@slow
def test_a_module_is_read_before_the_next_overwrites_it_and_in_one_pass(torch):
    encoder = Timm(**TINY, layer="bn1", grid="full")
    assert encoder.layers[:3] == ("pixels", "bn1", "act1") and encoder.below_output == ("pixels",)
    passes, model = [], encoder.network.model
    with model.conv1.register_forward_hook(lambda *_: passes.append(1)):
        found = represent(encoder, IMAGES, encoder.layers)
    assert len(passes) == 1 and found["bn1"].min() < 0
    assert_array_equal(found["act1"], found["bn1"].clip(0))
    assert_array_equal(represent(encoder, IMAGES)["bn1"], found["bn1"])


@slow
@pytest.mark.parametrize("fit", ["pad", "crop", "stretch"])
def test_an_oblong_image_is_made_square_as_asked_and_never_silently(fit, torch, rng):
    image, encoder = rng.random((32, 64, 3), np.float32), Timm(**TINY, fit=fit)

    def resized(height):
        planes = (Image.fromarray(image[..., channel]) for channel in range(3))
        return np.dstack([one.resize((32, height), Image.Resampling.BILINEAR) for one in planes])

    padded = np.tile(np.float32(encoder.network.model.pretrained_cfg["mean"]), (32, 32, 1))
    padded[8:24] = resized(16)
    square = {"pad": padded, "crop": image[:, 16:48], "stretch": resized(32)}[fit]
    with tallying() as tallies:
        ours, expected = pooled(encoder, [image, square])
    assert_allclose(ours, expected, atol=1e-4)
    (sentence,) = report(tallies)
    assert sentence.startswith("1 of the 2 images") and "50%" in sentence


@slow
def test_files_are_read_in_colour_at_the_networks_size(torch, study, tmp_path, rng):
    image = rng.integers(256, size=(160, 160, 3), dtype=np.uint8)
    Image.fromarray(image).save(tmp_path / "a.png")
    encoder, folder = Timm(name="test_resnet", weights="random"), Folder(path=tmp_path)
    assert_allclose(pooled(encoder, folder), pooled(encoder, [image]), atol=1e-5)
    grey = pooled(encoder, [image / 255 @ [0.299, 0.587, 0.114]])
    assert_allclose(pooled(encoder.replace(colour=False), [image]), grey, atol=1e-3)
    assert not np.allclose(pooled(encoder, [image]), grey, atol=1e-2)
    words = f"+experiment=extract features=timm stimulus.path={tmp_path}"
    assert study(words).stimulus.size == 224
    assert study(f"{words} stimulus.size=128").stimulus.size == 128
    assert study(words).replace(features={"size": 96}).stimulus.size == 96


@slow
def test_random_weights_follow_the_seed_alone_and_use_every_block(torch, study):
    state = torch.get_rng_state()
    first = pooled(Timm(**TINY, seed=5), IMAGES)
    assert torch.equal(state, torch.get_rng_state())
    deep._loaded.cache_clear()
    torch.rand(3)
    words = "+experiment=inversion features=timm features.name=test_resnet features.size=32"
    encoder = study(f"{words} features.weights=random seed=5").encoder
    assert_array_equal(pooled(encoder, IMAGES), first)
    assert not np.allclose(pooled(Timm(**TINY, seed=6), IMAGES), first)
    for name, blocks in (
        (RESNET, "act1 layer1"),
        ("vit_small_patch14_dinov2", "blocks.0 blocks.1"),
    ):
        untrained = Timm(name=name, weights="random", size=56, grid=1)
        before, after = represent(untrained, IMAGES, blocks.split()).values()
        assert np.linalg.norm(after.values - before.values) > 0.1 * np.linalg.norm(before)


@slow
@pytest.mark.parametrize("suffix", ["pth", "safetensors"])
def test_a_fine_tuned_file_is_used_and_keys_the_cache(suffix, timm, torch, tmp_path, monkeypatch):
    from safetensors.torch import save_file

    path, save = tmp_path / f"own.{suffix}", torch.save if suffix == "pth" else save_file
    for n_classes in (7, 0):
        model = timm.create_model("test_resnet", num_classes=n_classes).eval()
        save(model.state_dict(), path)
        encoder = Timm(name="test_resnet", weights=path, size=32)
        with torch.no_grad():
            expected = model.forward_features(normalised(model, IMAGES, torch)).mean((2, 3))
        assert_allclose(pooled(encoder, IMAGES, cache=tmp_path), expected, atol=1e-5)
    monkeypatch.setattr(Network, "features", None)
    again = pickle.loads(pickle.dumps(encoder))
    assert_allclose(pooled(again, IMAGES, cache=tmp_path), expected, atol=1e-5)


class Touches:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return open, (str(self.path), "w")


@slow
def test_a_file_of_other_things_is_refused_and_runs_no_code(timm, torch, tmp_path):
    state = timm.create_model("test_resnet").state_dict()
    contents = {
        "could run code": [state | {"more": Touches(tmp_path / "touched")}, {}, torch.nn.ReLU()],
        "do not fit": [dict(list(state.items())[1:]), timm.create_model("test_vit").state_dict()],
    }
    for message, files in contents.items():
        for content in files:
            torch.save(content, tmp_path / "own.pth")
            with pytest.raises(UserError, match=message):
                pooled(Timm(name="test_resnet", weights=tmp_path / "own.pth"), IMAGES)
    assert not (tmp_path / "touched").exists()


@slow
def test_without_a_connection_the_message_says_what_to_do(torch, monkeypatch, tmp_path):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    with pytest.raises(UserError, match=r"Run once with a connection.*features.weights=FILE"):
        timm_models.create(RESNET, None, "pretrained", 0)


@slow
@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("features.name=resnte18", "no model resnte18.* resnet18,"),
        ("features.name=resnet18.a9", "resnet18.a1_in1k, resnet18.a2_in1k"),
        ("features.layer=layer9", "no layer layer9. Choose from pixels, act1, layer1, .* pooled"),
        (f"features.name={VIT} features.size=100", "multiple of 16"),
        ("features.tokens=class", "no class token"),
        ("features.weights=nowhere.pth", "features.weights: there is no file"),
        ("features.grid=0", "features.grid: give the number of cells"),
        ("features.size=3", "features.size=3 is refused"),
    ],
)
def test_a_mistake_is_named_before_any_work(words, message, torch, study, tmp_path, monkeypatch):
    monkeypatch.setattr(deep, "create", None)
    with pytest.raises(UserError, match=message):
        study(f"+experiment=rsa stimulus=folder stimulus.path={tmp_path} features=timm {words}")


@slow
@pytest.mark.parametrize(
    ("name", "layer"), [(RESNET, "layer2"), (RESNET, "pooled"), (VIT, "pooled")]
)
def test_gradients_in_jax_are_pytorchs(name, layer, torch, rng):
    encoder = Timm(name=name, layer=layer, size=32, grid="full")
    images, weights = IMAGES[..., 0], rng.normal(size=encoder.n_units).astype(np.float32)
    function = encoder.differentiable()
    values, slopes = jax.jit(jax.vmap(jax.value_and_grad(lambda x: function(x) @ weights)))(images)

    model, pixels = encoder.network.model, torch.tensor(images, requires_grad=True)
    batch = normalised(model, pixels[..., None], torch)
    if layer == "pooled":
        features = model.forward_head(model.forward_features(batch), pre_logits=True)
    else:
        features = model.forward_intermediates(batch, intermediates_only=True)[2].flatten(1)
    (expected := features @ torch.tensor(weights)).sum().backward()
    assert_allclose(values, expected.detach(), rtol=1e-4, atol=1e-4)
    assert_allclose(slopes, pixels.grad, atol=1e-4 * pixels.grad.abs().max())


@slow
def test_the_gradient_passes_through_resizing_and_padding(torch, rng):
    function = Timm(**TINY | {"name": "test_vit"}, layer="blocks.2", grid=1).differentiable()
    image, step = rng.random((2, 24, 48), np.float32)
    slopes = np.einsum("urc,rc->u", jax.jacrev(function)(image), step)
    differences = (function(image + 0.01 * step) - function(image - 0.01 * step)) / 0.02
    assert_allclose(slopes, differences, atol=5e-3 * np.abs(slopes).max())


@slow
def test_a_search_can_wake_a_silent_unit(torch):
    function, image = Timm(name=RESNET, size=32).differentiable(), IMAGES[0, ..., 0]
    unit = int(np.argmin(responses := function(image)))
    assert responses[unit] == 0
    assert_array_equal(function.for_search(image), responses)
    assert not jax.grad(lambda x: function(x)[unit])(image).any()
    assert jax.grad(lambda x: function.for_search(x)[unit])(image).any()
