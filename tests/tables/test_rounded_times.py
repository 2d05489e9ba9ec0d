"""A visit at the landmark, after a program has rounded the one or the other."""

import math
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from jointrisk import InputError, InputWarning
from jointrisk.tables import read_patients, read_results
from tests.shell.support import MODEL, contents

pytestmark = pytest.mark.usefixtures("folder")

LONG = 6.715947980835044


def patients(time, landmark, y=2):
    rows = f"other,9,1,50,m\na,0,1,50,f\na,{time},{y},50,f\nlast,0,1,50,m"
    Path("p.csv").write_text(f"id,time,y,age,sex\n{rows}")
    return read_patients(MODEL, "p.csv", landmark)


def landmark_read(time, landmark, id_="a"):
    everyone = patients(time, math.inf)
    Path("r.csv").write_text(f"id,landmark,horizon,risk\n{id_},{landmark},1,0.5")
    return read_results(MODEL, ["r.csv"], everyone.ids, everyone.visits.values()).landmark[0]


@pytest.mark.parametrize(
    ("time", "landmark"),
    [
        (".30000001", 0.3),
        ("0.300000012", 0.3),
        (float(np.float32(1.2)), 1.2),
        (3 * 0.1, 0.3),
        ("0.6666666667", 2 / 3),
        ("0.666666666666667", 2 / 3),
        ("0.7", 0.69999999),
        (LONG, 6.7159479808),
    ],
)
def test_a_visit_that_rounding_put_after_the_landmark_is_not_dropped_silently(time, landmark):
    with pytest.raises(InputError, match=r"line 4, column 'time': .* rounding error") as refusal:
        patients(time, landmark)
    advised = float(str(refusal.value).partition("give the landmark ")[2].partition(";")[0])
    assert len(contents(patients(time, advised))["y"]) == 3
    assert len(contents(patients(time, landmark, y="NA"))["y"]) == 2


@pytest.mark.parametrize(
    ("time", "landmark"), [(5.000000001, 5.0), (5.0000001, 5.0), (0.3000001, 0.3), (1e-300, 0.0)]
)
def test_any_other_visit_after_the_landmark_is_left_out(time, landmark):
    assert len(contents(patients(time, landmark))["y"]) == 2


def test_a_float32_is_held_against_each_patients_own_landmark():
    frame = pd.DataFrame({"id": [1, 2], "time": np.float32(1 / 3), "s": [1, 1 / 3], "y": 1})
    with pytest.raises(InputError, match=r"row 1, column 'time': .* rounding error"):
        read_patients(MODEL, frame.assign(age=50, sex="f"), "s")


@pytest.mark.parametrize(
    ("time", "landmark"),
    [(LONG, f"{LONG:.15g}"), (LONG, f"{LONG:.10f}"), (0.7, ".69999999"), (0.6666666667, 2 / 3)],
)
def test_a_landmark_of_results_that_was_a_visits_time_is_restored(time, landmark):
    with pytest.warns(InputWarning, match=f"r.csv: line 2: the landmark .* is read as {time}"):
        assert landmark_read(time, landmark) == time
    for id_ in ("other", "last"):
        assert landmark_read(time, landmark, id_) == float(landmark)


@pytest.mark.parametrize(
    ("time", "landmark"),
    [(0.30000001, 0.3), (5.0000000001, 5), (LONG, LONG - 1e-9), (LONG, 6.7159), (LONG, LONG)],
)
def test_any_other_landmark_stays(time, landmark):
    assert landmark_read(time, landmark) == landmark


def test_patients_who_shared_a_landmark_share_the_restored_one():
    everyone = patients(LONG, math.inf)
    saved = pd.DataFrame({"id": everyone.ids, "landmark": round(LONG, 14), "horizon": 1, "risk": 0})
    with pytest.warns(InputWarning, match="3 of 3 rows"):
        found = read_results(MODEL, [saved], everyone.ids, everyone.visits.values())
    assert found.landmark.tolist() == [LONG] * 3
