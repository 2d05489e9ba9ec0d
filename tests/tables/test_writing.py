"""What is written reads back the same, and users' text stays text."""

import csv
import io
import json
from decimal import ROUND_CEILING, Context, Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from jointrisk import InputError, audit, predict
from jointrisk.cli.printing import Format, check_format, format_of, print_results
from jointrisk.files import opened_output
from jointrisk.tables import read_results
from tests.shell.support import MODEL, visits

pytestmark = pytest.mark.usefixtures("folder")

IDS = ["=1+1", "'=1+1", "-A1", "@x", "a;=1+1", 'say "a,b"']


@pytest.fixture(autouse=True)
def _several_slices(monkeypatch):
    monkeypatch.setattr("jointrisk.tables.writing.ROWS_AT_ONCE", 1_000)


def printed(format_, **columns):
    stream = io.StringIO()
    print_results(pd.DataFrame(columns), Format(format_), stream)
    return stream.getvalue()


def saved(results, name):
    with opened_output(Path(name)) as stream:
        print_results(results, format_of(Path(name)), stream)
    return name


def floats():
    bits = np.random.default_rng(0).integers(1, 0x7FF0 << 48, 3_000).view(np.float64)
    tens = np.array(
        [float(f"{digits}e{power}") for digits in (1, 1.1, 9.9) for power in range(-323, 308)]
    )
    return np.concatenate([bits, tens, np.nextafter(tens, 0), np.nextafter(tens, np.inf)]).tolist()


@pytest.mark.parametrize("format_", ["table", "csv", "json"])
def test_a_float_is_printed_as_the_decimal_that_it_stands_for(format_):
    text = printed(format_, risk=floats())
    if format_ == "json":
        found = [row["risk"] for row in json.loads(text, parse_float=Decimal)]
    else:
        found = list(map(Decimal, text.split()[1:]))
    assert found == [Decimal(repr(value)) for value in floats()]


def test_a_table_shows_the_least_two_digits_that_cover_the_error():
    up = Context(prec=2, rounding=ROUND_CEILING)
    found = list(map(Decimal, printed("table", error=floats()).split()[1:]))
    assert found == [up.plus(Decimal(repr(value))) for value in floats()]
    assert printed("table", error=[np.nan, 0, np.inf]).split() == ["error", "nan", "0", "inf"]


def test_a_table_lines_up_wide_characters_and_prints_markup_as_typed():
    assert printed("table", id=["患者", "[b]x[/b]"], n=[1, 20], status=["ok", ""]).splitlines() == [
        "id        n   status",
        "患者      1   ok",
        "[b]x[/b]  20",
    ]


def test_no_rows_and_gaps_can_be_printed():
    assert json.loads(printed("json", id=[], risk=[])) == []
    assert printed("table", id=[], risk=[]) == "id  risk\n"
    gaps = {"id": ["a", None], "lower": [None, Decimal("0.10")], "ok": [True, False]}
    assert json.loads(printed("json", **gaps), parse_float=str) == [
        {"id": "a", "lower": None, "ok": True},
        {"id": None, "lower": "0.10", "ok": False},
    ]


@pytest.mark.parametrize("engine", ["numeric", "reference"])
def test_parquet_keeps_every_digit_and_can_be_audited(engine):
    patients = visits(id=["=1+1", "=1+1", "007", "007", "007", "007"])
    accuracy = {"digits": 20} if engine == "reference" else {}
    results = predict(MODEL, patients, landmark=3, horizon=2, engine=engine, **accuracy)
    back = pd.read_parquet(saved(results, "r.parquet"))
    assert back["id"].tolist() == ["=1+1", "007"]
    assert [Decimal(str(x)) for x in back["risk"]] == [Decimal(str(x)) for x in results["risk"]]
    assert audit(MODEL, patients, "r.parquet", confirm=1).verdict == "pass"


def test_parquet_is_not_sent_to_a_terminal(monkeypatch):
    stream = io.StringIO()
    monkeypatch.setattr(stream, "isatty", lambda: True)
    with pytest.raises(InputError, match="name a file with --output"):
        check_format(Format.PARQUET, stream)


@pytest.mark.parametrize("delimiter", ",;\t")
def test_no_cell_is_a_formula_whatever_a_spreadsheet_splits_at(delimiter):
    text = printed("csv", id=[*IDS, "a\t=1", "＝1"], risk=0.5)
    cells = [cell for row in csv.reader(io.StringIO(text), delimiter=delimiter) for cell in row]
    assert not [cell for cell in cells if cell.startswith(tuple("=+-@＝"))]


@pytest.mark.parametrize("quote", ["kept", "dropped"])
def test_guarded_ids_come_back_to_their_own_patients(quote):
    results = pd.DataFrame({"id": IDS, "landmark": 3.0, "horizon": 2.0, "risk": 0.5})
    with open(saved(results, "r.csv"), newline="") as file:
        rows = [
            [id_.removeprefix("'" * (quote == "dropped")), *rest] for id_, *rest in csv.reader(file)
        ]
    with open("r.csv", "w", newline="", encoding="utf-8-sig") as file:
        csv.writer(file, delimiter=";").writerows(rows)
    found = read_results(MODEL, ["r.csv"], np.array(IDS, object))
    assert found.patient.tolist() == list(range(len(IDS)))


def test_an_id_that_lost_its_plus_sign_comes_back():
    Path("r.csv").write_text("id,landmark,horizon,risk\n5,3,2,0.5\n6,3,2,0.5")
    found = read_results(MODEL, ["r.csv"], np.array(["+6", "6", "+5"], object))
    assert found.patient.tolist() == [2, 1]


def test_an_id_that_may_be_either_of_two_patients_is_refused():
    Path("r.csv").write_text("id,landmark,horizon,risk\n'=1+1,3,2,0.5")
    with pytest.raises(InputError, match="with or without the first quote"):
        read_results(MODEL, ["r.csv"], np.array(IDS, object))


def test_digits_that_a_spreadsheet_dropped_are_allowed_for():
    shown = ["0.123456789", "0.000123457", "1.23457E-05", "1.2E-09", "0.5"]
    rows = [f"a,3,{horizon},{risk}" for horizon, risk in enumerate(shown)]
    Path("r.csv").write_text("\n".join(["id,landmark,horizon,risk", *rows]))
    found = read_results(MODEL, ["r.csv"], np.array(["a"], object))
    assert 2 * found.rounding == pytest.approx([1e-9, 1e-9, 1e-10, 1e-14, 1e-9], rel=1e-9, abs=0)


def test_a_file_that_the_shell_appends_to_keeps_what_it_held():
    Path("log").write_text("old\n")
    with open("log", "a") as log, opened_output(Path(f"/dev/fd/{log.fileno()}")) as stream:
        stream.write("new\n")
    assert Path("log").read_text() == "old\nnew\n"
