"""From a plain config to checked settings, with every mistake named by its key."""

import difflib
import pkgutil
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from cortex.errors import UserError, unknown_setting
from cortex.settings import Settings


def build(node: Any, path: tuple[str, ...] = ()) -> Any:
    """Turn each mapping with a `_target_` into the `Settings` class that it names."""
    if not isinstance(node, dict):
        return node
    values = {key: build(value, (*path, key)) for key, value in node.items() if key != "_target_"}
    if "_target_" not in node:
        return values
    cls = resolve(node["_target_"], ".".join((*path, "_target_")))
    if not (isinstance(cls, type) and issubclass(cls, Settings)):
        raise UserError(f"{node['_target_']} must be a subclass of cortex.settings.Settings.")
    try:
        return cls.model_validate(values)
    except ValidationError as error:
        raise UserError(_explain(error.errors()[0], cls, path)) from error


def resolve(name: str, key: str) -> Any:
    """The Python object with this dotted name, which the setting `key` gave."""
    try:
        return pkgutil.resolve_name(str(name))
    except (ImportError, AttributeError, ValueError) as error:
        raise UserError(f"{key}: cannot import {name} ({error}).") from error


def _explain(error: ErrorDetails, cls: type[Settings], path: tuple[str, ...]) -> str:
    key = ".".join(map(str, (*path, *error["loc"])))
    if error["type"] == "extra_forbidden":
        close = difflib.get_close_matches(key.split(".")[-1], cls.model_fields, n=1)
        return unknown_setting(key) + (f" Did you mean {close[0]}?" if close else "")
    if error["type"] == "missing":
        return f"{key} is missing. Give it as +{key}=VALUE."
    if error["type"] == "value_error":
        return f"{key}: {str(error['ctx']['error']).removesuffix('.')}.".removeprefix(": ")
    return f"{key}={error['input']} is refused: {error['msg'].replace('Input', 'it', 1)}."
