"""Per-identity scores with known means, for testing the rules without rendering anything."""

import numpy as np
import xarray as xr

from cortex.stats.intervals import identity_counts, resample

PRECISE, NOISY = 0.01, 3.0
IDENTITIES = 20


def simulate(means, spread, **coords):
    """Resampled means of identities that scatter by `spread` about exactly these `means`."""
    rng = np.random.default_rng(0)
    scatter = rng.normal(0, spread, (*np.shape(means), IDENTITIES))
    scores = np.asarray(means)[..., None] + scatter - scatter.mean(axis=-1, keepdims=True)
    counts = xr.DataArray(identity_counts(rng, IDENTITIES), dims=("resample", "identity"))
    return resample(xr.DataArray(scores, coords, (*coords, "identity")), counts)


def by_part(checks):
    return {check.name: check for check in checks if check.part}


def assert_three_verdicts(judge, with_effect, without, parts):
    """`judge(means, spread)` gives checks. These `parts` hold, fail, and drown in noise."""
    cases = [
        (with_effect, PRECISE, "reproduced"),
        (without, PRECISE, "not_reproduced"),
        (with_effect, NOISY, "inconclusive"),
    ]
    for means, spread, verdict in cases:
        found = by_part(judge(means, spread))
        assert {part: found[part].verdict for part in parts} == dict.fromkeys(parts, verdict)
    assert all("spans both" in found[part].reason for part in parts)
