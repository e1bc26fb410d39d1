import pytest

from cortex.errors import UserError
from cortex.stimuli import Folder

FILES = ["007/é.png", "007/b, c.png", "=x/1.png"]
CLEAN = 'path,identity,view\n007/é.png,007,-7.5\n"007/b, c.png",007,0\n=x/1.png,=x,15\n'


@pytest.fixture
def listing(tmp_path):
    for name in [*FILES, "unlisted.png"]:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()

    def read(text, encoding="utf-8"):
        (tmp_path / "Manifest.CSV").write_bytes(text.encode(encoding))
        return Folder(path=tmp_path).listing

    return read


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        "My faces\n\n" + CLEAN.replace("\n", ",,\n,,,,\n").replace("path", " PATH "),
        "sep=;\nView;Path;Identity\n-7,5;007\\é.png;007\n0;007\\b, c.png;007\n15;.\\=x\\1.png;=x",
        "path\tidentity\tview\tlight\n007/E\u0301.PNG\t007\t\u22127.5°\n"
        "007/b, c.png\t007\t0\n'=x/1.png\t'=x\t+15\n",
    ],
)
def test_a_manifest_reads_the_same_however_it_was_saved(text, listing):
    images, labels, passed_over = listing(text)
    assert images == FILES and "unlisted.png" in passed_over
    assert labels.to_dict("list") == {"identity": ["007", "007", "=x"], "view": [-7.5, 0, 15]}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("file,identity\na.png,1", "no column called path"),
        ("path,identity,Identity\na.png,1,2", "line 1: two columns"),
        ("path,identity,view\na.png,1,7,5", "line 2: there are more cells"),
        ("path,identity,view,\na.png,1,7,5", "line 2: there are more cells"),
        ("path;view\na.png;1.500", "line 2: view 1.500 is ambiguous"),
        ("path,view\na.png,15\n\nb.png,left", "line 4: view must be a number"),
        ("path,identity\na.png,Ann\nb.png,ann", "line 3: identity ann may or may not be Ann"),
        ("path,identity\na.png,Ann\nb.png,", "line 3: identity is empty"),
        ("path,identity\n007/é.png,1\n007\\é.png,2", "line 3: .* is also on line 2"),
        ('path,identity\n"a.png,1\nb.png,2', "line 2: .*quote"),
        ("path,identity\n,\n", "no rows"),
    ],
)
def test_an_ambiguous_manifest_is_refused_with_the_cause(text, message, listing):
    with pytest.raises(UserError, match=message):
        listing(text)


def test_another_encoding_is_named(listing):
    with pytest.raises(UserError, match="CSV UTF-8"):
        listing(CLEAN, "cp1252")
