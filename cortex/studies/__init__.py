"""One file per experiment: checked settings in, an xarray dataset out."""

from cortex.studies.study import Study

__all__ = ["Study"]
