"""The models and tasks in plain float64 NumPy, slowly and straight from their equations.

It shares no code with the package, filters included. The tests and benchmarks compare against it.
"""

import itertools
import math

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import stats

BANDS_1999 = [((7, 9), 4), ((11, 13, 15), 6), ((17, 19, 21), 9), ((23, 25, 27, 29), 12)]
BANDS_2007 = [((7 + 4 * b, 9 + 4 * b), 8 + 2 * b) for b in range(8)]


def unit(kernel):
    kernel = kernel - kernel.mean()
    return kernel / math.sqrt((kernel**2).sum())


def filters_1999(n, orientations=4, phase=0, width=0.25, aspect=1):
    m = math.ceil(n * math.sqrt(2))
    half, sigma = m // 2, n * width
    points = list(itertools.product(range(-half, half + 1), repeat=2))
    blob = {(r, c): math.exp(-(r * r + (aspect * c) ** 2) / (2 * sigma**2)) for r, c in points}
    bar = {(r, c): (r * r / sigma**2 - 1) * blob[r, c] for r, c in points}
    edge = {(r, c): r * blob[r, c] for r, c in points}
    even = math.cos(math.radians(phase)) / math.hypot(*bar.values())
    odd = math.sin(math.radians(phase)) / math.hypot(*edge.values())

    def bilinear(old, y, x):
        rows, cols = (math.floor(y), math.floor(y) + 1), (math.floor(x), math.floor(x) + 1)
        return sum(
            (1 - abs(y - i)) * (1 - abs(x - j)) * old.get((i, j), 0) for i in rows for j in cols
        )

    def turn(old, degrees):
        cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
        return {(r, c): bilinear(old, r * cos + c * sin, c * cos - r * sin) for r, c in points}

    turns = [{point: even * bar[point] + odd * edge[point] for point in points}]
    for _ in range(4):
        turns.append(turn(turns[-1], 45))
    grids = [{(-r, -c): value for (r, c), value in turns[4].items()}]
    for index in range(1, orientations):
        whole, rest = divmod(180 * index / orientations, 45)
        grids.append(turn(turns[int(whole)], rest) if rest else turns[int(whole)])
    side = range(-(n // 2), n // 2 + 1)
    return np.array([unit(np.array([[grid[r, c] for c in side] for r in side])) for grid in grids])


def filters_2007(n, orientations=4, phase=0, width=0.8, aspect=0.3):
    wavelength = 2 * n / (4 - 0.025 * (n - 7))

    def gabor(r, c, t):
        if math.hypot(r, c) > n / 2:
            return 0.0
        u, v = c * math.cos(t) - r * math.sin(t), c * math.sin(t) + r * math.cos(t)
        envelope = math.exp(-(u * u + (aspect * v) ** 2) / (2 * (width * wavelength) ** 2))
        return envelope * math.cos(2 * math.pi * u / wavelength + math.radians(phase))

    side = range(-(n // 2), n // 2 + 1)
    angles = [math.radians(180 * index / orientations - 90) for index in range(orientations)]
    return np.array(
        [unit(np.array([[gabor(r, c, t) for c in side] for r in side])) for t in angles]
    )


def largest(values, axis):
    return values.max(axis=axis)


def softmax(sharpness):
    """At 0 it is the mean."""
    return lambda values, axis: np.average(values, axis, np.exp(sharpness * values))


def s1(image, filters, borders):
    image, n = np.asarray(image, np.float64), filters.shape[-1]
    windows = sliding_window_view(np.pad(image, n // 2), (n, n))
    norm = np.sqrt(np.einsum("ijrc,ijrc->ij", windows, windows))
    norm = np.maximum(norm, np.abs(image).max() / 256)
    maps = np.abs(np.tensordot(filters, windows, ([1, 2], [2, 3]))) / np.where(norm > 0, norm, 1)
    if borders == "inside":
        first, last = (n + 1) // 2, (n - 1) // 2
        maps[:, :first] = maps[:, -last:] = maps[:, :, :first] = maps[:, :, -last:] = 0
    return maps


def c1(image, borders, bands=BANDS_1999, filters=filters_1999, rule=largest):
    result = []
    for sizes, pool in bands:
        maps = np.array([s1(image, filters(n), borders) for n in sizes])
        tops, lefts = (range(0, side, math.ceil(pool / 2)) for side in np.shape(image))
        cells = [
            [rule(maps[..., i : i + pool, j : j + pool], (0, 2, 3)) for j in lefts] for i in tops
        ]
        result.append(np.transpose(cells, (2, 0, 1)))
    return result


def hardwired_s2(band):
    corners = band[:, 2:, 2:], band[:, 2:, :-2], band[:, :-2, 2:], band[:, :-2, :-2]
    return np.array(
        [
            np.exp(-sum((corner[f] - 1) ** 2 for corner, f in zip(corners, fs, strict=True)) / 2)
            for fs in itertools.product(range(len(band)), repeat=4)
        ]
    )


def hardwired_c2(bands, rule=largest):
    return rule(np.hstack([hardwired_s2(band).reshape(len(band) ** 4, -1) for band in bands]), 1)


def patch_distances(band, patch):
    k = patch.shape[-1]
    before = math.ceil(k / 2) - 1
    padded = np.pad(band, ((0, 0), (before, k - 1 - before), (before, k - 1 - before)))
    return ((sliding_window_view(padded, patch.shape)[0] - patch) ** 2).sum(axis=(2, 3, 4))


def least_patch_distances(bands, patches):
    every = itertools.chain(*patches)
    return np.array([min(patch_distances(band, patch).min() for band in bands) for patch in every])


def patch_c2(bands, patches, rule=largest):
    def c2(patch):
        squared = np.concatenate([patch_distances(band, patch).ravel() for band in bands])
        return rule(np.exp(-squared / (2 * (patch.shape[-1] / 4) ** 2)), 0)

    return np.array([c2(patch) for patch in itertools.chain(*patches)])


def tuned_units(centres, n_afferents, sigma, c2, baseline=None):
    responses = []
    for centre in np.asarray(centres, np.float64):
        activity = centre if baseline is None else abs(centre - baseline)
        own = np.argsort(-activity, kind="stable")[:n_afferents]
        responses.append(math.exp(-np.sum((c2 - centre)[own] ** 2) / (2 * sigma**2)))
    return np.array(responses)


def width(centres, identity, n_afferents, sigma):
    """What `sigma` stands for wherever the thesis's own does not apply."""
    distances = []
    for (centre, who), (view, other) in itertools.permutations(
        zip(centres, identity, strict=True), 2
    ):
        own = np.argsort(-abs(centre - centres.mean(axis=0)), kind="stable")[:n_afferents]
        distances += [np.linalg.norm((view - centre)[own])] * bool(who != other)
    return sigma / 0.1 * np.quantile(distances, 0.1) * math.sqrt(80 / n_afferents)


def auc(positives, negatives):
    return stats.mannwhitneyu(positives, negatives).statistic / (len(positives) * len(negatives))


def same_different(studied, tested, shown, is_studied):
    scores = []
    for target, stored in enumerate(studied):
        r = np.array([np.corrcoef(stored, views)[0, 1:] for views in tested])
        others = np.delete(r, target, axis=0)[:, shown & ~is_studied]
        scores.append(auc(r[target, shown & ~is_studied], others.ravel()))
    return np.array(scores)
