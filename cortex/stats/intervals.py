"""Bootstrap intervals that resample identities, never trials.

Statistics carry a `resample` dimension. Entry 0 is the data as observed and the rest are bootstrap
replicates, so anything computed from them has an interval too.
"""

import numpy as np
import xarray as xr
from jaxtyping import Float, Int

RESAMPLES = 1000


def identity_counts(rng: np.random.Generator, n: int) -> Float[np.ndarray, "resample identity"]:
    """How often each identity occurs in each resample."""
    return np.vstack([np.ones(n), rng.multinomial(n, np.full(n, 1 / n), RESAMPLES)])


def pair_counts(
    counts: Float[np.ndarray, "resample identity"], partners: Int[np.ndarray, "target partner"]
) -> xr.DataArray:
    """How often each pair occurs in each resample. The targets are the first identities."""
    weights = counts[:, : len(partners), None] * counts[:, partners]
    return xr.DataArray(weights, dims=("resample", "target", "partner"))


def resample(values: xr.DataArray, counts: xr.DataArray) -> xr.DataArray:
    """The mean of `values` in each resample, over every other dimension of `counts`."""
    over = [dim for dim in counts.dims if dim != "resample"]
    total = counts.sum(over)
    # A resample of one identity alone has no pairs.
    weights = (counts / total).isel(resample=(total > 0).to_numpy())
    return xr.dot(values, weights, dim=over, optimize=True)


def summarise(samples: xr.DataArray, name: str, prefix: str | None = None) -> xr.Dataset:
    """The observed value as `name`, and its 95% interval as `<prefix>_low` and `_high`."""
    replicates = samples.isel(resample=slice(1, None))
    low, high = (replicates.reduce(np.quantile, "resample", q=q) for q in (0.025, 0.975))
    prefix = prefix or name
    observed = samples.isel(resample=0).copy()  # a view would keep every replicate in memory
    return xr.Dataset({name: observed, f"{prefix}_low": low, f"{prefix}_high": high})
