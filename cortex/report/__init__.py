"""Turns a results dataset into figures and a page. It never sees the study."""

from cortex.report.page import write_report
from cortex.report.style import Plate

__all__ = ["Plate", "write_report"]
