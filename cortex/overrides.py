"""The words of a command line, rewritten so that Hydra takes them as the user meant them."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from cortex.errors import UserError
from cortex.paths import split_paths, with_home

NOT_AN_OPTION = (
    "A group such as stimulus or features needs the name of an option, as in features=hardwired. "
    "It cannot be null, a number or left out. --help lists the options."
)
PATH_KEY = re.compile(
    r"(^|[+.])"
    r"(path|manifest|data|images|labels|dictionary|neutral|files|templates|weights"
    r"|cache_dir|dir|submitit_folder)$"
)
GROUPS = ("experiment", "stimulus", "features", "pooling", "dataset", "hydra")


def for_composing(words: Sequence[str], config_dir: str | None = None) -> list[str]:
    """The words as Hydra must get them, since most settings are in Python and in no YAML file."""

    def forced(word: str) -> str:
        key = word.partition("=")[0].removeprefix("~")
        own_group = config_dir and Path(with_home(config_dir), key).is_dir()
        if key in GROUPS or own_group or not re.fullmatch(r"(?!hydra\.)\w[\w.$-]*", key):
            return word
        if word.startswith("~"):
            return f"++{key}=null" if "." in key else word
        return f"++{word}" if "=" in word else word

    return [forced(for_hydra(word)) for word in words]


def for_hydra(word: str) -> str:
    """A word of the command line, as Hydra must get it to take its plain meaning."""
    key, equals, value = word.partition("=")
    if key == "~pooling":
        return "pooling=none"
    if key == "pooling":
        return re.sub(r"(?i)\b(null|none|false)\b", "none", word)
    if key in ("~features", "~stimulus", "~dataset"):
        raise UserError(NOT_AN_OPTION)
    if not (equals and PATH_KEY.search(key)):
        return word
    if re.match(r"""['"]|(choice|sort|shuffle)\(""", value) and not os.path.lexists(value):
        return word  # already in Hydra's own syntax
    paths = [value] if key.startswith("hydra.") else split_paths(value)
    return f"{key}={','.join(path if path == 'null' else quoted(path) for path in paths)}"


def quoted(path: str) -> str:
    """A path as Hydra's quoted text. Bare, 2024_01 is a number and é or ( is a syntax error."""
    if os.path.lexists(with_home(path)):
        path = path.replace("${", r"\${")  # part of its name, and no interpolation
    # In Hydra's grammar, backslashes are doubled only where a quote follows them.
    path = re.sub(r"\\+(?='|\Z)", r"\g<0>\g<0>", path).replace("'", r"\'")
    return f"'{path}'"
