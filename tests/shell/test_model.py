import json
import pickle
import tomllib
from copy import deepcopy

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from jsonschema import Draft202012Validator
from pydantic import ValidationError

from jointrisk import InputError, Model, example, load_model, model_schema
from jointrisk.model import Column
from tests.shell.support import ABSENT, BASE, CASES, MODEL, described, spline_baseline

CASE_FILES = sorted(CASES.rglob("model.json"))


def basis(**fields):
    return {"bases": {"f": fields}}


def baseline(**fields):
    return {"events__0__baseline": fields}


def strata(by="sex", **levels):
    return {"type": "stratified", "by": by, "strata": levels}


FLAT = {"type": "constant", "rate": 0.1}


def association(**fields):
    return {f"events__0__associations__0__{key}": value for key, value in fields.items()}


FAULTS = [
    ({"format": 2}, "format: should be 1, not 2"),
    ({"format": True}, "format: should be 1, not True"),
    ({"format": ABSENT}, "format: is missing"),
    ({"marker": []}, "unknown key 'marker'; did you mean 'markers'?"),
    ({"markers": []}, "markers: needs at least one"),
    ({"events": []}, "events: needs at least one"),
    ({"events": BASE["events"] * 2}, "events: 'death' is used twice"),
    ({"random_covariance": [[1.0]]}, "random_covariance: needs 2"),
    ({"random_covariance": [[1, 0], [0]]}, "random_covariance[1]: needs 2"),
    ({"random_covariance": [[1, 0.1], [0.2, 1]]}, "is not symmetric: [0][1] is 0.1"),
    ({"random_covariance": [[1, 2], [2, 1]]}, "is not positive semi-definite"),
    ({"random_covariance": [[0, 1e-30], [1e-30, 1]]}, "is not positive semi-definite"),
    ({"covariates__sex__levels": ["m"]}, "covariates.sex.levels: needs two or more"),
    ({"covariates__sex__levels": ["m", "m "]}, "levels: 'm' is used twice"),
    ({"covariates__age": {}}, "covariates.age.type: is missing"),
    ({"covariates__age": "number"}, "covariates.age: should be a table"),
    ({"covariates__time": {"type": "number"}}, "the name 'time' is reserved"),
    ({"covariates__y": {"type": "number"}}, "'y' is used twice"),
    ({"markers__0__name": "a:b"}, "markers[0].name: 'a:b' is not a name"),
    ({"markers__0__sigma": 0}, "markers[0].sigma: should be greater than 0"),
    ({"markers__0__sigma": "0.3"}, "markers[0].sigma: should be a valid number, not '0.3'"),
    ({"markers__0__sigma": True}, "markers[0].sigma: should be a valid number"),
    ({"markers__0__sigma": float("nan")}, "markers[0].sigma: should be a finite number"),
    ({"markers__0__sigma": ABSENT}, "markers[0].sigma: is missing"),
    ({"markers__0__family": "poisson"}, "markers[0].sigma: a poisson marker has none"),
    ({"markers__0__fixed__tme": 1}, "fixed: unknown name 'tme'; did you mean 'time'?"),
    ({"markers__0__fixed__time": [1, 2]}, "markers[0].fixed.time: needs 1"),
    ({"markers__0__fixed": {":".join(["time"] * 25): 1}}, "is past the limit for a term"),
    ({"markers__0__random": ["time", "time"]}, "markers[0].random: 'time' is used twice"),
    (
        {**basis(type="linear_spline", knots=list(range(33))), "markers__0__random": "f"},
        "have 33 random effects, and the limit is 32",
    ),
    ({"events__0__coefficients": {"time": 1}}, "coefficients: 'time' changes with time"),
    (association(marker="yy"), "associations[0].marker: unknown marker 'yy'; did you mean 'y'?"),
    (association(type="area"), "associations[0].type: should be 'value', 'slope'"),
    (association(lag=-1), "associations[0].lag: should be greater than or equal to 0"),
    (association(by="sex", alpha=[1, 2]), "associations[0].alpha: needs 1"),
    (association(by="time"), "associations[0].by: 'time' changes with time"),
    (basis(type="polynomial", degree=13), "bases.f.degree: should be less than or equal to 12"),
    (basis(type="polynomial", degree=1.5), "bases.f.degree: should be a valid integer"),
    (basis(type="linear_spline", knots=[]), "bases.f: has no columns"),
    (basis(type="linear_spline", knots=[2, 1]), "bases.f.knots: must increase"),
    (basis(type="linear_spline", knots=list(range(201))), "the limit is 200"),
    (basis(type="bspline", knots=[5], boundary=[0, 4]), "knots: 5.0 is not inside the boundary"),
    (basis(type="bspline", knots=[1, 1], boundary=[0, 4], degree=1), "1.0 is repeated more often"),
    (basis(type="natural_spline", knots=[1], boundary=[0]), "bases.f.boundary: needs 2"),
    (basis(type="piecewise_polynomial", breaks=[1], coefficients=[[[1]]]), "[0]: needs 2"),
    (basis(type="piecewise_polynomial", breaks=[], coefficients=[[[]]]), "takes 1 to 13"),
    (baseline(type="weibul"), "baseline.type: unknown type 'weibul'; did you mean 'weibull'?"),
    (baseline(type="weibull", rate=1), "events[0].baseline.shape: is missing"),
    (baseline(type="piecewise_constant", breaks=[1], rates=[1]), "baseline.rates: needs 2"),
    (baseline(**spline_baseline(1, 1)), "baseline.knot_vector: spans no time"),
    (baseline(**spline_baseline(0, 1, coefficients=[1])), "baseline.coefficients: needs 2"),
    (baseline(**strata("age", m=FLAT)), "baseline.by: 'age' is not a category covariate"),
    (baseline(**strata("Sex", m=FLAT, f=FLAT)), "category covariate; did you mean 'sex'?"),
    (baseline(**strata(m=FLAT)), "baseline.strata: has no baseline for 'f' of 'sex'"),
    (baseline(**strata(m=FLAT, F=FLAT)), "'F' is not a level of 'sex'; did you mean 'f'?"),
    (baseline(**strata(m=FLAT, f={"type": "constant"})), "baseline.strata.f.rate: is missing"),
    (baseline(**strata(m=FLAT, f=strata(m=FLAT, f=FLAT))), "f.by: is already inside a stratum"),
    (baseline(type="stratified", by="sex", strata=[FLAT]), "baseline.strata: "),
]


