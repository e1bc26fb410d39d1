"""What a fit's results mean, in words and small tables."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
import xarray as xr
from scipy.stats import chi2

from cortex.analysis.accounts import VERDICTS
from cortex.analysis.psychometric import PARAMETERS, SearchSpace
from cortex.stats.estimates import Estimate
from cortex.tables import first_few

POOR_FIT = 0.001  # the chance of so large a deviance, were the model true
NAMES_SHOWN = 5
# Each account, and a rival that the verdict tests it against.
DECIDING = [
    *((account, "nothing") for account in ("lapse", "noise", "tuning", "all")),
    ("noise", "lapse"),
    ("tuning", "lapse"),
    ("tuning", "noise"),
]
# What each account lets differ between subjects.
OWN = {"lapse": "lapse rate", "noise": "noise", "tuning": "tuning", "all": "parameters"}
CONCLUSIONS = {
    "nothing": "Held-out trials do not show that the subjects differ",
    "noise": "Held-out trials show that the subjects differ, and in noise rather than in tuning",
    "tuning": "Held-out trials show that the subjects differ, and in tuning rather than in noise",
    "undecided": "Held-out trials show that the subjects differ, but do not single out noise or "
    "tuning as the cause",
}


def notes(results: xr.Dataset, space: SearchSpace) -> xr.DataArray:
    """Where the limits of the search, and not the data, set an estimate or an interval's end."""
    limits = np.array([getattr(space, name)[end] for name in PARAMETERS for end in (0, -1)])
    least, most = limits.reshape(-1, 2).T
    estimate = results["estimate"]
    open_below = np.isclose(results["ci_low"], least)
    open_above = np.isclose(results["ci_high"], most)
    cases = {
        "fixed": least == most,
        "not constrained": open_below & open_above,
        "at lower bound": np.isclose(estimate, least),
        "at upper bound": np.isclose(estimate, most),
        "open below": open_below,
        "open above": open_above,
    }
    return estimate.copy(data=np.select(list(cases.values()), list(cases), ""))


def summary(results: xr.Dataset) -> str:
    """The source of the data, the comparison, the coverage and any warnings, a line each."""
    return "\n".join([*_findings(results), *warnings(results)])


def tables(results: xr.Dataset) -> dict[str, pd.DataFrame]:
    """The report's further tables, by title."""
    quality = results[["deviance", "table_error"]].to_dataframe()
    quality.insert(1, "conditions", _n_conditions(results))
    found = {
        "Goodness of fit": quality,
        "Correlations between estimates, at the best counts": results["correlation"].to_pandas(),
    }
    if "contrast" in results:
        found["Log likelihood of held-out trials"] = (
            results["held_out"].to_dataframe("log likelihood").rename_axis("what differs")
        )
        gain, margin = results["contrast"].to_series(), results["contrast_margin"].to_series()
        gains = pd.DataFrame({"gain": gain, "ci_low": gain - margin, "ci_high": gain + margin})
        found["Gains in that log likelihood, which decide the verdict"] = gains.loc[
            DECIDING
        ].rename_axis(["what differs", "over"])
    if "coverage" in results:
        names = ["coverage", "coverage_low", "coverage_high", "interval_ratio"]
        coverage = results[names].rename(design="trials per condition").to_dataframe()
        found["Coverage of the 95% intervals, and the median ratio of their ends"] = coverage
    verdicts = {"nothing": results["null_verdict"]} if "null_verdict" in results else {}
    if "pair_verdict" in results:
        verdicts |= {pairs["kind"].item(): pairs for pairs in results["pair_verdict"]}
    if verdicts:
        counts = [[int((pairs == name).sum()) for name in VERDICTS] for pairs in verdicts.values()]
        found["Verdicts on simulated pairs"] = pd.DataFrame(
            counts, pd.Index(list(verdicts), name="what truly differs"), VERDICTS
        )
    return found


def _findings(results: xr.Dataset) -> Iterator[str]:
    source = f"Fits to {results.attrs['data']}"
    if not results.attrs["data"]:
        source = "No data=FILE.csv was given, so these subjects are SIMULATED"
    ends = dict.fromkeys(f"{100 * share:g}%" for share in results["morph"].values[[0, -1]])
    yield (
        f"{source}: {int(results['n_trials'].sum()):,} trials at morphs of {' to '.join(ends)}. "
        "Intervals are 95% profile-likelihood intervals."
    )
    yield from results.attrs.get("reading", "").splitlines()
    if "contrast" in results:
        yield _conclusion(results)
    elif results.sizes["subject"] == 1:
        yield "Comparing noise with tuning takes two or more subjects."
    if "null_verdict" in results:
        found = results["null_verdict"].values != "nothing"
        yield (
            f"False findings: subjects were said to differ in {found.sum()} of {found.size:,} "
            f"simulated pairs in which nothing differs, a rate of {found.mean():.1%} "
            f"[{results['false_finding_low']:.1%}, {results['false_finding_high']:.1%}]."
        )
    for n in results["design"].values if "coverage" in results else ():
        shares = results["coverage"].sel(design=n).to_series()[:3]
        listed = ", ".join(f"{name} {share:.1%}" for name, share in shares.items())
        sets = results.sizes["dataset"]
        yield f"Coverage in {sets:,} data sets of {n:,} trials a condition: {listed}."


def _conclusion(results: xr.Dataset) -> str:
    def gain(account: str, rival: str) -> str:
        one = results.sel(account=account, rival=rival)
        value, margin = one["contrast"].item(), one["contrast_margin"].item()
        return Estimate(value, value - margin, value + margin).brackets()

    verdict = results["better_account"].item()
    lower_ends = (results["contrast"] - results["contrast_margin"]).sel(rival="nothing")
    clearest = lower_ends.to_series().drop("nothing").idxmax()
    text = (
        f"{CONCLUSIONS[verdict]}. Giving each subject their own {OWN[clearest]} raises the log "
        f"likelihood by {gain(clearest, 'nothing')}"
    )
    if verdict == "nothing":
        return f"{text}, and nothing raises it clearly."
    return f"{text}. Their own tuning gains {gain('tuning', 'noise')} over their own noise."


def warnings(results: xr.Dataset) -> Iterator[str]:
    """The reasons to doubt some subjects' fits, a line each."""
    n_trials, errors = results["n_trials"], results["n_trials"] - results["n_correct"]
    freedom = np.maximum(_n_conditions(results) - 3, 1)
    cases = {
        "One orientation only, which says little about tuning": (
            (n_trials.sum("morph") == 0).any("orientation")
        ),
        "No errors, so the estimates are arbitrary": errors.sum(["orientation", "morph"]) == 0,
        "The model fits poorly, so do not trust the intervals": (
            results["deviance"] > chi2.isf(POOR_FIT, freedom)
        ),
    }
    for warning, applies in cases.items():
        if names := results["subject"].values[applies.values].tolist():
            yield f"{warning}: {first_few(names, NAMES_SHOWN)}."
    if "interrupted" in results.attrs:
        yield "Interrupted: the fits are complete, but later steps are missing."


def _n_conditions(results: xr.Dataset) -> np.ndarray:
    return (results["n_trials"] > 0).sum(["orientation", "morph"]).to_numpy()
