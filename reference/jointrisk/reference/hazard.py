"""An event's hazard, piece by piece, and its integral."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property

from sympy import Add, And, Dummy, Expr, Integral, Max, Min, Piecewise, Rational, S, exp, log

from jointrisk.model import Event, Model, Stratum, plain_baselines
from jointrisk.model.strata import selected
from jointrisk.reference.baselines import BaselineForm, baseline_form
from jointrisk.reference.closed_forms import closed_integral
from jointrisk.reference.curves import ONE, Curve, piecewise
from jointrisk.reference.log_time import LOG_TIME
from jointrisk.reference.markers import Trajectory
from jointrisk.reference.notation import TIME, Notation, exact


@dataclass(frozen=True, eq=False)
class HazardPiece:
    """From start up to end, h(t | b) = rate shape t^(shape - 1) exp(exponent).

    The exponent is affine in b, and a polynomial in t plus multiples of 1 / (t - lag), plus
    the `bend`.
    """

    start: Rational
    end: Expr
    _baseline: BaselineForm
    _exponent: Curve
    _notation: Notation

    @property
    def rate(self) -> Expr:
        return self._baseline.factor(self.start).rate

    @property
    def shape(self) -> Expr:
        return self._baseline.factor(self.start).shape

    @property
    def bend(self) -> Expr:
        """The part of the exponent that is a polynomial in `LOG_TIME`; not in `coefficients`."""
        return self._baseline.factor(self.start).bend

    @cached_property
    def exponent(self) -> Expr:
        return self._exponent.piece(self.start) + self._bend_in_time

    @cached_property
    def baseline_hazard(self) -> Expr:
        exponent = self._baseline.exponent.piece(self.start) + self._bend_in_time
        return self._times_power(exp(exponent, evaluate=self.bend == 0))

    @cached_property
    def hazard(self) -> Expr:
        return self._times_power(exp(self.exponent, evaluate=False))

    @cached_property
    def hazard_ratio(self) -> Expr:
        """h(t | b) / h(t | v)."""
        pairs = zip(self._notation.effects, self._notation.versus, strict=True)
        exponent = self._exponent.piece(self.start)
        return exp(Add(*(exponent.diff(b) * (b - v) for b, v in pairs)))

    @cached_property
    def coefficients(self) -> dict[Expr, list[Expr]]:
        """The exponent's coefficients of (1, b_1, ..., b_q), for each t^j and 1 / (t - lag)."""
        slots = {effect: slot for slot, effect in enumerate((S.One, *self._notation.effects))}
        terms: dict[Expr, list[list[Expr]]] = defaultdict(lambda: [[] for _ in slots])
        for factor, spline in self._exponent.terms.items():
            timeless, pole = factor.as_independent(TIME, as_Add=False)
            rest, effect = timeless.as_independent(*self._notation.effects, TIME, as_Add=False)
            for (power,), number in spline.piece(self.start).as_dict().items():
                terms[pole * TIME**power][slots[effect]].append(number * rest)
        return {atom: [Add(*parts) for parts in row] for atom, row in terms.items()}

    @property
    def has_closed_form(self) -> bool:
        atoms = {S.One, TIME, TIME**2} if self.shape == 1 else {S.One, TIME}
        return self.rate == 0 or (self.bend == 0 and set(self.coefficients) <= atoms)

    @cached_property
    def quadratic(self) -> list[Expr]:
        """The exponent's coefficients of 1, t and t²."""
        effects = (S.One, *self._notation.effects)
        rows = (self.coefficients.get(TIME**power, ()) for power in range(3))
        return [Add(*(c * b for c, b in zip(row, effects, strict=False))) for row in rows]

    def cumulative_hazard(self, start: Expr, end: Expr) -> Expr:
        """Integrate the hazard between two times on this piece."""
        if self.has_closed_form:
            return self.rate * closed_integral(self.shape, self.quadratic, start, end)
        time = Dummy("u", positive=True)
        return Integral(self.hazard.xreplace({TIME: time}), (time, start, end))

    @cached_property
    def _bend_in_time(self) -> Expr:
        return self.bend.xreplace({LOG_TIME: log(TIME)})

    def _times_power(self, factor: Expr) -> Expr:
        return self.rate * self.shape * TIME ** (self.shape - 1) * factor


