"""Models, cohorts and checks that the reference engine's tests share."""

import csv
from collections import defaultdict
from decimal import Decimal
from fractions import Fraction
from pathlib import Path

import mpmath
import numpy as np
from flint import arb, arb_mat, fmpq

from jointrisk.cohort import Cohort, Points, Visits
from jointrisk.engine import OK
from jointrisk.model import CategoryCovariate, Event, load_model
from jointrisk.reference import derive
from jointrisk.reference.balls import balls, rational
from jointrisk.reference.counts import Counts
from jointrisk.reference.patient import Patient
from jointrisk.reference.segments import Segment
from jointrisk.reference.survivors import History, Survivors

CASES = Path(__file__).parents[1] / "cases"
WEIBULL = {"type": "weibull", "shape": 1.4, "rate": 0.05}
CONSTANT = {"type": "constant", "rate": 0.1}
VISITS = [(0.0, 0.6), (1.0, 1.1)]


def constant(rate):
    return CONSTANT | {"rate": rate}


def link(kind, alpha, **more):
    return {"marker": "y", "type": kind, "alpha": alpha, **more}


def model_with(
    *associations,
    baseline=CONSTANT,
    covariance=((1.0, 0.06), (0.06, 0.04)),
    random=("intercept", "time"),
    fixed=None,
    family="gaussian",
    **more,
):
    fixed = {"intercept": 0.5, "time": 0.2} if fixed is None else fixed
    noise = {"sigma": 0.4} if family == "gaussian" else {"family": family}
    return load_model(
        {
            "format": 1,
            "random_covariance": covariance,
            "markers": [{"name": "y", **noise, "fixed": fixed, "random": random}],
            "events": [{"name": "death", "baseline": baseline, "associations": associations}],
            **more,
        }
    )


def competing(model, baseline, *associations):
    """Add an event."""
    rival = Event(name=f"rival {len(model.events)}", baseline=baseline, associations=associations)
    return model.model_copy(update={"events": (*model.events, rival)})


def cohort_of(*landmarks, visits=(), **covariates):
    """Patients who differ only in their landmarks. The visits are of the marker y."""
    rows = [(i, *visit) for i, at in enumerate(landmarks) for visit in visits if visit[0] <= at]
    patient, time, value = np.array(rows, dtype=float).reshape(-1, 3).T
    return Cohort(
        np.array([str(i) for i in range(len(landmarks))], dtype=object),
        np.array(landmarks, dtype=float),
        {name: np.tile(columns, (len(landmarks), 1)) for name, columns in covariates.items()},
        {"y": Visits(patient.astype(np.intp), time, value)},
    )


def points_of(effects, weights, given):
    owner = np.zeros(len(weights), dtype=np.intp)
    return Points(owner, np.array(weights, dtype=float), np.array(effects, dtype=float), given)


def case_rows(folder):
    """Yield (model, one patient, horizons, expected risks) for each patient of a case."""
    model = load_model(folder / "model.json")
    table = next(path for at in (folder, folder.parent) if (path := at / "patients.csv").exists())
    visits, expected = _read(table), defaultdict(list)
    for row in _read(folder / "expected.csv"):
        expected[row["id"], float(row["landmark"])].append(row)
    for (name, landmark), rows in expected.items():
        cohort = _patient(model, [visit for visit in visits if visit["id"] == name], landmark)
        horizons = np.array(list(dict.fromkeys(float(row["horizon"]) for row in rows)))
        yield model, cohort, horizons, [Decimal(row["risk"]) for row in rows]


def _read(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def _patient(model, rows, landmark):
    covariates, visits = {}, {}
    for name, kind in model.covariates.items():
        cell, is_category = rows[0][name], isinstance(kind, CategoryCovariate)
        columns = [cell == level for level in kind.levels[1:]] if is_category else [float(cell)]
        covariates[name] = np.array([columns], dtype=float)
    for name in (marker.name for marker in model.markers):
        pairs = [(float(r["time"]), float(r[name])) for r in rows if r[name] not in ("", "NA")]
        time, value = np.array(sorted(p for p in pairs if p[0] <= landmark)).reshape(-1, 2).T
        visits[name] = Visits(np.zeros(len(time), dtype=np.intp), time, value)
    return Cohort(np.array(["1"], dtype=object), np.array([landmark]), covariates, visits)


def entries(computed):
    return list(zip(computed.value.flat, computed.error.flat, computed.status.flat, strict=True))


def assert_has_digits(computed, digits):
    assert computed.kind == "bound"
    for value, error, status in entries(computed):
        assert status == OK
        figures = len(value.as_tuple().digits)
        assert figures == digits or (error == 0 and figures < digits)
        assert error <= (Decimal(10) ** (value.adjusted() + 1 - digits) if value else 0)


def assert_holds(computed, truths, digits, known_to=None):
    """The values have their digits, and hold truths that are known to 4 digits more."""
    assert_has_digits(computed, digits)
    slack = Fraction(1, 10 ** (known_to or digits + 4))
    for (value, error, _), truth in zip(entries(computed), np.ravel(truths), strict=True):
        exact = Fraction(mpmath.nstr(truth, digits + 10) if type(truth) is mpmath.mpf else truth)
        assert abs(Fraction(value) - exact) <= Fraction(error) + slack * abs(exact)


def assert_overlap(one, other):
    for (x, error, _), (y, more, _) in zip(entries(one), entries(other), strict=True):
        assert abs(Fraction(x) - Fraction(y)) <= Fraction(error) + Fraction(more)


def segment_of(*rows, start=0, end=1, shape=1, rate=1, pole=None, event=0):
    """Row j holds the coefficients of t^j in (a, c); `pole` is an origin and its row."""
    atoms = [(fmpq(0), power) for power in range(len(rows))]
    if pole:
        atoms, rows = [*atoms, (rational(pole[0]), -1)], [*rows, pole[1]]
    numbers = map(rational, (start, end, rate, shape))
    return Segment(
        *numbers, tuple(atoms), arb_mat([list(map(rational, row)) for row in rows]), event, fmpq(0)
    )


def vector(*numbers):
    return balls(map(arb, numbers))


def no_counts(axes):
    return Counts([], vector(), vector(), np.empty((0, axes), dtype=object))


def to_mpf(ball):
    return mpmath.mpf(ball.mid())


def survivors_of(model, cohort, *horizons):
    patient = Patient(derive(model), cohort, 0)
    return Survivors(History(patient), patient.windows(list(map(rational, horizons))))
