"""A figure that redraws one of the thesis."""

from matplotlib.figure import Figure

from cortex.report.style import Plate


def numbered(number: str, figure: Figure, caption: str) -> Plate:
    """A plate that is named after the figure of the thesis, and whose caption cites it."""
    name = f"figure_{number.replace('.', '_')}"
    return Plate(name, figure, f"{caption} Compare Figure {number} of Rosen (2003).")
