"""The base of everything that a config file describes."""

from pathlib import Path
from typing import Annotated, Any, Self, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    DirectoryPath,
    Field,
    FilePath,
)

from cortex.paths import with_home


def listed(values: object) -> object:
    """A lone value as a list of one."""
    return [values] if isinstance(values, int | float | str) else values


def expanded(path: object) -> Path:
    """An absolute path, with `~` as the home folder, which not every shell expands after `=`."""
    return Path(with_home(str(path))).absolute()


ExistingFile = Annotated[FilePath, BeforeValidator(expanded)]
ExistingFolder = Annotated[DirectoryPath, BeforeValidator(expanded)]
Positive = Annotated[float, Field(gt=0)]
Count = Annotated[int, Field(ge=1)]
Value = TypeVar("Value")
OneOrMore = Annotated[tuple[Value, ...], Field(min_length=1), BeforeValidator(listed)]
# The values that one parameter takes, sorted and without repeats.
Levels = Annotated[
    tuple[Value, ...],
    Field(min_length=1, max_length=1000),
    BeforeValidator(listed),
    AfterValidator(lambda values: tuple(sorted(set(values)))),
]


class Settings(BaseModel):
    """Immutable, hashable and checked on creation: unknown names and bad values are refused."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True
    )

    def fingerprint(self) -> object:
        """Whatever else decides a result, such as the state of files, for cache keys."""
        return None

    def fields(self) -> dict[str, Any]:
        """Each setting by name, without anything that was computed from them."""
        return {name: getattr(self, name) for name in type(self).model_fields}

    def replace(self, **changes: Any) -> Self:
        """A checked copy with some settings changed."""
        return type(self)(**self.fields() | changes)
