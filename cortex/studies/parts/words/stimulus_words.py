"""The sentences of a report that describe a stimulus, written from its settings."""

from collections.abc import Mapping
from typing import Any

from cortex.settings import Settings
from cortex.stimuli import (
    Cars,
    Faces,
    Folder,
    Meshes,
    ObjectClass,
    Paperclips,
    Pyramids,
    Spikes,
    Stimulus,
)
from cortex.stimuli.presentation import Presented
from cortex.stimuli.stimulus import Photographs
from cortex.studies.parts.words.explaining import listing, sentences

# What one member of each class is called, and what the members are.
CLASSES: dict[type, tuple[str, str]] = {
    Faces: ("face", "synthetic 3-D heads, derived from the MakeHuman base mesh"),
    Cars: ("car", "synthetic 3-D cars of six body types"),
    Paperclips: ("paperclip", "3-D wires of five straight segments (paperclips)"),
    Spikes: ("spiked sphere", "3-D spheres with a branching spike, which differ on the front only"),
    Pyramids: (
        "pyramid slab",
        "3-D slabs with a pyramid and bumps, which differ on the front only",
    ),
}
FACE_CUES = {"skin_tone": "skin tone", "skin_texture": "skin texture", "brows": "eyebrows"}
DISPLAYS = {
    "negated": "Contrast was reversed.",
    "low_pass": "Images were low-pass filtered, to half amplitude at {display_cutoff:g} cycles per "
    "image.",
    "high_pass": "Images were high-pass filtered, to half amplitude at {display_cutoff:g} cycles "
    "per image.",
    "thatcher": "The eyes and the mouth were flipped top to bottom in place (Thatcherised).",
    "composite": "Each face's top half was joined to the bottom half of one stranger.",
    "misaligned": "Each face's top half was shown over the bottom half of one stranger, with the "
    "halves offset by half of the face's width.",
    "part": "Only the region of the {display_part} was shown.",
    "spacing": "Each eye was moved outward, and the mouth down, by {display_spacing:g} mm.",
    "scrambled": "The eyes, nose and mouth were moved to scrambled places.",
    "outline": "The inner features were blanked out, which left the head's outline.",
}
MATCHES = {
    "luminance": "Every image was given a mean grey of {match_mean:g}",
    "contrast": "Every image was given a mean grey of {match_mean:g} and an SD of {match_sd:g}",
}


def noun(stimulus: Stimulus) -> str:
    """What one identity is called, such as "face". Its plural ends in s."""
    if isinstance(stimulus, Photographs):
        return "individual"
    return next((name for cls, (name, _) in CLASSES.items() if isinstance(stimulus, cls)), "object")


def stimulus_methods(stimulus: Stimulus, subject: str = "The stimuli") -> str:
    """What the images were, and what was done to them."""
    made = _rendered(stimulus) if isinstance(stimulus, ObjectClass) else _given(stimulus)
    shown = _presentation(stimulus) if isinstance(stimulus, Presented) else ""
    return sentences(f"{subject} were {made}", shown)


def class_methods(classes: Mapping[str, Stimulus]) -> str:
    """The same for several classes, by name."""
    return sentences(*(stimulus_methods(one, f"The {name}") for name, one in classes.items()))


def settings_words(settings: dict[str, Any]) -> str:
    """Settings that have no sentence of their own, by the names that the command line has."""
    return listing(f"{name}={value}" for name, value in settings.items())


def own_settings(settings: Settings, base: type[Settings]) -> str:
    """In brackets, the plain settings that a user's class adds to one of ours."""
    own = {
        name: value
        for name, value in settings.fields().items()
        if name not in base.model_fields and isinstance(value, int | float | str | tuple)
    }
    return f" ({settings_words(own)})" if own else ""


def _rendered(objects: ObjectClass) -> str:
    known = CLASSES.get(type(objects))
    if known:
        kind = known[1]
    elif isinstance(objects, Meshes):
        colours = "with" if objects.vertex_colours else "without"
        kind = (
            "3-D objects drawn from a Gaussian shape space around the meshes in the folder "
            f"{objects.path.name}, {colours} any vertex colours"
        )
    else:
        kind = f"3-D objects of the class {type(objects).__name__}"
        kind += own_settings(objects, ObjectClass)
    turned = f"a yaw of {objects.yaw:g} and a pitch of {objects.pitch:g} degrees"
    view = turned if objects.yaw or objects.pitch else "the front view"
    scale = f" at {objects.scale:g} times the usual size" if objects.scale != 1 else ""
    spread = f"Differences in shape from the class's mean were multiplied by {objects.spread:g}."
    return sentences(
        f"{kind}, rendered in grey at {objects.size} \N{MULTIPLICATION SIGN} {objects.size} pixels "
        f"on {_grey(objects.background)} (gamma {objects.gamma:g}).",
        _face_cues(objects) if isinstance(objects, Faces) else "",
        spread if objects.spread != 1 else "",
        f"The standard image had {view}{scale}, and one distant lamp at an elevation of "
        f"{objects.lamp_elevation:g} and an azimuth of {objects.lamp_azimuth:g} degrees, "
        f"{'with' if objects.shadows else 'without'} cast shadows.",
    )


def _face_cues(faces: Faces) -> str:
    cues = [words for cue, words in FACE_CUES.items() if getattr(faces, cue)]
    hair = faces.hair and faces.mask == "none"
    differed = listing(["shape", *cues, *["hair"] * hair]) if cues or hair else "shape alone"
    expression = (
        f" Their expression was {faces.expression}, at strength {faces.expression_strength:g}."
        if faces.expression != "neutral"
        else ""
    )
    lopsided = f" Each had its own asymmetry, of strength {faces.asymmetry:g}."
    return (
        f"The heads {'' if hair else 'were bald, and '}differed in {differed}."
        f"{lopsided if faces.asymmetry else ''}{expression}"
    )


def _given(stimulus: Stimulus) -> str:
    if not isinstance(stimulus, Folder):
        return "images that were given to the program as a set."
    name = (stimulus.manifest or stimulus.path).name
    side = "longer" if stimulus.fit == "pad" else "shorter"
    size = f"resized to a {side} side of {stimulus.size} pixels"
    fitted = {"crop": " and cropped to one shape", "pad": " and padded to one shape", "none": ""}
    size = size if stimulus.size else "kept at their own scale"
    return f"the image files of '{name}', {size}{fitted[stimulus.fit]}."


def _presentation(stimulus: Presented) -> str:
    settings, masked = stimulus.fields(), stimulus.mask == "oval"
    within = "the mask" if masked else "the image" if isinstance(stimulus, Folder) else "the object"
    size = f", at {stimulus.mask_size:g} times its usual size" if stimulus.mask_size != 1 else ""
    return sentences(
        DISPLAYS.get(stimulus.display, "").format(**settings),
        f"{MATCHES[stimulus.match].format(**settings)} within {within}, on a scale from 0 to 1."
        if stimulus.match != "none"
        else "",
        f"Images were shown through a soft-edged oval mask{size}." if masked else "",
    )


def _grey(level: float) -> str:
    return {0: "black", 1: "white"}.get(level, f"a grey of {level:g}")  # type: ignore[call-overload]
