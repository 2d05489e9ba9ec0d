"""Tables and commands that are well formed, but not what their author meant."""

import json
from itertools import permutations
from pathlib import Path

import pandas as pd
import pytest

from jointrisk import TableFile
from jointrisk.errors import InputError, InputWarning
from tests.shell.support import described, points, risks, visits

PREDICT = "predict model.json patients.csv --landmark 3 --horizon 2"


def with_marker(name):
    return described(markers__0__name=name, events__0__associations__0__marker=name)


def cohort(times=(0, 1, 2.5)):
    rows = [(id_, time, 0.1 * time**0.1, 50, "f") for id_ in "abc" for time in times]
    return pd.DataFrame(rows, columns=["id", "time", "y", "age", "sex"])


@pytest.mark.parametrize(
    ("marker", "column", "advice"),
    [
        ("log(bili)", "bili", "is computed from 'bili'"),
        ("I(ser.bili/10)", "SER.BILI", "is computed from 'SER.BILI'"),
        ("log_bili", "bili", "{'log_bili': 'NAME'}"),
        ("bili", "log_bili", "{'bili': 'NAME'}"),
        ("log(bili)", "log.bili.", "{'log(bili)': 'log.bili.'}"),
    ],
)
def test_no_message_offers_another_quantity_in_the_place_of_a_marker(marker, column, advice):
    with pytest.raises(InputError) as refusal:
        risks(with_marker(marker), visits().rename(columns={"y": column}))
    assert advice in str(refusal.value)


def test_a_variable_cannot_be_named_as_a_function_of_itself():
    def read_from(column):
        table = visits().rename(columns={"y": column})
        return risks(with_marker("log(bili)"), TableFile(table, columns={"log(bili)": column}))

    assert read_from("log_bili").tolist() == risks().tolist()
    with pytest.raises(InputError, match="is computed from 'bili'"):
        read_from("bili")


@pytest.mark.parametrize(
    ("event_time", "visit_time"), [("time", "year"), ("Time", "obstime"), ("time", "Time")]
)
def test_the_time_of_the_event_is_not_read_for_the_fits_time(event_time, visit_time):
    model = described(metadata={"import": {"columns": {"time": visit_time}}})
    table = visits().rename(columns={"time": visit_time}).assign(**{event_time: 9})
    with pytest.raises(InputError, match=f"has both '{event_time}' and '{visit_time}'"):
        risks(model, table)
    assert risks(model, TableFile(table, columns={"time": visit_time})).tolist() == risks().tolist()
    assert risks(model, visits()).tolist() == risks().tolist()


@pytest.mark.parametrize("record", ["by hand", {"columns": []}, {"columns": {"time": 1}}])
def test_other_metadata_is_left_alone(record):
    assert risks(described(metadata={"import": record})).tolist() == risks().tolist()


@pytest.mark.parametrize(
    ("times", "question", "sign"),
    [
        ((0, 1, 2.5), {"landmark": 24}, "far before the landmark 24"),
        ((0, 1, 2.5), {"horizon": [1, 60]}, "far short of the horizon 60"),
        ((0, 182, 365), {}, "first visit after 0 is at 182"),
        ((7, 7), {}, "never changes within a patient"),
    ],
)
def test_times_that_do_not_suit_the_question_get_a_warning(times, question, sign):
    with pytest.warns(InputWarning, match=sign):
        risks(patients=cohort(times), rtol=1e-6, **question)


@pytest.mark.parametrize(
    ("times", "landmark"), [((0, 1, 2.5), 5), ((0, 1), 0), ((0,), 3), ((0, 0), 3), ((2,), 3)]
)
def test_ordinary_times_get_none(times, landmark, recwarn):
    risks(patients=cohort(times), landmark=landmark, horizon=10, rtol=1e-6)
    assert not recwarn


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (f"{PREDICT} --landmark 5", "--landmark: is given more than once"),
        (f"{PREDICT} -o risks.xlsx", "cannot be a .xlsx file"),
        ("derive model.json -o formulas.pdf", "end its name in .tex or .txt"),
        ("predict patients.csv model.json --landmark 3 --horizon 2", "the model comes first"),
        ("predict fit.rds patients.csv --landmark 3 --horizon 2", "`jointrisk import` makes one"),
        (f"{PREDICT} --draws model.json", "if the two are swapped, put the model first"),
        (f"{PREDICT} --column years=t", "expected one of 'id', 'sex', 'time', 'y', 'age'\n"),
    ],
)
def test_a_slip_in_a_command_is_named_and_writes_nothing(command, line, cause):
    before = set(Path().iterdir())
    status, out, err = command(line)
    assert (status, out, set(Path().iterdir())) == (2, "", before)
    assert cause in err


def test_the_output_has_the_short_option_of_the_other_commands(command):
    assert command(f"{PREDICT} -o risks.json").status == 0
    assert [row["risk"] for row in json.loads(Path("risks.json").read_text())] == risks().tolist()


def test_help_gives_each_default_once(command):
    assert "[default: (" not in " ".join(command("audit --help").out.split())


TABLES = {
    "patients": visits(),
    "effects": points(),
    "results": pd.DataFrame({"ID": ["a"], "LANDMARK": 3, "HORIZON": 2, "RISK": 0.5}),
    "draws": pd.DataFrame({"/markers/0/sigma": [0.3, 0.4]}),
}
PLACES = {
    "patients": "audit model.json {} patients.csv",
    "effects": f"{PREDICT} --weights-given history --effects {{}}",
    "results": "audit model.json patients.csv {}",
    "draws": f"{PREDICT} --draws {{}}",
}


@pytest.mark.parametrize(("given", "expected"), list(permutations(TABLES, 2)))
@pytest.mark.parametrize("path", ["t.csv", "t.parquet"])
def test_a_table_in_the_place_of_another_is_named(command, given, expected, path):
    TABLES[given].to_csv("t.csv", index=False)
    TABLES[given].to_parquet("t.parquet")
    status, _, err = command(PLACES[expected].format(path))
    assert status == 2
    assert "the tables seem swapped" in err
    assert f"like a table of {given} and is given as the table of {expected}" in err


def test_results_that_call_the_horizon_time_are_not_taken_for_patients(command):
    TABLES["results"].rename(columns={"HORIZON": "time"}).to_csv("t.csv")
    err = command(PLACES["results"].format("t.csv")).err
    assert "no column 'horizon'" in err
    assert "swapped" not in err


def test_a_folder_of_parquet_files_is_named(command):
    visits().to_parquet("parts", partition_cols=["sex"])
    assert "is a folder; save it as one file" in command(PLACES["patients"].format("parts")).err
