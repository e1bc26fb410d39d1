"""The runs that the manual reports, and the making of their folders."""

import subprocess
import sys
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path


@dataclass(frozen=True)
class Run:
    """One command line.

    Attributes:
        words: The experiment's name, and any settings. DIR stands for the outside data.
        data: The outside data that the run needs, by its name in the folder of local copies.
        deep: Whether the run needs the extra `deep`, and downloads trained networks.
    """

    words: str
    data: str = ""
    deep: bool = False


DEEP_ENCODERS = (
    "encoders.resnet18=resnet18.a1_in1k encoders.resnet18_untrained=resnet18.a1_in1k:random "
    "encoders.dinov2._target_=cortex.encoders.Timm "
    "encoders.dinov2.name=vit_small_patch14_dinov2.lvd142m encoders.dinov2.size=154"
)
HARDWIRED, NATURAL = "features=hardwired", "features=natural features.n_patches=1000"
OWN_PATCHES = "features=face_patches features.n_images=500"
RESNET = "features=timm features.name=resnet18.a1_in1k"
DINO = "features=timm features.name=vit_small_patch14_dinov2.lvd142m"
MODELS = {"hardwired": HARDWIRED, "natural": NATURAL, "resnet18": RESNET}
MODELS |= {"dinov2": f"{DINO} features.size=112"}
# The models that are scored on each data set. Fewer patches and smaller inputs save time.
SCORED = {
    "objects92": MODELS | {"natural": "features=natural"},
    "face_patch_am": MODELS,
    "face_matching": MODELS,
    "london": {
        "hardwired": HARDWIRED,
        "natural": NATURAL,
        "resnet18": f"{RESNET} features.size=128",
        "dinov2": f"{DINO} features.size=126",
        "face_patches": f"{OWN_PATCHES} features.n_patches=1000",
    },
    "caltech101": {
        "hardwired": HARDWIRED,
        "natural": NATURAL,
        "resnet18": f"{RESNET} features.size=128",
        "dinov2": f"{DINO} features.size=126 layers=[blocks.3,blocks.7,pooled]",
        "training_patches": f"{OWN_PATCHES} features.n_patches=4000",
    },
}
# `replicate` comes first, because the papers' experiments then find their features in its cache.
RUNS = {
    "replicate": Run("replicate"),
    "inversion": Run("inversion"),
    "inversion_cars": Run("inversion stimulus=cars"),
    "expertise_grid": Run("expertise_grid"),
    "fmri": Run("fmri"),
    "rotation": Run("rotation"),
    "invariance": Run("invariance"),
    "class_specificity": Run("class_specificity"),
    "transform_specificity": Run("transform_specificity"),
    "nonshape_cues": Run("nonshape_cues"),
    "inversion_cues": Run("inversion_cues"),
    "rsa": Run("rsa"),
    "stimuli": Run("stimuli"),
    "holistic": Run("holistic"),
    "holistic_masked": Run("holistic stimulus.mask=oval features=face_patches"),
    "fit": Run("fit"),
    "fisher": Run("fisher"),
    "attribution": Run("attribution"),
    "attribution_masked": Run("attribution stimulus.mask=oval features=face_patches"),
    "metamers": Run("metamers"),
    "preferred": Run("preferred"),
    "controversial": Run("controversial"),
    "face_patches": Run("face_patches"),
    "training": Run("training"),
    "training_learned": Run("training features=learned"),
    "sharing": Run("class_specificity sharing=true"),
    **{
        f"orl_{name}_{features}": Run(
            f"{name} stimulus=folder stimulus.path=DIR features={features}", data="orl"
        )
        for name in ("inversion", "invariance")
        for features in ("hardwired", "learned", "natural")
    },
    "calibrate": Run("calibrate"),
    "calibrate_cars": Run("calibrate stimulus=cars"),
    "noise_readings": Run("noise_readings"),
    "robustness": Run("robustness turned_faces=true"),
    "compare_deep": Run(f"compare {DEEP_ENCODERS}", deep=True),
    **{
        f"score_{dataset}_{model}": Run(
            f"score dataset={dataset} dataset.path=DIR {words}", dataset, deep="timm" in words
        )
        for dataset, models in SCORED.items()
        for model, words in models.items()
    },
}


def lacking(run: Run, data: Path | None) -> str:
    """Why a run cannot be made on this machine, if it cannot."""
    if run.data and not (data and (data / run.data).exists()):
        return f"it needs --data, with a folder called {run.data} in it"
    if run.deep and not find_spec("timm"):
        return 'it needs pip install ".[deep]"'
    return ""


def command(run: Run, data: Path | None) -> list[str]:
    """The words of a run's command line."""
    local = str(data / run.data) if data else "DIR"
    return [word.replace("=DIR", f"={local}") for word in f"+experiment={run.words}".split()]


def make(run: Run, folder: Path, data: Path | None, cache_dir: Path | None) -> None:
    """Run the command into `folder`. It draws no figures, since the manual's are drawn anew."""
    words = [*command(run, data), f"hydra.run.dir={folder}", "figures=null"]
    words += [f"cache_dir={cache_dir}"] if cache_dir else []
    subprocess.run([sys.executable, "-m", "cortex.run", *words], check=True)
