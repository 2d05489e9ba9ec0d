"""A broken engine turns the report red, and the report leads to the fault."""

from dataclasses import fields, replace
from decimal import Decimal
from pathlib import Path

import pytest

import jointrisk
from jointrisk.engine import Computed, Engine
from jointrisk.numeric import NumericEngine
from jointrisk.reference import Derivation, ReferenceEngine
from jointrisk.validation.report.checks import holds
from jointrisk.validation.report.properties import all_properties, controls, diagnostics
from jointrisk.validation.report.record import load_record
from tests.report.support import Page, typed
from tests.validation.faults import scaled, spoil

pytestmark = pytest.mark.usefixtures("small", "folder")

METHODS = {
    "trajectories": "vector.value.value.1",
    "hazards": "vector.slope.hazard.1",
    "hazard_ratio": "slope-text.ratio.hazard-ratio",
    "posterior": "vector.slope.posterior_mean.1",
    "updated_weights": "slope-text.updated.weight-1",
    "risk": "vector.slope.risk.1",
    "plug_in_risk": "slope-text.plug-in.risk",
}

small_faults = pytest.mark.parametrize(
    ("engine", "factor"), [(NumericEngine, 1 + 1e-11), (ReferenceEngine, 1 + Decimal("1e-12"))]
)


def everywhere(change):
    def changed(answer):
        if isinstance(answer, Computed):
            return change(answer)
        return replace(answer, **{f.name: change(getattr(answer, f.name)) for f in fields(answer)})

    return changed


def test_no_method_is_spared():
    assert {*METHODS, "risk_by_draw"} == {name for name in vars(Engine) if name[0] != "_"} - {
        "model"
    }


@pytest.mark.usefixtures("no_page")
def test_without_a_fault_the_small_run_passes():
    assert jointrisk.validation_report("r.html").verdict == "pass"


@pytest.mark.usefixtures("no_page")
@pytest.mark.parametrize(("method", "check"), METHODS.items())
@small_faults
def test_a_small_fault_in_any_method(monkeypatch, engine, factor, method, check):
    spoil(monkeypatch, engine, method, everywhere(scaled(factor)))
    record = jointrisk.validation_report("r.html")
    assert (record.verdict, record.verdicts.checks[check]) == ("fail", "fail")


def test_the_page_is_red_and_its_reproducer_shows_the_fault(monkeypatch, command, capsys):
    with monkeypatch.context() as patch:
        spoil(patch, NumericEngine, "risk", scaled(1 + 1e-9))
        outcome = command("validate --report r.html")
        assert outcome.status == 1
        assert "FAIL  slope-text.fixed.risk" in outcome.out
        found = Page("r.html")
        assert ("div", {"class": "verdict fail"}) in found.tags
        assert "layer “risk”, in the numeric engine" in found.sections["anomalies"]
        question, reproducer = found.blocks[:2]
        assert '"quantity": "risk"' in question
        assert typed(reproducer) == 1
        assert "checks repeated: 1\n" in capsys.readouterr().out
    repaired = jointrisk.recheck("r.json")
    assert (repaired.reproduced, repaired.recorded_verdict, repaired.verdict) == (
        False,
        "fail",
        "pass",
    )


def test_engines_that_crash_or_give_nan_still_get_a_report(monkeypatch, command, results):
    def broken(*_):
        raise ZeroDivisionError("<b>planted</b>")

    spoil(monkeypatch, NumericEngine, "hazards", everywhere(scaled(float("nan"))))
    monkeypatch.setattr(ReferenceEngine, "posterior", broken)
    monkeypatch.setattr(Derivation, "trajectory", broken)
    outcome = command("audit model.json patients.csv results.csv --report r.html")
    assert outcome.status == 1
    assert "cannot be relied on" in outcome.err
    found = Page("r.html")
    assert "no conclusion can be drawn" in found.sections["verdict"]
    assert "gave NaN" in found.sections["anomalies"]
    for section in ("specification", "anomalies"):
        assert "ZeroDivisionError: <b>planted</b>" in found.sections[section]
    assert Path("r.json").exists()


@pytest.mark.filterwarnings("default:the audit stopped")
@pytest.mark.parametrize("engine", [NumericEngine, ReferenceEngine])
def test_an_engine_that_crashes_only_in_the_audit(monkeypatch, command, capsys, results, engine):
    risk = engine.risk

    def broken(self, cohort, *arguments, **options):
        if {"a", "b"} & set(cohort.ids):
            raise ZeroDivisionError("<b>planted</b>")
        return risk(self, cohort, *arguments, **options)

    monkeypatch.setattr(engine, "risk", broken)
    alone = command("audit model.json patients.csv results.csv")
    assert alone.status == 3
    assert alone.out.startswith("verdict: inconclusive, because jointrisk itself failed")

    outcome = command("audit model.json patients.csv results.csv --report r.html")
    assert outcome.status == 1
    assert "cannot be relied on" in outcome.err
    found, verdicts = Page("r.html"), load_record(Path("r.json")).verdicts
    assert (verdicts.installation, verdicts.audit) == ("fail", "inconclusive")
    assert [id_ for id_, x in verdicts.checks.items() if x == "fail"] == ["audit.engines"]
    assert ("div", {"class": "verdict fail"}) in found.tags
    assert "no conclusion can be drawn" in found.sections["verdict"]
    assert "ZeroDivisionError: <b>planted</b>" in found.sections["anomalies"]
    assert typed(found.blocks[0]) == 1
    assert "reproduced: yes" in capsys.readouterr().out


def unmet(prefixes):
    """Return, for each property, whether a comparison failed. A crash would not count."""
    chosen = (each.run() for each in all_properties() if each.id.startswith(prefixes))
    return {result.id: not all(map(holds, result.conditions)) for result in chosen}


@small_faults
def test_a_small_fault_in_the_risks_by_draw(monkeypatch, engine, factor):
    check = "assumption.parameter-draws"
    assert unmet(check) == {check: False}
    spoil(monkeypatch, engine, "risk_by_draw", scaled(factor))
    assert unmet(check) == {check: True}


def test_every_property_of_the_engines_can_fail(monkeypatch):
    nonsense = everywhere(lambda computed: replace(computed, value=0 * computed.value - 0.5))
    for method in METHODS:
        spoil(monkeypatch, NumericEngine, method, nonsense)
    found = unmet(("behaviour", "assumption", "specification"))
    assert found == dict.fromkeys(found, True)


def test_every_diagnostic_can_fail(monkeypatch):
    def spoilt(found):
        (curve,), (risk,), (grids,) = found.trajectories, found.risks, found.convergence
        update = replace(curve.update, after=curve.update.before)
        return replace(
            found,
            findings=(),
            trajectories=(replace(curve, update=update, extrapolated=[False] * len(curve.time)),),
            risks=(replace(risk, risk=risk.plug_in_mean),),
            convergence=(replace(grids, refinements=grids.refinements[::-1]),),
        )

    spoil(monkeypatch, diagnostics, "run_explanation", spoilt)
    found = unmet("diagnostic")
    assert found == dict.fromkeys(found, True)


def test_a_control_fails_if_its_wrong_answer_goes_unnoticed(monkeypatch):
    monkeypatch.setattr(controls, "_wrong_risk", lambda _, vector: float(vector.expected))
    found = unmet("control")
    assert found == dict.fromkeys(found, True)
