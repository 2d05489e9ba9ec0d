"""Fresh fits of the packages, where they are installed."""

import os
import re
import sys
from pathlib import Path

import pandas as pd
import pytest

import jointrisk
from jointrisk.errors import InputError
from tests.rfits.support import require, run_r
from tests.shell.test_manual import blocks

FITS = Path(__file__).with_name("fits.R")
NAMES = re.findall(r"^    ((?:jm|jmbayes2|stan)_\w+) = ", FITS.read_text(), re.MULTILINE)
NAMES.remove("jm_pbc2_patients")
PACKAGES = {"jm": "JM", "jmbayes2": "JMbayes2", "stan": "rstanarm"}
REFUSED = {
    "jm_aft": "'weibull-AFT'",
    "jm_needs_data": "--survival-data",
    "jm_survreg": "exp() of the event times",
    "jm_wrong_derivative": "'derivForm ~1'",
    "jmbayes2_backward": "with the step 1,",
    "jmbayes2_changing_covariate": "'prothrombin'",
    "jmbayes2_delayed_entry": "start-stop",
    "jmbayes2_delta_rate": "standardise = FALSE",
    "jmbayes2_log_time": "'log1p(year)'",
    "jmbayes2_acceleration": "'acceleration(log(serBilir))'",
    "jmbayes2_changing_alpha": "changes with time",
    "jmbayes2_probit": "the link 'probit'",
    "jmbayes2_squared": "'poly2(value(log(serBilir)))'",
    "stan_lagged_area": "'etaauc' with a lag",
    "stan_no_intercept": "no intercept for 'logBili'",
    "stan_product": "'etavalue_etavalue'",
}
QUICK = ("jm_intercept", "jmbayes2_weibull")


@pytest.fixture(scope="module")
def fit(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fits")

    def fitted(name):
        require(package := PACKAGES[name.split("_")[0]])
        if not (path := folder / f"{name}.rds").exists():
            run_r(FITS, folder, package, name)
        return path

    return fitted


def ids_for(fit, name):
    return {"survival_data": fit("jm_pbc2_patients")} if name.startswith("jm_") else {}


@pytest.fixture
def r_session(folder, monkeypatch):
    """Runs lines of R, with the command on the PATH."""
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)

    def run_lines(*lines):
        Path("session.R").write_text("\n".join(lines) + "\n", encoding="utf-8")
        return run_r("session.R")

    return run_lines


@pytest.mark.parametrize(
    "name", [n if n in QUICK else pytest.param(n, marks=pytest.mark.slow) for n in NAMES]
)
def test_a_fresh_fit_passes_its_check_or_is_refused_by_name(fit, name):
    if name in REFUSED:
        with pytest.raises(InputError, match=re.escape(REFUSED[name])):
            jointrisk.import_fit(fit(name))
    else:
        found = jointrisk.import_fit(fit(name), draws=5)
        assert found.model.metadata["import"]["check"]["largest_log_hazard_gap"] < 1e-6
        assert len(found.draws.drop_duplicates()) == 5


@pytest.mark.slow
@pytest.mark.parametrize("name", ["jm_strata", "stan_value"])
def test_a_packages_fixed_predictions_agree_within_their_noise(fit, name):
    found = jointrisk.package_predictions(
        fit(name), landmark=3, horizon=[1, 4], patients=2, runs=6, samples=50, **ids_for(fit, name)
    )
    assert found.results["se_of_mean"].between(1e-5, 0.02).all()
    assert jointrisk.audit(found.model, found.patients, found.results).verdict != "fail"


@pytest.mark.slow
def test_jms_plug_in_is_the_risk_at_the_mode(fit):
    asked = {"landmark": 3, "horizon": [1, 4]}
    found = jointrisk.package_predictions(
        fit("jm_intercept"), **asked, mode="plug-in", **ids_for(fit, "jm_intercept")
    )
    at_mode = jointrisk.plug_in_risk(
        found.model, found.patients, **asked, at="mode", given="survival"
    )
    assert found.results["risk"].tolist() == pytest.approx(
        at_mode["plug_in_risk"].tolist(), abs=1e-3
    )


@pytest.mark.slow
def test_the_default_mode_is_jmbayes2s_own_call(fit, r_session):
    path = fit("jmbayes2_quadratic")
    own = r_session(
        f"library(JMbayes2); fit <- readRDS('{path}')",
        "new <- subset(pbc2, id %in% c(2, 4) & year <= 5); new$years <- 5; new$status2 <- 0",
        "write.csv(new, 'new.csv')",
        "risks <- function(seed) predict(fit, new, process = 'event', times = 7, seed = seed)$pred",
        "cat(rowMeans(sapply(1:10, risks))[c(2, 4)])",
    )
    found = jointrisk.package_predictions(path, "new.csv", landmark=5, horizon=2, mode="defaults")
    means = found.results.groupby("id")[["risk", "se_of_mean"]].mean()
    assert (abs(means["risk"] - list(map(float, own.split()))) < 6 * means["se_of_mean"]).all()
    pd.testing.assert_frame_equal(found.draws, jointrisk.import_fit(path, draws=1).default_draws)


@pytest.mark.slow
def test_the_manuals_commands_run_and_r_writes_the_same_file(r_session, command):
    require("JM")
    fitting, sourcing = blocks("r-fits.md", "r")
    r_session(fitting, sourcing)
    from_r = Path("model.json").read_bytes()
    for line in "".join(blocks("r-fits.md", "sh")).splitlines():
        outcome = command(line.removeprefix("jointrisk "))
        assert outcome.status in (0, 3), outcome.err
    assert Path("model.json").read_bytes() == from_r


@pytest.mark.slow
def test_a_session_brings_its_functions_and_data(r_session):
    require("JM")
    r_session(
        'source(system2("jointrisk", c("import", "--r-script"), stdout = TRUE)); library(JM)',
        "late <- function(t) t^2 / 10",
        "marker <- lme(log(serBilir) ~ late(year) + year, pbc2, ~ 1 | id)",
        "event <- coxph(Surv(years, status2) ~ ns(age, 2) + sex, pbc2.id, x = TRUE)",
        "fit <- jointModel(marker, event, 'year', iter.EM = 3)",
        "new <- transform(subset(pbc2, id == 2), id = 1.1)",
        "complete.cases <- function(...) stop('a function of the session was called')",
        "jointrisk_peer(fit, \"a 'b' $c\", landmark = 2, horizon = c(1, 2), mode = 'plug-in',",
        "               data = new, survival_data = pbc2.id)",
    )
    model = jointrisk.load_model("a 'b' $c/model.json")
    assert model.covariates["sex"].levels == ("male", "female")
    assert pd.read_csv("a 'b' $c/results.csv", dtype=str)["id"].tolist() == ["1.1", "1.1"]


@pytest.mark.slow
def test_shifting_age_moves_jmbayes2s_risks_as_the_manual_says(r_session):
    require("JMbayes2")
    shown = blocks("r-packages.md", "text")[-1]
    printed = r_session(blocks("r-packages.md", "r")[-1])
    numbers = [list(map(float, re.findall(r"0\.\d+", text))) for text in (printed, shown)]
    assert numbers[0] == pytest.approx(numbers[1], abs=0.03)
