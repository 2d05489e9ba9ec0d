"""One patient's numbers, put into a model's derived expressions."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, lru_cache
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from flint import arb_mat, arb_poly, ctx, fmpq, fmpq_mat
from sympy import Expr, MatrixSymbol, S, symbols

from jointrisk.cohort import Cohort
from jointrisk.reference import formulas
from jointrisk.reference.balls import Balls, Imprecise, Number, rational, to_array
from jointrisk.reference.compiler import Compiled, Values, compiled, fraction
from jointrisk.reference.counts import Counts
from jointrisk.reference.curves import Curve
from jointrisk.reference.derivation import Derivation
from jointrisk.reference.hazard import HazardPiece
from jointrisk.reference.log_time import LOG_TIME
from jointrisk.reference.notation import TIME
from jointrisk.reference.segments import Segment

_EFFECTS, _VISITS = symbols("q n", integer=True)
_PRIOR = MatrixSymbol("D", _EFFECTS, _EFFECTS)
_DESIGN = MatrixSymbol("Z", _VISITS, _EFFECTS)
_RESIDUALS = MatrixSymbol("r", _VISITS, 1)
_POSTERIOR = formulas.gaussian_posterior(_PRIOR, _DESIGN, _RESIDUALS)


@lru_cache(maxsize=256)
def compiled_curve(curve: Curve) -> Compiled:
    """Compile each piece of a curve when it is first needed."""
    breaks, starts = [fraction(at) for at in curve.breaks], [S.NegativeInfinity, *curve.breaks]
    piece: Callable[[int], Compiled] = cache(lambda index: compiled(curve.piece(starts[index])))
    return lambda values: piece(bisect_right(breaks, values[TIME]))(values)


class Span(NamedTuple):
    """Part of one piece of an event's hazard."""

    piece: HazardPiece
    start: fmpq
    end: fmpq
    event: int


class Patient:
    def __init__(self, derivation: Derivation, cohort: Cohort, index: int) -> None:
        self._derivation, self.index = derivation, index
        self._own = cohort.part(index, index + 1)
        model = derivation.model
        stratum = {by: model.levels(by)[self._own.levels(by)[0]] for by in model.stratifiers}
        self._pieces = [hazard.pieces(stratum) for hazard in derivation.events.values()]
        self._starts = [[fraction(piece.start) for piece in pieces] for pieces in self._pieces]
        self.events = range(len(self._pieces))
        self.landmark = rational(cohort.landmark[index])

    def values(self, effects: Sequence[Number] = (), versus: Sequence[Number] = ()) -> Values:
        """Return the value of each symbol but t, at the working precision."""
        notation = self._derivation.notation
        values = {symbol: compiled(value)({}) for symbol, value in notation.constants.items()}
        for (name, column), symbol in notation.covariates.items():
            values[symbol] = rational(self._own.covariates[name][0, column])
        values.update(zip(notation.effects, effects, strict=False))
        values.update(zip(notation.versus, versus, strict=False))
        return values

    def piece(self, event: int, time: fmpq) -> HazardPiece:
        return self._pieces[event][bisect_right(self._starts[event], time) - 1]

    def spans(self, start: fmpq, end: fmpq, events: Iterable[int]) -> Iterator[Span]:
        """Split an interval at each hazard's breaks, without the parts where it is 0."""
        for event in events:
            inner = [at for at in self._starts[event] if start < at < end]
            for low, high in zip([start, *inner], [*inner, end], strict=True):
                if low < high and (piece := self.piece(event, low)).rate != 0:
                    yield Span(piece, low, high, event)

    def segments(self, start: fmpq, end: fmpq) -> list[Segment]:
        """Return all events' hazards over an interval, as functions of b."""
        values = self.values()
        return [self.segment(span, values) for span in self.spans(start, end, self.events)]

    def windows(self, horizons: Sequence[fmpq]) -> list[list[Segment]]:
        """Return the hazards from the landmark to the first horizon, and between horizons."""
        times = [self.landmark + horizon for horizon in (fmpq(0), *horizons)]
        return [self.segments(start, end) for start, end in pairwise(times)]

    def segment(self, span: Span, values: Values) -> Segment:
        piece, start, end, event = span
        atoms = tuple(map(_origin_and_power, piece.coefficients))
        entries = [compiled(entry)(values) for row in piece.coefficients.values() for entry in row]
        coefficients = arb_mat(len(atoms), self._derivation.model.effect_count + 1, entries)
        rate, since = compiled(piece.rate)(values), fraction(piece.start)
        # The rule for a power of t magnifies the radius of an irrational shape.
        with ctx.workprec(4 * ctx.prec):
            shape = compiled(piece.shape)(values if piece.shape.is_Rational else self.values())
        if not shape > 0:
            raise Imprecise
        variable = {LOG_TIME: arb_poly([0, 1])}
        bend = None if piece.bend == 0 else compiled(piece.bend)({**values, **variable})
        return Segment(start, end, rate, shape, atoms, coefficients, event, since, bend)

    def prior(self) -> fmpq_mat:
        prior = self._derivation.prior
        return fmpq_mat(prior.rows, prior.cols, [fraction(entry) for entry in prior])

    def counts(self) -> Counts:
        """Return the visits of binary and count markers, as functions of b."""
        families, rows = [], []
        for marker in self._derivation.model.markers:
            if marker.family != "gaussian":
                for measured, fixed, random in self._visits(marker.name):
                    families.append(marker.family)
                    rows.append([measured, fixed, *random])
        size = self._derivation.model.effect_count
        table = np.array(rows, dtype=object).reshape(len(rows), 2 + size)
        return Counts(families, table[:, 0], table[:, 1], table[:, 2:])

    def _visits(self, name: str) -> Iterator[tuple[fmpq, Number, list[Number]]]:
        """Yield each measurement of a marker, with the fixed part and the random columns."""
        marker, visits = self._derivation.markers[name], self._own.visits[name]
        size, values = self._derivation.model.effect_count, dict(self.values())
        columns = {i: compiled_curve(column) for i, column in marker.random.items()}
        for time, measured in zip(visits.time, visits.value, strict=True):
            values[TIME] = rational(time)
            row = [columns[i](values) if i in columns else fmpq(0) for i in range(size)]
            yield rational(measured), compiled_curve(marker.fixed)(values), row

    def gaussian_posterior(self) -> tuple[Balls, Balls]:
        """Return b's mean and covariance given the Gaussian markers: rational where bases are."""
        size = self._derivation.model.effect_count
        design: list[Number] = []
        residuals: list[Number] = []
        for name, noise in self._derivation.noise.items():
            for measured, fixed, random in self._visits(name):
                design += [entry / fraction(noise) for entry in random]
                residuals.append((measured - fixed) / fraction(noise))
        matrices = {
            _EFFECTS: size,
            _PRIOR: self.prior(),
            _DESIGN: _matrix(len(residuals), size, design),
            _RESIDUALS: _matrix(len(residuals), 1, residuals),
        }
        try:
            mean, covariance = (to_array(compiled(part)(matrices)) for part in _POSTERIOR)
        except ZeroDivisionError as error:
            raise Imprecise from error
        return np.ravel(mean), covariance


def _matrix(rows: int, columns: int, entries: list[Any]) -> fmpq_mat | arb_mat:
    exact = all(isinstance(entry, fmpq) for entry in entries)
    return fmpq_mat(rows, columns, entries) if exact else arb_mat(rows, columns, entries)


def _origin_and_power(atom: Expr) -> tuple[fmpq, int]:
    base, power = (TIME, 0) if atom == 1 else atom.as_base_exp()
    return fraction(TIME - base), int(power)
