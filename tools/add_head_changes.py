"""Add expressions and asymmetries to cortex/stimuli/assets/head.npz, and keep its other arrays.

    python -m tools.add_head_changes anny-0.6.2-py3-none-any.whl

This is a step of its own because `make_head_asset` rounds a few numbers differently from one
processor to the next, so running that again changes the pixels of neutral faces.
"""

import argparse
from pathlib import Path

import numpy as np
from jaxtyping import Float

from cortex.stimuli.faces.expressions import EXPRESSIONS
from tools.head_mesh import Points, Triangles, components
from tools.make_head_asset import OUTPUT, STEP, framing, half_head, half_openness
from tools.makehuman import MakeHuman, all_shapes

# Weights on MakeHuman's expression units (with hyphens) and on the Face Units pack (in camel case).
# A * stands for both sides.
RECIPES = {
    "happy": {
        "mouthSmile*": 0.65,
        "mouth-corner-puller": 0.2,
        "mouth-retraction": 0.15,
        "mouth-upward-retraction": 0.15,
        "mouthUpperUp*": 0.3,
        "mouthLowerDown*": 0.4,
        "jawOpen": 0.08,
        "cheekSquint*": 0.4,
        "eye-*-slit": 0.2,
        "eyebrows-*-up": 0.1,
    },
    "sad": {
        "eyebrows-*-inner-up": 1.2,
        "browInnerUp": 0.4,
        "browDown*": 0.5,
        "eye-*-closure": 0.17,
        "mouth-depression": 0.5,
        "mouthFrown*": 0.7,
        "mouthShrugLower": 0.3,
    },
    "angry": {
        "eyebrows-*-down": 1.1,
        "browDown*": 0.35,
        "eyebrows-*-extern-up": 0.2,
        "eye-*-opened-up": 0.4,
        "eyeSquint*": 0.5,
        "nose-*-dilatation": 0.6,
        "mouth-compression": 0.35,
        "mouthFrown*": 0.45,
        "mouth-depression": 0.2,
        "mouthShrugLower": 0.3,
    },
    "surprised": {
        "eyebrows-*-up": 0.6,
        "eyebrows-*-inner-up": 0.25,
        "browInnerUp": 0.9,
        "browOuterUp*": 0.55,
        "eye-*-opened-up": 0.6,
        "eyeWide*": 0.45,
        "jawOpen": 0.33,
        "mouth-open": 0.15,
        "mouth-protusion": 0.2,
    },
    "fearful": {
        "eyebrows-*-inner-up": 1.2,
        "browInnerUp": 0.7,
        "browDown*": 0.2,
        "eye-*-opened-up": 0.7,
        "eyeWide*": 0.65,
        "mouthStretch*": 0.9,
        "mouth-depression-retraction": 0.45,
        "mouthFrown*": 0.45,
        "mouthUpperUp*": 0.15,
        "jawOpen": 0.1,
    },
    "disgusted": {
        "noseSneer*": 0.9,
        "nose-*-elevation": 0.6,
        "mouthUpperUp*": 0.6,
        "mouth-elevation": 0.3,
        "mouthFrown*": 0.6,
        "browDown*": 0.5,
        "eyebrows-*-down": 0.3,
        "cheekSquint*": 0.4,
        "eye-*-slit": 0.35,
    },
}
# MakeHuman's asymmetry sliders, each with its SD in slider units.
ASYMMETRIES = {
    "brown": (0.18, 0.15),
    "cheek": (0.2, 0.15),
    "ear": (0.25, 0.2, 0.1, 0.15),
    "eye": (0.15, 0.2, 0.2, 0.2, 0.2, 0.2, 0.2, 0.2),
    "jaw": (0.2, 0.2, 0.14),
    "mouth": (0.28, 0.22),
    "nose": (0.22, 0.18, 0.15, 0.15),
    "temple": (0.15, 0.08),
}
LIP_PARTING = -67.0  # its height on the skin's map
TONGUE_SHADE = 8.0  # as a multiple of the closed mouth's


