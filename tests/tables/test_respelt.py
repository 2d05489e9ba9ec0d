"""Ids, levels and row names that have passed through a program with other habits."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from jointrisk import InputError, InputWarning, load_model
from jointrisk.draws import parameters_of, read_draws
from jointrisk.tables import read_effects, read_patients, read_results
from tests.shell.support import MODEL, contents, described

pytestmark = pytest.mark.usefixtures("folder")


def levels_read(cells, levels):
    model = load_model(described(covariates__sex__levels=levels, events__0__coefficients={}))
    rows = "".join(f"{at};0;1;50;{cell}\n" for at, cell in enumerate(cells))
    Path("p.csv").write_text(f"id;time;y;age;sex\n{rows}")
    return read_patients(model, "p.csv", 1.0).levels("sex").tolist()


def matched(ids, known):
    Path("r.csv").write_text("id;landmark;horizon;risk\n" + "".join(f"{x};1;1;0\n" for x in ids))
    return read_results(MODEL, ["r.csv"], np.array(known, object)).patient.tolist()


@pytest.mark.parametrize("levels", [["FALSE", "TRUE"], ["0", "1"]])
@pytest.mark.parametrize(
    "cells",
    ["TRUE FALSE", "True False", "true false", "1 0", "1.0 0.0", "1,00 0,00", "WAHR FALSCH"],
)
def test_a_truth_value_matches_its_level_in_any_programs_spelling(cells, levels):
    assert levels_read(cells.split(), levels) == [1, 0]


def test_a_level_as_typed_comes_first():
    assert levels_read(["1.0", "1", "true"], ["true", "1", "1.0"]) == [2, 1, 0]


@pytest.mark.parametrize(
    ("cell", "levels"),
    [
        ("1.10", ["1.1", "2"]),
        ("1.000", ["1", "1000"]),
        ("2", ["FALSE", "TRUE"]),
        ("1", ["01", "2"]),
    ],
)
def test_no_other_level_is_guessed(cell, levels):
    with pytest.raises(InputError, match="unknown level"):
        levels_read([cell], levels)


def test_a_cell_that_may_mean_two_levels_is_refused():
    with pytest.raises(InputError, match="may be 'TRUE' or '1'"):
        levels_read(["true"], ["TRUE", "1"])


@pytest.mark.parametrize("other", ["1e+05", "100000.0", "100000,00", "1.000000000000000000e+05"])
def test_an_id_that_was_printed_as_a_float_matches_in_either_table(other):
    assert (
        matched([other, "x"], ["x", "100000"]) == matched(["100000", "x"], ["x", other]) == [1, 0]
    )


@pytest.mark.parametrize(
    ("ids", "known"),
    [
        (["1.000"], ["1", "1000"]),
        (["1,000"], ["1", "1000"]),
        (["7.00"], ["7", "7.0"]),
        (["7.0", "7.00"], ["7"]),
        (["1.10"], ["1.1"]),
        (["1.5e+00"], ["1"]),
    ],
)
def test_no_other_id_is_guessed(ids, known):
    with pytest.raises(InputError, match="is not in the patient table"):
        matched(ids, known)


@pytest.mark.parametrize(
    ("id_", "doubt"), [("1e+05", "are read as two patients"), ("NA", "for a missing id")]
)
def test_an_id_that_r_may_have_made_gets_a_warning(id_, doubt):
    with pytest.warns(InputWarning, match=doubt):
        assert matched(["100000", id_], ["100000", id_]) == [0, 1]


def test_a_regular_index_that_pandas_saves_as_a_note_is_a_column():
    frame = pd.DataFrame({"b1": [1.0, 2, 3], "b2": 0.0}, pd.RangeIndex(6, 0, -2, name="id"))
    frame.to_parquet("e.parquet")
    assert read_effects(MODEL, "e.parquet").ids.tolist() == ["6", "4", "2"]


def test_row_numbers_without_a_heading_are_read_in_a_long_file():
    rows = [f'"{at + 1}" "p {at // 3}" {at % 3} 0.5 50 "f"\n' for at in range(3_000)]
    Path("p.txt").write_text('"id" "time" "y" "age" "sex"\n' + "".join(rows))
    found = contents(read_patients(MODEL, "p.txt", 2.0))
    assert (found["ids"][-1], found["y"][-1]) == ("p 999", (999, 2, 0.5))


@pytest.mark.parametrize(
    "rows", ['"1",1,2,\n"2",1,2,\n', '"1",1,2,3\n"1",2,2,3\n', "1,1,2,3\n2,1,2,3\n"]
)
def test_a_further_cell_of_another_origin_does_not_shift_the_columns(rows):
    Path("e.csv").write_text(f'"id","b1","b2"\n{rows}')
    with pytest.raises(InputError, match="line 2: has 4 cells where the header has 3"):
        read_effects(MODEL, "e.csv")


@pytest.mark.parametrize("numbers", ["X", "V1", "...1", "index", "Obs", ".draw", "Unnamed: 0"])
@pytest.mark.parametrize("name", ["/markers/0/sigma", "X.markers.0.sigma"])
def test_draws_keep_their_meaning_when_they_are_read_and_saved_again(numbers, name):
    Path("d.csv").write_text(f"{numbers},{name}\n1,0.25\n2,0.5\n")
    with pytest.warns(InputWarning, match="without a column"):
        models = read_draws(MODEL, "d.csv").models
    assert [parameters_of(model)["/markers/0/sigma"] for model in models] == [0.25, 0.5]
