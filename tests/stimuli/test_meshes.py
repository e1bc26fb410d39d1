"""Mesh files, written here the way Blender and ICT-FaceKit write them."""

import os
import re
import struct

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from cortex.errors import UserError
from cortex.stimuli import Meshes
from cortex.stimuli.files import mesh_files, mesh_space
from cortex.stimuli.files.mesh_files import read_mesh
from cortex.store import read_dataset

RINGS, AROUND = 7, 12
TOP = RINGS * AROUND
QUADS = [
    [r * AROUND + a, r * AROUND + b, (r + 1) * AROUND + b, (r + 1) * AROUND + a]
    for r in range(RINGS - 1)
    for a, b in enumerate(np.roll(range(AROUND), -1).tolist())
]
CROWN = [[quad[3], quad[2], TOP] for quad in QUADS[-AROUND:]]
POLYGONS = [*QUADS, list(range(AROUND))[::-1], *CROWN]


def fans(polygons, start=0):
    turned = (p[start:] + p[:start] for p in polygons)
    return [[p[0], p[i], p[i + 1]] for p in turned for i in range(1, len(p) - 1)]


def head(seed):
    """A lumpy egg with y up and a nose toward +z. Its last vertex is loose, and far away."""
    up, turn = np.meshgrid(np.linspace(-1.2, 1.2, RINGS), np.arange(AROUND) * np.pi / 6)
    ball = np.stack([np.cos(up) * np.sin(turn), 1.3 * np.sin(up), np.cos(up) * np.cos(turn)]).T
    points = np.vstack([ball.reshape(-1, 3), [0, 1.4, 0], [90, 0, 0]])
    points[3 * AROUND, 2] += 0.6
    return points + np.random.default_rng(seed).normal(0, 0.04, points.shape)


def write_obj(path, points, polygons=POLYGONS, grey=None):
    """Every corner has its own UV and normal, and the materials alternate."""
    colours = [""] * len(points) if grey is None else [f" {g} {g} {g}" for g in grey]
    lines = ["# Blender 4.2.0", "mtllib absent.mtl", "o Head"]
    lines += [f"v {x} {y} {z}{c}" for (x, y, z), c in zip(points, colours, strict=True)]
    corner = 0
    for index, polygon in enumerate(polygons):
        lines += ["vt 0.5 0.25", "vn 0 0 1"] * len(polygon) + [f"usemtl M{index % 2}", "s 1"]
        words = (f"{v + 1}/{corner + i}/{corner + i}" for i, v in enumerate(polygon, 1))
        lines.append("f " + " ".join(words))
        corner += len(polygon)
    path.write_text("\n".join(lines), newline="\r\n")


def write_ply(path, points, polygons=POLYGONS, form="binary_little_endian", by="Blender"):
    header = (
        f"ply\nformat {form} 1.0\ncomment Created in {by} version 4.2.0\n"
        f"element vertex {len(points)}\nproperty float x\nproperty float y\nproperty float32 z\n"
        "property uchar red\nproperty uchar green\nproperty uchar blue\nproperty float s\n"
        f"element face {len(polygons)}\nproperty list uchar uint vertex_indices\n"
        "property short flags\nelement edge 1\nproperty int vertex1\nproperty int vertex2\n"
        "end_header\n"
    )
    rows = [("3f3Bf", [*point, 204, 204, 204, 0.5]) for point in points]
    rows += [(f"B{len(p)}Ih", [len(p), *p, -7]) for p in polygons] + [("2i", [0, 1])]
    if form == "ascii":
        text = header + "".join(" ".join(map(str, row)) + "\n" for _, row in rows)
        path.write_text(text, newline="\r\n")
    else:
        order = ">" if "big" in form else "<"
        path.write_bytes(header.encode() + b"".join(struct.pack(order + f, *r) for f, r in rows))


@pytest.fixture
def people(tmp_path):
    folder = tmp_path / "people"
    folder.mkdir()
    for index in range(4):
        write_obj(folder / f"p{index}.obj", head(index))
    return folder


def drawn(meshes, weights):
    space = meshes.mesher()
    shapes = space.origin + (weights @ space.modes).reshape(-1, *space.origin.shape)
    return shapes[:, : TOP + 1, :3]


def normalised(shapes):
    centred = np.array(shapes)[:, : TOP + 1]
    centred = centred - centred.mean(axis=1, keepdims=True)
    return centred / centred.std()


