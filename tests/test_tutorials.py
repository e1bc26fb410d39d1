"""The tutorials as they are committed, and their pages. `tools/run_tutorials.py` executes them."""

import base64
import re

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output

from tools.tutorial_pages import NOT_EXECUTED, TUTORIALS, page_of

NOTEBOOKS = sorted(TUTORIALS.glob("*.ipynb"))


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_a_notebook_holds_no_outputs(path):
    notebook = nbformat.read(path, as_version=4)
    nbformat.validate(notebook)
    code = [cell for cell in notebook.cells if cell.cell_type == "code"]
    assert code
    assert not any(cell.outputs or cell.execution_count for cell in code), (
        "Clear all outputs in Jupyter, and save the notebook again."
    )


def test_the_index_lists_every_notebook():
    listed = re.findall(r"\]\((\w+\.ipynb)\)", (TUTORIALS / "index.md").read_text())
    assert NOTEBOOKS and sorted(listed) == [path.name for path in NOTEBOOKS]


def test_a_page_has_the_outputs_of_its_present_code_alone(tmp_path):
    def write(name, prose, code, outputs=()):
        cell = new_code_cell(code, outputs=list(outputs), metadata={"alt": "A face"})
        nbformat.write(new_notebook(cells=[new_markdown_cell(prose), cell]), tmp_path / name)
        return tmp_path / name

    source, executed = write("a.ipynb", "# New words", "draw()"), tmp_path / "run.ipynb"
    text, files = page_of(source, executed)
    assert NOT_EXECUTED in text and files == {"files/a.ipynb": source.read_bytes()}

    outputs = [
        new_output("stream", name="stdout", text="1 < 2"),
        new_output("stream", name="stderr", text="a warning"),
        new_output("display_data", {"image/png": base64.b64encode(b"png").decode()}),
        new_output("execute_result", {"text/html": "<table></table>", "text/plain": "plain"}),
    ]
    text, files = page_of(source, write(executed.name, "# Old words", "draw()", outputs))
    assert text.startswith("# New words") and files["files/a_1.png"] == b"png"
    assert all(part in text for part in ["1 &lt; 2", "![A face](files/a_1.png)", "<table>"])
    assert not any(part in text for part in [NOT_EXECUTED, "a warning", "plain"])

    text, files = page_of(source, write(executed.name, "# New words", "other()", outputs))
    assert NOT_EXECUTED in text and "1 &lt; 2" not in text and len(files) == 1
