"""From answers to a verdict."""

import json

import pytest

from jointrisk.testing import as_json, as_table, score_answers
from jointrisk.validation.vectors.records import shipped
from tests.vectors.support import RISK, VECTORS, off_by, outcomes, right_answers

REFUSAL = "refusal.negative_sigma"
TINY, ZERO, ROUGH = "very_rare.risk.1", "value.risk.8", "four_directions.risk.1"


def scored(changes, **options):
    return score_answers(right_answers() | changes, **options)


@pytest.mark.parametrize(
    ("id_", "answer", "outcome"),
    [
        (RISK, off_by(RISK, "0.99e-6"), None),
        (RISK, off_by(RISK, "-0.99e-6"), None),
        (RISK, off_by(RISK, "1.01e-6"), "wrong"),
        (RISK, off_by(RISK, "-1.01e-6"), "wrong"),
        (ROUGH, off_by(ROUGH, "1e-6"), "undecided"),
        (RISK, "0.29", "wrong"),
        *((RISK, text, "wrong") for text in ("NaN", "-Inf", "1e999999")),
        (RISK, "refused", "refused"),
        (RISK, "NA", "missing"),
        (RISK, None, "missing"),
        (TINY, 0, "wrong"),
        (ZERO, 1e-300, "wrong"),
        (REFUSAL, 0.3, "accepted"),
        (REFUSAL, "nan", "accepted"),
        (REFUSAL, "", "missing"),
        (REFUSAL, "Unsupported", "unsupported"),
    ],
)
def test_the_outcome_of_one_answer(id_, answer, outcome):
    report = scored({id_: answer})
    assert outcomes(report).get(id_) == outcome
    undecided = outcome in ("undecided", "unsupported")
    assert report.verdict == ("inconclusive" if undecided else "fail" if outcome else "pass")


def test_atol_adds_to_the_tolerance_but_allows_no_negative_risk():
    assert outcomes(scored({TINY: 0, ZERO: 1e-13}, atol=1e-12)) == {}
    assert outcomes(scored({ZERO: -1e-13}, atol=1e-12)) == {ZERO: "wrong"}


@pytest.mark.parametrize("format_", [".4g", ".4f"])
def test_rounded_answers_neither_pass_nor_fail_unless_their_digits_are_wrong(format_):
    rounded = {i: format(v.truth[0], format_) for i, v in VECTORS.items() if not v.twin}
    report = scored(rounded)
    assert (report.verdict, report.acceptable) == ("inconclusive", False)
    assert outcomes(report)[RISK] == "undecided"
    assert outcomes(scored(rounded | {RISK: "0.2896"}))[RISK] == "wrong"


@pytest.mark.parametrize("layer", shipped().layers)
def test_the_first_wrong_layer_is_named(layer):
    later = shipped().layers[shipped().layers.index(layer) :]
    spoilt = {id_: "123.45678901234567" for id_, v in VECTORS.items() if v.layer in later}
    report = scored(spoilt | {"parabola.basis.1": None})
    assert report.first_wrong_layer == layer
    assert f"first wrong layer: {layer}\n" in as_table(report)


def test_unsupported_is_never_a_pass():
    report = scored({}, unsupported=["lag"])
    assert outcomes(report) == {i: "unsupported" for i, v in VECTORS.items() if "lag" in v.features}
    assert (report.verdict, report.acceptable) == ("inconclusive", False)
    allowed = scored({}, unsupported=["lag"], allow_unsupported=True)
    assert (allowed.verdict, allowed.acceptable) == ("inconclusive", True)
    nothing = score_answers(dict.fromkeys(VECTORS, "unsupported"), allow_unsupported=True)
    assert (nothing.counts["passed"], nothing.acceptable) == (0, False)


def test_refusing_everything_passes_no_refusal():
    assert score_answers(dict.fromkeys(VECTORS, "refused")).counts["passed"] == 0


@pytest.mark.parametrize(
    ("known", "acceptable"), [([TINY], True), ([], False), ([TINY, RISK], False)]
)
def test_known_failures_must_be_exactly_those_that_fail(known, acceptable):
    report = scored({TINY: 0}, known_failures=known)
    assert (report.verdict, report.acceptable) == ("fail", acceptable)


@pytest.mark.parametrize("trait", ["tied_times", "missing_value", "unsorted_rows", "lag"])
def test_a_trait_that_the_failures_share_is_named_alone(trait):
    spoilt = {id_: "123.456" for id_, v in VECTORS.items() if trait in v.flags + v.features}
    summary = json.loads(as_json(scored(spoilt)))
    assert [clue["name"] for clue in summary["shared_traits"]] == [trait]
    assert summary["diagnoses"] == []
