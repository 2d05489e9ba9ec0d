"""What the audit says of JM's, JMbayes2's and rstanarm's own predictions."""

import pytest

import jointrisk
from tests.audit.support import names
from tests.shell.support import CASES


def audit_of(model, file):
    inputs = CASES / "pbc" / model / "model.json", CASES / "pbc" / "patients.csv"
    return jointrisk.audit(*inputs, CASES / "peers" / model / f"{file}.csv", confirm=1)


@pytest.mark.parametrize(
    ("model", "file", "name", "most_left"),
    [
        ("jm_weibull_value_slope", "plug_in", "plug_in_mode", 2e-5),
        ("jm_piecewise_slope", "plug_in", "plug_in_mode", 7e-3),
        ("jmbayes2_linear_area", "fixed_long", "landmark_update_wrong_hazard", 0.01),
        ("jmbayes2_ns_value_slope", "fixed_long", "landmark_update_wrong_hazard", 0.02),
    ],
)
def test_known_faults_are_named(model, file, name, most_left):
    audit = audit_of(model, file)
    assert (audit.verdict, names(audit)) == ("fail", [name])
    assert audit.diagnoses[0].largest_left < most_left


@pytest.mark.parametrize(
    ("model", "file"),
    [
        ("jmbayes2_linear_area", "fixed_long_repaired"),
        ("jmbayes2_ns_value_slope", "fixed_long_repaired"),
        ("jm_weibull_value_slope", "fixed_200"),
        ("jm_weibull_value_slope", "fixed_long"),
        ("stan_jm_linear_value", "fixed_200"),
    ],
)
def test_sound_samplers_do_not_fail_and_are_told_how_many_draws_would_decide(model, file):
    audit = audit_of(model, file)
    assert (audit.verdict, names(audit)) == ("inconclusive", [])
    assert 20_000 < audit.draws_needed < 300_000


def test_noise_without_standard_errors_is_told_what_to_supply():
    audit = audit_of("jm_weibull_value_slope", "default")
    assert (audit.verdict, names(audit)) == ("fail", [])
    assert "scatter as the noise" in audit.notes[-1]
    assert "a column `se`" in audit.notes[-1]
