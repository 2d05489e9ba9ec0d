"""What users stored with one release works with every later one. Never edit what is pinned here."""

import csv
import json
from hashlib import sha256
from pathlib import Path

import jsonschema
import pytest

from jointrisk import InputError, testing
from jointrisk.validation.vectors import making
from jointrisk.validation.vectors.export import exported_files
from jointrisk.validation.vectors.records import VectorSet, shipped, vectors_schema
from tests.vectors.support import RISK, VECTORS, outcomes, question_of, right_answers

PUBLISHED = {
    1: (1385, "49f9fdbd42c2df9b30d18801e7fb126b"),
    2: (1564, "f20e42a864c2b5dcb7b0c70670d18845"),
}
"""For each version, the number of vectors, and a digest of their ids, layers and questions."""

STORED = Path(__file__).with_name("excerpt_of_version_1.json")
COLUMNS = (
    "id,since,layer,difficulty,quantity,model,patients,basis,marker,event,time,landmark,horizon,"
    "given,row,column,points,weights_given,b1,b2,b3,b4,expected,error,scale,twin,features,flags"
)


def fingerprint(version):
    asked = {v.id: (v.layer, question_of(v)) for v in shipped().as_of(version).vectors}
    return len(asked), sha256(json.dumps(asked, sort_keys=True).encode()).hexdigest()[:32]


def test_an_id_stands_for_the_same_question_in_every_version():
    versions = range(1, shipped().version + 1)
    assert {version: fingerprint(version) for version in versions} == PUBLISHED


def test_a_stored_file_still_fits_the_schema_and_has_the_same_answers():
    jsonschema.validate(json.loads(STORED.read_bytes()), vectors_schema())
    stored = VectorSet.model_validate_json(STORED.read_bytes())
    assert len(stored.vectors) == 16
    for vector in stored.vectors:
        now = VECTORS[vector.id]
        assert stored.question(vector.question) == question_of(now)
        assert vector.features == now.features
        if not vector.twin:
            assert abs(vector.truth[0] - now.truth[0]) <= vector.truth[1] + now.truth[1]


def test_the_flat_file_keeps_its_columns():
    header = next(csv.reader(exported_files()["vectors.csv"].splitlines()))
    assert set(COLUMNS.split(",")) <= set(header)


def test_old_answers_still_pass_the_version_that_they_answer(monkeypatch):
    latest = shipped().version
    added = VECTORS[RISK].model_copy(update={"id": "new.risk.1", "since": latest + 1})
    grown = {"version": latest + 1, "vectors": [*shipped().vectors, added]}
    monkeypatch.setattr(testing, "shipped", lambda: shipped().model_copy(update=grown))
    assert outcomes(testing.score_answers(right_answers())) == {"new.risk.1": "missing"}
    pinned = testing.score_answers(right_answers(), vectors_version=latest)
    assert (pinned.verdict, pinned.version) == ("pass", latest)
    with pytest.raises(InputError, match="vectors_version"):
        testing.score_answers(right_answers(), vectors_version=latest + 2)


@pytest.mark.parametrize("change", [{"horizon": 2.5}, None])
def test_a_published_question_cannot_be_changed_or_dropped(change):
    others = [vector for vector in shipped().vectors if vector.id != RISK]
    asked = VECTORS[RISK].question.model_copy(update=change)
    changed = [VECTORS[RISK].model_copy(update={"question": asked})] if change else []
    making.require_unchanged(shipped(), shipped())
    with pytest.raises(ValueError, match=f"{RISK} is published"):
        making.require_unchanged(
            shipped(), shipped().model_copy(update={"vectors": others + changed})
        )
