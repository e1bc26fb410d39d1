"""Settings that make each experiment small. They share shapes, and so compiled programs."""

from cortex.studies.replicate.robustness import VARIANTS

SMALL = "stimulus.size=48"
THESIS = f"{SMALL} n_templates=32 n_targets=3 n_partners=2"
POSTER = (
    f"{SMALL} features.n_patches=8 features.patch_sizes=[4] n_objects=6 n_templates=3 "
    "n_splits=2 views=[-150,-60,-10,0,10,60] lamps=[-70,-10,10,70]"
)
GRID = (
    "grid.n_afferents=[20] grid.noise=[0.1] grid.n_units=[32] grid.n_most_active=[16] "
    "grid.sigma=[0.1]"
)
SEARCH = f"{SMALL} n_templates=4 views=[0,-20] n_starts=2 n_objects=4"
SIZES = {
    "inversion": f"{THESIS} morphs=[0.2,0.5]",
    "expertise_grid": f"{THESIS} {GRID}",
    "fmri": f"{SMALL} n_templates=32 n_objects=4",
    "rotation": f"{SMALL} n_templates=8 n_targets=3 n_most_active=4 morphs=[0.5]",
    "invariance": f"{POSTER} shifts=[0.125] octaves=[0.5]",
    # Seen square on, a pyramid has samples exactly on its ridges, where rounding picks the face.
    "class_specificity": f"{POSTER} others.pyramids.yaw=1",
    "transform_specificity": POSTER,
    "nonshape_cues": POSTER,
    "extract": "stimulus.size=null",
    "rsa": f"{SMALL} n_objects=2",
    "stimuli": f"{SMALL} n_identities=2",
    "fit": f"{THESIS} bounds.sigma=[0.1,0.4] n_afferents=[20,160] n_most_active=[8,64]",
    "fisher": f"{SMALL} stimulus.background=0 n_templates=8 n_objects=2 n_renders=2 views=[0,-15]",
    "metamers": SEARCH,
    "preferred": SEARCH,
    "attribution": f"{SMALL} n_templates=32 n_targets=3 n_subsets=1 n_frames=16 n_occluders=4",
    "controversial": f"{THESIS} n_targets=1 n_partners=4 n_steps=4",
    "face_patches": f"{SMALL} stimulus.scale=1 n_objects=4 n_templates=3 views=[-60,0,60] "
    "angles=[-90,-45,0,45,90]",
    "holistic": f"{SMALL} n_templates=32 n_targets=3 patch_sizes=[4] patches_per_size=8",
    "training": f"{THESIS} n_steps=20 ~others.cars ~others.paperclips",
    "score": "",
    "size_tolerance": f"{SMALL} n_objects=8 scales=[1,0.3]",
    "calibrate": f"{SMALL} n_templates=32 n_objects=4 n_draws=1 grid.gamma=[1] grid.spread=[1,2] "
    "grid.lamp_elevation=[8]",
    "compare": f"{THESIS} criterion=0.7 n_objects=9 n_sets=3 views=[-60,-10,0,10,60]",
    "inversion_cues": f"{THESIS} criterion=0.7 displays=[whole,inner] ~encoders.natural "
    "~encoders.inverted_face_patches encoders.face_patches.n_patches=8 "
    "encoders.face_patches.patch_sizes=[4] encoders.face_patches.n_images=4",
}
LEARNED = "features.n_patches=160 features.n_images=4"

_REPLICATED = {
    "thesis.inversion": SIZES["inversion"],
    "thesis.fmri": SIZES["fmri"],
    "thesis.grid": SIZES["expertise_grid"],
    "thesis.cars": SIZES["inversion"],
    "thesis.learned": f"{SIZES['expertise_grid']} {LEARNED}",
    "thesis.rotation": SIZES["rotation"],
    "poster.invariance": SIZES["invariance"],
    "poster.lighting": SIZES["invariance"],
    "poster.cues": POSTER,
    "poster.classes": POSTER,
    "poster.transformations": POSTER,
}


def _within(parts):
    return " ".join(f"++{part}.{word}" for part, words in parts.items() for word in words.split())


SIZES["replicate"] = f"{SMALL} n_seeds=2 {_within(_REPLICATED)}"
SIZES["noise_readings"] = f"{SMALL} n_draws=2 " + _within(
    {"calibration.faces": SIZES["calibrate"], "calibration.cars": SIZES["calibrate"]}
)
_ROBUST = {f"experiments.{name}": _REPLICATED[f"thesis.{name}"] for name in ("inversion", "fmri")}
_ROBUST |= {"experiments.grid": SIZES["expertise_grid"], "experiments.rotation": SIZES["rotation"]}
_OTHER_VARIANTS = " ".join(f"~variants.{name}" for name in list(VARIANTS)[2:])
SIZES["robustness"] = f"{SMALL} {_within(_ROBUST)} {_OTHER_VARIANTS}"
