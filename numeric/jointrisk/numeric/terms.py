"""Trajectories and log hazards as sums of terms: covariates × a function of time × (1 or b_j)."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from fractions import Fraction
from functools import partial, reduce
from operator import mul
from typing import NamedTuple, assert_never

from jointrisk.model import Association, AssociationType, Column, Factor, Model
from jointrisk.numeric.bases import basis_columns
from jointrisk.numeric.piecewise import ONE, ZERO, Piecewise, exact
from jointrisk.numeric.variants import Parameter, Variants


class Role(NamedTuple):
    """What a function of time is multiplied and divided by."""

    covariates: tuple[Factor, ...] = ()
    slot: int = 0
    """0 for the fixed part, j for the j-th random effect."""
    pole: Fraction | None = None
    """The function is divided by t - pole."""
    log_time: bool = False
    """The function is multiplied by log t."""

    def times(self, *columns: Factor) -> "Role":
        return self._replace(covariates=tuple(sorted(self.covariates + columns)))


Terms = dict[Role, Piecewise]
_Coefficients = Callable[[Model], Mapping[str, tuple[float, ...]]]


def collected(terms: Iterable[tuple[Role, Piecewise]]) -> Terms:
    total: Terms = {}
    for role, function in terms:
        total[role] = total[role] + function if role in total else function
    return total


def _time_part(model: Model, column: Column) -> Piecewise:
    factors = [
        Piecewise.polynomial(ZERO, ONE) if name == "time" else basis_columns(model.bases[name])[i]
        for name, i in column.time
    ]
    return reduce(mul, factors or [Piecewise.polynomial(ONE)])


def _weighted(variants: Variants, of: _Coefficients) -> Iterator[tuple[Column, Parameter]]:
    """Pair each column with its coefficient, in the order of `Model.weighted_columns`."""
    columns = [column for column, _ in variants.first.weighted_columns(of(variants.first))]
    parameters = variants.parameters(
        lambda model: [value for _, values in sorted(of(model).items()) for value in values]
    )
    return zip(columns, parameters, strict=True)


def _fixed(variants: Variants, of: _Coefficients) -> list[tuple[Role, Piecewise]]:
    return [
        (Role(column.covariates).times(*own), _time_part(variants.first, column).scaled(number))
        for column, (number, own) in _weighted(variants, of)
    ]


def feature_terms(variants: Variants, marker: str, feature: AssociationType) -> Terms:
    """Return m, m', the integral of m from 0, or that integral over t."""
    model, fixed = variants.first, _fixed(variants, lambda each: each.marker(marker).fixed)
    random = [
        (Role(column.covariates, 1 + index), _time_part(model, column))
        for column, index in model.random_columns(marker)
    ]
    trajectory = collected(fixed + random).items()
    match feature:
        case "value":
            return dict(trajectory)
        case "slope":
            return {role: function.derivative() for role, function in trajectory}
        case "cumulative":
            return {role: function.integral() for role, function in trajectory}
        case "average":
            return collected(term for pair in trajectory for term in _averaged(*pair))
        case _:
            assert_never(feature)


def _averaged(role: Role, function: Piecewise) -> Iterator[tuple[Role, Piecewise]]:
    """On the first piece t divides the integral, so only later pieces have a pole."""
    first, *later = function.integral().pieces
    yield role, Piecewise(function.starts, (first[1:], *(() for _ in later)))
    if later:
        yield role._replace(pole=ZERO), Piecewise(function.starts, ((), *later))


def _associated(variants: Variants, association: Association) -> Terms:
    """Return what alpha multiplies, before the lag."""
    whole = feature_terms(variants, association.marker, association.type)
    if association.window is None:
        return whole
    # Until the window is full, it reaches back to 0 as if there were none.
    window = exact(association.window)
    early = Piecewise((ZERO, window), ((ONE,), ()))
    late = Piecewise((ZERO, window), ((), (1 / window if association.type == "average" else ONE,)))
    integrals = feature_terms(variants, association.marker, "cumulative").items()
    return collected(
        [(role, function * early) for role, function in whole.items()]
        + [(role, (f + f.delayed(window).scaled(-ONE)) * late) for role, f in integrals]
    )


def _alphas(event: int, position: int, model: Model) -> Mapping[str, tuple[float, ...]]:
    association = model.events[event].associations[position]
    return {association.by: association.alpha}


def relative_hazard_terms(variants: Variants, event: int) -> list[tuple[Role, Piecewise]]:
    """Return log h - log h0."""
    terms = _fixed(variants, lambda model: model.events[event].coefficients)
    for position, association in enumerate(variants.first.events[event].associations):
        lag = exact(association.lag)
        alphas = list(_weighted(variants, partial(_alphas, event, position)))
        for role, function in _associated(variants, association).items():
            delayed = role._replace(pole=None if role.pole is None else lag)
            terms += [
                (delayed.times(*by.covariates, *own), function.delayed(lag).scaled(alpha))
                for by, (alpha, own) in alphas
            ]
    return terms
