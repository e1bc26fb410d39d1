"""Altered heads, attention, and the holistic experiment at a small size."""

import jax
import numpy as np
import pandas as pd
import pytest
import reference
import xarray as xr
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from sizes import SIZES, SMALL

from cortex.errors import UserError
from cortex.stimuli import Faces
from cortex.stimuli.faces.heads import Identity
from cortex.stimuli.faces.parts import MILLIMETRE, AlteredFaces, alter
from cortex.stimuli.faces.skin import EYEBALL
from cortex.studies.faces import holistic_designs as designs
from cortex.studies.faces.holistic_readers import reach

WORDS = f"+experiment=holistic {SIZES['holistic']}"


def test_parts_change_in_place_and_spacing_moves_them_whole(rng):
    face, donor = Faces().sample(rng, 2)
    shares = np.vstack([np.zeros(3), np.eye(3), np.zeros(3)])
    altered = alter(face, donor, shares, spacing=[0, 0, 0, 0, 3])
    meshes, people = jax.jit(
        lambda *rows: (jax.vmap(AlteredFaces().mesh)(rows[0]), jax.vmap(Faces().mesh)(rows[1]))
    )(altered, np.stack([face, donor]))
    own, theirs = np.asarray(people.vertices)
    same, *changed, spaced = (np.asarray(meshes.vertices) - own) / MILLIMETRE
    x, y, z, _, margin, kind = (np.asarray(channel)[0] for channel in meshes.surface)
    eye, tip, lips = (kind == EYEBALL) & (x > 0), z > z.max() - 5, margin > 0.5

    assert_allclose(same, 0, atol=1e-3)
    for moved, part in zip(changed, (eye, tip, lips), strict=True):
        # The part takes the donor's shape, up to a shift, and nothing else moves.
        shift = moved[part] - (theirs - own)[part] / MILLIMETRE
        assert np.ptp(shift, axis=0).max() < 0.1 * np.ptp(moved[part], axis=0).max()
        others = (eye | tip | lips | (z < -35) | (y > 35)) & ~part
        assert_allclose(moved[others], 0, atol=0.01)
    assert_allclose(spaced[eye] - [3, 0, 0], 0, atol=0.1)
    assert_allclose(spaced[lips] - [0, -3, 0], 0, atol=0.1)
    assert_allclose(spaced[tip], 0, atol=0.01)

    brows = meshes.material.brows.height
    heights = Identity.unpack(np.stack([face, donor])).brows.height
    assert_allclose(brows, heights[[0, 1, 0, 0, 0]], rtol=1e-6)


def test_composites_share_their_halves_and_lose_nothing_when_misaligned(study):
    holistic = study(WORDS)
    block = designs.composite(holistic.sets("test"))
    images, (top, *_) = next(block.displays(holistic.faces))
    assert_allclose(images[4:].sum(axis=-1), images[:4].sum(axis=-1), rtol=1e-5)
    assert not np.array_equal(images[4:], images[:4])
    for name, trials in block.trials.items():
        with_target = "incongruent" not in name
        for studied, *alternatives in trials:
            equal = images[alternatives] == images[studied]
            assert equal[:, top].all(axis=-1).tolist() == [True, False]
            assert equal[:, ~top].all(axis=-1).tolist() == [with_target, not with_target]


def test_a_part_alone_holds_most_of_its_change(study):
    holistic = study(WORDS)
    for part in designs.PARTS:
        for images, _ in designs.part_whole(holistic.sets("test"), part).displays(holistic.faces):
            in_face, alone = np.sum((images[::2] - images[1::2]) ** 2, axis=(1, 2))
            assert 0.8 * in_face < alone <= in_face
            assert np.count_nonzero(images[2]) < np.count_nonzero(images[0]) / 4


def test_attention_scales_c1_and_turns_with_the_display(study):
    holistic = study(WORDS)
    block = designs.composite(holistic.sets("test"))
    (image, *_), (top, *_) = next(block.displays(holistic.faces))
    cut, bands = len(image) - top[:, 0].sum(), []
    for (_, pool), c1 in zip(
        reference.BANDS_1999, reference.c1(np.rot90(image, 2), "zero"), strict=True
    ):
        centres = np.arange(c1.shape[1]) * np.ceil(pool / 2) + pool // 2
        bands.append(c1 * np.where(centres < cut, 0.5, 1)[:, None])
    seen = holistic.panel.viewer.encode_block(block, turn=2)["c2"][0, 0]
    assert_allclose(seen, reference.hardwired_c2(bands), atol=3e-4)


def test_the_pixel_baseline_is_calibrated_on_other_faces_and_shows_no_composite_effect(
    small_run, study
):
    folder, holistic = small_run("holistic"), study(WORDS)
    pixels = xr.load_dataset(folder / "results.nc").sel(observer="pixels")

    def slow_accuracy(block, condition, noise):
        scores = []
        for images, cued in block.displays(holistic.faces):
            seen, n = images * np.where(cued, 1, 0.5), images[0].size
            for studied, _, other in block.trials[condition]:
                distance = np.sum((seen[studied] - seen[other]) ** 2)
                scores.append(stats.ncf.sf(1, n, n, distance / float(noise) ** 2))
        return np.mean(scores)

    test, practice = holistic.sets("test"), holistic.sets("calibration")
    assert not np.isin(test[..., 0], practice[..., 0]).any()
    easiest, noise = "aligned congruent", pixels["composite_noise"]
    assert_allclose(slow_accuracy(designs.composite(practice), easiest, noise), 0.8, atol=0.005)
    expected = slow_accuracy(designs.composite(test), easiest, noise)
    assert_allclose(pixels["accuracy"].sel(condition=easiest), expected, atol=1e-3)

    amounts = np.array([[pixels["feature_share"], pixels["spacing_mm"] / designs.MAX_SPACING]])
    for change in designs.CHANGES:
        on_practice, on_test = (
            slow_accuracy(designs.changes(sets, amounts), f"{change} 0", pixels["spacing_noise"])
            for sets in (practice, test)
        )
        assert_allclose(on_practice, 0.8, atol=0.03)
        assert_allclose(pixels["accuracy"].sel(condition=change), on_test, atol=1e-3)

    assert_allclose(pixels["effect"].sel(measure=["composite", "congruency"]), 0, atol=1e-5)
    table = pd.read_csv(folder / "results.csv")
    assert_array_equal(table.columns[:4], ["measure", "observer", "orientation", "effect"])
    assert len(table.dropna()) == 6 * 5 * 2


def test_reach_takes_the_first_crossing_or_the_best_there_is():
    accuracy, steps = np.array([0.5, 0.7, 0.6, 0.9]), np.arange(4.0)
    assert_allclose([reach(a, accuracy, steps) for a in (0.4, 0.65, 0.75, 1)], [0, 0.75, 2.5, 3])


@pytest.mark.parametrize(
    ("words", "reason"),
    [
        ("stimulus=cars", "only stimulus=faces"),
        (f"{SMALL} patch_sizes=[12]", "at most 10"),
        ("unattended=2", "unattended"),
        ("+observers.pixels=${observers.expert}", "name of a baseline"),
    ],
)
def test_holistic_refuses_what_has_no_meaning(study, words, reason):
    with pytest.raises(UserError, match=reason):
        study(f"+experiment=holistic {words}")
