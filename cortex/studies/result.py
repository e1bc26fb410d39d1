"""What an experiment gives: to look at in a notebook, to save as a run folder, and to load."""

import json
import shutil
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from importlib import import_module, metadata
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import jax
import pandas as pd
import xarray as xr
import yaml

from cortex.errors import UserError
from cortex.paths import RUN_FILES, holds_results
from cortex.settings import expanded
from cortex.store.explanation import Explanation
from cortex.store.files import read_dataset, read_results_table, write_dataset, write_table
from cortex.store.recent_images import remembering_images
from cortex.store.run_folder import staged
from cortex.tallies import report, tallying

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from cortex.report import Plate
    from cortex.studies.study import Study

PACKAGES = ("cortex-hmax", "jax", "jaxlib", "equinox", "numpy", "scipy", "xarray", "pillow")
TERMINAL_ROWS = 40
# Classes that stored results name, and the experiments that they are.
STORED_NAMES = {
    "Export": "Stimuli",
    "PhotographInvariance": "Invariance",
    "PhotographInversion": "Inversion",
}

Draw = Callable[[xr.Dataset], Iterable["Plate"]]


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """One run of an experiment.

    Attributes:
        data: Everything, as in `results.nc`.
        table: The headline table of `results.csv`, with the conditions as its index.
        draw: The function that draws the figures from `data`, if there are any.
        dictionary: The S2 patches, if the features have any.
        files: The run folder's further files, such as exported stimuli, by their path in it.
    """

    data: xr.Dataset
    table: pd.DataFrame
    draw: Draw | None = None
    dictionary: xr.Dataset | None = None
    files: Mapping[str, bytes | Path] = field(default_factory=dict)

    @classmethod
    def load(cls, folder: str | Path) -> Self:
        """The result in a run's or a sweep's folder, from this or any earlier release."""
        folder = expanded(folder)
        data = read_dataset(folder / "results.nc")
        patches = folder / "dictionary.nc"
        return cls(
            data,
            read_results_table(folder / "results.csv", data),
            partial(
                _draw_again, {png.stem: png.read_bytes() for png in folder.glob("figures/*.png")}
            ),
            read_dataset(patches) if patches.exists() else None,
            _further_files(folder),
        )

    @cached_property
    def figures(self) -> dict[str, "Figure"]:
        """Each figure, by the name of its file."""
        from cortex.report.style import styled

        with styled():
            return {plate.name: plate.figure for plate in self.plates()}

    @property
    def explanation(self) -> Explanation:
        """The report's question, answer, methods, terms and references."""
        return Explanation.of(self.data)

    @property
    def verdicts(self) -> pd.DataFrame:
        """Each claim that the run tests, with its statement and its verdict."""
        if "statement" not in self.data:
            return pd.DataFrame(columns=["statement", "verdict"]).rename_axis("claim")
        return self.data[["statement", "verdict"]].to_dataframe()

    @property
    def provenance(self) -> dict[str, Any]:
        """What made it: the command, every setting, the seed, the versions and the device."""
        attrs = self.data.attrs
        configs = list(yaml.safe_load_all(attrs["config"]))  # a sweep has one for each job
        return {name: attrs[name] for name in ("command", "seed", "device")} | {
            "config": configs if "swept" in attrs else configs[0],
            "versions": json.loads(attrs["versions"]),
        }

    def save(self, folder: str | Path) -> Path:
        """Write the run folder, with figures and report. Earlier results are never replaced."""
        folder = expanded(folder)
        if holds_results(folder):
            raise UserError(f"{folder} already holds results. Choose another folder.")
        with staged(folder) as draft:
            self.write_data(draft)
        try:
            self.write_report(folder)
        except Exception as error:
            error.add_note(f"The data are in {folder}. Add the rest with write_report(folder).")
            raise
        return folder

    def write_data(self, folder: Path) -> None:
        """Write everything but the figures and the report."""
        for name, content in self.files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            if isinstance(content, Path):
                shutil.copyfile(content, folder / name)
            else:
                (folder / name).write_bytes(content)
        if self.dictionary is not None:
            write_dataset(self.dictionary, folder / "dictionary.nc")
        write_table(self.flat_table, folder / "results.csv")
        write_dataset(self.data, folder / "results.nc")

    def write_report(self, folder: str | Path) -> None:
        """Write `figures/` and `report.html`, both or neither."""
        from cortex.report import write_report

        with staged(expanded(folder)) as draft:
            write_report(draft, self.data, self.flat_table, self.plates())

    def detached(self, folder: Path) -> Self:
        """The result with all that it wrote to `folder` in memory, so that the folder can go."""
        files = {name: path.read_bytes() for name, path in _further_files(folder).items()}
        return replace(self, data=read_dataset(folder / "results.nc"), files=files)

    def plates(self) -> Iterator["Plate"]:
        """The figures with their captions, each drawn as it is asked for."""
        from cortex.report import dictionary

        yield from self.draw(self.data) if self.draw else []
        yield from dictionary.figures(self.dictionary)

    @property
    def flat_table(self) -> pd.DataFrame:
        """The table as `results.csv` has it."""
        return self.table.reset_index(drop=not any(self.table.index.names))

    def __repr__(self) -> str:
        rows = None if len(self.table) <= TERMINAL_ROWS else 10
        text = self.flat_table.to_string(index=False, max_rows=rows, float_format="{:.4g}".format)
        parts = self.explanation.answer, self.explanation.notes(self.data), text
        return "\n\n".join(filter(None, parts))

    def _repr_html_(self) -> str:
        from cortex.report.page import notebook_view

        return notebook_view(self.data, self.flat_table, self.verdicts, self.plates())


