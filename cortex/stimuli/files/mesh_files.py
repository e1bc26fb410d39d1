"""OBJ and PLY files, read with every vertex kept in its place.

trimesh reorders an OBJ file's vertices at UV seams and materials, and cannot read a binary PLY file
that mixes triangles with quads, as Blender's do.
"""

import re
import struct
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from jaxtyping import Float, Int

from cortex.errors import UserError
from cortex.stimuli.files.image_formats import LUMA
from cortex.stimuli.rendering.raster import MAX_TRIANGLES

MAX_BYTES = 150_000_000
PLY_NAMES = ("char", "uchar", "short", "ushort", "int", "uint", "float", "double")
# Each type has a C name and a NumPy name, such as float and float32.
PLY_TYPES = {
    name: code
    for c_name, code in zip(PLY_NAMES, "bBhHiIfd", strict=True)
    for name in (c_name, np.dtype(code).name)
}

# A name, the type of its values and, if it is a list, the type of its length.
Property = tuple[str, str, str]


class MeshFile(NamedTuple):
    """A file's contents. Polygons are cut into fans of triangles."""

    vertices: Float[np.ndarray, "vertex 3"]
    triangles: Int[np.ndarray, "triangle 3"]
    grey: Float[np.ndarray, " vertex"] | None  # the vertex colours, from 0 to 1
    z_up: bool = False


def read_mesh(path: Path, hide: tuple[str, ...] = ()) -> MeshFile:
    """Read one file, without the polygons whose OBJ material is named in `hide`."""
    if (size := path.stat().st_size) > MAX_BYTES:
        raise UserError(
            f"{path} takes {size / 1e6:,.0f} MB. The limit is {MAX_BYTES / 1e6:.0f} MB."
        )
    data, kind = path.read_bytes(), path.suffix[1:].upper()
    try:
        mesh = _read_obj(data, hide) if kind == "OBJ" else _read_ply(data)
    except (ValueError, LookupError, OverflowError, struct.error) as error:
        raise UserError(f"Cannot read {path}: it is damaged or not in {kind} format.") from error
    if not 0 < len(mesh.triangles) <= MAX_TRIANGLES:
        raise UserError(
            f"{path} has {len(mesh.triangles):,} triangles to draw. "
            f"A mesh needs 1 to {MAX_TRIANGLES:,}."
        )
    if mesh.triangles.min() < 0 or mesh.triangles.max() >= len(mesh.vertices):
        raise UserError(f"{path} has a face with a vertex beyond its {len(mesh.vertices):,}.")
    if not all(np.isfinite(part).all() for part in (mesh.vertices, mesh.grey) if part is not None):
        raise UserError(f"{path} has a vertex that holds NaN or infinity.")
    return mesh


def _read_obj(data: bytes, hide: tuple[str, ...]) -> MeshFile:
    text = b"\n" + data.removeprefix(b"\xef\xbb\xbf").replace(b"\r\n", b"\n")
    # A backslash continues a line of numbers. Before a new statement it only ends a Windows path.
    text = re.sub(rb"\\[ \t]*\n(?![ \t]*[a-z#])", b" ", text)
    points: list[bytes] = []
    faces, vertices_before, shown = [], [], True
    for keyword, rest in re.findall(rb"\n[ \t]*(v|f|usemtl)[ \t]([^\n#]*)", text):
        if keyword == b"v":
            points.append(rest)
        elif keyword == b"usemtl":
            shown = rest.strip().decode(errors="replace") not in hide
        elif shown:
            faces.append(rest)
            vertices_before.append(len(points))
    if not points:
        raise ValueError("no vertices")
    try:
        table = np.loadtxt(points, usecols=range(6), ndmin=2)
    except ValueError:  # not every position is followed by a colour
        table = np.loadtxt(points, usecols=range(3), ndmin=2)
    corners, sides = _obj_polygons(tuple(faces))
    # Indices count from 1, or back from the latest vertex.
    corners = np.where(corners < 0, corners + np.repeat(vertices_before, sides), corners - 1)
    grey = _grey(table[:, 3:]) if table.shape[1] > 3 else None
    return MeshFile(table[:, :3], _fans(corners, sides), grey)


@lru_cache(maxsize=1)  # the files of one folder mostly share their polygons
def _obj_polygons(faces: tuple[bytes, ...]) -> tuple[np.ndarray, np.ndarray]:
    indices = re.sub(rb"/\S*", b"", b" ".join(faces)).split()
    return np.array(indices, int), np.array([len(face.split()) for face in faces], int)


