"""The reference explains every setting, and lists every public class."""

import inspect
from importlib import import_module
from pathlib import Path

from cortex.settings import Settings
from cortex.stimuli import Faces
from tools import settings_page

DOCS = Path(__file__).parent.parent / "docs"


def test_every_setting_is_explained_in_its_class_or_a_base():
    classes = settings_page.public_classes()
    assert {"Inversion", "Faces", "Natural", "Observer", "Ranges"} <= {c.__name__ for c in classes}
    unexplained = [
        f"{cls.__name__}.{name}"
        for cls in classes
        for name in cls.model_fields.keys() - settings_page.meanings(cls).keys()
    ]
    assert not unexplained


def test_a_mention_in_passing_explains_nothing_and_a_subclass_has_the_last_word():
    class Wigs(Faces):
        """Heads with `curls`.

        Attributes:
            hair: Whether they wear
                the wig.
        """

        curls: int = 3

    meanings = settings_page.meanings(Wigs)
    assert meanings.keys() == Faces.model_fields.keys()
    assert meanings["hair"] == "Whether they wear the wig."


def test_every_class_with_settings_has_a_place_on_their_page():
    markers = settings_page.MARKER.findall((DOCS / "settings.md").read_text())
    assert {settings_page.section_of(cls) for cls in settings_page.public_classes()} == {*markers}


def test_the_page_gives_inherited_settings_with_the_experiments_own_defaults():
    from cortex.studies import Inversion

    lines = list(settings_page.entry(Inversion))
    assert any(line.startswith("| `n_partners` | `8` | ") for line in lines)
    assert not any(line.startswith("| `seed`") for line in lines)


def test_every_other_public_class_is_in_the_library_reference():
    listed = {line[4:] for line in (DOCS / "api.md").read_text().splitlines() if line[:3] == ":::"}
    for package in ("model", "stimuli", "encoders", "tasks", "analysis", "studies", "report"):
        module = import_module(f"cortex.{package}")
        for name in module.__all__:
            if inspect.isclass(item := getattr(module, name)) and not issubclass(item, Settings):
                # What a package imports on first use, mkdocstrings does not see in it.
                whole = {module.__name__} if name in vars(module) else set()
                assert listed & {*whole, f"{module.__name__}.{name}", f"{item.__module__}.{name}"}
