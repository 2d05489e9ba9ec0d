"""A stratified model gives each patient what the model of their own stratum gives."""

import json
import pickle
import re
import tomllib
from functools import partial

import numpy as np
import pandas as pd
import pytest
from jsonschema import Draft202012Validator

import jointrisk
from jointrisk import InputError, load_model
from jointrisk.checks import require_baseline, require_baseline_for
from jointrisk.numeric import NumericEngine
from jointrisk.numeric.stratified import StratifiedEngine
from jointrisk.reference import ReferenceEngine
from jointrisk.tables import read_patients
from jointrisk.validation.mistakes import MISTAKES, Question
from tests.shell.support import BASE, described, spline_baseline
from tests.shell.test_manual import blocks

SITE = {"type": "category", "levels": [3, 1, 2]}
MEN = {"type": "weibull", "shape": 1.5, "rate": 0.02}
WOMEN = {
    "3": {"type": "constant", "rate": 0.05},
    "1": {"type": "piecewise_constant", "breaks": [2.5], "rates": [0.01, 0.2]},
    "2": spline_baseline(0, 6),
}
PATIENTS = pd.DataFrame(
    {
        "id": list("abcdeafd"),
        "time": [0, 0, 1, 0.5, 0, 1, 0, 2],
        "y": [0.1, 0.7, np.nan, 1.1, -0.3, 0.4, 0.9, 1.6],
        "age": [50, 61, 44, 70, 39, 50, 58, 70],
        "sex": list("fmffmfff"),
        "site": list("21312221"),
    }
)
POINTS = pd.DataFrame(
    {"id": list("fabcdeaba"), "b1": np.linspace(-1, 1, 9), "b2": np.linspace(0.3, -0.2, 9)}
)
KNOWN = POINTS[:6]
WINDOW = {"landmark": 2, "horizon": [1, 3]}
WEIGHTED = {"effects": POINTS, "weights_given": "history"}


def with_baseline(baseline):
    return described(covariates__site=SITE, events__0__baseline=baseline)


BY_SITE = {"type": "stratified", "by": "site", "strata": {int(k): v for k, v in WOMEN.items()}}
MODEL = load_model(
    with_baseline({"type": "stratified", "by": "sex", "strata": {"f": BY_SITE, "m": MEN}})
)


def own_model(patient):
    row = PATIENTS[PATIENTS["id"] == patient].iloc[0]
    return load_model(with_baseline(MEN if row["sex"] == "m" else WOMEN[row["site"]]))


@pytest.mark.parametrize("engine", [{}, {"engine": "reference", "digits": 13}], ids=str)
@pytest.mark.parametrize(
    ("function", "options"),
    [
        ("predict", WINDOW),
        ("predict", WINDOW | WEIGHTED),
        ("plug_in_risk", WINDOW | {"at": "mode", "given": "survival"}),
        ("plug_in_risk", WINDOW | WEIGHTED | {"at": "mean", "given": "survival"}),
        ("posterior", {"landmark": 2, "given": "survival"}),
        ("updated_weights", {"landmark": 2, **WEIGHTED}),
        ("layers", {"effects": KNOWN, "times": [3, 1]}),
        ("hazard_ratio", {"effects": KNOWN, "versus": [0.1, 0.1], "times": [3, 1]}),
    ],
)
def test_every_function_gives_what_the_models_split_by_hand_give(function, options, engine):
    call = partial(getattr(jointrisk, function), **engine)
    together = call(MODEL, PATIENTS, **options)
    column = together.columns[together.columns.get_loc("error") - 1]
    for patient in "abcdef":
        own = {
            key: value[value["id"] == patient] if key == "effects" else value
            for key, value in options.items()
        }
        alone = call(own_model(patient), PATIENTS[PATIENTS["id"] == patient], **own)
        found = together[together["id"] == patient][column].to_numpy(float)
        np.testing.assert_allclose(found, alone[column].to_numpy(float), rtol=3e-12)


