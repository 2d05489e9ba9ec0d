"""The one style of every figure, and a figure as SVG, PNG or PDF.

    with new_figure(6.5, 3) as figure:  # draw inside the block: artists read the style when made
        figure.subplots().plot(x, y, color=BLUE)
    svg = rendered(figure, "svg")

Nothing goes through pyplot, and matplotlib's settings are as before once a block ends. No text is
parsed as mathtext, so users' names can be passed as they are; `label` makes them short and visible.
"""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal

from matplotlib import style
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, NullFormatter

from jointrisk.errors import InputError
from jointrisk.text import printable

FigureFormat = Literal["svg", "png", "pdf"]

# Okabe and Ito's colours, which readers with colour blindness can tell apart.
BLUE, ORANGE, GREEN, RED, PURPLE, SKY = (
    "#0072b2",
    "#e69f00",
    "#009e73",
    "#d55e00",
    "#cc79a7",
    "#56b4e9",
)
INK, GREY, PALE = "#1a1a1a", "#6b6b6b", "#e8e8e8"
COLOURS = (BLUE, ORANGE, GREEN, RED, PURPLE, SKY)

_STYLE: dict[str, Any] = {
    "text.parse_math": False,
    "text.color": INK,
    "font.size": 9,
    "axes.titlesize": 9.5,
    "axes.titleweight": "bold",
    "axes.titlelocation": "left",
    "axes.edgecolor": GREY,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "axes.prop_cycle": f"cycler(color={list(COLOURS)})",
    "xtick.labelsize": 8,
    "ytick.labelsize": 8,
    "grid.color": PALE,
    "lines.linewidth": 1.6,
    "lines.markersize": 4,
    "legend.fontsize": 8,
    "legend.frameon": False,
    "figure.constrained_layout.use": True,
    "savefig.dpi": 150,
    "pdf.fonttype": 42,
    "svg.hashsalt": "jointrisk",
}
# Without a date, the same figure gives the same bytes.
_METADATA: dict[FigureFormat, dict[str, Any]] = {
    "svg": dict.fromkeys(["Date", "Creator", "Format", "Type"]),
    "png": {},
    "pdf": {"CreationDate": None},
}
_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


@contextmanager
def _styled() -> Iterator[None]:
    with style.context(["default", _STYLE]), warnings.catch_warnings():
        # A letter that the font lacks shows as a placeholder, which the reader sees anyway.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        yield


@contextmanager
def new_figure(width: float, height: float) -> Iterator[Figure]:
    """Yield an empty figure of this size in inches, to be drawn inside the block."""
    with _styled():
        yield Figure(figsize=(width, height))


def rendered(figure: Figure, format_: FigureFormat) -> bytes:
    """Return a file's contents. An SVG holds its letters as outlines, and needs no font."""
    stream = io.BytesIO()
    with _styled():
        figure.savefig(stream, format=format_, metadata=_METADATA[format_])
    return stream.getvalue()


def format_of(path: Path) -> FigureFormat:
    for format_ in _METADATA:
        if path.suffix.lower() == f".{format_}":
            return format_
    raise InputError(f"{path}: a figure's name should end in .svg, .png or .pdf")


def label(text: str, most: int = 40) -> str:
    """Return a user's name on one line of at most so many characters."""
    shown = printable(text)
    return shown if len(shown) <= most else f"{shown[: most - 1]}…"


def powers_of_ten(axis: Axis) -> None:
    """Label a logarithmic axis. Matplotlib's own labels are mathtext, which is turned off."""

    def power(value: float, _: int) -> str:
        digits, exponent = f"{value:.0e}".split("e")
        return f"{digits}×".removeprefix("1×") + "10" + str(int(exponent)).translate(_SUPERSCRIPTS)

    axis.set_major_formatter(FuncFormatter(power))
    axis.set_minor_formatter(NullFormatter())
