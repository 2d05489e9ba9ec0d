"""The written-out model gives the numeric engine's numbers, which share no mathematics with it."""

import math
import re
from functools import cache
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
import sympy
from scipy.integrate import quad
from scipy.interpolate import BSpline
from sympy.core.function import AppliedUndef

from jointrisk import load_model
from jointrisk.api.engines import set_up
from jointrisk.tables import read_patients
from jointrisk.validation.specification import specification
from jointrisk.validation.specification.layout import as_latex, as_text
from jointrisk.validation.typesetting import as_latex as latex_of
from jointrisk.validation.typesetting import as_mathml, rounded
from jointrisk.validation.typesetting import as_text as text_of
from tests.explain.support import MODELS, WEIBULL, curved, link, patient
from tests.shell.support import described

EFFECTS = [0.3, -0.1, 0.7]
OPERATIONS = {
    sympy.Add: lambda *terms: math.fsum(terms),
    sympy.Mul: lambda *factors: math.prod(factors),
    sympy.Pow: pow,
    sympy.exp: math.exp,
    sympy.Max: max,
    sympy.Min: min,
}


@cache
def written(name, symbolic=False):
    return specification(load_model(MODELS[name]), symbolic)


def equations(spec, *keys):
    return [each for formula in spec.formulas if formula.key in keys for each in formula.equations]


class Reader:
    """Evaluates formulas as a reader would: a later definition replaces an earlier one."""

    def __init__(self, spec, definitions, baseline=None):
        self.known = {f"b_{i + 1}": b for i, b in enumerate(EFFECTS)} | {"w_1": 60, "w_2": 1}
        self.known |= {m.symbol.name: float(m.value) for m in spec.symbols if m.value is not None}
        self.definitions = {each.lhs.name: each.rhs for each in definitions}
        self.baseline = baseline

    def __call__(self, formula, **at):
        if isinstance(formula, sympy.Symbol):
            known = self.known | at
            return known[formula.name] if formula.name in known else self.of(formula.name, **at)
        if isinstance(formula, AppliedUndef):
            return self.of(formula.name, t=self(formula.args[0], **at))
        if isinstance(formula, sympy.Integral):
            start, end = (self(each, **at) for each in formula.limits[0][1:])
            return quad(lambda u: self(formula.function, u=u), start, end, epsabs=1e-12)[0]
        if isinstance(formula, sympy.Piecewise):
            return next(self(value, **at) for value, holds in formula.args if self.holds(holds, at))
        if formula.func in OPERATIONS:
            return OPERATIONS[formula.func](*(self(each, **at) for each in formula.args))
        return float(formula.xreplace({s: self(s, **at) for s in formula.free_symbols}))

    def holds(self, condition, at):
        return condition.xreplace({s: sympy.Float(self(s, **at)) for s in condition.free_symbols})

    def of(self, name, **at):
        if name.startswith("N_"):
            scale = np.log if self.baseline.scale == "log_time" else np.asarray
            unit = np.eye(len(self.baseline.coefficients))[int(name[2:]) - 1]
            spline = BSpline(scale(self.baseline.knot_vector), unit, self.baseline.degree)
            return float(spline(scale(at["t"])))
        if "′" in name:
            early, late = (self.of(name.replace("′", ""), t=at["t"] + h) for h in (-1e-5, 1e-5))
            return (late - early) / 2e-5
        return self(self.definitions[name], **at)


def hazards(name, times):
    setup = set_up(MODELS[name], "numeric", None, None)
    effects = np.array([EFFECTS[: setup.model.effect_count]])
    cohort = read_patients(setup.model, patient(), 3.0)
    return setup.engine.hazards(cohort, effects, np.array(times))


@pytest.mark.parametrize("symbolic", [False, True])
@pytest.mark.parametrize("name", MODELS)
def test_the_formulas_put_together_give_the_hazard(name, symbolic):
    spec, times = written(name, symbolic), [0.7, 2.2, 7.5]
    # The patient's stratum is the last.
    baseline = load_model(MODELS[name]).in_stratum({"sex": "f"}).events[0].baseline
    read = Reader(spec, equations(spec, "basis", "trajectory", "baseline"), baseline)
    found = [[read(each.rhs, t=t) for t in times] for each in equations(spec, "hazard")]
    np.testing.assert_allclose(found, hazards(name, times).hazard.value[0], rtol=1e-8)
    for each in (each for formula in spec.formulas for each in formula.equations):
        assert ElementTree.fromstring(as_mathml(each)).tag == "math"
        assert latex_of(each).isascii()


