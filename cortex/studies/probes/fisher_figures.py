"""Figures of the Fisher information experiment."""

from collections.abc import Iterator

import numpy as np
import xarray as xr
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullLocator

from cortex.report.style import GUIDE, Plate, curve, legend, nth_marker, panels, sheet
from cortex.studies.parts.figures import NAMES

UNITS = {"identity": "% morph", "viewpoint": "degrees", "lighting": "degrees"}
LAYERS = {"pixels": "Pixels", "c1": "C1", "c2": "C2", "tuned": "Tuned", "pooled": "Pooled"}
# The width plot shows this range below its peak, since narrow units fall without limit.
DECADES = 6


def figures(results: xr.Dataset) -> Iterator[Plate]:
    """Stimuli, thresholds, the trials that check them, and information by tuning width."""
    yield Plate(
        "stimuli",
        _stimuli(results),
        "One object at the offsets that the trials use, and the slope of its image, in which grey "
        "is no change.",
    )
    yield Plate(
        "thresholds",
        _thresholds(results),
        "The change that gives d' = 1, predicted from Fisher information with 95% intervals over "
        "identities. Crosses are from simulated trials, and are missing where the threshold lies "
        "outside the rendered offsets.",
    )
    yield Plate(
        "trials",
        _trials(results),
        "An ideal observer's sensitivity to rendered changes (points, with 95% intervals), and "
        "the prediction from Fisher information (lines). Sampled trials cannot resolve a d' near "
        "0 or far above 1.",
    )
    yield Plate(
        "sigma",
        _widths(results),
        "The top layer's information by tuning width, with 95% intervals. Points mark the maxima, "
        "and the dotted line is the width used in the other figures.",
    )


def _plain(axis: Axis, multiples: tuple[int, ...] = (1,)) -> None:
    """Label a logarithmic axis with ordinary numbers."""
    axis.set(major_locator=LogLocator(subs=multiples), minor_locator=NullLocator())
    axis.set_major_formatter("{x:g}")


def _stimuli(results: xr.Dataset) -> Figure:
    rows = {}
    for axis, unit in UNITS.items():
        one = results.sel(axis=axis)
        slope = one["example_slope"].values
        grey = np.clip(128 + 127 * slope / (np.quantile(abs(slope), 0.995) or 1), 0, 255)
        labels = [f"+{offset:.3g}" for offset in one["offset"].values]
        images = np.concatenate([one["examples"].values, [grey.astype(np.uint8)]])
        rows[f"{axis.capitalize()} ({unit})"] = images, [*labels, "slope"]
    return sheet(rows)


def _thresholds(results: xr.Dataset) -> Figure:
    figure, (row,) = panels(1, len(UNITS), 2.8)
    x = np.arange(results.sizes["layer"])
    for axes, (axis, unit) in zip(row, UNITS.items(), strict=True):
        for shift, side in ((-0.2, "upright"), (0.2, "inverted")):
            one = results.sel(axis=axis, orientation=side)
            (points,) = axes.plot(x + shift, one["threshold"], "o", label=side)
            axes.vlines(x + shift, one["ci_low"], one["ci_high"], color=points.get_color())
            label = "simulated trials" if side == "inverted" else None
            axes.plot(x + shift + 0.14, one["simulated"], "x", color="black", label=label)
        axes.set_xticks(x, [LAYERS[layer] for layer in results["layer"].values])
        axes.set(title=axis.capitalize(), xlabel="Layer", ylabel=f"Threshold ({unit})")
        axes.set_yscale("log")
        _plain(axes.yaxis, (1, 2, 5))
    legend(figure, row[0])
    return figure


def _trials(results: xr.Dataset) -> Figure:
    figure, grid = panels(2, len(UNITS), 4.6, sharex="col", sharey=True)
    for row, side in zip(grid, results["orientation"].values, strict=True):
        for axes, axis in zip(row, UNITS, strict=True):
            for i, layer in enumerate(results["layer"].values):
                one, colour = results.sel(axis=axis, orientation=side, layer=layer), f"C{i + 2}"
                x = one["offset"]
                axes.plot(x, x / one["threshold"], color=colour, linewidth=1)
                axes.plot(x, one["d_prime"], nth_marker(i), color=colour, label=LAYERS[layer])
                axes.vlines(x, one["d_prime_low"], one["d_prime_high"], color=colour, linewidth=1)
            axes.axhline(1, **GUIDE)
            axes.set(title=f"{axis.capitalize()}, {side}", xscale="log", ylim=(0, 3))
            _plain(axes.xaxis)
        row[0].set_ylabel("Sensitivity d'")
    for axes, unit in zip(grid[-1], UNITS.values(), strict=True):
        axes.set_xlabel(f"Change ({unit})")
    legend(figure, grid[0, 0])
    return figure


def _widths(results: xr.Dataset) -> Figure:
    figure, (row,) = panels(1, len(UNITS), 2.8)
    for axes, (axis, unit) in zip(row, UNITS.items(), strict=True):
        for i, side in enumerate(results["orientation"].values):
            one = results.sel(axis=axis, orientation=side)
            ends = one["by_sigma_low"], one["by_sigma_high"]
            curve(axes, one["by_sigma"], *ends, label=side, marker="", color=f"C{i}")
            axes.plot(one["best_sigma"], one["by_sigma"].max(), "o", color=f"C{i}")
        top = 2 * float(results["by_sigma_high"].sel(axis=axis).max()) or 1
        axes.axvline(results.attrs["sigma"], **GUIDE)
        axes.set(ylim=(top / 10**DECADES, top), xscale="log", yscale="log")
        _plain(axes.xaxis)
        _plain(axes.yaxis)
        axes.set(title=axis.capitalize(), xlabel=NAMES["sigma"], ylabel=f"Information ({unit})⁻²")
    legend(figure, row[0])
    return figure
