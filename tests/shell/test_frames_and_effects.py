import re

import numpy as np
import pandas as pd
import pytest

from jointrisk import InputError, InputWarning, load_model
from jointrisk.tables import read_covariates, read_effects, read_patients
from tests.shell.support import MODEL, contents, described, points, visits, without_covariates

ONE_THEN_ZERO = np.array([1, 1, 0, 0, 0, 0])


def read(frame, model=MODEL, landmark=2.0):
    return contents(read_patients(model, frame, landmark))


def test_a_frame_reads_as_its_file_and_is_left_alone(folder):
    frame = visits()
    assert read(frame) == read("patients.csv")
    assert read(frame.convert_dtypes()) == read(frame.astype(object)) == read(frame)
    assert read(frame.reindex([0, 1, 99, 2, 3, 4, 5])) == read(frame)
    pd.testing.assert_frame_equal(frame, visits())


@pytest.mark.parametrize("dtype", [int, float, bool, str, object, "category", "Int64"])
def test_zero_and_one_of_any_type_match_their_levels(dtype):
    model = load_model(described(covariates__sex__levels=["0", "1"]))
    assert read(visits(sex=pd.Series(ONE_THEN_ZERO).astype(dtype)), model)["sex"] == [[1], [0]]


@pytest.mark.parametrize("dtype", [int, float, "category", "Int64"])
def test_numbers_as_ids_become_text(dtype):
    assert read(visits(id=pd.Series(10 + ONE_THEN_ZERO).astype(dtype)))["ids"] == ["11", "10"]


def test_ids_may_be_in_the_index_or_be_bytes():
    assert (
        read(visits().set_index("id")) == read(visits().set_index(["id", "time"])) == read(visits())
    )
    assert read(visits().set_index("id", drop=False)) == read(visits())
    assert read(visits().reindex([0, 1, 99, 2, 3, 4, 5]).rename_axis("row")) == read(visits())
    assert read(visits(id=[b"b"] * 2 + [b"a"] * 4)) == read(visits())


def test_one_number_is_one_id_however_it_is_stored():
    assert read(visits(id=pd.Series([1, 1.0, 2, "2", 2.0, 2], dtype=object)))["ids"] == ["1", "2"]


def test_long_integer_ids_keep_their_digits():
    assert read(visits(id=2**60 + ONE_THEN_ZERO))["ids"] == [str(2**60 + 1), str(2**60)]


def test_a_number_that_fits_two_levels_is_refused():
    model = load_model(described(covariates__sex__levels=["01", "1"]))
    with pytest.raises(InputError, match="1 may be '01' or '1'"):
        read(visits(sex=1), model)


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        (visits().iloc[:0], "patients: has no rows"),
        (pd.concat({"x": visits()}, axis=1), "no column 'id' among \"('x', 'id')\""),
        (visits().to_dict(), "patients: is a dict; give a data frame or a path"),
        (pd.concat([visits(), visits()[["y"]]], axis=1), "column 'y' is repeated"),
        (visits(time=pd.Timestamp("2024-01-31")), "column 'time': holds dates"),
        (visits(time=pd.Timedelta(days=3)), "column 'time': holds dates or durations"),
        (visits(y=np.inf).iloc[2:], "patients: row 2, column 'y': inf is not a finite number"),
        (visits(id=[1, 1, np.nan, 2, 2, 2]), "row 2, column 'id': is missing"),
        (visits(id=["b", "b", None, "a", "a", "a"]), "row 2, column 'id': is missing"),
        (visits(id=2.0**60), "has lost digits as a float"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_fault_in_a_frame_is_named(frame, message):
    with pytest.raises(InputError, match=re.escape(message)):
        read(frame)


def test_each_patient_keeps_the_visits_up_to_their_own_landmark():
    cohort = read(visits(s=[1, 1, 4, 4, 4, 4]), landmark="s")
    assert cohort["landmark"] == [1, 4]
    assert [(patient, time) for patient, time, _ in cohort["y"]] == [(0, 0), (1, 0), (1, 2), (1, 4)]


@pytest.mark.parametrize(
    ("own", "message"), [(-1, "is negative"), (np.nan, "is missing"), (range(6), "must not vary")]
)
def test_a_column_of_landmarks_is_checked(own, message):
    with pytest.raises(InputError, match=f"column 's': .*{message}"):
        read(visits(s=own), landmark="s")


@pytest.mark.parametrize("order", [[0, 1, 2, 3], [2, 3, 1, 0]])
def test_points_are_sorted_whatever_the_order_of_rows(order):
    found, _ = read_effects(MODEL, points().iloc[order]).points("history")
    assert found.patient.tolist() == [0, 0, 1, 1]
    assert found.weight.tolist() == [1, 3, 1, 1]
    assert found.effects.tolist() == [[-0.5, -0.1], [0.5, 0.3], [0, 0.1], [0.25, -0.2]]


def test_draws_weigh_the_same():
    assert read_effects(MODEL, points(draw=1).drop(columns="weight")).weight.tolist() == [1] * 4


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        (points(weight=[1, -1, 1, 1]), "row 1, column 'weight': -1 is negative"),
        (points(weight=[1, 0, 1, 0]), "is zero in every row of patient 'b'"),
        (points(weight=[1, np.nan, 1, 1]), "row 1, column 'weight': is missing"),
        (points(b2=np.nan), "row 0, column 'b2': is missing"),
        (points().drop(columns="b2"), "no column 'b2'"),
        (points(b0=1), "column 'b0': is not among the model's random effects (b1, b2)"),
        (points(B3=1), "column 'B3': is not among"),
        *[
            (points().rename(columns={"weight": name}), f"{name!r}: did you mean 'weight'?")
            for name in ("weights", "wieght", "w", "Probability")
        ],
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_fault_in_the_effects_is_named(frame, message):
    with pytest.raises(InputError, match=f"^effects: .*{re.escape(message)}"):
        read_effects(MODEL, frame)


def test_with_effects_the_patients_are_theirs_and_need_only_covariates():
    patients = visits().drop(columns=["time", "y"])
    cohort = contents(read_covariates(MODEL, patients, 1.0, read_effects(MODEL, points())))
    assert (cohort["ids"], cohort["age"], cohort["y"]) == (["a", "b"], [[61], [50.5]], [])


def test_effects_of_an_unknown_patient_are_refused():
    effects = read_effects(MODEL, points(id=["a", "b", "a", "B"]))
    with pytest.raises(InputError, match="row 3, column 'id': patient 'B' is not in patients"):
        read_covariates(MODEL, visits(), 1.0, effects)


def test_a_patient_without_effects_is_not_dropped_silently():
    with pytest.warns(InputWarning, match="1 of 2 patients have no row in effects .* 'b'"):
        cohort = read_covariates(MODEL, visits(), 1.0, read_effects(MODEL, points(id="a")))
    assert cohort.ids.tolist() == ["a"]


def test_the_patient_table_may_be_left_out_only_without_covariates():
    effects, plain = read_effects(MODEL, points()), load_model(without_covariates())
    assert read_covariates(plain, None, 1.0, effects).ids.tolist() == ["a", "b"]
    with pytest.raises(InputError, match=r"patient table is needed, .* 'age', 'sex'"):
        read_covariates(MODEL, None, 1.0, effects)
    with pytest.raises(InputError, match="'s' names a column"):
        read_covariates(plain, None, "s", effects)
