"""`dataset=objects92`: human IT, monkey IT and human judgements of 92 objects."""

import xarray as xr
from pydantic import Field

from cortex.datasets.objects92 import OBJECTS92, read_objects
from cortex.stimuli import StimulusSet
from cortex.stimuli.files.image_files import resize
from cortex.studies.scores.dataset import Dataset, Wording
from cortex.studies.scores.score import Score
from cortex.studies.scores.similarity import METHOD, similarity_scores, similarity_wording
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

    def wording(self, study: Score, results: xr.Dataset) -> Wording:
        resized = f", resized to {self.size} pixels" if self.size else ""
        data = (
            f"The stimuli were the {results.sizes['image']} photographs of objects of Kriegeskorte "
            f"et al. (2008){resized}. Each subject's two fMRI sessions were averaged."
        )
        terms = {
            "human_it": "fMRI patterns in the inferior temporal cortex (IT) of people.",
            "monkey_it": "The responses of single cells in the IT of monkeys, as one population.",
            "judgements": "How unlike people judged the objects to be.",
            "published_hmax": "No measurement, but the C2 layer of another implementation of HMAX "
            "with natural patches. It is a check on ours.",
        }
        return similarity_wording(study, results, "brains and people do", data, terms)

    @staticmethod
    def draw(results: xr.Dataset) -> Plates:
        from cortex.studies.scores.figures import matrices_plate

        return [matrices_plate(results)]
