"""The decision procedure: it proves only by algebra, and admits what it cannot settle."""

import pytest
from sympy import Eq, Function, Piecewise, Rational, S, Symbol, cos, exp, log, sin, sqrt

from jointrisk.validation.symbolic.claims import Statement, above, at_least, equal
from jointrisk.validation.symbolic.deciding import check, decide
from jointrisk.validation.symbolic.proof import proves

x, y = Symbol("x", real=True), Symbol("y", real=True)
p, q = Symbol("p", positive=True), Symbol("q", positive=True)
z = Symbol("z", nonnegative=True)

TRUE = equal((x + y) ** 2, x**2 + 2 * x * y + y**2)
FALSE = equal((x + y) ** 2, x**2 + y**2)
BEYOND_IT = equal(sin(x) ** 2 + cos(x) ** 2, 1)


@pytest.mark.parametrize(
    "claim",
    [
        TRUE,
        equal(exp(x + y) / (exp(x) + exp(x + y)), 1 / (1 + exp(-y))),
        equal((p * q + p) ** x, p**x * (q + 1) ** x),
        equal(Piecewise((x * (y + 1), x > 0), (x * y + x, True)), x + x * y),
        at_least(exp(-p), exp(-p - z)),
        above(p / (1 + q), 0),
    ],
    ids=str,
)
def test_proved(claim):
    assert decide([claim]).outcome == "proved"


@pytest.mark.parametrize(
    "claim",
    [
        FALSE,
        equal(exp(x) * (1 + Rational(1, 10**30)), exp(x)),
        equal(sqrt(x**2), x),
        equal(log(x**2), 2 * log(x)),
        equal(Piecewise((x, x > 0), (0, True)), x),
        equal(S.NaN, 0),
        at_least(exp(x), 1),
        at_least(exp(-p), 1),
        at_least(p / (q - 1), 0),
        at_least(p * x, 0),
        above(S.Zero, 0),
    ],
    ids=str,
)
def test_false_claims_are_refuted_and_have_no_proof(claim):
    assert decide([claim]).outcome == "refuted"
    assert not proves(claim)


@pytest.mark.parametrize(
    "claim",
    [
        # True, so that every sample agrees.
        BEYOND_IT,
        at_least(exp(x), 1 + x),
        # False only where no sample falls.
        equal(Piecewise((1, x > 1000), (0, True)), 0),
        equal(Piecewise((1, Eq(x, 0)), (0, True)), 0),
        equal(Piecewise((0, x < 1000)), 0),
        at_least(1000, p),
        above(z, 0),
        # Not known to be either.
        equal(Function("f")(x), 0),
    ],
    ids=str,
)
def test_undecided(claim):
    assert decide([claim]).outcome == "undecided"


def test_every_claim_must_be_proved_and_there_must_be_one():
    assert decide([TRUE, BEYOND_IT]).outcome == "undecided"
    assert decide([BEYOND_IT, FALSE]).outcome == "refuted"
    assert decide([]).outcome == "undecided"


@pytest.mark.parametrize(
    ("claim", "twin", "verdict"),
    [
        (TRUE, FALSE, "pass"),
        (TRUE, BEYOND_IT, "undecided"),
        (BEYOND_IT, FALSE, "undecided"),
        (TRUE, TRUE, "fail"),
        (FALSE, FALSE, "fail"),
        (FALSE, BEYOND_IT, "fail"),
    ],
)
def test_a_pass_needs_a_proof_and_a_refuted_twin(claim, twin, verdict):
    statement = Statement("id", "", "", "", lambda wrong: [twin if wrong else claim])
    assert check(statement).verdict == verdict


def test_a_crash_is_a_failure_that_says_why():
    result = check(Statement("id", "", "", "", lambda wrong: [1 / 0]))
    assert result.verdict == "fail"
    assert "ZeroDivisionError" in result.decision.evidence
