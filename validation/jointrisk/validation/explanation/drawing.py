"""An explanation as one figure: a row for each marker, then the risks and the numerical error."""

from collections.abc import Callable
from math import ceil
from textwrap import wrap

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from scipy.special import expit

from jointrisk.cohort import Floats
from jointrisk.tables.cells import spelt
from jointrisk.text import printable
from jointrisk.validation.explanation.records import Explanation, RiskCurve, Trajectory
from jointrisk.validation.plotting import (
    BLUE,
    GREEN,
    GREY,
    INK,
    ORANGE,
    PALE,
    PURPLE,
    RED,
    label,
    new_figure,
    powers_of_ten,
)

_WIDTH, _ROW, _TITLE, _LINE = 8.4, 2.75, 0.35, 0.16
_NOTE_WIDTH = 135
_NAME = 22
_BAND_SDS = 2
_SCALES: dict[str, tuple[Callable[[Floats], Floats], str]] = {
    "gaussian": (np.asarray, "value"),
    "bernoulli": (expit, "probability"),
    "poisson": (np.exp, "expected count"),
}
_LINKS = {"gaussian": "", "bernoulli": "logit ", "poisson": "log "}


def drawn(found: Explanation) -> Figure:
    count = 2 * len(found.trajectories) + len(found.curves) + 1
    rows, notes = ceil(count / 2), _notes(found)
    below = _LINE * (len(notes) + 0.5) * bool(notes)
    height = _TITLE + rows * _ROW + below
    with new_figure(_WIDTH, height) as figure, np.errstate(over="ignore"):
        above_notes = 0, below / height, 1, 1 - below / height
        figure.set_layout_engine("constrained", rect=above_notes, hspace=0.07, wspace=0.04)
        title = f"Patient {label(found.id)} at landmark {spelt(found.landmark)}"
        figure.suptitle(title, x=0.01, ha="left", fontweight="bold")
        panels = (figure.add_subplot(rows, 2, at + 1) for at in range(count))
        for trajectory in found.trajectories:
            _trajectory(next(panels), found, trajectory)
            _update(next(panels), found, trajectory)
        for curve in found.curves:
            _risk(next(panels), found, curve)
        _convergence(figure.add_subplot(rows, 2, (count, 2 * rows)), found)
        figure.text(0.01, below / height, "\n".join(notes), va="top", size=8, linespacing=1.35)
    return figure


def _notes(found: Explanation) -> list[str]:
    notes = [each.message for each in found.findings]
    notes += [f"Not accurate: {shortfall}" for shortfall in found.shortfalls]
    return [
        line
        for note in notes
        for line in wrap(printable(note), _NOTE_WIDTH, initial_indent="• ", subsequent_indent="   ")
    ]


def _with_unit(found: Explanation, text: str) -> str:
    return text + f" ({label(found.time_unit, 16)})" * bool(found.time_unit)


def _legend(axes: Axes, columns: int) -> None:
    """Above the panel, where it can hide nothing."""
    axes.legend(
        loc="lower left",
        bbox_to_anchor=(0, 1.015),
        ncols=columns,
        borderaxespad=0,
        borderpad=0.1,
        columnspacing=1,
        handlelength=1.7,
        handletextpad=0.4,
    )


def _title(axes: Axes, text: str) -> None:
    axes.set_title(text, pad=17)
    # A shared power of ten would be printed where the legend is.
    axes.yaxis.set_major_formatter("{x:g}")


def _say(axes: Axes, text: str) -> None:
    axes.text(0.5, 0.5, text, ha="center", va="center", color=GREY, transform=axes.transAxes)
    axes.set_axis_off()


def _trajectory(axes: Axes, found: Explanation, own: Trajectory) -> None:
    _title(axes, f"Trajectory of {label(own.marker, _NAME)}")
    natural, scale = _SCALES[own.family]
    time, mean, sd = map(np.array, (own.time, own.mean, own.sd))
    low, middle, high = (natural(mean + side * _BAND_SDS * sd) for side in (-1, 0, 1))
    outside = np.array(own.extrapolated)
    # The two parts share their ends, so that the curve has no gap.
    beyond = outside | np.append(outside[1:], False) | np.append(False, outside[:-1])
    if own.visit_time:
        size = 4 if len(own.visit_time) < 40 else 2
        axes.plot(own.visit_time, own.visit_value, "o", c=INK, ms=size, label="measured", zorder=3)
    for part, line, shade, name in (
        (~outside, "-", 0.25, f"fitted ± {_BAND_SDS} SD"),
        (beyond, "--", 0.1, "extrapolated" + f" ± {_BAND_SDS} SD" * int((~outside).sum() < 2)),
    ):
        if part.sum() > 1:
            axes.plot(time, np.where(part, middle, np.nan), line, c=BLUE, label=name)
            axes.fill_between(time, low, high, where=part, color=BLUE, alpha=shade, lw=0)
    axes.margins(y=0.12)
    axes.axvline(found.landmark, c=GREY, lw=0.8, ls=":")
    early = found.landmark < 0.75 * time[-1]
    axes.annotate(
        "landmark",
        (found.landmark, 1),
        (3 if early else -3, -2),
        xycoords=("data", "axes fraction"),
        textcoords="offset points",
        ha="left" if early else "right",
        va="top",
        size=8,
        color=GREY,
    )
    if own.family == "poisson" and np.isfinite(high).all():
        # The band grows exponentially, and would flatten the measurements.
        top = min(high.max(), 3 * max(middle.max(), *own.visit_value, 1))
        top = 1.05 * max(top, *own.visit_value, 1)
        axes.set_ylim(-0.04 * top, top)
    axes.set(xlabel=_with_unit(found, "time"), ylabel=scale)
    _legend(axes, 3)


