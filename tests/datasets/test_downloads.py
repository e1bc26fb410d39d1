"""Getting data, from a server of our own on loopback."""

import io
import shutil
import socket
import tarfile
import threading
import zipfile
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import pandas as pd
import pytest
from made_up_data import WORKER, write_classes, write_face_matching, write_london, write_objects92

from cortex.datasets import archives, caltech
from cortex.datasets.face_matching import ANSWERS, FACE_MATCHING, read_answers
from cortex.datasets.face_patch_am import FACE_PATCH_AM
from cortex.datasets.london import LONDON, POSES, read_photographs
from cortex.datasets.objects92 import BRAINS, OBJECTS92
from cortex.datasets.public import Archive
from cortex.errors import UserError
from cortex.paths import sha256
from cortex.studies import Objects92


@pytest.fixture
def server(tmp_path, monkeypatch):
    """Serves its `folder`, notes what is `asked` for, and breaks off the names in `cut`."""
    state = SimpleNamespace(folder=tmp_path / "served", asked=[], cut=set())

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            state.asked.append(name := self.path[1:])
            if not (state.folder / name).is_file():
                return self.send_error(404)
            content = (state.folder / name).read_bytes()
            self.send_response(200)
            self.send_header("Content-Length", len(content))
            self.end_headers()
            self.wfile.write(content[:-9] if name in state.cut else content)

        def log_message(self, *_):
            pass

    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Handler) as http:
        threading.Thread(target=http.serve_forever, args=(0.01,), daemon=True).start()
        state.address = f"http://127.0.0.1:{http.server_port}/"
        yield state
        http.shutdown()


def served(source, server):
    files = sorted(path for path in server.folder.rglob("*") if path.is_file())
    sums = {path.relative_to(server.folder).as_posix(): sha256(path) for path in files}
    return replace(source, address=server.address, sums=sums)


def files_in(folder):
    return sorted(path.name for path in folder.rglob("*") if path.is_file())


def test_a_run_downloads_once_with_credit_and_repairs_damage(
    server, command, monkeypatch, cache_dir, capsys
):
    write_objects92(server.folder)
    monkeypatch.setattr(Objects92, "source", source := served(OBJECTS92, server))
    table = pd.read_csv(
        command("+experiment=score dataset=objects92 features=pixels figures=null") / "results.csv"
    )
    notice = capsys.readouterr().err
    assert len(table) == 4 and sorted(server.asked) == sorted(OBJECTS92.sums)
    assert source.citation in notice and source.licence in notice and notice.count("\n") == 2

    home = source.folder(None, cache_dir)
    assert len(server.asked) == 4 and not capsys.readouterr().err
    (home / BRAINS).write_text("damaged")
    source.folder(None, cache_dir)
    assert server.asked[4:] == [BRAINS] and not source.altered(home)


@pytest.mark.parametrize(
    ("fault", "reason"), [("cut", "it broke"), ("wrong", "SHA-256"), ("gone", "answered 404")]
)
def test_a_bad_file_is_not_kept_and_the_next_try_resumes(fault, reason, server, tmp_path):
    write_objects92(server.folder)
    source, good = served(OBJECTS92, server), (file := server.folder / BRAINS).read_bytes()
    {
        "cut": lambda: server.cut.add(BRAINS),
        "wrong": lambda: file.write_text("<html>Sign in</html>"),
        "gone": file.unlink,
    }[fault]()
    with pytest.raises(UserError, match=rf"{server.address}{BRAINS}.*{reason}.*\n.*dataset\.path"):
        source.folder(None, tmp_path / "cache")
    assert files_in(tmp_path / "cache") == server.asked[:1]
    server.cut.clear()
    file.write_bytes(good)
    assert files_in(source.folder(None, tmp_path / "cache")) == sorted(source.sums)
    assert len(server.asked) == 5


