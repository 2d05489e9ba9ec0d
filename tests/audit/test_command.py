"""jointrisk audit, and the files that it reads."""

import json
from pathlib import Path

import numpy as np
import pytest

from jointrisk.tables.printed_digits import rounding_of
from tests.shell.conftest import command, folder  # noqa: F401
from tests.shell.support import VISITS

AUDIT = "audit model.json patients.csv results.csv"
PREDICT = "predict model.json patients.csv --landmark 3 --horizon 0,2 --output results.csv"


@pytest.fixture
def run(request):
    run_command = request.getfixturevalue("command")
    assert run_command(PREDICT).status == 0
    return run_command


def write(*rows, header="id,landmark,horizon,risk"):
    Path("results.csv").write_text("\n".join([header, *rows]), encoding="utf-8")


def test_its_own_predictions_pass(run):
    status, out, err = run(f"{AUDIT} --format json --threshold 0.1 --threshold 0.2")
    audit = json.loads(out)
    assert (status, err, audit["verdict"], audit["diagnoses"]) == (0, "", "pass", [])
    assert len(audit["crossings"]) == 2


def test_too_few_digits_end_with_status_3(run):
    write("a,3,2,0.1", "b,3,2,0.1")
    status, out, _ = run(AUDIT)
    assert (status, out.splitlines()[0]) == (3, "verdict: inconclusive")


@pytest.mark.parametrize("cell", ["", "NA", "-nan", "Inf", "1e999", "null", "#DIV/0!"])
def test_a_failed_calculation_fails_the_audit(run, cell):
    write("a,3,0,0", f"b,3,0,{cell}")
    status, out, _ = run(f"{AUDIT} --format json")
    (fault,) = json.loads(out)["faults"]
    assert (status, fault["kind"], fault["place"]) == (1, "not a number", "line 3")


def test_decimal_commas_keep_their_digits(run):
    risks = [line.split(",") for line in Path("results.csv").read_text().splitlines()[1:]]
    rows = (f"{r[0]};3;{r[3]};{float(r[4]):.5f}".replace(".", ",") for r in risks)
    write(*rows, header="ID;Landmark;Horizon;Risk")
    assert run(AUDIT).out.startswith("verdict: pass, on the printed digits")


def test_users_text_stays_text(run):
    Path("patients.csv").write_text(VISITS.replace("\na,", "\n=\x1b[2Ja,"))
    assert run(PREDICT).status == 0
    for options in ("", " --format json"):
        status, out, _ = run(AUDIT + options)
        assert status == 0
        assert "\x1b" not in out
        assert "[2Ja" in out


@pytest.mark.parametrize(
    ("header", "row", "options", "message"),
    [
        ("id,landmark,horizon,p", "a,3,2,0.1", "", "no column 'risk'"),
        ("id,landmark,horizon,risk", "c,3,2,0.1", "", "line 2, column 'id': patient 'c' is not in"),
        ("id,landmark,horizon,risk", "a,3,-2,0.1", "", "'-2' is negative"),
        ("id,landmark,horizon,risk", "a,,2,0.1", "", "'landmark': is missing"),
        ("id,landmark,horizon,risk", "a,3,2,12%", "", "'12%' is not a number"),
        ("id,landmark,horizon,risk", "a,1e308,1e308,0.1", "", "largest time"),
        ("id,landmark,horizon,risk,se", "a,3,2,0.1,-1", "", "'-1' is negative"),
        ("id,landmark,horizon,risk,se", "a,3,2,0.1,1\nb,3,2,0.1,", "", "'se': is missing"),
        ("id,landmark,horizon,risk,event", "a,3,2,0.1,deaht", "", "did you mean 'death'"),
        ("id,landmark,horizon,risk", "a,3,2,0.1", "--rtol -1", "--rtol: should be from 0 to 1"),
        ("id,landmark,horizon,risk", "a,3,2,0.1", "--threshold 20", "--threshold: should be"),
        ("id,landmark,horizon,risk", "a,3,2,0.1", "--se-factor nan", "--se-factor: should be"),
    ],
)
def test_bad_input_gets_one_line(run, header, row, options, message):
    write(row, header=header)
    status, out, err = run(f"{AUDIT} {options}")
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert message in err


@pytest.mark.parametrize(
    ("cells", "units"),
    [
        ("0.25 0.1234 0.001", [1e-4] * 3),
        ("0.123 0.00123 1.2e-5 0", [1e-3, 1e-5, 1e-6, 1e-6]),
        ("0.5000", [1e-4]),
        ("0.1230000 0.4560000 0.7890000 0.1110000", [1e-3] * 4),
        (" ".join(repr(1 - x) for x in (0.9233, 0.8304, 0.5011, 0.8448)), [1e-4] * 4),
        ("0 0", [0.1, 0.1]),
        ("0.00 0.00", [1e-2] * 2),
    ],
)
def test_the_last_printed_digit_is_inferred_from_the_column(cells, units):
    texts = np.array(cells.split())
    assert 2 * rounding_of(texts, texts.astype(float)) == pytest.approx(units, rel=1e-9, abs=0)
