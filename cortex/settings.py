"""The base of everything that a config describes."""

import difflib
import pkgutil
from collections.abc import Mapping, MutableSequence
from pathlib import Path
from typing import Annotated, Any, ClassVar, Self, TypeVar

import numpy as np
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    DirectoryPath,
    Field,
    FilePath,
    ModelWrapValidatorHandler,
    model_validator,
)
from pydantic_core import PydanticCustomError

from cortex.paths import with_home

TARGET = "_target_"  # in a mapping of settings, the class that they are for


def listed(values: object) -> object:
    """A lone value as a list of one."""
    return [values] if isinstance(values, int | float | str) else values


def _without_dropped(entries: object) -> object:
    if not isinstance(entries, Mapping):
        return entries
    return {name: entry for name, entry in entries.items() if entry is not None}


def expanded(path: object) -> Path:
    """An absolute path, with `~` as the home folder, which not every shell expands after `=`."""
    return Path(with_home(str(path))).absolute()


ExistingFile = Annotated[FilePath, BeforeValidator(expanded)]
ExistingFolder = Annotated[DirectoryPath, BeforeValidator(expanded)]
Positive = Annotated[float, Field(gt=0)]
Count = Annotated[int, Field(ge=1)]
Value = TypeVar("Value")
OneOrMore = Annotated[tuple[Value, ...], Field(min_length=1), BeforeValidator(listed)]
# Entries by name, in which None drops one of the defaults.
Named = Annotated[dict[str, Value], BeforeValidator(_without_dropped)]
# The values that one parameter takes, sorted and without repeats.
Levels = Annotated[
    tuple[Value, ...],
    Field(min_length=1, max_length=1000),
    BeforeValidator(listed),
    AfterValidator(lambda values: tuple(sorted(set(values)))),
]


class Settings(BaseModel):
    """Immutable, and checked on creation: unknown names and bad values are refused.

    A setting that has settings of its own may be given as a mapping of those to change.
    """

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        allow_inf_nan=False,
        coerce_numbers_to_str=True,
        validate_default=True,
        arbitrary_types_allowed=True,
        defer_build=True,  # a run uses few of the classes
    )
    # Whether a config chooses among subclasses, and so has to name this one.
    is_option: ClassVar[bool] = False

    @model_validator(mode="wrap")
    @classmethod
    def _from_given(cls, given: Any, handler: ModelWrapValidatorHandler[Self]) -> Self:
        if not isinstance(given, Mapping):
            return handler(given)
        given = _built_in(given)
        if TARGET in given:
            if not issubclass(chosen := _class_of(given), cls):
                raise ValueError(f"{chosen.__name__} is no kind of {cls.__name__}")
            del given[TARGET]
            if chosen is not cls:
                return chosen.model_validate(given)
        for name in (name for name in given if name not in cls.model_fields):
            close = difflib.get_close_matches(str(name), cls.model_fields, n=1)
            context = {"name": name, "hint": f" Did you mean {close[0]}?" if close else ""}
            raise PydanticCustomError("unknown", "There is no setting {name}.{hint}", context)
        settings = handler(cls.completed(given))
        settings.__dict__["_given"] = given
        return settings

    @classmethod
    def completed(cls, given: dict[str, Any]) -> dict[str, Any]:
        """What to check and keep, once the `given` settings are laid over the defaults."""
        defaults = {name: field.default for name, field in cls.model_fields.items()}
        return {name: overlay(defaults.get(name), value) for name, value in given.items()}

    @classmethod
    def setting(cls, name: str, given: dict[str, Any]) -> Any:
        """What a setting is going to be, before it is checked."""
        return given.get(name, cls.model_fields[name].default)

    def fingerprint(self) -> object:
        """Whatever else decides a result, such as the state of files, for cache keys."""
        return None

    def fields(self) -> dict[str, Any]:
        """Each setting by name, without anything that was computed from them."""
        return {name: getattr(self, name) for name in type(self).model_fields}

    def given(self) -> dict[str, Any]:
        """The settings that were not left to their defaults."""
        return self.__dict__["_given"]

    def replace(self, **changes: Any) -> Self:
        """A checked copy with some settings changed. Defaults that depend on those follow them.

        A mapping that names no class changes only the entries that it has.
        """
        given = self.given()
        for name, change in changes.items():
            if isinstance(change, Mapping) and TARGET not in change:
                changes[name] = overlay(given.get(name), change)
        return type(self)(**given | changes)

    def model_copy(self, *, update: Mapping[str, Any] | None = None, deep: bool = False) -> Self:
        """As `replace`. Pydantic's own copy would keep what was computed from the old settings."""
        return self.replace(**update or {})

    def as_config(self) -> dict[str, Any]:
        """Every setting as plain data, from which `config.build` makes the same again."""
        cls = type(self)
        named = {TARGET: f"{cls.__module__}.{cls.__qualname__}"} if self.is_option else {}
        return named | {name: _plain(getattr(self, name, "???")) for name in cls.model_fields}

    def __repr_args__(self) -> Any:
        return self.given().items()


