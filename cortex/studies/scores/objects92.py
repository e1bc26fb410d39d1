"""`dataset=objects92`: human IT, monkey IT and human judgements of 92 objects."""

import xarray as xr
from pydantic import Field

from cortex.datasets.objects92 import OBJECTS92, read_objects
from cortex.stimuli import StimulusSet
from cortex.stimuli.files.image_files import resize
from cortex.studies.scores.dataset import Dataset
from cortex.studies.scores.score import Score
from cortex.studies.scores.similarity import METHOD, similarity_scores
from cortex.studies.study import Plates


class Objects92(Dataset):
    """The 92 objects of Kriegeskorte et al. (2008), compared by their dissimilarities.

    Attributes:
        size: The side that the images are resized to. None leaves them at 175 pixels.
    """

    name = "objects92"
    source = OBJECTS92

    size: int | None = Field(None, ge=32, le=1024)

    def scores(self, study: Score) -> xr.Dataset:
        objects = read_objects(study.folder)
        images = StimulusSet.from_arrays([resize(one / 255, self.size) for one in objects.images])
        results = similarity_scores(study, images, objects.dissimilarities)
        return results.assign_coords(category=("image", objects.categories)).assign_attrs(
            summary=f"{METHOD} published_hmax is no measurement: it is the C2 layer of another "
            "implementation of HMAX, with natural patches."
        )

    @staticmethod
    def draw(results: xr.Dataset) -> Plates:
        from cortex.studies.scores.figures import matrices_plate

        return [matrices_plate(results)]
