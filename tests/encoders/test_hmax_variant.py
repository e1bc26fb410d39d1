import equinox as eqx
import numpy as np
import pytest
from pydantic import ValidationError

from cortex.encoders import Hardwired, Learned, Natural
from cortex.errors import UserError
from cortex.model import Band, Gabors, Pool, hmax1999
from cortex.stimuli import Faces, StimulusSet
from cortex.store import Cache
from cortex.store.files import write_dataset

ONE_BAND = {"bands": [[7]], "pools": [4], "n_orientations": 3}


def test_the_command_line_builds_the_model_that_python_does(study):
    typed = study(
        "+experiment=inversion features.filters=gabors features.n_orientations=3 features.phase=90 "
        "features.filter_aspect=0.5 features.bands=[[5,7],9] features.pools=[4,6] "
        "features.c1_pool=softmax features.c1_sharpness=4 features.c2_pool=mean "
        "features.lesion_bands=0 features.lesion_orientations=[2]"
    )
    expected = hmax1999(
        filters=Gabors(3, 90, aspect=0.5),
        bands=[Band((5, 7), 4), Band((9,), 6)],
        c1_pool=Pool("softmax", 4),
        c2_pool=Pool("mean"),
    )
    assert eqx.tree_equal(typed.model, expected.lesioned([0], [2]))
    assert eqx.tree_equal(study("+experiment=inversion").model, hmax1999())


def test_a_variant_gets_no_verdicts_on_the_papers_claims(study):
    assert study("+experiment=inversion features.n_orientations=4").tests("T1")
    assert not study("+experiment=inversion features.n_orientations=2").tests("T1")
    assert not study("+experiment=invariance features.c2_pool=mean").tests("P2")


@pytest.mark.parametrize("kind", [Learned, Natural])
def test_patches_follow_the_variant_survive_a_lesion_and_are_reused_only_with_it(
    kind, tmp_path, rng
):
    images, cache = StimulusSet.from_arrays(rng.random((2, 100, 100))), Cache(tmp_path)
    features = kind(**ONE_BAND, n_patches=4)
    patches = features.model(images, 0, cache).s2.patches
    assert {group.shape[1] for group in patches} == {3}
    lesioned = features.replace(lesion_orientations=[1]).model(images, 0, cache)
    assert eqx.tree_equal(lesioned.s2.patches, patches) and lesioned.s1.silent == (1,)

    write_dataset(features.as_dictionary(patches), path := tmp_path / "dictionary.nc")
    again = features.replace(dictionary=path, c2_pool="mean").model(Faces(), 1, cache)
    assert all(map(np.array_equal, again.s2.patches, patches))
    with pytest.raises(UserError, match=r"features.n_orientations=3 features.bands=\[\[7\]\]"):
        kind(dictionary=path).saved()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"bands": [[7, 9]]}, "a pool for each band"),
        ({"bands": [[8]], "pools": [4]}, "must be odd"),
        ({"n_orientations": 20}, "1 to 16"),
        ({"c1_sharpness": 3}, "only with c1_pool=softmax"),
        ({"lesion_bands": [4]}, "no band 4"),
        ({"lesion_orientations": [0, 1, 2, 3]}, "left working"),
    ],
)
def test_a_variant_without_meaning_is_refused(settings, message):
    with pytest.raises(ValidationError, match=message):
        Hardwired(**settings)