@pytest.mark.parametrize("form", ["obj", "ascii", "binary_little_endian", "binary_big_endian"])
def test_files_keep_their_vertex_order(tmp_path, form):
    path = tmp_path / ("a.OBJ" if form == "obj" else "a.Ply")
    if form == "obj":
        write_obj(path, head(0), grey=np.full(TOP + 2, 0.8))
    else:
        write_ply(path, head(0), form=form)
    mesh = read_mesh(path)
    assert_allclose(mesh.vertices, head(0), rtol=1e-6)
    assert_array_equal(mesh.triangles, fans(POLYGONS))
    assert_allclose(mesh.grey, 0.8)


def test_obj_indices_count_back_from_each_object_and_materials_can_be_hidden(tmp_path):
    square = "v 0 0 {0}\n v 1 0 {0} # a note\nv\t1 1 {0}\nv 0 1 {0}\nusemtl M {0}\nl 1 2\n"
    text = "".join(square.format(z) + "f -4//1 -3//1 \\\n -2//1 -1//1\n" for z in range(3))
    (tmp_path / "a.obj").write_text(text, encoding="utf-8-sig")
    mesh = read_mesh(tmp_path / "a.obj", hide=("M 1",))
    assert_array_equal(mesh.triangles, [[0, 1, 2], [0, 2, 3], [8, 9, 10], [8, 10, 11]])
    assert_array_equal(mesh.vertices[:, 2], np.repeat(range(3), 4))


@pytest.mark.parametrize("line", ["# from C:\\scans\\", "mtllib C:\\scans\\", "o head\\"])
def test_a_windows_path_does_not_swallow_the_next_vertex(tmp_path, line):
    (tmp_path / "a.obj").write_text(f"{line}\nv 0 0 7\nv 1 0 0\nv 0 1 0\nv 0 0 1\nf 1 2 3\n")
    assert_array_equal(read_mesh(tmp_path / "a.obj").vertices[:, 2], [7, 0, 0, 1])


@pytest.mark.parametrize(
    ("comment", "red", "z_up"),
    [
        ("TextureFile ../blender/skin.png", 127.5, False),
        ("was format binary_big_endian up to end_header", 0.5, False),
        ("Created by Blender 2.93.1 - www.blender.org", 0.5, True),
    ],
)
def test_ply_comments_and_float_colours_mean_what_they_say(tmp_path, comment, red, z_up):
    columns = "".join(
        f"property float {name}\n" for name in ("x", "y", "z", "red", "green", "blue")
    )
    rows = "".join(f"{x} {y} {z} {red} {red} {red}\n" for x, y, z in np.eye(3))
    (tmp_path / "a.ply").write_text(
        f"ply\nformat ascii 1.0\ncomment {comment}\nelement vertex 3\n{columns}element face 1\n"
        f"property list uchar int vertex_indices\nend_header\n{rows}3 0 1 2\n"
    )
    mesh = read_mesh(tmp_path / "a.ply")
    assert mesh.z_up == z_up
    assert_array_equal(mesh.vertices, np.eye(3))
    assert_allclose(mesh.grey, 0.5, rtol=1e-6)


@pytest.mark.parametrize(
    ("names", "settings", "layout"),
    [
        ("anna_neutral,ben_neutral", {}, "2 individuals"),
        ("anna_neutral,ben_neutral,ben_smile", {"files": "*neutral*"}, "2 individuals"),
        ("identity1,identity2", {}, "2 individuals"),
        ("model1,model2", {}, "2 individuals"),
        ("neutral,mode1,mode2,smile", {}, "the neutral mesh neutral.obj and 2 modes .* unused: 1"),
        ("neutral,neutral - Copy,identity1", {"neutral": "neutral.obj"}, "the neutral .* 1 mode "),
        ("neutral,neutral - Copy,identity1,identity2", {}, None),
        ("neutral,neutral_old,shape1,shape2", {}, None),
        ("neutral,neutral_old,shape1,shape2", {"files": "shape*"}, None),
        ("mean,identity1,identity2", {}, None),
        ("mode1,mode2", {}, None),
        ("anna_neutral,model1,model2", {}, None),
        ("identity1_neutral,identity2,identity3", {}, None),
    ],
)
def test_a_layout_is_described_or_refused_as_ambiguous(tmp_path, names, settings, layout):
    for name in names.split(","):
        (tmp_path / f"{name}.obj").touch()
    meshes = Meshes(path=tmp_path, **settings)
    if layout:
        assert re.search(f"read as {layout}", meshes.describe())
    else:
        with pytest.raises(UserError, match=r"ambiguous.*stimulus\.neutral=FILE"):
            meshes.sources()
        assert "individuals" in meshes.replace(neutral=None).describe()


