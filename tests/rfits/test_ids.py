"""Patients taken out of a fit keep their own ids, visits and risks."""

from pathlib import Path

import pandas as pd
import pytest

import jointrisk
from jointrisk.errors import InputError
from tests.rfits.support import require, run_r

pytestmark = pytest.mark.slow

ASKED = {"landmark": 2, "horizon": 4}
FROM_SURVIVAL_DATA = {"survival_data": "patients.rds", "id_column": "patient"}


def make_fit(package, *arguments):
    require(package)
    run_r(Path(__file__).with_name("ids.R"), package, *arguments)


@pytest.mark.parametrize(
    ("package", "kind"),
    [
        *(
            (package, kind)
            for package in ("JM", "JMbayes2")
            for kind in ("number", "text", "factor")
        ),
        ("rstanarm", "factor"),
    ],
)
def test_each_id_has_its_own_visits_and_risk(folder, package, kind):
    make_fit(package, kind)
    options = FROM_SURVIVAL_DATA if package == "JM" else {}
    # With more than nine patients, an order by text is not the order by number.
    found = jointrisk.package_predictions(
        "fit.rds", **ASKED, patients=11, runs=2, samples=20, **options
    )
    visits = pd.read_csv("visits.csv", dtype={"patient": str}).rename(columns={"patient": "id"})
    at_risk = visits[(visits["years"] > 2) & (visits["time"] <= 2)]
    own = at_risk[at_risk["id"].isin(at_risk["id"].unique()[:11])][found.patients.columns]
    pd.testing.assert_frame_equal(found.patients, own.reset_index(drop=True), check_dtype=False)
    # The runs are short, and JMbayes2's risks are off, so only the ranking is compared.
    right = jointrisk.predict(found.model, own, **ASKED, rtol=1e-3).set_index("id")["risk"]
    assert found.results.groupby("id")["risk"].mean().corr(right, "spearman") > 0.9


def test_jm_takes_ids_only_from_the_fits_own_survival_data(command):
    make_fit("JM", "text")
    line = "peer fit.rds --landmark 2 --horizon 4 --mode plug-in -o check"
    for options, said in {
        "": "give the data frame of its coxph() call as --survival-data",
        "--survival-data patients.rds": "no column 'id'; name the one with the patients' ids",
        "--survival-data reversed.rds --id-column patient": "from the data at hand",
    }.items():
        outcome = command(f"{line} {options}")
        assert outcome.status == 2
        assert said in outcome.err
    run_r("-e", "saveRDS(readRDS('reversed.rds')[c('patient', 'years', 'death')], 'outcomes.rds')")
    outcome = command(f"{line} --survival-data outcomes.rds --id-column patient")
    assert "has another outcome in row 1" in outcome.err
    assert not Path("check").exists()


def test_jm_with_data_in_two_orders_is_doubted_and_gives_no_ids(folder):
    make_fit("JM", "text", "misordered")
    notes = jointrisk.import_fit("fit.rds", draws=0).notes
    assert any("may list them in different orders" in note for note in notes)
    with pytest.raises(InputError, match="cannot be given its patients' ids"):
        jointrisk.package_predictions("fit.rds", **ASKED, **FROM_SURVIVAL_DATA)


def test_jmbayes2_with_data_in_two_orders_is_refused(folder):
    make_fit("JMbayes2", "text", "misordered")
    with pytest.raises(InputError, match="visits of patient '004' to the outcome of patient '001'"):
        jointrisk.import_fit("fit.rds", draws=0)