def test_without_a_network_the_message_gives_the_address_and_the_setting(tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        source = replace(OBJECTS92, address=f"http://127.0.0.1:{deaf.getsockname()[1]}/")
        with pytest.raises(UserError, match=rf"{source.address}.*no connection.*\n.*dataset\.path"):
            source.folder(None, tmp_path)
    with pytest.raises(UserError, match=rf"{FACE_PATCH_AM.address}.*dataset\.path"):
        FACE_PATCH_AM.folder(None, tmp_path)


def test_the_cache_keeps_workers_as_numbers(server, tmp_path):
    write_face_matching(server.folder)
    source = served(FACE_MATCHING, server)
    assert set(source.sums) <= set(FACE_MATCHING.sums)
    home, table = source.folder(None, tmp_path / "cache"), ANSWERS.format(2)
    kept = [path.read_bytes() for path in (tmp_path / "cache").rglob("*") if path.is_file()]
    assert len(kept) == len(source.sums) and not any(WORKER.encode() in one for one in kept)
    pd.testing.assert_frame_equal(read_answers(home / table), read_answers(server.folder / table))
    source.folder(None, tmp_path / "cache")
    assert len(server.asked) == len(source.sums)


def zipped(files):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return content.getvalue()


def tarred(files, links=()):
    with tarfile.open(fileobj=(content := io.BytesIO()), mode="w:gz") as archive:
        for name, target in links:
            link = tarfile.TarInfo(name)
            link.type, link.linkname = tarfile.SYMTYPE, target
            archive.addfile(link)
        for name, data in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
    return content.getvalue()


def needs_two(folder):
    if len(files_in(folder)) < 2:
        raise UserError("A picture is missing.")


PICTURES = {"set/cats/1.jpg": b"one", "set/cats/2.jpg": b"two"}
GOOD = zipped({"top/set.tar.gz": tarred(PICTURES), "__MACOSX/top/._set.tar.gz": b"icon"})


@pytest.fixture
def archive(server):
    def serve(content, **more):
        server.folder.mkdir(exist_ok=True)
        (server.folder / "set.zip").write_bytes(content)
        about = {"name": "cats", "citation": "Nobody", "licence": "none", "marker": "cats/*.jpg"}
        address = f"{server.address}set.zip"
        return Archive(**about, address=address, check=needs_two, inner=("*.tar.gz",), **more)

    return serve


def test_an_archive_is_unpacked_once_from_a_server_or_from_the_disk(archive, server, tmp_path):
    source, cache = archive(GOOD), tmp_path / "cache"
    source = replace(source, sha256=sha256(server.folder / "set.zip"))
    top = source.folder(None, cache)
    assert top == source.folder(None, cache) and len(server.asked) == 1
    assert files_in(cache) == ["1.jpg", "2.jpg"] and (top / "cats/2.jpg").read_bytes() == b"two"
    (top / "cats/2.jpg").unlink()
    assert files_in(source.folder(None, cache)) == ["1.jpg", "2.jpg"] and len(server.asked) == 2

    assert source.folder(cache, tmp_path) == top
    assert source.folder(server.folder / "set.zip", cache) != top and len(server.asked) == 2
    with pytest.raises(UserError, match="Name one of them"):
        source.folder(cache, tmp_path)
    with pytest.raises(UserError, match=r"there is no cats/\*\.jpg in it"):
        source.folder(server.folder, tmp_path)


@pytest.mark.parametrize(
    ("content", "pinned", "reason"),
    [
        (GOOD, "0" * 64, "SHA-256"),
        (GOOD[:-40], None, "cut short"),
        (zipped(PICTURES).replace(b"two", b"tw0"), None, "damaged"),
        (zipped({"set.tar.gz": tarred(PICTURES)[:-30]}), None, "cut short"),
        (zipped({"cats/1.jpg": b"one"}), None, "A picture is missing"),
        (zipped(PICTURES | {"../../../out.txt": b""}), None, "outside its folder"),
        (zipped({"a.tar.gz": tarred(PICTURES | {"../../../out.txt": b""})}), None, "outside"),
    ],
    ids=lambda value: value[:9] if isinstance(value, str) else "",
)
def test_a_bad_archive_leaves_nothing_behind(content, pinned, reason, archive, tmp_path):
    with pytest.raises(UserError, match=rf"not used.*{reason}.*\n.*dataset\.path"):
        archive(content, sha256=pinned).folder(None, tmp_path / "cache")
    assert files_in(tmp_path) == ["set.zip"]


def test_links_and_absolute_names_lead_nowhere_and_size_is_limited(tmp_path, monkeypatch):
    (file := tmp_path / "a.tar").write_bytes(tarred({"up/x": b"1"}, [("up", str(tmp_path))]))
    archives.unpack(file, tmp_path / "into")
    assert (tmp_path / "into/up/x").exists() and not (tmp_path / "x").exists()
    file.write_bytes(tarred({str(tmp_path / "x"): b"1"}))
    with pytest.raises(UserError, match="outside its folder"):
        archives.unpack(file, tmp_path / "into")
    monkeypatch.setattr(archives, "MAX_BYTES", 5)
    file.write_bytes(tarred(PICTURES))
    with pytest.raises(UserError, match="more than the limit"):
        archives.unpack(file, tmp_path / "into")


def test_london_comes_as_a_zip_of_zips(server, tmp_path):
    made = write_london(tmp_path / "made", [1, 2])
    for pose in POSES:
        shutil.make_archive(tmp_path / "zips" / pose, "zip", made, pose)
    shutil.make_archive(server.folder / "5", "zip", tmp_path / "zips")
    folder = replace(LONDON, address=f"{server.address}5.zip").folder(None, tmp_path / "cache")
    assert read_photographs(folder).equals(read_photographs(made))


def test_caltech_comes_as_a_tar_in_a_zip_and_must_be_whole(server, tmp_path, monkeypatch):
    write_classes(tmp_path / caltech.TOP)
    inner = tmp_path / "zip" / "caltech-101" / caltech.TOP
    shutil.make_archive(inner, "gztar", tmp_path, caltech.TOP)
    shutil.make_archive(server.folder / "all", "zip", tmp_path / "zip")
    source = replace(caltech.CALTECH101, address=f"{server.address}all.zip")
    with pytest.raises(UserError, match="22 images of 3 classes"):
        source.folder(None, tmp_path / "cache")
    monkeypatch.setattr(caltech, "N_CLASSES", 3)
    monkeypatch.setattr(caltech, "N_IMAGES", 22)
    downloaded = source.folder(None, tmp_path / "cache")
    half_unpacked = caltech.class_folder(tmp_path / "zip", tmp_path / "cache")
    assert files_in(downloaded) == files_in(half_unpacked) == files_in(tmp_path / caltech.TOP)