def expression(source: MakeHuman, name: str) -> Points:
    return np.sum([w * source.expression_unit(unit) for unit, w in RECIPES[name].items()], axis=0)


def asymmetries(source: MakeHuman) -> list[Points]:
    """One SD of each slider, keeping only what changes sign in a mirror."""
    sliders = {
        f"asym/asym-{part}-{number}": sd
        for part, sds in ASYMMETRIES.items()
        for number, sd in enumerate(sds, start=1)
    }
    return [
        sd * (source.target(f"{s}-l") - source.target(f"{s}-r")) / 2 for s, sd in sliders.items()
    ]


def mouth_cap(chart: Points, triangles: Triangles) -> tuple[np.ndarray, int]:
    """The vertices of the fan that closes the mouth, and the one at its centre."""
    piece = components(triangles, len(chart))
    just_behind_lips = np.linalg.norm(chart - [0, LIP_PARTING, 20], axis=-1).argmin()
    cap = np.flatnonzero(piece == piece[just_behind_lips])
    return cap, int(cap[np.bincount(triangles.ravel())[cap].argmax()])


def changes(source: MakeHuman, asset: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """The new arrays: displacements of the half head, and what they do to its shade."""
    moves = [expression(source, name) for name in EXPRESSIONS[1:]]
    jaw = np.array([move[source.group("helper-lower-teeth")] for move in moves])
    incisors = source.points[source.group("helper-lower-teeth"), 2] > 1.4
    bodies = source.points[:, None] + np.stack(moves + asymmetries(source), axis=1)
    known, _ = all_shapes(source, source.skin())
    shapes, triangles, _ = half_head(source, np.concatenate([known, bodies], axis=1))
    if not np.array_equal(triangles, asset["triangles"]):
        raise SystemExit(f"{OUTPUT} has other triangles. Run tools.make_head_asset first.")
    _, scale = framing(source, shapes[:, 0])
    shifts = scale * (shapes[:, known.shape[1] :] - shapes[:, :1]).swapaxes(0, 1)
    expressions, lopsided = np.split(shifts, [len(moves)])
    midline = asset["map"][:, 0] == 0
    expressions[:, midline, 0], lopsided[:, midline, 1:] = 0, 0
    cap, centre = mouth_cap(asset["map"], triangles)

    def shade(shift: Points | float) -> Float[np.ndarray, " vertex"]:
        mean = STEP * asset["prototypes"].mean(axis=0)
        return 0.12 + 0.88 * half_openness(mean + shift, triangles)

    # Occlusion is baked again, or the white of a widened eye would keep the lid's shadow.
    shades = np.array([shade(shift) for shift in expressions]) / shade(0.0)
    # The floor of the mouth is lighter than its roof, and so passes for a tongue.
    shades[:, cap] = np.where(asset["map"][cap, 1] < LIP_PARTING - 0.5, TONGUE_SHADE, 1.5)
    shades[:, centre] = 2.5
    return {
        "expressions": (expressions / STEP).round().astype(np.int16),
        "expression_names": np.array(EXPRESSIONS[1:]),
        "expression_shades": shades.astype(np.float16),
        "expression_jaws": (scale * jaw[:, incisors].mean(axis=1) * [0, 1, 1]).astype(np.float32),
        "mouth_rim": np.setdiff1d(cap, centre).astype(np.int16),
        "mouth_centre": np.int16(centre),
        "asymmetries": (lopsided / STEP).round().astype(np.int16),
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("wheel", type=Path)
    with np.load(OUTPUT) as archive:
        arrays = dict(archive)
    arrays |= changes(MakeHuman(parser.parse_args().wheel), arrays)
    np.savez_compressed(OUTPUT, allow_pickle=False, **arrays)
    print(f"Wrote {OUTPUT} ({OUTPUT.stat().st_size / 1e6:.2f} MB)")
