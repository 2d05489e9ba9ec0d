"""A spline in log t, piece by piece. Its knots are irrational, so its pieces are not expanded."""

from collections.abc import Sequence

from sympy import Expr, Rational, S, Symbol, log

from jointrisk.reference.notation import Notation

LOG_TIME = Symbol("L", real=True)


class LogSpline:
    """The sum of coefficients times B-splines of L = log t, whose knots are the logs of times."""

    def __init__(
        self,
        times: Sequence[Rational],
        degree: int,
        coefficients: Sequence[Expr],
        notation: Notation,
    ) -> None:
        # Symbols, since SymPy turns exp(r log q) into q^r, which for a long r takes for ever.
        logs = {
            time: notation.constant(f"log of the baseline knot {float(time)!r}", log(time))
            for time in dict.fromkeys(times)
        }
        self.knots, self._degree = [logs[time] for time in times], degree
        self._coefficients = coefficients
        self.intervals = [i for i in range(degree, len(coefficients)) if times[i] != times[i + 1]]
        """Those of the span that are not empty, each by the position of its left knot."""

    def value(self, interval: int, at: Expr = LOG_TIME) -> Expr:
        return self._de_boor(interval, at, self._degree)[0]

    def slope(self, interval: int, at: Expr) -> Expr:
        """Return the derivative in L."""
        if not self._degree:
            return S.Zero
        left, right = self._de_boor(interval, at, self._degree - 1)
        return self._degree * (right - left) / (self.knots[interval + 1] - self.knots[interval])

    def _de_boor(self, interval: int, at: Expr, rounds: int) -> list[Expr]:
        """Each round replaces the coefficients by weighted means of neighbours."""
        means = list(self._coefficients[interval - self._degree : interval + 1])
        for _ in range(rounds):
            count = len(means) - 1
            lows = self.knots[interval - count + 1 : interval + 1]
            highs = self.knots[interval + 1 : interval + count + 1]
            means = [
                _between(left, right, low, high, at)
                for left, right, low, high in zip(means, means[1:], lows, highs, strict=False)
            ]
        return means


def _between(left: Expr, right: Expr, low: Expr, high: Expr, at: Expr) -> Expr:
    if left == right or at == low:
        return left
    return right if at == high else ((high - at) * left + (at - low) * right) / (high - low)
