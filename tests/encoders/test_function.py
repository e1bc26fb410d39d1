"""A user's own function as an encoder."""

import contextlib
import sys
from types import SimpleNamespace

import jax.numpy as jnp
import numpy as np
import pytest

from cortex.encoders import Function, represent
from cortex.errors import UserError
from cortex.stimuli import StimulusSet
from cortex.studies import Extract

IMAGES = np.random.default_rng(0).random((5, 6, 8), np.float32)


@pytest.mark.parametrize("library", [np, jnp])
def test_features_are_what_the_function_returns(library):
    found = represent(lambda images: library.diff(library.asarray(images)), IMAGES)
    np.testing.assert_allclose(found["features"], np.diff(IMAGES).reshape(5, -1), atol=1e-6)


def test_a_function_that_writes_into_its_input_harms_nothing():
    images = IMAGES.copy()
    found = represent(lambda batch: np.negative(batch, out=batch), images, ["pixels", "features"])
    np.testing.assert_array_equal(found["pixels"], -found["features"].values)
    np.testing.assert_array_equal(images, IMAGES)


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda images: images * np.nan, "NaN or infinity"),
        (lambda images: images + np.inf, "NaN or infinity"),
        (lambda images: images[1:], r"given 5 images and returned shape \(4, 6, 8\)"),
        (lambda images: images.mean(axis=(1, 2)), "a row for each image"),
        (lambda images: None, "a row for each image"),
        (lambda images: {"out": images}, "one array of real numbers"),
        (np.fft.fft2, "absolute value of complex"),
        (lambda images: images * 1e20, "nearer to 1"),
    ],
)
def test_a_bad_result_is_named(function, message):
    with pytest.raises(UserError, match=message):
        represent(function, IMAGES)


def test_mixed_shapes_keep_their_order_and_need_one_width():
    images = [IMAGES[0], IMAGES[1].T, IMAGES[2], IMAGES[3, :4]]
    found = represent(lambda batch: batch[:, :2, :2], images)
    np.testing.assert_array_equal(found["features"], [one[:2, :2].ravel() for one in images])
    with pytest.raises(UserError, match="width must not change"):
        represent(lambda batch: batch[:, 0], images)


def test_colour_reaches_only_a_function_that_asks():
    red = np.zeros((2, 6, 8, 3), np.uint8) + np.uint8([255, 0, 0])
    coloured = represent(Function(target=lambda batch: batch[:, 0, 0], colour=True), red)
    np.testing.assert_array_equal(coloured["features"], [[1, 0, 0]] * 2)
    grey = represent(lambda batch: batch[:, 0, :1], red)
    np.testing.assert_allclose(grey["features"], [[0.299]] * 2, atol=1e-3)


def test_features_follow_a_change_to_the_closure(tmp_path):
    gain = [1]
    study = Extract(
        stimulus=StimulusSet.from_arrays(IMAGES),
        features=lambda images: gain[0] * images,
        cache_dir=tmp_path,
    )
    before = study.result().data["features"], study.cached_results()["features"]
    gain[0] = 2
    np.testing.assert_allclose(study.result().data["features"], 2 * before[0])
    np.testing.assert_allclose(study.cached_results()["features"], 2 * before[1])


def test_a_network_is_evaluated_and_then_left_as_it_was(monkeypatch):
    """With a stand-in for PyTorch, which is no dependency."""

    class Module:
        training = True

        def modules(self):
            return [self]

        def parameters(self):
            return iter([])

        def eval(self):
            self.training = False
            return self

        def __call__(self, images):
            return images * (np.nan if self.training else 2)

    torch = SimpleNamespace(
        nn=SimpleNamespace(Module=Module),
        zeros=np.zeros,
        no_grad=contextlib.nullcontext,
        from_numpy=lambda array: SimpleNamespace(to=lambda _: array),
    )
    monkeypatch.setitem(sys.modules, "torch", torch)
    found = represent(network := Module(), IMAGES)
    np.testing.assert_array_equal(found["features"], 2 * IMAGES.reshape(5, -1))
    assert network.training


def test_pytorch_itself():
    torch = pytest.importorskip("torch")
    network = torch.nn.Sequential(torch.nn.Flatten(), torch.nn.Linear(48, 3), torch.nn.Dropout())
    found = represent(network, IMAGES)["features"]
    assert network[2].training
    plain = represent(lambda images: network[:2](torch.from_numpy(images)), IMAGES)
    np.testing.assert_allclose(found, plain["features"], atol=1e-6)
    np.testing.assert_allclose(represent(network.bfloat16(), IMAGES)["features"], found, atol=0.05)
