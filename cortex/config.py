"""From a plain config to checked settings, with every mistake named by its key."""

from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from cortex.errors import UserError, unknown_setting
from cortex.settings import Settings, unchecked


def build(config: dict[str, Any]) -> Any:
    """The `Settings` that a config's `_target_` names."""
    try:
        return Settings.model_validate(config)
    except ValidationError as error:
        raise UserError(_explain(error.errors()[0])) from error


def with_defaults(config: dict[str, Any]) -> dict[str, Any]:
    """The config with every setting in it. It need not be complete, but its keys must exist."""
    try:
        return Settings.model_validate(config).as_config()
    except ValidationError as error:
        for unknown in (one for one in error.errors() if one["type"] == "unknown"):
            raise UserError(_explain(unknown)) from error
        try:
            return unchecked(config).as_config()
        except ValueError:
            raise UserError(_explain(error.errors()[0])) from error


def _explain(error: ErrorDetails) -> str:
    key = ".".join(map(str, error["loc"]))
    if error["type"] == "unknown":
        return unknown_setting(f"{key}.{error['ctx']['name']}".lstrip(".")) + error["ctx"]["hint"]
    if error["type"] == "missing":
        return f"{key} is needed. Give it as {key}=VALUE."
    if error["type"] == "value_error":
        return f"{key}: {str(error['ctx']['error']).removesuffix('.')}.".removeprefix(": ")
    return f"{key}={error['input']} is refused: {error['msg'].replace('Input', 'it', 1)}."
