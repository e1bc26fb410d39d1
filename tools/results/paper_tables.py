"""The tables of the pages on Rosen (2003), on Leibo et al. (2011) and on their replication."""

import json
from functools import partial

import pandas as pd
import xarray as xr

from cortex.stats.estimates import Estimate
from cortex.stats.verdicts import (
    INCONCLUSIVE,
    NOT_REPRODUCED,
    PARTLY,
    REPRODUCED,
    checks_of,
    parts_table,
)
from cortex.stimuli import Cars, Faces
from cortex.studies import Result
from cortex.studies.leibo2011.rules import HEADLINE_RADIUS
from cortex.studies.replicate.calibrate import FITTED
from cortex.studies.replicate.summary import GISTS
from tools.results.markdown import (
    auc_and_sd,
    bracketed,
    crossed,
    estimates,
    rounded,
    side_by_side,
)

# The claims whose parts each page lists.
CLAIMS_OF = {
    "inversion": ("T1", "T3", "T4", "T9"),
    "fmri": ("T2",),
    "expertise_grid": ("T5", "T6", "T7", "T8", "T10"),
    "rotation": ("T11", "T12"),
    "invariance": ("P1", "P5"),
    "nonshape_cues": ("P2",),
    "class_specificity": ("P3",),
    "transform_specificity": ("P4",),
}
WITHIN = "AUC within {:g}°"


def in_words(verdict: str) -> str:
    """A verdict as a table writes it."""
    return verdict.replace("_", " ").capitalize()


def claims(replicate: Result) -> pd.DataFrame:
    """Each claim's verdict, and the other two verdicts where they differ."""
    data, parts = replicate.data, parts_table(replicate.data)
    page_of = {claim: page for page, names in CLAIMS_OF.items() for claim in names}
    rows = []
    for claim in data["claim"].values:
        own, found = data.sel(claim=claim), parts["verdict"][parts["claim"] == claim]
        verdict, standard, target = (
            in_words(own[name].item()) for name in ("verdict", "uncalibrated", "other_reading")
        )
        rows.append(
            {
                "claim": f"[{claim}]({page_of[claim]}.md#verdicts): {GISTS[claim]}",
                "verdict": verdict,
                "parts that hold": f"{sum(found == REPRODUCED)} of {len(found)}",
                "parts that fail": sum(found == NOT_REPRODUCED),
                "on standard stimuli": "" if standard == verdict else standard,
                "noise on the target only": "" if target == verdict else target,
            }
        )
    return pd.DataFrame(rows)


def parts(names: tuple[str, ...], replicate: Result) -> pd.DataFrame:
    """The parts of some claims. An inconclusive one says if it is at floor or ceiling."""
    checks = [check for check in checks_of(replicate.data) if check.part]
    rows = []
    for part in (check for name in names for check in checks if check.claim == name):
        limit = part.reason.partition(":")[0] if part.reason.startswith("at ") else ""
        rows.append(
            {
                "part": f"`{part.name}`",
                "measure": part.measure,
                "ours": Estimate(part.ours, part.low, part.high).brackets(part.least, part.most),
                "rule": part.rule,
                "verdict": ", ".join(filter(None, [in_words(part.verdict), limit])),
            }
        )
    return pd.DataFrame(rows)


def inversion(result: Result) -> pd.DataFrame:
    """Each observer's accuracy and effect, and any scores that the thesis gives."""
    data = result.data.sel(morph=0.5) if "morph" in result.data.dims else result.data
    table = crossed(estimates(data, "accuracy", "ci"), ["observer"], "orientation")
    table["inversion effect"] = estimates(data, "effect").to_series()
    if "thesis" in data:
        thesis = rounded(data["thesis"]).to_pandas()
        table["the thesis"] = thesis.agg(", ".join, axis=1).str.strip(", ")
    return table


def nearest_observers(grid: Result) -> pd.DataFrame:
    """The cells of the grid that come nearest to the thesis's scores."""
    (rows,) = json.loads(grid.data.attrs["tables"]).values()
    table = pd.DataFrame(rows)
    settings = ["n_afferents", "noise", "n_units", "n_most_active", "sigma"]
    return pd.DataFrame(
        {
            "like the": table["like"],
            "afferents, noise, units, most active, sigma": [
                ", ".join(f"{value:g}" for value in row) for row in table[settings].to_numpy()
            ],
            "orientation": table["orientation"],
            "the thesis": table["thesis"].map("{:.2f}".format),
            "where it was chosen": table["chosen on"].map("{:.2f}".format),
            "on fresh faces": map(bracketed, table["fresh set"], table["ci_low"], table["ci_high"]),
        }
    )


def rotation(result: Result) -> pd.DataFrame:
    """Accuracy at the 50% morph, by the turn of the test faces."""
    accuracy = rounded(result.data["accuracy"].sel(morph=0.5))
    table = crossed(accuracy, ["layer", "orientation"], "angle", "{:g}°")
    return table.rename(index=str.upper, level="layer")


def calibration(cls: type, result: Result) -> pd.DataFrame:
    """The three best stimuli, the best one under the next lamps, and the standard one."""
    table, lamps = result.table, list(result.data["lamp_elevation"].values)
    *shape, lamp = table.index[0]
    beside = [other for other in lamps if abs(lamps.index(other) - lamps.index(lamp)) == 1]
    names = {table.index[0]: "Calibrated"}
    names |= dict(zip(table.index[1:3], ("Second best", "Third best"), strict=False))
    for other in beside:
        names.setdefault((*shape, other), "A lower lamp" if other < lamp else "A higher lamp")
    names[tuple(getattr(cls(), name) for name in FITTED)] = "Standard"
    values = table.loc[list(names)].drop(columns=["loss", "rank"])
    shown = values.map(("{:.1f}%" if cls is Faces else "{:.2f}").format).reset_index()
    shown.columns = [f"`{name}`" for name in shown.columns]
    return shown.set_index(pd.Index(names.values(), name=cls.__name__))


