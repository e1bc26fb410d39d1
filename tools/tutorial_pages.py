"""A hook for MkDocs that makes a page of each notebook in docs/tutorials.

It executes nothing. A page has outputs if `python -m tools.run_tutorials` has run its present code.
"""

import base64
import html
from collections.abc import Iterator
from pathlib import Path

import nbformat
from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files
from nbformat import NotebookNode

ROOT = Path(__file__).parent.parent
TUTORIALS = ROOT / "docs" / "tutorials"
EXECUTED = ROOT / "build" / "tutorials"
NOT_EXECUTED = (
    "*This copy of the page has no outputs. To add them, run `python -m tools.run_tutorials` and "
    "build the site again.*"
)
# Printed text has no box, so that it cannot be taken for code to type.
PRINTED = (
    '<pre style="border-left: 3px solid #ccc; padding-left: 1em; font-size: 12px; '
    'white-space: pre-wrap">{}</pre>'
)
TABLE = '<div style="overflow-x: auto">{}</div>'


class NotebookPage(File):
    """Keeps the notebook's own name, so that one link works in the site, on disk and in Jupyter."""

    def is_documentation_page(self) -> bool:
        return True


def on_files(files: Files, config: MkDocsConfig) -> Files:
    for file in [one for one in files if one.src_uri.endswith(".ipynb")]:
        path = Path(file.abs_src_path)
        text, attachments = page_of(path, EXECUTED / path.name)
        files.remove(file)
        files.append(NotebookPage.generated(config, file.src_uri, content=text))
        for name, content in attachments.items():
            uri = Path(file.src_uri).parent / name
            files.append(File.generated(config, uri.as_posix(), content=content))
    return files


def page_of(path: Path, executed: Path) -> tuple[str, dict[str, bytes]]:
    """A notebook as Markdown, and the files that this links to, by their path from the page."""
    notebook, download = nbformat.read(path, as_version=4), f"files/{path.name}"
    attachments = {download: path.read_bytes()}
    has_outputs = _take_outputs(notebook, executed)
    parts = []
    for cell in notebook.cells:
        if cell.cell_type != "code":
            parts.append(cell.source)
            continue
        parts.append(f"```python\n{cell.source}\n```")
        for shown in _outputs(cell):
            if isinstance(shown, bytes):
                name = f"files/{path.stem}_{len(attachments)}.png"
                attachments[name] = shown
                shown = f"![{cell.metadata.get('alt', 'The output of the code above')}]({name})"
            parts.append(shown)
    note = f"[Download this notebook]({download}){'' if has_outputs else '. ' + NOT_EXECUTED}"
    return "\n\n".join([parts[0], note, *parts[1:]]), attachments


def _take_outputs(notebook: NotebookNode, executed: Path) -> bool:
    """Fill in the outputs of the executed copy, unless there is none or it ran other code."""
    if not executed.exists():
        return False
    ours, theirs = (
        [cell for cell in one.cells if cell.cell_type == "code"]
        for one in (notebook, nbformat.read(executed, as_version=4))
    )
    if [cell.source for cell in ours] != [cell.source for cell in theirs]:
        return False
    for cell, run in zip(ours, theirs, strict=True):
        cell.outputs = run.outputs
    return True


def _outputs(cell: NotebookNode) -> Iterator[str | bytes]:
    """Pictures as PNG and the rest as HTML. Warnings concern the machine, and are left out."""
    for output in cell.outputs:
        data = output.get("data", {})
        if "image/png" in data:
            yield base64.b64decode(data["image/png"])
        elif "text/html" in data:
            yield TABLE.format(data["text/html"])
        elif "text/plain" in data or output.get("name") == "stdout":
            yield PRINTED.format(html.escape(data.get("text/plain") or output.text))
