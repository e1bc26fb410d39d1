"""The tables that set several models side by side."""

import pandas as pd
import xarray as xr

from cortex.seeds import random_stream
from cortex.stats.intervals import identity_counts, resample, summarise
from cortex.stimuli.transforms import ORIENTATIONS
from cortex.studies import Result
from cortex.studies.scores.compare.measures import MEASURES
from cortex.studies.scores.london.london import TESTED
from tools.results.markdown import bracketed, crossed, estimates, markdown, number, to_its_precision
from tools.results.runs import SCORED

# Each model's heading and its output layer.
MODELS = {
    "hardwired": ("HMAX, hardwired", "c2"),
    "natural": ("HMAX, natural", "c2"),
    "resnet18": ("ResNet-18", "pooled"),
    "dinov2": ("DINOv2", "pooled"),
}
OBSERVED = ["monkey_am", "people"]  # rows that are no model's
SCORE_RUNS = [
    (dataset, model) for dataset in SCORED for model in MODELS if model in SCORED[dataset]
]
# Each prediction is about the first row's score less the second's.
LONDON_PREDICTIONS = {
    "`c3` is worse than C2": ("c3", "c2"),
    "`s3` is worse than C2": ("s3", "c2"),
    "`chosen_width` does not beat C2": ("chosen_width", "c2"),
    "`standardised` beats C2": ("standardised", "c2"),
    "`whitened_dot_mean` beats `c3`": ("whitened_dot_mean", "c3"),
    "`best_people` beats `best_mixed`": ("best_people", "best_mixed"),
    "`best_people` does not beat `whitened`": ("best_people", "whitened"),
    "Half the templates do worse": ("whitened_dot_mean_half", "whitened_dot_mean"),
    "`best_people` beats `best_heads`": ("best_people", "best_heads"),
    "`best_heads` beats `best_cars`": ("best_heads", "best_cars"),
}


def scorecard(result: Result) -> pd.DataFrame:
    """A row for each encoder, and a column for each measure."""
    cells = estimates(result.data, "value", "ci").transpose("entry", "measure")
    names = [MEASURES.get(name, (name,))[0] for name in cells["measure"].values]
    encoders = pd.Index([f"`{name}`" for name in cells["encoder"].values], name="encoder")
    return pd.DataFrame(cells.values, encoders, names)


def scores(*results: Result) -> str:
    """For each data set, a heading and then a row for each measure."""
    runs = dict(zip(SCORE_RUNS, results, strict=True))
    rows = []
    for dataset, models in SCORED.items():
        own = {model: runs[dataset, model] for model in MODELS if model in models}
        rows.append({"measure": f"**`{dataset}`**"} | {m: _size(run) for m, run in own.items()})
        for measure, first in next(iter(own.values())).table.groupby("measure", sort=False):
            first = first.droplevel("measure")
            rows.append(
                {
                    "measure": f"`{measure}`",
                    "observed, or ceiling": _reference(first),
                    "pixels": number(first.loc["pixels", "score"]),
                }
                | dict.fromkeys(MODELS, "not run")
                | {m: _score(run.table.loc[measure], measure, m) for m, run in own.items()}
            )
    table = pd.DataFrame(rows, columns=["measure", "observed, or ceiling", "pixels", *MODELS])
    return markdown(table.rename(columns={model: name for model, (name, _) in MODELS.items()}))


def london_readouts(natural: Result, face_patches: Result) -> pd.DataFrame:
    """Every readout's identification across view, on whole and on masked photographs."""
    columns = {
        f"{name}{shown}": result.table.loc[measure, "score"].map(number)
        for name, result in {"natural patches": natural, "face patches": face_patches}.items()
        for measure, shown in {"view": "", "view_masked": ", masked"}.items()
    }
    return pd.DataFrame(columns).rename(index="`{}`".format).rename_axis("row")


def london_predictions(result: Result) -> pd.DataFrame:
    """The paired difference that each prediction is about, across view."""
    turned = result.data["identified"].sel(pose=TESTED["view"]).mean("pose")
    counts = identity_counts(
        random_stream(result.provenance["seed"], "bootstrap"), len(turned.person)
    )
    samples = resample(turned, xr.DataArray(counts, dims=("resample", "person")))
    upright, inverted = (samples.sel(orientation=side, drop=True) for side in ORIENTATIONS)
    differences = {
        prediction: upright.sel(layer=first, drop=True) - upright.sel(layer=second, drop=True)
        for prediction, (first, second) in LONDON_PREDICTIONS.items()
    } | {
        "`best_people` is better upright than inverted": (upright - inverted).sel(
            layer="best_people", drop=True
        )
    }
    by_prediction = xr.Dataset(differences).to_dataarray("prediction")
    cells = estimates(summarise(by_prediction, "gain"), "gain", text=to_its_precision)
    return crossed(cells, ["prediction"], "framing")


def caltech(result: Result) -> pd.DataFrame:
    """Each layer's accuracy with each number of training images."""
    return crossed(estimates(result.data, "score", "ci"), ["layer"], "measure", "`{}`")


def _score(layers: pd.DataFrame, measure: str, model: str) -> str:
    """The output layer with its interval, and under it the highest row, or for an index `c3`."""
    output = MODELS[model][1]
    text = bracketed(*layers.loc[output, ["score", "ci_low", "ci_high"]])
    own = layers["score"].drop(["pixels", *OBSERVED], errors="ignore")
    other = "c3" if measure.endswith("_index") and "c3" in own else own.idxmax()
    return text if other == output else f"{text}<br>`{other}` {number(own[other])}"


def _reference(layers: pd.DataFrame) -> str:
    """What the monkeys or people scored, or else the noise ceiling."""
    for name in layers.index.intersection(OBSERVED):
        return number(layers.loc[name, "score"])
    return " to ".join(map(number, layers.iloc[0][["ceiling_low", "ceiling_high"]].dropna()))


def _size(result: Result) -> str:
    """How many patches a run's HMAX had, or its network's input size if that was changed."""
    features = result.provenance["config"]["features"]
    if "n_patches" in features:
        return f"{features['n_patches']:,} patches"
    return f"{features['size']} pixels" if features.get("size") else ""


TABLES = {
    "score": (scores, *(f"score_{dataset}_{model}" for dataset, model in SCORE_RUNS)),
    "london": (london_readouts, "score_london_natural", "score_london_face_patches"),
    "london_predictions": (london_predictions, "score_london_natural"),
    "caltech101": (caltech, "score_caltech101_training_patches"),
    "compare_deep": (scorecard, "compare_deep"),
}