def _update(axes: Axes, found: Explanation, own: Trajectory) -> None:
    update = own.update
    _title(axes, f"{update.quantity.title()} of {label(own.marker, _NAME)} at the landmark")
    if not update.before.at or not update.after.at:
        known = f"The slope is {update.after.mean:.4g}.\nIt has no random part."
        _say(axes, "Not computed." if update.population_sd else known)
        return
    stages = (
        (update.before, ORANGE, "--", "given the measurements"),
        (update.after, BLUE, "-", "and given survival"),
    )
    for stage, colour, line, name in stages:
        axes.plot(stage.at, stage.density, line, c=colour, label=name, zorder=2 + (line == "--"))
    axes.fill_between(update.after.at, update.after.density, color=BLUE, alpha=0.1, lw=0)
    ends = [each.mean + side * 3.8 * each.sd for each, *_ in stages for side in (-1, 1)]
    name = update.quantity + f" on the {_LINKS[own.family]}scale" * (own.family != "gaussian")
    if update.quantity == "slope" and found.time_unit:
        name += f" (per {label(found.time_unit, 16)})"
    if update.quantity == "value":
        name += " (the slope is not random)"
    axes.set(xlim=(min(ends), max(ends)), ylim=(0, None), xlabel=name, ylabel="density")
    axes.xaxis.set_major_locator(MaxNLocator(8, steps=[1, 2, 5, 10]))
    _legend(axes, 2)


def _risk(axes: Axes, found: Explanation, own: RiskCurve) -> None:
    _title(axes, f"Risk of {label(own.event, _NAME)}")
    axes.plot(own.horizon, own.risk, c=BLUE, lw=2, label="prediction")
    axes.plot(own.horizon, own.plug_in_mean, ":", c=RED, label="plug-in")
    axes.plot(own.horizon, own.not_reweighted, "--", c=ORANGE, label="not reweighted")
    asked = [each for each in found.risks if each.event == own.event]
    size = 4 if len(asked) < 20 else 2
    axes.plot([each.horizon for each in asked], [each.risk for each in asked], "o", c=BLUE, ms=size)
    axes.set(xlabel=_with_unit(found, "time after the landmark"), ylabel="risk", ylim=(0, None))
    _legend(axes, 3)


def _convergence(axes: Axes, found: Explanation) -> None:
    if not found.convergence:
        _title(axes, "Numerical error")
        _say(axes, "Not computed.")
        return
    first = found.convergence[0]
    _title(axes, f"Error of simple rules at horizon {first.horizon:.4g}")
    errors = np.abs(
        [[(r.time_error, r.effect_error) for r in each.refinements] for each in found.convergence]
    ).max(axis=0)
    own = max(1e-300, *(each.error for each in found.risks if each.horizon == first.horizon))
    # An error below the engine's own is not resolved, and 0 has no place on this scale.
    floor = max(own / 30, min(own / 3, errors.min()))
    levels = range(len(first.refinements))
    for column, colour, mark, name in ((0, GREEN, "s-", "time"), (1, PURPLE, "o-", "effects")):
        axes.semilogy(levels, errors[:, column].clip(floor), mark, c=colour, label=f"from {name}")
    axes.axhspan(floor / 3, own, color=PALE, lw=0, zorder=0, label="the engine's own")
    axes.set_xticks(levels, [f"{r.time_nodes}\n{r.effect_nodes}" for r in first.refinements])
    axes.set_xlabel("nodes in time (above) and in the random effects")
    axes.set_ylabel("largest error of any event" if found.convergence[1:] else "absolute error")
    axes.set_ylim(floor / 3, None)
    powers_of_ten(axes.yaxis)
    _legend(axes, 3)