def record(
    study: "Study", folder: Path, command: str, write: Callable[[Path], xr.Dataset] | None = None
) -> Result:
    """Run a study, or `write` in its place, and put the data in `folder`.

    Features that went straight to disk are not in the `data` that this returns.
    """
    with staged(folder) as draft:
        with tallying() as tallies, remembering_images():
            data = (write or study.write)(draft)
        table = study.table(data)
        if description := " ".join([study.describe_stimulus(), *report(tallies)]).strip():
            data.attrs["summary"] = f"{data.attrs.get('summary', '')} {description}".strip()
        data.attrs |= {
            "title": (type(study).__doc__ or type(study).__name__).strip().splitlines()[0],
            "command": command,
            "config": yaml.safe_dump(study.as_config(), sort_keys=False, allow_unicode=True),
            "seed": study.seed,
            "versions": json.dumps(_versions()),
            "device": jax.devices()[0].device_kind,
            "conditions": json.dumps([name for name in table.index.names if name]),
        }
        data = _with_explanation(study, data)
        draw: Any = study.draw if study.figures == "own" else study.figures
        result = Result(data, table, draw, study.dictionary())
        result.write_data(draft)
    study.cache.prune()
    return result


def _with_explanation(study: "Study", data: xr.Dataset) -> xr.Dataset:
    """The data with the study's explanation. A fault in the words must not cost the results."""
    try:
        return study.explain(data).stored_in(data)
    except Exception as error:
        problem = f"The explanation could not be written ({type(error).__name__}: {error})."
        warnings.warn(problem, stacklevel=1)
        return with_failure(data, problem)


def with_failure(data: xr.Dataset, problem: str) -> xr.Dataset:
    """The data with one more of the problems that their report lists at its top."""
    earlier = json.loads(data.attrs.get("failures", "[]"))
    return data.assign_attrs(failures=json.dumps([*earlier, problem]))


def _draw_again(saved: Mapping[str, bytes], data: xr.Dataset) -> Iterator["Plate"]:
    """One of our experiments is drawn anew. Any other figure that was `saved` is shown as it is.

    Nothing that the file names is imported, since the file may be anybody's.
    """
    from cortex.report import dictionary, sweep
    from cortex.report.style import picture_plate

    draw: Draw = sweep.figures
    if "swept" not in data.attrs:
        studies = import_module("cortex.studies")
        module, _, name = yaml.safe_load(data.attrs["config"])["_target_"].rpartition(".")
        name = STORED_NAMES.get(name, name) if module.startswith("cortex.studies") else "Study"
        draw = getattr(studies, name, studies.Study).draw
    drawn = {dictionary.NAME}
    for plate in draw(data):
        drawn.add(plate.name)
        yield plate
    yield from (picture_plate(name, saved[name]) for name in sorted(set(saved) - drawn))


def _further_files(folder: Path) -> dict[str, Path]:
    names = (path.relative_to(folder) for path in sorted(folder.rglob("*")) if path.is_file())
    return {name.as_posix(): folder / name for name in names if name.parts[0] not in RUN_FILES}


def _versions() -> dict[str, str]:
    found = {name: next(iter(metadata.distributions(name=name)), None) for name in PACKAGES}
    return {
        name: package.version if package else "not installed" for name, package in found.items()
    }
