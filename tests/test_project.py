import re
import runpy
import shlex
import tomllib
from pathlib import Path

import pytest
import yaml

from cortex.settings import Settings, import_named
from cortex.store import read_dataset

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def test_every_package_is_listed_and_the_namespace_is_shared():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]
    found = {".".join(path.parent.relative_to(ROOT).parts) for path in ROOT.glob("cortex/**/*.py")}
    assert set(listed) == found | {"cortex.conf"}
    assert all(
        (ROOT / name.replace(".", "/") / "__init__.py").exists() for name in found - {"cortex"}
    )
    assert not (ROOT / "cortex" / "__init__.py").exists()


def test_config_files_only_choose_and_hold_no_default():
    """A default in YAML would make the command line and Python run different experiments."""
    for path in ROOT.glob("conf/**/*.yaml"):
        name, config = path.relative_to(ROOT / "conf"), yaml.safe_load(path.read_text())
        if name.parts[0] == "hydra":
            continue
        groups = [entry for entry in config.pop("defaults", []) if entry != "_self_"]
        assert all(v is None or "hydra/" in k for entry in groups for k, v in entry.items()), name
        if name.parts[0] == "pooling":
            assert config == {"over": path.stem}, name
        elif name.parts[0] == "config.yaml":
            assert list(config) == ["hydra"], name
        else:
            assert list(config) == ["_target_"], name
            assert issubclass(import_named(config["_target_"]), Settings), name


def printed_numbers(script, capsys):
    runpy.run_path(str(ROOT / "experiments" / f"{script}.py"))["main"](size=48)
    return [float(word) for word in re.findall(r"-?\d+\.\d+|nan", capsys.readouterr().out)]


@pytest.mark.parametrize(
    "script", sorted(ROOT.glob("experiments/*.py")), ids=lambda path: path.stem
)
def test_example_scripts_are_short_and_import_documented_names(script):
    source, manual = script.read_text(), "".join(page.read_text() for page in PAGES)
    assert len(source.splitlines()) < 50
    assert script.name in manual
    for names in re.findall(r"^from cortex\S* import (.*)", source, re.MULTILINE):
        for name in names.split(", "):
            assert re.search(rf"[`.]{name}[`(]|import .*\b{name}\b", manual), name


def test_the_sweep_example_peaks_between_its_extreme_widths(capsys):
    accuracy, slope = (printed := printed_numbers("tuning_sweep", capsys))[1::3], printed[2::3]
    assert max(accuracy) > max(accuracy[0], accuracy[-1])
    assert slope[-1] < 0 < max(slope)


def test_the_objective_example_nears_the_other_face(capsys):
    before, after, change = printed_numbers("gradient_to_pixels", capsys)
    assert after < before / 2 and 0 < change < 25


def test_links_in_the_manual_lead_somewhere():
    for page in PAGES:
        for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), f"{page.name}: {target}"


def test_a_class_and_an_experiment_come_from_outside_the_package(command, monkeypatch):
    monkeypatch.syspath_prepend(ROOT)
    folder = command(
        f"--config-dir {shlex.quote(str(ROOT / 'experiments' / 'conf'))} "
        "+experiment=size_tolerance stimulus=vases stimulus.size=48 n_objects=8 scales=[1,0.3]"
    )
    full, small = read_dataset(folder / "results.nc")["accuracy"].values
    assert full == 1 > small
    assert "Recognition across sizes" in (folder / "report.html").read_text()
