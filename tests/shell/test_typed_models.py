"""Slips in a model file that was typed, or written by another program."""

import json
import re

import pytest

from jointrisk import InputError, InputWarning, load_model
from tests.shell.support import described

COVARIANCE = "random_covariance = [[1.0, 0.07], [0.07, 0.03]]\n"
COEFFICIENTS = "coefficients = { age = 0.01 }\n"
BASELINE = 'baseline = { type = "weibull", shape = 1.2, rate = 0.02 }\n'
TYPED = f"""\
format = 1
{COVARIANCE}
[covariates]
age = {{ type = "number" }}

[[markers]]
name = "y"
sigma = 0.35
fixed = {{ intercept = 0.5, time = 0.2, "time:age" = -0.01 }}
random = ["intercept", "time"]

[[events]]
name = "death"
{BASELINE}{COEFFICIENTS}
[[events.associations]]
marker = "y"
type = "value"
alpha = 1.5
"""


@pytest.fixture
def load(tmp_path):
    def loaded(text, name="m.toml"):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return load_model(tmp_path / name)

    return loaded


@pytest.mark.parametrize(
    ("meant", "typed", "message"),
    [
        ("time = 0.2", 'time = 0.2, "age:time" = 1', "'age:time' and 'time:age' are the same term"),
        (
            "age = 0.01",
            'age = 0.01, "intercept:age" = 1',
            "coefficients: 'age' and 'intercept:age'",
        ),
        ('"intercept", "time"', '"time:age", "age:time"', "random: 'time:age' and 'age:time'"),
        ('"time:age"', '"time*age"', "join a term's names with ':'"),
        ('"time:age"', '"I(time^2)"', "'time:time' for a square"),
        ('"time:age"', "time:age", 'put a term with ":" in quotes'),
        ("rate =", "scale =", "rate = scale^-shape"),
        ("rate =", "sigma =", "baseline: unknown key 'sigma'; expected one of"),
        ("sigma =", "sigma2 =", "the square root of the variance"),
        ("0.35", '"0.35"', "sigma: should be a valid number, not '0.35'; remove the quotes"),
        ("0.35", ".35", "near 'sigma = .35'; write one number"),
        ("0.35", "0,35", "near 'sigma = 0,35'; write one number"),
        ("0.35", "exp(-1)", "nothing is computed"),
        ("-0.01", "\N{MINUS SIGN}0.01", "retype the minus sign"),
        ('"death"', "“death”", "retype the left double quotation mark"),
        ("time = 0.2,", "time = 0.2,\n", "keep { } on one line"),
        ("[[1.0, 0.07], [0.07, 0.03]]", "[1.0, 0.17]", "matrix of variances and covariances"),
        ("[[1.0, 0.07], [0.07, 0.03]]", "[1 0; 0 1]", "separate numbers with commas"),
        ("[1.0, 0.07]", "[1.0, 0]", "fill both triangles"),
        ("[1.0, 0.07]", "[1.0, 0.07000000000000002]", "the mean of the matrix and its transpose"),
    ],
)
def test_a_slip_is_named_with_what_to_change(load, meant, typed, message):
    with pytest.raises(InputError, match=re.escape(message)):
        load(TYPED.replace(meant, typed))


@pytest.mark.parametrize("header", ["[covariates]\n", "[[markers]]\n", "[[events.associations]]\n"])
def test_a_key_of_the_top_is_found_in_the_table_where_it_landed(load, header):
    with pytest.raises(InputError, match=r"random_covariance.*goes at the top"):
        load(TYPED.replace(COVARIANCE, "").replace(header, header + COVARIANCE))


def test_a_key_of_an_event_is_found_in_its_baseline(load):
    table = '[events.baseline]\ntype = "constant"\nrate = 0.02\n'
    with pytest.raises(InputError, match="'coefficients'; it goes in an event"):
        load(TYPED.replace(BASELINE, table))


@pytest.mark.parametrize("line", [COEFFICIENTS, "lag = 0.5", 'by = "age"'])
def test_a_key_is_not_lost_under_metadata(load, line):
    with pytest.raises(InputError, match=r"metadata\.\w+: is not used there, but would fit events"):
        load(f'{TYPED.replace(COEFFICIENTS, "")}[metadata]\nsource = "a paper"\n{line}')


@pytest.mark.parametrize("line", [COEFFICIENTS, "lag = 0", 'by = "Dr No"', 'scale = "mg/dl"'])
def test_notes_under_metadata_are_left_alone(load, line):
    assert load(f"{TYPED}[metadata]\n{line}").events == load(TYPED).events


def test_an_association_that_was_copied_and_not_changed_is_pointed_out(load):
    copy = TYPED[TYPED.index("[[events.associations]]") :].replace("1.5", "2")
    with pytest.warns(InputWarning, match=r"associations\[1\]: repeats associations\[0\]"):
        load(TYPED + copy)
    assert len(load(TYPED + copy + "lag = 1").events[0].associations) == 2


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"format": [1]}, "auto_unbox = TRUE and digits = NA"),
        ({"markers__0__fixed": [0.5, 0.2]}, "as.list()"),
        ({"bases": []}, "leave the key out"),
        ({"events__0__associations__0__window": {}}, "leave the key out"),
    ],
)
def test_the_shapes_that_r_and_matlab_write_are_explained(load, changes, message):
    with pytest.raises(InputError, match=re.escape(message)):
        load(json.dumps(described(**changes)), "m.json")
