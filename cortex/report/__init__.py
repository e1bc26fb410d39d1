"""Figures and the HTML page, from datasets alone."""

from cortex.report.page import write_report
from cortex.report.style import Plate

__all__ = ["Plate", "write_report"]
