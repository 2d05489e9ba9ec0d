"""An explanation as text for a terminal."""

from collections.abc import Iterator
from math import floor, isfinite, log10

import numpy as np

from jointrisk.tables.cells import spelt
from jointrisk.validation.explanation.records import Convergence, Explanation, Risk, Trajectory
from jointrisk.validation.terminal import columns, sections, wrapped

_MOST_VISITS = 12
_LINKS = {"gaussian": "", "bernoulli": ", on the logit scale", "poisson": ", on the log scale"}


def as_text(found: Explanation) -> str:
    unit = f" (time unit: {found.time_unit})" * bool(found.time_unit)
    parts = [
        wrapped(f"Patient {found.id} at landmark {spelt(found.landmark)}{unit}"),
        _risks(found),
        _findings(found),
        *(_marker(found, each) for each in found.trajectories),
        *(_convergence(found, each) for each in found.convergence),
    ]
    return sections(parts)


def _short(number: float, digits: int = 4) -> str:
    return f"{number + 0.0:.{digits}g}" if isfinite(number) else "n/a"


def _within(number: float, error: float, most: int) -> str:
    """Print only the digits that the error leaves."""
    if not number or not isfinite(number):
        return _short(number)
    if 0 < error < np.inf:
        most = min(most, max(1, floor(log10(abs(number)) - log10(error))))
    return f"{number:#.{most}g}".replace(".e", "e").removesuffix(".")


def _error(number: float) -> str:
    return f"{number:+.1e}" if isfinite(number) and number else _short(number)


def _risks(found: Explanation) -> Iterator[str]:
    def row(each: Risk) -> tuple[str, ...]:
        # The plug-in risks are as accurate as the moments of b.
        plug_in = (_within(x, x * found.rtol, 4) for x in (each.plug_in_mean, each.plug_in_mode))
        return (
            each.event,
            spelt(each.horizon),
            _within(each.risk, each.error, 12),
            *plug_in,
            _within(each.not_reweighted, each.not_reweighted_error, 4),
        )

    survival = _short(found.survival_to_landmark, 3)
    yield f"RISK (rank {found.rank}, rtol {found.rtol:g})"
    heads = "event", "horizon", "risk", "plug-in at mean", "plug-in at mode", "not reweighted"
    yield from columns([heads, *map(row, found.risks)])
    yield from wrapped(
        "Only the column risk is the dynamic prediction. A plug-in takes one value of the random "
        "effects as known. Not reweighted ignores what survival to the landmark says about them; "
        f"given the measurements, that survival had probability {survival}."
    )
    for shortfall in found.shortfalls:
        yield from wrapped(f"NOT ACCURATE: {shortfall}", "", "  ")


def _findings(found: Explanation) -> Iterator[str]:
    yield "FINDINGS"
    for each in found.findings:
        yield from wrapped(f"{each.name}: {each.message}", "- ", "  ")
    if not found.findings:
        yield "None of the rules applies. They do not test whether the model fits."


def _marker(found: Explanation, own: Trajectory) -> Iterator[str]:
    yield from wrapped(f"MARKER {own.marker}: the trajectory given survival{_LINKS[own.family]}")
    visits = [(t, _short(y), "") for t, y in zip(own.visit_time, own.visit_value, strict=True)]
    marks = {
        found.landmark + each.horizon: f"horizon {spelt(each.horizon)}" for each in found.risks
    }
    later = [(t, "", mark) for t, mark in sorted((marks | {found.landmark: "landmark"}).items())]
    rows = [("time", "measured", "fitted", "SD", "")]
    for time, measured, mark in (*visits[-_MOST_VISITS:], *later):
        at = own.time.index(time)
        notes = ", ".join(filter(None, (mark, "extrapolated" * own.extrapolated[at])))
        rows.append((_short(time), measured, _short(own.mean[at]), _short(own.sd[at], 3), notes))
    yield from columns(rows)
    if len(visits) > _MOST_VISITS:
        yield f"These are the last {_MOST_VISITS} of {len(visits):,} measurements."
    yield ""
    update = own.update
    if not update.population_sd:
        yield f"The slope at the landmark is {_short(update.after.mean)}; it has no random part."
        return
    if update.quantity == "value":
        yield "The slope at the landmark has no random part."
    stages = {"given the measurements": update.before, "and given survival": update.after}
    yield from columns(
        [
            (f"{update.quantity} at the landmark", "mean", "SD", "2.5%", "median", "97.5%"),
            ("in the population", "", _short(update.population_sd), "", "", ""),
            *(
                (stage, _short(d.mean), _short(d.sd), *(_short(x, 3) for x in d.quantiles))
                for stage, d in stages.items()
            ),
        ]
    )


def _convergence(found: Explanation, own: Convergence) -> Iterator[str]:
    yield from wrapped(
        f"NUMERICAL ERROR of midpoint and Gauss-Hermite rules: {own.event}, "
        f"horizon {spelt(own.horizon)}"
    )
    heads = "time nodes", "effect nodes", "risk", "error from time", "error from effects"
    rows = (
        (
            f"{each.time_nodes:,}",
            f"{each.effect_nodes:,}",
            _short(each.risk, 8),
            _error(each.time_error),
            _error(each.effect_error),
        )
        for each in own.refinements
    )
    yield from columns([heads, *rows])
    right = next(r for r in found.risks if (r.event, r.horizon) == (own.event, own.horizon))
    yield f"Errors are against the risk above, whose own is estimated at {right.error:.1e}."
