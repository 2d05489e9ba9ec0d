"""An imported stan_jm fit against a calculation that shares no code with the import."""

from pathlib import Path

import pandas as pd
import pytest

import jointrisk
from tests.rfits.support import require, run_r


@pytest.mark.slow
def test_risks_are_those_of_a_plain_quadrature_of_stans_own_model(folder):
    require("rstanarm")
    printed = run_r(Path(__file__).with_name("stan_jm_by_hand.R"))
    moved_by, apart_by = map(float, printed.split()[-2:])
    assert moved_by > 1
    assert apart_by < 1e-7

    found = jointrisk.import_fit("fit.rds", draws=0, data="visits.csv")
    by_hand = pd.read_csv("risks.csv", dtype={"id": str}).set_index(["landmark", "id", "horizon"])
    assert len(by_hand) == 36
    for landmark in (0.5, 2.5):
        visits = found.patients[found.patients["time"] <= landmark]
        ours = jointrisk.predict(
            found.model, visits, landmark=landmark, horizon=[1, 3, 8], rtol=1e-10
        ).set_index(["id", "horizon"])["risk"]
        expected = by_hand["risk"][landmark][ours.index]
        assert ours.tolist() == pytest.approx(expected.tolist(), rel=1e-7)
