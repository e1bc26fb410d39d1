"""Save a run's figures, and one self-contained page that shows them."""

import base64
import json
from collections.abc import Iterable
from itertools import islice
from pathlib import Path

import jinja2
import pandas as pd
import xarray as xr

from cortex.report.style import Plate, as_png, styled

TABLE_ROWS = 120
NOTEBOOK_ROWS, NOTEBOOK_FIGURES = 20, 3


def write_report(
    folder: Path, results: xr.Dataset, table: pd.DataFrame, plates: Iterable[Plate]
) -> None:
    """Write `figures/` and `report.html`. Plates are drawn lazily, so they take our style."""
    with styled():
        figures = [
            plate._asdict() | {"figure": _save(plate, folder / "figures")} for plate in plates
        ]
    page = _template("page.html").render(
        attrs=results.attrs,
        failures=json.loads(results.attrs.get("failures", "[]")),
        job_verdicts=_html(
            pd.DataFrame(json.loads(results.attrs.get("verdicts", "{}"))).T, index=True
        ),
        alternatives=json.loads(
            results.attrs.get("alternatives", '{"other_reading": "Other reading"}')
        ),
        claims=_records(results, "claim"),
        checks=_records(results, "check"),
        figures=figures,
        tables={
            title: _html(pd.DataFrame(rows))
            for title, rows in json.loads(results.attrs.get("tables", "{}")).items()
        },
        table=_html(table.head(TABLE_ROWS)),
        more_rows=max(len(table) - TABLE_ROWS, 0),
        versions=json.loads(results.attrs["versions"]),
    )
    (folder / "report.html").write_text(page, encoding="utf-8", errors="backslashreplace")


def notebook_view(
    results: xr.Dataset, table: pd.DataFrame, verdicts: pd.DataFrame, plates: Iterable[Plate]
) -> str:
    """The summary, the start of the table, the verdicts and the first figures, as HTML."""
    with styled():
        shown = list(islice(plates, NOTEBOOK_FIGURES))
    return _template("notebook.html").render(
        attrs=results.attrs,
        table=_html(table.head(NOTEBOOK_ROWS)),
        more_rows=max(len(table) - NOTEBOOK_ROWS, 0),
        verdicts=_html(verdicts.reset_index()),
        figures=[(base64.b64encode(as_png(p.figure)).decode(), p.caption) for p in shown],
    )


def _template(name: str) -> jinja2.Template:
    loader = jinja2.PackageLoader("cortex.report", ".")
    return jinja2.Environment(loader=loader, autoescape=True).get_template(name)


def _records(results: xr.Dataset, dim: str) -> list[dict[str, object]]:
    """A row for each claim or check, if there are any."""
    names = [name for name in results if results[name].dims == (dim,)]
    return results[names].to_dataframe().reset_index().to_dict("records") if names else []


def _save(plate: Plate, folder: Path) -> str:
    """Save as PNG and PDF, and return the PNG as base64."""
    folder.mkdir(exist_ok=True)
    png = folder / f"{plate.name}.png"
    # Lay out once: with an engine in place, every save draws the figure twice.
    if engine := plate.figure.get_layout_engine():
        engine.execute(plate.figure)
        plate.figure.set_layout_engine(None)
    plate.figure.savefig(png, pil_kwargs={"compress_level": 3})
    plate.figure.savefig(png.with_suffix(".pdf"))
    return base64.b64encode(png.read_bytes()).decode()


def _html(table: pd.DataFrame, index: bool = False) -> str:
    """A table with its cells escaped, or nothing if it is empty."""
    if table.empty:
        return ""
    return table.to_html(
        index=index, border=0, float_format="{:.4g}".format, na_rep="", escape=True
    )
