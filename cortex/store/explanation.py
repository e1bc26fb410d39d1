"""What a run says about itself in words and pictures, and how `results.nc` keeps it."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np
import xarray as xr
from jaxtyping import Shaped, UInt8
from PIL import Image, ImageOps

from cortex.store.pictures import eight_bit

ATTRIBUTE, PICTURES = "explanation", "explanation_pictures"
DIMS = ("explanation_picture", "explanation_row", "explanation_col")
MAX_SIDE = 160  # pixels

Labelled = tuple[str, Shaped[np.ndarray, "row col"]]


@dataclass(frozen=True, eq=False)
class TrialPicture:
    """The images of one trial.

    Attributes:
        caption: What happens in the trial.
        rows: By the title of each row, which may be empty, its (label, image) pairs. Images are
            grey, in 8 bits or as floats from 0 to 1.
        heading: The heading in the report, for an experiment that has no trials.
    """

    caption: str
    rows: Mapping[str, Sequence[Labelled]]
    heading: str = "One trial"


@dataclass(frozen=True, eq=False)
class Explanation:
    """What lets a report stand alone. Every text is plain, and a new line starts a paragraph.

    Attributes:
        question: What the experiment asks.
        answer: What this run found, in plain words.
        methods: A paragraph for a paper, written from the run's settings.
        terms: The meaning of each word that a newcomer would not know.
        references: The works that the texts cite.
        trial: The picture of one trial.
        figure: The name of the main figure. By default it is the first that shows results.
    """

    question: str = ""
    answer: str = ""
    methods: str = ""
    terms: Mapping[str, str] = field(default_factory=dict)
    references: Sequence[str] = ()
    trial: TrialPicture | None = None
    figure: str = ""

    def notes(self, results: xr.Dataset) -> str:
        """The lines of the results' summary that the answer does not repeat."""
        lines, said = str(results.attrs.get("summary", "")).splitlines(), self.answer.splitlines()
        return "\n".join(line for line in lines if line not in said)

    def stored_in(self, results: xr.Dataset) -> xr.Dataset:
        """The results with the texts as an attribute, and the pictures as a small variable."""
        texts = vars(self) | {"terms": dict(self.terms), "references": list(self.references)}
        if self.trial:
            rows = self.trial.rows
            labels = {str(title): [str(label) for label, _ in row] for title, row in rows.items()}
            texts["trial"] = vars(self.trial) | {"rows": labels}
            images = [image for row in rows.values() for _, image in row]
            results = results.assign({PICTURES: (DIMS, _squares(images))})
        return results.assign_attrs({ATTRIBUTE: json.dumps(texts)})

    @classmethod
    def of(cls, results: xr.Dataset) -> Self:
        """What `stored_in` stored. It is empty for results that have none."""
        texts = json.loads(results.attrs.get(ATTRIBUTE, "{}"))
        if (trial := texts.pop("trial", None)) and PICTURES in results:
            images = iter(results[PICTURES].values)
            rows = {
                title: [(label, next(images)) for label in labels]
                for title, labels in trial["rows"].items()
            }
            texts["trial"] = TrialPicture(**trial | {"rows": rows})
        return cls(**texts)


def _squares(images: Sequence[Shaped[np.ndarray, "row col"]]) -> UInt8[np.ndarray, "n side side"]:
    """The images at one small size, each centred on white."""
    greys = [x if x.dtype == np.uint8 else eight_bit(x) for x in map(np.asarray, images)]
    side = min(max(max(grey.shape) for grey in greys), MAX_SIDE)
    return np.array([ImageOps.pad(Image.fromarray(x), (side, side), color=255) for x in greys])