def overlay(default: Any, given: Any) -> Any:
    """`given`, with whatever it leaves unset taken from `default`, at any depth.

    Defaults that the chosen class has no setting for are left out. A mapping of finished objects,
    such as observers, is taken to be complete, and gains no further entries.
    """
    if isinstance(default, Settings):
        default = {TARGET: type(default), **default.given()}
    if not isinstance(default, Mapping) or not isinstance(given, Mapping | Settings):
        return given
    own = {TARGET: type(given), **given.given()} if isinstance(given, Settings) else given
    laid = {name: overlay(default.get(name), value) for name, value in own.items()}
    if TARGET in (merged := {**default, **laid}):
        known = {TARGET, *own, *_class_of(merged).model_fields}
        merged = {name: value for name, value in merged.items() if name in known}
        return given if isinstance(given, Settings) and len(merged) == len(own) else merged
    return laid if all(isinstance(value, Settings) for value in own.values()) else merged


def unchecked(node: Any) -> Any:
    """Settings with their defaults but without any check, to look at before they are complete."""
    if not isinstance(node, Mapping):
        return node
    if TARGET not in node:
        return {name: unchecked(value) for name, value in node.items()}
    cls, given = _class_of(node), {name: node[name] for name in node if name != TARGET}
    settings = cls.model_construct(**unchecked(cls.completed(given)))
    settings.__dict__["_given"] = given
    return settings


def import_named(name: str) -> Any:
    """The Python object with this dotted name."""
    try:
        return pkgutil.resolve_name(str(name))
    except (ImportError, AttributeError, ValueError) as error:
        raise ValueError(f"cannot import {name} ({error})") from error


def _class_of(node: Mapping[str, Any]) -> type[Settings]:
    cls = node[TARGET] if isinstance(node[TARGET], type) else import_named(node[TARGET])
    if not (isinstance(cls, type) and issubclass(cls, Settings)):
        raise ValueError(f"{node[TARGET]} must be a subclass of cortex.settings.Settings")
    return cls


def _built_in(value: Any) -> Any:
    """A copy with Python's dictionaries, lists and numbers in the place of Hydra's or NumPy's."""
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, Mapping):
        return {name: _built_in(item) for name, item in value.items()}
    return list(map(_built_in, value)) if isinstance(value, MutableSequence) else value


def _plain(value: Any) -> Any:
    if isinstance(value, Settings):
        return value.as_config()
    if isinstance(value, Mapping):
        return {name: _plain(item) for name, item in value.items()}
    if isinstance(value, list | tuple | frozenset):
        return list(map(_plain, sorted(value) if isinstance(value, frozenset) else value))
    if type(value) in (type(None), bool, int, float, str):
        return value
    if hasattr(value, "__qualname__"):
        return f"{value.__module__}.{value.__qualname__}"
    return str(value) if isinstance(value, Path) else f"<{type(value).__name__}>"
