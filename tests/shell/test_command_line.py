import csv
import io
import json
import os
import subprocess
import sys
from decimal import Decimal
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import jointrisk
from jointrisk.cli.printing import Format, print_results
from jointrisk.text import guard_formula, unguard_formula
from tests.shell.support import CASES, MODEL, points, risks, visits

PREDICT = "predict model.json patients.csv --landmark 3 --horizon 2"
NO_LANDMARK = PREDICT.replace(" --landmark 3", "")
INPUTS = {"model.json", "patients.csv", "effects.csv"}


def rows_of(text, format_="csv"):
    if format_ == "json":
        return json.loads(text, parse_float=str, parse_constant=pytest.fail)
    if format_ == "csv":
        return list(csv.DictReader(io.StringIO(text)))
    header, *rows = (line.split() for line in text.splitlines())
    return [dict(zip(header, row, strict=True)) for row in rows]


def printed(format_, **columns):
    stream = io.StringIO()
    print_results(pd.DataFrame(columns), Format(format_), stream)
    return rows_of(stream.getvalue(), format_)


@pytest.mark.parametrize("format_", ["table", "csv", "json"])
@pytest.mark.parametrize("engine", ["numeric", "reference"])
def test_every_format_prints_the_whole_risk_and_no_less_than_its_error(command, engine, format_):
    status, out, err = command(
        f"{PREDICT},0.5 --effects effects.csv --weights-given history "
        f"--engine {engine} --format {format_}"
    )
    expected = jointrisk.predict(
        MODEL,
        visits(),
        landmark=3,
        horizon=[2, 0.5],
        effects=points(),
        weights_given="history",
        engine=engine,
    )
    assert (status, err) == (0, "")
    for row, exact in zip(rows_of(out, format_), expected.to_dict("records"), strict=True):
        assert list(row) == list(exact)
        assert (row["id"], float(row["horizon"])) == (exact["id"], exact["horizon"])
        assert Decimal(row["risk"]) == Decimal(str(exact["risk"]))
        assert 1 <= Decimal(row["error"]) / Decimal(str(exact["error"])) < Decimal("1.1")


def test_a_table_rounds_an_error_up():
    errors = [1.01e-15, 1e-15, 9.91e-9, Decimal("1.01e-2000000"), 0.0, np.inf]
    shown = ["1.1e-15", "1.0e-15", "1.0e-8", "1.1e-2000000", "0", "inf"]
    assert [row["error"] for row in printed("table", error=errors)] == shown


def test_json_has_null_where_there_is_no_number():
    rows = printed("json", risk=[np.nan, Decimal("NaN")], error=[np.inf, Decimal("Infinity")])
    assert rows == [{"risk": None, "error": None}] * 2


def test_a_landmark_may_name_a_column_and_horizons_may_come_one_by_one(command):
    visits(s=[1, 1, 4, 4, 4, 4]).to_csv("patients.csv")
    rows = rows_of(command(f"{NO_LANDMARK} --horizon 1 --landmark s --format csv").out)
    assert [row["landmark"] + row["horizon"] for row in rows] == ["12", "11", "42", "41"]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("predikt", "No such command 'predikt'"),
        ("predict model.json patients.csv --horizon 1", "Missing option '--landmark'"),
        ("predict none.toml --landmark 1 --horizon 1", "none.toml: cannot be read"),
        ("predict model.json . --landmark 1 --horizon 1", ".: cannot be read"),
        ("predict model.json effects.csv --landmark 1 --horizon 1", "effects.csv: line 1: no col"),
        (f"{PREDICT} --formt csv", "--formt"),
        (f"{PREDICT} --format xml", "'xml' is not one of"),
        (f"{PREDICT},x", "--horizon: 'x' is not a number"),
        (
            f"{NO_LANDMARK} --landmark 1 --horizon 1 2.5 5",
            "as in --horizon 1,2.5,5",
        ),
        ("predict model.json --landmark 1 --horizon 1, 2", "as in --horizon 1,2"),
        (f"{PREDICT},1_0", "--horizon: '1_0' is not a number"),
        (f"{NO_LANDMARK} --landmark 2,5", "--landmark: '2,5' is not a number"),
        (f"{NO_LANDMARK} --landmark nan", "--landmark: should be a finite number"),
        (f"{NO_LANDMARK} --landmark -1 --output out.csv", "--landmark: should not be negative"),
        (f"{PREDICT} --digits 5", "--digits: applies to the reference"),
        (f"{PREDICT} --effects effects.csv", "--weights-given: is needed"),
        (f"{PREDICT} --output none/out.csv", "none/out.csv: cannot be written"),
        (f"{PREDICT} --output .", ".: cannot be written"),
        ("example --copy-to model.json/x", "model.json/x: Not a directory"),
    ],
)
def test_bad_input_or_usage_is_one_line_and_status_2(command, line, message):
    status, out, err = command(line)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert message in err
    assert set(os.listdir()) == INPUTS


