"""Both engines' spline bases against frozen output of R's splines package."""

import json

import numpy as np
import pytest

from jointrisk import layers
from tests.reference.helpers import CASES, model_with

FROZEN = json.loads((CASES / "splines.json").read_text())["cases"]


def test_no_frozen_basis_is_missing():
    kinds = [case["basis"]["type"] for case in FROZEN]
    assert (kinds.count("natural_spline"), kinds.count("bspline")) == (7, 27)


@pytest.mark.parametrize("engine", ["numeric", "reference"])
@pytest.mark.parametrize(
    "case", FROZEN, ids=lambda case: "-".join(map(str, case["basis"].values()))
)
def test_a_basis_has_the_columns_that_r_gives(case, engine):
    columns = np.array(case["columns"], dtype=float).T
    identity = np.eye(len(columns))
    model = model_with(covariance=identity, random=["s"], fixed={}, bases={"s": case["basis"]})
    for unit, column in zip(identity, columns, strict=True):
        found = layers(model, effects=unit, times=case["times"], quantities="m", engine=engine)
        # R works in float64 too, and extrapolates from differences of its values.
        np.testing.assert_allclose(found.value.astype(float), column, rtol=1e-12, atol=1e-13)
