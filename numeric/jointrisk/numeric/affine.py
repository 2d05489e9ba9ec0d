"""A function of time that is affine in b, rounded to float64 and ready for arrays."""

from decimal import Context, Decimal
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from jointrisk.cohort import Cohort, Floats, Indices
from jointrisk.model import as_written
from jointrisk.numeric.piecewise import common_starts
from jointrisk.numeric.terms import Terms

Decimals = NDArray[np.object_]

WHOLE = Context(prec=700, Emax=999, Emin=-999)
"""Wide enough to add any floats' decimals without rounding."""


def decimals(numbers: Floats) -> Decimals:
    return np.array([as_written(number) for number in numbers], dtype=object)


def _decimal(number: Fraction) -> Decimal:
    return WHOLE.divide(*number.as_integer_ratio())


def rounded(number: Fraction) -> float:
    """Return the nearest float, which may be infinite."""
    try:
        return float(number)
    except OverflowError:
        return np.inf if number > 0 else -np.inf


class Affine:
    """f(t) = Σ over terms of (a product of covariates) × (a function of time) × (1 or one b_j).

    A time is given as a piece and an offset from its start, so that rounding cannot put it on
    the wrong side of a break. `piece` has any shape, and `offset` has one more axis.
    """

    def __init__(self, terms: Terms) -> None:
        self.exact_starts = common_starts(terms.values())
        self.starts = np.array([_decimal(start) for start in self.exact_starts], dtype=object)
        self.float_starts = self.starts.astype(float)
        self._roles = list(terms)
        self.slots = np.array([role.slot for role in terms], dtype=np.intp)
        depth = max((len(piece) for f in terms.values() for piece in f.pieces), default=0)
        self._coefficients = np.zeros((len(self.starts), max(depth, 1), len(terms)))
        self.pole_distance = np.full((len(self.starts), len(terms)), np.inf)
        for term, (role, function) in enumerate(terms.items()):
            for piece, powers in enumerate(function.on(self.exact_starts)):
                self._coefficients[piece, : len(powers), term] = [rounded(c) for c in powers]
                if role.pole is not None and powers:
                    self.pole_distance[piece, term] = rounded(self.exact_starts[piece] - role.pole)
        self._has_poles = bool(np.isfinite(self.pole_distance).any())
        self.degree: int = self._coefficients.shape[1] - 1
        # Higher powers go through more roundings, and feel that of the offset more. Each
        # covariate brings two roundings, and NOISE allows only for those of the first.
        exponents = np.arange(self.degree + 1, dtype=float)[:, None]
        further = np.array([len(role.covariates[1:]) for role in terms])
        self._sizes = np.abs(self._coefficients) * (1 + exponents / 2 + further / 3)
        self._steepness: Floats = np.roll(np.abs(self._coefficients) * exponents, -1, 1)
        self._with_log_time = [term for term, role in enumerate(terms) if role.log_time]

    def locate(self, times: Floats) -> tuple[Indices, Floats]:
        """Return the piece and offset of each time, from its decimal."""
        exact_times = decimals(times)
        piece = np.searchsorted(self.starts, exact_times, side="right") - 1
        offsets = map(WHOLE.subtract, exact_times, self.starts[piece])
        return piece, np.array(list(offsets), dtype=float)[:, None]

    def functions(self, piece: Indices, offset: Floats) -> Floats:
        """Return each term's function of time, along a new last axis."""
        values = self._evaluate(self._coefficients, piece, offset)
        if self._with_log_time:
            values[..., self._with_log_time] *= self._log_time(piece, offset)
        return values

    def sizes(self, piece: Indices, offset: Floats) -> Floats:
        """Return what the rounding error of `functions` is proportional to."""
        sizes = self._evaluate(self._sizes, piece, offset)
        if self._with_log_time:
            sizes[..., self._with_log_time] *= 1 + np.abs(self._log_time(piece, offset))
        return sizes

    def steepness(self, piece: Indices, offset: Floats) -> Floats:
        """Return at least the size of the derivative of `functions`, where there is no pole."""
        return self._evaluate(self._steepness, piece, offset)

    def covariates(self, cohort: Cohort) -> Floats:
        """Return each term's product of covariates, as (patient, term)."""
        products = np.ones((len(cohort), len(self._roles)))
        for term, role in enumerate(self._roles):
            for name, column in role.covariates:
                products[:, term] *= cohort.covariates[name][:, column]
        return products

    def by_term(self, effects: Floats, fixed: float) -> Floats:
        """Replace axis 1, the random effects, by what multiplies each term."""
        first = np.full((len(effects), 1, *effects.shape[2:]), fixed)
        return np.concatenate([first, effects], axis=1)[:, self.slots]

    def _log_time(self, piece: Indices, offset: Floats) -> Floats:
        """Time 0 is only ever the end of a panel, which has no weight."""
        times = self.float_starts[piece][..., None] + offset
        return np.log(np.where(times > 0, times, 1))[..., None]

    def _evaluate(self, table: Floats, piece: Indices, offset: Floats) -> Floats:
        powers = np.ones((*offset.shape, table.shape[1]))
        for power in range(1, table.shape[1]):
            powers[..., power] = powers[..., power - 1] * offset
        values: Floats = powers @ table[piece]
        if self._has_poles:
            divisor = self.pole_distance[piece][..., None, :] + offset[..., None]
            values /= np.where(np.isinf(divisor), 1, divisor)
        return values