class StratumHazard:
    """A hazard from time 0 on. Where its one baseline is not defined, expressions are nan."""

    def __init__(self, baseline: BaselineForm, relative: Curve, notation: Notation) -> None:
        self._baseline = baseline
        exponent = Curve.total([(S.One, baseline.exponent), (S.One, relative)])
        every_break = {*baseline.breaks, *baseline.exponent.breaks, *exponent.breaks}
        self.breaks = sorted(at for at in every_break if at > 0)
        self.pieces = tuple(
            HazardPiece(start, end, baseline, exponent, notation)
            for start, end in zip([S.Zero, *self.breaks], [*self.breaks, S.Infinity], strict=True)
        )

    def baseline_hazard(self) -> Expr:
        pieces = [piece.baseline_hazard for piece in self.pieces]
        return self._where_defined(piecewise(self.breaks, pieces), TIME, TIME)

    def hazard(self) -> Expr:
        pieces = [piece.hazard for piece in self.pieces]
        return self._where_defined(piecewise(self.breaks, pieces), TIME, TIME)

    def hazard_ratio(self) -> Expr:
        return piecewise(self.breaks, [piece.hazard_ratio for piece in self.pieces])

    def cumulative_hazard(self, start: Expr, end: Expr) -> Expr:
        parts = []
        for piece in self.pieces:
            low, high = (Min(Max(at, piece.start), piece.end) for at in (start, end))
            if low != high:
                parts.append(piece.cumulative_hazard(low, high))
        return self._where_defined(Add(*parts), start, end) if parts else S.Zero

    def _where_defined(self, expression: Expr, start: Expr, end: Expr) -> Expr:
        domain = self._baseline.domain
        return Piecewise((expression, (domain.inf <= start) & (end <= domain.sup)), (S.NaN, True))


class Hazard:
    """One event's hazard. With strata, its expressions choose between them by the covariates."""

    def __init__(
        self, model: Model, event: Event, markers: Mapping[str, Trajectory], notation: Notation
    ) -> None:
        self._event, self._notation = event, notation
        baselines = {
            tuple(stratum.items()): baseline_form(baseline, notation, stratum)
            for stratum, baseline in plain_baselines(event.baseline)
        }
        relative = _log_relative_hazard(model, event, markers, notation)
        self._strata = {
            levels: StratumHazard(form, relative, notation) for levels, form in baselines.items()
        }

    def pieces(self, stratum: Stratum) -> tuple[HazardPiece, ...]:
        return self._strata[tuple(selected(self._event.baseline, stratum)[0].items())].pieces

    def baseline_hazard(self) -> Expr:
        return self._by_stratum(StratumHazard.baseline_hazard)

    def hazard(self) -> Expr:
        return self._by_stratum(StratumHazard.hazard)

    def hazard_ratio(self) -> Expr:
        return next(iter(self._strata.values())).hazard_ratio()

    def cumulative_hazard(self, start: Expr, end: Expr) -> Expr:
        return self._by_stratum(lambda own: own.cumulative_hazard(start, end))

    def _by_stratum(self, of: Callable[[StratumHazard], Expr]) -> Expr:
        cases = [
            (of(own), And(*(self._notation.has_level(*pair) for pair in levels)))
            for levels, own in self._strata.items()
        ]
        return Piecewise(*cases) if len(cases) > 1 else cases[0][0]


def _log_relative_hazard(
    model: Model, event: Event, markers: Mapping[str, Trajectory], notation: Notation
) -> Curve:
    def weights(letter: str, owner: str, term: str, values: tuple[float, ...]) -> list[Expr]:
        return [
            notation.parameter(letter, f"{owner}: {term}, column {j}", value)
            * notation.covariate_product(column)
            for j, (column, value) in enumerate(model.weighted_columns({term: values}), start=1)
        ]

    terms = []
    for term, gammas in event.coefficients.items():
        terms += [(w, Curve.of(ONE)) for w in weights("gamma", event.name, term, gammas)]
    for link in event.associations:
        window = None if link.window is None else exact(link.window)
        feature = markers[link.marker].feature(link.type, exact(link.lag), window)
        owner = f"{event.name}, {link.type} of {link.marker}"
        terms += [(w, feature) for w in weights("alpha", owner, link.by, link.alpha)]
    return Curve.total(terms)
