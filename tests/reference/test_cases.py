"""The risks that were computed independently, to the digits given."""

from decimal import Decimal
from itertools import islice

import pytest

from jointrisk.reference import ReferenceEngine
from jointrisk.reference.cubature import Cubature
from tests.reference.helpers import CASES, assert_has_digits, case_rows, entries

HARD = sorted((CASES / "hard").iterdir())
LOW_RANK = [
    "jm_piecewise_slope",
    "jm_weibull_value_slope",
    "jmbayes2_linear_area",
    "jmbayes2_two_markers",
    "stan_jm_linear_value",
]


def check(folder, digits, patients):
    rows = list(islice(case_rows(folder), patients))
    assert len(rows) == patients
    for model, cohort, horizons, expected in rows:
        risks = ReferenceEngine(model, digits).risk(cohort, horizons, None)
        assert_has_digits(risks, digits)
        for (value, error, _), truth in zip(entries(risks), expected, strict=True):
            assert abs(value - truth) <= error + Decimal(10) ** truth.as_tuple().exponent


def test_no_case_is_missing():
    assert len(HARD) == 25


@pytest.mark.parametrize("folder", HARD, ids=lambda folder: folder.name)
def test_hard_case_on_the_first_grid(folder, monkeypatch):
    grids, averages = [], Cubature.averages
    monkeypatch.setattr(Cubature, "averages", lambda plan: grids.append(plan) or averages(plan))
    check(folder, 24, 1)
    assert len(grids) == 1


@pytest.mark.parametrize("name", ["binary_marker", "competing_risks", "count_marker"])
def test_wide_case(name):
    check(CASES / "wide" / name, 15, 1)


@pytest.mark.parametrize("name", LOW_RANK)
def test_pbc_patient(name):
    check(CASES / "pbc" / name, 24, 1)


@pytest.mark.parametrize("name", ["jm_spline_ns_value", "jmbayes2_ns_value_slope"])
def test_pbc_patient_at_rank_3_and_4_to_a_few_digits(name):
    check(CASES / "pbc" / name, 5, 1)


@pytest.mark.slow
@pytest.mark.parametrize("name", LOW_RANK)
def test_every_pbc_patient(name):
    check(CASES / "pbc" / name, 24, 20)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "digits"), [("jm_spline_ns_value", 20), ("jmbayes2_ns_value_slope", 15)]
)
def test_pbc_patient_at_rank_3_and_4(name, digits):
    check(CASES / "pbc" / name, digits, 1)
