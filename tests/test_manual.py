"""Every command and snippet in the manual, at a small size."""

import re
import shlex
import sys
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import write_photographs
from made_up_data import SMALL_COPIES, write_objects92
from pins import SMALL, small_cases
from sizes import LEARNED, SIZES

import cortex.run
from cortex.model import hmax1999
from cortex.stimuli import ObjectClass
from cortex.studies import Score, Study

ROOT = Path(__file__).parent.parent
MANUAL = "".join(page.read_text() for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))])
COMMANDS = sorted(
    {found.split("#")[0].strip() for found in re.findall(r"python -m cortex\.run ([-+].*)", MANUAL)}
)
SNIPPETS = re.findall(r"```python\n(.*?)```", MANUAL, re.DOTALL)
# For a command that matches the key, these settings come last.
SMALLER = {
    "features=learned": LEARNED,
    "features=face_patches": "features.n_patches=8 features.patch_sizes=[4] features.n_images=4",
    "(london|caltech101) features=natural": "features.n_patches=8 features.patch_sizes=[4]",
    "=fit$": "recovery.n_datasets=2 recovery.n_pairs=0",
    "=(metamers|preferred)": "n_steps=2 layer=c2",
    "features=timm": "features.size=112",  # a multiple of the usual patch sizes
    "=metamers features=timm": "layer=layer1",
    "=compare features=timm": "features.size=32",
    "=compare .*dinov2": "~encoders.hardwired ~encoders.learned ~encoders.natural "
    "~encoders.face_patches ~encoders.resnet18 ~encoders.resnet18_untrained "
    "encoders.dinov2.name=vit_tiny_patch16_224.augreg_in21k_ft_in1k encoders.dinov2.size=48",
    "sharing=true": "~more.cars ~more.paperclips",
    "=attribution": "n_frames=2 n_occluders=2 ~observers.novice ~observers.broad",
    "=inversion .*cars": "n_partners=2",
}
REPLACED = {
    "experiments/conf": str(ROOT / "experiments" / "conf"),
    "range(20)' hydra/launcher=slurm hydra.launcher.partition=NAME": "range(2)'",
    "n_shards=3 'shard=range(3)' hydra/launcher=slurm": "n_shards=2 'shard=range(2)' "
    "hydra/launcher=submitit_local",
    " hydra/launcher=joblib": "",  # it has a test of its own
    "seed=0,1,2": "seed=0",
    "encoders=[hardwired,natural]": "encoders=[hardwired]",
}
# The pinned commands run anyway. That of `fit` leaves out the checks of the method.
PINNED = {f"+experiment={name}": name for name in SMALL if name not in ("fit", "replicate")}
PAGES = {"stimuli": "export", "replicate": "replication", "calibrate": "calibration"}
# The main measure, where the manual describes the table in words.
MEASURES = {
    "extract": "mean_c2",
    "rsa": "mean",
    "stimuli": "mean_grey",
    "controversial": "separation",
    "fisher": "threshold",
    "metamers": "relative_distance",
    "preferred": "synthesised",
    "size_tolerance": "accuracy",
    "noise_readings": "accuracy",
}
RANGES = {
    "accuracy.*|auc|upright|inverted|mean_c2|synthesised|(best|median)_real": (0, 1),
    "score|effect|separation.*|.*correlation": (-1, 1),
    "(view|mirror|identity)_index": (-np.inf, 1),
    "(mean|sd)_grey": (0, 255),
    "percent": (-100, np.inf),
    "sd|noise|threshold|information|.*distance|d_prime|estimate|mean|(same|other)_identity": (
        0,
        np.inf,
    ),
}
# Photographs without views have an infinite radius, and sampled trials may miss the threshold.
# One subject has no noise ceiling.
MAY_BE_UNDEFINED = ["radius", "simulated", "ceiling_low", "ceiling_high"]


@pytest.fixture(autouse=True)
def no_downloads(monkeypatch):
    monkeypatch.setattr("pooch.retrieve", lambda url, *_, **__: pytest.fail(f"It fetches {url}"))


def documented_columns(name):
    page = ROOT / "docs" / f"{PAGES.get(name, name)}.md"
    named = r"`results.csv`\s+(?:gives|has a row for each)\s+`([^`]+)`"
    found = re.search(named, page.read_text()) if page.exists() else None
    return (re.split(r",\s+", found[1]) if found else []) + MEASURES.get(name, "").split()


def assert_sound(name, table):
    """The table has the manual's columns, and every number is finite and possible."""
    documented = documented_columns(name)
    assert documented and set(documented) <= set(table) and len(table)
    if name == "replicate":  # a small run lacks the conditions of some parts, and says so
        table = table[table["measure"] != "Not measured"]
        assert len(table) > 10
    numbers = table.select_dtypes("number").drop(columns=MAY_BE_UNDEFINED, errors="ignore")
    if name == "fit":  # a note is empty where there is nothing to say
        numbers = numbers.drop(columns="note", errors="ignore")
    assert len(numbers.columns)
    for column, values in numbers.items():
        assert np.isfinite(values).all(), column
    for pattern, (least, most) in RANGES.items():
        for column in table.filter(regex=f"^({pattern})$"):
            assert table[column].between(least - 1e-6, most + 1e-6).all(), column
    for low in numbers.filter(like="ci_low"):
        assert (table[low] <= table[low.replace("low", "high")]).all(), low


