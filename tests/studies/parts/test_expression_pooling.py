import numpy as np
import pytest
import reference
from numpy.testing import assert_allclose
from sizes import SMALL

from cortex.errors import UserError

EXPRESSIONS = (
    f"{SMALL} features=pixels features.size=null n_objects=6 n_templates=3 n_splits=2 "
    "expressions=[happy,sad] expression_strengths=[0.5,1]"
)


def test_expressions_are_ranked_within_a_strength_of_the_neutral_face(study):
    one = study(f"+experiment=invariance {EXPRESSIONS} pooling=expression shifts=0.125 octaves=0.5")
    result, faces = one.result(), one.stimulus
    scene = faces.scene(
        expression=np.array(["neutral", "happy", "sad"]),
        expression_strength=np.array([0, 0.5, 0.5]),
    )
    x = faces.images(one.series("expression").identities[:, None], scene).reshape(6, 3, -1)
    masks = np.ones(3, bool), np.arange(3) == 0
    expected = [reference.same_different(x[tests, 0], x[tests], *masks) for tests in one.splits[1]]
    assert result.table.loc["pixels"].index.tolist() == [60, 105]
    assert_allclose(result.table.loc[("pixels", 60), "auc"], np.mean(expected), atol=1e-5)
    assert result.data["step_name"].values.tolist()[:2] == ["happy 50%", "happy 100%"]


def test_expression_is_a_third_transformation(study):
    panel = study(
        f"+experiment=transform_specificity {EXPRESSIONS} views=[0,30] "
        "transformations=[viewpoint,expression]"
    )
    table = panel.result().table
    assert table.loc["viewpoint", "expression", "c3"].index.tolist() == [60, 105]
    assert table.loc["expression", "viewpoint", "c3"].index.tolist() == [30]


@pytest.mark.parametrize(
    ("words", "message"),
    [("stimulus=cars", "no expressions"), ("expressions=smug", "Choose from neutral, happy")],
)
def test_expressions_that_do_not_exist_are_refused(words, message, study):
    with pytest.raises(UserError, match=message):
        study(f"+experiment=inversion pooling=expression {words}")
