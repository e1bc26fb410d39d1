"""Figures of the fit to two-alternative data."""

import json
from collections.abc import Iterator

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import LogLocator, MaxNLocator
from scipy.stats import beta

from cortex.report.style import GUIDE, Plate, chance, legend, panels, sheet, tick
from cortex.studies.parts.figures import NAMES, SHARE, morph_row

LABELS = NAMES | {"lapse": "Lapse rate"}
FITS_PER_PLATE = 20
RIDGES_SHOWN = 4
LONGEST_LABEL = 24
ACCOUNTS = {
    "nothing": "Nothing differs",
    "lapse": "Only lapses differ",
    "noise": "Only noise differs",
    "tuning": "Tuning differs",
    "all": "Everything differs",
}


def figures(results: xr.Dataset) -> Iterator[Plate]:
    """Stimuli, data against fit, estimates, trade-offs, the comparison and the recovery."""
    yield _stimuli(results)
    for plate in _plates(results):
        if not results.attrs["data"]:
            plate.figure.supxlabel("Simulated subjects", x=0.99, ha="right", size=8, color="0.4")
        yield plate


def _stimuli(results: xr.Dataset) -> Plate:
    if "trial_pictures" not in results:
        return Plate(
            "stimuli",
            sheet(morph_row(results)),
            "One of the model's targets and its distractors. They stand in for those the subjects "
            "saw.",
        )
    shares = [f"{share:.0%}" for share in results["trial_morph"].values[results["example"].values]]
    rows = {
        role.title(): (pictures.values, shares if role == "distractor" else [])
        for role, pictures in zip(
            results["role"].values, results["trial_pictures"].transpose("role", ...), strict=True
        )
    }
    caption = "Some of the subjects' trials, one in each column. Labels give the partner's share."
    return Plate("stimuli", sheet(rows), caption)


def _plates(results: xr.Dataset) -> Iterator[Plate]:
    for page, start in enumerate(range(0, results.sizes["subject"], FITS_PER_PLATE), 1):
        yield Plate(
            "fits" if page == 1 else f"fits_{page}",
            _fits(results.isel(subject=slice(start, start + FITS_PER_PLATE))),
            "Proportions correct with 95% binomial intervals, and the fitted model as lines.",
        )
    yield Plate(
        "estimates",
        _estimates(results),
        "Estimates and 95% profile-likelihood intervals. Dotted lines bound the search.",
    )
    yield Plate(
        "trade_offs",
        _ridges(results.isel(subject=slice(RIDGES_SHOWN))),
        "Observers that the data cannot rule out: the best noise and lapse rate at each sigma, for "
        "each pair of counts. Along a sloping line two parameters trade off, and between lines the "
        f"counts trade off against them. Up to {RIDGES_SHOWN} subjects are shown.",
    )
    if "contrast" in results:
        yield Plate(
            "accounts",
            _accounts(results),
            "How well each account of the differences between subjects predicts trials that it was "
            "not fitted to, with 95% intervals over trials. Further right is better.",
        )
    if "coverage" in results:
        yield Plate(
            "recovery",
            _recovery(results),
            "Estimates against true values, a row for each number of trials per condition. Titles "
            "give the share of 95% intervals that cover the truth. Counts are jittered.",
        )
    if "pair_gain" in results:
        yield Plate(
            "account_recovery",
            _pairs(results),
            "Simulated pairs of subjects who differ, with 95% intervals. Tuning predicts better "
            "above zero and noise below. The scale is logarithmic beyond -10 and 10.",
        )
    if "null_gain" in results:
        yield Plate(
            "false_findings",
            _null_pairs(results),
            "Simulated pairs in which both subjects are the same observer. Each shows the account "
            "that comes nearest to beating 'nothing differs', with its 95% interval. Squares "
            "mark false findings.",
        )


