"""Trajectories and log hazards as sums of terms: covariates × a function of time × (1 or b_j)."""

from collections.abc import Iterable, Iterator
from fractions import Fraction
from functools import reduce
from operator import mul
from typing import NamedTuple, assert_never

from jointrisk.model import Association, AssociationType, Column, Event, Factor, Model
from jointrisk.numeric.piecewise import ONE, ZERO, Piecewise, exact
from jointrisk.numeric.time_functions import basis_columns


class Role(NamedTuple):
    """What a function of time is multiplied and divided by."""

    covariates: tuple[Factor, ...] = ()
    slot: int = 0
    """0 for the fixed part, j for the j-th random effect."""
    pole: Fraction | None = None
    """The function is divided by t - pole."""


Terms = dict[Role, Piecewise]


def collected(terms: Iterable[tuple[Role, Piecewise]]) -> Terms:
    total: Terms = {}
    for role, function in terms:
        total[role] = total[role] + function if role in total else function
    return total


def _time_part(model: Model, column: Column) -> Piecewise:
    factors = (
        Piecewise.polynomial(ZERO, ONE) if name == "time" else basis_columns(model.bases[name])[i]
        for name, i in column.time
    )
    return reduce(mul, factors, Piecewise.polynomial(ONE))


def _fixed(model: Model, weighted: list[tuple[Column, float]]) -> list[tuple[Role, Piecewise]]:
    return [
        (Role(column.covariates), _time_part(model, column).scaled(exact(coefficient)))
        for column, coefficient in weighted
    ]


def feature_terms(model: Model, marker: str, feature: AssociationType) -> Terms:
    """Return m, m', the integral of m from 0, or that integral over t."""
    fixed = _fixed(model, model.weighted_columns(model.marker(marker).fixed))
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


def _associated(model: Model, association: Association) -> Terms:
    """Return what alpha multiplies, before the lag."""
    whole = feature_terms(model, association.marker, association.type)
    if association.window is None:
        return whole
    # Until the window is full, it reaches back to 0 as if there were none.
    window = exact(association.window)
    early = Piecewise((ZERO, window), ((ONE,), ()))
    late = Piecewise((ZERO, window), ((), (1 / window if association.type == "average" else ONE,)))
    integrals = feature_terms(model, association.marker, "cumulative").items()
    return collected(
        [(role, function * early) for role, function in whole.items()]
        + [(role, (f + f.delayed(window).scaled(-ONE)) * late) for role, f in integrals]
    )


def relative_hazard_terms(model: Model, event: Event) -> list[tuple[Role, Piecewise]]:
    """Return log h - log h0."""
    terms = _fixed(model, model.weighted_columns(event.coefficients))
    for association in event.associations:
        lag = exact(association.lag)
        for role, function in _associated(model, association).items():
            pole = None if role.pole is None else lag
            for by, alpha in model.weighted_columns({association.by: association.alpha}):
                covariates = tuple(sorted(role.covariates + by.covariates))
                scaled = function.delayed(lag).scaled(exact(alpha))
                terms.append((Role(covariates, role.slot, pole), scaled))
    return terms
