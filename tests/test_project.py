import re
import runpy
import shlex
import tomllib
from pathlib import Path

import pytest
import yaml

from cortex.config import build
from cortex.run import load_study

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
