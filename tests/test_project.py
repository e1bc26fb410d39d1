import re
import runpy
import shlex
import tomllib
from pathlib import Path

import pytest
import yaml

from cortex.config import build
from cortex.run import load_study
from cortex.store import read_dataset

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def test_every_package_is_listed_and_the_namespace_is_shared():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]
    found = {f"cortex.{path.parent.name}" for path in ROOT.glob("cortex/*/__init__.py")}
    assert set(listed) == found | {"cortex"}
    assert not (ROOT / "cortex" / "__init__.py").exists()


@pytest.mark.parametrize("name", ["faces", "cars", "spikes", "pyramids", "paperclips"])
def test_config_files_hold_the_library_defaults(name):
    config = yaml.safe_load((ROOT / "conf" / "stimulus" / f"{name}.yaml").read_text())
    objects = build(config)
    assert objects == type(objects)()
    assert set(config) - {"_target_"} == set(type(objects).model_fields)


@pytest.mark.parametrize(
    "script", sorted(ROOT.glob("experiments/*.py")), ids=lambda path: path.stem
)
def test_example_scripts_run(script, capsys):
    runpy.run_path(str(script))["main"](size=48)
    printed = capsys.readouterr().out
    assert re.search(r"\d\.\d", printed) and "nan" not in printed


def test_commands_in_the_manual_are_valid(tmp_path):
    text = "".join(page.read_text() for page in PAGES)
    commands = re.findall(r"python -m cortex\.run (\+experiment=.*)", text)
    assert len(commands) > 8
    for words in commands:
        words = [word.replace("DIR", str(tmp_path)) for word in shlex.split(words, comments=True)]
        load_study([word for word in words if "PATH" not in word and not word.startswith("--")])


def test_links_in_the_manual_lead_somewhere():
    for page in PAGES:
        for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), f"{page.name}: {target}"


OWN_CODE = """
import jax.numpy as jnp
import xarray as xr
from cortex.stimuli import Mesh, ObjectClass
from cortex.studies import Study

class Shards(ObjectClass):
    def sample(self, rng, n):
        return rng.uniform(-1, 1, (n, 9))

    def mesh(self, identity):
        return Mesh(identity.reshape(3, 3), jnp.array([[0, 1, 2]]))

class Brightness(Study):
    def run(self):
        means = [image.mean() for image in self.stimulus.examples(self.rng("shards"), 3)]
        return xr.Dataset({"mean": ("shard", means)})

    def table(self, results):
        return results.to_dataframe()
"""


def test_a_class_and_an_experiment_come_from_outside_the_package(command, tmp_path, monkeypatch):
    files = {
        "my_module.py": OWN_CODE,
        "my_conf/stimulus/mine.yaml": "_target_: my_module.Shards\nsize: 32",
        "my_conf/experiment/mine.yaml": "# @package _global_\n"
        "defaults: [/stimulus: faces, _self_]\n_target_: my_module.Brightness",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    monkeypatch.syspath_prepend(tmp_path)
    folder = command("--config-dir my_conf +experiment=mine stimulus=mine")
    assert len(set(read_dataset(folder / "results.nc")["mean"].values)) == 3
    assert "Brightness" in (folder / "report.html").read_text()
