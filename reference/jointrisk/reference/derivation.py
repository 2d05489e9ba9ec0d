"""Every layer of a model as a SymPy expression."""

from collections.abc import Sequence
from typing import Literal, TypeVar

from sympy import (
    Add,
    Dummy,
    Expr,
    Function,
    ImmutableMatrix,
    Integral,
    MatrixExpr,
    S,
    latex,
    sympify,
)

from jointrisk.cohort import Given
from jointrisk.errors import InputError, suggestion
from jointrisk.model import Model, Stratum
from jointrisk.reference import formulas
from jointrisk.reference.bases import basis_columns
from jointrisk.reference.hazard import Hazard, HazardPiece
from jointrisk.reference.markers import Trajectory
from jointrisk.reference.notation import HORIZON, LANDMARK, TIME, Notation, exact

Item = TypeVar("Item")
Points = Sequence[Sequence[Expr]]
"""Values of b, as numbers or as expressions."""


class Derivation:
    """A model's expressions in t, the effects b_i and the covariate columns w_j.

    A marker or an event may go unnamed where there is only one. Knots and lags are always
    numbers. `notation` holds the symbols, with their meanings and values.
    """

    def __init__(self, model: Model, symbolic: bool) -> None:
        self.model = model
        self.notation = notation = Notation(model, symbolic)
        self.bases = {name: basis_columns(name, b, notation) for name, b in model.bases.items()}
        self.markers = {m.name: Trajectory(model, m, self.bases, notation) for m in model.markers}
        self.events = {e.name: Hazard(model, e, self.markers, notation) for e in model.events}
        self.noise = {
            m.name: notation.parameter("sigma", f"{m.name}: noise SD", m.sigma, positive=True)
            for m in model.markers
            if m.sigma is not None
        }
        size = range(model.effect_count)
        entries = {
            (i, j): notation.parameter("d", f"covariance of b_{i + 1} and b_{j + 1}", row[j])
            for i, row in enumerate(model.random_covariance)
            for j in range(i + 1)
        }
        self.prior = ImmutableMatrix([[entries[max(i, j), min(i, j)] for j in size] for i in size])

    def basis(self, name: str | None = None) -> list[Expr]:
        return [column.expression() for column in _named(self.bases, name, "basis")]

    def trajectory(self, marker: str | None = None) -> Expr:
        return _named(self.markers, marker, "marker").value.expression()

    def slope(self, marker: str | None = None) -> Expr:
        return _named(self.markers, marker, "marker").slope.expression()

    def integral(self, marker: str | None = None) -> Expr:
        """Return the integral of the trajectory from 0 to t."""
        return _named(self.markers, marker, "marker").integral.expression()

    def pieces(
        self, event: str | None = None, stratum: Stratum | None = None
    ) -> tuple[HazardPiece, ...]:
        """Return the hazard between its breaks; each piece says whether it `has_closed_form`.

        With strata, `stratum` gives a level for each covariate on which a baseline depends.
        """
        levels = stratum or {}
        for name in self.model.stratifiers:
            if levels.get(name) not in (valid := self.model.levels(name)):
                hint = suggestion(str(levels.get(name, "")), valid)
                raise InputError(f"stratum: needs a level of {name!r}; {hint}")
        return _named(self.events, event, "event").pieces(levels)

    def baseline_hazard(self, event: str | None = None) -> Expr:
        return _named(self.events, event, "event").baseline_hazard()

    def hazard(self, event: str | None = None) -> Expr:
        return _named(self.events, event, "event").hazard()

    def hazard_ratio(self, event: str | None = None) -> Expr:
        """Return h(t | b) / h(t | v)."""
        return _named(self.events, event, "event").hazard_ratio()

    def cumulative_hazard(
        self, start: Expr = S.Zero, end: Expr = TIME, event: str | None = None
    ) -> Expr:
        return _named(self.events, event, "event").cumulative_hazard(_given(start), _given(end))

    def survival(self, end: Expr = TIME) -> Expr:
        """Return the survival from all events."""
        return formulas.survival(self._of_all(S.Zero, end))

    def log_likelihood(self, marker: str, time: Expr, value: Expr) -> Expr:
        """Return that of one measurement, as a function of b and but for a constant."""
        predictor, measured = self.trajectory(marker).subs(TIME, _given(time)), _given(value)
        if marker in self.noise:
            return -(((measured - predictor) / self.noise[marker]) ** 2) / 2
        return measured * predictor - formulas.cumulant(self.model.marker(marker).family, predictor)

    def posterior(self, visits: Sequence[tuple[str, Expr, Expr]]) -> tuple[MatrixExpr, MatrixExpr]:
        """Return the mean and covariance of b given (marker, time, value) measurements."""
        size = self.model.effect_count
        design, residuals = [], []
        for name, time, value in visits:
            marker, noise = self.markers[name], _named(self.noise, name, "Gaussian marker")
            columns = {i: column.expression() for i, column in marker.random.items()}
            at = {TIME: _given(time)}
            design += [columns.get(i, S.Zero).subs(at) / noise for i in range(size)]
            residuals.append((_given(value) - marker.fixed.expression().subs(at)) / noise)
        mean, covariance = formulas.gaussian_posterior(
            self.prior,
            ImmutableMatrix(len(visits), size, design),
            ImmutableMatrix(len(visits), 1, residuals),
        )
        return mean.as_explicit(), covariance.as_explicit()

    def updated_weights(
        self, points: Points, weights: Sequence[Expr], landmark: Expr = LANDMARK
    ) -> list[Expr]:
        """Return the points' normalised weights given survival to the landmark."""
        before = self._at(points, self._of_all(S.Zero, landmark))
        return formulas.updated_weights([_given(weight) for weight in weights], before)

    def conditional_risk(
        self, landmark: Expr = LANDMARK, horizon: Expr = HORIZON, event: str | None = None
    ) -> Expr:
        """Return the risk at a known b."""
        own, start = _named(self.events, event, "event"), _given(landmark)
        if len(self.events) == 1:
            return formulas.conditional_risk(self._within(landmark, horizon))
        time = Dummy("v", positive=True)
        so_far, end = self._of_all(start, time), start + _given(horizon)
        return formulas.incidence(own.hazard().xreplace({TIME: time}), so_far, time, start, end)

    def risk(
        self,
        points: Points,
        weights: Sequence[Expr],
        given: Given,
        landmark: Expr = LANDMARK,
        horizon: Expr = HORIZON,
        form: Literal["average", "ratio"] = "average",
        event: str | None = None,
    ) -> Expr:
        """Return the risk over weighted points: reweighted then averaged, or as a ratio."""
        masses = [_given(weight) for weight in weights]
        survived = _named({"history": landmark, "survival": S.Zero}, given, "`given`")
        before = self._at(points, self._of_all(S.Zero, survived))
        if _named({"average": False, "ratio": True}, form, "form"):
            if len(self.events) > 1:
                raise InputError("the ratio form is for one event; use form='average'")
            within = self._at(points, self._within(landmark, horizon))
            return formulas.ratio_risk(masses, before, within)
        risks = self._at(points, self.conditional_risk(landmark, horizon, event))
        return formulas.average(formulas.updated_weights(masses, before), risks)

    def posterior_risk(
        self, landmark: Expr = LANDMARK, horizon: Expr = HORIZON, event: str | None = None
    ) -> Expr:
        """Return the risk as a ratio of integrals over p(b), the density given the history."""
        effects, risk = self.notation.effects, self.conditional_risk(landmark, horizon, event)
        if not effects:
            return risk
        weight = formulas.surviving_weight(Function("p")(*effects), self._of_all(S.Zero, landmark))
        everywhere = [(effect, S.NegativeInfinity, S.Infinity) for effect in effects]
        return Integral(weight * risk, *everywhere) / Integral(weight, *everywhere)

    @staticmethod
    def latex(expression: Expr) -> str:
        return str(latex(expression))

    def _within(self, landmark: Expr, horizon: Expr) -> Expr:
        return self._of_all(landmark, _given(landmark) + _given(horizon))

    def _of_all(self, start: Expr, end: Expr) -> Expr:
        return Add(*(self.cumulative_hazard(start, end, event) for event in self.events))

    def _at(self, points: Points, expression: Expr) -> list[Expr]:
        effects = self.notation.effects
        return [
            expression.xreplace(dict(zip(effects, map(_given, point), strict=True)))
            for point in points
        ]


def derive(model: Model, symbolic: bool = False) -> Derivation:
    """Derive a model's expressions, with its exact numbers or with symbols for its parameters."""
    return Derivation(model, symbolic)


def _given(value: Expr | float) -> Expr:
    return exact(value) if isinstance(value, float) else sympify(value, strict=True)


def _named(parts: dict[str, Item], name: str | None, kind: str) -> Item:
    if name is None and len(parts) == 1:
        return next(iter(parts.values()))
    if name not in parts:
        problem = f"name the {kind}" if name is None else f"unknown {kind} {name!r}"
        raise InputError(f"{problem}; {suggestion(name or '', parts)}")
    return parts[name]
