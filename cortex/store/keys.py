"""Cache keys, which come from content: arrays, settings and the code that defines them."""

import dataclasses
import hashlib
import inspect
import uuid
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path, PurePath

import jax
import numpy as np
import PIL
import scipy

from cortex.settings import Settings

PLAIN = (type(None), bool, int, float, str, bytes, PurePath)


class UnkeyableError(TypeError):
    """Something whose content cannot be known, such as a function. Its results are not cached."""


def content_key(value: object) -> str:
    """A digest of a nest of plain values, arrays, settings and models, and of our own code."""
    everything = _package_version(), jax.enable_x64.value, _content(value)
    return hashlib.sha256(ascii(everything).encode()).hexdigest()


def _content(value: object) -> object:
    if isinstance(value, np.ndarray | np.generic | jax.Array):
        array = np.asarray(value)
        if array.dtype.hasobject:
            return array.shape, _content(array.ravel().tolist())
        return array.shape, str(array.dtype), hashlib.sha256(array.tobytes()).hexdigest()
    if isinstance(value, PLAIN):
        return value
    if isinstance(value, tuple | list):
        return [_content(item) for item in value]
    if isinstance(value, set | frozenset):
        return sorted(ascii(_content(item)) for item in value)
    if isinstance(value, Mapping):
        return {ascii(_content(name)): _content(item) for name, item in value.items()}
    kind: type = type(value)
    if isinstance(value, Settings):
        return _class_version(kind), _content((value.fingerprint(), value.fields()))
    if hasattr(value, "fingerprint"):
        return _class_version(kind), _content(value.fingerprint())
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        fields = [getattr(value, field.name) for field in dataclasses.fields(value)]
        return _class_version(kind), _content(fields)
    raise UnkeyableError(f"{type(value).__name__} has no content key")


@cache
def _package_version() -> str:
    """Changes with any edit to our code or assets, the numerical libraries, or how JAX computes."""
    root = Path(__file__).parent.parent
    files = sorted(path for pattern in ("*.py", "*.npz") for path in root.rglob(pattern))
    code = hashlib.sha256(b"".join(path.read_bytes() for path in files)).hexdigest()
    libraries = (jax.__version__, np.__version__, scipy.__version__, PIL.__version__)
    return f"{code} {libraries} {jax.default_backend()}"


@cache
def _class_version(cls: type) -> str:
    """Changes with the files that define a class, which may be a user's own."""
    # Made by a function or at a prompt, a class is not its file: trust this process's entries only.
    with suppress(OSError, TypeError):
        if "<locals>" not in cls.__qualname__:
            bases = [base for base in cls.__mro__ if base.__module__ != "builtins"]
            source = b"".join(Path(inspect.getfile(base)).read_bytes() for base in bases)
            return f"{cls.__module__}.{cls.__qualname__} {hashlib.sha256(source).hexdigest()}"
    return uuid.uuid4().hex
