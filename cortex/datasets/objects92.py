"""92 objects, and how unlike every two are in human IT, monkey IT and people's judgements."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from jaxtyping import Float, UInt8

from cortex.datasets.matlab import read_matlab, structs
from cortex.datasets.public import Files
from cortex.errors import UserError

SUPPLEMENT = "Kriegeskorte_Neuron2008_supplementalData.mat"
BRAINS, JUDGEMENTS, HMAX = "92_brainRDMs.mat", "92_behavRDMs.mat", "rdm92_HMAXnatImPatch.mat"

OBJECTS92 = Files(
    name="objects92",
    citation="Kriegeskorte et al. 2008 (Neuron 60:1126), Kiani et al. 2007 and Mur et al. 2013, "
    "as distributed with rsatoolbox",
    licence="rsatoolbox is under the MIT licence, which says nothing of the photographs",
    address="https://raw.githubusercontent.com/rsagroup/rsatoolbox/"
    "f1f83cadb7243492a1aae7460466e0f0140b20ac/demos/92imageData/",
    marker=SUPPLEMENT,
    megabytes=5.2,
    sums={
        SUPPLEMENT: "06f21214399a5d43dc264eed19a7f4b8daf11c8622a59eec3e106064ce5e3504",
        BRAINS: "1743f90a15e895798a94318649e80e1123a7e5943a1703fa1dd7c31ea5780b7c",
        JUDGEMENTS: "7a8e118c144c3840adeeeef6ea0706a0be2b3e80df719af15fbb56fc62562f5f",
        HMAX: "4efc3291a5c85943c5f6ea3d05daedbf232b6dbd263104e8e5b5de38be6be8b1",
    },
)


class Objects(NamedTuple):
    """The images, and by measure each subject's dissimilarities above the diagonal, row by row."""

    images: UInt8[np.ndarray, "image row col 3"]
    categories: list[str]
    dissimilarities: dict[str, Float[np.ndarray, "subject pair"]]


def read_objects(folder: Path) -> Objects:
    """A human subject's two sessions are averaged. The monkeys' cells make one matrix together."""
    variables = {name: read_matlab(folder / name) for name in OBJECTS92.sums}

    def taken(file: str, variable: str, take: Callable[[Any], Any]) -> Any:
        try:
            return take(variables[file][variable])
        except (KeyError, IndexError, TypeError, ValueError) as error:
            raise UserError(
                f"{folder / file} does not hold {variable} as it was published. Get the file again."
            ) from error

    def pictures(stimuli: Any) -> tuple[np.ndarray, list[str]]:
        entries = structs(stimuli)
        return np.stack([one["image"] for one in entries]), [one["category"] for one in entries]

    images, categories = taken(SUPPLEMENT, "stimuli_92objs", pictures)
    above = np.triu(np.ones((len(images), len(images)), bool), 1)

    def pairs(matrix: Any) -> Float[np.ndarray, " pair"]:
        values = np.asarray_chkfinite(matrix, float)
        return values[above] if values.ndim == 2 else values.reshape(above.sum())

    def each(array: Any) -> Float[np.ndarray, "matrix pair"]:
        return np.stack([pairs(one["RDM"]) for one in structs(array)])

    dissimilarities = {
        "human_it": taken(BRAINS, "RDMs", lambda rows: np.stack([each(r).mean(0) for r in rows])),
        "monkey_it": taken(SUPPLEMENT, "RDMs_mIT_hIT_fig1", lambda both: each(both)[:1]),
        "judgements": taken(JUDGEMENTS, "rdms_behav_92", each),
        "published_hmax": taken(HMAX, "rdm92_HMAXnatImPatch", lambda one: pairs(one)[None]),
    }
    return Objects(images, categories, dissimilarities)
