"""The search finds what the vectors miss, and saves it small."""

import csv
import json
import os
import re
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings

from jointrisk.testing import FEATURES, check_live
from jointrisk.validation.live.saving import save_case
from jointrisk.validation.live.search import search
from jointrisk.validation.live.tame import tame_questions
from jointrisk.validation.vectors.criteria import Criteria
from jointrisk.validation.vectors.features import features_of
from tests.live.support import PATIENT, RISKS_ONLY, answer, failures, peer_of, supporting


def searched(function, cases=10, *features):
    with peer_of(supporting("no_measurements", *features)(function)) as peer:
        peer.start()
        return search(peer, Criteria(1e-6, 0), cases, seed=0)


def as_in_readme(command, name):
    (line,) = re.findall(rf"jointrisk ({name} .*)", Path("README.md").read_text())
    return command(f"{line} --format json")


@supporting("no_measurements")
def wrong_off_the_vectors(question):
    shape = question["model"]["events"][0]["baseline"]["shape"]
    return [risk * (1 if shape == 1.3 else 0.999) for risk in answer(question)]


def test_a_disagreement_is_shrunk_and_saved_beside_the_users_files(command):
    Path("case").mkdir()
    Path("case/model.json").write_text("mine")
    report = check_live(wrong_off_the_vectors, search=20, save_to="case", timeout=PATIENT)
    assert failures(report) == {"search": "wrong"}
    assert (Path("case/model.json").read_text(), report.saved_case.name) == ("mine", "case-2")
    assert not Path(".hypothesis").exists()

    os.chdir(report.saved_case)
    question = json.loads(Path("question.json").read_text())
    assert len(question["patients"]) == len(question["model"]["events"][0]["associations"]) == 1
    (right,) = json.loads(as_in_readme(command, "predict").out)
    (given_,) = csv.DictReader(Path("results.csv").read_text().splitlines())
    assert float(given_["risk"]) == pytest.approx(0.999 * right["risk"], rel=1e-9)
    assert as_in_readme(command, "audit").status == 1


def test_a_case_with_weighted_points_is_saved_with_them(command):
    def no_risk(question):
        return 0

    no_risk.supports = ["risk_over_points", "baseline_constant", "association_value"]
    report = check_live(no_risk, search=5, timeout=PATIENT)
    os.chdir(report.saved_case)
    (right,) = json.loads(as_in_readme(command, "predict").out)
    stated = re.search(r"risk is (\S+), to within (\S+)\.", Path("README.md").read_text())
    assert abs(right["risk"] - float(stated[1])) <= float(stated[2])
    assert Path("effects.csv").exists()


@pytest.mark.slow
def test_a_fault_in_a_competing_event_is_found_and_its_case_can_be_audited(command):
    def ignores_rivals(question):
        model = question["model"]
        own = [event for event in model["events"] if event["name"] == question["event"]]
        return answer(question | {"model": model | {"events": own}})

    check, found = searched(ignores_rivals, 30, "competing_events")
    assert (check.outcome, len(found.question["model"]["events"])) == ("wrong", 2)
    os.chdir(save_case(found, Path("case")))
    audit = json.loads(as_in_readme(command, "audit").out)
    assert (audit["verdict"], audit["faults"]) == ("fail", [])


def test_a_crash_is_shrunk_too():
    check, found = searched(lambda q: os._exit(1) if len(q["patients"]) > 1 else answer(q))
    assert check.outcome == "crash"
    assert len(found.question["patients"]) == 2


def test_a_search_in_which_cases_were_unsupported_has_not_passed():
    def only_one_row(question):
        if len(question["patients"]) > 1:
            raise NotImplementedError
        return answer(question)

    assert searched(only_one_row)[0].outcome == "unsupported"


@pytest.mark.parametrize(
    "more",
    [
        [],
        ["basis_bspline", "lag"],
        ["two_markers", "three_effects"],
        ["family_poisson", "two_markers"],
        ["competing_events"],
        ["baseline_log_bspline", "association_average", "covariate_category"],
        ["baseline_log_bspline", "log_time"],
        ["baseline_stratified", "covariate_category", "association_cumulative", "window"],
    ],
)
def test_generated_questions_need_nothing_that_is_unsupported(more):
    supported = {*RISKS_ONLY, "no_measurements", *more}

    @settings(
        max_examples=10,
        derandomize=True,
        database=None,
        deadline=None,
        suppress_health_check=list(HealthCheck),
    )
    @given(tame_questions(set(FEATURES) - supported))
    def check(question):
        assert features_of(question) <= supported

    check()


def test_the_search_keeps_to_the_features_of_the_chosen_version():
    @supporting("no_measurements", "association_average", "window")
    def fails_on_a_window(question):
        if "window" in json.dumps(question):
            return -1
        raise NotImplementedError

    options = {"search": 60, "timeout": PATIENT, "unsupported": ["association_value"]}
    assert "search" in failures(check_live(fails_on_a_window, **options))
    assert not failures(check_live(fails_on_a_window, vectors_version=1, **options))
