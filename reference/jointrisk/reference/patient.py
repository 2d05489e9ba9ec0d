"""One patient's numbers, put into a model's derived expressions."""

from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from functools import cache, lru_cache
from typing import Any

import numpy as np
from flint import arb_mat, fmpq, fmpq_mat
from sympy import Expr, MatrixSymbol, S, symbols

from jointrisk.cohort import Cohort
from jointrisk.reference import formulas
from jointrisk.reference.balls import Balls, Imprecise, Number, rational, to_array
from jointrisk.reference.compiler import Compiled, Values, compiled, fraction
from jointrisk.reference.curves import Curve
from jointrisk.reference.derivation import Derivation
from jointrisk.reference.hazard import HazardPiece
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


class Patient:
    def __init__(self, derivation: Derivation, cohort: Cohort, index: int) -> None:
        self._derivation, self.index = derivation, index
        self._own = cohort.part(index, index + 1)
        self._pieces = derivation.pieces()
        self._starts = [fraction(piece.start) for piece in self._pieces]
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

    def piece(self, time: fmpq) -> HazardPiece:
        return self._pieces[bisect_right(self._starts, time) - 1]

    def spans(self, start: fmpq, end: fmpq) -> Iterator[tuple[HazardPiece, fmpq, fmpq]]:
        """Split an interval at the hazard's breaks, without the parts where the hazard is 0."""
        inner = [at for at in self._starts if start < at < end]
        for low, high in zip([start, *inner], [*inner, end], strict=True):
            if low < high and (piece := self.piece(low)).rate != 0:
                yield piece, low, high

    def segments(self, start: fmpq, end: fmpq) -> list[Segment]:
        """Return the hazard over an interval, as a function of b."""
        values = self.values()
        return [self.segment(*span, values) for span in self.spans(start, end)]

    def segment(self, piece: HazardPiece, start: fmpq, end: fmpq, values: Values) -> Segment:
        atoms = tuple(map(_origin_and_power, piece.coefficients))
        entries = [compiled(entry)(values) for row in piece.coefficients.values() for entry in row]
        coefficients = arb_mat(len(atoms), self._derivation.model.effect_count + 1, entries)
        return Segment(start, end, fraction(piece.rate), fraction(piece.shape), atoms, coefficients)

    def prior(self) -> fmpq_mat:
        prior = self._derivation.prior
        return fmpq_mat(prior.rows, prior.cols, [fraction(entry) for entry in prior])

    def history_posterior(self) -> tuple[Balls, Balls]:
        """Return the mean and covariance of b given the visits: rational where the bases are."""
        size, values = self._derivation.model.effect_count, dict(self.values())
        design: list[Number] = []
        residuals: list[Number] = []
        for name, marker in self._derivation.markers.items():
            noise, visits = fraction(self._derivation.noise[name]), self._own.visits[name]
            columns = {i: compiled_curve(column) for i, column in marker.random.items()}
            for time, measured in zip(visits.time, visits.value, strict=True):
                values[TIME] = rational(time)
                row = [columns[i](values) if i in columns else fmpq(0) for i in range(size)]
                design += [entry / noise for entry in row]
                fixed = compiled_curve(marker.fixed)(values)
                residuals.append((rational(measured) - fixed) / noise)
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
