"""The classic displays."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from cortex.stimuli import Cars, Faces
from cortex.stimuli.faces import displays
from cortex.stimuli.faces.heads import with_skin_of
from cortex.stimuli.faces.parts import AlteredFaces, ThatcherisedFaces, alter
from cortex.stimuli.masks import oval
from cortex.studies import Holistic, Stimuli

FACES = Faces(size=48)
WHOLE = np.ones((64, 64), np.float32)
# A plane of shading, on which any seam would show, and the places of two eyes, a nose and a mouth.
SKIN = np.add.outer(np.linspace(0.3, 0.6, 64), np.linspace(0, 0.2, 64))
BOXES = np.array([[16, 12, 26, 28], [16, 36, 26, 52], [28, 26, 40, 38], [42, 22, 52, 42]])
BOXES = BOXES.reshape(4, 2, 2)


def with_marks(rows):
    """A dark mark of its own depth in each box, this many rows from its top."""
    face = SKIN.copy()
    for index, (((top, left), _), row) in enumerate(zip(BOXES, rows, strict=True)):
        face[top + row, left + 3 : left + 6] -= 0.05 * (index + 1)
    return face


@pytest.mark.parametrize("cycles", [4, 8, 16])
def test_filters_halve_a_grating_at_the_cutoff_and_add_up_to_the_picture(cycles):
    wave = 0.2 * np.cos(2 * np.pi * cycles * (np.arange(64) + 0.5) / 64) * WHOLE
    low, high = (
        Cars(display=name, display_cutoff=8).present(0.5 + wave, WHOLE, 0.5, False).image - 0.5
        for name in ("low_pass", "high_pass")
    )
    assert_allclose(low, {4: 0.5**0.25, 8: 0.5, 16: 0.5**4}[cycles] * wave, atol=1e-5)
    assert_allclose(low + high, wave, atol=1e-5)


@pytest.mark.parametrize("display", ["low_pass", "high_pass"])
def test_what_the_oval_hides_does_not_blur_into_it(display, rng):
    opacity, faces = oval((64, 64), 1.0), Faces(display=display, display_cutoff=4)
    picture = rng.random((64, 64))
    one, other = (
        faces.present(np.where(opacity > 0, picture, outside), opacity, 0.5, False).image
        for outside in (0, 1)
    )
    assert_allclose(one, other, atol=1e-6)


def test_negation_leaves_the_background():
    coverage = (SKIN > 0.5).astype(float)
    image = Cars(display="negated").present(SKIN, coverage, 0.1, True).image
    assert_allclose(image, np.where(coverage, 1 - SKIN, 0.1), atol=1e-6)


def test_thatcherising_flips_the_features_and_not_the_shading():
    flipped = displays.thatcherise(with_marks([2, 2, 2, 2]), WHOLE, BOXES[[0, 1, 3]])
    assert_allclose(flipped, with_marks([7, 7, 2, 7]), atol=1e-9)


def test_scrambling_moves_every_feature_and_leaves_no_seam():
    face = with_marks([4, 4, 4, 4])
    before, after = SKIN - face, SKIN - displays.scramble(face, WHOLE, BOXES)
    assert_allclose(np.sort(after, axis=None), np.sort(before, axis=None), atol=1e-9)
    assert_allclose(after[before > 0], 0, atol=1e-9)


@pytest.mark.slow
def test_a_composite_has_its_own_top_and_the_strangers_bottom(rng, tmp_path):
    person, aligned = FACES.sample(rng, 1)[0], FACES.replace(display="composite", display_seed=3)
    own, theirs = FACES.images(np.stack([person, with_skin_of(person, aligned.stranger())]))
    joined, slid = aligned.images(person), aligned.replace(display="misaligned").images(person)
    assert_allclose(joined, np.vstack([own[:26], joined[26:31], theirs[31:]]), atol=1e-4)
    assert_array_equal(slid[:26], np.roll(joined[:26], -6, axis=1))
    assert_array_equal(slid[31:], np.roll(joined[31:], 6, axis=1))
    export = Stimuli(stimulus=aligned, n_identities=1, views=[0], cache_dir=tmp_path).run()
    assert export["bottom_half"].item() == "stranger3"


@pytest.mark.slow
def test_outlines_differ_around_the_face_and_not_within_it(rng):
    images = FACES.replace(display="outline").images(FACES.sample(rng, 8))
    differences = np.ptp(images, axis=0)
    assert differences[20:37, 17:31].max() < 1e-4
    assert differences[:, :12].max() > 0.3


@pytest.mark.slow
def test_holistic_shows_the_stimulus_own_thatcher_and_spacing_displays(rng):
    person = FACES.sample(rng, 1)[0]
    whole, thatcher, spacing = (
        FACES.replace(display=name).images(person) for name in ("none", "thatcher", "spacing")
    )
    assert min(np.abs(thatcher - whole).max(), np.abs(spacing - whole).max()) > 0.1
    assert np.abs(ThatcherisedFaces(size=48).images(alter(person)) - thatcher).mean() < 1e-4
    assert np.abs(AlteredFaces(size=48).images(alter(person, spacing=4)) - spacing).mean() < 1e-4


def test_holistic_slides_half_an_oval_and_refuses_a_face_that_is_already_cut_up():
    assert Holistic(stimulus={"mask": "oval"}).faces.misalignment == 40
    with pytest.raises(ValueError, match="drop display=part"):
        Holistic(stimulus={"display": "part"})
