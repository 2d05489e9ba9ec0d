"""The R side, as far as it needs none of the packages."""

import json
import subprocess
from pathlib import Path

import pandas as pd
import pytest

import jointrisk
from jointrisk.errors import InputError
from jointrisk.rfits.calling import SCRIPTS
from tests.rfits.support import needs_r, run_r

pytestmark = needs_r

COLUMNS = {
    "~ year * arm + age": {"arm", "age"},
    "~ 0 + arm:year + grade * tall": {"arm", "grade", "tall"},
    "~ C(arm, helmert) * ns(year, 3)": {"arm"},
    "~ factor(stage) + stage:year + I(arm == 'a')": {"stage", "arm"},
    "~ bs(year, df = 5, degree = 2):grade": {"grade"},
    "~ splines::ns(year, knots = 2:3)": set(),
    "~ poly(year, 3) * scale(age)": {"age"},
    "~ year + I(year^2) + poly(age, 2) + I(age - 50):year": {"age"},
    "~ year + pmax(year - 2, 0) + I(pmax(year - 5.5, 0)^2) + I(year >= 2)": set(),
    "~ log(age) * year + I(1 / age) + pmin(age, 100)": {"log(age)", "I(1/age)", "pmin(age, 100)"},
    "~ cut(age, c(0, 50, 200)) + ns(age, 2)": {
        "cut(age, c(0, 50, 200))",
        "ns(age, 2)[1] as fitted",
        "ns(age, 2)[2] as fitted",
    },
}
REFUSED = {
    "~ sqrt(year)": "'sqrt(year)', which is not a polynomial or a spline",
    "~ I(year > 2)": "'I(year > 2)', which is not a polynomial or a spline",
    "~ I(year * age)": "'I(year * age)', which mixes time and covariates",
    "~ year + drifting": "'drifting', which changes over time",
    "~ I(age - mean(age))": "depends on the other patients",
    "~ log(age - min(age) + 1)": "depends on the other patients",
    "~ I(age / max(age))": "depends on the other patients",
    "~ arm * twin": "without a patient",
    "~ year + offset(age)": "offset()",
}


@pytest.fixture(scope="module")
def translated():
    script = ["Rscript", Path(__file__).with_name("formulas.R"), SCRIPTS]
    formulas = "\n".join([*COLUMNS, *REFUSED]) + "\n"
    ended = subprocess.run(script, input=formulas, capture_output=True, encoding="utf-8")
    assert ended.returncode == 0, ended.stderr
    return json.loads(ended.stdout)


@pytest.mark.parametrize("formula", COLUMNS)
def test_a_formula_gives_rs_own_trajectory_beyond_the_data(translated, formula):
    found = translated[formula]
    assert set(found["covariates"]) == COLUMNS[formula]
    model = {
        "format": 1,
        "random_covariance": [[1.0]],
        "covariates": found["covariates"],
        "bases": found["bases"],
        "markers": {"name": "y", "sigma": 1.0, "fixed": found["fixed"], "random": "intercept"},
        "events": {"name": "e", "baseline": {"type": "constant", "rate": 1.0}, "associations": []},
    }
    table = pd.DataFrame({"id": range(12), **found["table"]})
    m = jointrisk.layers(model, table, effects=[0], times=found["time"], quantities="m")["value"]
    assert m.to_numpy().reshape(12, 12).diagonal() == pytest.approx(found["expected"], 1e-10, 1e-10)


@pytest.mark.parametrize("formula", REFUSED)
def test_a_formula_that_cannot_be_expressed_is_refused_by_name(translated, formula):
    assert REFUSED[formula] in translated[formula]


@pytest.mark.parametrize(
    ("ids", "expected"),
    [
        ("c(1e5, 7, 2.5, 1234567890123456)", "100000|7|2.5|1234567890123456"),
        ("factor(c('b', '007'), c('unused', '007', 'b'))", "b|007"),
        ("c('a', 'b', 'a ')", "has the id 'a ', which is missing or is also another patient's"),
        ("c(1, NA)", "has the id 'NA', which is missing"),
    ],
)
def test_ids_are_spelt_as_the_user_would_type_them(ids, expected):
    labels = f"tryCatch(id_labels({ids}), refusal = conditionMessage)"
    code = f"for (file in commandArgs(TRUE)) source(file); cat({labels}, sep = '|')"
    assert run_r("-e", code, SCRIPTS / "basics.R", SCRIPTS / "cohorts.R").startswith(expected)


def test_a_path_is_never_code_and_another_object_is_named(tmp_path):
    path = tmp_path / "-e \"a'; stop('run') $(false) é.rds"
    run_r("-e", "saveRDS(lm(dist ~ speed, cars), commandArgs(TRUE))", tmp_path / "fit")
    (tmp_path / "fit").rename(path)
    with pytest.raises(InputError, match="holds an object of class 'lm', not a fit of JM"):
        jointrisk.import_fit(path)


def test_a_file_of_another_kind_is_named(folder):
    with pytest.raises(InputError, match=r"model\.json: is not a file that saveRDS\(\) wrote"):
        jointrisk.import_fit("model.json")
    with pytest.raises(InputError, match=r"absent\.rds: cannot be read: No such file"):
        jointrisk.import_fit("absent.rds")


def test_without_the_package_the_message_says_what_to_install(folder, monkeypatch):
    run_r("-e", "saveRDS(structure(list(), class = 'jm'), 'fit.rds')")
    Path("profile").write_text('assign(".lib.loc", .Library, envir = environment(.libPaths))\n')
    monkeypatch.setenv("R_PROFILE_USER", str(folder / "profile"))
    with pytest.raises(InputError, match=r'install\.packages\("JMbayes2"\)'):
        jointrisk.import_fit("fit.rds")
