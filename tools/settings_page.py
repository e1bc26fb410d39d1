"""A MkDocs hook that fills docs/settings.md with every setting, its default and its meaning.

A class's docstring explains only the settings that it adds, so this gathers those of its bases.
"""

import inspect
import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from importlib import import_module
from typing import Any, get_args

import griffe

from cortex.settings import Settings
from cortex.studies import Study

PACKAGES = ("cortex.studies", "cortex.stimuli", "cortex.encoders")
MARKER = re.compile(r"<!-- settings: (\w+) -->")
LONGEST_DEFAULT = 40  # characters


def public_classes() -> list[type[Settings]]:
    """The exported classes that have settings, and the groups of settings within them."""
    modules = map(import_module, PACKAGES)
    waiting = [getattr(module, name) for module in modules for name in module.__all__]
    found: list[type[Settings]] = []
    while waiting:
        item = waiting.pop(0)
        waiting += get_args(item)
        if inspect.isclass(item) and issubclass(item, Settings) and item not in found:
            found.append(item)
            waiting += [field.annotation for field in item.model_fields.values()]
    return found


def meanings(cls: type[Settings]) -> dict[str, str]:
    """What the class's docstring, or else its nearest base's, says of each setting."""
    found = {
        entry.name: " ".join(entry.description.split())
        for base in reversed(cls.__mro__)
        if issubclass(base, Settings)
        for entry in _sections(base).get("attributes", ())
    }
    return {name: found[name] for name in cls.model_fields if name in found}


def defaults(cls: type[Settings]) -> dict[str, Any]:
    """The settings of the class as it comes, or its fields' own if it needs some to be given."""
    with suppress(ValueError, TypeError):
        return _field_defaults(cls) | cls().as_config()
    return _field_defaults(cls)


def entry(cls: type[Settings]) -> Iterator[str]:
    """A class's lines. An experiment repeats a common setting only to say more about it."""
    yield f"### {cls.__name__}\n"
    summary, _, details = _sections(cls).get("text", "").partition("\n")
    title = "" if summary == cls.__name__ else f"{summary.rstrip('.')}."
    yield f"{title}\n{details}\n"
    common = meanings(Study) if issubclass(cls, Study) and cls is not Study else {}
    values = defaults(cls)
    rows = [
        f"| `{name}` | {_shown(values[name]) if name != 'cache_dir' else ''} | {meaning} |"
        for name, meaning in meanings(cls).items()
        if meaning != common.get(name)
    ]
    yield from ["| Setting | Default | Meaning |", "|---|---|---|", *rows, ""] if rows else []


def section_of(cls: type[Settings]) -> str:
    """The marker under which a class is listed."""
    if issubclass(cls, Study):
        return "experiments"
    package = cls.__module__.split(".")[1]
    if package == "studies":
        return "datasets" if ".scores." in cls.__module__ else "groups"
    return package


def on_page_markdown(markdown: str, **_: Any) -> str:
    """Replace each marker with the classes of its section."""

    def lines(section: str) -> Iterable[str]:
        for cls in public_classes():
            yield from entry(cls) if section_of(cls) == section else ()

    return MARKER.sub(lambda marker: "\n".join(lines(marker[1])), markdown)


def _sections(cls: type) -> dict[str, Any]:
    parsed = griffe.Docstring(cls.__doc__ or "").parse("google", warnings=False)
    return {section.kind.value: section.value for section in reversed(parsed)}


def _field_defaults(cls: type[Settings]) -> dict[str, Any]:
    return {name: field.default for name, field in cls.model_fields.items()}


def _shown(value: Any) -> str:
    """A default as the command line takes it. A long or a required one is empty."""
    with suppress(TypeError):
        text = json.dumps(value, separators=(",", ":")).replace('"', "")
        if text and len(text) <= LONGEST_DEFAULT and not isinstance(value, dict):
            return f"`{text}`"
    return ""
