"""Figures of the poster's four experiments."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import xarray as xr
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from cortex.report.style import GUIDE, Plate, chance, curve, layer_name, legend, panels, sheet
from cortex.stats.estimates import Estimate
from cortex.studies.parts.figures import examples_plate

# Each layer keeps its colour and marker in every figure.
LAYERS = {"pixels": "C7x", "c1": "C4v", "s2": "C3D", "c2": "C0o", "s3": "C2^", "c3": "C5s"}
LAYERS["features"] = LAYERS["c2"]
CLASS_MARKERS = "os^Dv<>P"
RADIUS = "Invariance radius (degrees)"
STEP = {"viewpoint": "Turn (degrees)", "illumination": "Lamp elevation (degrees)"}
BARS = "Bands are one SD over splits into templates and test objects; the dotted line is chance."


def invariance(results: xr.Dataset) -> Iterator[Plate]:
    """AUC by radius and by single step, and S2 against C2 under translation and scaling."""
    if "step" not in results.dims:
        yield from _across_photographs(results)
        return
    yield _stimuli(results)
    figure, ((left, right),) = panels(1, 2, 3.2, sharey=True)
    layer_curves(left, results["auc"], results["sd"])
    tested, by_step = results.attrs["tested"], results[["step_auc", "step_sd"]]
    if tested == "expression":  # these steps have names, and no order
        by_step["step"] = np.arange(by_step.sizes["step"])
        right.set_xticks(by_step["step"], results["step_name"].values, rotation=90, fontsize=6)
    layer_curves(right, by_step["step_auc"], by_step["step_sd"], marker="")
    left.set(title="All steps within a radius", xlabel=_radius(tested), ylabel="AUC")
    right.set(title="One step at a time", xlabel=STEP.get(tested))
    for axes in (left, right):
        chance(axes)
    legend(figure, left)
    yield Plate("invariance", figure, f"The same-different task at each layer. {BARS}")

    # A gap at the studied size, which is never tested.
    results = results.reindex(octave=np.union1d(results["octave"], 0))
    figure, grid = panels(2, 2, 4.6, sharey="row", sharex="col")
    for (top, bottom), dim, label in zip(
        grid.T, ("shift", "octave"), ("Shift (pixels)", "Change of size (octaves)"), strict=True
    ):
        layer_curves(top, results[f"{dim}_auc"], results[f"{dim}_sd"])
        layer_curves(bottom, results[f"{dim}_change"], results[f"{dim}_change_sd"])
        chance(top)
        bottom.set_xlabel(label)
    grid[0, 0].set_ylabel("AUC")
    grid[1, 0].set_ylabel("Change in pattern\n(1 = another object)")
    grid[1, 0].set_ylim(bottom=0)
    legend(figure, grid[0, 0])
    yield Plate(
        "translation_and_scale",
        figure,
        f"The same task, and each layer's change, as objects of half the usual size move or grow. "
        f"{BARS}",
    )


def _across_photographs(results: xr.Dataset) -> Iterator[Plate]:
    """Some of the photographs, and each layer's AUC: by radius, if there are several."""
    yield examples_plate(results)
    figure, ((axes,),) = panels(1, 1, 2.8)
    if results.sizes["radius"] > 1:
        layer_curves(axes, results["auc"], results["sd"])
        axes.set_xlabel(RADIUS)
        legend(figure, axes)
        errors = BARS
    else:
        names = [layer_name(name) for name in results["layer"].values]
        axes.bar(names, results["auc"].squeeze("radius"), 0.6, yerr=results["sd"].squeeze("radius"))
        axes.set(xlabel="Layer", ylim=(0, 1.02))
        errors = BARS.replace("Bands", "Lines")
    axes.set_ylabel("AUC")
    chance(axes)
    yield Plate("invariance", figure, f"The same-different task at each layer. {errors}")


def class_specificity(results: xr.Dataset) -> Iterator[Plate]:
    """Template class by test class."""
    yield _stimuli(results)
    figure = _crossed(results, "{} templates", "Tested on {}")
    yield Plate(
        "class_specificity",
        figure,
        f"C3 built from each class's templates, against its input. {BARS}",
    )
    if "compatibility" in results:
        yield Plate(
            "sharing",
            _sharing(results),
            "Each pair of classes: how alike their templates change, against what one "
            "class's templates add to the recognition of the other. Lines and ranges are 95% "
            "intervals over identities.",
        )


def transform_specificity(results: xr.Dataset) -> Iterator[Plate]:
    """Pooled transformation by tested transformation."""
    yield _stimuli(results)
    figure = _crossed(results, "pooled over {}", "Tested on {}")
    yield Plate(
        "transform_specificity",
        figure,
        f"C3 pooled over each transformation, against its input. {BARS}",
    )


