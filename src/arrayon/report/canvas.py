"""Matplotlib figures that need no pyplot, and in which a label is never read as mathematics."""

from io import BytesIO
from typing import Any

from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine

from arrayon.report.style import INK

PLAIN: dict[str, Any] = {"parse_math": False, "usetex": False, "color": INK}
"""For every text that holds a user's words."""


class NotebookFigure(Figure):
    """A figure that a notebook shows even though pyplot's inline backend has never been started."""

    def __init__(self, width: float, height: float) -> None:
        layout = ConstrainedLayoutEngine(h_pad=0.08, w_pad=0.08, compress=True)
        super().__init__(figsize=(width, height), dpi=130, layout=layout)

    def _repr_png_(self) -> bytes:
        picture = BytesIO()
        self.savefig(picture, format="png")
        return picture.getvalue()
