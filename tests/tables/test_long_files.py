"""Long files go through other code than short ones, and must read the same."""

import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from jointrisk import InputError
from jointrisk.tables import Layout, delimited, read_patients, read_table
from jointrisk.tables.numerals import looks_like_a_date
from tests.shell.support import MODEL, VISITS, contents

pytestmark = pytest.mark.usefixtures("folder")

CELLS = st.sampled_from(
    ["a", "1", "", " b ", '"c"', '"d,e"', '"f""g"', '""', "é", "\t", "\ufeff", "#", "\\", "NA"] * 4
    + ['"', ' "h,i"', '"j" ', 'k"', '"l\nm"', '"n\r\n"', ",", "\x0c", "\u2028"]
)
ROWS = st.tuples(
    st.lists(CELLS, min_size=3, max_size=3), st.sampled_from(["\n", "\r\n", "\r", "\n\n"])
)


def outcome(layout):
    try:
        table = read_table("t.csv", layout, "t")
    except InputError as error:
        return str(error)
    columns = {name: cells.tolist() for name, cells in table.columns.items()}
    return columns, list(map(table.place, range(len(columns["z"]))))


@settings(
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=300,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(st.lists(ROWS, min_size=1, max_size=8), st.integers(6, 40), st.integers(0, 3))
def test_arrow_reads_what_the_csv_module_does_wherever_blocks_end(rows, block, cut):
    text = "".join(",".join(cells) + end for cells, end in rows)
    Path("t.csv").write_bytes(f"x,y,z\n{text[: len(text) - cut]}".encode())
    layout = Layout(["z", "x"])
    by_csv = outcome(layout)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(delimited, "BLOCK", block)
        assert outcome(layout) == by_csv


@pytest.fixture(scope="module")
def cohort():
    rng, size = np.random.default_rng(7), 30_000
    patient = rng.integers(0, 9_000, size)
    return pd.DataFrame(
        {
            "id": [f"{number:05d}" for number in patient],
            "time": rng.integers(0, 8, size) / 3,
            "y": rng.normal(size=size) * 10.0 ** rng.integers(-300, 300, size),
            "age": patient / 7,
            "sex": np.array(["m", "f"])[patient % 2],
        }
    )


@pytest.mark.parametrize(
    "form", [{}, {"sep": ";", "decimal": ",", "quoting": 1, "lineterminator": "\r\n"}]
)
def test_a_long_file_is_read_to_the_last_bit(cohort, form, monkeypatch):
    monkeypatch.setattr("jointrisk.tables.numerals._ROWS_AT_ONCE", 7_000)
    monkeypatch.setattr("jointrisk.tables.table._MANY_ROWS", 7_000)
    cohort.to_csv("p.csv", **form)
    assert os.path.getsize("p.csv") > delimited.BLOCK
    ids = list(dict.fromkeys(cohort["id"]))
    number = dict(zip(ids, range(len(ids)), strict=True))
    rows = zip(cohort["id"].map(number), cohort["time"], cohort["y"], strict=True)
    found = contents(read_patients(MODEL, "p.csv", 2.0))
    assert (found["ids"], found["y"]) == (ids, sorted(row for row in rows if row[1] <= 2))
    assert found["age"] == [[int(id_) / 7] for id_ in ids]
    assert found == contents(read_patients(MODEL, cohort, 2.0))


def test_numbers_next_to_a_tie_are_rounded_correctly():
    tie = "1.00000000000000011102230246251565404236316680908203125"
    texts = [tie, f"{tie}0000001", "9007199254740993", "2.2250738585072011e-308", "2.5e-324"]
    Path("t.csv").write_text("\n".join(["x", *texts]))
    found = read_table("t.csv", Layout([], ["x"]), "t").numbers("x")
    assert found.tolist() == list(map(float, texts))


@pytest.mark.parametrize(
    ("row", "message"),
    [("a,1,x,1,m", "line 30003, column 'y': 'x' is not a"), ("a,1", "line 30003: has 2 cells")],
)
def test_a_fault_far_down_has_its_line(cohort, row, message, monkeypatch):
    monkeypatch.setattr("jointrisk.tables.numerals._ROWS_AT_ONCE", 7_000)
    Path("p.csv").write_text(f"title\n{cohort.to_csv(index=False)}{row}\n")
    with pytest.raises(InputError, match=message):
        read_patients(MODEL, "p.csv", 2.0)


def test_a_pipe_is_read():
    reading, writing = os.pipe()
    os.write(writing, VISITS.encode())
    os.close(writing)
    found = read_patients(MODEL, f"/dev/fd/{reading}", 2.0)
    os.close(reading)
    assert contents(found) == contents(read_patients(MODEL, "patients.csv", 2.0))


def test_a_number_with_a_unit_is_not_called_a_date():
    assert not any(map(looks_like_a_date, ["12.5 mg", "139.86?"]))
    assert all(map(looks_like_a_date, ["2020-01-31", "31.1.20", "31 Jan 2020", "31JAN2020"]))
