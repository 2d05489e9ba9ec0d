"""Statements about splines. The reference takes knots as numbers, so only weights are symbols."""

from collections import Counter
from collections.abc import Iterator
from functools import partial

from sympy import Expr, Rational, Symbol, expand_log, log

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


def _baseline_tangent(wrong: bool) -> Iterator[Claim]:
    """On either scale, log h0 goes on past each end with its value and slope there."""
    knots, time = [1, 1, 1, 3, 7, 7, 7], Symbol("u", positive=True)
    spline = {"type": "log_bspline", "knot_vector": knots, "degree": 2, "coefficients": [1] * 4}
    rules = dict.fromkeys(("below", "above"), "constant" if wrong else "linear")
    first, last = map(exact, (knots[0], knots[-1]))
    for scale, clock in (("time", time), ("log_time", log(time))):
        model = symbolic(["intercept"], [], {**spline, **rules, "scale": scale})
        h0 = model.baseline_hazard().xreplace(model.notation.constants)
        for end, step in ((first, -first / 2), (last, first)):
            inside, outside = (piece_at(h0, end + s).subs(TIME, time) for s in (-step, step))
            inner, outer = (h.diff(time) / h / clock.diff(time) for h in (inside, outside))
            yield equal(outer, inner.subs(time, end))
            yield equal(
                *(expand_log(log(h.subs(time, end)), force=True) for h in (outside, inside))
            )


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
    yield Statement(
        "spline.baseline-tangent",
        "a linear extension continues log h0 by its tangent, in t or in log t",
        "degree 2, knot 3, ends 1 and 7",
        "holding the end value does so",
        _baseline_tangent,
    )