def noise_readings(result: Result) -> pd.DataFrame:
    """The scores under each reading, and how far they miss the thesis's."""
    data = result.data
    thesis = data["thesis"].isel(reading=[0]).assign_coords(reading=["The thesis"])
    scores = xr.concat([thesis, data["accuracy"]], "reading")

    def pair(stimulus: str, observer: str) -> pd.Series:
        both = rounded(scores.sel(stimulus=stimulus, observer=observer))
        return both.to_pandas().agg(", ".join, axis=1)

    misses = pd.DataFrame(next(iter(json.loads(data.attrs["tables"]).values())))
    misses = misses.set_index("reading")[["faces", "cars' novice"]].map("{:.2f}".format)
    table = pd.DataFrame(
        {"face expert": pair("faces", "expert"), "face novice": pair("faces", "novice")}
    )
    table["miss on faces"] = misses["faces"]
    table["car novice"] = pair("cars", "novice")
    table["its miss"] = misses["cars' novice"]
    return table


def robustness(result: Result) -> pd.DataFrame:
    """The percentage of variants with each verdict."""
    found = result.data["claim_verdict"]
    shares = {
        in_words(verdict): rounded(100 * (found == verdict).mean("variant"), 0)
        for verdict in (REPRODUCED, PARTLY, NOT_REPRODUCED, INCONCLUSIVE)
    }
    return side_by_side(shares, ["claim"]).T.rename_axis("variants, %")


def by_radius(row: str, result: Result) -> pd.DataFrame:
    """The AUC within three ranges of views."""
    return crossed(auc_and_sd(result.data.sel(radius=[30, 60, 90])), [row], "radius", WITHIN)


def panel(templates: str, tested: str, label: str, result: Result) -> pd.DataFrame:
    """For each test, C2 alone and then C3 above each set of templates."""
    scores = auc_and_sd(result.data.sel(radius=HEADLINE_RADIUS, method="nearest"))
    table = crossed(scores.sel(layer="c3"), [tested], templates, label)
    table.insert(0, "C2", scores.sel(layer="c2").isel({templates: 0}).to_series())
    return table.rename_axis("tested on")


def sharing(result: Result) -> pd.DataFrame:
    """Each class with itself, and the range over pairs of different classes."""
    data, measures = result.data, ("compatibility", "gain")
    own = xr.DataArray(data["test_class"].values, dims="templates and tests")
    alike = data.sel(template_class=own, test_class=own).assign_coords({own.dims[0]: own.values})
    alike = alike.sortby("compatibility", ascending=False)
    table = side_by_side({name: estimates(alike, name) for name in measures}, own.dims)
    others = data[list(measures)].where(data["template_class"] != data["test_class"])
    table.loc["Two different classes, least and most"] = [
        f"{rounded(others[name].min()).item()} to {rounded(others[name].max()).item()}"
        for name in measures
    ]
    return table


def sharing_correlations(result: Result) -> pd.DataFrame:
    """How well compatibility foretells the gain."""
    return side_by_side({"Pearson's r": estimates(result.data, "correlation")}, ["pairs"])


def photograph_inversion(*results: Result) -> pd.DataFrame:
    """Every observer with each kind of feature. The pixels are the same in all, so come once."""
    tables = {_features(result): inversion(result) for result in results}
    observers = {name: table.drop("pixels") for name, table in tables.items()}
    observers["pixels"] = inversion(results[0]).loc[["pixels"]].rename({"pixels": "expert"})
    return pd.concat(observers, names=["features"])


def photograph_invariance(*results: Result) -> pd.DataFrame:
    """Every layer with each kind of feature."""
    rows = {_features(one): auc_and_sd(one.data.squeeze("radius")).to_series() for one in results}
    return pd.DataFrame(rows).T.rename_axis("features")


def _features(result: Result) -> str:
    return result.provenance["config"]["features"]["_target_"].rpartition(".")[2].lower()


def _orl(experiment: str) -> list[str]:
    return [f"orl_{experiment}_{features}" for features in ("hardwired", "learned", "natural")]


TABLES = {
    "replication": (claims, "replicate"),
    **{f"{page}_verdicts": (partial(parts, own), "replicate") for page, own in CLAIMS_OF.items()},
    "inversion": (inversion, "inversion"),
    "inversion_cars": (inversion, "inversion_cars"),
    "expertise_grid": (nearest_observers, "expertise_grid"),
    "rotation": (rotation, "rotation"),
    "calibration": (partial(calibration, Faces), "calibrate"),
    "calibration_cars": (partial(calibration, Cars), "calibrate_cars"),
    "noise_readings": (noise_readings, "noise_readings"),
    "robustness": (robustness, "robustness"),
    "invariance": (partial(by_radius, "layer"), "invariance"),
    "nonshape_cues": (partial(by_radius, "cues"), "nonshape_cues"),
    "class_specificity": (
        partial(panel, "template_class", "test_class", "C3 of {}"),
        "class_specificity",
    ),
    "transform_specificity": (
        partial(panel, "pooled", "tested", "C3 pooled over {}"),
        "transform_specificity",
    ),
    "sharing": (sharing, "sharing"),
    "sharing_correlations": (sharing_correlations, "sharing"),
    "orl_inversion": (photograph_inversion, *_orl("inversion")),
    "orl_invariance": (photograph_invariance, *_orl("invariance")),
}