@pytest.mark.parametrize("symbolic", [False, True])
@pytest.mark.parametrize(
    ("name", "start", "end"),
    [("straight", 1, 4), ("weibull", 1, 4), ("quadratic", 1, 4), ("log_time", 0.1, 0.4)],
)
def test_a_closed_form_gives_the_cumulative_hazard(name, start, end, symbolic):
    spec = written(name, symbolic)
    _, *coefficients, integral = equations(spec, "closed_form")
    found = Reader(spec, coefficients)(integral.rhs, t=start, t_0=start, t_1=end)
    expected = np.diff(hazards(name, [start, end]).cumulative_hazard.value[0, 0])
    assert found == pytest.approx(expected[0], rel=1e-10)


@pytest.mark.parametrize(
    ("name", "closed"),
    [
        ("weibull", {"cumulative_hazard", "survival", "risk_at_known_effects", "given_history"}),
        ("spline", {"given_history"}),
        ("log_time", {"given_history"}),
        ("competing", {"cumulative_hazard", "survival", "given_history"}),
        ("counts", {"cumulative_hazard", "survival", "risk_at_known_effects"}),
        ("no_effects", {"cumulative_hazard", "survival", "risk_at_known_effects", "prediction"}),
    ],
)
def test_only_what_has_a_closed_form_is_said_to(name, closed):
    said = {each.key for each in written(name).formulas if each.closed_form}
    assert said - {"closed_form"} == closed


def test_a_closed_form_on_some_pieces_says_where():
    model = load_model(curved(events__0__associations=[link("value")]))
    assert "closed form only from 6 on." in as_text(specification(model), 6)


def test_a_weibull_power_with_a_quadratic_exponent_has_none():
    model = described(events__0__baseline=WEIBULL, events__0__associations=[link("cumulative")])
    assert not equations(specification(load_model(model)), "closed_form")


def test_printed_text_has_the_value_of_its_formula():
    spec = written("spline")
    read = Reader(spec, [])
    for column in equations(spec, "basis"):
        for (piece, _), t in zip(column.rhs.args, (1.0, 3.0, 7.0), strict=True):
            python = text_of(piece, 15).replace("·", "*").replace("^", "**")
            assert eval(python, {"t": t}) == pytest.approx(read(piece, t=t), rel=1e-12)


def test_signs_and_brackets_survive_in_every_notation():
    t, x = sympy.Symbol("t", real=True), sympy.Symbol("x")
    formula = 1.5 + sympy.Mul(-0.25, t - 2, evaluate=False) - 3e-7 * x * t**2
    assert text_of(formula) == "1.5 - 0.25·(t - 2) - 3e-7·t^2·x"
    assert latex_of(formula) == r"1.5 - 0.25 \left(t - 2\right) - 3 \cdot 10^{-7} t^{2} x"
    shown = re.sub("<.*?>|\u2062", "", as_mathml(formula))
    assert shown == "1.5−0.25(t−2)−3×10−7t2x"
    assert [rounded(x, 3) for x in (1234567, 0.00012345, 1826.25)] == [
        "1.23e+6",
        "0.000123",
        "1830",
    ]


@pytest.mark.parametrize("alpha", [-2, -1, -0.25])
def test_a_lone_negative_exponent_stays_a_factor(alpha):
    model = described(
        events__0__baseline={"type": "gompertz", "rate": 0.1, "growth": alpha},
        events__0__coefficients={},
        events__0__associations__0__alpha=alpha,
    )
    baseline, hazard = equations(specification(load_model(model)), "baseline", "hazard")
    size = "" if alpha == -1 else f"{-alpha}·"
    for each, text in ((baseline, f"0.1·exp(-{size}t)"), (hazard, f"h_0(t)·exp(-{size}m′(t))")):
        assert text_of(each.rhs) == text
        assert "frac" not in latex_of(each) + as_mathml(each)
        shown = re.sub("<.*?>|\u2062", "", as_mathml(each.rhs))
        assert shown == re.sub("[·_]", "", text).replace("-", "−")


def test_users_names_stay_text():
    name = r"\input{x}$_%&#^~<b>"
    model = described(markers__0__name=name, events__0__associations__0__marker=name)
    model["time_unit"] = "year\x1b[2J"
    spec = specification(load_model(model), symbolic=True)
    latex = as_latex(spec, 6)
    assert r"\input" not in latex
    assert r"\textbackslash{}input\{x\}\$\_\%\&\#\textasciicircum{}" in latex
    assert "\x1b" not in latex + as_text(spec, 6)
    assert not any("input" in as_mathml(e) for each in spec.formulas for e in each.equations)


def test_the_command_prints_text_or_latex(command):
    text = command("derive model.json")
    assert text.status == 0
    assert "h(t | b) = h_0(t)·exp(0.01·w_1 - 0.2·w_2 + 2·m′(t))" in text.out
    assert "α_1   death: slope of y = 2" in command("derive model.json --symbolic").out
    assert command("derive model.json --output model.tex").status == 0
    assert Path("model.tex").read_text() == command("derive model.json --format latex").out
    assert command("derive model.json --output model.json").status == 2
    assert command("derive model.json --digits 0").status == 2
