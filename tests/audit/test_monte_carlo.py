"""Statistical verdicts, from a column of standard errors or from repeated runs."""

import numpy as np
import pandas as pd
import pytest

from jointrisk.validation.audit import running
from tests.audit.simulation import TABLE, Sampler, verdicts
from tests.audit.support import audited, failed, right


@pytest.fixture(autouse=True)
def _no_diagnosis(monkeypatch):
    monkeypatch.setattr(running, "diagnose", lambda _: ((), None))


def noisy(draws, seed=0, shift=0.0):
    table = right()
    se = table["risk"] * (1 - table["risk"]) / 2 / np.sqrt(draws)
    z = np.random.default_rng(seed).normal(size=len(table)) + shift
    return table.assign(risk=table["risk"] + z * se, se=se)


def test_a_sticky_sampler_of_skewed_risks_seldom_fails():
    assert verdicts(Sampler(200, 2.5, landmark=0.0), 300)["fail"] <= 3


def test_a_forgotten_update_is_caught():
    assert verdicts(Sampler(3000, 1.4, past=0.0), 5)["fail"] == 5


@pytest.mark.slow
@pytest.mark.parametrize("label", [label for label in TABLE if TABLE[label][0].past == 1])
def test_false_alarms_stay_within_one_percent(label):
    sampler, trials = TABLE[label]
    counts = verdicts(sampler, trials, seed=2)
    assert counts["pass" if sampler.bias else "fail"] <= trials / 100


def test_the_draws_advised_do_decide():
    audit = audited(noisy(200))
    assert audit.verdict == "inconclusive"
    assert audited(noisy(audit.draws_needed)).verdict == "pass"
    assert audited(noisy(200), margin=0.2).verdict == "pass"


def test_a_real_discrepancy_fails_even_within_the_margin():
    assert failed(audited(noisy(1e8, shift=6))) == ["noise"]
    assert audited(noisy(1e8, shift=2.5)).verdict == "pass"
    assert audited(noisy(1e8, shift=2.5), se_factor=1).verdict == "fail"


def test_one_row_is_enough_to_fail():
    table = noisy(3000)
    table.loc[2, "risk"] += 14 * table["se"][2]
    assert failed(audited(table)) == ["noise"]


def test_a_large_standard_error_buys_no_pass():
    assert audited(right().assign(se=1e300)).verdict == "inconclusive"


def test_standard_errors_of_zero_are_exact_results():
    audit = audited(noisy(1e8).assign(se=0))
    assert (audit.criteria.monte_carlo, failed(audit)) == (False, ["tolerance"])


def test_a_count_of_no_events_is_not_a_certain_zero():
    table = right(horizon=(0, 0.01, 5))
    share = np.random.default_rng(1).binomial(500, table["risk"]) / 500
    assert (share[1::3] == 0).any()
    table = table.assign(risk=share, se=np.sqrt(share * (1 - share) / 500))
    assert audited(table).verdict == "inconclusive"


@pytest.mark.parametrize(
    ("draws", "shift", "verdict"), [(1e6, 0, "pass"), (200, 0, "inconclusive"), (200, 8, "fail")]
)
def test_runs_come_as_several_tables_or_in_a_column(draws, shift, verdict):
    runs = [noisy(draws, seed, shift).drop(columns="se") for seed in range(6)]
    stacked = pd.concat(run.assign(run=f"seed {seed}") for seed, run in enumerate(runs))
    for audit in (audited(runs), audited(stacked)):
        assert (audit.verdict, audit.criteria.degrees_of_freedom) == (verdict, 5)


def test_a_run_that_lacks_a_row_fails():
    assert failed(audited([noisy(1e6, 1), noisy(1e6, 2).drop(3)])) == ["missing"]


def test_a_repeated_seed_does_not_shrink_the_standard_error():
    once, repeated = audited(noisy(200)), audited([noisy(200)] * 9)
    assert [row.se for row in repeated.rows] == [row.se for row in once.rows]
    assert "its own seed" in repeated.notes[0]


def test_tables_of_different_rows_are_one_run():
    audit = audited([right(), right(3)])
    assert (audit.verdict, audit.criteria.monte_carlo, len(audit.rows)) == ("pass", False, 48)


def counted_events(size, factor=1.0):
    """Shares of simulated event times, as a program that never forms a risk reports them."""
    table, chance = right(horizon=(0.001, 1, 2)), np.random.default_rng(0).random((8, 1, size))
    happened = chance < factor * table["risk"].to_numpy().reshape(8, 3, 1)
    return table.assign(risk=happened.mean(axis=2).ravel())


@pytest.mark.parametrize("decimals", [4, 17])
def test_counts_of_simulated_events_are_allowed_their_own_noise(decimals):
    audit = audited(counted_events(3000).round(decimals), sample_size=3000)
    assert audit.verdict == "inconclusive"
    assert "count of simulated events out of 3,000" in audit.notes[0]
    assert audited(counted_events(3000, 0.7).round(decimals), sample_size=3000).verdict == "fail"


def test_means_of_risks_are_not_taken_for_counts():
    audit = audited(noisy(3000).drop(columns="se"), sample_size=3000)
    assert not any("count of" in note for note in audit.notes)


def test_runs_overrule_standard_errors_that_they_belie():
    runs = [noisy(3000, seed) for seed in range(6)]
    assert audited(runs).criteria.degrees_of_freedom is None
    audit = audited([run.assign(se=run["se"] / 20) for run in runs])
    assert (failed(audit), audit.criteria.degrees_of_freedom) == ([], 5)
    assert "taken from the runs" in audit.notes[0]


def test_a_variance_given_as_se_is_pointed_to():
    table = noisy(3000)
    audit = audited(table.assign(se=table["se"] ** 2))
    assert audit.verdict == "fail"
    assert "their standard errors are too small" in audit.notes[-1]
