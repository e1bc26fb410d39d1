"""Write docs/results/score.md from runs of `score`: `python -m tools.score_table FOLDER`.

FOLDER holds a run named score_<data set>_<model> for each of `DATASETS` and `MODELS`.
"""

import sys
from collections.abc import Iterator, Mapping
from pathlib import Path

import pandas as pd
import yaml

from cortex.store.files import read_attributes

TABLE = Path(__file__).parent.parent / "docs" / "results" / "score.md"
DATASETS = ("objects92", "face_patch_am", "face_matching", "london", "caltech101")
# Each model's heading and its output layer.
MODELS = {
    "hardwired": ("HMAX, hardwired", "c2"),
    "natural": ("HMAX, natural", "c2"),
    "resnet18": ("ResNet-18", "pooled"),
    "dinov2": ("DINOv2", "pooled"),
}
NO_LAYERS = ["pixels", "monkey_am", "people"]


def cell(scores: pd.DataFrame, measure: str, output: str) -> str:
    """The output layer with its interval, and under it the highest row, or for an index `c3`."""
    own = scores.loc[output]
    text = f"{_number(own.score)} ({_number(own.ci_low)} to {_number(own.ci_high)})"
    layers = scores["score"].drop(NO_LAYERS, errors="ignore")
    other = "c3" if measure.endswith("_index") and "c3" in layers else layers.idxmax()
    return text if other == output else f"{text}<br>`{other}` {_number(layers[other])}"


def reference(scores: pd.DataFrame) -> str:
    """What the monkeys or people scored, or else the noise ceiling."""
    for name in scores.index.intersection(NO_LAYERS[1:]):
        return _number(scores.loc[name, "score"])
    return " to ".join(map(_number, scores.iloc[0][["ceiling_low", "ceiling_high"]].dropna()))


def size_of(run: Path) -> str:
    """How many patches a run's HMAX had, or its network's input size if that was changed."""
    features = yaml.safe_load(read_attributes(run / "results.nc")["config"])["features"]
    if "n_patches" in features:
        return f"{features['n_patches']:,} patches"
    return f"{features['size']} pixels" if features.get("size") else ""


def rows(dataset: str, folders: Mapping[str, Path]) -> Iterator[list[str]]:
    """A heading for the data set, and a row for each measure. The pixels are the first run's."""
    runs = {m: pd.read_csv(run / "results.csv", index_col=[0, 1]) for m, run in folders.items()}
    yield [f"**`{dataset}`**", "", "", *(size_of(folders[m]) if m in runs else "" for m in MODELS)]
    for measure, scores in next(iter(runs.values())).groupby("measure", sort=False):
        scores = scores.droplevel("measure")
        cells = [
            cell(runs[model].loc[measure], measure, output) if model in runs else "not run"
            for model, (_, output) in MODELS.items()
        ]
        yield [f"`{measure}`", reference(scores), _number(scores.loc["pixels", "score"]), *cells]


def table(folder: Path) -> str:
    """The Markdown table of the runs that are in the folder."""
    lines = [["Measure", "Observed, or ceiling", "Pixels", *(name for name, _ in MODELS.values())]]
    lines.append(["---"] * len(lines[0]))
    for dataset in DATASETS:
        runs = {model: folder / f"score_{dataset}_{model}" for model in MODELS}
        runs = {model: run for model, run in runs.items() if (run / "results.csv").exists()}
        lines += rows(dataset, runs) if runs else []
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def _number(value: float) -> str:
    return f"{round(value, 2) + 0:.2f}"  # adding 0 turns -0 into 0


if __name__ == "__main__":
    TABLE.parent.mkdir(exist_ok=True)
    TABLE.write_text(table(Path(sys.argv[1])))
