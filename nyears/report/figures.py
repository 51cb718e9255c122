"""What every plot shares: its look, how names are written on it, and how it is saved."""

import warnings
from collections.abc import Iterable
from io import BytesIO
from pathlib import Path

from matplotlib import dates, rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from nyears.common.atomic import atomic_path, check_output
from nyears.common.errors import NYearsError
from nyears.common.progress import note
from nyears.forecast.display import printable
from nyears.images.plot import FAINT, INK, RULE

BLUE, ORANGE, GREEN = "#2563c9", "#e8710a", "#12917a"
FORMATS = (".png", ".svg", ".pdf")

styled = rc_context(
    {
        "font.size": 9,
        "text.color": INK,
        "text.usetex": False,
        "text.parse_math": True,
        "axes.edgecolor": RULE,
        "axes.labelcolor": FAINT,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.titlesize": 10,
        "axes.titleweight": "bold",
        "axes.titlelocation": "left",
        "axes.axisbelow": True,
        "grid.color": "#eef0f4",
        "legend.frameon": False,
        "xtick.color": RULE,
        "ytick.color": RULE,
        "xtick.labelcolor": FAINT,
        "ytick.labelcolor": FAINT,
    }
)


class Picture(Figure):
    """A figure that a notebook shows without pyplot, which would keep it alive."""

    def _repr_png_(self) -> bytes:
        return encoded(self, "png")


def label(text: str, width: int = 200) -> str:
    """Users' text as matplotlib will write it letter for letter, cut to `width`."""
    text = printable(text)
    return (text if len(text) <= width else f"{text[: width - 1]}…").replace("$", r"\$")


def date_axis(axes: Axes, ticks: int = 7) -> None:
    locator = dates.AutoDateLocator(minticks=2, maxticks=ticks)
    axes.xaxis.set(major_locator=locator, major_formatter=dates.ConciseDateFormatter(locator))


def encoded(figure: Figure, kind: str, dpi: float | None = None) -> bytes:
    """The same figure gives the same PNG or SVG."""
    buffer = BytesIO()
    with rc_context({"svg.hashsalt": "nyears"}), warnings.catch_warnings(record=True) as caught:
        warnings.filterwarnings("always", "Glyph")
        figure.savefig(buffer, format=kind, dpi=dpi, metadata={"Date": None} if kind == "svg" else None)
    if any("Glyph" in str(warning.message) for warning in caught):
        note("Note: matplotlib's font lacks some of these letters; set font.family in a matplotlibrc file")
    return buffer.getvalue()


def check_picture(path: str | Path, inputs: Iterable[object] = ()) -> None:
    if Path(path).suffix.lower() not in FORMATS:
        raise NYearsError(f"{path}: a picture's name ends in {', '.join(FORMATS[:-1])} or {FORMATS[-1]}")
    check_output(path, inputs)


def save_figure(figure: Figure, path: str | Path, dpi: float = 130) -> None:
    """Write a PNG, SVG or PDF, whole or not at all."""
    check_picture(path)
    with atomic_path(path) as temporary:
        temporary.write_bytes(encoded(figure, Path(path).suffix.lower()[1:], dpi))
