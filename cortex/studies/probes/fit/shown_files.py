"""The image files that a file of trials names, wherever the experiment was run."""

import os
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from cortex.stimuli import Folder
from cortex.stimuli.files.manifest import loose
from cortex.studies.parts.export_record import RECORD
from cortex.tables import Table

ADVICE = "Give the images' folder with stimulus=folder stimulus.path=FOLDER"


def find_folder(table: Table, cells: pd.Series) -> Path:
    """The export that holds the images, or else the innermost folder that holds them all.

    Paths start from the data file's folder or, since PsychoPy saves into `data/`, the one above.
    `cells` are indexed by line.
    """
    for start in table.path.parents[:2]:
        files = (Path(os.path.normpath(start / cell.replace("\\", "/"))) for cell in cells)
        if found := [file.parent for file in files if file.is_file()]:
            return export_around(common := Path(os.path.commonpath(found))) or common
    table.refuse(cells.index[0], f"there is no image {cells.iloc[0]} near this file. {ADVICE}")


def export_around(folder: Path) -> Path | None:
    """The export that is this folder, or that has it as an identity's sub-folder."""
    return next((one for one in (folder, folder.parent) if (one / RECORD).is_file()), None)


def find_rows(table: Table, cells: pd.Series, folder: Folder) -> dict[str, int]:
    """Each cell's row in the folder's listing. A path may start with the way to the folder."""
    names = folder.listing.images
    rows = {loose(name): row for row, name in enumerate(names)}
    rows |= {name: row for row, name in enumerate(names)}

    def match(parts: Sequence[str]) -> tuple[str, int | None]:
        """What the cell calls the folder itself, and the row."""
        for start in range(len(parts)):
            name = "/".join(parts[start:])
            if (row := rows.get(name, rows.get(loose(name)))) is not None:
                return loose(parts[start - 1]) if start else "", row
        return "", None

    matches = {cell: match(re.split(r"[\\/]+", cell)) for cell in cells}
    # The folder may have been renamed, but two folders with like file names are not both it.
    called = Counter(name for name, _ in matches.values() if name not in ("", "."))
    own = loose(folder.root.name)
    allowed = {"", ".", own if own in called else max(called, key=called.__getitem__, default="")}
    found = {
        cell: row for cell, (name, row) in matches.items() if row is not None and name in allowed
    }
    if len(missing := cells[~cells.isin(list(found))]):
        more = f", nor are {len(missing) - 1:,} more" if len(missing) > 1 else ""
        table.refuse(
            missing.index[0],
            f"{missing.iloc[0]} is not among the images of {folder.path}{more}. Correct the path, "
            "or the folder's manifest if it has one",
        )
    return found
