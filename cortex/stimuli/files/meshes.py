"""A user's own space of faces or objects, from a folder of OBJ or PLY files."""

import re
from collections import Counter
from fnmatch import fnmatchcase
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from jaxtyping import Array, Float
from pydantic import Field, field_validator

from cortex.errors import UserError
from cortex.paths import sha256, stamp
from cortex.settings import expanded
from cortex.stimuli.files.folder_contents import natural_order
from cortex.stimuli.files.mesh_space import MeshSpace, Up, framed_space, read_shapes
from cortex.stimuli.object_class import ObjectClass
from cortex.stimuli.rendering.mesh import Mesh
from cortex.stimuli.spread import Identities

MAX_FILES = 1000
FRAMING_DRAWS = 100
MODE_NAMES = ("identity*", "mode*")
# ICT-FaceKit's sheets over the eyes are meant to be transparent, and ours would be opaque.
EYE_SHEETS = ("M_LacrimalFluid", "M_EyeBlend", "M_EyeOcclusion", "M_EyeLashes")


class Sources(NamedTuple):
    """The files that make a space. Without a `neutral` mesh, the `examples` are individuals."""

    neutral: Path | None
    examples: tuple[Path, ...]

    @property
    def paths(self) -> tuple[Path, ...]:
        return (self.neutral, *self.examples) if self.neutral else self.examples

    def stamps(self) -> tuple[tuple[int, int, int], ...]:
        """Changes when any of the files is written to."""
        return tuple(map(stamp, self.paths))

    def sample(self, rng: np.random.Generator, n: int) -> Float[np.ndarray, "n file"]:
        """A mode is one SD from the neutral mesh. Individuals give their mean and covariance."""
        k = len(self.examples)
        return rng.normal(scale=1 if self.neutral else (k - 1) ** -0.5, size=(n, k))


