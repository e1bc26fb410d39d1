"""The tables of the fits, thresholds and searches."""

import pandas as pd
import xarray as xr

from cortex.studies import Result
from tools.results.markdown import crossed, estimates, rounded, side_by_side, to_its_precision

PARAMETERS = {"n_afferents": "afferents", "n_most_active": "most active"}


def fits(result: Result) -> pd.DataFrame:
    """Each simulated subject's true parameters, and their estimates."""
    truth = result.data["truth"].to_pandas().T
    found = result.table[["estimate", "ci_low", "ci_high"]]
    cells = found.apply(lambda row: "{:.3g} [{:.3g}, {:.3g}]".format(*row), axis=1)
    columns = {}
    for subject in truth:
        columns |= {f"{subject}, true": truth[subject], f"{subject}, fitted": cells[subject]}
    return pd.DataFrame(columns, truth.index).rename(index=PARAMETERS)


def coverage(result: Result) -> pd.DataFrame:
    """How often intervals hold the truth, and in brackets the median ratio of their ends."""
    data = result.data
    cells = rounded(100 * data["coverage"], 1) + "% (" + rounded(data["interval_ratio"], 1) + ")"
    table = crossed(cells, ["design"], "parameter").rename(columns=PARAMETERS)
    return table.rename_axis("trials per condition")


def accounts(result: Result) -> pd.DataFrame:
    """The verdicts on simulated pairs of subjects."""
    verdicts = {"nothing": result.data["null_verdict"]}
    verdicts |= {kind: result.data["pair_verdict"].sel(kind=kind) for kind in ("noise", "tuning")}
    counts = {
        f"verdict `{name}`": {
            truth: int((found == name).sum()) for truth, found in verdicts.items()
        }
        for name in ("nothing", "noise", "undecided", "tuning")
    }
    return pd.DataFrame(counts).rename_axis("what truly differs")


def thresholds(result: Result) -> pd.DataFrame:
    """Predicted thresholds, and after a semicolon the simulated ones."""
    data = result.data
    simulated = rounded(data["simulated"])
    cells = estimates(data, "threshold", "ci", to_its_precision) + "; " + simulated
    return crossed(cells, ["layer", "orientation"], "axis")


def best_sigma(result: Result) -> pd.DataFrame:
    """The tuning width with the most information."""
    return crossed(estimates(result.data, "best_sigma"), ["orientation"], "axis")


def metamers(result: Result) -> pd.DataFrame:
    """Each start's distance from the target, and its likeness in the pixels."""
    columns = {
        f"`{name}`": rounded(result.data[name]).to_pandas().agg(", ".join, axis=1)
        for name in ("relative_distance", "pixel_correlation")
    }
    return pd.DataFrame(columns)


def preferred(result: Result) -> pd.DataFrame:
    """The responses to made and to real images."""
    responses = result.table.drop(columns="best_image").map("{:.2f}".format)
    return responses.rename(columns="`{}`".format)


def attribution(result: Result) -> pd.DataFrame:
    """How well each map predicts occlusion."""
    cells = estimates(result.data, "correlation", "ci")
    table = crossed(cells, ["observer", "orientation"], "predictor", "`{}`")
    d_prime = rounded(result.data["d_prime"].mean("target"), 1)
    table.insert(0, "`d_prime`", d_prime.transpose("observer", "orientation").to_series())
    return table


def controversial(result: Result) -> pd.DataFrame:
    """The best pair of the search and of its control, and the separation of the others."""
    data = xr.Dataset.from_dataframe(result.table)
    data = data.sel({name: result.data[name].values for name in ("favours", "source")})
    best, others = data.isel(pair=0), rounded(data["separation"].isel(pair=slice(1, None)), 3)
    columns = {
        "favoured observer": rounded(best["accuracy_favoured"], 3),
        "other observer": rounded(best["accuracy_other"], 3),
        "separation": rounded(best["separation"], 3),
        "with fresh templates": rounded(best["separation_fresh"], 3),
    }
    table = side_by_side(columns, ["favours", "source"])
    table["the next pairs"] = others.to_series().groupby(["favours", "source"]).agg(", ".join)
    return table


TABLES = {
    "fit": (fits, "fit"),
    "fit_coverage": (coverage, "fit"),
    "fit_accounts": (accounts, "fit"),
    "fisher": (thresholds, "fisher"),
    "fisher_sigma": (best_sigma, "fisher"),
    "metamers": (metamers, "metamers"),
    "preferred": (preferred, "preferred"),
    "attribution": (attribution, "attribution"),
    "attribution_masked": (attribution, "attribution_masked"),
    "controversial": (controversial, "controversial"),
}
