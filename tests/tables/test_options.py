"""How to read a table: `TableFile`, and the command-line options that make one."""

import json
import re
from pathlib import Path

import pytest
import typer

from jointrisk import InputError, TableFile
from jointrisk.cli.running import run
from jointrisk.cli.table_options import AS_SAVED, TableOptions, table_options
from jointrisk.tables import Layout, read_effects, read_patients, read_table
from tests.shell.support import MODEL, VISITS, contents, points, risks, visits

pytestmark = pytest.mark.usefixtures("folder")

OWN = {"id": "PATID", "time": "years", "y": "log bili"}


def read(source, **settings):
    if isinstance(source, str):
        Path("p.csv").write_text(source, encoding=settings.get("encoding", "utf-8"))
        source = "p.csv"
    return contents(read_patients(MODEL, TableFile(source, **settings), 2.0))


def test_own_names_win_over_columns_that_have_ours():
    frame = visits().rename(columns=OWN).assign(time=9.0, id="x")
    assert read(frame, columns=OWN) == read(frame.to_csv(), columns=OWN) == read(visits())
    assert risks(patients=TableFile(frame, columns=OWN)).tolist() == risks().tolist()


def test_effects_may_be_numbered_from_zero():
    own = TableFile(
        points().rename(columns={"b1": "b0", "b2": "b1", "weight": "w"}),
        columns={"b1": "b0", "b2": "b1", "weight": "w"},
    )
    assert read_effects(MODEL, own).effects.tolist() == points()[["b1", "b2"]].values.tolist()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"columns": {"tmie": "age"}}, "'tmie' is not a column that is read from this table; did"),
        ({"columns": {"time": "years"}}, "no column 'years' among"),
        ({"columns": {"y": "time"}}, "column 'time' would be read as both 'time' and 'y'"),
        ({"columns": ["id"]}, "columns: should map names to names"),
        ({"decimal": ";"}, "decimal: should be '.' or ','"),
        ({"decimal": ","}, "line 3, column 'time': '1.5' does not fit TableFile(..., decimal=',')"),
    ],
)
def test_a_setting_that_does_not_fit_is_refused(settings, message):
    with pytest.raises(InputError, match=re.escape(message)):
        read(VISITS, **settings)


@pytest.mark.parametrize(("decimal", "value"), [(",", 1.125), (".", 1125)])
def test_the_decimal_mark_settles_an_ambiguous_number(decimal, value):
    assert read('id,time,y,age,sex\na,1,"1,125",61,m', decimal=decimal)["y"] == [(0, 1, value)]


@pytest.mark.parametrize(("cell", "code"), [("ND", "ND"), ("-99", -99), ("-99.00", "-99")])
def test_own_codes_for_missing_numbers(cell, code):
    assert read(VISITS.replace("NA", cell), missing=[code]) == read(VISITS)
    assert read(visits().fillna(-99), missing=-99) == read(VISITS)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_a_named_encoding_is_read(encoding):
    assert read(VISITS.replace("b,", "Zoë,"), encoding=encoding)["ids"] == ["Zoë", "a"]


def test_columns_may_be_known_only_by_their_form():
    Path("d.csv").write_text("title\n/a/0;note;/b\n0,5;x;2\n")
    table = read_table("d.csv", Layout(["draw"], optional=["draw"], more_numbers="/.*"), "draws")
    assert {name: table.numbers(name).tolist() for name in table.columns} == {
        "/a/0": [0.5],
        "/b": [2],
    }


@pytest.mark.parametrize(("last", "header"), [("", ["/a"]), ("2", ["/a", "", ""])])
def test_columns_without_a_name_count_only_if_they_hold_something(last, header):
    Path("d.csv").write_text(f"/a,,\n1,,\n1,,{last}\n")
    assert read_table("d.csv", Layout([], more_numbers="/.*"), "draws").header == header


@pytest.fixture
def settings_of(capsys):
    app = typer.Typer()

    @app.command()
    @table_options("results", "effects")
    def show(patients: Path, *, tables: TableOptions = AS_SAVED):
        tables.of(None, "effects")
        print(json.dumps([tables.of(patients, name).settings for name in ("patients", "results")]))

    def outcome(line):
        status, (out, err) = run(app, ["p.csv", *line.split()]), capsys.readouterr()
        return err if status else json.loads(out)

    return outcome


def test_each_option_goes_to_its_own_table(settings_of):
    assert settings_of("") == [{}, {}]
    assert settings_of(
        "--column id=P --column y=a:b --missing -99 --encoding cp1252 "
        "--column results:risk=p --decimal results:comma"
    ) == [
        {"columns": {"id": "P", "y": "a:b"}, "missing": ["-99"], "encoding": "cp1252"},
        {"columns": {"risk": "p", "id": ["P", "id"]}, "decimal": ","},
    ]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("--column id", "--column: should be like id=PATID"),
        ("--column id=a --column id=b", "--column: 'id' is named twice"),
        ("--column result:id=a", "unknown table 'result'; did you mean 'results'?"),
        ("--decimal effects:comma", "--decimal: is for the table of effects, and none is given"),
        ("--decimal dot", "--decimal: should be point or comma"),
        ("--decimal point --decimal comma", "--decimal: is given twice"),
        ("--encoding ansi1", "--encoding: 'ansi1' is not an encoding"),
    ],
)
def test_a_wrong_option_is_named(settings_of, line, message):
    assert message in settings_of(line)
