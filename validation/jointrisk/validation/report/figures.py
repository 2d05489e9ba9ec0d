"""The report's plots, each as an image that needs no file. All their points are in the record."""

from base64 import b64encode
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import LogLocator, NullLocator

from jointrisk.text import printable
from jointrisk.validation.audit.comparison import Comparison
from jointrisk.validation.audit.records import Audit
from jointrisk.validation.plotting import (
    BLUE,
    GREEN,
    GREY,
    INK,
    PURPLE,
    RED,
    SKY,
    new_figure,
    powers_of_ten,
    rendered,
)
from jointrisk.validation.report.accuracy import Measured
from jointrisk.validation.vectors.flags import DIFFICULTIES
from jointrisk.validation.vectors.questions import LAYERS

MOST_PATIENTS = 40
FLOOR, CEILING = 1e-18, 1e3
_WIDTH = 7.0
_MOST_VECTOR_POINTS = 3000
_MOST_HORIZONS_NAMED = 6
_LONGEST_ID = 14
_GOLDEN = 0.6180339887
_FAILED: dict[str, Any] = {"color": RED, "marker": "x", "s": 16, "linewidths": 0.9}
_ABOVE: dict[str, Any] = {"loc": "outside upper center", "ncols": 7, "columnspacing": 1.2}


def _as_uri(figure: Figure) -> str:
    return f"data:image/svg+xml;base64,{b64encode(rendered(figure, 'svg')).decode()}"


def _dots(axes: Axes, x: Any, y: Any, **style: Any) -> None:
    if len(x):
        usual: dict[str, Any] = {
            "s": 8,
            "linewidths": 0,
            "rasterized": len(x) > _MOST_VECTOR_POINTS,
        }
        axes.scatter(x, y, **(usual | style))


def _on_scale(values: Any, least: float = FLOOR, most: float = CEILING) -> Any:
    return np.nan_to_num(np.array(values, dtype=float), nan=most).clip(least, most)


def errors_by_layer(measured: Sequence[Measured], rtol: float) -> str:
    layers = [layer for layer in LAYERS if any(each.layer == layer for each in measured)]
    with new_figure(_WIDTH, 3.2) as figure:
        axes = figure.subplots()

        def draw(own: Sequence[Measured], **style: Any) -> None:
            middles = [layers.index(m.layer) + 0.27 * (m.grade - 1) for m in own]
            spread = 0.2 * (np.arange(len(own)) * _GOLDEN % 1 - 0.5)
            _dots(axes, middles + spread, _on_scale([m.error for m in own]), **style)

        for name, colour in zip(DIFFICULTIES, (SKY, GREEN, INK), strict=True):
            own = [m for m in measured if m.difficulty == name and not m.failed]
            draw(own, color=colour, label=name, alpha=0.75)
        draw([each for each in measured if each.failed], label="failed", **_FAILED)
        axes.axhline(rtol, color=GREY, linestyle="--", linewidth=1, label=f"limit, {rtol:g}")
        axes.set(yscale="log", ylabel="error, as a share of the scale")
        axes.set_xticks(range(len(layers)), [name.replace("_", "\n") for name in layers])
        powers_of_ten(axes.yaxis)
        figure.legend(**_ABOVE, markerscale=1.6)
    return _as_uri(figure)


def stated_against_real(by_engine: dict[str, list[Measured]]) -> str:
    with new_figure(_WIDTH, 3.1) as figure:
        for axes, (title, measured) in zip(figure.subplots(1, 2), by_engine.items(), strict=True):
            stated, real = (
                _on_scale([getattr(m, x) for m in measured]) for x in ("stated", "error")
            )
            failed = np.array([each.failed for each in measured], dtype=bool)
            ends = FLOOR / 2, 3 * max(stated.max(initial=FLOOR), real.max(initial=FLOOR))
            axes.plot(ends, ends, color=GREY, linestyle="--", linewidth=1)
            _dots(axes, stated[~failed], real[~failed], color=BLUE, alpha=0.5)
            _dots(axes, stated[failed], real[failed], **_FAILED)
            axes.set(xscale="log", yscale="log", xlim=ends, ylim=ends, title=title)
            axes.set(xlabel="stated error", ylabel="real error")
            for axis in (axes.xaxis, axes.yaxis):
                axis.set_major_locator(LogLocator(numticks=6))
                axis.set_minor_locator(NullLocator())
                powers_of_ten(axis)
    return _as_uri(figure)


