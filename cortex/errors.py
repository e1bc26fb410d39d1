"""The error for a user's mistake. It imports nothing, so the command line can start quickly."""


class UserError(ValueError):
    """A mistake in settings or input files. The message names the cause and the fix."""


def unknown_setting(key: str) -> str:
    """The message for a key that nothing reads."""
    return f"There is no setting {key} here. The option --cfg job lists them."
