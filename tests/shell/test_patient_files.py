import re
from pathlib import Path

import numpy as np
import pytest

from jointrisk import InputError, InputWarning, load_model
from jointrisk.tables import Layout, read_patients, read_table
from tests.shell.support import MODEL, VISITS, contents, described, without_covariates

pytestmark = pytest.mark.usefixtures("folder")

HEADER, *ROWS = VISITS.splitlines()
CLEAN = {
    "ids": ["b", "a"],
    "landmark": [2, 2],
    "age": [[50.5], [61]],
    "sex": [[1], [0]],
    "y": [(0, 0, 0.1), (0, 1.5, 0.7), (1, 0, -0.25), (1, 2, 1.125)],
}


def read(text, model=MODEL, landmark=2.0):
    Path("p.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
    return contents(read_patients(model, "p.csv", landmark))


def as_r_writes(text):
    quoted = re.sub(r"\b([a-z]+)\b", r'"\1"', text).splitlines()
    return "".join(f'"{number or ""}",{line}\n' for number, line in enumerate(quoted))


def with_notes(*notes):
    return "\n".join(map(",".join, zip([HEADER, *ROWS], ["note", *notes], strict=True)))


SAVED = {
    "clean": VISITS,
    "write.csv": as_r_writes(VISITS),
    "write.csv2": as_r_writes(VISITS).replace(",", ";").replace(".", ","),
    "SAS": VISITS.replace(HEADER, HEADER.upper()).replace("NA", "."),
    "Stata": VISITS.replace("NA", ".a").replace(",0.", ",.").replace("-0.", "-."),
    "failed lookup": VISITS.replace("NA", "#N/A"),
    "bars": VISITS.replace(",", "|"),
    "single spaces": VISITS.replace("NA", "").replace(",", " "),
    "failed lookup in German": VISITS.replace("NA", "#NV"),
    "empty cell": VISITS.replace("NA", ""),
    "byte-order mark and CRLF": "\ufeff" + VISITS.replace("\n", "\r\n"),
    "CR": VISITS.replace("\n", "\r"),
    "no last newline": VISITS.rstrip(),
    "spaces": VISITS.replace(",", " , ").replace("\n", "\xa0\n"),
    "empty rows": "\n" + VISITS.replace("\n", "\n,,,,\n \n"),
    "empty columns": VISITS.replace("\n", ",,\n"),
    "title": "Visits by id, time,,,\n2024,,,,\n\n" + VISITS,
    "tabs": VISITS.replace(",", "\t"),
    "tabs and decimal commas": VISITS.replace(",", "\t").replace(".", ","),
    "semicolons and decimal points": "sep=;\n" + VISITS.replace(",", ";"),
    "minus sign": VISITS.replace("-", "−"),
    "exponents": VISITS.replace("1.125", "+1125E-3"),
    "notes": with_notes('"a, b"', '"two\nlines"', "5' 3\"", "", "1.234", "2024-01-01"),
}


@pytest.mark.parametrize("form", SAVED)
def test_a_file_as_people_save_it_reads_as_the_clean_one(form):
    assert read(SAVED[form]) == CLEAN


def changed(old, new):
    assert old in VISITS
    return VISITS.replace(old, new, 1)


FAULTS = [
    ("", "is empty"),
    (HEADER, "has no rows below the header"),
    ("\n".join(ROWS), "line 1: expected a header with the columns 'id'"),
    (VISITS.replace(",", "  "), "separated by commas, semicolons or tabs"),
    (VISITS.encode("utf-16"), "is not UTF-8"),
    (changed("b", "Zoë").encode("cp1252"), "is not UTF-8"),
    (changed(",y,", ",bili,"), "line 1: no column 'y' among 'id', 'time', 'bili'"),
    (changed("sex", "sex,y"), "line 1: column 'y' is repeated, as columns 3 and 6"),
    (changed("age", "Age,AGE"), "column 'age' is repeated"),
    ("\n".join([ROWS[0], HEADER, *ROWS[1:]]), "line 1: looks like data"),
    (VISITS + VISITS, "line 8, column 'age': 'age' is not a number"),
    (VISITS[:-6], "line 7: has 3 cells where the header has 5: column 4 is absent"),
    (changed("0.7", "0,7"), "line 3: has 6 cells where the header has 5"),
    (changed("a,4", '"a,4'), "line 7: unexpected end of data; look for a stray quote"),
    (with_notes("x", '"', '"', "", "", ""), "line 3: a quoted cell takes in the next row"),
    (changed("a,4", '"a\nb",4'), "line 7, column 'id': 'a\\nb' holds a line break"),
    (changed("a,4", ",4"), "line 7, column 'id': is missing"),
    (changed("1.5", "2024-01-31"), "line 3, column 'time': '2024-01-31' looks like a date"),
    (changed("1.5", "31JAN2024"), "looks like a date"),
    (changed("1.5", "31.01.2024"), "looks like a date"),
    (changed("1.5", "5-Jan"), "looks like a date"),
    (changed("0.7", "01. Mär"), "the number that a spreadsheet took for a date"),
    (changed("0.7", "*" * 12), "too wide for its format"),
    (changed("0.7", "A"), "missing=['A']"),
    (changed(",f", ",2"), "save the value labels, not their codes"),
    (with_notes(r'"a \"b\""', *"xxxxx"), "qmethod = 'double'"),
    (f"{HEADER}\na,45322,1,1,m\na,45400,1,1,m", "looks like a date saved as a number"),
    (f"{HEADER}\na,20240131,1,1,m", "looks like a date saved as a number"),
    (changed("a,4", ".,4"), "line 7, column 'id': '.' is how SAS and Stata write a missing id"),
    *[
        (changed("a,4", f"{id_},4"), f"'{id_}' has lost digits")
        for id_ in ("1.23457E+11", "1.2345679E12", "1.23456789012346e+17")
    ],
    (changed("a,4", "a\u200b,4"), "line 7, column 'id': 'a\\u200b' and 'a' look the same"),
    (
        changed("b,0", "Zoe\u0308,0").replace("b,", "Zoë,"),
        "'Zo\\xeb' and 'Zoe\\u0308' look the same",
    ),
    (VISITS + "Total,8.5,3.675,345,", "line 8, column 'id': 'Total' looks like a summary"),
    (VISITS[:-1] + "\0" * 9, "holds a NUL character, so it is damaged"),
    (changed("0.7", "ND"), "if it marks a missing one, give TableFile(..., missing=['ND'])"),
    (changed("1.5", "-1.5"), "line 3, column 'time': '-1.5' is negative"),
    (changed("1.5", "NA"), "line 3, column 'time': is missing, but 'y' is measured"),
    (changed("0.7", "-Inf"), "line 3, column 'y': '-Inf' is not a finite number"),
    (changed("0.7", "1e999"), "is not a finite number"),
    *[
        (changed("0.7", cell), f"line 3, column 'y': '{cell}' is not a number")
        for cell in ("<0.7", "7%", "1_0", "nan", "0x10", "#DIV/0!", "1 000")
    ],
    ("title\n\n" + changed("a,4,2", "\na,4,x"), "line 10, column 'y'"),
    (changed("61", ""), "line 4, column 'age': is missing"),
    (changed("61", "62"), "line 5, column 'age': is '61', but '62' on line 4"),
    (changed(",f", ",NA"), "line 2, column 'sex': is missing"),
    (changed(",f", ",F"), "line 2, column 'sex': unknown level 'F'; did you mean 'f'?"),
    (changed(",f", ",m"), "it must not vary within patient 'b'"),
    (changed("1.125", '"1,125"'), "line 6, column 'y': '1,125' has a comma, but '1.5' on line 3"),
    (f'{HEADER}\na,"1,125",1,61,m', "the comma in '1,125' may mark decimals or thousands"),
    ("id;time;y;age;sex\na;1.125;1;61;m", "the point in '1.125' may mark decimals or thousands"),
    ("id;time;y;age;sex\na;1.125;0,5;61;m", "'1.125' has a point, but '0,5'"),
]


@pytest.mark.parametrize(("text", "message"), FAULTS, ids=[message for _, message in FAULTS])
def test_a_fault_is_named_with_its_file_line_and_column(text, message):
    with pytest.raises(InputError, match=r"^p\.csv: [^\n]*$") as raised:
        read(text)
    assert message in str(raised.value)


def test_floats_are_read_to_the_last_bit_in_a_long_file():
    rng = np.random.default_rng(1)
    values = (rng.normal(size=5000) * 10.0 ** rng.integers(-300, 300, 5000)).tolist()
    rows = [f"{index},0,{value!r},1,m" for index, value in enumerate(values)]
    assert [value for *_, value in read("\n".join([HEADER, *rows]))["y"]] == values


def test_a_visit_that_r_wrote_at_the_landmark_counts():
    assert read(f"{HEADER}\na,2.2999999999999998,1,1,m", landmark=2.3)["y"] == [(0, 2.3, 1)]


def test_a_row_without_time_or_measurement_gives_a_patient_without_visits():
    assert read(VISITS + "c,NA,NA,40,m")["ids"] == ["b", "a", "c"]


def test_one_id_in_two_spellings_is_not_split_silently():
    with pytest.warns(InputWarning, match="are read as two patients"):
        assert read(f"{HEADER}\n7,0,1,1,m\n7.0,0,1,1,m")["ids"] == ["7", "7.0"]


def test_a_footnote_does_not_become_a_patient_silently():
    with pytest.warns(InputWarning, match="if it is a note below the table"):
        read(VISITS + "Source: the registry,,,,", load_model(without_covariates()))


@pytest.mark.parametrize(
    ("rows", "values"),
    [
        ('a,0,"1,234.5",1,m\na,1,"2,000",1,m', [1234.5, 2000]),
        ('a,0,"-1,234,567",1,m', [-1234567]),
        ("a;0;1.234,5;1;m\na;1;2.000;1;m", [1234.5, 2000]),
        ("a;0;1\u202f234,5;1;m", [1234.5]),
        ("a;0;1'234.5;1;m", [1234.5]),
    ],
)
def test_thousands_are_read_where_the_column_shows_what_they_are(rows, values):
    header = HEADER.replace(",", ";") if ";" in rows else HEADER
    assert [value for *_, value in read(f"{header}\n{rows}")["y"]] == values


def test_a_logical_covariate_from_r_is_zero_or_one():
    assert read(VISITS.replace("50.5", "TRUE").replace("61", "FALSE"))["age"] == [[1], [0]]


@pytest.mark.parametrize(("name", "kind"), [("p.xlsx", "a workbook"), ("p.dta", "a Stata data")])
def test_a_programs_own_format_is_named(name, kind):
    Path(name).write_bytes(b"PK\x03\x04\x00\xff")
    with pytest.raises(InputError, match=f"is {kind}.*save it as CSV or Parquet"):
        read_patients(MODEL, name, 2.0)


def test_levels_in_a_file_are_text():
    model = load_model(
        described(covariates__sex__levels=["NA", "01", "1"], events__0__coefficients={})
    )
    rows = f"{HEADER}\na,0,1,1,1\nb,0,1,1,NA\nc,0,1,1,01"
    assert read(rows, model)["sex"] == [[0, 1], [0, 0], [1, 0]]


def test_a_column_is_not_taken_for_another_that_differs_in_case():
    model = load_model(described(covariates__AGE={"type": "number"}))
    with pytest.raises(InputError, match="no column 'AGE'"):
        read(VISITS, model)


def test_cells_keep_their_printed_digits():
    Path("r.csv").write_text("id;risk\n1,5;0,1200\n")
    table = read_table("r.csv", Layout(["id"], ["risk", "se"], optional=["se"]), "results")
    assert {name: cells.tolist() for name, cells in table.columns.items()} == {
        "id": ["1,5"],
        "risk": ["0.1200"],
    }
