"""The report page, the style of every figure, and pictures of the model itself."""

from cortex.report.layers import draw_layers
from cortex.report.page import write_report
from cortex.report.style import Plate
from cortex.store.explanation import Explanation, TrialPicture

__all__ = ["Explanation", "Plate", "TrialPicture", "draw_layers", "write_report"]
