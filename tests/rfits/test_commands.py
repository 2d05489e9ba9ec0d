"""`import` and `peer`, with R's frozen answers in place of R."""

import json
from pathlib import Path

import pandas as pd
import pytest

import jointrisk
from jointrisk.errors import InputError
from jointrisk.rfits import fits
from tests.rfits.support import frozen

PEER = "peer pbc_jm_weibull.rds --landmark 5 --horizon 1,2 -o check"
DATA = "id,time,log_bili,age,sex\nb,0,0.5,50,f\nb,1,NA,50,f\na,0,0.25,60,(reference)\n"


@pytest.fixture
def answers(folder, monkeypatch):
    """Answers by the fit's name. A test may put others in it, and finds the data that R got."""
    given = {}

    def call_r(fit, request):
        name = Path(fit).stem + ("" if request["mode"] == "describe" else ".predicted")
        if "data" in request:
            given["data"] = pd.read_csv(request["data"])
        answer = given.get(name) or frozen(name)
        return answer | {"draws": [], "default_draws": []} if request.get("draws") == 0 else answer

    monkeypatch.setattr(fits, "call_r", call_r)
    return given


def as_table(value=0.25, sex="f"):
    visits = {"patient": [0, 1], "time": [0, 0], "value": [0.5, value]}
    covariates = {"age": [50, 60], "sex": ["f", sex]}
    return {"patients": {"ids": ["1", "2"], "covariates": covariates, "visits": [visits]}}


def test_import_writes_the_model_and_both_sets_of_draws(command, answers):
    outcome = command("import jmbayes2_delta.rds -o fit.json")
    assert outcome.status == 0
    assert "'time' (the fit's 'year'), 'log(serBilir)'" in outcome.err
    assert jointrisk.load_model("fit.json").metadata["import"]["package"] == "JMbayes2"
    assert [len(pd.read_csv(f"fit.{name}.csv")) for name in ("draws", "default-draws")] == [3, 2]


def test_a_refusal_leaves_the_old_files(command, answers):
    before = {path: path.read_bytes() for path in Path().iterdir()}
    outcome = command("import jm_wrong_derivative.rds -o model.json")
    assert (outcome.status, outcome.err.count("\n")) == (2, 1)
    assert command("peer jm_wrong_derivative.rds --landmark 1 --horizon 1 -o new").status == 2
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_draws_of_another_model_are_not_left_beside_a_new_one(command, answers):
    assert command("import jmbayes2_delta.rds -o fit.json").status == 0
    outcome = command("import pbc_jm_weibull.rds -o fit.json")
    assert "fit.default-draws.csv: would not belong to the new model" in outcome.err
    assert jointrisk.load_model("fit.json").metadata["import"]["package"] == "JMbayes2"


def test_peer_names_the_audit_that_judges_its_results(command, answers):
    outcome = command(PEER)
    assert outcome.status == 0
    results = pd.read_csv("check/results.csv")
    by_question = results.groupby(["id", "horizon"])
    assert by_question["run"].nunique().tolist() == [10] * 6
    assert by_question["se_of_mean"].first().tolist() == pytest.approx(
        by_question["risk"].sem().tolist()
    )
    audited = command(outcome.err.splitlines()[-1].split("now run: jointrisk ")[1])
    assert "ok    Monte Carlo noise can explain" in audited.out
    assert "from 10 runs" in " ".join(audited.out.split())


def test_competing_risks_keep_their_events_and_horizons_apart(answers):
    found = jointrisk.package_predictions("jmbayes2_competing.rds", landmark=5, horizon=[2, 1])
    own = found.results.groupby(["id", "event", "horizon"])["risk"].mean()
    right = jointrisk.predict(found.model, found.patients, landmark=5, horizon=[1, 2], rtol=1e-4)
    # The package's update for survival is wrong, so the risks are only near.
    assert (own / right.set_index(["id", "event", "horizon"])["risk"]).between(0.7, 1.1).all()


def test_data_reach_r_as_numbers_and_come_back_with_their_ids(command, answers):
    Path("data.csv").write_text(DATA.replace("id,", "patient,"))
    answers["pbc_jm_weibull.predicted"] = as_table()
    line = "import pbc_jm_weibull.rds -o fit.json --data data.csv --column id=patient"
    assert command(line).status == 0
    assert answers["data"].fillna(-1).to_numpy().tolist() == [
        [1, 0, 50, 2, 0.5],
        [1, 1, 50, 2, -1],
        [2, 0, 60, 1, 0.25],
    ]
    assert pd.read_csv("fit.patients.csv")["id"].tolist() == ["b", "a"]


def test_text_like_a_formula_stays_text_and_reads_back(command, answers):
    for name in ("pbc_jm_weibull", "pbc_jm_weibull.predicted"):
        text = json.dumps(frozen(name)).replace('"f"', '"+ve"').replace('"2"', '"=1+1"')
        answers[name] = json.loads(text.replace('"log_bili"', '"-log(x)"'))
    assert command(PEER).status == 0
    table = pd.read_csv("check/patients.csv", dtype=str)
    assert not [cell for cell in [*table, *table["id"], *table["sex"]] if cell[0] in "=+-"]
    audited = command("audit check/model.json check/patients.csv check/results.csv --confirm 1")
    assert "ok    Monte Carlo noise can explain" in audited.out


@pytest.mark.parametrize(
    ("data", "table", "said"),
    [
        (DATA.replace("1,NA,50", "1,NA,51"), {}, "line 3, column 'age': '51' differs from the"),
        (DATA.replace("(reference)", "m"), {}, "line 4, column 'sex': unknown level 'm'"),
        (DATA.replace("(reference)", "m"), {}, "which --survival-data supplies"),
        (DATA.replace("log_bili", "bili"), {}, "no column 'log_bili'"),
        (DATA.replace("b,1,", "b,-1,"), {}, "is negative"),
        (DATA, as_table(value=float("nan")), "'log_bili' is not a finite number for patient 'a'"),
        (DATA, as_table(sex="x"), "'sex' is not one of the fit's levels"),
    ],
)
def test_bad_data_are_named(command, answers, data, table, said):
    Path("data.csv").write_text(data)
    answers["pbc_jm_weibull.predicted"] = table
    outcome = command(f"{PEER} --data data.csv")
    assert outcome.status == 2
    assert said in outcome.err


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("import pbc_jm_weibull.rds -o model.toml", "--output: should end in .json"),
        ("import pbc_jm_weibull.rds -o fit.json --draws -1", "--draws: should be"),
        ("import model.json -o model.json", "is an input"),
        (f"{PEER} --runs 1", "--runs: should be 2 or more"),
        (f"{PEER} --horizon 0", "--horizon: should be above 0"),
        (f"{PEER} --horizon 10", "after the fit's last follow-up, 14.3"),
        (f"{PEER} --mode defaults --samples 9", "--samples: applies to the mode 'fixed'"),
        (f"{PEER} --data patients.csv --patients 2", "does not go with data"),
        (f"{PEER} --id-column patient", "--id-column: is for the survival data"),
        (f"{PEER.replace('pbc_jm_weibull', 'jmbayes2_delta')} --mode plug-in", "is JM's"),
    ],
)
def test_bad_options_are_named(command, answers, line, said):
    outcome = command(line)
    assert outcome.status == 2
    assert said in outcome.err


def test_without_r_the_message_says_what_to_install(folder, monkeypatch):
    monkeypatch.setenv("PATH", str(folder))
    with pytest.raises(InputError, match=r"needs R, and Rscript is not on the PATH; install R"):
        jointrisk.import_fit("model.json")