def test_individuals_give_a_gaussian_with_their_mean_and_covariance(people, rng):
    for junk in ("._p0.obj", "p0.mtl"):
        (people / junk).write_bytes(b"\0")
    meshes = Meshes(path=people)
    originals = drawn(meshes, np.eye(4))
    assert_allclose(normalised(originals), normalised([head(i) for i in range(4)]), atol=1e-5)
    sampled = drawn(meshes, meshes.sample(rng, 20_000))
    assert_allclose(sampled.mean(axis=0), originals.mean(axis=0), atol=2e-3)
    ours, theirs = (np.cov(shapes[:, :10, 0].T) for shapes in (sampled, originals))
    assert_allclose(ours, theirs, atol=0.04 * theirs.max())


def test_modes_are_whole_meshes_one_sd_from_the_neutral_and_expressions_are_left(tmp_path, rng):
    names = ["generic_neutral_mesh", "identity2", "identity10", "jawOpen"]
    for seed, name in enumerate(names):
        write_obj(tmp_path / f"{name}.obj", head(seed))
    meshes = Meshes(path=tmp_path)
    found = drawn(meshes, np.array([[0, 0], [1, 0], [0, 1], [2, -1]]))
    expected = [head(0), head(1), head(2), 2 * head(1) - head(2)]
    assert_allclose(normalised(found), normalised(expected), atol=1e-5)
    assert_allclose(np.cov(meshes.sample(rng, 20_000).T), np.eye(2), atol=0.04)
    assert_allclose(Meshes(path=tmp_path, spread=0.5).sample(rng, 9999).std(), 0.5, atol=0.02)
    assert Meshes(path=tmp_path, neutral=None).sample(rng, 1).shape == (1, 4)
    chosen = Meshes(path=tmp_path, neutral="identity2.obj", files="JAW*").sources()
    assert [path.stem for path in chosen.paths] == ["identity2", "jawOpen"]


@pytest.mark.parametrize(("by", "up"), [("Blender", "auto"), ("MeshLab", "z")])
def test_axes_units_offsets_and_triangulation_change_nothing(people, tmp_path, by, up):
    for index in range(4):
        x, y, z = 250 * head(index).T + 3000 * index
        polygons = fans(POLYGONS, start=index % 3)
        write_ply(tmp_path / f"p{index}.ply", np.c_[x, -z, y], polygons, by=by)
    ours, theirs = Meshes(path=tmp_path, up=up, vertex_colours=False), Meshes(path=people)
    assert_allclose(ours.mesher().origin, theirs.mesher().origin, atol=1e-5)
    assert_allclose(ours.mesher().modes, theirs.mesher().modes, atol=1e-5)


def test_vertices_split_at_seams_are_joined_and_colours_become_albedo(tmp_path):
    split = [[TOP + 2 if v == TOP else v for v in p] for p in CROWN[:5]]
    polygons = POLYGONS[:-AROUND] + split + CROWN[5:]
    for index in range(2):
        write_ply(tmp_path / f"{index}.ply", head(index)[[*range(TOP + 2), TOP]], polygons)
    mesh = Meshes(path=tmp_path).mesh(np.zeros(2))
    assert_array_equal(mesh.triangles, fans(POLYGONS))
    assert_allclose(mesh.surface[0][:TOP], 0.8**2, rtol=1e-5)


def test_objects_fill_the_frame_and_never_leave_it(people, rng):
    meshes = Meshes(path=people, size=48)
    weights = meshes.sample(rng, 6) * np.array([1, 1, 1, 1, 1, 30])[:, None]
    images = meshes.images(weights[:, None], meshes.scene(yaw=np.arange(0, 360, 45)))
    assert images[..., [0, -1], :].max() == images[..., [0, -1]].max() == 0
    assert np.mean(images[:5] > 0, axis=(2, 3)).min() > 0.2


def test_an_edited_file_is_read_and_drawn_anew(people):
    meshes = Meshes(path=people, size=48)
    before, key = meshes.images(np.eye(4)), meshes.fingerprint()
    assert meshes.mesher() is Meshes(path=people).mesher()
    os.utime(people / "p1.obj", (0, 0))
    assert meshes.fingerprint() == key
    write_obj(people / "p1.obj", head(2))
    after = meshes.images(np.eye(4))
    assert meshes.fingerprint() != key
    assert np.abs(after[1] - after[2]).mean() < 1e-4 < np.abs(before[1] - before[2]).mean() / 10


