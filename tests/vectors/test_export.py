"""`jointrisk vectors`"""

import csv
import json
from pathlib import Path

import jsonschema
import pytest

from jointrisk.validation.vectors.export import exported_files
from tests.vectors.support import VECTORS, question_of

FILES = exported_files()


def rows(name):
    return list(csv.DictReader(FILES[name].splitlines()))


def test_the_json_fits_its_schema_and_a_wrong_one_does_not():
    data, schema = (json.loads(FILES[name]) for name in ("vectors.json", "vectors.schema.json"))
    jsonschema.validate(data, schema)
    data["vectors"] = [data["vectors"][0] | {"expected": 0.5}]
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(data, schema)


def test_the_flat_files_hold_the_same_questions_and_answers():
    def same(cell, value):
        if value is None or isinstance(value, str):
            return cell == (value or "")
        return float(cell) == value

    def effects(row):
        return [float(row[name]) for name in ("b1", "b2", "b3", "b4") if row.get(name)]

    data = json.loads(FILES["vectors.json"])
    for row, vector in zip(rows("vectors.csv"), VECTORS.values(), strict=True):
        assert (row["id"], row["expected"]) == (vector.id, vector.expected)
        assert (row["flags"].split(), row["features"].split()) == (vector.flags, vector.features)
        assert effects(row) == question_of(vector).get("effects", [])
        assert all(same(row[key], value) for key, value in vector.question if key != "effects")
    for row in rows("models.csv"):
        node = data["models"][row["model"]]
        for step in row["key"].split("."):
            node = node[int(step) - 1 if isinstance(node, list) else step]
        assert same(row["value"], node)
    visits = [(name, visit) for name, table in data["patients"].items() for visit in table]
    for row, (name, visit) in zip(rows("patients.csv"), visits, strict=True):
        assert all(same(row[key], value) for key, value in {"patients": name, **visit}.items())
    points = [(n, p["weight"], p["effects"]) for n, table in data["points"].items() for p in table]
    assert [(r["points"], float(r["weight"]), effects(r)) for r in rows("points.csv")] == points


def test_the_command_can_be_repeated_but_overwrites_nothing(command):
    assert command("vectors out").status == command("vectors out").status == 0
    assert {path.name: path.read_text() for path in Path("out").iterdir()} == FILES
    Path("out/vectors.csv").write_text("mine")
    refused = command("vectors out")
    assert (refused.status, refused.out, refused.err.count("\n")) == (2, "", 1)
    assert Path("out/vectors.csv").read_text() == "mine"


@pytest.mark.parametrize("target", ["model.json", "model.json/inner", "."])
def test_a_place_that_is_taken_is_left_as_it_was(command, folder, target):
    before = {path: path.read_bytes() for path in folder.iterdir()}
    assert command(f"vectors {target}").status == 2
    assert {path: path.read_bytes() for path in folder.iterdir()} == before
