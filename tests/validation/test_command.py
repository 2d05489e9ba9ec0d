"""jointrisk validate: its output and its exit status."""

import json
from collections import Counter
from dataclasses import replace

import pytest
from sympy import Symbol, cos, sin

from jointrisk.cli import app
from jointrisk.cli.running import run
from jointrisk.numeric import NumericEngine
from jointrisk.validation import suite
from jointrisk.validation.records import Validation
from jointrisk.validation.symbolic.claims import Statement, equal
from tests.shell.support import ROOT
from tests.shell.test_manual import blocks
from tests.validation.faults import scaled, spoil, spoil_form

x = Symbol("x", real=True)
UNDECIDED = Statement(
    "topic.open", "true", "", "false", lambda wrong: [equal(sin(x) ** 2 + cos(x) ** 2, 1 + wrong)]
)


@pytest.fixture
def command(capsys):
    def run_command(*options):
        status = run(app, ["validate", *options])
        out, err = capsys.readouterr()
        assert err == ""
        if not options:
            assert max(map(len, out.splitlines())) <= 100
        return status, out

    return run_command


@pytest.fixture
def short_suite(monkeypatch):
    spoil(monkeypatch, suite, "statements", lambda statements: statements[:4])
    spoil(monkeypatch, suite, "all_examples", lambda examples: examples[:1])


def test_table(command, monkeypatch, validation):
    monkeypatch.setattr(suite, "run_suite", lambda: validation)
    status, out = command()
    assert status == 0
    assert ["all", str(len(validation.checks)), "0", "0"] in map(str.split, out.splitlines())
    assert "exact rounds to 9.963%" in out
    assert out.count("OUR OWN EXAMPLE") == len(validation.examples) - 1
    assert out.count("shown for:") == sum(bool(result.scope) for result in validation.symbolic)


def test_json(command, monkeypatch, validation):
    monkeypatch.setattr(suite, "run_suite", lambda: validation)
    status, out = command("--format", "json")
    record = json.loads(out)
    assert (status, record["verdict"]) == (0, "pass")
    assert record["counts"] == {"pass": len(validation.checks), "fail": 0, "undecided": 0}
    numbers = [number for example in record["examples"] for number in example["numbers"]]
    assert [c["id"] for c in record["symbolic"] + numbers] == [c.id for c in validation.checks]


@pytest.mark.usefixtures("short_suite")
def test_a_faulty_engine_exits_with_1(command, monkeypatch):
    spoil(monkeypatch, NumericEngine, "risk", scaled(1 + 1e-9))
    status, out = command()
    assert status == 1
    assert "FAIL  fixed slope: risk" in out
    assert "reference and numeric differ" in out


@pytest.mark.usefixtures("short_suite")
def test_a_crashing_engine_exits_with_1(command, monkeypatch):
    spoil(monkeypatch, NumericEngine, "risk", lambda computed: replace(computed, value=None))
    status, out = command()
    assert status == 1
    assert "raised TypeError" in out


@pytest.mark.usefixtures("short_suite")
def test_undecided_exits_with_3_unless_something_fails(command, monkeypatch):
    spoil(monkeypatch, suite, "statements", lambda statements: [*statements, UNDECIDED])
    status, out = command()
    assert status == 3
    assert "UNDECIDED  open: true" in out
    # No worked example runs here: the reference would keep the spoiled form in its caches.
    monkeypatch.setattr(suite, "all_examples", list)
    spoil_form(monkeypatch, "constant", antiderivative=lambda primitive: 2 * primitive)
    status, out = command()
    assert status == 1
    assert "FAIL  derivative: dH/dt = h" in out


def test_the_page_runs_and_counts_right(command, capsys, monkeypatch, validation):
    monkeypatch.setattr(suite, "run_suite", lambda: validation)
    for line in "".join(blocks("validation.md", "sh")).splitlines():
        program, name, *options = line.split()
        assert (program, name, command(*options)[0]) == ("jointrisk", "validate", 0)
    exec(*blocks("validation.md", "python"), {})
    assert capsys.readouterr().out == f"pass {validation.counts}\n[]\n"
    page = (ROOT / "docs" / "validation.md").read_text(encoding="utf-8")
    origins = Counter(each.origin for each in validation.examples for _ in each.numbers)
    assert f"the {len(validation.symbolic)} statements" in page
    assert f"through {origins['source']} figures" in page
    assert f"these {origins['ours']} values" in page


def test_a_run_without_checks_is_no_pass():
    assert Validation((), ()).verdict == "undecided"
