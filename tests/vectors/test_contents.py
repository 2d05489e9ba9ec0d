"""The shipped vectors are right, and cover what they claim to."""

import random
from decimal import Decimal

import pytest

from jointrisk import InputError
from jointrisk.testing import score_answers
from jointrisk.validation.mistakes import MISTAKES
from jointrisk.validation.vectors import making
from jointrisk.validation.vectors.answering import Numeric, Reference, answer
from jointrisk.validation.vectors.catalogue.cases import FEWER_DIGITS, cases
from jointrisk.validation.vectors.catalogue.refusals import REFUSALS
from jointrisk.validation.vectors.features import FEATURES
from jointrisk.validation.vectors.mistaken import mistaken_risks
from jointrisk.validation.vectors.records import shipped
from tests.vectors.support import VECTORS, outcomes, question_of, right_answers

ANSWERED = [vector for vector in VECTORS.values() if not vector.twin]


def test_there_are_enough_of_every_layer_grade_flag_and_feature():
    assert len(VECTORS) == len(shipped().vectors) >= 500
    assert list(dict.fromkeys(v.layer for v in VECTORS.values())) == shipped().layers
    assert {v.difficulty for v in VECTORS.values()} == {"easy", "medium", "hard"}
    assert {flag for v in VECTORS.values() for flag in v.flags} == set(shipped().flags)
    needed = {feature for v in VECTORS.values() for feature in v.features}
    assert needed | {"several_patients"} == set(FEATURES)


def test_the_file_is_that_of_the_catalogue():
    assert {case.id: case.asked for case in cases()} == {v.id: v.question for v in ANSWERED}
    assert len(ANSWERED) + len(REFUSALS) == len(VECTORS)
    tables = making.tables()
    assert (tables.version, tables.features) == (shipped().version, shipped().features)
    assert all(tables.question(v.question) == question_of(v) for v in ANSWERED)


def test_every_error_is_far_below_a_tolerance_that_float64_can_meet():
    for vector in ANSWERED:
        _, error, scale = vector.truth
        digits = FEWER_DIGITS.get(vector.question.model, 30)
        assert error <= scale * Decimal(10) ** (1 - digits), vector.id


def recompute(vector):
    found, (value, error, _) = answer(question_of(vector), Reference(18)), vector.truth
    assert found.reached
    assert abs(found.value - value) <= found.error + error, vector.id


@pytest.mark.parametrize("layer", shipped().layers[:-1])
def test_the_reference_recomputes_a_sample(layer):
    quick = [v for v in ANSWERED if v.layer == layer and v.question.model not in FEWER_DIGITS]
    for vector in random.Random(1).sample(quick, 4):
        recompute(vector)


@pytest.mark.parametrize("id_", ["count_competing.risk.2", "binary_intercept.posterior_mean.1"])
def test_the_reference_recomputes_competing_events_and_other_families(id_):
    recompute(VECTORS[id_])


@pytest.mark.slow
def test_the_reference_recomputes_every_number():
    made = {vector.id: vector.truth for vector in making.make(None).vectors if not vector.twin}
    assert set(made) == {vector.id for vector in ANSWERED}
    for vector in ANSWERED:
        (value, error, scale), (again, own_error, own_scale) = vector.truth, made[vector.id]
        assert (again, own_scale) == (value, scale), vector.id
        # A bound depends on the grid, so a stored one that is tighter is proved with more digits.
        if own_error > error:
            found = answer(question_of(vector), Reference(len(value.as_tuple().digits) + 4))
            assert abs(found.value - value) + found.error <= error, vector.id


def test_the_numeric_engine_passes_every_vector():
    def reply(vector):
        try:
            return answer(question_of(vector), Numeric(1e-12)).value
        except InputError:
            return "refused"

    report = score_answers({id_: reply(vector) for id_, vector in VECTORS.items()}, rtol=1e-11)
    assert outcomes(report) == {}
    assert report.verdict == "pass"


def test_every_named_mistake_is_caught():
    chosen = ("slope.risk.3", "lagged_integrals.risk.1", "count_competing.risk.2")
    caught = set()
    for vector in map(VECTORS.get, chosen):
        for name, risks in mistaken_risks(question_of(vector), float(vector.expected)).items():
            report = score_answers(right_answers() | {vector.id: risks[0]})
            assert outcomes(report) == {vector.id: "wrong"}
            assert name in vector.flags
            caught.add(name)
    assert caught == set(MISTAKES)


def test_a_refusal_differs_from_its_twin_in_one_argument():
    for vector in VECTORS.values():
        if vector.twin:
            spoilt, valid = question_of(vector), question_of(VECTORS[vector.twin])
            assert sum(spoilt[key] != valid[key] for key in valid) == 1, vector.id
