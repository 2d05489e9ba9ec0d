"""A fault in either engine, in the derivation or in a printed figure turns a check red."""

from dataclasses import replace
from decimal import Decimal

import pytest
from sympy import S, exp

from jointrisk.numeric import NumericEngine
from jointrisk.reference import Derivation, ReferenceEngine, bases, closed_forms, formulas
from jointrisk.reference.curves import Spline
from jointrisk.reference.hazard import HazardPiece
from jointrisk.reference.notation import TIME
from jointrisk.validation.examples import all_examples, slope_figures
from jointrisk.validation.symbolic import check, statements
from tests.validation.faults import scaled, spoil, spoil_form


def decision_on(name):
    (statement,) = (each for each in statements() if each.id == name)
    result = check(statement)
    return result.verdict, result.decision.outcome


def failures(name):
    (example,) = (each for each in all_examples() if each.id == name)
    return {n.id: " ".join(n.problems) for n in example.run().numbers if n.verdict == "fail"}


@pytest.mark.parametrize("form", [form.name for form in closed_forms.closed_forms()])
def test_a_slightly_wrong_closed_form(monkeypatch, form):
    spoil_form(monkeypatch, form, antiderivative=lambda primitive: primitive + TIME / 10**20)
    name = form.lower().replace(",", "").replace(" ", "-")
    assert decision_on(f"closed-form.{name}.derivative") == ("fail", "refuted")


def test_a_closed_form_used_at_its_singularity(monkeypatch):
    spoil_form(monkeypatch, "linear", condition=lambda _: S.true)
    assert decision_on("closed-form.linear.derivative") == ("fail", "refuted")


def test_a_gap_between_the_closed_forms(monkeypatch):
    spoil_form(monkeypatch, "convex quadratic", condition=lambda _: S.false)
    assert decision_on("closed-form.in-models")[0] == "fail"


def test_a_limit_that_names_the_wrong_form(monkeypatch):
    spoil_form(monkeypatch, "convex quadratic", limit=lambda limit: (limit[0], "constant"))
    assert decision_on("closed-form.convex-quadratic.limit") == ("fail", "refuted")


@pytest.mark.parametrize(
    ("name", "owner", "attribute", "fault"),
    [
        ("closed-form.linear.survival", formulas, "survival", lambda h: 1 / (1 + h)),
        ("prediction.ratio-form", formulas, "surviving_weight", lambda weight, _: weight),
        ("prediction.weights-sum-to-one", formulas, "updated_weights", lambda weights, _: weights),
        ("prediction.updates-compose", formulas, "surviving_weight", lambda w, h: w / (1 + h)),
        ("prediction.grows-with-horizon", formulas, "conditional_risk", formulas.survival),
        ("prediction.update-lowers-risk", formulas, "surviving_weight", lambda w, h: w * exp(h)),
        ("prediction.plug-in-gap", formulas, "conditional_risk", lambda within: within),
        ("prediction.plug-in-gap-sign", formulas, "conditional_risk", lambda within: within),
        ("hazard.ratio", HazardPiece, "hazard_ratio", property(lambda p: exp(p.exponent))),
        ("hazard.definition", HazardPiece, "hazard", property(lambda p: exp(p.exponent))),
        (
            "hazard.trajectory-calculus",
            Spline,
            "integral",
            lambda s: s.map(lambda p: p.integrate()),
        ),
        ("spline.natural-linear-outside", bases, "_linear_outside", lambda spline, *_: spline),
        ("invariance.time-unit", HazardPiece, "rate", property(lambda _: S.One)),
        ("invariance.covariate-origin", HazardPiece, "rate", property(lambda _: S.One)),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_fault_in_the_derivation(monkeypatch, name, owner, attribute, fault):
    monkeypatch.setattr(owner, attribute, fault)
    assert decision_on(name) == ("fail", "refuted")


@pytest.mark.parametrize("name", ["spline.b-spline-smooth", "spline.natural-smooth"])
def test_a_fault_in_the_b_splines(monkeypatch, name):
    spoil(monkeypatch, bases, "_cox_de_boor", lambda table: table | {min(table): table[max(table)]})
    assert decision_on(name)[0] == "fail"


@pytest.mark.parametrize("name", ["posterior.completed-square", "invariance.marker-unit"])
def test_a_fault_in_the_posterior(monkeypatch, name):
    spoil(monkeypatch, Derivation, "posterior", lambda pair: (pair[0], pair[1] * pair[1]))
    assert decision_on(name) == ("fail", "refuted")


@pytest.mark.parametrize("layer", ["risk", "plug_in_risk", "updated_weights", "hazard_ratio"])
@pytest.mark.parametrize(
    ("engine", "factor"), [(NumericEngine, 1 + 1e-12), (ReferenceEngine, 1 + Decimal("1e-25"))]
)
def test_a_small_fault_in_an_engine(monkeypatch, engine, factor, layer):
    spoil(monkeypatch, engine, layer, scaled(factor))
    assert failures("slope-text")


@pytest.mark.parametrize("example", ["quadratic.value", "from-visits"])
def test_a_fault_that_both_engines_share(monkeypatch, example):
    spoil(monkeypatch, NumericEngine, "risk", scaled(1.5))
    spoil(monkeypatch, ReferenceEngine, "risk", scaled(Decimal("1.5")))
    ((name, problems),) = failures(example).items()
    assert name == f"{example}.risk"
    assert "reference and independent differ" in problems
    assert "reference and numeric differ" not in problems


@pytest.mark.parametrize(
    ("field", "value", "message"),
    [
        ("status", "not reached", "numeric: not reached"),
        ("error", 1e-3, "the stated error"),
        ("value", float("nan"), "the engine returned NaN"),
    ],
)
def test_an_answer_that_cannot_be_relied_on(monkeypatch, field, value, message):
    def change(computed):
        array = getattr(computed, field).astype(object)
        array.fill(value)
        return replace(computed, **{field: array})

    spoil(monkeypatch, NumericEngine, "risk", change)
    found = failures("slope-text")
    assert found
    assert all(message in problems for problems in found.values())


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("averaged.percent", {"printed": "9.963%"}, "gives 9.964%, not 9.963%"),
        ("averaged.percent", {"from_rounded": False}, "gives 9.963%, not 9.964%"),
        ("plug-in.risk", {"from_rounded": True}, "gives 0.09715, not 0.09716"),
    ],
)
def test_one_unit_in_the_last_printed_place(monkeypatch, name, change, message):
    figures = [replace(f, **change) if f.id == name else f for f in slope_figures.figures()]
    monkeypatch.setattr(slope_figures, "figures", lambda: figures)
    assert message in failures("slope-text")[f"slope-text.{name}"]
