"""The base of everything that a config file describes."""

from typing import Annotated, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field

Positive = Annotated[float, Field(gt=0)]
Count = Annotated[int, Field(ge=1)]
Value = TypeVar("Value")
# The values that one parameter takes, sorted and without repeats.
Levels = Annotated[
    tuple[Value, ...],
    Field(min_length=1, max_length=1000),
    BeforeValidator(lambda values: [values] if isinstance(values, int | float) else values),
    AfterValidator(lambda values: tuple(sorted(set(values)))),
]


class Settings(BaseModel):
    """Immutable, hashable and checked on creation: unknown names and bad values are refused."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True
    )
