"""The settings that exported images were drawn with, kept beside them so that `fit` finds them."""

import json
from pathlib import Path

from pydantic import ValidationError

import cortex.stimuli
from cortex.errors import UserError
from cortex.settings import TARGET
from cortex.stimuli import ObjectClass, Stimulus

RECORD = "stimulus.json"


def write_record(folder: Path, objects: ObjectClass) -> None:
    """Save the class's name and every one of its settings."""
    settings = {name: value for name, value in objects.as_config().items() if name != TARGET}
    record = {"class": type(objects).__name__, "settings": settings}
    folder.mkdir(parents=True, exist_ok=True)
    (folder / RECORD).write_text(json.dumps(record, indent=2) + "\n", encoding="utf-8")


def read_record(folder: Path, chosen: Stimulus) -> ObjectClass:
    """The class that drew the images, if it is one of ours or that of the `chosen` stimulus.

    Nothing that the file names is imported, since the file may be anybody's.
    """
    path = folder / RECORD

    def plain(entries: dict[str, object]) -> dict[str, object]:
        if TARGET in entries:
            raise ValueError(TARGET)
        return entries

    try:
        record = json.loads(path.read_text(encoding="utf-8-sig"), object_hook=plain)
        name, settings = str(record["class"]), {**record["settings"]}
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise UserError(
            f"{path} is not as +experiment=stimuli wrote it. Restore it, or give templates=FOLDER."
        ) from error
    cls = type(chosen) if type(chosen).__name__ == name else vars(cortex.stimuli).get(name)
    if not (isinstance(cls, type) and issubclass(cls, ObjectClass)) or cls is ObjectClass:
        raise UserError(
            f"{path} names the class {name}, which is none of ours. Choose that class as the "
            "stimulus, or give templates=FOLDER."
        )
    try:
        return cls(**settings)
    except ValidationError as error:
        first = error.errors()[0]
        why = ": ".join([*map(str, first["loc"]), first["msg"].rstrip(".")])
        raise UserError(f"{path} cannot be used ({why}). Give templates=FOLDER.") from error
