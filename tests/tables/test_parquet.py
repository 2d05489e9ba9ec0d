"""Typed columns, from Parquet and from data frames."""

import re
from datetime import date, timedelta
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from pyarrow import parquet

from jointrisk import InputError, load_model
from jointrisk.tables import read_effects, read_patients, read_results
from tests.shell.support import MODEL, contents, described, points, visits

pytestmark = pytest.mark.usefixtures("folder")

Y = [0.1, 0.7, -0.25, None, 1.125, 2]
SEX = list("ffmmmm")


def saved(**columns):
    parquet.write_table(pa.table({**visits().to_dict("list"), **columns}), "p.parquet")
    return "p.parquet"


def read(source, model=MODEL, landmark=2.0):
    return contents(read_patients(model, source, landmark))


def read_every_way(path, **options):
    """As a file, and as the two kinds of frame that pandas makes of it."""
    found = read(path, **options)
    for frame in (pd.read_parquet(path), pd.read_parquet(path, dtype_backend="pyarrow")):
        assert read(frame, **options) == found
    return found


TYPED = {
    "NaN": {},
    "null": {"y": Y},
    "float32": {"y": pa.array(Y, pa.float32()), "age": pa.array(visits()["age"], pa.float32())},
    "decimal": {"y": [None if y is None else Decimal(str(y)) for y in Y]},
    "numbers as text": {"y": [None if y is None else f" {y}" for y in Y]},
    "category": {"sex": pa.array(SEX).dictionary_encode(), "y": pa.array(Y).dictionary_encode()},
    "padded text": {"sex": pa.array([f"{sex}  " for sex in SEX], pa.large_string())},
    "other columns": {"seen": [date(2024, 1, 31)] * 6, "notes": [["a"]] * 6},
}


@pytest.mark.parametrize("form", TYPED)
def test_typed_columns_read_as_the_clean_file(form):
    assert read_every_way(saved(**TYPED[form])) == read("patients.csv")


def test_a_float32_visit_at_the_landmark_counts():
    assert float(np.float32(0.1)) > 0.1
    found = read_every_way(saved(time=np.float32([0.1, 1, 1, 1, 1, 1])), landmark=0.1)
    assert found["y"] == [(0, 0.1, 0.1)]


@pytest.mark.parametrize("rows", [1, 20])
@pytest.mark.parametrize(
    ("first", "kind"), [(7, "int8"), (7, "float32"), (10**7, "float64"), (2**63, "uint64")]
)
def test_numbers_as_ids_keep_their_digits(first, kind, rows):
    ids = np.array([first + 1] * 2 + [first] * 4, kind)
    pd.concat([visits(id=ids)] * rows).to_parquet("p.parquet")
    assert read_every_way("p.parquet")["ids"] == [str(first + 1), str(first)]


def test_levels_and_binary_markers_may_be_integers_and_booleans():
    marker = {"name": "y", "family": "bernoulli", "fixed": {}, "random": ["intercept", "time"]}
    model = load_model(described(markers=[marker], covariates__sex__levels=[0, 1]))
    path = saved(y=[True, False, None, None, True, True], sex=[1, 1, 0, 0, 0, 0])
    found = read_every_way(path, model=model)
    assert (found["y"], found["sex"]) == ([(0, 0, 1), (0, 1.5, 0), (1, 2, 1)], [[1], [0]])


def test_a_marker_may_be_null_throughout():
    assert read_every_way(saved(y=pa.nulls(6)))["y"] == []


def test_an_index_empty_rows_and_another_name_are_no_obstacle():
    visits().reindex([0, 1, 99, 2, 3, 4, 5]).set_index("id").to_parquet("p.pq")
    assert read("p.pq") == read("patients.csv")


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"time": [date(2024, 1, 31)] * 6}, "column 'time': holds dates"),
        ({"time": [timedelta(3)] * 6}, "column 'time': holds dates or durations"),
        ({"y": [[1.0]] * 6}, "column 'y': holds list<"),
        ({"id": [b"\xff"] * 6}, "column 'id': holds binary"),
        ({"id": [1, 1, None, 2, 2, 2]}, "row 3, column 'id': is missing"),
        ({"age": [1, 1, None, 2, 2, 2]}, "row 3, column 'age': is missing"),
        ({"sex": pa.array([None, *SEX[1:]]).dictionary_encode()}, "row 1, column 'sex': is miss"),
        ({"id": np.float64([2**53] * 6)}, "row 1, column 'id': 9007199254740992.0 has lost digits"),
        ({"y": [np.inf] * 6}, "row 1, column 'y': inf is not a finite number"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_fault_is_named(columns, message):
    with pytest.raises(InputError, match=re.escape(f"p.parquet: {message}")):
        read(saved(**columns))


def test_a_truncated_or_empty_file_is_refused():
    whole = Path(saved()).read_bytes()
    for size in range(0, len(whole), 97):
        Path("p.parquet").write_bytes(whole[:size])
        with pytest.raises(InputError, match="cannot be read as Parquet; is it whole"):
            read("p.parquet")
    visits()[:0].to_parquet("p.parquet")
    with pytest.raises(InputError, match="has no rows"):
        read("p.parquet")


def test_effects_and_results_may_be_parquet():
    points().astype({"b1": "float32", "b2": "float32"}).to_parquet("e.parquet")
    assert (
        read_effects(MODEL, "e.parquet").effects.tolist() == points()[["b1", "b2"]].values.tolist()
    )
    risks = {"id": [7, 8], "landmark": 3, "horizon": 2, "risk": np.float32([0.1234, np.inf])}
    pd.DataFrame(risks).to_parquet("r.parquet")
    found = read_results(MODEL, ["r.parquet"], np.array(["8", "7"], object))
    assert (found.patient.tolist(), found.risk[0], found.rounding[0]) == ([1, 0], 0.1234, 5e-5)
    assert np.isnan(found.risk[1])


def test_a_float32_id_loses_digits_sooner():
    with pytest.raises(InputError, match=r"row 1, column 'id': \S+ has lost digits"):
        read(saved(id=np.float32([2**24] * 6)))
