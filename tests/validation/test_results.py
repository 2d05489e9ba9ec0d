"""What a whole run finds, and under which ids."""

from decimal import Decimal

import pytest

PRINTED = {
    "fixed.exponent": "0.35",
    "fixed.factor": "1.4191",
    "fixed.hazard": "0.05676",
    "fixed.cumulative": "0.11352",
    "fixed.risk": "0.1073",
    "fixed.percent": "10.73%",
    "exponent": "-0.14 0.21 0.56",
    "hazard": "0.03477 0.04935 0.07003",
    "cumulative": "0.06955 0.09869 0.14005",
    "risk": "0.06719 0.09398 0.13069",
    "averaged.term": "0.013438 0.046990 0.039207",
    "averaged.sum": "0.099635",
    "averaged.risk": "0.09964",
    "averaged.percent": "9.964%",
    "updated.survival": "0.96582 0.95185 0.93237",
    "updated.mass": "0.193164 0.475925 0.279711",
    "updated.total": "0.948800",
    "updated.weight": "0.2036 0.5016 0.2948",
    "updated.term": "0.013680 0.047140 0.038527",
    "updated.sum": "0.099347",
    "updated.risk": "0.09935",
    "updated.percent": "9.935%",
    "plug-in.slope": "0.35",
    "plug-in.exponent": "0.245",
    "plug-in.hazard": "0.05110",
    "plug-in.risk": "0.09716",
    "plug-in.percent": "9.716%",
    "ratio.exponent": "0.28",
    "ratio.hazard-ratio": "1.323",
}
EXACT = {
    "fixed.percent": "0.10731848145770193746835881913",
    "averaged.percent": "0.09963376897458093721621782745",
    "updated.percent": "0.09934690095440840775484139025",
    "plug-in.percent": "0.09715979833965756140499337944",
    "ratio.hazard-ratio": "1.3231298123374369356421517730",
}
FORMS_WITH_A_LIMIT = (
    "linear",
    "convex-quadratic",
    "concave-quadratic-rising-at-first",
    "concave-quadratic-falling",
    "weibull-times-linear",
    "weibull-times-linear-falling",
)
WITH_A_SCOPE = {
    "closed-form": "in-models",
    "hazard": "trajectory-calculus definition ratio window strata",
    "prediction": "ratio-form weights-sum-to-one updates-compose grows-with-horizon "
    "update-lowers-risk plug-in-gap plug-in-gap-sign",
    "spline": "linear-continuous b-spline-smooth natural-smooth natural-linear-outside "
    "baseline-tangent",
    "competing": "sum-to-one",
    "posterior": "completed-square",
    "invariance": "time-unit marker-unit covariate-origin",
}


@pytest.fixture
def figures(validation):
    (example,) = (each for each in validation.examples if each.origin == "source")
    return {number.id.removeprefix("slope-text."): number for number in example.numbers}


def test_everything_passes_under_distinct_ids(validation):
    assert [check for check in validation.checks if check.verdict != "pass"] == []
    assert validation.verdict == "pass"
    assert len({check.id for check in validation.checks}) == len(validation.checks)


def test_the_results_are_frozen_all_the_way_down(validation):
    assert isinstance(hash(validation), int)


def test_no_statement_is_dropped_and_limited_ones_say_so(validation):
    general = {
        f"closed-form.{form}.{name}"
        for form in ("constant", "weibull", *FORMS_WITH_A_LIMIT)
        for name in ("derivative", "empty-interval", "additive", "survival")
    }
    limited = {f"{topic}.{n}" for topic, names in WITH_A_SCOPE.items() for n in names.split()}
    limited |= {f"closed-form.{form}.limit" for form in FORMS_WITH_A_LIMIT}
    assert {result.id for result in validation.symbolic if not result.scope} == general
    assert {result.id for result in validation.symbolic if result.scope} == limited


def test_every_statement_is_proved_and_every_twin_refuted(validation):
    outcomes = {(r.decision.outcome, r.twin_decision.outcome) for r in validation.symbolic}
    assert outcomes == {("proved", "refuted")}


def test_every_printed_figure_is_replayed(figures):
    expected = {
        f"{name}-{k}" if " " in printed else name: figure
        for name, printed in PRINTED.items()
        for k, figure in enumerate(printed.split(), start=1)
    }
    assert {name: f.printed.figure for name, f in figures.items()} == expected
    assert {name: f.printed.replayed for name, f in figures.items()} == expected


@pytest.mark.parametrize("name", EXACT)
def test_headline_values(figures, name):
    exact = Decimal(EXACT[name])
    last_digit = Decimal(1).scaleb(exact.as_tuple().exponent)
    assert [value.source for value in figures[name].values] == ["reference", "numeric"]
    for value in figures[name].values:
        assert abs(Decimal(value.value) - exact) <= Decimal(value.error) + last_digit / 2


def test_figures_that_are_not_the_rounded_exact_value(figures):
    printed = {name: figure.printed for name, figure in figures.items()}
    differing = {name: p for name, p in printed.items() if p.correctly_rounded != p.figure}
    assert {name: p.correctly_rounded for name, p in differing.items()} == {
        "fixed.cumulative": "0.11353",
        "averaged.term-1": "0.013437",
        "averaged.sum": "0.099634",
        "averaged.risk": "0.09963",
        "averaged.percent": "9.963%",
        "updated.mass-1": "0.193165",
        "updated.total": "0.948801",
        "updated.term-1": "0.013678",
        "updated.term-2": "0.047141",
        "updated.term-3": "0.038528",
    }
    assert all(p.correctly_rounded in p.remarks[0] for p in differing.values())


def test_figures_that_do_not_follow_from_what_is_shown(figures):
    assert {
        name: remark.partition("; ")[2]
        for name, figure in figures.items()
        for remark in figure.printed.remarks
        if "as shown" in remark
    } == {
        "cumulative-1": "2 × 0.03477 as shown gives 0.06954",
        "cumulative-2": "2 × 0.04935 as shown gives 0.09870",
        "cumulative-3": "2 × 0.07003 as shown gives 0.14006",
        "updated.survival-1": "exp(-0.03477) as shown gives 0.96583",
        "plug-in.risk": "1 - exp(-2 × 0.05110) as shown gives 0.09715",
    }


def test_our_own_examples_have_three_sources(validation):
    ours = {each.id: each.numbers for each in validation.examples if each.origin == "ours"}
    assert {name: len(numbers) for name, numbers in ours.items()} == {"from-visits": 8} | {
        f"{shape}.{association}": 11
        for shape in ("linear-spline", "quadratic")
        for association in ("value", "slope", "cumulative")
    }
    sources = {tuple(v.source for v in n.values) for numbers in ours.values() for n in numbers}
    assert sources == {("reference", "numeric", "independent")}