def _read_ply(data: bytes) -> MeshFile:
    header, body = re.split(rb"[\r\n][ \t]*end_header[ \t]*\r?\n", data, maxsplit=1)
    elements: list[tuple[str, int, list[Property]]] = []
    form, by_blender = "", False
    for line in header.decode(errors="replace").splitlines():
        match line.split():
            case ["format", name, _]:
                form = name
            case ["comment", "Created", "by" | "in", "Blender", *_]:
                by_blender = True
            case ["element", name, count]:
                elements.append((name, int(count), []))
            case ["property", "list", length, kind, name]:
                elements[-1][2].append((name, PLY_TYPES[kind], PLY_TYPES[length]))
            case ["property", kind, name]:
                elements[-1][2].append((name, PLY_TYPES[kind], ""))
    text, order = form == "ascii", ">" if form == "binary_big_endian" else "<"
    if text:  # from here on it is a binary file whose every value is a double
        body = np.array(body.split(), "<f8").tobytes()

    found: dict[str, dict[str, np.ndarray]] = {}
    for name, count, properties in elements:
        stored = tuple((key, "d", n and "d") if text else (key, t, n) for key, t, n in properties)
        if not 0 <= count <= len(body):
            raise ValueError("more rows than bytes")
        read = _ragged_rows if any(length for *_, length in stored) else _even_rows
        found[name], used = read(body, count, stored, order)
        body = body[used:]

    vertex, face = found["vertex"], found.get("face", {})
    key = "vertex_index" if "vertex_index" in face else "vertex_indices"
    corners, sides = (face.get(name, np.zeros(0)).astype(int) for name in (key, f"len {key}"))
    grey = None
    if "red" in vertex:
        kinds = {key: t for name, _, given in elements if name == "vertex" for key, t, _ in given}
        white = {"f": None, "d": None, "H": 65535}.get(kinds["red"], 255)
        grey = _grey(np.column_stack([vertex[c] for c in ("red", "green", "blue")]), white)
    points = np.column_stack([vertex[axis] for axis in "xyz"]).astype(float)
    # Blender turns OBJ files to the usual axes, but leaves PLY files in its own.
    return MeshFile(points, _fans(corners, sides), grey, z_up=by_blender)


def _grey(
    colours: Float[np.ndarray, "vertex 3"], white: int | None = None
) -> Float[np.ndarray, " vertex"]:
    """Where no integer type fixes `white`, some programs take it to be 1 and others 255."""
    return colours @ LUMA / (white or (255 if colours.max(initial=0) > 2 else 1))


def _even_rows(
    body: bytes, count: int, properties: tuple[Property, ...], order: str
) -> tuple[dict[str, np.ndarray], int]:
    """The columns of an element without lists, and the bytes that they take."""
    rows = np.frombuffer(body, [(name, order + kind) for name, kind, _ in properties], count)
    return {name: rows[name] for name, *_ in properties}, rows.nbytes


@lru_cache(maxsize=1)
def _ragged_rows(
    body: bytes, count: int, properties: tuple[Property, ...], order: str
) -> tuple[dict[str, np.ndarray], int]:
    """The same with lists: each is joined end to end, with its lengths under `len NAME`."""
    columns: dict[str, list] = {key: [] for name, *_ in properties for key in (name, f"len {name}")}
    at = 0
    for _ in range(count):
        for name, kind, length in properties:
            n = int(struct.unpack_from(order + length, body, at)[0]) if length else 1
            at += struct.calcsize(order + length)
            columns[name] += struct.unpack_from(f"{order}{n}{kind}", body, at)
            columns[f"len {name}"].append(n)
            at += n * struct.calcsize(order + kind)
    return {name: np.array(values) for name, values in columns.items()}, at


def _fans(
    corners: Int[np.ndarray, " corner"], sides: Int[np.ndarray, " polygon"]
) -> Int[np.ndarray, "triangle 3"]:
    """Each polygon's first corner, joined to each side that does not touch it."""
    first = np.repeat(np.cumsum(sides) - sides, sides)
    third = np.flatnonzero(np.arange(len(corners)) - first >= 2)
    return corners[np.column_stack([first[third], third - 1, third])].astype(int)
