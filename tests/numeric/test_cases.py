"""The numeric engine against answers that were computed independently."""

from decimal import Decimal

import pandas as pd
import pytest

from jointrisk import predict
from tests.reference.helpers import CASES

HARD, PBC, WIDE = (
    sorted(path.parent for path in CASES.glob(f"{kind}/*/model.json"))
    for kind in ("hard", "pbc", "wide")
)


def test_no_case_is_missing():
    assert (len(HARD), len(PBC), len(WIDE)) == (25, 7, 3)


@pytest.mark.parametrize("rtol", [1e-12, 1e-7, 1e-3])
@pytest.mark.parametrize("folder", HARD + PBC + WIDE, ids=lambda folder: folder.name)
def test_a_case_is_met_within_the_stated_error(folder, rtol):
    expected = pd.read_csv(folder / "expected.csv", dtype=str)
    patients = (folder.parent if folder in PBC else folder) / "patients.csv"
    found = predict(
        folder / "model.json",
        patients,
        landmark=float(expected.landmark[0]),
        horizon=expected.horizon.unique().astype(float),
        rtol=rtol,
    )
    assert list(found.id) == list(expected.id)
    for row, truth in zip(found.itertuples(), map(Decimal, expected.risk), strict=True):
        last_digit = Decimal(1).scaleb(truth.as_tuple().exponent)
        off = abs(Decimal(repr(row.risk)) - truth)
        assert off <= Decimal(row.error) + last_digit
        assert off <= Decimal(rtol) * truth
        assert row.error <= rtol * row.risk
