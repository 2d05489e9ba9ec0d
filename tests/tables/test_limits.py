"""Past a limit, input is refused within a little memory and time. docs/limits.md lists them."""

import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest
from pyarrow import parquet

from jointrisk.api import engines
from jointrisk.model import Model, fields, files, limits
from jointrisk.tables import delimited, header, layout, reading
from tests.shell.support import BASE, MODEL, ROOT, VISITS, described

CAPPED = """
import contextlib, io, json, resource, sys
resource.setrlimit(resource.RLIMIT_DATA, (2**31, 2**31))
resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
from jointrisk.cli import app, run
for line in json.loads(sys.argv[1]):
    with contextlib.redirect_stderr(io.StringIO()) as said:
        status = run(app, ["predict", "--landmark=3", "--horizon=2", *line.split()])
    print(json.dumps([status, said.getvalue()]), flush=True)
"""


def spline(count):
    return {"type": "linear_spline", "knots": list(range(1, count + 1))}


def with_effects(covariance):
    return described(
        random_covariance=covariance, bases={"f": spline(len(covariance))}, markers__0__random="f"
    )


def nested(depth):
    return [nested(depth - 1)] if depth else 0


MARKER, EVENT = BASE["markers"][0], BASE["events"][0]
ASSOCIATION = EVENT["associations"][0]
FAR_APART = np.where(np.eye(32), np.pi * 1e300, np.pi * 1e-300 * np.add.outer(*[range(32)] * 2))
MODELS = {
    "33 random effects, and the limit is 32": with_effects(np.eye(33).tolist()),
    "the limit for 32 random effects is 62": with_effects(FAR_APART.tolist()),
    "less than or equal to 12": described(bases={"f": {"type": "polynomial", "degree": 10**9}}),
    "201 values, and the limit is 200": described(bases={"f": spline(201)}),
    "600 knots and breaks in all": described(bases=dict.fromkeys("fgh", spline(200))),
    "past the limit for a term": described(
        bases={"f": spline(9)}, markers__0__random="f:" * 99 + "f"
    ),
    "1,801 different functions of time": described(
        bases=dict.fromkeys("fg", spline(30)),
        markers__0__fixed={"f:f": [0] * 900, "f:g": [0] * 900},
    ),
    "31 different lags": described(
        events__0__associations=[{**ASSOCIATION, "lag": lag} for lag in range(31)]
    ),
    "one has 201 associations": described(events__0__associations=[ASSOCIATION] * 201),
    "has 101 markers": described(markers=[MARKER] * 101),
    "has 101 events": described(events=[EVENT] * 101),
    "has 101 bases": described(bases={f"f{n}": spline(1) for n in range(101)}),
    "has 501 covariates": described(covariates={f"x{n}": {"type": "number"} for n in range(501)}),
    "one has 1,001 levels": described(covariates__sex__levels=list(range(1001))),
    "limit of 100,000 values": described(markers__0__fixed__time=[0] * 100_000),
    "a text of 100,000 characters": described(events__0__associations__0__marker="y" * 100_000),
    "the limit is 50 levels": described(metadata={"deep": nested(50)}),
    "too large for a float64": described(markers__0__sigma=10**400),
}
TEXTS = {
    "brackets.json": ("[" * 1_000_000, "nested too deeply"),
    "brackets.toml": ("a = " + "[" * 1_000_000, "nested too deeply"),
    "dots.toml": ("a" + ".a.'b'" * 300_000 + " = 1", "nested too deeply"),
    "digits.json": ("1" * 1_000_000, "cannot be read as JSON"),
    "long.json": (" " * 2_000_001, "limit of 2,000,000 bytes"),
    "one_line.csv": ("id," * 1_000_000, "longer than the limit of 1,000,000 characters"),
    "title.csv": ("title\n" * 101 + VISITS, "expected a header"),
}