class Meshes(ObjectClass):
    """The Gaussian space around the meshes in `path`: individuals, or a neutral mesh and modes.

    An identity is one weight per file, on that file's difference from the neutral mesh or from the
    individuals' mean. So a row of the identity matrix gives a file itself.

    Attributes:
        path: A folder of OBJ or PLY files in vertex correspondence.
        neutral: The neutral mesh's file name. `auto` looks for `neutral` in the names, and None
            treats all files as individuals.
        files: A pattern for the modes or individuals, such as `shape*.obj`. Case is ignored.
        spread: Multiplies the weights that `sample` draws.
        up: The files' upward axis. `auto` is z for a PLY file from Blender, and otherwise y.
        vertex_colours: Whether the files' vertex colours are drawn, as greys.
        hide: The OBJ materials to leave out.
    """

    may_be_faces = True

    path: Path
    neutral: str | None = "auto"
    files: str | None = None
    spread: float = Field(1.0, gt=0, le=10)
    up: Up = "auto"
    vertex_colours: bool = True
    hide: tuple[str, ...] = EYE_SHEETS

    @field_validator("path", mode="before")
    @classmethod
    def _must_exist(cls, path: object) -> Path:
        folder = expanded(path)
        if path in ("", None) or not folder.is_dir():
            raise ValueError(f"there is no folder of meshes at {folder}")
        return folder.resolve()

    def sample(self, rng: np.random.Generator, n: int) -> Float[np.ndarray, "n parameter"]:
        return self.sources().sample(rng, n)

    def spread_out(self, identities: Identities, spread: float) -> Identities:
        """The mean's weights are all 0. A weight scales a file's vertex colours with its shape."""
        return spread * identities

    def mesh(self, identity: Float[Array, " parameter"]) -> Mesh:
        return self.mesher()(identity)

    def mesher(self) -> MeshSpace:
        sources = self.sources()
        return _space(
            sources, sources.stamps(), self.spread, self.up, self.hide, self.vertex_colours
        )

    def fingerprint(self) -> object:
        sources = self.sources()
        return sources.neutral is None, _digests(sources, sources.stamps())

    def describe(self) -> str:
        neutral, examples = sources = self.sources()
        first, last = examples[0].name, examples[-1].name
        names = first if len(examples) == 1 else f"{first} to {last}"
        kind = ("mode" if neutral else "individual") + "s" * (len(examples) > 1)
        layout = f"the neutral mesh {neutral.name} and " if neutral else ""
        unused = len(_mesh_files(self.path)) - len(sources.paths)
        others = f" Other meshes left unused: {unused:,}." if unused else ""
        return f"The meshes were read as {layout}{len(examples):,} {kind} ({names}).{others}"

    def sources(self) -> Sources:
        """Which files count, by their names alone."""
        found = _mesh_files(self.path)
        neutral = self._neutral(found)
        patterns = (self.files,) if self.files else MODE_NAMES if neutral else ("*",)
        examples = tuple(path for path in _matching(found, patterns) if path != neutral)
        if neutral and not examples:
            raise UserError(
                f"{neutral} has no modes named {' or '.join(patterns)} beside it. Name them with "
                "stimulus.files=PATTERN, or set stimulus.neutral=null if the files are individuals."
            )
        if not neutral and len(examples) < 2:
            raise UserError(
                f"A space needs at least 2 meshes, but {self.path} has {len(examples)} OBJ or PLY "
                f"files{f' named {self.files}' if self.files else ''}. Sub-folders are not read."
            )
        if len(examples) > MAX_FILES:
            raise UserError(
                f"{self.path} has {len(examples):,} meshes. The limit is {MAX_FILES:,}: "
                "choose some with stimulus.files=PATTERN."
            )
        sources = Sources(neutral, examples)
        for path in sources.paths:
            if not path.is_file():
                raise UserError(f"Cannot read {path}: it is a folder or a broken link.")
        return sources

    def _neutral(self, found: list[Path]) -> Path | None:
        if self.neutral is None:
            return None
        if self.neutral == "auto":
            return self._neutral_by_name(found)
        if self.path / self.neutral not in found:
            raise UserError(f"stimulus.neutral: {self.path} has no mesh named {self.neutral}.")
        return self.path / self.neutral

    def _neutral_by_name(self, found: list[Path]) -> Path | None:
        """The neutral mesh, or none for individuals. Names that could mean either are refused."""
        named = [path for path in found if "neutral" in path.stem.lower()]
        chosen = _matching(found, (self.files or "*",))
        modes = [] if self.files else _matching(found, MODE_NAMES)
        # The pattern for modes also fits model1.obj, which is more likely a person.
        models = [path for path in modes if re.match("mode[a-rt-z]", path.name.lower())]
        modes = [path for path in modes if path not in models]
        doubt = ""
        if len(named) > 1:
            # anna_neutral.obj and ben_neutral.obj are individuals, if all the others are too.
            if not set(chosen) <= set(named):
                doubt = f"{named[0].name} and {named[1].name} could each be the neutral mesh"
        elif named:
            if unclear := models or [path for path in named if path in modes]:
                doubt = f"{unclear[0].name} could be an individual"
        # A folder of nothing but identity1.obj, identity2.obj and so on holds individuals.
        elif modes and found != _matching(found, ("identity*",)):
            doubt = f"{modes[0].name} is named like a mode, but no mesh is named neutral"
        if doubt:
            raise UserError(
                f"The layout of {self.path} is ambiguous: {doubt}. Name the neutral mesh with "
                "stimulus.neutral=FILE, or set stimulus.neutral=null if the files are individuals."
            )
        return named[0] if len(named) == 1 else None


def _matching(paths: list[Path], patterns: tuple[str, ...]) -> list[Path]:
    return [p for p in paths if any(fnmatchcase(p.name.lower(), one.lower()) for one in patterns)]


def _mesh_files(folder: Path) -> list[Path]:
    found = [
        path
        for path in folder.iterdir()
        if path.suffix.lower() in (".obj", ".ply") and not path.name.startswith(".")
    ]
    for stem, count in Counter(path.stem for path in found).items():
        if count > 1:
            raise UserError(f"{folder} has {stem} in {count} formats. Keep one of them there.")
    return sorted(sorted(found), key=lambda path: natural_order(path.name))


@lru_cache(maxsize=2)
def _space(
    sources: Sources, _stamps: object, spread: float, up: Up, hide: tuple[str, ...], colours: bool
) -> MeshSpace:
    shapes, triangles = read_shapes(sources.paths, up, hide, colours)
    if not np.ptp(shapes, axis=0).max() > 1e-6:
        raise UserError(f"The meshes in {sources.paths[0].parent} all have the same shape.")
    origin, examples = (shapes[0], shapes[1:]) if sources.neutral else (shapes.mean(0), shapes)
    # Not the run's seed: an identity must look the same in every run.
    typical = spread * sources.sample(np.random.default_rng(0), FRAMING_DRAWS)
    return framed_space(origin, examples, triangles, typical)


@lru_cache(maxsize=8)
def _digests(sources: Sources, _stamps: object) -> tuple[str, ...]:
    return tuple(map(sha256, sources.paths))