def test_the_reference_finds_the_strata_that_the_plumbing_does():
    cohort, horizons = read_patients(MODEL, PATIENTS, 2.0), np.array([1.0])
    split = StratifiedEngine(MODEL, partial(ReferenceEngine, digits=8))
    direct = ReferenceEngine(MODEL, 8).risk(cohort, horizons, None)
    assert (split.risk(cohort, horizons, None).value == direct.value).all()
    assert split.risk(cohort.part(0, 0), horizons, None).value.shape == (0, 1, 1)


def test_the_numeric_engine_alone_gives_no_answer():
    with pytest.raises(TypeError, match="numeric_engine"):
        NumericEngine(MODEL).risk(read_patients(MODEL, PATIENTS, 2.0), np.array([1.0]), None)


def test_the_manual_s_strata_fit_its_model():
    (plain,), (strata,) = blocks("formats.md", "toml"), blocks("formats.md", "text")
    model = load_model(tomllib.loads(re.sub(r"(?m)^baseline = .*", "", plain) + strata))
    assert model.stratifiers == ["arm"]


def test_a_stratified_model_survives_a_file_and_a_pickle():
    written = json.loads(MODEL.model_dump_json())
    Draft202012Validator(jointrisk.model_schema()).validate(written)
    for copy in (load_model(written), pickle.loads(pickle.dumps(MODEL))):
        assert (copy, hash(copy)) == (MODEL, hash(MODEL))


def test_a_baseline_is_required_only_of_the_strata_that_have_patients():
    cohort = read_patients(MODEL, PATIENTS, 2.0)
    message = r"events\[0\].baseline.strata.f.strata.2: is needed at time 7.0"
    with pytest.raises(InputError, match=message):
        require_baseline(MODEL, 0, 2, 5)
    with pytest.raises(InputError, match=message):
        require_baseline_for(MODEL, cohort, 5, from_zero=True)
    require_baseline_for(MODEL, cohort.part(1, 5), 5, from_zero=True)


@pytest.mark.parametrize(
    ("changes", "rules"),
    [
        ({}, '"constant", "linear" or "polynomial"'),
        ({"scale": "log_time"}, '"constant" or "linear"'),
        ({"scale": "log_time", "coefficients": [-1, -4]}, '"constant"'),
    ],
)
def test_only_the_rules_that_are_allowed_are_suggested(changes, rules):
    model = load_model(with_baseline(spline_baseline(1, 2) | changes))
    with pytest.raises(InputError, match=f"set `below` to {rules} to extend it"):
        require_baseline(model, 0, 2)


def test_formulas_choose_the_stratum_by_the_covariate_columns():
    formulas = jointrisk.derive(MODEL, symbolic=True)
    cohort, notation = read_patients(MODEL, PATIENTS, 2.0), formulas.notation
    alphas = [symbol for symbol in notation.parameters if symbol.name.startswith("alpha")]
    assert len(alphas) == len(BASE["events"][0]["associations"])
    assert "Weibull shape, sex = m" in notation.meanings.values()
    risk = formulas.conditional_risk(2, 3).xreplace(notation.parameters)
    risk = risk.xreplace(dict(zip(notation.effects, [0.5, 0.25], strict=True)))
    expected = jointrisk.predict(MODEL, PATIENTS, landmark=2, horizon=3, effects=[0.5, 0.25])
    for at, value in enumerate(expected["risk"]):
        columns = {w: int(cohort.covariates[n][at, k]) for (n, k), w in notation.covariates.items()}
        assert float(risk.subs(columns)) == pytest.approx(value, rel=1e-12)
    assert len(formulas.pieces(stratum={"sex": "f", "site": "1"})) == 2
    with pytest.raises(InputError, match="needs a level of 'sex'"):
        formulas.pieces()


@pytest.mark.parametrize("name", MISTAKES)
def test_each_mistake_is_made_in_each_patient_s_own_stratum(name):
    everyone = read_patients(MODEL, PATIENTS, np.inf)
    together = MISTAKES[name].risks(Question.of(MODEL, everyone, 1.5, [1, 5]))
    for at in (0, 1, 3):
        question = Question.of(own_model(everyone.ids[at]), everyone, 1.5, [1, 5], np.array([at]))
        np.testing.assert_allclose(together[at], MISTAKES[name].risks(question)[0], rtol=1e-6)
