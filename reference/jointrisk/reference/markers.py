"""A marker's latent trajectory, and the features of it that enter a hazard."""

import operator
from collections.abc import Mapping
from functools import cached_property, reduce
from typing import assert_never

from sympy import Rational

from jointrisk.model import AssociationType, Column, Marker, Model
from jointrisk.reference.curves import LINE, ONE, Curve
from jointrisk.reference.notation import TIME, Notation


class Trajectory:
    """m(t) = fixed(t) + the sum of random[i](t) b_i. Each curve's `expression()` writes it out."""

    def __init__(
        self, model: Model, marker: Marker, bases: Mapping[str, list[Curve]], notation: Notation
    ) -> None:
        of_time = {"time": [Curve.of(LINE)], **bases}

        def curve(column: Column) -> Curve:
            factors = [of_time[name][index] for name, index in column.time] or [Curve.of(ONE)]
            product = reduce(operator.mul, factors)
            return Curve.total([(notation.covariate_product(column), product)])

        self.fixed = Curve.total(
            (notation.parameter("beta", f"{marker.name}: {term}, column {j}", beta), curve(column))
            for term, betas in marker.fixed.items()
            for j, (column, beta) in enumerate(model.weighted_columns({term: betas}), start=1)
        )
        self.random = {index: curve(column) for column, index in model.random_columns(marker.name)}
        random = [(notation.effects[index], column) for index, column in self.random.items()]
        self.value = Curve.total([(1, self.fixed), *random])

    @cached_property
    def slope(self) -> Curve:
        return self.value.derivative()

    @cached_property
    def integral(self) -> Curve:
        return self.value.integral()

    def feature(
        self, kind: AssociationType, lag: Rational, window: Rational | None = None
    ) -> Curve:
        """Return what an association's alpha multiplies."""
        if window is not None:
            so_far, too_early = (self.feature("cumulative", at) for at in (lag, lag + window))
            within = Curve.total([(1, so_far), (-1, too_early)])
            if kind == "cumulative":
                return within
            return self.feature(kind, lag).switched(
                lag + window, Curve.total([(1 / window, within)])
            )

        def lagged(curve: Curve) -> Curve:
            return curve.map(lambda spline: spline.lagged(lag))

        def each_piece(change: operator.methodcaller) -> Curve:
            return lagged(self.integral.map(lambda spline: spline.map(change)))

        match kind:
            case "value":
                return lagged(self.value)
            case "slope":
                return lagged(self.slope)
            case "cumulative":
                return lagged(self.integral)
            case "average":
                # Dividing by t leaves no remainder on the piece that holds 0, so no pole there.
                quotient = each_piece(operator.methodcaller("quo", LINE))
                remainder = each_piece(operator.methodcaller("rem", LINE))
                return Curve.total([(1, quotient), (1 / (TIME - lag), remainder)])
            case _:
                assert_never(kind)
