"""`jointrisk score`: the files that it reads and writes."""

import json
from pathlib import Path
from xml.etree import ElementTree

import pandas as pd
import pytest

from jointrisk.testing import score_answers
from tests.vectors.support import RISK, VECTORS, as_text, right_answers

RIGHT, HAZARD = right_answers(), "value.hazard.1"
ROWS = [{"id": id_, "answer": answer} for id_, answer in RIGHT.items()]
WITH_COMMAS = {id_: answer.replace(".", ",") for id_, answer in RIGHT.items()}


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", as_text(RIGHT)),
        ("a.csv", "\ufeffMy answers\r\n" + as_text(WITH_COMMAS, ";").replace("\n", "\r\n")),
        ("a.json", json.dumps(RIGHT)),
        ("a.json", json.dumps({i: a if a == "refused" else float(a) for i, a in RIGHT.items()})),
        ("a.json", json.dumps(ROWS)),
    ],
    ids=["csv", "spreadsheet", "texts", "numbers", "rows"],
)
def test_right_answers_pass_in_every_form(command, name, text):
    Path(name).write_text(text, encoding="utf-8")
    outcome = command(f"score {name} --rtol 1e-13")
    assert (outcome.status, outcome.err) == (0, "")
    assert outcome.out.endswith(f"verdict: pass ({len(VECTORS)} passed)\n")


def test_a_data_frame_is_scored():
    assert score_answers(pd.DataFrame(ROWS)).verdict == "pass"


@pytest.mark.parametrize(
    ("name", "text", "options", "cause"),
    [
        ("a.csv", "id,answer\nvalue.rsk.1,1\n", "", "line 2: no vector has the id 'value.rsk.1'"),
        ("a.csv", f"id,answer\n{RISK},1\n{RISK},1\n", "", "line 3: 'value.risk.1' is answered"),
        ("a.csv", f"id,answer\n{RISK},29%\n", "", "'29%' is not a number"),
        ("a.csv", f"id,answer\n{RISK},\x1b[2J\n", "", r"'\x1b[2J' is not a number"),
        ("a.csv", f"id,risk\n{RISK},1\n", "", "no column 'answer'"),
        ("a.json", f'{{"{RISK}": 1, "{RISK}": 2}}', "", "answered twice"),
        ("a.json", '[{"answer": 1}]', "", "item 1"),
        ("a.json", "{", "", "cannot be read as JSON"),
        ("a.json", "3", "", "should be an object"),
        ("a.json", "{}", "--rtol 0", "--rtol"),
        ("a.json", "{}", "--atol nan", "--atol"),
        ("a.json", "{}", "--unsupported lagg", "did you mean 'lag'?"),
        ("a.json", "{}", "--known-failures absent", "absent: cannot be read"),
        ("a.json", "{}", "--vectors-version 0", "--vectors-version"),
        ("a.json", "{}", "--junit model.json", "not an earlier report"),
        ("a.json", "{}", "--junit absent/report.xml", "cannot be written"),
    ],
)
def test_bad_input_gets_one_line(command, name, text, options, cause):
    Path(name).write_text(text)
    outcome = command(f"score {name} {options}")
    assert (outcome.status, outcome.out, outcome.err.count("\n")) == (2, "", 1)
    assert cause in outcome.err


@pytest.mark.parametrize(
    ("changes", "options", "status", "tags"),
    [
        ({}, "", 0, {}),
        ({HAZARD: "0.5"}, "", 1, {HAZARD: "failure", "verdict": "failure"}),
        ({HAZARD: "0.5"}, "--known-failures known.txt", 0, {HAZARD: "skipped"}),
        ({}, "--known-failures known.txt", 1, {"verdict": "failure"}),
        ({HAZARD: "unsupported"}, "", 3, {HAZARD: "skipped", "verdict": "failure"}),
        ({HAZARD: "unsupported"}, "--allow-unsupported", 0, {HAZARD: "skipped"}),
    ],
)
def test_the_exit_status_and_the_junit_report_agree(command, changes, options, status, tags):
    Path("a.csv").write_text(as_text(RIGHT | changes))
    Path("known.txt").write_text(f"# ours\n{HAZARD}  # see the tracker\n")
    assert command(f"score a.csv --junit report.xml {options}").status == status
    root = ElementTree.parse("report.xml").getroot()
    cases = root.findall("testsuite/testcase")
    assert int(root.get("tests")) == len(cases) == len(VECTORS) + 1
    assert {c.get("name"): c[0].tag for c in cases if len(c) and c[0].tag != "system-out"} == tags


def test_a_second_run_replaces_its_own_report(command):
    for answers, status in ((RIGHT | {HAZARD: "0.5"}, 1), (RIGHT, 0)):
        Path("a.csv").write_text(as_text(answers))
        outcome = command("score a.csv --junit report.xml --format json")
        assert outcome.status == status
    assert ElementTree.parse("report.xml").getroot().get("failures") == "0"
    assert json.loads(outcome.out)["verdict"] == "pass"