def nonshape_cues(results: xr.Dataset) -> Iterator[Plate]:
    """AUC by the cues present, for each range of views."""
    yield _stimuli(results)
    figure, ((axes,),) = panels(1, 1, 2.8)
    x = np.arange(results.sizes["radius"])
    for i, cues in enumerate(results["cues"].values):
        one = results.sel(cues=cues)
        axes.bar(x + 0.27 * (i - 1), one["auc"], 0.25, yerr=one["sd"], label=_words(cues))
    axes.set_xticks(x, [f"±{radius:g}" for radius in results["radius"].values])
    axes.set(xlabel="Range of views (degrees)", ylabel="AUC", ylim=(0, 1.02))
    chance(axes)
    legend(figure, axes)
    yield Plate(
        "nonshape_cues",
        figure,
        f"Recognition without pooled units, by what differs between faces. "
        f"{BARS.replace('Bands', 'Lines')}",
    )


def _radius(tested: str) -> str:
    return "Strongest expression (%)" if tested == "expression" else RADIUS


def _words(name: str) -> str:
    return {"skin": "shape and skin tone", "skin_hair": "shape, skin tone and hair"}.get(name, name)


def _stimuli(results: xr.Dataset) -> Plate:
    pictures = results["examples"]
    names = pictures[pictures.dims[0]].values
    steps = np.char.mod("%g°", results["example_step"].values)
    if "example_name" in results:
        steps = np.char.replace(results["example_name"].values.astype(str), " ", "\n")
    rows = {
        _words(name).capitalize(): (images, labels.tolist())
        for name, images, labels in zip(names, pictures.values, steps, strict=True)
    }
    return Plate(
        "stimuli", sheet(rows), "Different objects across the range of the transformation."
    )


def layer_curves(axes: Axes, mean: xr.DataArray, sd: xr.DataArray, **style: str) -> None:
    """A curve for each layer, with a band of one `sd`."""
    dim = "layer" if "layer" in mean.dims else "stage"
    for layer in mean[dim].values:
        values, error = (x.sel({dim: layer}) for x in (mean, sd))
        look: dict[str, Any]
        if layer in LAYERS:
            look = {"color": LAYERS[layer][:2], "marker": LAYERS[layer][2]} | style
        else:  # a network's layers darken with depth
            depth = list(mean[dim].values).index(layer) / mean.sizes[dim]
            look = {"color": colormaps["Blues"](0.3 + 0.7 * depth), "marker": "."} | style
        curve(axes, values, values - error, values + error, label=layer_name(layer), **look)


def _crossed(results: xr.Dataset, row_title: str, column_title: str) -> Figure:
    rows, columns = results["auc"].dims[:2]
    figure, grid = panels(
        results.sizes[rows],
        results.sizes[columns],
        0.8 + 1.7 * results.sizes[rows],
        sharex="col",
        sharey=True,
    )
    gap = " " if grid.shape[1] <= 3 else "\n"  # narrow panels need two lines
    for (i, j), axes in np.ndenumerate(grid):
        one = results[["auc", "sd"]].isel({rows: i, columns: j}).dropna("radius")
        layer_curves(axes, one["auc"], one["sd"])
        chance(axes)
        if i == 0:
            axes.set_title(column_title.replace(" {", gap + "{").format(one[columns].item()))
        if j == 0:
            axes.set_ylabel(f"AUC,\n{row_title.format(one[rows].item())}")
        label = _radius(one[columns].item())
        grid[-1, j].set_xlabel(label.replace(" (", f"{gap}("))
    legend(figure, grid[0, 0])
    return figure


def _sharing(results: xr.Dataset) -> Figure:
    figure, (row,) = panels(1, 2, 3.6)
    names = results["test_class"].values
    markers = np.resize(list(CLASS_MARKERS), len(names))
    for axes, pairs in zip(row, ("all pairs", "different classes"), strict=True):
        for i, j in np.ndindex(len(names), len(names)):
            if i == j and pairs != "all pairs":
                continue
            one, colour = results.isel(template_class=i, test_class=j), f"C{j}"
            x, y = one["compatibility"], one["gain"]
            axes.hlines(y, one["compatibility_low"], one["compatibility_high"], colour, lw=0.7)
            axes.vlines(x, one["gain_low"], one["gain_high"], colour, lw=0.7)
            axes.plot(x, y, color=colour, marker=markers[i], markersize=5)
        r = Estimate.of(results, "correlation", pairs=pairs)
        axes.axhline(0, **GUIDE)
        axes.set(
            title=f"{pairs.capitalize()}: r = {r.brackets() or 'undefined'}",
            xlabel="Compatibility (correlation of changes)",
        )
    row[0].set_ylabel(f"C3's gain in AUC, within {results.attrs['gain_radius']:g} degrees")
    handles = [
        handle
        for i, name in enumerate(names)
        for handle in (
            Line2D([], [], color="0.3", marker=markers[i], ls="", label=f"{name} templates"),
            Line2D([], [], color=f"C{i}", lw=3, label=f"{name} tested"),
        )
    ]
    figure.legend(handles=handles, loc="outside upper center", ncols=len(names), columnspacing=1)
    return figure