def _by_horizon(figure: Figure, audit: Audit, rows: Any, panels: dict[Axes, Any]) -> None:
    """Draw each panel's (x, y), which are for these rows, in a colour and shape by horizon."""
    horizon = np.array([audit.rows[at].horizon for at in rows])
    distinct = np.unique(horizon)
    if len(distinct) > _MOST_HORIZONS_NAMED:
        for axes, (x, y) in panels.items():
            _dots(axes, x, y, c=horizon, cmap=colormaps["viridis"], s=14)
        figure.colorbar(axes.collections[-1], ax=list(panels), label="horizon", shrink=0.7)
        return
    handles = []
    for value, colour, marker in zip(
        distinct, (BLUE, GREEN, PURPLE, SKY, INK, GREY), "os^Dv<", strict=False
    ):
        for axes, (x, y) in panels.items():
            own = horizon == value
            _dots(axes, x[own], y[own], color=colour, marker=marker, s=18, alpha=0.85)
        name = f"horizon {value:g}"
        handles.append(Line2D([], [], color=colour, marker=marker, linestyle="", label=name))
    figure.legend(handles=handles, **_ABOVE)


def reported_against_right(audit: Audit, found: Comparison) -> str:
    right = np.array([row.expected.value for row in audit.rows])
    reported = found.risk.clip(-1e6, 1e6)
    with new_figure(_WIDTH, 3.1) as figure:
        left, beside = figure.subplots(1, 2)
        left.axline((right[0], right[0]), slope=1, color=GREY, linestyle="--", linewidth=1)
        beside.axhline(0, color=GREY, linestyle="--", linewidth=1)
        panels = {left: (right, reported), beside: (right, reported - right)}
        _by_horizon(figure, audit, range(len(right)), panels)
        left.set(xlabel="right risk", ylabel="reported risk")
        beside.set(xlabel="right risk", ylabel="reported minus right")
    return _as_uri(figure)


def _ending(id_: str) -> str:
    """Long ids tend to begin alike."""
    shown = printable(id_)
    return shown if len(shown) <= _LONGEST_ID else f"…{shown[1 - _LONGEST_ID :]}"


def errors_by_patient(audit: Audit, found: Comparison) -> str:
    """Show the patients whose worst row uses most of its allowance, worst first."""
    share = _on_scale(found.severity, 1e-6, 1e9)
    worst = np.zeros(found.patient.max() + 1)
    np.maximum.at(worst, found.patient, share)
    chosen = np.argsort(-worst, kind="stable")[:MOST_PATIENTS].tolist()
    rows = np.flatnonzero(np.isin(found.patient, chosen))
    place = np.array([chosen.index(each) for each in found.patient[rows]])
    names = {found.patient[at]: _ending(audit.rows[at].id) for at in rows}
    differences = np.array([audit.rows[at].risk - audit.rows[at].expected.value for at in rows])
    with new_figure(_WIDTH, 4.4) as figure:
        upper, lower = figure.subplots(2, sharex=True)
        upper.axhline(0, color=GREY, linestyle="--", linewidth=1)
        lower.axhline(1, color=RED, linewidth=1)
        panels = {upper: (place, differences.clip(-1e6, 1e6)), lower: (place, share[rows])}
        _by_horizon(figure, audit, rows, panels)
        upper.set(ylabel="reported minus right")
        lower.set(yscale="log", ylabel="error / allowance", xlabel="patient")
        lower.set_ylim(min(share[rows].min(), 0.1) / 3, max(share[rows].max(), 2) * 5)
        powers_of_ten(lower.yaxis)
        crowded = len(chosen) * max(map(len, names.values())) > 70
        lower.set_xticks(
            range(len(chosen)), [names[each] for each in chosen], rotation=90 * crowded
        )
        for axes in panels:
            axes.grid(axis="x")
    return _as_uri(figure)
