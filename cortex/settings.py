"""The base of everything that a config file describes, and the error for a user's mistake."""

from pydantic import BaseModel, ConfigDict


class Settings(BaseModel):
    """Immutable, hashable and checked on creation: unknown names and bad values are refused."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class UserError(ValueError):
    """A mistake in settings or input files. The message names the cause and the fix."""