def test_input_past_a_limit_is_refused_under_a_cap_on_memory_and_time(folder):
    expected = {
        "model.json patients.csv --engine reference --digits 1001": "from 1 to 1000",
        "model.json patients.csv --rtol 1e-16": "from 1e-15 to 0.1",
        f"model.json patients.csv --horizon {'1,' * 10_000}1": "the limit is 10,000",
        "model.json /dev/zero": "longer than the limit",
        "model.json huge.csv": "limit of 20,000,000,000 bytes",
        "model.json rows.parquet": "has 101,000,000 rows",
    }
    with open("huge.csv", "wb") as sparse:
        sparse.truncate(reading.MAX_FILE_BYTES + 1)
    rows = pa.table({"id": pa.nulls(1_000_000)})
    parquet.write_table(pa.concat_tables([rows] * 101), "rows.parquet")
    for number, (message, description) in enumerate(MODELS.items()):
        Path(f"{number}.json").write_text(json.dumps(description))
        expected[f"{number}.json patients.csv"] = message
    for name, (text, message) in TEXTS.items():
        Path(name).write_text(text)
        expected[f"model.json {name}" if name.endswith("csv") else f"{name} patients.csv"] = message

    line = [sys.executable, "-c", CAPPED, json.dumps(list(expected))]
    ended = subprocess.run(line, capture_output=True, text=True)
    Path("huge.csv").unlink()
    assert ended.returncode == 0, ended.stderr
    outcomes = map(json.loads, ended.stdout.splitlines())
    for (status, said), message in zip(outcomes, expected.values(), strict=True):
        assert (status, said.count("\n")) == (2, 1), said
        assert message in said


@pytest.mark.parametrize("message", MODELS)
def test_a_model_built_in_python_has_the_same_limits(message):
    with pytest.raises(ValueError, match=re.escape(message)):
        Model(**MODELS[message])


def test_the_limits_reach_into_parts_that_are_already_built():
    event = MODEL.events[0]
    crowded = type(event)(**{**dict(event), "associations": event.associations * 201})
    with pytest.raises(ValueError, match="one has 201 associations"):
        Model(**{**dict(MODEL), "events": [crowded]})


def test_a_text_file_is_read_no_further_than_the_limit_on_rows(command, monkeypatch):
    monkeypatch.setattr(delimited, "MAX_ROWS", 5)
    assert (
        "more rows than the limit"
        in command("predict model.json patients.csv --landmark 3 --horizon 2").err
    )


@pytest.mark.parametrize(
    ("row", "limit"),
    [
        ("model file", f"{files.MAX_FILE_BYTES / 1e6:.0f} MB"),
        ("nesting", limits.MAX_NESTING),
        ("values", limits.MAX_VALUES),
        ("values", limits.MAX_METADATA_VALUES),
        ("a name", limits.MAX_TEXT),
        *limits.MAX_ENTRIES.items(),
        ("random effects |", fields.MAX_RANDOM_EFFECTS),
        ("random effects ×", limits.MAX_COVARIANCE_RANGE),
        ("degree", fields.MAX_DEGREE),
        ("knots or breaks", fields.MAX_KNOTS),
        ("knots or breaks", limits.MAX_BASIS_KNOTS),
        ("one term", fields.MAX_TERM_COLUMNS),
        ("one term", fields.MAX_TERM_DEGREE),
        ("different functions", limits.MAX_TIME_COLUMNS),
        ("different pairs", limits.MAX_LAGS),
        ("table file", f"{reading.MAX_FILE_BYTES / 1e9:.0f} GB"),
        ("rows", layout.MAX_ROWS),
        ("a line", delimited.MAX_LINE),
        ("lines of title", header.MAX_TITLE_LINES),
        ("`--digits`", engines.MAX_DIGITS),
    ],
)
def test_the_manual_states_the_limit(row, limit):
    page = (ROOT / "docs" / "limits.md").read_text(encoding="utf-8")
    (line,) = (line for line in page.splitlines() if line.startswith(f"| {row}"))
    assert (limit if isinstance(limit, str) else f" {limit:,} ") in line
