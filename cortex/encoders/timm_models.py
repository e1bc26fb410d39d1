"""Find a timm network by name, learn its layers' shapes, and give it weights.

PyTorch is optional and slow to import, so nothing here imports it before it is needed.
"""

import difflib
import importlib
import pickle
import textwrap
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, Literal, NamedTuple

from cortex.errors import UserError

Weights = Literal["pretrained", "random"] | Path
Module = Any  # a torch.nn.Module

# timm starts the gain of many residual branches at or below this, so that training is stable.
SMALL_GAIN = 0.1


class Architecture(NamedTuple):
    """What is known of a network at one input size, without its weights."""

    size: int
    stages: list[str]  # the modules that timm lists as the network's features
    shapes: dict[str, tuple[int, ...]]  # of each module's output, in the order of the pass
    rectifiers: set[str]  # the modules that are ReLUs
    n_pooled: int
    channels_last: bool
    n_extra_tokens: int  # class, distillation and register tokens, which come before the patches

    def last_rectifier(self, layer: str) -> str | None:
        """The last ReLU on the way to a module's output, or else of the whole network."""
        order = list(self.shapes)
        before = order[: order.index(layer) + 1] if layer in order else order
        return next((name for name in reversed(before) if name in self.rectifiers), None)


def libraries() -> tuple[Any, Any]:
    """The modules torch and timm."""
    try:
        return importlib.import_module("torch"), importlib.import_module("timm")
    except ImportError as error:
        raise UserError(
            f"Deep networks need PyTorch and timm ({error}). Install the extra deep: "
            "pip install '.[deep]' in this project's folder."
        ) from error


def check_name(name: str) -> None:
    """Refuse a name that timm does not know, with the nearest that it does."""
    _, timm = libraries()
    family, _, tag = name.partition(".")
    if name.startswith(("hf-hub:", "local-dir:")) or (timm.is_model(family) and not tag):
        return
    if name not in (known := timm.list_models(include_tags=True)):
        tagged = [one for one in known if one.startswith(f"{family}.")]
        close = tagged or difflib.get_close_matches(name.lower(), timm.list_models(), 8, cutoff=0)
        raise UserError(
            f"timm has no model {name}. The nearest are {', '.join(close)}. In Python, "
            "timm.list_pretrained() lists them all."
        )


@lru_cache(maxsize=64)
def architecture(name: str, size: int | None) -> Architecture:
    """Trace one pass on PyTorch's meta device, which has shapes but does no arithmetic."""
    check_name(name)
    torch, timm = libraries()
    shapes: dict[str, tuple[int, ...]] = {}

    def note(layer: str, _module: Module, _input: Any, output: Any) -> None:
        if torch.is_tensor(output := main_output(output)) and output.ndim > 1:
            shapes.setdefault(layer, tuple(output.shape[1:]))

    try:
        with torch.device("meta"), torch.no_grad():
            model = timm.create_model(name, **_sized(name, size)).eval()
            for layer, module in list(model.named_modules())[1:]:
                module.register_forward_hook(partial(note, layer))
            side = size or model.pretrained_cfg["input_size"][-1]
            n_pooled = pooled_output(model, torch.zeros(1, 3, side, side)).numel()
    except Exception as error:  # each family of networks fails in its own way
        advice = "Choose another features.size, or none." if size else "Choose another network."
        raise UserError(f"{name} cannot be run ({_brief(error)}). {advice}") from error
    patch = getattr(getattr(model, "patch_embed", None), "patch_size", None)
    if size and isinstance(patch, tuple) and size % patch[0]:
        raise UserError(
            f"{name} cuts images into patches of {patch[0]} pixels and would drop the rest, so "
            f"features.size must be a multiple of {patch[0]}."
        )
    listed = getattr(model, "feature_info", [])
    stages = {entry["module"] for entry in getattr(listed, "info", listed)}
    return Architecture(
        size=side,
        stages=[layer for layer in shapes if layer in stages],
        shapes=shapes,
        rectifiers={
            layer
            for layer, module in model.named_modules()
            if isinstance(module, torch.nn.ReLU | torch.nn.ReLU6)
        },
        n_pooled=n_pooled,
        channels_last=getattr(model, "output_fmt", None) == "NHWC",
        n_extra_tokens=getattr(model, "num_prefix_tokens", 0),
    )