def _fits(results: xr.Dataset) -> Figure:
    n = results.sizes["subject"]
    rows, cols = -(-n // 4), min(n, 4)
    figure, grid = panels(rows, cols, 1.3 + 1.5 * rows, sharex=True, sharey=True)
    for index, axes in enumerate(grid.flat):
        if index >= n:
            axes.remove()
            continue
        subject = results.isel(subject=index)
        for i, orientation in enumerate(results["orientation"].values):
            side = subject.sel(orientation=orientation)
            side = side.isel(morph=(side["n_trials"] > 0).values)
            right, shown = side["n_correct"].values, side["n_trials"].values
            ends = beta.ppf([[0.025], [0.975]], right + 0.5, shown - right + 0.5)
            axes.vlines(side["morph"], *ends, color=f"C{i}", linewidth=0.8)
            axes.plot(side["morph"], right / shown, "os"[i], color=f"C{i}", label=orientation)
            axes.plot(side["morph"], side["predicted"], "-_", color=f"C{i}", linewidth=1)
        chance(axes)
        axes.set(
            title=_name(subject["subject"].item()),
            ylabel="" if index % cols else "Proportion correct",
        )
        if index + cols >= n:
            axes.set_xlabel(SHARE)
            axes.tick_params(labelbottom=True)
    legend(figure, grid[0, 0])
    return figure


def _estimates(results: xr.Dataset) -> Figure:
    y, bounds = np.arange(results.sizes["subject"]), json.loads(results.attrs["bounds"])
    figure, (row,) = panels(1, 5, 1.6 + 0.18 * len(y), sharey=True)
    for axes, name in zip(row, results["parameter"].values, strict=True):
        one = results.sel(parameter=name)
        axes.hlines(y, one["ci_low"], one["ci_high"], linewidth=1)
        axes.plot(one["estimate"], y, "o", label="estimate")
        if "truth" in one:
            axes.plot(one["truth"], y, "x", color="black", markersize=6, label="truth")
        for bound in bounds.get(name, ()):
            axes.axvline(bound, **GUIDE)
        _scale(axes, "x", name, one[["estimate", "ci_low", "ci_high"]].to_dataarray())
    row[0].set_yticks(y, [_name(subject) for subject in results["subject"].values])
    row[0].set(ylim=(len(y) - 0.5, -0.5), ylabel="Subject")
    figure.align_xlabels()
    legend(figure, row[0])
    return figure


def _ridges(results: xr.Dataset) -> Figure:
    figure, grid = panels(2, results.sizes["subject"], 4.6, sharex="col")
    ridge = results["ridge"].to_dataset("parameter")
    afferents, active = (
        np.unique(ridge[name].to_series().dropna()) for name in ("n_afferents", "n_most_active")
    )
    for index, column in enumerate(grid.T):
        subject = results.isel(subject=index)
        points = ridge.isel(subject=index).to_dataframe().dropna()
        for axes, name in zip(column, ("noise", "lapse"), strict=True):
            for (n_afferents, n_most_active), rows in points.groupby(
                ["n_afferents", "n_most_active"]
            ):
                style = _mark(
                    np.searchsorted(afferents, n_afferents), np.searchsorted(active, n_most_active)
                )
                axes.plot(rows["sigma"], rows[name], **style, markersize=2.5)
            for source, marker in (("estimate", "+"), ("truth", "x")):
                if source in subject:
                    place = subject[source].sel(parameter=["sigma", name]).values
                    axes.plot(*place, marker, color="black", markersize=9, label=source)
            ends = subject[["ci_low", "ci_high"]].sel(parameter=["sigma", name])
            axes.update_datalim(ends.to_dataarray().values)
            _scale(axes, "y", name)
        _scale(column[1], "x", "sigma")
        column[0].set_title(_name(subject["subject"].item()))
    for axes in grid[:, 1:].flat:
        axes.set_ylabel("")
    keys = [
        Line2D([], [], **_mark(i, 0), label=f"{n:g} afferents") for i, n in enumerate(afferents)
    ]
    keys += [
        Line2D([], [], **_mark(0, i), label=f"{n:g} most active") for i, n in enumerate(active)
    ]
    for key in keys[len(afferents) :]:
        key.set_color("0.4")
    keys += grid[0, 0].get_legend_handles_labels()[0]
    figure.legend(handles=keys, loc="outside upper center", ncols=5)
    return figure


def _accounts(results: xr.Dataset) -> Figure:
    figure, (row,) = panels(1, 3, 2.2, sharey=True)
    for axes, rival in zip(row, ("nothing", "lapse", "noise"), strict=True):
        one = results.sel(account=list(ACCOUNTS), rival=rival)
        names = list(ACCOUNTS.values())
        axes.errorbar(one["contrast"], names, xerr=one["contrast_margin"], fmt="o", linewidth=1)
        axes.axvline(0, **GUIDE)
        axes.set(title=f"Over '{ACCOUNTS[rival].lower()}'", ylim=(len(names) - 0.5, -0.5))
    row[1].set_xlabel("Gain in held-out log likelihood (nats)")
    return figure


def _recovery(results: xr.Dataset) -> Figure:
    n = results.sizes["design"]
    figure, grid = panels(n, 5, 0.8 + 1.4 * n, sharex="col", sharey="col")
    rng = np.random.default_rng(0)
    for (row, col), axes in np.ndenumerate(grid):
        one = results.isel(design=row, parameter=col)
        name, covered = one["parameter"].item(), one["recovery_covered"].values
        values = np.array([one["recovery_truth"], one["recovery_estimate"]])
        x, y = values * np.exp(rng.uniform(-0.15, 0.15, values.shape) * name.startswith("n_"))
        axes.plot(x[covered], y[covered], "o", markersize=1.5, label="interval covers the truth")
        axes.plot(x[~covered], y[~covered], "x", color="C5", label="interval misses")
        axes.plot(*[[x.min(), x.max()]] * 2, color="black", linewidth=0.7)
        for side in "xy" if row == n - 1 else "":  # a column shares its scales
            _scale(axes, side, name, results["recovery_truth"].sel(parameter=name))
        axes.set(
            title=f"{one['coverage'].item():.1%}",
            xlabel=f"{LABELS[name]},\ntrue" if row == n - 1 else "",
            ylabel="" if col else f"Estimate from\n{one['design'].item():,} trials",
        )
    figure.align_labels()
    legend(figure, grid[0, 0])
    return figure


def _pairs(results: xr.Dataset) -> Figure:
    figure, (row,) = panels(1, 2, 2.8, sharey=True)
    for axes, kind in zip(row, results["kind"].values, strict=True):
        pairs = results[["pair_gain", "pair_margin"]].sel(kind=kind).sortby("pair_gain")
        x = 1 + np.arange(pairs.sizes["pair"])
        axes.errorbar(x, pairs["pair_gain"], pairs["pair_margin"], fmt="o", linewidth=1)
        axes.axhline(0, **GUIDE)
        axes.set(
            title=f"Truth: {ACCOUNTS[kind].lower()}", xlabel="Pair, in order of gain", xticks=[]
        )
        axes.set_yscale("symlog", linthresh=10)
        axes.yaxis.set_major_formatter("{x:g}")
    row[0].set_ylabel("Tuning's gain in held-out\nlog likelihood (nats)")
    return figure


def _null_pairs(results: xr.Dataset) -> Figure:
    figure, ((axes,),) = panels(1, 1, 2.8)
    pairs = results[["null_gain", "null_margin", "null_verdict"]].to_dataframe()
    pairs = pairs.sort_values("null_gain", ignore_index=True)
    false = pairs["null_verdict"] != "nothing"
    for rows, style in ((pairs[~false], "oC0"), (pairs[false], "sC5")):
        axes.errorbar(rows.index, rows["null_gain"], rows["null_margin"], fmt=style, linewidth=1)
    axes.axhline(0, **GUIDE)
    axes.set(
        title=f"Truth: nothing differs. False findings: {false.sum()} of {len(pairs):,} pairs",
        xlabel="Pair, in order of gain",
        ylabel="Gain over 'nothing differs' in\nheld-out log likelihood (nats)",
        xticks=[],
    )
    return figure


def _scale(axes: Axes, side: str, name: str, counts: xr.DataArray | None = None) -> None:
    """Label an axis for a parameter, once its marks are drawn. All but lapse are logarithmic."""
    axis = getattr(axes, f"{side}axis")
    axis.set_label_text(LABELS[name])
    if name == "lapse":
        return
    axes.set(**{f"{side}scale": "log"})
    axis.set_major_formatter("{x:g}")
    axis.minorticks_off()
    if counts is not None and name.startswith("n_"):
        axis.set_ticks(np.unique(counts))
        axis.set_tick_params(labelrotation=90 * (side == "x"))
        return
    low, high = axis.get_data_interval()
    if high < 3 * low:
        axis.set_major_locator(MaxNLocator(4))
    else:
        steps = (1, 2, 5) if high < 12 * low else (1, 3) if high < 50 * low else (1,)
        axis.set_major_locator(LogLocator(subs=steps, numticks=99))


def _mark(afferents: int | np.integer, most_active: int | np.integer) -> dict:
    return {"color": f"C{afferents}", "marker": "os^Dv<>p"[most_active % 8], "linestyle": ""}


def _name(subject: str) -> str:
    return tick(subject if len(subject) <= LONGEST_LABEL else f"{subject[: LONGEST_LABEL - 3]}...")
