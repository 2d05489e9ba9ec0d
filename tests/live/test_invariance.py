"""Each restated question has the same risk, and each invariance catches its own fault."""

from copy import deepcopy

import pandas as pd
import pytest

from jointrisk import predict
from jointrisk.validation.live.invariance import INVARIANCES, check_invariances, starting_points
from jointrisk.validation.vectors.criteria import Criteria
from tests.live.support import answer, peer_of, supporting, with_rows
from tests.vectors.support import VECTORS, question_of


@pytest.mark.parametrize("invariance", INVARIANCES, ids=lambda each: each.name)
def test_restating_changes_the_question_but_not_its_risk(invariance):
    vectors = list(starting_points(invariance, VECTORS.values()))
    assert len(vectors) >= 3
    for vector in vectors:
        asked = invariance.restate(question_of(vector))
        assert asked != question_of(vector)
        window = {key: asked[key] for key in ("landmark", "horizon")}
        risks = predict(asked["model"], pd.DataFrame(asked["patients"]), **window, rtol=1e-9)
        risk = risks.set_index(["id", "event"])["risk"]["1", asked["event"]]
        assert risk == pytest.approx(float(vector.expected), rel=1e-9), vector.id


def assumes_adults(question):
    return with_rows(question, [row | {"age": max(row["age"], 18)} for row in question["patients"]])


def caps_sigma(question):
    changed = deepcopy(question)
    marker = changed["model"]["markers"][0]
    marker["sigma"] = min(marker["sigma"], 5)
    return answer(changed)


def caps_the_horizon(question):
    return answer(question | {"horizon": min(question["horizon"], 100)})


def stops_when_time_goes_back(question):
    rows, latest = [], {}
    for row in question["patients"]:
        if row["time"] >= latest.get(row["id"], 0):
            rows.append(row)
            latest[row["id"]] = row["time"]
    return with_rows(question, rows)


def sorts_the_ids(question):
    return with_rows(question, sorted(question["patients"], key=lambda row: row["id"]))


def always_wrong_in_the_same_way(question):
    return [risk / 2 for risk in answer(question)]


@pytest.mark.parametrize(
    ("function", "broken"),
    [
        (assumes_adults, {"covariate_origin"}),
        (caps_sigma, {"marker_unit"}),
        (caps_the_horizon, {"time_unit"}),
        (stops_when_time_goes_back, {"row_order"}),
        (sorts_the_ids, {"batch_company"}),
        (always_wrong_in_the_same_way, set()),
    ],
)
def test_a_fault_breaks_its_own_invariance_only(function, broken):
    vector = VECTORS["age.risk.1"]
    with peer_of(supporting("covariate_number", "several_patients")(function)) as peer:
        replies = {vector.id: peer.ask(question_of(vector))}
        checks = check_invariances(peer, [vector], replies, Criteria(1e-6, 0))
    assert {check.id: check.outcome for check in checks} == {
        f"invariance.{each.name}.age": "wrong" if each.name in broken else "pass"
        for each in INVARIANCES
    }
