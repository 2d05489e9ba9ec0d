"""Whatever is in a model file gives a model or a clear error, and is never run."""

import json
import os
import sys
from copy import deepcopy
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import jointrisk
from jointrisk import InputError, Model, load_model
from jointrisk.example import MODEL as EXAMPLE
from tests.shell.support import described, spline_baseline, visits

pytestmark = pytest.mark.usefixtures("folder")

EXAMPLES = int(os.environ.get("FUZZ_EXAMPLES", 300))
fuzzing = settings(
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=EXAMPLES,
    suppress_health_check=list(HealthCheck),
)

LOG_TIME = spline_baseline(1, 9, scale="log_time", below="linear", above="linear")
STRATA = {"m": LOG_TIME, "f": {"type": "piecewise_constant", "breaks": [1], "rates": [0.1, 0.2]}}
RICH = described(
    bases={
        "p": {"type": "polynomial", "degree": 2, "center": 1},
        "l": {"type": "linear_spline", "knots": [2]},
        "b": {"type": "bspline", "knots": [2], "boundary": [0, 9], "degree": 1},
        "n": {"type": "natural_spline", "knots": [2], "boundary": [0, 9]},
        "w": {"type": "piecewise_polynomial", "breaks": [1], "coefficients": [[[0, 1], [1]]]},
    },
    markers__0__fixed={"p:sex": [0.1, 0.01], "l": 0.1, "b": [0, 1], "n": [1, 0], "w": 0.1},
    events__0__baseline={"type": "stratified", "by": "sex", "strata": STRATA},
    events__0__associations=[
        {"marker": "y", "type": "average", "alpha": 0.5, "lag": 1, "window": 2, "by": "sex"}
    ],
    metadata={"note": ["a"]},
)


def places(node, path=()):
    yield path
    if isinstance(node, dict | list):
        for key in node if isinstance(node, dict) else range(len(node)):
            yield from places(node[key], (*path, key))


def at(node, path):
    for key in path:
        node = node[key]
    return node


PLACES = list(places(RICH))[1:]
WORDS = st.sampled_from(sorted({str(key) for path in PLACES for key in path}))
ODD = [None, True, 0, -1, 13, 10**400, 5e-324, 1.7e308, -1.7e308, "", ":", "a\nb", "\ud800", "0"]
VALUES = st.sampled_from([at(RICH, path) for path in PLACES]) | st.recursive(
    st.sampled_from(ODD) | st.floats() | st.integers() | WORDS | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=3),
    max_leaves=5,
)
EDITS = st.tuples(
    st.sampled_from(PLACES), st.sampled_from(["set", "set", "drop", "move"]), VALUES, WORDS
)


def model_or_message(source, name):
    try:
        model = load_model(source)
    except InputError as error:
        message = str(error)
    else:
        assert isinstance(model, Model)
        assert load_model(json.loads(model.model_dump_json())).events == model.events
        return
    assert message.startswith(f"{name}: ")
    assert "\n" not in message
    assert len(message) < 500


def test_the_model_that_is_fuzzed_is_valid():
    assert load_model(RICH).effect_count == 2


@fuzzing
@given(st.lists(EDITS, min_size=1, max_size=3))
def test_a_changed_description_gives_a_model_or_a_message(edits):
    description = deepcopy(RICH)
    for (*path, key), edit, value, word in edits:
        try:
            parent = at(description, path)
            old = parent.pop(key) if edit != "set" else None
            if edit != "drop":
                parent[key if edit == "set" else word] = deepcopy(value) if edit == "set" else old
        except (LookupError, TypeError, AttributeError):
            continue  # An earlier edit has removed the place.
    Path("m.json").write_text(json.dumps(description))
    model_or_message("m.json", "m.json")
    model_or_message(description, "model")


SCRAPS = st.binary(max_size=3) | st.sampled_from(
    [
        b"[",
        b"]]",
        b"{",
        b"=",
        b'"',
        b"\n",
        b".",
        b"nan",
        b"1e999",
        b"2024-01-31",
        b"0x" + b"f" * 5000,
    ]
)


@fuzzing
@given(st.sampled_from(["m.toml", "m.json"]), st.integers(0, 2000), st.integers(0, 9), SCRAPS)
def test_damaged_text_gives_a_model_or_a_message(name, start, length, scrap):
    whole = EXAMPLE.read_bytes() if name == "m.toml" else json.dumps(RICH).encode()
    start %= len(whole)
    Path(name).write_bytes(whole[:start] + scrap + (whole[start + length :] if length < 9 else b""))
    model_or_message(name, name)


@pytest.mark.parametrize("source", [None, 5, [RICH], b"m.json", "a\0.json", "."])
def test_what_is_no_model_is_refused(source):
    with pytest.raises(InputError):
        load_model(source)


def test_no_name_is_run_as_code_by_either_engine_or_by_sympy(monkeypatch):
    def code(number):
        return f"__import__('sys').ran_as_code.append({number})"

    monkeypatch.setattr(sys, "ran_as_code", [], raising=False)
    marker, basis, age, sex, level, event = map(code, range(6))
    description = described(
        time_unit=code(6),
        metadata={code(7): code(8)},
        covariates={age: {"type": "number"}, sex: {"type": "category", "levels": ["m", level]}},
        bases={basis: {"type": "linear_spline", "knots": [1]}},
        markers__0__name=marker,
        markers__0__fixed={basis: 0.1, f"time:{sex}": 0.1},
        events__0__name=event,
        events__0__coefficients={age: 0.01},
        events__0__associations__0__marker=marker,
    )
    patients = visits(id=code(9), age=50, sex=level).rename(
        columns={"y": marker, "age": age, "sex": sex}
    )
    for options in ({}, {"engine": "reference", "digits": 5}):
        risks = jointrisk.predict(description, patients, landmark=3, horizon=1, **options)
        assert risks["event"].tolist() == [event]
    assert jointrisk.derive(description)
    assert sys.ran_as_code == []