@pytest.mark.parametrize(("changes", "message"), FAULTS, ids=[message for _, message in FAULTS])
def test_a_fault_is_named_with_its_place(changes, message):
    with pytest.raises(InputError, match=r"^model: [^\n]*$") as raised:
        load_model(described(**changes))
    assert message in str(raised.value)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("m.yaml", b"", "ends in .toml or .json"),
        ("m.toml", b"format = ", "cannot be read as TOML"),
        ("m.json", b'{"format": 1', "cannot be read as JSON: .* line 1"),
        ("m.json", b'{"format": 1, "format": 1}', "'format' is used twice"),
        ("m.json", b"[]", "should be a table"),
        ("m.json", b"[" * 100_000, "nested too deeply"),
        ("m.json", b" " * 10_000_001, "larger than the limit"),
        ("m.json", "{}".encode("utf-16"), "is not UTF-8"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_cannot_be_read_is_named(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=f"{name}: .*{message}"):
        load_model(tmp_path / name)


def test_toml_json_and_python_give_one_model():
    from_toml = load_model(example.MODEL)
    from_json = load_model(CASES / "pbc" / "jm_weibull_value_slope" / "model.json")
    description = tomllib.loads(example.MODEL.read_text())
    description["random_covariance"] = np.array(description["random_covariance"])
    assert len({from_toml, from_json, load_model(description)}) == 1
    assert from_toml != MODEL


def test_a_model_survives_being_saved():
    assert load_model(json.loads(MODEL.model_dump_json())) == MODEL
    assert pickle.loads(pickle.dumps(MODEL)) == MODEL


def test_a_model_is_frozen():
    description = described()
    model = load_model(description)
    description["markers"][0]["fixed"]["time"] = 9
    assert model == MODEL
    with pytest.raises(ValidationError, match="frozen"):
        model.markers[0].sigma = 1
    with pytest.raises(TypeError):
        model.markers[0].fixed["time"] = (9,)


def test_a_covariance_that_is_singular_as_written_is_accepted():
    assert load_model(described(random_covariance=[[0.01, 0.07], [0.07, 0.49]])).effect_count == 2


def test_the_first_name_of_a_term_varies_fastest():
    model = load_model(
        described(
            **basis(type="polynomial", degree=2),
            covariates__arm={"type": "category", "levels": [0, 1, 2]},
        )
    )
    assert model.columns("f:arm") == [
        Column((("f", power),), (("arm", level),)) for level in (0, 1) for power in (0, 1)
    ]


def test_the_schema_accepts_every_case_and_refuses_faults():
    Draft202012Validator.check_schema(model_schema())
    validator = Draft202012Validator(model_schema())
    assert len(CASE_FILES) > 25
    for file in CASE_FILES:
        validator.validate(json.loads(file.read_text()))
    validator.validate(BASE)
    assert not validator.is_valid(described(**association(lagg=1)))
    assert not validator.is_valid(described(**baseline(rate=1)))


JSON_VALUES = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats()
    | st.sampled_from(["", ":", "time", "y", "sex", "type", "weibull", "bspline", "a\nb"]),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(["type", "knots", "time", "", "a\nb"]), inner, max_size=3)
    ),
    max_leaves=5,
)


def places(node):
    for key in node if isinstance(node, dict) else range(len(node)):
        yield node, key
        if isinstance(node[key], dict | list):
            yield from places(node[key])


@settings(max_examples=200, derandomize=True, deadline=None, database=None)
@given(st.sampled_from(CASE_FILES), st.data(), JSON_VALUES)
def test_any_description_gives_a_model_or_one_line(file, data, value):
    description = json.loads(file.read_text())
    node, key = data.draw(st.sampled_from(list(places(description))))
    node[key] = deepcopy(value)
    try:
        outcome = load_model(description)
    except InputError as error:
        outcome = str(error)
    assert isinstance(outcome, Model) or len(outcome.splitlines()) == 1
