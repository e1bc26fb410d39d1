"""Completes an experiment's docstring with the parameters that it inherits."""

import inspect
import re
import textwrap

from pydantic import BaseModel

HEADING = "Attributes:"
# The parameters of `ObjectStudy` and `ObserverStudy`.
SHARED_PARAMETERS = {
    "views": "The turns from the standard view, in degrees, at which `pooling=viewpoint` stores "
    "each template.",
    "lamps": "The lamp elevations, in degrees, at which `pooling=illumination` stores each one.",
    "expressions": "The expressions with which `pooling=expression` stores each one, besides the "
    "neutral face. None is all of them.",
    "expression_strengths": "The strengths of those expressions, of which 1 is full.",
    "n_templates": "How many objects the units are tuned to.",
    "n_targets": "How many new objects are studied and tested.",
    "n_partners": "How many further objects each target is morphed with to make distractors. With "
    "None, the targets are morphed with each other.",
    "n_subsets": "How many random choices of an observer's units its accuracy is averaged over.",
    "noise_on": "Whether `both` alternatives get noise, or the `target` alone as in the wording of "
    "Rosen (2003).",
    "observers": "The `Observer`s by name, each with its afferents, noise, units, most active "
    "units and sigma.",
    "thesis": "The scores of Rosen (2003) for observers of those names, to compare with.",
}


def documented(cls: type) -> dict[str, str]:
    """What a class's own docstring says of each parameter under `Attributes:`."""
    section = inspect.cleandoc(vars(cls).get("__doc__") or "").partition(HEADING)[2]
    entries = re.findall(r"^ {4}(\w+): (.*(?:\n {8}.*)*)", section, re.MULTILINE)
    return {name: " ".join(text.split()) for name, text in entries}


def with_inherited_parameters(cls: type[BaseModel]) -> str | None:
    """The class's docstring, so that `help` explains every parameter in one place."""
    if not cls.__doc__:
        return None
    known = dict(SHARED_PARAMETERS) if cls.__module__.startswith("cortex.") else {}
    for base in reversed(cls.__mro__):
        known |= documented(base)
    missing = [name for name in cls.model_fields if name in known and name not in documented(cls)]
    lines = "".join(
        textwrap.fill(
            f"{name}: {known[name]}", 96, initial_indent=4 * " ", subsequent_indent=8 * " "
        )
        + "\n"
        for name in missing
    )
    text = inspect.cleandoc(cls.__doc__)
    before, heading, after = text.partition(f"{HEADING}\n")
    if not heading:
        return f"{text}\n\n{HEADING}\n{lines}"
    own, gap, rest = after.partition("\n\n")
    return f"{before}{heading}{own}\n{lines}{gap[1:]}{rest}"