def renumbered(path, order):
    write_obj(path, head(2)[order], [np.argsort(order)[p].tolist() for p in POLYGONS])


SHUFFLE = [*np.random.default_rng(0).permutation(TOP + 1), TOP + 1]
SWAP = np.array([40, *range(1, 40), 0, *range(41, TOP + 2)])
FAULTS = {
    "85 vertices, not 86": lambda path: write_obj(path, head(2)[:-1]),
    "165 triangles, not 166": lambda path: write_obj(path, head(2), POLYGONS[:-1]),
    "different orders": lambda path: renumbered(path, SWAP),
    "in different orders": lambda path: write_obj(path, head(2)[SHUFFLE]),
    "same units": lambda path: write_obj(path, 10 * head(2)),
    "NaN": lambda path: write_obj(path, head(2) * [1, np.nan, 1]),
    "vertex beyond": lambda path: write_obj(path, head(2)[:-2]),
    "0 triangles": lambda path: write_obj(path, head(2), []),
    "vertex colours": lambda path: write_obj(path, head(2), grey=np.ones(TOP + 2)),
    "damaged": lambda path: path.write_text("v 1 2\nf 1 1 1"),
    "not in OBJ": lambda path: path.write_bytes(bytes(range(256))),
}


@pytest.mark.parametrize("message", FAULTS)
def test_a_faulty_file_is_named(people, message):
    FAULTS[message](people / "p2.obj")
    with pytest.raises(UserError, match=rf"p2\.obj.*{message}"):
        Meshes(path=people).mesher()


@pytest.mark.parametrize("form", ["ascii", "binary_little_endian"])
def test_a_ply_file_cut_anywhere_is_refused(tmp_path, form):
    path = tmp_path / "a.ply"
    write_ply(path, head(0), form=form)
    data = path.read_bytes()
    for end in range(0, len(data) - 4, 97):
        path.write_bytes(data[:end])
        with pytest.raises(UserError, match=r"a\.ply.*damaged"):
            read_mesh(path)


def test_folders_that_make_no_space_are_refused(people, monkeypatch):
    def refused(message, **settings):
        with pytest.raises(UserError, match=message):
            Meshes(path=people, **settings).mesher()

    refused("at least 2 meshes", files="p1*")
    refused("no mesh named mean.obj", neutral="mean.obj")
    refused("stimulus.files=PATTERN", neutral="p0.obj")
    write_obj(people / "p4.obj", head(0) + 1)
    refused("same shape", files="p[04]*")
    monkeypatch.setattr(mesh_space, "MAX_VERTICES", 400)
    refused("430 vertices. The limit is 400")
    os.truncate(people / "p0.obj", mesh_files.MAX_BYTES + 1)
    refused(r"p0\.obj takes 150 MB")
    write_ply(people / "p0.ply", head(0))
    refused("p0 in 2 formats")
    (people / "p0.ply").rename(people / "p5.ply")
    (people / "p6.obj").symlink_to("p6.obj")
    refused(r"p6\.obj: .* broken link")


def test_an_experiment_draws_more_identities_than_there_are_files(people, study):
    inversion = study(
        f"+experiment=inversion stimulus=meshes stimulus.path={people} stimulus.size=48 "
        "n_templates=32 n_targets=3 n_partners=2 morphs=[0.2,0.5]"
    )
    accuracy = inversion.table(inversion.run())["accuracy"]
    assert accuracy["expert", "upright"] > 0.6
    templates = inversion.identities("templates", 32)
    assert np.abs(inversion.pairs().targets - templates).max(axis=-1).min() > 0.01


def test_the_files_themselves_can_be_exported(people, command):
    words = f"stimulus=meshes stimulus.path={people} stimulus.size=48 originals=true views=0"
    results = read_dataset(command(f"+experiment=stimuli {words} figures=null") / "results.nc")
    assert "read as 4 individuals (p0.obj to p3.obj)." in results.attrs["summary"]
    assert list(results["source_file"].values) == [f"p{index}.obj" for index in range(4)]
    means = 255 * Meshes(path=people, size=48).images(np.eye(4)).mean(axis=(1, 2))
    assert_allclose(results["mean_grey"], means, atol=0.05)