def test_missed_accuracy_is_status_3_with_the_rows_marked(command):
    status, out, err = command(f"{PREDICT} --rtol 1e-15 --format csv")
    reason = rows_of(out)[0]["status"]
    assert (status, err.count("\n")) == (3, 1)
    assert reason != "ok"
    assert reason in err


def test_patients_left_out_are_reported(command):
    points(id="a").to_csv("effects.csv")
    status, _, err = command(f"{PREDICT} --effects effects.csv --weights-given history")
    assert status == 0
    assert "patients.csv: 1 of 2 patients have no row in effects.csv" in err


def test_an_output_file_takes_its_format_from_its_name_and_keeps_its_permissions(command):
    Path("out.json").touch(0o600)
    assert command(f"{PREDICT} --output out.json") == (0, "", "")
    assert [row["risk"] for row in json.loads(Path("out.json").read_text())] == risks().tolist()
    assert Path("out.json").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("output", [*sorted(INPUTS), "link"])
def test_an_input_is_never_overwritten(command, output):
    Path("link").symlink_to("patients.csv")
    before = Path(output).read_bytes()
    outcome = command(f"{PREDICT} --effects effects.csv --weights-given history --output {output}")
    assert (outcome.status, Path(output).read_bytes()) == (2, before)
    assert "is an input" in outcome.err


def test_an_interrupt_while_writing_leaves_the_old_file(command, monkeypatch):
    def interrupted(results, format_, stream):
        stream.write("half")
        raise KeyboardInterrupt

    monkeypatch.setattr(sys.modules["jointrisk.cli.predict"], "print_results", interrupted)
    Path("out.csv").write_text("old")
    assert command(f"{PREDICT} --output out.csv") == (130, "", "")
    assert Path("out.csv").read_text() == "old"
    assert set(os.listdir()) == {*INPUTS, "out.csv"}


def test_a_closed_pipe_ends_quietly():
    reading, writing = os.pipe()
    os.close(reading)
    line = [sys.executable, "-m", "jointrisk", "--version"]
    ended = subprocess.run(line, stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert (ended.returncode, ended.stderr) == (141, b"")


def test_csv_guards_formulas_and_nothing_else():
    plain = ["007", "-5", "+1.5", "'quoted", "a,b", "a=b"]
    formulas = ["=1+1", "-1+1", "+A1", "@SUM(1)", "'=1+1"]
    cells = [row["id"] for row in printed("csv", id=plain + formulas)]
    assert cells == plain + [f"'{text}" for text in formulas]


@settings(derandomize=True, deadline=None, database=None)
@given(st.text("'=+-@5.a", max_size=5))
def test_the_guard_can_be_undone(text):
    assert unguard_formula(guard_formula(text)) == text


@pytest.mark.parametrize("format_", ["table", "csv", "json"])
def test_an_id_cannot_drive_the_terminal(command, monkeypatch, format_):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    visits(id="[red]\x1b[2J\x9b\u202e")[:2].to_csv("patients.csv")
    out = command(f"{PREDICT} --format {format_}").out
    assert "[red]\\" in out
    assert out.replace("\n", "").isprintable()


def test_the_example_gives_the_known_answers_and_credits_the_data(command):
    status, out, err = command("example")
    file = CASES / "pbc" / "jm_weibull_value_slope" / "expected.csv"
    known = {(row["id"], row["horizon"]): float(row["risk"]) for row in rows_of(file.read_text())}
    found = {(row["id"], row["horizon"]): float(row["risk"]) for row in rows_of(out, "table")}
    assert (status, len(found)) == (0, 12)
    assert found == pytest.approx({key: known[key] for key in found}, rel=1e-12, abs=0)
    assert "Mayo Clinic" in err


def test_the_copied_example_runs_as_it_says_and_overwrites_nothing(command):
    suggested = command("example --copy-to new/pbc").err.split("now try: jointrisk ")[1]
    assert command(suggested).out == command("example").out
    assert command("example --copy-to .").status == 2
    assert set(os.listdir()) == {*INPUTS, "new"}


def test_schema_version_and_help(command):
    assert json.loads(command("schema").out) == jointrisk.model_schema()
    assert command("--version") == (0, f"jointrisk {version('jointrisk')}\n", "")
    assert "predict" in command("").out
