"""Save a run's figures, and one self-contained page that explains and shows them."""

import base64
import io
import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import jinja2
import numpy as np
import pandas as pd
import xarray as xr
from jaxtyping import UInt8
from PIL import Image

from cortex.report.style import STYLE, Plate, as_png, styled
from cortex.report.tables import as_html, with_intervals
from cortex.stats.estimates import Estimate
from cortex.store.explanation import Explanation

TABLE_ROWS, OPEN_ROWS = 120, 40
NOTEBOOK_ROWS, NOTEBOOK_FIGURES = 20, 3
# The figure of this name shows no result, so it is the main one only where it is asked for.
STIMULI = "stimuli"


def write_report(
    folder: Path, results: xr.Dataset, table: pd.DataFrame, plates: Iterable[Plate]
) -> None:
    """Write `figures/` and `report.html`. Plates are drawn lazily, so they take our style."""
    with styled():
        figures = [
            plate._asdict() | {"figure": _save(plate, folder / "figures")} for plate in plates
        ]
    attrs = results.attrs
    page = _template("page.html").render(
        **_shared(results, table, TABLE_ROWS, figures),
        job_verdicts=as_html(pd.DataFrame(json.loads(attrs.get("verdicts", "{}"))).T, index=True),
        alternatives=json.loads(attrs.get("alternatives", '{"other_reading": "Other reading"}')),
        claims=_records(results, "claim"),
        checks=[check | {"estimate": _estimate(check)} for check in _records(results, "check")],
        tables={
            title: as_html(pd.DataFrame(rows))
            for title, rows in json.loads(attrs.get("tables", "{}")).items()
        },
        long_table=len(table) > OPEN_ROWS,
        versions=json.loads(attrs["versions"]),
    )
    (folder / "report.html").write_text(page, encoding="utf-8", errors="backslashreplace")


def notebook_view(
    results: xr.Dataset, table: pd.DataFrame, verdicts: pd.DataFrame, plates: Iterable[Plate]
) -> str:
    """The explanation, the main and the first figures, the table's start and the verdicts."""
    wanted, shown = Explanation.of(results).figure, list[Plate]()
    with styled():
        for plate in plates:
            if plate.name == wanted or len(shown) < NOTEBOOK_FIGURES:
                shown = [*shown[: NOTEBOOK_FIGURES - 1], plate]
            if len(shown) == NOTEBOOK_FIGURES and wanted in ("", *(one.name for one in shown)):
                break
    figures = [plate._asdict() | {"figure": _base64(as_png(plate.figure))} for plate in shown]
    return _template("notebook.html").render(
        **_shared(results, table, NOTEBOOK_ROWS, figures), verdicts=as_html(verdicts.reset_index())
    )


def _shared(
    results: xr.Dataset, table: pd.DataFrame, rows: int, figures: list[dict[str, Any]]
) -> dict[str, Any]:
    """What both the page and the notebook's view show."""
    attrs, explanation = results.attrs, Explanation.of(results)
    named = [plate for plate in figures if plate["name"] == explanation.figure]
    usual = [plate for plate in figures if plate["name"] != STIMULI]
    main = next((plate for plate in named + usual if not plate["claims"]), None)
    conditions = json.loads(attrs.get("conditions", "null")) or [*map(str, results.dims)]
    return {
        "attrs": attrs,
        "explanation": explanation,
        "notes": explanation.notes(results),
        "failures": json.loads(attrs.get("failures", "[]")),
        "main": main,
        "figures": [plate for plate in figures if plate is not main],
        "table": as_html(with_intervals(table.head(rows), results, conditions), conditions),
        "more_rows": max(len(table) - rows, 0),
    }


def _template(name: str) -> jinja2.Template:
    loader = jinja2.PackageLoader("cortex.report", ".")
    environment = jinja2.Environment(loader=loader, autoescape=True)
    environment.filters["grey_png"] = _grey_png
    return environment.get_template(name)


def _records(results: xr.Dataset, dim: str) -> list[dict[str, Any]]:
    """A row for each claim or check, if there are any."""
    names = [name for name in results if results[name].dims == (dim,)]
    return results[names].to_dataframe().reset_index().to_dict("records") if names else []


def _estimate(check: dict[str, Any]) -> str:
    """A check's value and interval, in enough digits to show where they lie against its rule."""
    bounds = (check.get(f"check_{bound}", 0) for bound in ("least", "most"))
    estimate = Estimate(check["check_ours"], check["check_low"], check["check_high"])
    return estimate.brackets(*bounds) or "none"


def _save(plate: Plate, folder: Path) -> str:
    """Save as PNG and PDF, and return the PNG as base64."""
    folder.mkdir(exist_ok=True)
    png = folder / f"{plate.name}.png"
    # Lay out once: with an engine in place, every save draws the figure twice.
    if engine := plate.figure.get_layout_engine():
        plate.figure.set_dpi(STYLE["savefig.dpi"])  # small text is narrower at a lower one
        engine.execute(plate.figure)
        plate.figure.set_layout_engine(None)
    plate.figure.savefig(png, pil_kwargs={"compress_level": 3})
    plate.figure.savefig(png.with_suffix(".pdf"))
    return _base64(png.read_bytes())


def _grey_png(image: UInt8[np.ndarray, "row col"]) -> str:
    Image.fromarray(image).save(file := io.BytesIO(), "PNG")
    return f"data:image/png;base64,{_base64(file.getvalue())}"


def _base64(content: bytes) -> str:
    return base64.b64encode(content).decode()