@pytest.mark.parametrize(
    "fault", [{"accuracy": np.nan}, {"accuracy": 1.2}, {"ci_low": 0.95}, {"ci_high": None}]
)
def test_a_table_with_one_bad_cell_or_a_missing_column_is_unsound(fault):
    row = {"observer": 1, "orientation": 0, "accuracy": 0.8, "ci_low": 0.7, "ci_high": 0.9}
    assert_sound("inversion", pd.DataFrame([row]))
    table = pd.DataFrame([row, row | fault]).drop(columns=[k for k in fault if fault[k] is None])
    with pytest.raises(AssertionError):
        assert_sound("inversion", table)


@pytest.mark.parametrize("name", small_cases(PINNED[w] for w in COMMANDS if w in PINNED))
def test_a_plain_command_runs(name, small_run):
    assert_sound(name, pd.read_csv(small_run(name) / "results.csv"))


@pytest.fixture
def users_files(tmp_path, rng):
    """What DIR and FILE.csv stand for."""
    write_photographs(tmp_path / "DIR")
    for name in "abc":
        corners = rng.normal([[1, 1, 1], [1, -1, -1], [-1, 1, -1], [-1, -1, 1]], 0.2)
        lines = [f"v {x} {y} {z}" for x, y, z in corners] + ["f 1 2 3", "f 1 4 2", "f 1 3 4"]
        (tmp_path / "DIR" / f"{name}.obj").write_text("\n".join(lines))
    (tmp_path / "FILE.csv").write_text(
        "orientation,morph,n_correct,n_trials\nupright,0.5,45,50\ninverted,0.5,30,50"
    )


def case(text, name):
    """An example with a deep network is slow, and needs the extra deep and the model hub."""
    if "timm" not in text.lower():
        compiles_long = re.search(r"jax\.grad|n_steps=300", text)
        return pytest.param(text, id=name, marks=[pytest.mark.slow] * bool(compiles_long))
    skip = pytest.mark.skipif(not find_spec("timm"), reason="timm is not installed")
    return pytest.param(text, id=f"timm: {name}", marks=[pytest.mark.slow, skip])


@pytest.mark.slow
@pytest.mark.parametrize("words", [case(words, words) for words in COMMANDS if words not in PINNED])
def test_a_command_runs(words, command, users_files, monkeypatch):
    monkeypatch.syspath_prepend(ROOT)
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    name = re.search(r"\+experiment=(\w+)", words)[1]
    small = SIZES[name].split()
    if "features=hardwired" in words:
        small = [word for word in small if not word.startswith("features.")]
    if re.search("=(inversion|invariance|rsa) stimulus=folder", words):
        small = [
            "stimulus.size=null",
            *(w for w in small if w.startswith(("features.", "n_split"))),
        ]
    if dataset := re.search(r" dataset=(\w+)", words):
        write, settings = SMALL_COPIES[dataset[1]]
        write(Path("copy"))
        small += [settings] + ["stimulus.size=48"] * bool(re.search("_am|pooling=view", words))
    small += [more for pattern, more in SMALLER.items() if re.search(pattern, words)]
    for old, new in REPLACED.items():
        words = words.replace(old, new)
    table = pd.read_csv(command(f"{words} {' '.join(small)} ++figures=null") / "results.csv")
    assert_sound(name, table)


def test_the_slurm_example_is_a_valid_launcher(monkeypatch, capsys):
    words = "cortex-hmax +experiment=inversion hydra/launcher=slurm --cfg hydra"
    monkeypatch.setattr(sys, "argv", words.split())
    cortex.run.main()
    assert re.search(r"(?s)mem_gb: 4.*SlurmLauncher", capsys.readouterr().out)


@pytest.mark.parametrize("code", [case(c, c.strip().splitlines()[-1][:30]) for c in SNIPPETS])
def test_a_snippet_runs(code, rng, monkeypatch, cache_dir, tmp_path):
    def small_result(study, result=Study.result):
        if isinstance(study, Score):
            write_objects92(tmp_path / "copy")
            study = study.replace(dataset=study.dataset.replace(path=tmp_path / "copy"))
        elif not hasattr(study, "n_targets"):
            study = study.replace(stimulus={"size": 48})
        elif isinstance(study.stimulus, ObjectClass):
            study = study.replace(stimulus={"size": 48}, n_targets=3, n_partners=2)
            study = study.replace(n_templates=32, morphs=[0.2, 0.5])
        return result(study.replace(cache_dir=cache_dir))

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(Study, "result", small_result)

    def load_small(words, load=cortex.run.load_study):
        return load([*words, *shlex.split(SIZES["fmri"]), f"cache_dir={cache_dir}"])

    monkeypatch.setattr(cortex.run, "load_study", load_small)
    code = re.sub(r"\b(120|128|160|256)\b", "48", code).replace("n_steps=300", "n_steps=2")
    code = re.sub(r"Faces\((?!size)", "Faces(size=48, ", code)
    images = rng.random((2, 48, 48), np.float32)
    names = {"model": hmax1999(), "image": images[0], "images": images}
    names["patches"] = [rng.random((8, 4, 4, 4))]
    exec(code, names)
    assert all(np.isfinite(v).all() for v in names.values() if isinstance(v, np.ndarray))
