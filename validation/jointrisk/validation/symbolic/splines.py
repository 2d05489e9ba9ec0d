"""Statements about splines. The reference takes knots as numbers, so only weights are symbols."""

from collections import Counter
from collections.abc import Iterator
from functools import partial

from sympy import Expr, Rational

from jointrisk.model import BSpline, LinearSpline, NaturalSpline
from jointrisk.reference.notation import TIME, exact
from jointrisk.validation.symbolic.claims import Claim, Statement, equal
from jointrisk.validation.symbolic.subjects import breaks_of, inner_times, piece_at, symbolic

Spline = BSpline | LinearSpline | NaturalSpline

_BOUNDARY = (0.5, 7.0)
_KNOTS = (1.0, 2.5, 4.0)
_WHERE = "knots 1, 2.5 and 4"
_WITHIN = f"{_WHERE}, boundary 0.5 and 7"


def _any_combination(basis: Spline) -> Expr:
    fixed = {"basis": [1] * basis.width}
    model = symbolic(["intercept"], [], fixed=fixed, bases={"basis": basis.model_dump()})
    # The irrational weights of a natural spline stay symbols: the claims hold whatever they are.
    return model.trajectory()


def _smooth(bases: list[Spline], wrong: bool) -> Iterator[Claim]:
    for basis in bases:
        curve = _any_combination(basis)
        ends = basis.boundary if isinstance(basis, NaturalSpline) else ()
        repeats: Counter[Rational] = Counter(map(exact, (*basis.knots, *ends)))
        breaks = breaks_of(curve) | set(repeats)
        pieces = [piece_at(curve, time) for time in inner_times(breaks)]
        for at, left, right in zip(sorted(breaks), pieces, pieces[1:], strict=False):
            jump = (right - left).as_poly(TIME)
            for _ in range(basis.degree - repeats[at] + 1 + wrong):
                yield equal(jump.eval(at), 0)
                jump = jump.diff()


def _linear_outside(wrong: bool) -> Iterator[Claim]:
    curve = _any_combination(NaturalSpline(knots=_KNOTS, boundary=_BOUNDARY))
    left, right = map(exact, _BOUNDARY)
    for time in inner_times(breaks_of(curve) | {left, right}):
        if not left < time < right:
            yield equal(piece_at(curve, time).diff(TIME, 1 if wrong else 2), 0)


def statements() -> Iterator[Statement]:
    twin = "one more derivative is continuous"
    yield Statement(
        "spline.linear-continuous",
        "a linear spline is continuous at its knots",
        _WHERE,
        twin,
        partial(_smooth, [LinearSpline(knots=_KNOTS)]),
    )
    b_splines: list[Spline] = [
        *(BSpline(knots=_KNOTS, boundary=_BOUNDARY, degree=degree) for degree in (1, 2, 3)),
        BSpline(knots=(1.0, 2.5, 2.5, 4.0), boundary=_BOUNDARY),
    ]
    yield Statement(
        "spline.b-spline-smooth",
        "a B-spline of degree d has d - r continuous derivatives at a knot repeated r times",
        f"degrees 1 to 3; {_WITHIN}; degree 3 also with 2.5 twice",
        twin,
        partial(_smooth, b_splines),
    )
    yield Statement(
        "spline.natural-smooth",
        "a natural spline has two continuous derivatives at its knots and its boundary",
        _WITHIN,
        twin,
        partial(_smooth, [NaturalSpline(knots=_KNOTS, boundary=_BOUNDARY)]),
    )
    yield Statement(
        "spline.natural-linear-outside",
        "a natural spline is linear outside its boundary",
        _WITHIN,
        "it is constant there",
        _linear_outside,
    )