def pooled_output(model: Module, images: Any) -> Any:
    """The vector that the network's classifier reads."""
    return model.forward_head(model.forward_features(images), pre_logits=True)


def main_output(output: Any) -> Any:
    """A module's maps or tokens, without whatever it hands on beside them."""
    return output[0] if isinstance(output, tuple | list) and output else output


def create(name: str, size: int | None, weights: Weights, seed: int) -> Module:
    """The network in evaluation mode. PyTorch's random numbers are left as they were."""
    torch, timm = libraries()
    build = partial(timm.create_model, name, **_sized(name, size))
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        if isinstance(weights, Path):
            model = _from_file(build, name, weights)
        else:
            model = _untrained(build) if weights == "random" else _pretrained(build, name)
    return model.eval().requires_grad_(False)


def _config(name: str) -> dict[str, Any]:
    torch, timm = libraries()
    with torch.device("meta"):
        return timm.create_model(name).pretrained_cfg


def _sized(name: str, size: int | None) -> dict[str, int]:
    """Only a network with a position embedding or the like has to be built for its input size."""
    return {"img_size": size} if size and _config(name).get("fixed_input_size") else {}


def _untrained(build: Any) -> Module:
    """timm's initial weights, with every residual branch switched on.

    Otherwise most blocks of an untrained ResNet or DINOv2 would pass their input on unchanged, and
    the control would be a shallow network.
    """
    model = build()
    for name, values in model.named_parameters():
        is_gain = name.rpartition(".")[2].startswith(("weight", "gamma")) and values.ndim == 1
        if is_gain and values.min() == values.max() <= SMALL_GAIN:
            values.data.fill_(1)
    return model


def _pretrained(build: Any, name: str) -> Module:
    if not any(map(_config(name).get, ("hf_hub_id", "url", "file"))):
        raise UserError(
            f"timm has no pretrained weights for {name}. Give features.weights=FILE or random."
        )
    try:
        return build(pretrained=True)
    except Exception as error:  # the hub's client raises errors of many kinds
        raise UserError(
            f"Cannot get the weights of {name} ({_brief(error)}). Run once with a connection to "
            "huggingface.co, after which they are kept, or give features.weights=FILE."
        ) from error


def _from_file(build: Any, name: str, path: Path) -> Module:
    torch, timm = libraries()
    try:
        state = timm.models.load_state_dict(str(path), weights_only=True)
        if not state or not all(map(torch.is_tensor, state.values())):
            raise pickle.UnpicklingError
    except Exception as error:  # as do the readers of damaged files
        raise UserError(
            f"{path} is damaged, or holds more than named tensors, and anything else could run "
            "code. Save the weights with torch.save(model.state_dict(), FILE) or as safetensors."
        ) from error
    # timm insists on every weight only if the classifier has the size that it expects. A fine-tuned
    # network has classes of its own, so the file says what to expect.
    heads = _config(name).get("classifier") or ""
    head = heads if isinstance(heads, str) else heads[0]
    classes = {"num_classes": len(state.get(f"{head}.weight", ()))}
    source = {"state_dict": state, "source": "", "label_offset": 0}
    try:
        return build(pretrained=True, pretrained_cfg_overlay=source | classes, **classes)
    except Exception as error:
        raise UserError(
            f"The weights in {path} do not fit {name} ({_brief(error)}). Set features.name to the "
            "network that they were saved from."
        ) from error


def _brief(error: Exception) -> str:
    return textwrap.shorten(str(error), 160, placeholder=" ...").rstrip(".") or type(error).__name__
